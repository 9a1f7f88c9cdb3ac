//! Lowering of reductions over several dimensions, and of scans.

use veclift_ir::dialect::arith::Flags;
use veclift_ir::dialect::vector::{MultiReduction, Reduction, Scan, build};
use veclift_ir::*;

use super::{move_dim, replace, shape_of, stack, unmask_if};

pub fn unmask(rw: &mut Rewriter, op: OpId) -> Option<()> {
    unmask_if(rw, op, |masked| matches!(masked, Op::MultiReduction(_)))
}

pub fn to_elementwise(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let total = by_rows(rw, &rw.get(op).cloned()?);
    replace(rw, op, total)
}

pub fn to_reductions(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let totals = by_results(rw, &rw.get(op).cloned()?);
    replace(rw, op, totals)
}

/// Combines whole vectors of results, one for each point of the reduced dimensions.
pub(super) fn by_rows(rw: &mut Rewriter, reduction: &MultiReduction) -> Value {
    let (ty, scalar) = (rw.ty(reduction.acc).clone(), rw.scalar(reduction.acc));
    if ty.is_scalar() {
        return by_results(rw, reduction);
    }
    let rows = as_matrix(rw, reduction, true);
    let shape = shape_of(rw, rows);
    let acc = build::shape_cast(rw, reduction.acc, &shape[1..]);
    let total = (0..shape[0]).fold(acc, |acc, index| {
        let row = build::extract(rw, rows, &[index]);
        rw.arith_with(reduction.kind.op(scalar), &[acc, row], permissions(scalar))
    });
    build::reshape(rw, total, &ty)
}

/// Computes each result with a `vector.reduction` of its own.
fn by_results(rw: &mut Rewriter, reduction: &MultiReduction) -> Value {
    let (ty, scalar) = (rw.ty(reduction.acc).clone(), rw.scalar(reduction.acc));
    let reduce = |rw: &mut Rewriter, vector, acc| {
        let (acc, kind, flags) = (Some(acc), reduction.kind, permissions(scalar));
        rw.value(Reduction { vector, acc, kind, flags }, scalar.into())
    };
    if ty.is_scalar() {
        let lanes = rw.ty(reduction.source).shape().iter().product();
        let all = build::shape_cast(rw, reduction.source, &[lanes]);
        return reduce(rw, all, reduction.acc);
    }
    let rows = as_matrix(rw, reduction, false);
    let flat = Type::vector(&shape_of(rw, rows)[..1], scalar);
    let accs = build::reshape(rw, reduction.acc, &flat);
    let totals = stack(rw, &flat, |rw, index| {
        let [vector, acc] = [rows, accs].map(|source| build::extract(rw, source, &[index]));
        reduce(rw, vector, acc)
    });
    build::reshape(rw, totals, &ty)
}

pub(super) fn permissions(scalar: Scalar) -> Flags {
    if scalar.is_float() { Flags::REASSOC | Flags::CONTRACT } else { Flags::NONE }
}

/// The source as a matrix whose rows or columns are the points of the reduced dimensions.
fn as_matrix(rw: &mut Rewriter, reduction: &MultiReduction, reduced_first: bool) -> Value {
    let shape = shape_of(rw, reduction.source);
    let (first, second): (Vec<_>, Vec<_>) =
        (0..shape.len() as i64).partition(|dim| reduction.dims.contains(dim) == reduced_first);
    let sizes = [&first, &second].map(|dims| dims.iter().map(|&dim| shape[dim as usize]).product());
    let ordered = build::transpose(rw, reduction.source, &[first, second].concat());
    build::shape_cast(rw, ordered, &sizes)
}

pub fn scan_to_elementwise(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let &Scan { source, initial, kind, dim, inclusive } = rw.get(op)?;
    let terms = move_dim(rw, source, dim, 0);
    let slice = build::vector_or_scalar(rw.ty(initial).shape(), rw.scalar(initial));
    let mut total = None;
    let running = stack(rw, &rw.ty(terms).clone(), |rw, index| {
        let term = match index - i64::from(!inclusive) {
            -1 => build::reshape(rw, initial, &slice),
            index => build::extract(rw, terms, &[index]),
        };
        *total.insert(total.map_or(term, |total| build::combine(rw, kind, total, term)))
    });
    let results =
        [move_dim(rw, running, 0, dim), build::reshape(rw, total?, &rw.ty(initial).clone())];
    rw.replace(op, &results);
    Some(())
}
