//! The folds of structured ops.

use super::Structured;
use crate::dialect::prelude::*;

impl Structured {
    /// The scalar that a structured op puts into every element of its only output, if it does.
    pub fn fill_value(module: &Module, op: OpId) -> Option<Value> {
        let (fields, body) = (module.get::<Self>(op)?, module.body(op));
        let (&[yielded], [map]) = (module.yielded(body), fields.output_maps()) else { return None };
        let value = match module.def(yielded) {
            Def::Argument(block, position) if block == body => *fields.inputs.get(position)?,
            _ => Some(yielded).filter(|&value| !module.is_defined_inside(value, op))?,
        };
        (map.is_permutation() && module.ty(value) == module.ty(yielded)).then_some(value)
    }

    pub(super) fn without_casts(&self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        require(rw.operands(op).iter().any(|&value| before_forgetful_cast(rw, value).is_some()))?;
        let mut uncast = self.clone();
        for operand in uncast.inputs.iter_mut().chain(&mut uncast.outputs) {
            *operand = before_forgetful_cast(rw, *operand).unwrap_or(*operand);
        }
        // Sizes that disagree are for the checks to report, when the program runs.
        require(uncast.shape_conflict(rw).is_none())?;
        let mut types = rw.types(&uncast.outputs);
        types.retain(Type::is_tensor);
        for (position, ty) in types.into_iter().enumerate() {
            retype(rw, rw.results(op)[position], ty);
        }
        set_fields(rw, op, uncast)
    }

    /// An op that only passes its inputs on is those inputs. A `linalg.copy` of a tensor stays,
    /// since it is written to choose a buffer.
    pub(super) fn of_identity(&self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        let (body, ([output], [map])) = (rw.body(op), (&self.outputs[..], self.output_maps()))
        else {
            return None;
        };
        require(rw.first_op(body) == rw.last_op(body) && map.is_permutation())?;
        let position = rw.arguments(body).iter().position(|&value| value == rw.yielded(body)[0])?;
        let (input, input_map) = self.operands().nth(position)?;
        if input == *output && input_map == map {
            return replace(rw, op, &[input][..rw.results(op).len()]);
        }
        let (from, to) = (rw.ty(input), rw.ty(*output).clone());
        require(
            input_map == map && from.is_tensor() && to.is_tensor() && self.name() != "linalg.copy",
        )?;
        let result = cast_to(rw, input, &to);
        replace(rw, op, &[result])
    }
}
