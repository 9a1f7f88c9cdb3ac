//! Shorthands that create vector ops with their result types, and skip those that would do nothing.

use super::*;
use crate::dialect::prelude::*;

/// A vector of `shape`, or the scalar itself if there are no dimensions.
pub fn vector_or_scalar(shape: &[i64], scalar: Scalar) -> Type {
    if shape.is_empty() { scalar.into() } else { Type::vector(shape, scalar) }
}

pub fn extract(rw: &mut Rewriter, source: Value, position: &[i64]) -> Value {
    let ty = vector_or_scalar(&rw.ty(source).shape()[position.len()..], rw.scalar(source));
    if ty == *rw.ty(source) {
        return source;
    }
    rw.value(Extract { source, position: position.iter().map(|&at| at.into()).collect() }, ty)
}

pub fn insert(rw: &mut Rewriter, value: Value, dest: Value, position: &[i64]) -> Value {
    if rw.ty(value) == rw.ty(dest) {
        return value;
    }
    let position = position.iter().map(|&at| at.into()).collect();
    rw.value(Insert { value, dest, position }, rw.ty(dest).clone())
}

/// The window of `sizes` at `offsets`, which both have an entry for each dimension.
pub fn extract_window(rw: &mut Rewriter, source: Value, offsets: &[i64], sizes: &[i64]) -> Value {
    if rw.ty(source).shape() == sizes {
        return source;
    }
    let (ty, strides) = (rw.ty(source).with_shape(sizes), Shape::from_elem(1, sizes.len()));
    let (offsets, sizes) = (offsets.into(), sizes.into());
    rw.value(ExtractStridedSlice { source, offsets, sizes, strides }, ty)
}

pub fn insert_window(rw: &mut Rewriter, value: Value, dest: Value, offsets: &[i64]) -> Value {
    if rw.ty(value) == rw.ty(dest) {
        return value;
    }
    let (offsets, strides) = (offsets.into(), Shape::from_elem(1, rw.ty(value).rank()));
    rw.value(InsertStridedSlice { value, dest, offsets, strides }, rw.ty(dest).clone())
}

/// The same lanes as another vector type. One lane may also come from or become a scalar.
pub fn reshape(rw: &mut Rewriter, source: Value, ty: &Type) -> Value {
    match rw.ty(source) {
        from if from == ty => source,
        from if ty.is_scalar() => extract(rw, source, &Shape::from_elem(0, from.rank())),
        Type::Scalar(_) => rw.broadcast(source, ty.shape()),
        _ => rw.value(ShapeCast { source }, ty.clone()),
    }
}

pub fn shape_cast(rw: &mut Rewriter, source: Value, shape: &[i64]) -> Value {
    reshape(rw, source, &rw.ty(source).with_shape(shape))
}

pub fn transpose(rw: &mut Rewriter, source: Value, permutation: &[i64]) -> Value {
    if permutation.is_sorted() {
        return source;
    }
    let ty = rw.ty(source).with_shape(&permuted::<_, Shape>(rw.ty(source).shape(), permutation));
    rw.value(Transpose { source, permutation: permutation.into() }, ty)
}

/// Transposes a vector whose dimensions are named by `from` so that they stand as in `to`.
pub fn reorder(rw: &mut Rewriter, source: Value, from: &[usize], to: &[usize]) -> Value {
    let positions = to.iter().filter_map(|dim| from.iter().position(|other| other == dim));
    transpose(rw, source, &positions.map(|position| position as i64).collect::<Shape>())
}

/// The mask that is true where every index is below its bound.
pub fn bounded_mask(rw: &mut Rewriter, bounds: &[Mixed], shape: &[i64]) -> Value {
    let bounds = rw.indices(bounds);
    rw.value(CreateMask { bounds }, Type::vector(shape, Scalar::I1))
}

pub fn poison(rw: &mut Rewriter, ty: &Type) -> Value {
    rw.value(crate::dialect::arith::Poison {}, ty.clone())
}

/// `a` and `b` combined lane by lane.
pub fn combine(rw: &mut Rewriter, kind: CombiningKind, a: Value, b: Value) -> Value {
    rw.arith(kind.op(rw.scalar(a)), &[a, b])
}
