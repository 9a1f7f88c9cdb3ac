//! Inlining, from the entry down.
//!
//! A function with one call moves there. Others are copied if they are tiny, or if they work on
//! tensors, where a call stands in the way of fusion and of updates in place. Copies draw on one
//! budget that is proportional to the program, so the cost is linear.

use rustc_hash::{FxHashMap, FxHashSet};
use veclift_ir::dialect::func::{Call, Func};
use veclift_ir::*;

use super::CallGraph;

/// The most ops in a function that is copied although it takes and gives no tensors.
const TINY: usize = 32;

/// Copies may add this many ops, and as many again for each 1,024 of the program's own.
const BUDGET: usize = 8 * 1024;

/// What decides whether a function is inlined.
struct Candidate {
    size: usize,
    depth: usize,
    calls: usize,
    is_worth_copying: bool,
    has_alloca: bool,
}

/// Says whether anything changed.
pub fn inline_calls(rw: &mut Rewriter, graph: &CallGraph) -> bool {
    let candidate = |function| Some((function, candidate(rw, graph, function)?));
    let mut candidates: FxHashMap<_, _> =
        graph.callers_first().into_iter().skip(1).filter_map(candidate).collect();
    if candidates.is_empty() {
        return false;
    }
    let mut budget = (BUDGET + rw.op_count() * (BUDGET / 1024)).min(limits::MAX_UNROLLED_OPS);
    let mut pending = rw.nested_of::<Call>(graph.entry());
    let mut visited = FxHashSet::default();
    while let Some(call) = pending.pop() {
        let Some(callee) = graph.target(rw, call) else { continue };
        let is_visited = visited.contains(&callee);
        match candidates.get_mut(&callee).filter(|candidate| fits(rw, call, candidate)) {
            Some(candidate) if candidate.calls == 1 && !is_visited => {
                pending.extend(rw.nested_of::<Call>(callee));
                move_body(rw, callee, call);
            }
            Some(candidate) if candidate.is_worth_copying && candidate.size <= budget => {
                (budget, candidate.calls) = (budget - candidate.size, candidate.calls - 1);
                for inner in copy_body(rw, callee, call) {
                    let target = graph.target(rw, inner).and_then(|f| candidates.get_mut(&f));
                    target.into_iter().for_each(|target| target.calls += 1);
                    pending.push(inner);
                }
            }
            _ if visited.insert(callee) => {
                // Its body may now grow, so what was measured no longer holds.
                candidates.remove(&callee);
                pending.extend(rw.nested_of::<Call>(callee));
            }
            _ => {}
        }
    }
    true
}

fn candidate(module: &Module, graph: &CallGraph, function: OpId) -> Option<Candidate> {
    let ty = &module.get::<Func>(function)?.ty;
    if module.regions(function)[0].len() != 1
        || module.attributes(function).get("no_inline").is_some()
    {
        return None;
    }
    let (mut size, mut has_alloca, mut has_loops) = (0, false, false);
    module.walk(function, &mut |op| {
        size += 1;
        has_alloca |= matches!(module.op(op), Op::Alloca(_));
        has_loops |= !module.regions(op).is_empty() && !matches!(module.op(op), Op::If(_));
    });
    let has_tensors = ty.inputs.iter().chain(&ty.results).any(Type::is_tensor);
    let is_worth_copying = has_tensors || size <= TINY && !has_loops;
    let (depth, calls) = (module.loop_height(function), graph.references(function).len());
    Some(Candidate { size, depth, calls, is_worth_copying, has_alloca })
}

fn fits(module: &Module, call: OpId, candidate: &Candidate) -> bool {
    // An alloca lasts until its function ends, so in a loop it would pile up.
    let is_run_once = module.parent(call).is_some_and(|parent| {
        module.is::<Func>(parent) && module.block_of(call) == Some(module.body(parent))
    });
    (is_run_once || !candidate.has_alloca)
        && module.loop_depth(call) + candidate.depth <= limits::MAX_NESTING / 2
}

fn move_body(rw: &mut Rewriter, callee: OpId, call: OpId) {
    let (body, arguments) = (rw.detach_region(callee, 0)[0], Values::from_slice(rw.operands(call)));
    let results = rw.inline_block(body, &arguments, Cursor::Before(call));
    rw.replace(call, &results);
}

/// Returns the calls in the copy.
fn copy_body(rw: &mut Rewriter, callee: OpId, call: OpId) -> Vec<OpId> {
    let (body, mut map) = (rw.body(callee), ValueMap::default());
    map.insert_all(rw.arguments(body), rw.operands(call));
    let (block, before) = (rw.block_at(Cursor::Before(call)), rw.previous(call));
    let results = rw.before(call).clone_body(body, &mut map);
    let first = before.map_or(rw.first_op(block), |op| rw.next(op));
    let copies = std::iter::successors(first, |&op| rw.next(op)).take_while(|&op| op != call);
    let mut calls = Vec::new();
    for op in copies {
        calls.extend(rw.is::<Call>(op).then_some(op));
        calls.extend(rw.nested_of::<Call>(op));
    }
    rw.replace(call, &results);
    calls
}
