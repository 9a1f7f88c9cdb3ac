//! Parallel loops: to `scf.forall` if they reduce nothing, else to sequential loops.

use veclift_ir::dialect::{AtomicKind, affine, scf};
use veclift_ir::*;

use super::affine::bound;
use super::memory::combine;

/// The lower bound, the upper bound and the step of each loop, the outermost first.
type Ranges = Vec<[Mixed; 3]>;

/// Builds the innermost body from the induction variables and the carried values.
type Body<'a> = &'a mut dyn FnMut(&mut Rewriter, &[Value], &[Value]) -> Values;

pub fn scf_parallel(rw: &mut Rewriter, op: OpId) {
    let Some(scf::Parallel { lower, upper, steps, inits }) = rw.get(op).cloned() else {
        return;
    };
    let range = |dim: usize| [lower[dim], upper[dim], steps[dim]].map(|value| rw.folded(value));
    let ranges = (0..steps.len()).map(range).collect();
    if inits.is_empty() {
        return become_forall(rw, op, ranges);
    }
    let body = rw.body(op);
    let reduce = rw.terminator(body);
    let combiners: Vec<Block> =
        (0..inits.len()).flat_map(|region| rw.detach_region(reduce, region)).collect();
    replace_by_loops(rw, op, &ranges, &inits, &mut |rw, variables, carried| {
        let values = rw.inline_block(body, variables, rw.cursor());
        let combine =
            |at: usize| rw.inline_block(combiners[at], &[carried[at], values[at]], rw.cursor())[0];
        (0..values.len()).map(combine).collect()
    });
}

pub fn affine_parallel(rw: &mut Rewriter, op: OpId) {
    let Op::AffineParallel(fields) = rw.op(op).clone() else { return };
    let affine::Parallel { lower_operands, upper_operands, lower, upper, steps, reductions } =
        *fields;
    let range = |dim: usize| {
        let lower = bound(rw, &lower[dim], &lower_operands, true);
        let upper = bound(rw, &upper[dim], &upper_operands, false);
        [rw.folded(lower), rw.folded(upper), steps[dim].into()]
    };
    let ranges: Ranges = (0..steps.len()).map(range).collect();
    if reductions.is_empty() && !ranges.is_empty() {
        return become_forall(rw, op, ranges);
    }
    let types = rw.types(rw.results(op));
    let init = |(ty, &kind): (&Type, &AtomicKind)| {
        rw.splat(ty, kind.start(ty.scalar().expect("a reduction of numbers")))
    };
    let inits: Values = types.iter().zip(&reductions).map(init).collect();
    let body = rw.body(op);
    replace_by_loops(rw, op, &ranges, &inits, &mut |rw, variables, carried| {
        let values = rw.inline_block(body, variables, rw.cursor());
        (0..values.len()).map(|at| combine(rw, reductions[at], carried[at], values[at])).collect()
    });
}

/// Replaces an `scf.forall` without shared tensors by sequential loops.
pub fn forall_to_loops(rw: &mut Rewriter, op: OpId) {
    let Some(scf::Forall { lower, upper, steps, .. }) = rw.get(op) else { return };
    let ranges = (0..steps.len()).map(|dim| [lower[dim], upper[dim], steps[dim]]).collect();
    let body = rw.body(op);
    replace_by_loops(rw.before(op), op, &ranges, &[], &mut |rw, variables, _| {
        rw.inline_block(body, variables, rw.cursor())
    });
}

fn become_forall(rw: &mut Rewriter, op: OpId, ranges: Ranges) {
    let [lower, upper, steps] = [0, 1, 2].map(|part| ranges.iter().map(|r| r[part]).collect());
    rw.update_op(op, |op| *op = scf::Forall { lower, upper, steps, outputs: Values::new() }.into());
    let end = rw.terminator(rw.body(op));
    let in_parallel = rw.before(end).create(scf::InParallel {}, &[]);
    rw.add_region(in_parallel, &[]);
    rw.erase(end);
}

fn replace_by_loops(rw: &mut Rewriter, op: OpId, ranges: &Ranges, inits: &[Value], body: Body) {
    let results = nest(rw, ranges, &mut Values::new(), inits, body);
    rw.replace(op, &results);
}

fn nest(
    rw: &mut Rewriter,
    ranges: &[[Mixed; 3]],
    variables: &mut Values,
    carried: &[Value],
    body: Body,
) -> Values {
    let Some((&range, inner)) = ranges.split_first() else { return body(rw, variables, carried) };
    let op = rw.for_loop(range, carried, |rw, variable, carried| {
        variables.push(variable);
        nest(rw, inner, variables, carried, body)
    });
    rw.results(op).into()
}
