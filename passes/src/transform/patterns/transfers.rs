//! Lowering of transfers.

use veclift_ir::dialect::arith::ArithOp;
use veclift_ir::dialect::vector::*;
use veclift_ir::dialect::{InBounds, IntPredicate, require, scf};
use veclift_ir::*;

use super::place::{Direction, Transfer, replace_transfer};
use super::{result_type, stack, unmask_if};

/// Makes the mask of an access its operand.
pub fn unmask(rw: &mut Rewriter, op: OpId) -> Option<()> {
    unmask_if(rw, op, |masked| {
        matches!(masked, Op::TransferRead(_) | Op::TransferWrite(_) | Op::VectorGather(_))
    })
}

/// Transfers along the last dimensions in their order, and transposes and broadcasts in registers.
pub fn to_minor_identity(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let old = Transfer::of(rw, op).filter(|transfer| !transfer.map.is_minor_identity())?;
    let (order, dims) = (transfer_mask_dims(&old.map), old.dims());
    let mut new = old.clone();
    if let Direction::Write { vector } = &mut new.direction {
        *vector = build::transpose(rw, *vector, &order);
    }
    let spanned = (0..old.indices.len()).skip_while(|&dim| !old.map.uses_dim(dim));
    let dim = |dim| {
        old.map.position_of(dim).map_or((AffineExpr::dim(dim), 1, true), |at| dims[at].clone())
    };
    let mut value = new.reshaped(rw, spanned.map(dim)).build(rw);
    if old.is_read() {
        let repeated = (0..dims.len() as i64).filter(|at| !order.contains(at));
        let layout: Shape = repeated.chain(order.iter().copied()).collect();
        value = build::shape_cast(rw, value, &permuted::<_, Shape>(&old.shape, &order));
        value = rw.broadcast(value, &permuted::<_, Shape>(&old.shape, &layout));
        let mut inverse = layout.clone();
        layout.iter().zip(0..).for_each(|(&dim, from)| inverse[dim as usize] = from);
        value = build::transpose(rw, value, &inverse);
    }
    replace_transfer(rw, op, value)
}

/// Turns a contiguous transfer in bounds into a load or a store.
pub fn to_load_or_store(rw: &mut Rewriter, op: OpId, max_rank: usize) -> Option<()> {
    let Transfer { base, indices, mask, map, in_bounds, shape, direction } = Transfer::of(rw, op)?;
    let ty = Type::vector(&shape, rw.scalar(base));
    require(shape.len() <= max_rank && map.is_minor_identity() && !in_bounds.contains(&false))?;
    require(is_contiguous_access(rw.ty(base), &ty) && (mask.is_none() || shape.len() == 1))?;
    let access: Op = match (direction, mask) {
        (Direction::Read { .. }, None) => Load { base, indices }.into(),
        (Direction::Read { padding }, Some(mask)) => {
            MaskedLoad { base, indices, mask, pass_thru: rw.broadcast(padding, &shape) }.into()
        }
        (Direction::Write { vector: value }, None) => Store { value, base, indices }.into(),
        (Direction::Write { vector: value }, Some(mask)) => {
            MaskedStore { base, indices, mask, value }.into()
        }
    };
    rw.update_op(op, |op| *op = access);
    Some(())
}

/// Transfers one row at a time, each under a condition if it may be out of bounds.
pub fn to_rows(rw: &mut Rewriter, op: OpId, max_rank: usize) -> Option<()> {
    let mut whole =
        Transfer::of(rw, op).filter(|transfer| transfer.shape.len() > max_rank.max(1))?;
    let mut sizes = whole.shape.clone();
    let rows = std::mem::replace(&mut sizes[0], 1);
    let row = |rw: &mut Rewriter, whole: &Transfer, index| {
        let mut offsets = Shape::from_elem(0, sizes.len());
        offsets[0] = index;
        let part = whole.window(rw, &offsets, &sizes);
        let unsure =
            part.map.results()[0].as_dim().filter(|_| !part.in_bounds[0] || part.mask.is_some());
        let dims = part.dims().into_iter().skip(1);
        let row = part.reshaped(rw, dims);
        match unsure {
            Some(dim) => if_inside(rw, row, dim),
            None => row.build(rw),
        }
    };
    let value = if whole.is_read() {
        stack(rw, &result_type(rw, op), |rw, index| row(rw, &whole, index))
    } else {
        (0..rows).for_each(|index| whole.base = row(rw, &whole, index));
        whole.base
    };
    replace_transfer(rw, op, value)
}

/// Builds a transfer that runs only if its index along `dim` is inside the base.
fn if_inside(rw: &mut Rewriter, transfer: Transfer, dim: usize) -> Value {
    let (base, size) = (transfer.base, rw.size(transfer.base, dim));
    let is_inside = rw.compare_indices(IntPredicate::Ult, transfer.indices[dim], size);
    let otherwise = match transfer.direction {
        Direction::Read { padding } => rw.broadcast(padding, &transfer.shape),
        Direction::Write { .. } if rw.ty(base).is_tensor() => base,
        Direction::Write { .. } => {
            rw.if_then(is_inside, |rw| _ = transfer.build(rw));
            return base;
        }
    };
    let branch = rw.if_else(is_inside, |rw, inside| {
        Values::from_elem(if inside { transfer.clone().build(rw) } else { otherwise }, 1)
    });
    rw.result(branch)
}

/// Tests once whether all of a transfer is in bounds, and has a version for each answer.
pub fn split_by_bounds(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let partial = Transfer::of(rw, op)
        .filter(|_| !rw.parent(op).is_some_and(|parent| rw.is::<scf::If>(parent)))?;
    let dims = partial.dims().into_iter().filter(|(_, _, in_bounds)| !in_bounds);
    let unsure: Vec<_> =
        dims.filter_map(|(result, lanes, _)| Some((result.as_dim()?, lanes))).collect();
    let is_decided = |dim: usize| {
        rw.ty(partial.base).shape()[dim] != DYNAMIC && rw.known(partial.indices[dim]).is_some()
    };
    require(!unsure.iter().any(|&(dim, _)| is_decided(dim)))?;
    let mut fits = None;
    for (dim, lanes) in unsure {
        let size = rw.size(partial.base, dim);
        let last_start = rw.sub(size, lanes);
        let own = rw.compare_indices(IntPredicate::Sle, partial.indices[dim], last_start);
        fits = Some(fits.map_or(own, |others| rw.arith(ArithOp::AndI, &[others, own])));
    }
    let full =
        Transfer { in_bounds: InBounds::from_elem(true, partial.shape.len()), ..partial.clone() };
    let count = rw.results(op).len();
    let branch = rw.if_else(fits?, |rw, fits| {
        Values::from_elem(if fits { &full } else { &partial }.clone().build(rw), count)
    });
    rw.replace_with(op, branch);
    Some(())
}
