//! An operand as the collapsed loops see it.

use veclift_ir::dialect::{Group, IntPredicate, memref, tensor};
use veclift_ir::*;

use super::groups::{Contiguity, contiguity, neighbours};
use crate::build::{collapsed_shape, shared};
use crate::nest::{Indexing, Operand};

/// Each old loop in terms of the new ones, with a group's whole position in its first member.
pub fn renaming(groups: &[Group], loops: usize) -> AffineMap {
    let renamed =
        |dim| groups.iter().position(|group| group[0] == dim).map_or(0.into(), AffineExpr::dim);
    AffineMap::new(groups.len(), 0, (0..loops).map(renamed))
}

/// How an operand's own dimensions merge when the loops merge into `groups`.
pub fn merged_dims(access: &Operand, groups: &[Group]) -> Vec<Group> {
    let map = &access.indexing.map;
    let mut merged = Vec::new();
    let mut first = 0;
    while let Some(index) = map.results().get(first) {
        let group = groups.iter().find(|group| group.len() > 1 && index.as_dim() == Some(group[0]));
        let last = group.and_then(|group| map.position_of(group[group.len() - 1])).unwrap_or(first);
        merged.push((first..=last).collect());
        first = last + 1;
    }
    merged
}

pub fn collapse_access(
    rw: &mut Rewriter,
    access: &mut Operand,
    groups: &[Group],
    renaming: &AffineMap,
) {
    let merged = merged_dims(access, groups);
    let Indexing { map, origin } = &access.indexing;
    let indices = merged.iter().map(|dims| map.results()[dims[0]].clone());
    let map = AffineMap::new(map.dims(), 0, indices).after(renaming);
    access.indexing = Indexing { map, origin: merged.iter().map(|dims| origin[dims[0]]).collect() };
    if merged.len() < rw.ty(access.value).rank() {
        access.value = collapse_shape(rw, access.value, merged);
    }
}

fn collapse_shape(rw: &mut Rewriter, source: Value, groups: Vec<Group>) -> Value {
    let ty = collapsed_type(rw.ty(source), &groups);
    if ty.is_tensor() {
        rw.value(tensor::CollapseShape { source, groups }, ty)
    } else {
        shared(rw, memref::CollapseShape { source, groups }, ty)
    }
}

pub fn collapsed_type(ty: &Type, groups: &[Group]) -> Type {
    let shape = collapsed_shape(ty.shape(), groups);
    let Some(memref) = ty.as_memref() else { return ty.with_shape(&shape) };
    let layout = match ty.strided() {
        Some(Strided { offset, strides }) if memref.layout != Layout::Identity => {
            // A dynamic size may be 1, and then an outer dimension's stride is the one that counts.
            let stride = |dims: &Group| match dims.iter().rfind(|&&dim| ty.shape()[dim] != 1) {
                Some(&dim) if dim != dims[0] && ty.shape()[dim] == DYNAMIC => DYNAMIC,
                Some(&dim) => strides[dim],
                None => strides[dims[0]],
            };
            Layout::Strided(Strided { offset, strides: groups.iter().map(stride).collect() })
        }
        _ => Layout::Identity,
    };
    Type::MemRef(MemRefType { shape, layout, ..memref.clone() }.into())
}

/// Builds the test that operands with dynamic strides are contiguous, unless none has any.
pub fn contiguity_test(rw: &mut Rewriter, accesses: &[Operand], groups: &[Group]) -> Option<Value> {
    let mut tests = Vec::new();
    for access in accesses {
        let ty = rw.ty(access.value).clone();
        let spans =
            merged_dims(access, groups).into_iter().map(|dims| dims[0]..=dims[dims.len() - 1]);
        let dynamic = spans.filter(|span| contiguity(&ty, span.clone()) == Contiguity::Maybe);
        for (outer, inner) in dynamic.flat_map(|span| neighbours(&ty, span)) {
            let (strides, size) = (rw.strides(access.value), rw.size(access.value, inner));
            let filled = rw.mul(strides[inner], size);
            tests.push(rw.compare_indices(IntPredicate::Eq, strides[outer], filled));
        }
    }
    rw.all(tests)
}
