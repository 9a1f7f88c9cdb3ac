//! Softmax as five steps over the same rows: maximum, exponentials, sum, reciprocal and scaling.

use veclift_ir::dialect::IteratorKind;
use veclift_ir::dialect::arith::{ArithOp, Flags};
use veclift_ir::dialect::linalg::{Softmax, Structured};
use veclift_ir::*;

use super::fill;
use crate::build::*;

pub fn expand(rw: &mut Rewriter, softmax: &Softmax) -> Value {
    let (rank, scalar) = (rw.ty(softmax.input).rank(), rw.scalar(softmax.input));
    let all = AffineMap::identity(rank);
    let row = AffineMap::projection(rank, (0..rank).filter(|&dim| dim != softmax.dim));
    let mut row_sizes = sizes_of(rw, softmax.input);
    row_sizes.remove(softmax.dim);

    let reduce = |rw: &mut Rewriter, input, start, op, flags| {
        let (start, output) =
            (rw.number(Number::float(scalar, start)), like(rw, input, &row_sizes));
        let output = fill(rw, start, output);
        let mut iterators = vec![IteratorKind::Parallel; rank];
        iterators[softmax.dim] = IteratorKind::Reduction;
        let [inputs, outputs] = [input, output].map(|operand| Values::from_slice(&[operand]));
        let maps = vec![all.clone(), row.clone()];
        let fields = Structured { inputs, outputs, maps, iterators, named: None };
        let op = rw.structured(fields, |rw, x| Values::from_slice(&[rw.arith_with(op, x, flags)]));
        written(rw, op, output)
    };

    // A NaN spoils its whole row through the sum, whatever the maximum makes of it.
    let any_maximum = Flags::NNAN | Flags::NSZ;
    let maximum = reduce(rw, softmax.input, f64::NEG_INFINITY, ArithOp::MaximumF, any_maximum);
    let inputs = [(softmax.input, all.clone()), (maximum, row.clone())];
    let powers = map_into(rw, &inputs, softmax.output, |rw, x| {
        let shifted = rw.arith(ArithOp::SubF, &x[..2]);
        rw.arith(ArithOp::Exp, &[shifted])
    });
    let sum = reduce(rw, powers, 0.0, ArithOp::AddF, Flags::NONE);
    let reciprocal = map_into(rw, &[(sum, AffineMap::identity(rank - 1))], sum, |rw, x| {
        let one = rw.number(Number::float(scalar, 1.0));
        rw.arith(ArithOp::DivF, &[one, x[0]])
    });
    let inputs = [(powers, all.clone()), (reciprocal, row.clone())];
    map_into(rw, &inputs, powers, |rw, x| rw.arith(ArithOp::MulF, &x[..2]))
}

/// A new tensor or buffer, whichever `model` is.
fn like(rw: &mut Rewriter, model: Value, sizes: &[Mixed]) -> Value {
    let element = rw.ty(model).element();
    if rw.ty(model).is_tensor() { rw.empty(sizes, element) } else { rw.alloc(sizes, element) }
}
