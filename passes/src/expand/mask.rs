//! `vector.mask`: an access takes the mask as an operand, and a computation gets selects that put
//! neutral elements into the lanes that are off.

use veclift_ir::dialect::arith::{ArithOp, Flags};
use veclift_ir::dialect::vector::build::{bounded_mask, reorder};
use veclift_ir::dialect::{CombiningKind, Group, IteratorKind, vector};
use veclift_ir::*;

/// Replaces a `vector.mask` by the op that it holds.
pub fn unmask(rw: &mut Rewriter, op: OpId) {
    let Op::Mask(vector::Mask { mask, pass_thru }) = *rw.op(op) else { return };
    let body = rw.body(op);
    let masked = rw.first_op(body).filter(|&first| first != rw.terminator(body));
    let mut results = rw.inline_block(body, &[], Cursor::Before(op));
    if let Some(masked) = masked
        && let Some(value) = apply_mask(rw.before(masked), masked, mask)
    {
        results.iter_mut().filter(|r| **r == rw.result(masked)).for_each(|r| *r = value);
        if !rw.is_used(rw.result(masked)) {
            rw.erase(masked);
        }
    }
    if let Some(pass_thru) = pass_thru.filter(|&v| rw.ty(v).shape() == rw.ty(mask).shape()) {
        results[0] = rw.before(op).select(mask, results[0], pass_thru);
    }
    rw.replace(op, &results);
}

/// Makes `op` obey `mask`, in place or by giving a value that stands for its result.
fn apply_mask(rw: &mut Rewriter, op: OpId, mask: Value) -> Option<Value> {
    let both = |rw: &mut Rewriter, own: Option<Value>| {
        own.map_or(mask, |own| rw.arith(ArithOp::AndI, &[own, mask]))
    };
    let masked: Op = match rw.op(op).clone() {
        Op::TransferRead(read) => {
            vector::TransferRead { mask: Some(both(rw, read.mask)), ..read }.into()
        }
        Op::TransferWrite(write) => {
            vector::TransferWrite { mask: Some(both(rw, write.mask)), ..write }.into()
        }
        Op::VectorGather(gather) => {
            vector::Gather { mask: both(rw, Some(gather.mask)), ..gather }.into()
        }
        Op::Reduction(reduction) => {
            let scalar = rw.scalar(reduction.vector);
            let neutral = match (reduction.kind, reduction.acc) {
                // A sum of no lanes is +0, though -0 is the neutral one.
                (CombiningKind::Add, None) => Number::zero(scalar),
                (kind, _) => kind.neutral(scalar),
            };
            let vector = fill_off(rw, mask, reduction.vector, neutral);
            let flags = reduction.flags.without(Flags::NNAN | Flags::NINF);
            vector::Reduction { vector, flags, ..reduction }.into()
        }
        Op::MultiReduction(reduction) => {
            let neutral = reduction.kind.neutral(rw.scalar(reduction.source));
            let source = fill_off(rw, mask, reduction.source, neutral);
            vector::MultiReduction { source, ..reduction }.into()
        }
        Op::OuterProduct(product) => {
            let result = rw.result(op);
            return Some(rw.after(op).select(mask, result, product.acc?));
        }
        Op::Contract(contract) => {
            return contract_in_box(rw, &contract, mask)
                .or_else(|| Some(contract_by_lanes(rw, &contract, mask)));
        }
        _ => return None,
    };
    rw.update_op(op, |op| *op = masked);
    None
}

fn fill_off(rw: &mut Rewriter, mask: Value, vector: Value, filler: Number) -> Value {
    let filler = rw.splat(&rw.ty(vector).clone(), filler);
    rw.select(mask, vector, filler)
}

/// A sum of products under a rectangular mask stays a contraction: steps that are off multiply
/// -0 by +0, and results that are off keep the accumulator.
fn contract_in_box(rw: &mut Rewriter, contract: &vector::Contract, mask: Value) -> Option<Value> {
    let bounds: Vec<Mixed> = match rw.op(rw.defining_op(mask)?) {
        Op::CreateMask(mask) => mask.bounds.iter().map(|&bound| rw.folded(bound)).collect(),
        Op::ConstantMask(mask) => mask.bounds.iter().map(|&bound| bound.into()).collect(),
        _ => return None,
    };
    let reduces = |dim: usize| contract.iterators[dim] == IteratorKind::Reduction;
    let in_both = |dim| contract.maps[..2].iter().all(|map| map.uses_dim(dim));
    let dims = || 0..contract.iterators.len();
    if contract.kind != CombiningKind::Add || !dims().all(|dim| !reduces(dim) || in_both(dim)) {
        return None;
    }
    let sizes = Shape::from_slice(rw.ty(mask).shape());
    let is_cut = |dim: usize| !matches!(bounds[dim], Mixed::Static(bound) if bound >= sizes[dim]);
    let project = |rw: &mut Rewriter, operand: usize, reduction: bool| {
        let dims: Group = contract.maps[operand].plain_dims().collect();
        let applies = |dim: usize| reduces(dim) == reduction && is_cut(dim);
        dims.iter().any(|&dim| applies(dim)).then(|| {
            let bound = |&dim: &usize| if applies(dim) { bounds[dim] } else { sizes[dim].into() };
            let bounds: Vec<_> = dims.iter().map(bound).collect();
            let shape: Shape = dims.iter().map(|&dim| sizes[dim]).collect();
            bounded_mask(rw, &bounds, &shape)
        })
    };
    let [lhs, rhs] = [(0, contract.lhs, -0.0), (1, contract.rhs, 0.0)].map(|(at, factor, zero)| {
        let zero = Number::float(rw.scalar(factor), zero);
        project(rw, at, true).map_or(factor, |mask| fill_off(rw, mask, factor, zero))
    });
    let product = vector::Contract { lhs, rhs, ..contract.clone() };
    let sum = rw.value(product, rw.ty(contract.acc).clone());
    Some(project(rw, 2, false).map_or(sum, |mask| rw.select(mask, sum, contract.acc)))
}

/// Any masked contraction, as one product for each point and a reduction of those.
fn contract_by_lanes(rw: &mut Rewriter, contract: &vector::Contract, mask: Value) -> Value {
    let mut order: Group = contract.maps[2].plain_dims().collect();
    let kept = order.len();
    order.extend((0..contract.iterators.len()).filter(|&dim| !contract.maps[2].uses_dim(dim)));
    let sizes = Shape::from_slice(rw.ty(mask).shape());
    let scalar = rw.scalar(contract.acc);
    let extend = if scalar.is_float() { ArithOp::ExtF } else { ArithOp::ExtSI };
    let factors = [(contract.lhs, &contract.maps[0]), (contract.rhs, &contract.maps[1])];
    let factors = factors.map(|(factor, map)| {
        let own: Group = map.plain_dims().collect();
        let dims: Group =
            (0..sizes.len()).filter(|dim| !own.contains(dim)).chain(own.clone()).collect();
        let factor = rw.cast(extend, factor, scalar);
        let spread = rw.broadcast(factor, &dims.iter().map(|&dim| sizes[dim]).collect::<Shape>());
        reorder(rw, spread, &dims, &order)
    });
    let products = rw.arith(CombiningKind::Mul.op(scalar), &factors);
    let mask = reorder(rw, mask, &(0..sizes.len()).collect::<Group>(), &order);
    let source = fill_off(rw, mask, products, contract.kind.neutral(scalar));
    let (acc, kind, dims) =
        (contract.acc, contract.kind, (kept as i64..sizes.len() as i64).collect());
    rw.value(vector::MultiReduction { source, acc, kind, dims }, rw.ty(acc).clone())
}
