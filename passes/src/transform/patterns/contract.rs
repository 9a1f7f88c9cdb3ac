//! Lowering of contractions and outer products.
//!
//! A contraction is peeled, one dimension at a time, until it has the form that the strategy
//! wants: a matrix product for outer products, or a dot product.

use veclift_ir::dialect::arith::{Arith, ArithOp};
use veclift_ir::dialect::vector::{Contract, MultiReduction, OuterProduct, build};
use veclift_ir::dialect::{CombiningKind, IteratorKind};
use veclift_ir::*;

use super::{move_dim, reduce, replace, result_type, shape_of, stack, unmask_if};

/// Turns the mask of a product into selects.
pub fn unmask(rw: &mut Rewriter, op: OpId) -> Option<()> {
    unmask_if(rw, op, |masked| matches!(masked, Op::Contract(_) | Op::OuterProduct(_)))
}

pub fn to_outer_products(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let contract = widened(rw, op)?;
    let roles = Roles::of(&contract);
    let surplus =
        [&roles.rows, &roles.columns, &roles.sums].into_iter().find(|dims| dims.len() > 1);
    let value = match (roles.others.first().or(surplus.map(|dims| &dims[0])), &roles.sums[..]) {
        (Some(&dim), _) => peel(rw, &contract, dim),
        (None, &[sum]) if rw.ty(contract.acc).rank() > 0 => outer_products(rw, &contract, sum),
        (None, _) => dot_or_arith(rw, &contract),
    };
    replace(rw, op, value)
}

pub fn to_dots(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let contract = widened(rw, op)?;
    let value = match contract.maps[2].results().first().and_then(AffineExpr::as_dim) {
        Some(dim) => peel(rw, &contract, dim),
        None if contract.iterators.len() > 1 => peel(rw, &contract, 0),
        None => dot_or_arith(rw, &contract),
    };
    replace(rw, op, value)
}

pub fn to_arith(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let lanes = rw.get::<Contract>(op)?.extents(rw).into_iter().fold(1, i64::saturating_mul);
    if lanes > limits::MAX_VECTOR_LANES {
        return to_outer_products(rw, op);
    }
    let contract = widened(rw, op)?;
    let value = dot_or_arith(rw, &contract);
    replace(rw, op, value)
}

pub fn outer_product_to_rows(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let (&OuterProduct { lhs, rhs, acc, kind }, ty) = (rw.get(op)?, result_type(rw, op));
    let row_shape = &ty.shape()[ty.rank() - 1..];
    let value = if ty.rank() == 1 {
        let scale = rw.broadcast(rhs, row_shape);
        multiply_into(rw, kind, lhs, scale, acc)
    } else {
        stack(rw, &ty, |rw, row| {
            let scale = build::extract(rw, lhs, &[row]);
            let scale = rw.broadcast(scale, row_shape);
            let acc = acc.map(|acc| build::extract(rw, acc, &[row]));
            multiply_into(rw, kind, scale, rhs, acc)
        })
    };
    replace(rw, op, value)
}

fn multiply_into(
    rw: &mut Rewriter,
    kind: CombiningKind,
    a: Value,
    b: Value,
    acc: Option<Value>,
) -> Value {
    if let Some(acc) = acc.filter(|_| kind == CombiningKind::Add && rw.scalar(a).is_float()) {
        let fma = Arith { alias: Some("vector.fma"), ..Arith::new(ArithOp::Fma, &[a, b, acc]) };
        return rw.value(fma, rw.ty(acc).clone());
    }
    let product = build::combine(rw, CombiningKind::Mul, a, b);
    acc.map_or(product, |acc| build::combine(rw, kind, product, acc))
}

/// The dimensions of a contraction, by the operands that have them.
#[derive(Default)]
struct Roles {
    rows: Vec<usize>,
    columns: Vec<usize>,
    sums: Vec<usize>,
    /// Batches, and reductions over one factor.
    others: Vec<usize>,
}

impl Roles {
    fn of(contract: &Contract) -> Self {
        let mut roles = Self::default();
        for dim in 0..contract.iterators.len() {
            match [0, 1, 2].map(|operand| contract.maps[operand].uses_dim(dim)) {
                [true, false, true] => roles.rows.push(dim),
                [false, true, true] => roles.columns.push(dim),
                [true, true, false] => roles.sums.push(dim),
                _ => roles.others.push(dim),
            }
        }
        roles
    }
}

/// The contraction `op`, with its factors converted to the accumulator's element type.
fn widened(rw: &mut Rewriter, op: OpId) -> Option<Contract> {
    let contract = rw.get::<Contract>(op)?.clone();
    let to = rw.scalar(contract.acc);
    let extend = if to.is_float() { ArithOp::ExtF } else { ArithOp::ExtSI };
    let [lhs, rhs] = [contract.lhs, contract.rhs].map(|factor| rw.cast(extend, factor, to));
    Some(Contract { lhs, rhs, ..contract })
}

/// One smaller contraction for each step along `dim`.
fn peel(rw: &mut Rewriter, contract: &Contract, dim: usize) -> Value {
    let positions = [0, 1, 2].map(|operand| contract.maps[operand].position_of(dim));
    let operands = [contract.lhs, contract.rhs, contract.acc];
    if (0..2).any(|factor| positions[factor].is_some() && rw.ty(operands[factor]).rank() == 1) {
        return dot_or_arith(rw, contract);
    }
    let leading = [0, 1, 2]
        .map(|at| positions[at].map_or(operands[at], |from| move_dim(rw, operands[at], from, 0)));
    let smaller = without_dim(contract, dim);
    let step = |rw: &mut Rewriter, index: i64, acc: Value| {
        let slice = |at: usize| {
            positions[at].map_or(leading[at], |_| build::extract(rw, leading[at], &[index]))
        };
        let [lhs, rhs] = [0, 1].map(slice);
        rw.value(Contract { lhs, rhs, acc, ..smaller.clone() }, rw.ty(acc).clone())
    };
    let Some(position) = positions[2] else {
        return (0..contract.extents(rw)[dim])
            .fold(contract.acc, |acc, index| step(rw, index, acc));
    };
    let stacked = stack(rw, &rw.ty(leading[2]).clone(), |rw, index| {
        let acc = build::extract(rw, leading[2], &[index]);
        step(rw, index, acc)
    });
    move_dim(rw, stacked, 0, position)
}

/// The maps and iterators of `contract` without one dimension. The operands are as they were.
pub(super) fn without_dim(contract: &Contract, dim: usize) -> Contract {
    let mut smaller = contract.clone();
    smaller.iterators.remove(dim);
    for map in &mut smaller.maps {
        let kept = map
            .plain_dims()
            .filter(|&other| other != dim)
            .map(|other| other - usize::from(other > dim));
        *map = AffineMap::projection(smaller.iterators.len(), kept);
    }
    smaller
}

/// A matrix times a matrix or a vector, as one outer product for each step along `sum`.
fn outer_products(rw: &mut Rewriter, contract: &Contract, sum: usize) -> Value {
    let mut factors = [(contract.lhs, &contract.maps[0]), (contract.rhs, &contract.maps[1])];
    if !contract.maps[2].plain_dims().take(1).all(|first| contract.maps[0].uses_dim(first)) {
        factors.reverse();
    }
    let factors =
        factors.map(|(factor, map)| move_dim(rw, factor, map.position_of(sum).unwrap_or(0), 0));
    (0..contract.extents(rw)[sum]).fold(contract.acc, |acc, index| {
        let [lhs, rhs] = factors.map(|factor| build::extract(rw, factor, &[index]));
        rw.value(OuterProduct { lhs, rhs, acc: Some(acc), kind: contract.kind }, rw.ty(acc).clone())
    })
}

/// One product for each point of the iteration space, and a reduction of those.
fn dot_or_arith(rw: &mut Rewriter, contract: &Contract) -> Value {
    let (extents, acc, kind) = (contract.extents(rw), contract.acc, contract.kind);
    let reduced =
        (0..extents.len()).filter(|&dim| contract.iterators[dim] == IteratorKind::Reduction);
    let order: Vec<_> = reduced.clone().chain(contract.maps[2].plain_dims()).collect();
    let factors = [(contract.lhs, &contract.maps[0]), (contract.rhs, &contract.maps[1])].map(
        |(factor, map)| {
            let dims: Vec<_> = order
                .iter()
                .copied()
                .filter(|&dim| !map.uses_dim(dim))
                .chain(map.plain_dims())
                .collect();
            let spread =
                rw.broadcast(factor, &dims.iter().map(|&dim| extents[dim]).collect::<Shape>());
            build::reorder(rw, spread, &dims, &order)
        },
    );
    let (scalar, shape) = (rw.scalar(acc), shape_of(rw, acc));
    let products =
        rw.arith_with(CombiningKind::Mul.op(scalar), &factors, reduce::permissions(scalar));
    let (ty, plain) = (rw.ty(acc).clone(), build::vector_or_scalar(&shape, scalar));
    let (acc, dims) =
        (build::reshape(rw, acc, &plain), (0..reduced.count() as i64).collect::<Shape>());
    let total = reduce::by_rows(rw, &MultiReduction { source: products, acc, kind, dims });
    build::reshape(rw, total, &ty)
}
