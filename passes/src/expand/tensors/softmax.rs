//! Softmax as five steps over the same rows: maximum, exponentials, sum, reciprocal and scaling.
//!
//! Half floats go through all steps as `f32`, since a long row's sum would overflow an `f16`.

use veclift_ir::dialect::IteratorKind;
use veclift_ir::dialect::arith::{ArithOp, Flags};
use veclift_ir::dialect::linalg::{Softmax, Structured};
use veclift_ir::*;

use super::fill;
use crate::build::*;

pub fn expand(rw: &mut Rewriter, softmax: &Softmax) -> Value {
    let rank = rw.ty(softmax.input).rank();
    let stored = rw.scalar(softmax.input);
    let scalar = if stored == Scalar::F64 { stored } else { Scalar::F32 };
    let all = AffineMap::identity(rank);
    let row = AffineMap::projection(rank, (0..rank).filter(|&dim| dim != softmax.dim));
    let sizes = sizes_of(rw, softmax.input);
    let mut row_sizes = sizes.clone();
    row_sizes.remove(softmax.dim);

    let reduce = |rw: &mut Rewriter, input, start, op, flags| {
        let start = rw.number(Number::float(scalar, start));
        let output = like(rw, input, &row_sizes, scalar);
        let output = fill(rw, start, output);
        let mut iterators = vec![IteratorKind::Parallel; rank];
        iterators[softmax.dim] = IteratorKind::Reduction;
        let [inputs, outputs] = [input, output].map(|operand| Values::from_slice(&[operand]));
        let maps = vec![all.clone(), row.clone()];
        let fields = Structured { inputs, outputs, maps, iterators, named: None };
        let op = rw.structured(fields, |rw, x| {
            let term = rw.cast(ArithOp::ExtF, x[0], scalar);
            Values::from_slice(&[rw.arith_with(op, &[term, x[1]], flags)])
        });
        written(rw, op, output)
    };

    // A NaN spoils its whole row through the sum, whatever the maximum makes of it.
    let any_maximum = Flags::NNAN | Flags::NSZ;
    let maximum = reduce(rw, softmax.input, f64::NEG_INFINITY, ArithOp::MaximumF, any_maximum);
    let inputs = [(softmax.input, all.clone()), (maximum, row.clone())];
    let is_wider = scalar != stored;
    let powers = if is_wider { like(rw, softmax.input, &sizes, scalar) } else { softmax.output };
    let powers = map_into(rw, &inputs, powers, |rw, x| {
        let score = rw.cast(ArithOp::ExtF, x[0], scalar);
        let shifted = rw.arith(ArithOp::SubF, &[score, x[1]]);
        rw.arith(ArithOp::Exp, &[shifted])
    });
    let sum = reduce(rw, powers, 0.0, ArithOp::AddF, Flags::NONE);
    let reciprocal = map_into(rw, &[(sum, AffineMap::identity(rank - 1))], sum, |rw, x| {
        let one = rw.number(Number::float(scalar, 1.0));
        rw.arith(ArithOp::DivF, &[one, x[0]])
    });
    let inputs = [(powers, all.clone()), (reciprocal, row.clone())];
    map_into(rw, &inputs, if is_wider { softmax.output } else { powers }, |rw, x| {
        let share = rw.arith(ArithOp::MulF, &x[..2]);
        rw.cast(ArithOp::TruncF, share, stored)
    })
}

/// A new tensor or buffer, whichever `model` is.
fn like(rw: &mut Rewriter, model: Value, sizes: &[Mixed], scalar: Scalar) -> Value {
    let element = scalar.into();
    if rw.ty(model).is_tensor() { rw.empty(sizes, element) } else { rw.alloc(sizes, element) }
}
