//! What the folds of tensor and memref ops share: seeing through casts and slices.

use smallvec::SmallVec;

use super::fold::require;
use super::{memref, tensor};
use crate::*;

/// Whether two shapes could be the same at run time.
pub fn may_be_equal(a: &[i64], b: &[i64]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| a == b || a == DYNAMIC || b == DYNAMIC)
}

/// The source of a cast to a type of the same rank that says nothing new.
pub fn before_forgetful_cast(module: &Module, value: Value) -> Option<Value> {
    let source = match module.op(module.defining_op(value)?) {
        Op::TensorCast(cast) => cast.source,
        Op::MemRefCast(cast) => cast.source,
        _ => return None,
    };
    implies(module.ty(source), module.ty(value)).then_some(source)
}

/// Whether all that the type `vague` says follows from the type `exact`.
fn implies(exact: &Type, vague: &Type) -> bool {
    let covers = |exact: &[i64], vague: &[i64]| {
        exact.len() == vague.len() && exact.iter().zip(vague).all(|(&a, &b)| a == b || b == DYNAMIC)
    };
    let same_layout = match (exact, vague) {
        (Type::Tensor(exact), Type::Tensor(vague)) => exact.encoding == vague.encoding,
        (Type::MemRef(a), Type::MemRef(b)) if a.layout == b.layout => true,
        // Row-major says more than its dynamic strides do.
        (Type::MemRef(_), Type::MemRef(b)) if !matches!(b.layout, Layout::Strided(_)) => false,
        _ => exact.strided().zip(vague.strided()).is_some_and(|(a, b)| {
            covers(&[a.offset], &[b.offset]) && covers(&a.strides, &b.strides)
        }),
    };
    same_layout && covers(exact.shape(), vague.shape())
}

/// Lets an op whose results do not depend on its memrefs' types use them without their casts.
pub(crate) fn absorb_memref_casts(rw: &mut Rewriter, op: OpId) -> bool {
    let memrefs =
        rw.operands(op).iter().enumerate().filter(|(_, value)| rw.ty(**value).is_memref());
    let found =
        memrefs.filter_map(|(at, &value)| Some((at, before_forgetful_cast(rw, value)?))).next();
    found.map(|(position, source)| rw.set_operand(op, position, source)).is_some()
}

/// A tensor or a memref under the type `ty`.
pub fn cast_to(rw: &mut Rewriter, source: Value, ty: &Type) -> Value {
    match ty {
        _ if rw.ty(source) == ty => source,
        _ if ty.is_tensor() => rw.value(tensor::Cast { source }, ty.clone()),
        _ => rw.value(memref::Cast { source }, ty.clone()),
    }
}

/// Changes the type of a tensor or memref, and casts it back for its present users.
pub(crate) fn retype(rw: &mut Rewriter, value: Value, ty: Type) {
    let old = rw.ty(value).clone();
    if old == ty {
        return;
    }
    let cursor = match rw.def(value) {
        Def::Result(op, _) => rw.cursor_after(op),
        Def::Argument(block, _) => rw.first_op(block).map_or(Cursor::End(block), Cursor::Before),
    };
    rw.set_type(value, ty);
    let cast = rw.at(cursor, |rw| cast_to(rw, value, &old));
    rw.replace_uses_if(value, cast, |module, user| module.defining_op(cast) != Some(user));
}

/// For each dimension of `window`, the dimension of `slice` that it is. The others have size 1.
pub fn kept_dims(module: &Module, slice: &Slice, window: Value) -> Option<SmallVec<[usize; 8]>> {
    let (shape, mut kept) = (module.ty(window).shape(), SmallVec::new());
    for (dim, size) in slice.sizes.iter().enumerate() {
        if shape.get(kept.len()) == Some(&size.in_type()) {
            kept.push(dim);
        } else {
            require(size.in_type() == 1)?;
        }
    }
    (kept.len() == shape.len()).then_some(kept)
}

/// The position in the whole of the element at `indices` in a window with the dimensions `kept`.
pub fn position_in_whole<T: Copy + Into<Mixed>>(
    rw: &mut Rewriter,
    slice: &Slice,
    kept: &[usize],
    indices: &[T],
) -> Vec<Mixed> {
    let mut position = slice.offsets.clone();
    for (&dim, &index) in kept.iter().zip(indices) {
        let distance = rw.mul(index, slice.strides[dim]);
        position[dim] = rw.add(position[dim], distance);
    }
    position
}
