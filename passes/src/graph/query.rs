//! What a structured op does with its operands.

use veclift_ir::dialect::func::Func;
use veclift_ir::dialect::linalg::Structured;
use veclift_ir::*;

/// The fields of an op that is known to be structured.
pub fn structured(module: &Module, op: OpId) -> &Structured {
    module.get(op).expect("a structured op")
}

/// Whether the body uses the element of the operand at `position`.
pub fn reads(module: &Module, op: OpId, position: usize) -> bool {
    module.is_used(module.arguments(module.body(op))[position])
}

/// Whether nothing of the output at operand `position` survives or matters but its shape.
pub fn overwrites(module: &Module, op: OpId, position: usize) -> bool {
    let Some(fields) = module.get::<Structured>(op) else { return false };
    if position < fields.inputs.len() || reads(module, op, position) {
        return false;
    }
    let (map, shape) = (&fields.maps[position], module.ty(module.operands(op)[position]).shape());
    let covers = |(at, result): (usize, &AffineExpr)| match result.as_dim() {
        Some(dim) => map.position_of(dim) == Some(at),
        None => result.as_constant() == Some(0) && shape[at] == 1,
    };
    let runs = |dim| map.uses_dim(dim) || fields.static_extents(module)[dim] > 0;
    map.results().iter().enumerate().all(covers) && (0..fields.loop_count()).all(runs)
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

/// The operand that a result is an updated version of.
pub fn destination(module: &Module, result: Value) -> Option<Value> {
    let Def::Result(op, position) = module.def(result) else { return None };
    match module.op(op) {
        Op::Structured(fields) => {
            let tensors = fields.outputs.iter().filter(|&&output| module.ty(output).is_tensor());
            tensors.copied().nth(position)
        }
        Op::TensorInsert(insert) => Some(insert.dest),
        Op::InsertSlice(insert) => Some(insert.dest),
        Op::TransferWrite(write) => Some(write.dest),
        _ => None,
    }
}

/// Whether an op in `first..last`, which are in one block, may be a check. A long way counts as one.
pub fn may_check_between(module: &Module, first: OpId, last: OpId) -> bool {
    const REACH: usize = 256;
    let ops = std::iter::successors(Some(first), |&op| module.next(op));
    ops.take_while(|&op| op != last).enumerate().any(|(distance, op)| {
        distance == REACH || module.has_effect(op, |e| matches!(e, Effect::Check | Effect::Unknown))
    })
}

/// Whether the op has one output, whose elements it visits once each, and only computes.
pub fn is_elementwise(module: &Module, op: OpId) -> bool {
    module.get::<Structured>(op).is_some_and(|fields| {
        matches!(fields.output_maps(), [map] if map.is_permutation())
            && module.results(op).len() == 1
            && only_computes(module, op)
    })
}

/// Whether the op touches no buffer and has no effect but perhaps a check.
pub fn only_computes(module: &Module, op: OpId) -> bool {
    !module.has_effect(op, |effect| match effect {
        Effect::Read(value) | Effect::Write(value) => module.ty(value).is_memref(),
        Effect::Partial | Effect::Check => false,
        _ => true,
    })
}

/// The position of the input whose elements an elementwise op only transposes or broadcasts.
pub fn rearranged_input(module: &Module, op: OpId) -> Option<usize> {
    let (fields, body) = (module.get::<Structured>(op)?, module.body(op));
    let is_bare = module.first_op(body) == module.last_op(body) && is_elementwise(module, op);
    match module.def(*module.yielded(body).first().filter(|_| is_bare)?) {
        Def::Argument(block, position) if block == body && position < fields.inputs.len() => {
            module.ty(fields.inputs[position]).is_tensor().then_some(position)
        }
        _ => None,
    }
}

/// Whether the op reduces and meets some input's elements more than once, as a matrix product, a
/// convolution or a pooling does.
pub fn is_contraction(module: &Module, op: OpId) -> bool {
    let Some(fields) = module.get::<Structured>(op).filter(|f| !f.is_all_parallel()) else {
        return false;
    };
    let is_reused = |(_, map): &(Value, &AffineMap)| !map.is_permutation();
    let inputs = || fields.operands().take(fields.inputs.len());
    let reduces = |(_, map): &(Value, &AffineMap)| {
        (0..fields.loop_count()).any(|dim| fields.is_reduction(dim) && map.uses_dim(dim))
    };
    inputs().filter(reduces).any(|input| is_reused(&input))
}

/// Whether the results need not lie in any particular buffer, so that their shapes may change.
pub fn is_detached(module: &Module, op: OpId) -> bool {
    const REACH: usize = 16;
    let is_free = |&output: &Value| {
        let updated = |&value: &Value| {
            destination(module, value).filter(|_| module.defined_by::<Structured>(value).is_some())
        };
        let origin = std::iter::successors(Some(output), updated).take(REACH).last();
        match module.def(origin.unwrap_or(output)) {
            Def::Result(source, _) => matches!(
                module.op(source),
                Op::Empty(_)
                    | Op::Constant(_)
                    | Op::TensorCollapseShape(_)
                    | Op::TensorExpandShape(_)
            ),
            Def::Argument(block, _) => {
                module.owner(block).is_some_and(|owner| matches!(module.op(owner), Op::Func(_)))
            }
        }
    };
    structured(module, op).outputs.iter().all(is_free)
}

/// The function that `value` is an argument of, and its position.
pub fn argument_of(module: &Module, value: Value) -> Option<(&Func, usize)> {
    let Def::Argument(block, position) = module.def(value) else { return None };
    let function = module.owner(block).filter(|&owner| module.body(owner) == block)?;
    Some((module.get(function)?, position))
}

/// The one op that uses `value`, however many times.
pub fn only_user(module: &Module, value: Value) -> Option<OpId> {
    let mut users = module.users(value);
    users.next().filter(|&first| users.all(|user| user == first))
}

/// The work of one op of a body, in additions.
pub fn cost(module: &Module, op: OpId) -> usize {
    use veclift_ir::dialect::arith::{ArithOp::*, Signature::*};
    match module.op(op) {
        Op::Constant(_) | Op::LinalgYield(_) | Op::LinalgIndex(_) => 0,
        Op::Arith(arith) => match (arith.op, arith.op.signature()) {
            (NegF | AbsF | Floor | Ceil | Trunc | RoundEven, _) => 1,
            (DivF | RemF | PowF | Atan2 | IPowI, _)
            | (_, FloatUnary | FloatPair | FloatIntPower) => COSTLY,
            (other, _) if other.is_integer_division() => COSTLY,
            _ => 1,
        },
        _ => COSTLY,
    }
}

/// The [`cost`] of a division, a math function or an access.
pub const COSTLY: usize = 8;

pub fn body_cost(module: &Module, op: OpId) -> usize {
    module.children(op).map(|inner| cost(module, inner)).sum()
}
