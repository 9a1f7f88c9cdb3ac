//! Questions that several passes ask, mostly about what a structured op does with its operands.

use rustc_hash::FxHashSet;
use veclift_ir::dialect::func::Func;
use veclift_ir::dialect::linalg::{Index, Structured};
use veclift_ir::*;

/// The fields of an op that is known to be structured.
pub fn structured(module: &Module, op: OpId) -> &Structured {
    module.get(op).expect("a structured op")
}

/// Whether the body uses the element of the operand at `position`.
pub fn reads(module: &Module, op: OpId, position: usize) -> bool {
    module.is_used(module.arguments(module.body(op))[position])
}

/// The ops of a flat block that the `needed` values come from, in order. Adds their operands to those.
pub fn backward_slice(module: &Module, block: Block, needed: &mut FxHashSet<Value>) -> Vec<OpId> {
    let mut ops = Vec::new();
    for op in module.ops(block).rev() {
        if module.results(op).iter().any(|result| needed.contains(result)) {
            needed.extend(module.operands(op));
            ops.push(op);
        }
    }
    ops.reverse();
    ops
}

/// Whether nothing of the output at operand `position` survives or matters but its shape.
pub fn overwrites(module: &Module, op: OpId, position: usize) -> bool {
    if let Op::Sort(fields) = module.op(op) {
        return position >= fields.keys.len() + fields.inputs.len();
    }
    let Some(fields) = module.get::<Structured>(op) else { return false };
    if position < fields.inputs.len() || reads(module, op, position) {
        return false;
    }
    let (map, shape) = (&fields.maps[position], module.ty(module.operands(op)[position]).shape());
    let runs = |dim| map.uses_dim(dim) || fields.static_extents(module)[dim] > 0;
    covers(map, shape) && (0..fields.loop_count()).all(runs)
}

/// Whether each dimension of an operand has a loop of its own, or has size 1.
pub fn covers(map: &AffineMap, shape: &[i64]) -> bool {
    map.results().iter().enumerate().all(|(at, result)| match result.as_dim() {
        Some(dim) => map.position_of(dim) == Some(at),
        None => result.as_constant() == Some(0) && shape[at] == 1,
    })
}

/// The scalar that `tensor` holds everywhere because a structured op put it there.
pub fn filled_with(module: &Module, tensor: Value) -> Option<Value> {
    let op = module.defining_op(tensor)?;
    let fields = module.get::<Structured>(op)?;
    let (body, &[yielded]) = (module.body(op), module.yielded(module.body(op))) else {
        return None;
    };
    if module.first_op(body) != module.last_op(body) || !overwrites(module, op, fields.inputs.len())
    {
        return None;
    }
    let value = match module.def(yielded) {
        Def::Argument(block, position) if block == body => module.operands(op)[position],
        _ => yielded,
    };
    module.ty(value).is_scalar().then_some(value)
}

/// Whether an op in `first..last`, within one block, may be a check. A long way counts as one.
pub fn may_check_between(module: &Module, first: OpId, last: OpId) -> bool {
    const REACH: usize = 256;
    let ops = std::iter::successors(Some(first), |&op| module.next(op));
    ops.take_while(|&op| op != last).enumerate().any(|(distance, op)| {
        distance == REACH || module.has_effect(op, |e| matches!(e, Effect::Check | Effect::Unknown))
    })
}

/// Whether the op touches no buffer and has no effect but perhaps a check.
pub fn only_computes(module: &Module, op: OpId) -> bool {
    !module.has_effect(op, |effect| !is_computing(module, effect))
}

/// Whether an op that [`only_computes`] may have this effect.
pub fn is_computing(module: &Module, effect: Effect) -> bool {
    match effect {
        Effect::Read(value) | Effect::Write(value) => !module.ty(value).is_memref(),
        Effect::Partial | Effect::Check => true,
        _ => false,
    }
}

/// The function that `value` is an argument of, and its position.
pub fn argument_of(module: &Module, value: Value) -> Option<(&Func, usize)> {
    let Def::Argument(block, position) = module.def(value) else { return None };
    let function = module.owner(block).filter(|&owner| module.body(owner) == block)?;
    Some((module.get(function)?, position))
}

/// The `linalg.index` ops that belong to `op`.
pub fn index_ops(module: &Module, op: OpId) -> Vec<OpId> {
    let mut found = module.nested_of::<Index>(op);
    found.retain(|&index| module.enclosing::<Structured>(index) == Some(op));
    found
}

/// The op before which to build for `op`, whose own region may have no room for others.
pub fn outside_regions(module: &Module, op: OpId) -> OpId {
    let is_closed = |&parent: &OpId| matches!(module.op(parent), Op::Mask(_) | Op::InParallel(_));
    module.parent(op).filter(is_closed).unwrap_or(op)
}

/// Whether `op` does something whose place in the order of events can be seen.
pub fn has_side_effect(module: &Module, op: OpId) -> bool {
    module.has_effect(op, |effect| match effect {
        Effect::Write(value) => module.ty(value).is_memref(),
        Effect::Free(_) | Effect::Output | Effect::Unknown => true,
        Effect::Read(_) | Effect::Allocate | Effect::Partial | Effect::Check => false,
    })
}

/// Whether `op` takes or replaces a static window that lies inside its tensor. One that does not is
/// valid too, and a check refuses it only where it runs.
pub fn has_fixed_window(module: &Module, op: OpId) -> bool {
    let (whole, slice) = match module.op(op) {
        Op::ExtractSlice(extract) => (extract.source, &extract.slice),
        Op::InsertSlice(insert) => (insert.dest, &insert.slice),
        Op::ParallelInsertSlice(insert) => (insert.dest, &insert.slice),
        _ => return false,
    };
    module.ty(whole).shape().iter().enumerate().all(|(dim, &limit)| {
        let entries = [slice.offsets[dim], slice.sizes[dim], slice.strides[dim]];
        let [Mixed::Static(first), Mixed::Static(size), Mixed::Static(stride)] = entries else {
            return false;
        };
        let last = stride.saturating_mul(size - 1).saturating_add(first);
        stride != 0 && (0..limit).contains(&first) && (0..limit).contains(&last)
    })
}

/// The slice that holds only the element at `indices`.
pub fn element_slice(indices: &[Value]) -> Slice {
    let offsets = indices.iter().map(|&index| index.into()).collect();
    Slice::new(offsets, vec![Mixed::Static(1); indices.len()])
}

/// The dimension that a reshape keeps of a group, if the others have size 1.
pub fn only_long_dim(group: &[usize], shape: &[i64]) -> Option<usize> {
    let mut long = group.iter().copied().filter(|&dim| shape[dim] != 1);
    let kept = long.next().unwrap_or(group[0]);
    long.next().is_none().then_some(kept)
}
