//! The size of a tensor or a memref, built from what the op that made it states.

use super::fold::{MAX_CHAIN, require};
use crate::*;

/// Folds `tensor.dim` and `memref.dim`.
pub(super) fn fold_dim(rw: &mut Rewriter, source: Value, index: Value) -> Option<Value> {
    let dim = usize::try_from(rw.known(index)?).ok().filter(|&dim| dim < rw.ty(source).rank())?;
    let mut origin = source;
    for _ in 0..MAX_CHAIN {
        if rw.ty(origin).shape()[dim] == DYNAMIC
            && let Some(Sizes::Like(earlier)) = rw.stated_sizes(origin)
        {
            origin = earlier;
            continue;
        }
        let size = match build_size(rw, origin, dim) {
            Some(size) => size,
            None if origin != source => rw.size(origin, dim),
            None => return None,
        };
        return Some(rw.index(size));
    }
    None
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

/// The sizes of `value`, from its type and from the operands of the op that defines it.
pub fn build_sizes(rw: &mut Rewriter, value: Value) -> Option<Vec<Mixed>> {
    (0..rw.ty(value).rank()).map(|dim| build_size(rw, value, dim)).collect()
}

fn build_size(rw: &mut Rewriter, value: Value, dim: usize) -> Option<Mixed> {
    let shape = rw.ty(value).shape();
    if shape[dim] != DYNAMIC {
        return Some(shape[dim].into());
    }
    match rw.stated_sizes(value)? {
        Sizes::Merged(&source, groups) => {
            Some(groups[dim].clone().into_iter().fold(1.into(), |product, part| {
                let size = rw.size(source, part);
                rw.mul(product, size)
            }))
        }
        Sizes::Permuted(&source, order) => Some(rw.size(source, order.results()[dim].as_dim()?)),
        Sizes::Padded(&source, low, high) => {
            let (low, high) = (low[dim], high[dim]);
            let size = rw.size(source, dim);
            let margins = rw.add(low, high);
            Some(rw.add(size, margins))
        }
        Sizes::Joined(inputs, &along) if along != dim => Some(rw.size(inputs[0], dim)),
        Sizes::Joined(inputs, _) => {
            Some(Values::from_slice(inputs).into_iter().fold(0.into(), |sum, input| {
                let size = rw.size(input, dim);
                rw.add(sum, size)
            }))
        }
        sizes => sizes.given(shape, dim),
    }
}
