//! The default schedule: what becomes of the structured ops that the user's schedule left.
//!
//! It runs on buffers, so that tensor and memref programs share one tuned path. Neighbouring ops
//! form *kernels*, and each kernel is collapsed and then takes the first form that fits: a blocked
//! contraction, a strip of vectors, or scalar loops. Every heuristic of the compiler is in this
//! folder, and draws on the [`Target`] alone. The cost is linear in the number of ops.

mod bands;
mod chunks;
mod contraction;
mod kernels;
mod layouts;
mod rows;
mod streaming;
mod strips;
#[cfg(test)]
mod tests;
mod threads;

use rustc_hash::FxHashMap;
use veclift_ir::dialect::func::Func;
use veclift_ir::dialect::linalg::Structured;
use veclift_ir::{
    Mixed, Module, Name, OpId, Remark, Rewriter, Scalar, Target, Values, static_product,
};

use crate::Options;
use crate::analysis::Aliases;
use crate::linalg::nest::{Nest, Stage};
use crate::linalg::vectorize::summation::BLOCK_STEPS;
use crate::linalg::{build_loops, overlap, sums, to_loops, vectorize};
use crate::query::structured;
use chunks::Chunks;
use kernels::Kernel;

/// Replaces every structured op in `scope`, which is bufferized, with loops.
pub fn run(rw: &mut Rewriter, scope: OpId, options: &Options, target: &Target) {
    if !options.strict_fp {
        for op in rw.nested_of::<Structured>(scope).into_iter().rev() {
            if has_long_scalar_loops(rw, op, options) {
                // Without lanes a wider sum costs nothing, and needs no blocks.
                sums::widen(rw, op, &[Scalar::F32], Scalar::F64);
            }
        }
    }
    if !options.vectorize {
        let mut ops = Vec::new();
        rw.walk_inner_first(scope, &mut |op| ops.extend(rw.is::<Structured>(op).then_some(op)));
        return ops.into_iter().for_each(|op| to_loops(rw, op));
    }
    layouts::specialize(rw, scope, options);
    let context = Context { options, target, symbols: &rw.symbols() };
    let mut aliases = Aliases::default();
    let is_defined = |&function: &OpId| rw.entry_block(function, 0).is_some();
    let functions: Vec<_> = rw.nested_of::<Func>(scope).into_iter().filter(is_defined).collect();
    for function in functions {
        let runs = kernels::runs(rw, function);
        rw.sharing(function, |rw| {
            runs.iter().for_each(|run| build_run(rw, &mut aliases, run, context));
        });
    }
}

/// Whether `op` is a reduction that may be long, and will run as plain loops.
fn has_long_scalar_loops(module: &Module, op: OpId, options: &Options) -> bool {
    let fields = structured(module, op);
    if fields.is_all_parallel() {
        return false;
    }
    let extents = fields.static_extents(module);
    let reductions = (0..extents.len()).filter(|&dim| fields.is_reduction(dim));
    let steps = reductions.map(|dim| extents[dim]).fold(1, static_product);
    if (0..=BLOCK_STEPS).contains(&steps) {
        return false;
    }
    let extents = extents.into_iter().map(Mixed::Static).collect();
    let nest = Nest::around(extents, Stage::of(module, op), Default::default());
    !options.vectorize || nest.check_vectorizable(module).is_err()
}

/// Vectorizes every structured op in `scope` by itself, on tensors or on buffers.
pub fn vectorize(rw: &mut Rewriter, scope: OpId, options: &Options, target: &Target) {
    if !options.strict_fp {
        sums::loosen_all(rw, scope);
    }
    let mut aliases = Aliases::default();
    for op in rw.nested_of::<Structured>(scope).into_iter().rev() {
        let nest = Nest::of(rw.before(op), op, options.strict_fp);
        match nest.check_vectorizable(rw).and_then(|()| overlap::doubts(rw, &mut aliases, &nest)) {
            Ok(doubts) => {
                let tiling = strips::choose(rw, &nest, target).tiling;
                let build = |rw: &mut Rewriter| vectorize::build(rw, &nest, &tiling);
                let outputs = overlap::unless_overlapping(rw, &doubts, op, build);
                vectorize::replace_with_outputs(rw, op, outputs);
            }
            Err(reason) => remark_scalar(rw, &nest, reason),
        }
    }
}

#[derive(Clone, Copy)]
struct Context<'a> {
    options: &'a Options,
    target: &'a Target,
    symbols: &'a FxHashMap<Name, OpId>,
}

fn build_run(rw: &mut Rewriter, aliases: &mut Aliases, run: &[OpId], context: Context) {
    let kernels = kernels::form(rw, aliases, run, context.options);
    let mut rest = &kernels[..];
    while !rest.is_empty() {
        let group = rows::Group::starting(rw, aliases, rest, context);
        let (taken, others) = rest.split_at(group.as_ref().map_or(1, |group| group.len()));
        rw.before(taken[taken.len() - 1].last_op());
        match group {
            Some(group) => group.build(rw, context),
            None => build_kernel(rw, &taken[0], context),
        }
        taken.iter().for_each(|kernel| kernel.erase(rw));
        rest = others;
    }
}

fn build_kernel(rw: &mut Rewriter, kernel: &Kernel, context: Context) {
    rw.set_span(kernel.nest.main.span);
    let doubts = match &kernel.doubts {
        Ok(doubts) => doubts,
        Err(reason) => {
            remark_scalar(rw, &kernel.nest, reason);
            return build_loops(rw, kernel.last_op());
        }
    };
    overlap::unless_overlapping(rw, doubts, kernel.last_op(), |rw| {
        let mut nest = kernel.nest.clone();
        if context.options.collapse {
            nest.collapse(rw, |_| true);
        }
        let choice = strips::choose(rw, &nest, context.target);
        match contraction::Plan::choose(rw, &nest, context, choice.cycles) {
            Some(plan) => plan.build(rw, &nest, context),
            None => {
                choice.remark(rw, &nest);
                match Chunks::choose(rw, &nest, &choice, context.target) {
                    Some(chunks) => chunks.build(rw, &nest, &choice, context.target),
                    None => streaming::build(rw, nest, &choice, context.target),
                }
            }
        }
        Values::new()
    });
}

fn remark_scalar(rw: &Rewriter, nest: &Nest, reason: &str) {
    rw.remark(|| {
        Remark::missed("vectorize", nest.main.span, format!("runs as scalar loops: {reason}"))
    });
}
