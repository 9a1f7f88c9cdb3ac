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

    pub(super) fn dot(&self, op: OpId, fields: &veclift::Dot) -> Outcome<Datum> {
        let (lhs, rhs, acc) = (self.get(fields.lhs)?, self.get(fields.rhs)?, self.get(fields.acc)?);
        let sum = |lane: &[i64]| {
            let [lhs, rhs] = [&lhs, &rhs].map(|words| words.lane(lane).bits() as u32);
            Ok(Number::int(Scalar::I32, acc.lane(lane).signed() + fields.kind.apply(lhs, rhs)))
        };
        Ok(self.memory.generate(self.result_type(op).shape(), Scalar::I32, sum)?.into())
    }
}
