//! Lanes that MLIR leaves undefined. They are zero, whatever later folds make of the op.

use veclift_ir::dialect::{IntPredicate, vector};
use veclift_ir::*;

use super::Guard;

impl Guard<'_, '_> {
    /// A part that lies outside the vector is zero.
    pub(super) fn extracted_lanes(&mut self, op: OpId, fields: &vector::Extract) {
        if let Some(is_inside) = self.position_test(fields.source, &fields.position) {
            let zero = self.zero_like(self.rw.result(op));
            self.keep_result_if(op, is_inside, zero);
        }
    }

    /// An insertion outside the vector changes nothing.
    pub(super) fn inserted_lanes(&mut self, op: OpId, fields: &vector::Insert) {
        if let Some(is_inside) = self.position_test(fields.dest, &fields.position) {
            self.keep_result_if(op, is_inside, fields.dest);
        }
    }

    /// A pick of -1 is zero.
    pub(super) fn shuffled_lanes(&mut self, op: OpId, fields: &vector::Shuffle) {
        if !fields.picks.contains(&-1) {
            return;
        }
        let ty = self.rw.ty(self.rw.result(op)).with_scalar(Scalar::I1);
        let row_lanes = ty.shape()[1..].iter().product::<i64>() as usize;
        let row = |&pick: &i64| std::iter::repeat_n(Number::bool(pick >= 0), row_lanes);
        let lanes: Vec<Number> = fields.picks.iter().flat_map(row).collect();
        let is_picked = self.here().dense(Dense::from_numbers(ty, &lanes));
        let zero = self.zero_like(self.rw.result(op));
        self.keep_result_if(op, is_picked, zero);
    }

    /// Whether `position` lies in `vector`, unless it provably does.
    fn position_test(&mut self, vector: Value, position: &[Mixed]) -> Option<Value> {
        let mut tests = Values::new();
        for (dim, &index) in position.iter().enumerate() {
            let lanes = self.rw.ty(vector).shape()[dim];
            if !self.indices.proves_within(self.rw, self.at, index, &1.into(), &lanes.into()) {
                tests.push(self.here().compare_indices(IntPredicate::Ult, index, lanes));
            }
        }
        self.rw.all(tests)
    }

    fn zero_like(&mut self, model: Value) -> Value {
        let (ty, zero) = (self.rw.ty(model).clone(), Number::zero(self.rw.scalar(model)));
        self.here().splat(&ty, zero)
    }

    fn keep_result_if(&mut self, op: OpId, condition: Value, otherwise: Value) {
        let result = self.rw.result(op);
        let chosen = self.rw.after(op).select(condition, result, otherwise);
        let select = self.rw.defining_op(chosen);
        self.rw.replace_uses_if(result, chosen, |_, user| Some(user) != select);
    }
}
