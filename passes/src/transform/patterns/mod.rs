//! Rewrites of vector ops and of slices that schedules and `opt` ask for by name.
//!
//! The default pipeline needs none of them: legalization takes every vector op at any rank. Each
//! is a [`Rule`](crate::simplify::Rule) for one op, and [`sets`] groups them.

mod combine;
mod contract;
mod place;
mod rank;
mod rearrange;
mod reduce;
mod sets;
mod slices;
mod transfers;
mod unit_dims;
mod unroll;

use veclift_ir::dialect::vector::{Mask, build};
use veclift_ir::{Op, OpId, Rewriter, Shape, Type, Value};

pub use sets::{PatternSet, Patterns};
pub use unroll::unroll;

use crate::expand;
use crate::simplify::apply_rules;

/// Lowers every `vector.contract` in `root` to outer products, and those to multiply-adds.
pub fn lower_contractions(rw: &mut Rewriter, root: OpId) -> bool {
    let rules = [contract::unmask, contract::to_outer_products, contract::outer_product_to_rows];
    apply_rules(rw, root, &|rw, op| rules.iter().find_map(|rule| rule(rw, op)))
}

/// Lets `value` stand for the result of `op`.
fn replace(rw: &mut Rewriter, op: OpId, value: Value) -> Option<()> {
    rw.replace(op, &[value]);
    Some(())
}

/// Expands `op` if it is a `vector.mask` around an op that passes `test`.
fn unmask_if(rw: &mut Rewriter, op: OpId, test: fn(&Op) -> bool) -> Option<()> {
    let masked = rw.get::<Mask>(op).and_then(|_| Mask::masked_op(rw, op))?;
    test(rw.op(masked)).then(|| expand::unmask(rw, op))
}

fn result_type(rw: &Rewriter, op: OpId) -> Type {
    rw.ty(rw.result(op)).clone()
}

fn shape_of(rw: &Rewriter, value: Value) -> Shape {
    rw.ty(value).shape().into()
}

/// A vector of type `ty` whose parts along the first dimension `row` builds.
fn stack(rw: &mut Rewriter, ty: &Type, mut row: impl FnMut(&mut Rewriter, i64) -> Value) -> Value {
    let start = build::poison(rw, ty);
    (0..ty.shape()[0]).fold(start, |stacked, index| {
        let row = row(rw, index);
        build::insert(rw, row, stacked, &[index])
    })
}

/// Transposes `vector` so that its dimension `from` becomes `to`, and the others keep their order.
fn move_dim(rw: &mut Rewriter, vector: Value, from: usize, to: usize) -> Value {
    let mut permutation: Shape = (0..rw.ty(vector).rank() as i64).collect();
    let moved = permutation.remove(from);
    permutation.insert(to, moved);
    build::transpose(rw, vector, &permutation)
}
