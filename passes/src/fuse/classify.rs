//! What kind of work a structured op does, and how much.

use rustc_hash::FxHashMap;
use veclift_ir::dialect::linalg;
use veclift_ir::dialect::linalg::Structured;
use veclift_ir::{AffineMap, Def, Module, Op, OpId, Value, cost};

use crate::query::{is_computing, only_computes, reads, structured};

/// Whether the op has one output, whose elements it visits once each, and only computes.
pub fn is_elementwise(module: &Module, op: OpId) -> bool {
    module.results(op).len() == 1 && is_elementwise_in_all(module, op)
}

/// The same for an op that may have several results, which it writes in step.
pub fn is_elementwise_in_all(module: &Module, op: OpId) -> bool {
    module.get::<Structured>(op).is_some_and(|fields| {
        let maps = fields.output_maps();
        module.results(op).len() == maps.len()
            && maps.first().is_some_and(AffineMap::is_permutation)
            && maps.iter().all(|map| *map == maps[0])
            && only_computes(module, op)
    })
}

/// Whether the op's last loop only picks one of two values for each pair of its output, such as the
/// parts of a complex number. A planar tile computes once what does not depend on that loop.
pub fn writes_pairs(module: &Module, op: OpId) -> bool {
    let fields = structured(module, op);
    let Some(last) = fields.loop_count().checked_sub(1) else { return false };
    let (inputs, outputs) = fields.maps.split_at(fields.inputs.len());
    matches!(outputs, [map] if map.is_identity())
        && module.ty(fields.outputs[0]).shape()[last] == 2
        && !inputs.iter().any(|map| map.uses_dim(last))
}

/// Whether an elementwise op costs less to repeat than to store, since it makes many elements from
/// few in a few instructions, as an iota, a mask or the differences of all pairs do.
pub fn is_expansion(module: &Module, op: OpId) -> bool {
    /// Tuned: about what a store and a load cost beyond L1.
    const MOST_INSTRUCTIONS: i64 = 8;
    let is_streamed =
        |(position, map): (usize, &AffineMap)| map.is_permutation() && reads(module, op, position);
    !structured(module, op).maps.iter().enumerate().any(is_streamed)
        && !module.children(op).any(|inner| is_costly(module, inner))
        && body_cost(module, op) <= MOST_INSTRUCTIONS
}

pub fn holds_loop(module: &Module, op: OpId) -> bool {
    module.any_nested(op, &mut |inner| matches!(module.op(inner), Op::For(_) | Op::While(_)))
}

/// Like [`only_computes`], but the op may hold an `scf.while`, which need not end.
pub fn only_loops_and_computes(module: &Module, op: OpId) -> bool {
    let mut does_more = |op| {
        let mut found = false;
        module.op(op).definition().effects(&mut |effect| found |= !is_computing(module, effect));
        found && !matches!(module.op(op), Op::While(_))
    };
    !does_more(op) && !module.any_nested(op, &mut does_more)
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
pub fn reuses_inputs(module: &Module, op: OpId) -> bool {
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
            module.destination(value).filter(|_| module.defined_by::<Structured>(value).is_some())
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

/// The one op that uses `value`, however many times.
pub fn only_user(module: &Module, value: Value) -> Option<OpId> {
    let mut users = module.users(value);
    users.next().filter(|&first| users.all(|user| user == first))
}

/// Whether an op of a body is worth not repeating: a division, a math function or a look-up.
pub fn is_costly(module: &Module, op: OpId) -> bool {
    let instructions = cost::instructions(module, op);
    instructions >= cost::DIVISION || instructions > 0 && !matches!(module.op(op), Op::Arith(_))
}

/// The instructions of a body, where a costly op counts as a division at least.
pub fn body_cost(module: &Module, op: OpId) -> i64 {
    let mut total = 0;
    for inner in module.children(op) {
        let least = if is_costly(module, inner) { cost::DIVISION } else { 0 };
        total += cost::instructions(module, inner).max(least);
    }
    total
}

/// A set of loops, one bit each.
pub type Loops = u64;

/// The loops that each value of an op's body depends on, without looking into regions.
pub fn loops_of_values(module: &Module, op: OpId) -> Option<FxHashMap<Value, Loops>> {
    let fields = structured(module, op);
    if fields.loop_count() >= Loops::BITS as usize {
        return None;
    }
    let mut known = FxHashMap::default();
    for (&element, map) in module.arguments(module.body(op)).iter().zip(&fields.maps) {
        let dims = (0..map.dims()).filter(|&dim| map.uses_dim(dim));
        known.insert(element, dims.fold(0, |loops, dim| loops | 1 << dim));
    }
    for inner in module.children(op) {
        let own: Loops = module.get::<linalg::Index>(inner).map_or(0, |index| 1 << index.dim);
        let inherited = module.operands(inner).iter().filter_map(|operand| known.get(operand));
        let loops = inherited.fold(own, |loops, other| loops | other);
        known.extend(module.results(inner).iter().map(|&result| (result, loops)));
    }
    Some(known)
}
