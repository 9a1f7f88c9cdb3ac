//! Gives the elements of a new tensor one value, where an access may depend on them.
//!
//! Passes repeat pure ops freely, and each use of a `tensor.empty` may get a buffer of its own. A
//! check could then test one leftover value, and the access that it covers use another. One search
//! follows all unwritten elements forwards, and nearly always ends without finding such a use.

use rustc_hash::FxHashSet;
use veclift_ir::dialect::{func, tensor};
use veclift_ir::*;

use crate::query::overwrites;

/// Fills the new tensors among `ops` with zeros, if any element that they start with may matter.
pub(super) fn settle(rw: &mut Rewriter, ops: &[OpId]) {
    let is_exposed = |&op: &OpId| {
        dynamic_sizes(rw, op).is_some() && rw.uses(rw.result(op)).iter().any(|&at| sees(rw, at))
    };
    let sources: Vec<OpId> = ops.iter().copied().filter(is_exposed).collect();
    let has_calls = ops.iter().any(|&op| rw.is::<func::Call>(op));
    if !may_steer(rw, &sources, has_calls) {
        return;
    }
    for op in sources {
        let (element, sizes) = (rw.ty(rw.result(op)).element(), dynamic_sizes(rw, op));
        if let Some((scalar, sizes)) = element.scalar().zip(sizes) {
            let value = rw.before(op).splat(&element, Number::zero(scalar));
            rw.update_op(op, |op| *op = tensor::Splat { value, sizes }.into());
        }
    }
}

/// The dynamic sizes of the result, if `op` makes a tensor without writing it.
fn dynamic_sizes(module: &Module, op: OpId) -> Option<Values> {
    match module.op(op) {
        Op::Empty(empty) => Some(empty.sizes.clone()),
        Op::AllocTensor(fields) if fields.copy.is_none() => Some(fields.sizes.clone()),
        Op::Poison(_) => {
            module.ty(module.result(op)).as_tensor()?;
            module.ty(module.result(op)).element_count().map(|_| Values::new())
        }
        _ => None,
    }
}

/// Whether a use depends on more than a tensor's shape.
fn sees(module: &Module, Use { op, position }: Use) -> bool {
    !matches!(module.op(op), Op::TensorDim(_) | Op::TensorRank(_) if position == 0)
        && !overwrites(module, op, position as usize)
}

/// Whether the elements of `sources` may reach an index, a mask or a condition.
fn may_steer(module: &Module, sources: &[OpId], has_calls: bool) -> bool {
    let mut pending: Vec<Value> = sources.iter().map(|&op| module.result(op)).collect();
    let mut reached = FxHashSet::default();
    while let Some(value) = pending.pop() {
        let ty = module.ty(value);
        let can_steer = !ty.is_tensor() && ty.scalar().is_some_and(Scalar::is_integer);
        for &Use { op, .. } in module.uses(value).iter().filter(|&&at| sees(module, at)) {
            let receiver = match module.op(op) {
                Op::Call(_) => return true,
                Op::Return(_) if has_calls => return true,
                Op::Return(_) | Op::Print(_) => continue,
                Op::LinalgYield(_) | Op::ScfYield(_) | Op::TensorYield(_) => module.parent(op),
                _ if can_steer && !is_only_data(module, op, value) => return true,
                Op::ParallelInsertSlice(_) => module.ancestors(op).nth(2),
                fields if fields.definition().is_terminator() => module.parent(op),
                _ => Some(op),
            };
            let Some(receiver) = receiver.filter(|&receiver| reached.insert(receiver)) else {
                continue;
            };
            let results = module.results(receiver).iter();
            pending.extend(results.filter(|&&result| !module.ty(result).is_memref()));
            pending.extend(received_arguments(module, receiver));
            // What a reduction's region yields is a result of the loop around that.
            if let (Op::Reduce(_), Some(holder)) = (module.op(receiver), module.parent(receiver)) {
                pending.extend(module.results(holder));
            }
        }
    }
    false
}

/// Whether `op` computes with the integer `value` or stores it, and no more.
fn is_only_data(module: &Module, op: OpId, value: Value) -> bool {
    let is_once = module.operands(op).iter().filter(|&&operand| operand == value).count() == 1;
    match module.op(op) {
        Op::TensorInsert(_) | Op::TransferWrite(_) => is_once && module.operands(op)[0] == value,
        Op::For(fields) => ![fields.lower, fields.upper, fields.step].contains(&value),
        _ => module.regions(op).is_empty() && module.is_speculatable(op),
    }
}

/// The arguments of `op`'s blocks, but for the counters of loops.
fn received_arguments(module: &Module, op: OpId) -> impl Iterator<Item = Value> + '_ {
    let counters = match module.op(op) {
        Op::For(_) | Op::AffineFor(_) => 1,
        Op::Forall(fields) => fields.steps.len(),
        _ => 0,
    };
    module.blocks(op).flat_map(move |block| &module.arguments(block)[counters..]).copied()
}
