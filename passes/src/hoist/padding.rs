//! Lanes that a transfer skips: masked off, or out of bounds.
//!
//! Memory forgets what was written to them, and a read gives its padding. A vector that stays in a
//! register remembers, so the padding must be put back wherever those lanes can be seen.

use rustc_hash::FxHashSet;
use veclift_ir::dialect::vector::build::reorder;
use veclift_ir::dialect::{Group, scf, vector};
use veclift_ir::*;

use super::access::Access;
use super::sequential::Sequential;
use crate::analysis::Indices;

/// How many values the search for an observer follows.
const MAX_VALUES: usize = 256;

/// Whether `read`, on `base`, may give its padding in some lane.
pub fn may_pad(module: &Module, indices: &mut Indices, read: Access, base: Value) -> bool {
    let Some(lanes) = read.lanes(module) else { return false };
    let shape = module.ty(read.value(module)).shape();
    let mut dims = lanes.map.results().iter().zip(lanes.in_bounds).zip(shape);
    lanes.mask.is_some()
        || dims.any(|((expr, &in_bounds), &count)| {
            expr.as_dim().filter(|_| !in_bounds).is_some_and(|dim| {
                let size = indices.size(module, base, dim);
                !indices.proves_within(module, read.op, lanes.indices[dim], &count.into(), &size)
            })
        })
}

/// Whether a lane of `vector` can affect anything but the same lane of a write that passes `drops`.
pub fn lanes_are_observed(module: &Module, vector: Value, drops: impl Fn(OpId) -> bool) -> bool {
    let (mut pending, mut seen) = (vec![vector], FxHashSet::default());
    while let Some(value) = pending.pop() {
        for &Use { op, position } in module.uses(value) {
            let position = position as usize;
            if position == 0 && drops(op) {
                continue;
            }
            let Some(next) = same_lanes(module, op, position) else { return true };
            pending.extend(next.into_iter().filter(|&next| seen.insert(next)));
        }
        if seen.len() > MAX_VALUES {
            return true;
        }
    }
    false
}

/// The values that an operand's lanes flow into, if each flows only into the lane of its own number.
fn same_lanes(module: &Module, op: OpId, position: usize) -> Option<Values> {
    let carried = |by: Sequential, at: usize| {
        Values::from_slice(&[by.carried(module)[at], module.results(by.op)[at]])
    };
    let is_accumulator = match module.op(op) {
        Op::Arith(arith) => !arith.op.is_integer_division(),
        Op::Contract(_) | Op::OuterProduct(_) => position == 2,
        Op::MultiReduction(_) => position == 1,
        Op::For(_) | Op::AffineFor(_) => {
            let inner = Sequential::new(op);
            return Some(carried(inner, position - inner.first_init(module)));
        }
        Op::ScfYield(_) | Op::AffineYield(_) => {
            let owner = module.parent(op)?;
            let chosen = || Values::from_slice(&[module.results(owner)[position]]);
            let looped = Sequential::of(module, owner).map(|owner| carried(owner, position));
            return looped.or_else(|| module.is::<scf::If>(owner).then(chosen));
        }
        _ => false,
    };
    is_accumulator.then(|| module.results(op).into())
}

/// Whether [`repad`] can deal with this access. The lanes of vector elements are beyond it.
pub fn can_repad(module: &Module, access: Access) -> bool {
    access.lanes(module).is_none_or(|lanes| {
        let is_whole = lanes.mask.is_none() && !lanes.in_bounds.contains(&false);
        is_whole || module.ty(access.base(module)).element().is_scalar()
    })
}

/// Builds what `read` gives from `base` after `written` was written to the same place.
pub fn repad(rw: &mut Rewriter, read: Access, base: Value, written: Value) -> Value {
    let Op::TransferRead(fields) = rw.op(read.op).clone() else { return written };
    let shape = Shape::from_slice(rw.ty(written).shape());
    let dims: Group = fields.map.results().iter().filter_map(AffineExpr::as_dim).collect();
    let masked = fields.mask.map(|mask| {
        let mut in_source_order = dims.clone();
        in_source_order.sort_unstable();
        reorder(rw, mask, &in_source_order, &dims)
    });
    let inside = fields.in_bounds.contains(&false).then(|| {
        let bound = |(at, &dim): (usize, &usize)| {
            let size = if fields.in_bounds[at] { None } else { Some(rw.size(base, dim)) };
            let bound = size.map_or(shape[at].into(), |size| rw.sub(size, fields.indices[dim]));
            rw.index(bound)
        };
        let bounds = dims.iter().enumerate().map(bound).collect();
        rw.value(vector::CreateMask { bounds }, Type::vector(&shape, Scalar::I1))
    });
    let active = rw.all(masked.into_iter().chain(inside));
    active.map_or(written, |active| {
        let padding = rw.broadcast(fields.padding, &shape);
        rw.select(active, written, padding)
    })
}
