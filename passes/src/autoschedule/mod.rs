//! The default schedule: what becomes of the structured ops that the user's schedule left.
//!
//! It runs on buffers, so that tensor and memref programs share one tuned path. Neighbouring ops
//! form *kernels*, whose loops are collapsed. Then [`plan`] decides how each runs, without touching
//! the IR, and [`emit`] builds exactly that. The cost is linear in the number of ops.

mod emit;
mod kernels;
mod plan;
mod row_sums;
mod taps;
#[cfg(test)]
mod tests;
mod transpose;
mod versions;

use veclift_ir::dialect::func::Func;
use veclift_ir::dialect::linalg::Structured;
use veclift_ir::{OpId, Rewriter, Target, Value, Values};

use crate::Options;
use crate::analysis::{Aliases, ZeroBorders};
use crate::nest::Nest;
use crate::nest::overlap::MayAlias;
use crate::nest::{overlap, sums, vectorize};
use crate::numbers::inverse;
use kernels::Kernel;
use plan::chain::{Chain, Link};
use plan::pipeline::Pipeline;
use plan::rows::Group;
use plan::{Context, LoopPlan, Plan};

/// Replaces every structured op on buffers in `scope` with loops.
pub fn run(rw: &mut Rewriter, scope: OpId, options: &Options, target: &Target) {
    for op in rw.nested_of::<Structured>(scope).into_iter().rev() {
        if options.vectorize {
            taps::unroll(rw, op);
        }
        if !options.strict_fp {
            sums::widen_half_sums(rw, op);
        }
        if options.fuse && !options.strict_fp {
            row_sums::split(rw, op, target);
        }
    }
    versions::specialize(rw, scope, options);
    let zeros = &ZeroBorders::of(rw, scope);
    let context = Context { options, target, symbols: &rw.symbols(), zeros };
    let mut aliases = Aliases::default();
    for function in rw.nested_of::<Func>(scope) {
        if rw.entry_block(function, 0).is_none() {
            continue;
        }
        let runs = kernels::runs(rw, function);
        rw.sharing(function, |rw| {
            for run in &runs {
                schedule_run(rw, &mut aliases, run, context);
            }
        });
    }
}

/// Vectorizes every structured op in `scope` by itself, on tensors or on buffers.
pub fn vectorize(rw: &mut Rewriter, scope: OpId, options: &Options, target: &Target) {
    if !options.strict_fp {
        sums::loosen_all(rw, scope);
    }
    let options = &Options { vectorize: true, ..*options };
    let context =
        Context { options, target, symbols: &Default::default(), zeros: &Default::default() };
    let mut aliases = Aliases::default();
    for op in rw.nested_of::<Structured>(scope).into_iter().rev() {
        let nest = Nest::of(rw.before(op), op, options.strict_fp);
        match nest.check_vectorizable(rw).and_then(|()| overlap::may_alias(rw, &mut aliases, &nest))
        {
            Ok(may_alias) => {
                let tiling = plan::tiling::choose(rw, &nest, context).tiling;
                let build = |rw: &mut Rewriter| vectorize::build(rw, &nest, &tiling);
                let outputs =
                    overlap::unless_overlapping(rw, &may_alias, op, nest.may_reassociate, build);
                vectorize::replace_with_outputs(rw, op, outputs);
            }
            Err(reason) => rw.remark(|| nest.remark_scalar(reason)),
        }
    }
}

fn schedule_run(rw: &mut Rewriter, aliases: &mut Aliases, run: &[OpId], context: Context) {
    let kernels = kernels::form(rw, aliases, run, context.options);
    let mut rest = &kernels[..];
    while !rest.is_empty() {
        if let Some(chain) = Chain::starting(rw, aliases, rest, context) {
            schedule_chain(rw, &chain, context);
            rest = &rest[chain.whole.kernels.len()..];
            continue;
        }
        if let Some(pipeline) = Pipeline::starting(rw, aliases, rest, context) {
            schedule_pipeline(rw, &pipeline, context);
            rest = &rest[pipeline.kernels.len()..];
            continue;
        }
        let group = Group::starting(rw, aliases, rest, context);
        let count = group.as_ref().map_or(1, |group| group.kernels.len());
        let (taken, others) = rest.split_at(count);
        rw.before(taken[count - 1].last_op());
        let plan = match group {
            Some(group) => {
                let nests = taken.iter().map(|kernel| kernel.nest.clone()).collect();
                plan_group(rw, &group, nests, context)
            }
            None => plan_kernel(rw, &taken[0], context),
        };
        plan.remark(rw, context.options);
        emit::emit(rw, &plan);
        for kernel in taken {
            kernel.erase(rw);
        }
        rest = others;
    }
}

fn schedule_pipeline(rw: &mut Rewriter, pipeline: &Pipeline, context: Context) {
    let last = &pipeline.kernels[pipeline.kernels.len() - 1];
    let op = last.last_op();
    for remark in pipeline.remarks() {
        rw.remark(|| remark.clone());
    }
    // Where there are blocks, the threads share those.
    let threads = if pipeline.levels.is_empty() { context.target.threads } else { 1 };
    let context = Context { target: &Target { threads, ..context.target.clone() }, ..context };
    let schedule_piece = |rw: &mut Rewriter, nest: Nest| {
        let vectorize = context.options.vectorize && !plan::pipeline::is_column(rw, &nest);
        let options = &Options { vectorize, ..*context.options };
        let plan = plan_nest(rw, nest, &MayAlias::new(), op, Context { options, ..context });
        plan.remark(rw, options);
        emit::emit(rw, &plan);
    };
    let may_alias = last.may_alias.as_ref().expect("a pipeline's kernels may be reordered");
    overlap::unless_overlapping(rw.before(op), may_alias, op, last.nest.may_reassociate, |rw| {
        emit::emit_pipeline(rw, pipeline, &schedule_piece);
        Values::new()
    });
    for kernel in pipeline.kernels {
        kernel.erase(rw);
    }
}

fn schedule_chain(rw: &mut Rewriter, chain: &Chain, context: Context) {
    let kernels = chain.whole.kernels;
    rw.before(kernels[kernels.len() - 1].last_op());
    let blocks = chain.plan(rw, context);
    rw.remark(|| chain.remark());
    blocks.remark(rw, context.options);
    // The threads share the blocks.
    let context = Context { target: &Target { threads: 1, ..context.target.clone() }, ..context };
    emit::emit_blocks(rw, &blocks, |rw, parts, block| {
        let mut parts = parts.into_iter().enumerate().map(|(index, mut part)| {
            let order = chain.whole.rows_first(index);
            part.keep_loops(&inverse(&order));
            (index, part)
        });
        for link in &chain.links {
            let plan = match link {
                Link::Rows(group) => {
                    let nests =
                        parts.by_ref().take(group.kernels.len()).map(|part| part.1).collect();
                    plan_group(rw, group, nests, context)
                }
                Link::Kernel(kernel) => {
                    let (index, mut nest) = parts.next().expect("a part of each kernel");
                    nest.keep_loops(&nest.needed_loops());
                    let mut plan = plan_nest(rw, nest, &MayAlias::new(), kernel.last_op(), context);
                    chain.share_packing(rw, index, &mut plan);
                    plan
                }
            };
            plan.remark(rw, context.options);
            emit::emit_in(rw, &plan, Some(block));
        }
    });
    for kernel in kernels {
        kernel.erase(rw);
    }
}

fn plan_kernel(rw: &mut Rewriter, kernel: &Kernel, context: Context) -> Plan {
    let nest = kernel.nest.clone();
    let op = kernel.last_op();
    let may_alias = match &kernel.may_alias {
        Ok(may_alias) => may_alias,
        Err(reason) => return Plan::scalar(nest, op, reason),
    };
    let mut plan = plan_nest(rw, nest, may_alias, op, context);
    if let LoopPlan::Contraction { contraction, .. } = &plan.root
        && let Some(wanted) = contraction.transposition(rw, &plan.nests[0], context.target)
    {
        let mut nest = plan.nests.swap_remove(0);
        let copy = transpose::apply(rw, &mut nest, &wanted);
        let copy = plan_nest(rw, copy, may_alias, op, context);
        copy.remark(rw, context.options);
        emit::emit(rw, &copy);
        plan = plan_nest(rw, nest, may_alias, op, context);
    }
    plan
}

fn plan_nest(
    rw: &mut Rewriter,
    mut nest: Nest,
    may_alias: &MayAlias,
    op: OpId,
    context: Context,
) -> Plan {
    if context.options.collapse {
        rw.set_span(nest.main.span);
        nest.collapse(rw, |_| true);
    }
    Plan::kernel(rw, nest, may_alias, op, context)
}

/// `nests` are those of the group's kernels, or parts of them with the same loops.
fn plan_group(rw: &mut Rewriter, group: &Group, mut nests: Vec<Nest>, context: Context) -> Plan {
    let temporaries = group.temporaries(rw);
    for (index, nest) in nests.iter_mut().enumerate() {
        // With the row loops first, collapsing the others leaves their numbers alone.
        nest.keep_loops(&group.rows_first(index));
        if context.options.collapse {
            collapse_within_rows(rw, nest, group.row_loops[index].len(), &temporaries);
        }
    }
    group.plan(rw, nests, &temporaries, context)
}

fn collapse_within_rows(
    rw: &mut Rewriter,
    nest: &mut Nest,
    row_loops: usize,
    temporaries: &[Value],
) {
    // A collapsed view of a temporary would outlive its shrinking.
    let shrinks = |dim| nest.operands().any(|a| a.uses(dim) && temporaries.contains(&a.value));
    let movable: Vec<_> = nest.loops().map(|dim| dim >= row_loops && !shrinks(dim)).collect();
    nest.collapse(rw, |dim| movable[dim]);
}
