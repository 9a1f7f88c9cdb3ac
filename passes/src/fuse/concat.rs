//! Recognises a concatenation that is written element by element, as StableHLO's lowering does.
//!
//! ```text
//! generic (i, j) -> if j < 16 { %a[i, j] } else { %b[i, j - 16] }     =>     concat dim(1) %a, %b
//! ```

use veclift_ir::dialect::IntPredicate::{Slt, Ult};
use veclift_ir::dialect::arith::{Arith, ArithOp};
use veclift_ir::dialect::linalg::{Index, Structured};
use veclift_ir::dialect::{scf, tensor};
use veclift_ir::*;

use super::classify::*;
use super::remark;
use crate::expand::expand_op;
use crate::query::*;

pub fn recognize(rw: &mut Rewriter, op: OpId) -> bool {
    let Some(concat) = as_concat(rw, op) else { return false };
    remark(rw, op, true, || "is a concatenation, whose parts can be computed in place".into());
    let ty = rw.ty(rw.result(op)).clone();
    let concat = rw.create(concat, &[ty]);
    rw.replace_with(op, concat);
    expand_op(rw.before(concat), concat);
    true
}

fn as_concat(module: &Module, op: OpId) -> Option<tensor::Concat> {
    let mut rest = module.yielded(module.body(op))[0];
    let (dim, ..) = as_choice(module, rest)?;
    let (fields, shape) = (structured(module, op), module.ty(module.result(op)).shape());
    let is_plain = matches!(&fields.maps[..], [map] if map.is_identity()) && module.is_pure(op);
    // In another op's body, a `linalg.index` may be that op's.
    let is_nested = module.enclosing::<Structured>(op).is_some();
    if !is_plain || is_nested || shape.contains(&DYNAMIC) || !is_detached(module, op) {
        return None;
    }
    let (mut inputs, mut start) = (Values::new(), 0);
    while let Some((along, end, [then, otherwise])) = as_choice(module, rest) {
        inputs.push(as_part(module, op, then, dim, start..end).filter(|_| along == dim)?);
        (rest, start) = (otherwise, end);
    }
    inputs.push(as_part(module, op, rest, dim, start..shape[dim])?);
    Some(tensor::Concat { inputs, dim })
}

/// For `if index < limit { a } else { b }`: the index's loop, the limit, and both values.
fn as_choice(module: &Module, value: Value) -> Option<(usize, i64, [Value; 2])> {
    let branch = module.defining_op(value).filter(|&op| module.results(op).len() == 1)?;
    let test = module.defined_by::<Arith>(module.get::<scf::If>(branch)?.condition)?;
    let (ArithOp::CmpI(Ult | Slt), &[index, limit]) = (test.op, &test.args[..]) else {
        return None;
    };
    let sides = [0, 1].map(|side| module.yielded(module.regions(branch)[side][0])[0]);
    Some((module.defined_by::<Index>(index)?.dim, module.constant_int(limit)?, sides))
}

/// The tensor that `element` is read from, if it is the part of the result in `range` along `dim`.
fn as_part(
    module: &Module,
    op: OpId,
    element: Value,
    dim: usize,
    range: std::ops::Range<i64>,
) -> Option<Value> {
    let tensor::Extract { source, indices } = module.defined_by(element)?;
    let mut shape = Shape::from_slice(module.ty(module.result(op)).shape());
    shape[dim] = range.end.checked_sub(range.start).filter(|&size| size >= 0)?;
    let is_in_step = |(at, &index): (usize, &Value)| {
        shifted_loop(module, index) == Some((at, if at == dim { -range.start } else { 0 }))
            || shape[at] == 1 && module.known(index) == Some(0)
    };
    let is_part =
        module.ty(*source).shape() == &shape[..] && indices.iter().enumerate().all(is_in_step);
    (is_part && !module.is_defined_inside(*source, op)).then_some(*source)
}

/// An index as a loop's position plus a number.
fn shifted_loop(module: &Module, index: Value) -> Option<(usize, i64)> {
    let (position, shift) =
        match module.defined_by::<Arith>(index).map(|sum| (sum.op, &sum.args[..])) {
            Some((ArithOp::AddI, &[position, term])) => (position, module.constant_int(term)?),
            Some((ArithOp::SubI, &[position, term])) => {
                (position, module.constant_int(term)?.checked_neg()?)
            }
            _ => (index, 0),
        };
    Some((module.defined_by::<Index>(position)?.dim, shift))
}
