//! The size of a tensor or a memref, from the op that made it.

use super::fold::{MAX_CHAIN, require};
use super::vector;
use crate::*;

/// Folds `tensor.dim` and `memref.dim`.
pub(super) fn fold_dim(rw: &mut Rewriter, source: Value, index: Value) -> Option<Value> {
    let dim = usize::try_from(rw.known(index)?).ok().filter(|&dim| dim < rw.ty(source).rank())?;
    let mut chain = std::iter::successors(Some(source), |&value| same_shape_as(rw, value));
    let is_last =
        |&value: &Value| rw.ty(value).shape()[dim] != DYNAMIC || same_shape_as(rw, value).is_none();
    let origin = chain.by_ref().take(MAX_CHAIN).find(is_last)?;
    let size = match rw.ty(origin).shape()[dim] {
        DYNAMIC => given_size(rw, origin, dim)
            .or_else(|| (origin != source).then(|| rw.size(origin, dim)))?,
        size => size.into(),
    };
    Some(rw.index(size))
}

/// Folds `tensor.rank` and `memref.rank`.
pub(super) fn fold_rank(rw: &mut Rewriter, mut source: Value) -> Option<Value> {
    if !rw.ty(source).is_ranked() {
        let cast = rw
            .defining_op(source)
            .filter(|&op| matches!(rw.op(op), Op::TensorCast(_) | Op::MemRefCast(_)))?;
        source = rw.operands(cast)[0];
    }
    require(rw.ty(source).is_ranked())?;
    Some(rw.index(rw.ty(source).rank() as i64))
}

/// Whether each iteration of an `scf.for` yields a tensor of the shape that it got.
pub(super) fn keeps_shape(module: &Module, for_loop: OpId, position: usize) -> bool {
    let body = module.body(for_loop);
    let is_result = |value: &Value| module.defining_op(*value).is_some();
    let earlier = |value: &Value| {
        Some(*value).filter(is_result).and_then(|value| same_shape_as(module, value))
    };
    let chain = std::iter::successors(Some(module.yielded(body)[position]), earlier);
    let inside =
        chain.take(MAX_CHAIN).take_while(|&value| module.defining_block(value) == Some(body));
    inside.last() == Some(module.arguments(body)[position + 1])
}

/// An earlier value that has the same sizes.
fn same_shape_as(module: &Module, value: Value) -> Option<Value> {
    let (op, position) = match module.def(value) {
        Def::Result(op, position) => (op, position),
        Def::Argument(block, position) => match module.op(module.owner(block)?) {
            Op::For(_) => (module.owner(block)?, position.checked_sub(1)?),
            Op::Forall(forall) => {
                return Some(forall.outputs[position.checked_sub(forall.lower.len())?]);
            }
            _ => return None,
        },
    };
    let earlier = match module.op(op) {
        Op::For(fields) => keeps_shape(module, op, position).then(|| fields.inits[position])?,
        Op::Forall(forall) => forall.outputs[position],
        Op::Structured(fields) => {
            *fields.outputs.iter().filter(|&&output| module.ty(output).is_tensor()).nth(position)?
        }
        Op::Softmax(softmax) => softmax.output,
        Op::Pack(pack) => pack.dest,
        Op::Unpack(unpack) => unpack.dest,
        Op::InsertSlice(insert) => insert.dest,
        Op::TensorInsert(insert) => insert.dest,
        Op::TensorScatter(scatter) => scatter.dest,
        Op::TransferWrite(write) => write.dest,
        Op::VectorScatter(scatter) => scatter.base,
        Op::MaterializeInDestination(materialize) => materialize.dest,
        Op::AllocTensor(alloc) => alloc.copy?,
        Op::Mask(_) => {
            module
                .defined_by::<vector::TransferWrite>(module.yielded(module.body(op))[position])?
                .dest
        }
        Op::TensorCast(_) | Op::TensorBitcast(_) | Op::ToTensor(_) | Op::ToBuffer(_) => {
            module.operands(op)[0]
        }
        Op::MemRefCast(_) | Op::AssumeAlignment(_) | Op::MemorySpaceCast(_) => {
            module.operands(op)[0]
        }
        _ => return None,
    };
    module.ty(earlier).is_ranked().then_some(earlier)
}

/// A dynamic size that is an operand of the op that defines `value`.
pub fn stated_size(module: &Module, value: Value, dim: usize) -> Option<Mixed> {
    let shape = module.ty(value).shape();
    let dynamic_before = shape[..dim].iter().filter(|&&size| size == DYNAMIC).count();
    let listed = |sizes: &[Value]| sizes.get(dynamic_before).map(|&size| size.into());
    let of_slice = |slice: &Slice| Some(slice.sizes[slice.kept_dims(shape)?[dim]]);
    match module.op(module.defining_op(value)?) {
        Op::Empty(op) => listed(&op.sizes),
        Op::TensorSplat(op) => listed(&op.sizes),
        Op::Generate(op) => listed(&op.sizes),
        Op::AllocTensor(op) => listed(&op.sizes),
        Op::Alloc(op) => listed(&op.sizes),
        Op::Alloca(op) => listed(&op.sizes),
        Op::View(op) => listed(&op.sizes),
        Op::ResultBuffer(op) => listed(&op.sizes),
        Op::Realloc(op) => listed(op.size.as_slice()),
        Op::ExtractSlice(op) => of_slice(&op.slice),
        Op::SubView(op) => of_slice(&op.slice),
        Op::ReinterpretCast(op) => Some(op.slice.sizes[dim]),
        Op::TensorExpandShape(op) => Some(op.shape[dim]),
        Op::MemRefExpandShape(op) => Some(op.shape[dim]),
        _ => None,
    }
}

/// A dynamic size, computed from the operands of the op that defines `value`.
fn given_size(rw: &mut Rewriter, value: Value, dim: usize) -> Option<Mixed> {
    match rw.op(rw.defining_op(value)?) {
        Op::TensorCollapseShape(op) => Some(product(rw, op.source, op.groups[dim].clone())),
        Op::MemRefCollapseShape(op) => Some(product(rw, op.source, op.groups[dim].clone())),
        Op::MemRefTranspose(op) => {
            Some(rw.size(op.source, op.permutation.results()[dim].as_dim()?))
        }
        Op::Pad(op) => {
            let (low, high) = (op.low[dim], op.high[dim]);
            let (size, padding) = (rw.size(op.source, dim), rw.add(low, high));
            Some(rw.add(size, padding))
        }
        Op::Concat(op) if op.dim != dim => Some(rw.size(op.inputs[0], dim)),
        Op::Concat(op) => Some(op.inputs.clone().into_iter().fold(0.into(), |sum, input| {
            let size = rw.size(input, dim);
            rw.add(sum, size)
        })),
        _ => stated_size(rw, value, dim),
    }
}

fn product(rw: &mut Rewriter, source: Value, dims: super::Group) -> Mixed {
    dims.into_iter().fold(1.into(), |product, dim| {
        let size = rw.size(source, dim);
        rw.mul(product, size)
    })
}
