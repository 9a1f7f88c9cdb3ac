//! Rewrites of slices and views that are not always a gain, so that a schedule has to ask for them.

use veclift_ir::dialect::tensor::{self, ExtractSlice, InsertSlice};
use veclift_ir::dialect::vector::{TransferRead, through_slice};
use veclift_ir::dialect::{Group, memref, position_in_whole, require};
use veclift_ir::*;

use crate::build::empty_of;
use crate::transform::patterns::replace;

/// The tensor or memref that `window` is cut from, and how.
fn whole_of(module: &Module, window: Value) -> Option<(Value, Slice, Group)> {
    let (source, slice) = match module.op(module.defining_op(window)?) {
        Op::ExtractSlice(op) => (op.source, &op.slice),
        Op::SubView(op) => (op.source, &op.slice),
        _ => return None,
    };
    Some((source, slice.clone(), slice.kept_dims(module.ty(window).shape())?))
}

pub fn access_of_slice(rw: &mut Rewriter, op: OpId) -> Option<()> {
    require(matches!(rw.op(op), Op::TransferRead(read) if rw.ty(read.source).is_tensor()))?;
    transfer_of_window(rw, op)
}

pub fn access_of_subview(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let Some((view, indices)) = element_access(rw, op) else {
        require(rw.operands(op).iter().any(|&operand| rw.ty(operand).is_memref()))?;
        return transfer_of_window(rw, op);
    };
    let (memref, slice, kept) = whole_of(rw, view)?;
    let position = position_in_whole(rw, &slice, &kept, &indices);
    redirect_access(rw, op, memref, &position)
}

/// The memref and the indices of a `memref.load` or a `memref.store`.
fn element_access(module: &Module, op: OpId) -> Option<(Value, Values)> {
    match module.op(op) {
        Op::MemRefLoad(load) => Some((load.memref, load.indices.clone())),
        Op::MemRefStore(store) => Some((store.memref, store.indices.clone())),
        _ => None,
    }
}

fn redirect_access(rw: &mut Rewriter, op: OpId, memref: Value, position: &[Mixed]) -> Option<()> {
    let indices = rw.indices(position);
    rw.update_op(op, |op| match op {
        Op::MemRefStore(store) => *store = memref::Store { memref, indices, ..*store },
        _ => *op = memref::Load { memref, indices }.into(),
    });
    Some(())
}

fn transfer_of_window(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let mut fields = rw.op(op).clone();
    let (base, indices, map, in_bounds) = match &mut fields {
        Op::TransferRead(op) => (&mut op.source, &mut op.indices, &mut op.map, &op.in_bounds),
        Op::TransferWrite(op) => (&mut op.dest, &mut op.indices, &mut op.map, &op.in_bounds),
        _ => return None,
    };
    require(!in_bounds.contains(&false) && rw.ty(*base).element().is_scalar())?;
    let (whole, slice, _) = whole_of(rw, *base)?;
    (*indices, *map) = through_slice(rw, &slice, *base, indices, map)?;
    *base = whole;
    rw.update_op(op, |op| *op = fields);
    Some(())
}

/// A slice of a window that `outer` cuts with the dimensions `kept`, as a slice of the whole.
fn compose(rw: &mut Rewriter, outer: &Slice, kept: &[usize], inner: &Slice) -> Slice {
    let mut slice =
        Slice { offsets: position_in_whole(rw, outer, kept, &inner.offsets), ..outer.clone() };
    for (at, &dim) in kept.iter().enumerate() {
        slice.sizes[dim] = inner.sizes[at];
        slice.strides[dim] = rw.mul(outer.strides[dim], inner.strides[at]);
    }
    slice
}

pub fn slice_of_slice(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let inner = rw.get::<ExtractSlice>(op)?.clone();
    let (source, outer, kept) = whole_of(rw, inner.source)?;
    let slice = compose(rw, &outer, &kept, &inner.slice);
    rw.update_op(op, |op| *op = ExtractSlice { source, slice }.into());
    Some(())
}

pub fn subview_of_subview(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let inner = rw.get::<memref::SubView>(op)?.clone();
    let (source, outer, kept) = whole_of(rw, inner.source)?;
    let ty = rw.ty(rw.result(op)).clone();
    require(
        ty.rank() == outer.sizes.len()
            && inner
                .slice
                .strides
                .iter()
                .chain(&outer.strides)
                .all(|stride| stride.as_value().is_none()),
    )?;
    let slice = compose(rw, &outer, &kept, &inner.slice);
    let view = rw.window(source, slice);
    let view = dialect::cast_to(rw, view, &ty);
    replace(rw, op, view)
}

/// Skips an insertion that only adds dimensions of size 1 before its result is inserted again.
pub fn insert_of_rank_expansion(rw: &mut Rewriter, op: OpId) -> Option<()> {
    require(matches!(rw.op(op), Op::InsertSlice(_) | Op::ParallelInsertSlice(_)))?;
    let source = before_rank_expansion(rw, rw.operands(op)[0])?;
    rw.set_operand(op, 0, source);
    Some(())
}

pub fn slice_of_rank_expansion(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let slice = rw.get::<ExtractSlice>(op)?;
    let source = before_rank_expansion(rw, slice.source)
        .filter(|&source| rw.ty(source) == rw.ty(rw.result(op)))?;
    require(
        rw.ty(source).element_count().is_some()
            && slice.slice.strides.iter().all(|&stride| stride == 1.into()),
    )?;
    replace(rw, op, source)
}

/// The tensor that `value` is with nothing but more dimensions of size 1.
fn before_rank_expansion(module: &Module, value: Value) -> Option<Value> {
    let source = match module.op(module.defining_op(value)?) {
        Op::InsertSlice(InsertSlice { source, slice, .. }) => {
            let is_whole =
                module.ty(*source).element_count()? == module.ty(value).element_count()?;
            (is_whole && slice.strides.iter().all(|&stride| stride == 1.into()))
                .then_some(*source)?
        }
        Op::TensorExpandShape(expansion) => expansion.source,
        _ => return None,
    };
    let sizes = module.ty(value).shape().iter().map(|&size| size.into()).collect();
    Slice::corner(sizes).kept_dims(module.ty(source).shape()).map(|_| source)
}

/// Takes a slice with the dimensions of size 1 that an expansion would add again.
pub fn expansion_of_slice(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let window =
        rw.get::<tensor::ExpandShape>(op).and_then(|_| before_rank_expansion(rw, rw.result(op)))?;
    let (slice, ty) =
        (rw.defined_by::<ExtractSlice>(window)?.clone(), rw.ty(rw.result(op)).clone());
    slice.slice.kept_dims(ty.shape())?;
    let value = rw.value(slice, ty);
    replace(rw, op, value)
}

/// A part or another shape of an empty tensor is an empty tensor.
pub fn view_of_empty(rw: &mut Rewriter, op: OpId) -> Option<()> {
    require(matches!(
        rw.op(op),
        Op::ExtractSlice(_) | Op::TensorCollapseShape(_) | Op::TensorExpandShape(_)
    ))?;
    rw.defined_by::<tensor::Empty>(rw.operands(op)[0])?;
    let result = rw.result(op);
    let ty = rw.ty(result).clone();
    let sizes = dialect::build_sizes(rw, result)?;
    let empty = empty_of(rw, &ty, &sizes);
    replace(rw, op, empty)
}

/// A generated tensor of one constant is a constant.
pub fn generate_of_constant(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let ty = rw.get::<tensor::Generate>(op).map(|_| rw.ty(rw.result(op)).clone())?;
    let number = rw
        .constant(rw.yielded(rw.body(op))[0])
        .filter(|_| ty.element_count().is_some() && rw.is_pure(op))?;
    let constant = rw.splat(&ty, number);
    replace(rw, op, constant)
}

/// A read of a tensor that is padded at its far ends reads the source, and pads by itself.
pub fn read_of_pad(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let read = rw.get::<TransferRead>(op).filter(|read| read.is_total())?.clone();
    let pad = rw.defining_op(read.source)?;
    let tensor::Pad { source, low, high, nofold } = rw.get(pad)?;
    let is_zero = |&amount: &Mixed| rw.known(amount) == Some(0);
    let is_covered =
        |dim: usize| is_zero(&low[dim]) && (is_zero(&high[dim]) || read.map.uses_dim(dim));
    require(!nofold && (0..low.len()).all(is_covered) && rw.is_pure(pad))?;
    let is_inside = |result: &AffineExpr| result.as_dim().is_none_or(|dim| is_zero(&high[dim]));
    let (source, in_bounds) = (*source, read.map.results().iter().map(is_inside).collect());
    let mut padding = rw.yielded(rw.body(pad))[0];
    if rw.is_defined_inside(padding, pad) {
        padding = rw.number(rw.constant(padding)?);
    }
    rw.update_op(op, |op| *op = TransferRead { source, padding, in_bounds, ..read }.into());
    Some(())
}

/// Loads and stores an element of the buffer that a reshape views.
pub fn access_of_reshape(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let (view, indices) = element_access(rw, op)?;
    let (source, position) = match rw.op(rw.defining_op(view)?).clone() {
        Op::MemRefExpandShape(memref::ExpandShape { source, shape, groups }) => {
            let linear = |group: &Group| {
                group.iter().fold(0.into(), |index, &dim| {
                    let scaled = rw.mul(index, shape[dim]);
                    rw.add(scaled, indices[dim])
                })
            };
            (source, groups.iter().map(linear).collect())
        }
        Op::MemRefCollapseShape(memref::CollapseShape { source, groups }) => {
            let (sizes, mut position) = (rw.sizes(source), vec![0.into(); rw.ty(source).rank()]);
            for (group, &index) in groups.iter().zip(&indices) {
                position[group[0]] = group[1..].iter().rfold(index.into(), |rest, &dim| {
                    position[dim] = rw.rem(rest, sizes[dim]);
                    rw.div(rest, sizes[dim])
                });
            }
            (source, position)
        }
        _ => return None,
    };
    redirect_access(rw, op, source, &position)
}
