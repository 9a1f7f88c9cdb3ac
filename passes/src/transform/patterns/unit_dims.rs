//! Dropping dimensions of size 1. The shape casts that this leaves between ops cancel.

use veclift_ir::dialect::arith::Arith;
use veclift_ir::dialect::vector::{Contract, Transpose, build};
use veclift_ir::dialect::{Group, memref, require};
use veclift_ir::*;

use super::contract::without_dim;
use super::place::{Transfer, replace_transfer};
use super::{replace, result_type, shape_of};

pub fn leading_of_arith(rw: &mut Rewriter, op: OpId) -> Option<()> {
    of_arith(rw, op, |shape| shape[leading_units(shape)..].into())
}

pub fn all_of_arith(rw: &mut Rewriter, op: OpId) -> Option<()> {
    of_arith(rw, op, |shape| {
        let kept: Shape = shape.iter().copied().filter(|&size| size != 1).collect();
        if kept.is_empty() { shape[leading_units(shape)..].into() } else { kept }
    })
}

/// How many dimensions of size 1 come first. The last dimension always stays.
fn leading_units(shape: &[i64]) -> usize {
    shape.iter().take_while(|&&size| size == 1).count().min(shape.len().saturating_sub(1))
}

fn of_arith(rw: &mut Rewriter, op: OpId, smaller: fn(&[i64]) -> Shape) -> Option<()> {
    let mut arith = rw.get::<Arith>(op).filter(|_| rw.results(op).len() == 1)?.clone();
    let ty = Some(result_type(rw, op)).filter(Type::is_vector)?;
    let shape = Some(smaller(ty.shape())).filter(|shape| shape.len() < ty.rank())?;
    for arg in &mut arith.args {
        if rw.ty(*arg).is_vector() {
            *arg = build::shape_cast(rw, *arg, &shape);
        }
    }
    let value = rw.value(arith, ty.with_shape(&shape));
    let value = build::reshape(rw, value, &ty);
    replace(rw, op, value)
}

pub fn all_of_transpose(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let Transpose { source, mut permutation } = rw.get(op).cloned()?;
    let mut shape = shape_of(rw, source);
    let unit = shape.iter().position(|&size| size == 1)?;
    shape.remove(unit);
    permutation.retain(|dim| *dim != unit as i64);
    permutation.iter_mut().for_each(|dim| *dim -= i64::from(*dim > unit as i64));
    let value = build::shape_cast(rw, source, &shape);
    let value = build::transpose(rw, value, &permutation);
    let value = build::reshape(rw, value, &result_type(rw, op));
    replace(rw, op, value)
}

pub fn leading_of_contract(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let contract = rw.get::<Contract>(op)?.clone();
    let &[1, _, ..] = rw.ty(contract.acc).shape() else { return None };
    let dim = contract.maps[2].results()[0].as_dim()?;
    let (mut smaller, mut extents) = (without_dim(&contract, dim), contract.extents(rw));
    require(smaller.maps.iter().all(|map| !map.results().is_empty()))?;
    extents.remove(dim);
    for (operand, map) in
        [&mut smaller.lhs, &mut smaller.rhs, &mut smaller.acc].into_iter().zip(&smaller.maps)
    {
        *operand = build::shape_cast(rw, *operand, &map.evaluate(&extents)?);
    }
    let value = rw.value(smaller.clone(), rw.ty(smaller.acc).clone());
    let value = build::reshape(rw, value, &result_type(rw, op));
    replace(rw, op, value)
}

pub fn leading_of_transfer(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let transfer = Transfer::of(rw, op).filter(|transfer| transfer.mask.is_none())?;
    let inside = transfer.in_bounds.iter().take_while(|&&in_bounds| in_bounds).count();
    let dropped = Some(leading_units(&transfer.shape).min(inside)).filter(|&count| count > 0)?;
    let dims = transfer.dims().into_iter().skip(dropped);
    let value = transfer.reshaped(rw, dims).build(rw);
    replace_transfer(rw, op, value)
}

pub fn all_of_memref(rw: &mut Rewriter, op: OpId) -> Option<()> {
    of_memref(rw, op, |shape, dim| shape[dim] == 1)
}

pub fn trailing_of_memref(rw: &mut Rewriter, op: OpId) -> Option<()> {
    of_memref(rw, op, |shape, dim| dim > 0 && shape[dim..].iter().all(|&size| size == 1))
}

/// Transfers through a view without those dimensions of the memref that `may_drop` allows.
fn of_memref(rw: &mut Rewriter, op: OpId, may_drop: fn(&[i64], usize) -> bool) -> Option<()> {
    let mut transfer = Transfer::of(rw, op).filter(|transfer| transfer.mask.is_none())?;
    let (ty, layout) = (rw.ty(transfer.base).as_memref()?.clone(), rw.ty(transfer.base).strided()?);
    let is_one_lane = |dim| {
        transfer
            .map
            .position_of(dim)
            .is_none_or(|at| transfer.shape[at] == 1 && transfer.in_bounds[at])
    };
    let kept: Group = (0..ty.shape.len())
        .filter(|&dim| !(may_drop(&ty.shape, dim) && is_one_lane(dim)))
        .collect();
    require(kept.len() < ty.shape.len())?;
    let slice = Slice::corner(rw.sizes(transfer.base));
    let pick = |list: &[i64]| kept.iter().map(|&dim| list[dim]).collect();
    let layout = Layout::Strided(Strided { strides: pick(&layout.strides), ..layout });
    let view = Type::MemRef(MemRefType { shape: pick(&ty.shape), layout, ..ty }.into());
    let dims = transfer.dims().into_iter().filter_map(|(result, size, in_bounds)| {
        let renamed = |dim| kept.iter().position(|&other| other == dim).map(AffineExpr::dim);
        Some((result.as_dim().map_or(Some(result), renamed)?, size, in_bounds))
    });
    transfer.base = rw.value(memref::SubView { source: transfer.base, slice }, view);
    transfer.indices = kept.iter().map(|&dim| transfer.indices[dim]).collect();
    let value = transfer.reshaped(rw, dims).build(rw);
    replace_transfer(rw, op, value)
}
