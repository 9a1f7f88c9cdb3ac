//! Sums of floats that run in a wider type than the one written, and round once.

use rustc_hash::FxHashMap;
use veclift_ir::dialect::arith::Arith;

use super::arith::apply;
use super::prelude::*;

/// Compiled code keeps a longer sum accurate by blocks. Here it runs in `f64`.
const SHORT_SUM: i64 = 256;

/// Follows the body of a structured op, and repeats one sum's steps in a wider type.
pub(super) struct WideSum {
    pub output: usize,
    steps: linalg::Accumulation,
    narrow: Scalar,
    /// By the position of the output's element.
    totals: FxHashMap<i64, Number>,
    position: i64,
    wide: Scalar,
    /// The body's values for the sum before and after a point.
    element: Value,
    yielded: Value,
    /// The sum's values at the current point, unrounded.
    values: FxHashMap<Value, Number>,
}

impl Machine<'_> {
    /// The type in which a sum of this many terms of type `ty` runs.
    pub(super) fn sum_type(&self, ty: Scalar, terms: i64) -> Scalar {
        match ty {
            _ if self.strict_fp || !ty.is_float() => ty,
            _ if terms > SHORT_SUM => Scalar::F64,
            Scalar::F16 | Scalar::BF16 => Scalar::F32,
            _ => ty,
        }
    }

    pub(super) fn wide_sums(
        &self,
        op: OpId,
        fields: &linalg::Structured,
        extents: &[i64],
    ) -> Vec<WideSum> {
        let reductions = (0..extents.len()).filter(|&dim| fields.is_reduction(dim));
        let terms = reductions.map(|dim| extents[dim]).fold(1, i64::saturating_mul);
        let body = self.module.body(op);
        let mut sums = Vec::new();
        for (output, steps) in fields.float_sums(self.module, op) {
            let narrow = self.module.scalar(fields.outputs[output]);
            let wide = self.sum_type(narrow, terms);
            if wide != narrow {
                sums.push(WideSum {
                    output,
                    steps,
                    narrow,
                    totals: FxHashMap::default(),
                    position: 0,
                    wide,
                    element: self.module.arguments(body)[fields.inputs.len() + output],
                    yielded: self.module.yielded(body)[output],
                    values: FxHashMap::default(),
                });
            }
        }
        sums
    }
}

impl WideSum {
    /// Takes up the sum at `position`, unless something else has written `element` there since.
    pub fn resume(&mut self, position: i64, element: Number) {
        let total = self.totals.get(&position).copied();
        let total = total.filter(|&total| converted(total, self.narrow) == element);
        self.values.insert(self.element, total.unwrap_or(converted(element, self.wide)));
        self.position = position;
    }

    /// Repeats `op`, which is about to run, if it is a part of the sum.
    pub fn follow(&mut self, machine: &Machine, op: OpId) -> Outcome {
        if !self.steps.ops().any(|part| part == op) {
            return Ok(());
        }
        let arith: &Arith = machine.module.get(op).expect("a sum is arithmetic");
        let mut args = [Number::zero(self.wide); 3];
        for (arg, value) in args.iter_mut().zip(&arith.args) {
            *arg = self.values.get(value).copied().unwrap_or(machine.number(*value)?);
            if arg.ty().is_float() {
                *arg = converted(*arg, self.wide);
            }
        }
        self.values.insert(machine.module.result(op), apply(arith.op, &args, self.wide)?);
        Ok(())
    }

    /// Sets the sum aside, and gives it rounded.
    pub fn suspend(&mut self) -> Number {
        let total = self.values[&self.yielded];
        self.totals.insert(self.position, total);
        converted(total, self.narrow)
    }
}

/// A float in another type. A number of that type stays as it is.
pub(super) fn converted(number: Number, ty: Scalar) -> Number {
    if number.ty() == ty { number } else { Number::float(ty, number.to_f64()) }
}
