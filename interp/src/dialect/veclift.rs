//! The ops that only the compiler makes.

use super::prelude::*;

impl Machine<'_> {
    pub(super) fn check(&self, fields: &veclift::Check) -> Outcome {
        let condition = self.get(fields.condition)?;
        for_each_index(self.module.ty(fields.condition).shape(), |lane| {
            if condition.lane(lane).bits() != 0 {
                return Ok(());
            }
            let mut message = fields.message.to_string();
            for (hole, &value) in fields.values.iter().enumerate() {
                let shown = self.get(value)?.lane(lane).signed().to_string();
                message = message.replace(&format!("{{{hole}}}"), &shown);
            }
            fail!("{message}")
        })
    }

    pub(super) fn root(&self, source: Value) -> Outcome<Datums> {
        let view = self.array(source)?;
        Ok([(view.extent() as i64).into(), Number::bool(view.buffer.writable).into()].into())
    }

    pub(super) fn dot_pairs(&self, op: OpId, fields: &veclift::DotPairs) -> Outcome<Datum> {
        let (lhs, rhs) = (self.array(fields.lhs)?.numbers(), self.array(fields.rhs)?.numbers());
        let mut products = lhs.iter().zip(&rhs).map(|(a, b)| a.signed().wrapping_mul(b.signed()));
        let pair = |_: &[i64]| {
            Ok(Number::int(Scalar::I32, products.by_ref().take(2).fold(0, i64::wrapping_add)))
        };
        Ok(self.memory.generate(self.result_type(op).shape(), Scalar::I32, pair)?.into())
    }
}
