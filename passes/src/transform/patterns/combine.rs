//! Rewrites that merge vector ops into larger ones, or move them past each other.

use veclift_ir::dialect::arith::{Arith, ArithOp};
use veclift_ir::dialect::vector::*;
use veclift_ir::dialect::{CombiningKind, IteratorKind, memref, require};
use veclift_ir::*;

use super::{replace, result_type};
use crate::analysis::Memory;

/// A sum of products is a contraction.
pub fn reduction_to_contract(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let MultiReduction { source, acc, kind: kind @ CombiningKind::Add, dims } = rw.get(op)? else {
        return None;
    };
    let product = rw.defined_by::<Arith>(*source).filter(|_| !dims.is_empty())?;
    require(matches!(product.op, ArithOp::MulF | ArithOp::MulI))?;
    let rank = rw.ty(*source).rank();
    let is_kept = |dim: &usize| !dims.contains(&(*dim as i64));
    let all = AffineMap::identity(rank);
    let maps = vec![all.clone(), all, AffineMap::projection(rank, (0..rank).filter(is_kept))];
    let iterator =
        |dim| if is_kept(&dim) { IteratorKind::Parallel } else { IteratorKind::Reduction };
    let (lhs, rhs, iterators) =
        (product.args[0], product.args[1], (0..rank).map(iterator).collect());
    let contract = Contract { lhs, rhs, acc: *acc, maps, iterators, kind: *kind };
    rw.update_op(op, |op| *op = contract.into());
    Some(())
}

/// Lets a contraction's maps do what a transposition or a broadcast of a factor does.
pub fn contract_of_rearranged(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let contract = rw.get::<Contract>(op)?;
    let (factor, source, map) =
        [contract.lhs, contract.rhs].into_iter().enumerate().find_map(|(factor, value)| {
            let dims: Vec<_> = contract.maps[factor].plain_dims().collect();
            let (source, dims) = match rw.op(rw.defining_op(value)?) {
                Op::VectorTranspose(transpose) => {
                    let mut before = dims.clone();
                    transpose
                        .permutation
                        .iter()
                        .zip(dims)
                        .for_each(|(&from, dim)| before[from as usize] = dim);
                    (transpose.source, before)
                }
                &Op::Broadcast(Broadcast { source }) => {
                    let (added, own) = dims.split_at(dims.len() - rw.ty(source).rank());
                    let stays = |&dim: &usize| contract.maps.iter().all(|map| map.uses_dim(dim));
                    require(
                        !own.is_empty()
                            && rw.ty(value).shape().ends_with(rw.ty(source).shape())
                            && added.iter().all(stays),
                    )?;
                    (source, own.to_vec())
                }
                _ => return None,
            };
            Some((factor, source, AffineMap::projection(contract.iterators.len(), dims)))
        })?;
    rw.update(op, |contract: &mut Contract| {
        *[&mut contract.lhs, &mut contract.rhs][factor] = source;
        contract.maps[factor] = map;
    });
    Some(())
}

/// A contraction extends its factors by itself.
pub fn contract_of_extended(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let narrow = |value| {
        let cast = rw.defined_by::<Arith>(value)?;
        matches!(cast.op, ArithOp::ExtF | ArithOp::ExtSI).then(|| cast.args[0])
    };
    let contract = rw.get::<Contract>(op)?;
    let (lhs, rhs) = (narrow(contract.lhs)?, narrow(contract.rhs)?);
    require(
        rw.scalar(lhs) == rw.scalar(rhs) && rw.scalar(contract.lhs) == rw.scalar(contract.acc),
    )?;
    rw.update(op, |contract: &mut Contract| (contract.lhs, contract.rhs) = (lhs, rhs));
    Some(())
}

/// The product of a repeated column and a repeated row is an outer product.
pub fn product_to_outer_product(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let product =
        rw.get::<Arith>(op).filter(|arith| matches!(arith.op, ArithOp::MulF | ArithOp::MulI))?;
    let row = |value| {
        let source = rw.defined_by::<Broadcast>(value)?.source;
        (rw.ty(value).rank() == 2 && rw.ty(source).shape() == &rw.ty(value).shape()[1..])
            .then_some(source)
    };
    let column = |value| {
        row(rw.defined_by::<Transpose>(value).filter(|t| t.permutation[..] == [1, 0])?.source)
    };
    let (a, b) = (product.args[0], product.args[1]);
    let (lhs, rhs) = column(a).zip(row(b)).or_else(|| column(b).zip(row(a)))?;
    rw.update_op(op, |op| {
        *op = OuterProduct { lhs, rhs, acc: None, kind: CombiningKind::Add }.into()
    });
    Some(())
}

/// Does lane-wise arithmetic before the broadcast or the transposition that all operands share.
pub fn arith_before_rearranging(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let mut arith = rw.get::<Arith>(op).filter(|_| rw.results(op).len() == 1)?.clone();
    let is_splat =
        |rw: &Rewriter, value| rw.ty(value).is_vector() && rw.constant_splat(value).is_some();
    let model = rw.defining_op(arith.args.iter().copied().find(|&arg| !is_splat(rw, arg))?)?;
    require(rw.is::<Broadcast>(model) || rw.is::<Transpose>(model))?;
    let inner = rw.ty(rw.operands(model)[0]).clone();
    let is_alike = |other: OpId| match (rw.op(model), rw.op(other)) {
        (Op::VectorTranspose(a), Op::VectorTranspose(b)) => a.permutation == b.permutation,
        (Op::Broadcast(_), Op::Broadcast(b)) => {
            *rw.ty(b.source) == inner.with_scalar(rw.scalar(b.source))
        }
        _ => false,
    };
    require(
        arith
            .args
            .iter()
            .all(|&arg| is_splat(rw, arg) || rw.defining_op(arg).is_some_and(is_alike)),
    )?;
    for arg in &mut arith.args {
        *arg = match rw.constant_splat(*arg) {
            Some(number) => rw.splat(&inner.with_scalar(number.ty()), number),
            None => rw.operands(rw.defining_op(*arg)?)[0],
        };
    }
    let ty = result_type(rw, op);
    arith.alias = None;
    let source = rw.value(arith, inner.with_scalar(ty.scalar()?));
    let mut rearrangement = rw.op(model).clone();
    rearrangement.for_each_operand(&mut |operand| *operand = source);
    let value = rw.value(rearrangement, ty);
    replace(rw, op, value)
}

/// Loads only the part of a vector that is used.
pub fn extract_of_load(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let Extract { source, position } = rw.get(op).cloned()?;
    let (load, ty) = (rw.defining_op(source)?, result_type(rw, op));
    let Load { base, mut indices } =
        rw.get(load).cloned().filter(|_| rw.sole_user(source).is_some())?;
    require(
        rw.ty(base).element().is_scalar() && position.iter().all(|index| index.in_type() >= 0),
    )?;
    require(ty.rank() + position.len() == rw.ty(source).rank())?;
    require(!Memory::default().may_leave_row(rw, load, base))?;
    let first = indices.len() - rw.ty(source).rank();
    for (index, &offset) in indices[first..].iter_mut().zip(&position) {
        let sum = rw.before(load).add(*index, offset);
        *index = rw.index(sum);
    }
    rw.before(load);
    let value =
        if ty.is_scalar() { rw.load(base, indices) } else { rw.value(Load { base, indices }, ty) };
    replace(rw, op, value)
}

/// Stores a scalar instead of the vector of one lane that holds it.
pub fn store_of_one_lane(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let Store { value, base, indices } = rw.get(op).cloned()?;
    let scalar = rw.defined_by::<Broadcast>(value)?.source;
    require(
        rw.ty(value).element_count() == Some(1)
            && rw.ty(scalar).is_scalar()
            && rw.ty(base).element().is_scalar(),
    )?;
    require(!Memory::default().may_leave_row(rw, op, base))?;
    rw.update_op(op, |op| *op = memref::Store { value: scalar, memref: base, indices }.into());
    Some(())
}
