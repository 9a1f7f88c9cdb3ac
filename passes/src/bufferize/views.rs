//! Views of buffers, with types that say as much as is known.

use smallvec::SmallVec;
use veclift_ir::dialect::{Group, memref};
use veclift_ir::*;

use super::copies::{Reason, copied};
use crate::build::{self, cast_to};

pub type Dims = SmallVec<[usize; 8]>;

/// The row-major memref type that stands for a tensor type. Other types stand for themselves.
pub fn buffer_type(ty: &Type) -> Type {
    match ty {
        Type::Tensor(tensor) => Type::memref(&tensor.shape, tensor.element.clone()),
        Type::UnrankedTensor(element) => Type::UnrankedMemRef(element.clone()),
        other => other.clone(),
    }
}

/// The dimensions of a slice that remain in the type of its window.
pub fn kept_dims(slice: &Slice, shape: &[i64]) -> Group {
    slice.kept_dims(shape).expect("a verified window")
}

/// A new row-major buffer with the sizes of `model`.
pub fn blank(rw: &mut Rewriter, model: Value) -> Value {
    let sizes = build::sizes_of(rw, model);
    rw.alloc(&sizes, rw.ty(model).element())
}

/// The buffer under a row-major type, or a copy if it lies otherwise.
pub fn row_major(rw: &mut Rewriter, source: Value) -> Value {
    let ty = rw.ty(source);
    let Some(memref) = ty.as_memref().filter(|memref| memref.layout != Layout::Identity) else {
        return source;
    };
    let plain = Strided::row_major(&memref.shape);
    if ty.strided().as_ref() == Some(&plain) && !plain.strides.contains(&DYNAMIC) {
        let ty = Type::memref(&memref.shape, ty.element());
        return cast_to(rw, source, &ty);
    }
    copied(rw, source, Reason::Layout)
}

/// A window that may drop dimensions of size 1, to get `shape`.
pub fn subview(rw: &mut Rewriter, source: Value, slice: Slice, shape: &[i64]) -> Value {
    let whole = strides_of(rw, source);
    let shifts = whole.strides.iter().zip(&slice.offsets).map(|(&s, at)| product(s, at.in_type()));
    let offset = shifts.fold(whole.offset, static_sum);
    let kept = kept_dims(&slice, shape);
    let strides = kept.iter().map(|&dim| product(whole.strides[dim], slice.strides[dim].in_type()));
    let layout = Strided { offset, strides: strides.collect() };
    let sizes: Shape = kept.iter().map(|&dim| slice.sizes[dim].in_type()).collect();
    let ty = strided_type(rw, source, &sizes, layout);
    let view = rw.value(memref::SubView { source, slice }, ty);
    with_shape(rw, view, shape)
}

/// The same view, with a type whose sizes are more or less static.
pub fn with_shape(rw: &mut Rewriter, source: Value, shape: &[i64]) -> Value {
    let ty = match rw.ty(source) {
        Type::MemRef(old) => {
            Type::MemRef(MemRefType { shape: shape.into(), ..(**old).clone() }.into())
        }
        unranked => unranked.with_shape(shape),
    };
    cast_to(rw, source, &ty)
}

/// Merges dimensions in place if the types show that they are contiguous, and else in a copy.
pub fn collapse(rw: &mut Rewriter, source: Value, groups: Vec<Group>, shape: &[i64]) -> Value {
    let (layout, sizes) = (strides_of(rw, source), Shape::from_slice(rw.ty(source).shape()));
    let strides: Option<Shape> = groups.iter().map(|g| merged_stride(g, &sizes, &layout)).collect();
    let merged = match strides.filter(|_| !is_plain(rw, source)) {
        Some(strides) => {
            // MLIR gives up on a stride behind a dynamic size, and only a cast may say more.
            let is_inferred = |group: &Group| {
                group[1..].iter().rev().map(|&dim| sizes[dim]).find(|&size| size != 1)
                    != Some(DYNAMIC)
            };
            let inferred = groups
                .iter()
                .zip(&strides)
                .map(|(group, &stride)| if is_inferred(group) { stride } else { DYNAMIC });
            let sizes = build::collapsed_shape(&sizes, &groups);
            let [inferred, known] = [inferred.collect(), strides.clone()].map(|strides| {
                match (&sizes[..], layout.offset) {
                    ([], 0) => rw.ty(source).with_shape(&[]),
                    _ => strided_type(rw, source, &sizes, Strided { strides, ..layout }),
                }
            });
            let merged = rw.value(memref::CollapseShape { source, groups }, inferred);
            cast_to(rw, merged, &known)
        }
        None => {
            let plain = row_major(rw, source);
            build::collapse(rw, plain, groups)
        }
    };
    with_shape(rw, merged, shape)
}

fn merged_stride(group: &[usize], sizes: &[i64], layout: &Strided) -> Option<i64> {
    let long: Dims = group.iter().copied().filter(|&dim| sizes[dim] != 1).collect();
    let is_tight = |pair: &[usize]| {
        let span = static_product(layout.strides[pair[1]], sizes[pair[1]]);
        span != DYNAMIC && span == layout.strides[pair[0]]
    };
    let innermost = long.last().copied().unwrap_or(group[0]);
    long.windows(2).all(is_tight).then(|| layout.strides[innermost])
}

pub fn expand(
    rw: &mut Rewriter,
    source: Value,
    fields: (Vec<Group>, Vec<Mixed>),
    shape: &[i64],
) -> Value {
    let (groups, sizes) = fields;
    let mut ty = rw.ty(source).with_shape(shape);
    if !is_plain(rw, source) {
        let layout = strides_of(rw, source);
        let mut strides = Shape::from_elem(1, shape.len());
        for (group, mut stride) in groups.iter().zip(layout.strides) {
            for &dim in group.iter().rev() {
                strides[dim] = stride;
                stride = product(stride, shape[dim]);
            }
        }
        ty = strided_type(rw, source, shape, Strided { offset: layout.offset, strides });
    }
    rw.value(memref::ExpandShape { source, shape: sizes, groups }, ty)
}

/// Whether a memref of type `from` is certain to be one of type `to`, given equal sizes.
pub fn always_fits(from: &Type, to: &Type) -> bool {
    let fits = |(have, want): (&i64, &i64)| *want == DYNAMIC || have == want;
    match (from.strided(), to.as_memref().map(|to| &to.layout)) {
        (_, None) => true,
        (_, Some(Layout::Identity)) => {
            from.as_memref().is_none_or(|m| m.layout == Layout::Identity)
        }
        (Some(have), Some(_)) => to.strided().is_some_and(|want| {
            fits((&have.offset, &want.offset)) && have.strides.iter().zip(&want.strides).all(fits)
        }),
        (None, Some(_)) => false,
    }
}

fn is_plain(module: &Module, buffer: Value) -> bool {
    module.ty(buffer).as_memref().is_some_and(|memref| memref.layout == Layout::Identity)
}

fn strides_of(module: &Module, buffer: Value) -> Strided {
    module.ty(buffer).strided().expect("a tensor's buffer is strided")
}

fn strided_type(module: &Module, source: Value, shape: &[i64], layout: Strided) -> Type {
    let source = module.ty(source).as_memref().expect("a ranked buffer").clone();
    let layout = Layout::Strided(layout);
    Type::MemRef(MemRefType { shape: shape.into(), layout, ..source }.into())
}

/// Like [`static_product`], but zero wins over an unknown factor.
fn product(a: i64, b: i64) -> i64 {
    if a == 0 || b == 0 { 0 } else { static_product(a, b) }
}
