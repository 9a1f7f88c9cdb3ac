//! The order of the passes.

use std::ops::ControlFlow;

use veclift_ir::{Diagnostic, Module, OpId, Result, Rewriter, Scalar, Span, Target};
use veclift_passes::linalg::collapse;
use veclift_passes::simplify::simplify;
use veclift_passes::{
    Options, bufferize, calls, expand, graph, guard, hoist, schedule, transform, vector,
};

/// The stages of [`compile`], in order.
pub const STAGES: &[&str] =
    &["guard", "transform", "expand", "fuse", "bufferize", "schedule", "hoist", "outline"];

/// The passes that [`run_pass`] takes.
pub const PASSES: &[&str] = &[
    "bufferize",
    "canonicalize",
    "collapse",
    "cse",
    "expand",
    "forward",
    "fuse",
    "guard",
    "hoist",
    "licm",
    "lower-contract",
    "transform",
    "unroll",
    "vectorize",
];

/// Takes a verified module to the core ops that legalization accepts. `after_stage` may stop it.
pub fn compile(
    rw: &mut Rewriter,
    entry: OpId,
    options: &Options,
    target: &Target,
    after_stage: &mut dyn FnMut(&'static str, &Module) -> ControlFlow<()>,
) -> Result<()> {
    for &stage in STAGES {
        run_stage(rw, stage, entry, options, target)?;
        if cfg!(debug_assertions)
            && let Err(fault) = veclift_ir::verify(rw)
        {
            panic!("invalid IR after `{stage}`: {}\n{}", fault.message, veclift_ir::print(rw));
        }
        if after_stage(stage, rw).is_break() {
            break;
        }
    }
    Ok(())
}

fn run_stage(
    rw: &mut Rewriter,
    stage: &str,
    entry: OpId,
    options: &Options,
    target: &Target,
) -> Result<()> {
    let root = rw.root();
    match stage {
        // Everything that the program merely claims is checked before it is relied on.
        "guard" => guard::guard(rw, root),
        // The user's schedule has been applied.
        "transform" => transform::apply(rw, schedule_rules(options, true))?,
        // Only what the entry reaches is left, mostly inlined, and in the core ops.
        "expand" => {
            calls::inline(rw, entry);
            expand::expand(rw, root);
            bufferize::expand_sugar(rw, root);
            simplify(rw, root);
        }
        // Shapes are related, elementwise ops are fused, and transfers have left loops on tensors.
        "fuse" => {
            graph::run(rw, root, options);
            if options.hoist {
                hoist::hoist(rw, root);
            }
        }
        // No tensor is left, every forall may really run in parallel, and no buffer is read before
        // it is written.
        "bufferize" => {
            bufferize::run(rw, root, Some(entry))?;
            expand::serialize_races(rw, root);
            guard::zero_unwritten(rw, root);
        }
        // No structured op is left.
        "schedule" => schedule::run(rw, root, options, target),
        // Accumulators are carried by their loops.
        "hoist" if options.hoist => hoist::hoist(rw, root),
        "hoist" => {}
        // Buffers have their lifetimes, and a big function's loop nests are functions.
        "outline" => {
            bufferize::plan_memory(rw);
            calls::outline(rw);
        }
        _ => unreachable!("`{stage}` is not a stage"),
    }
    Ok(())
}

/// Applies one of [`PASSES`] to every function. Each works alone on any verified module.
pub fn run_pass(rw: &mut Rewriter, name: &str, options: &Options, target: &Target) -> Result<()> {
    let root = rw.root();
    match name {
        "bufferize" => bufferize::run(rw, root, None)?,
        "canonicalize" => _ = simplify(rw, root),
        "collapse" => collapse::run(rw, root),
        "cse" => _ = veclift_passes::simplify::merge_duplicates(rw, root),
        "expand" => expand::expand(rw, root),
        "forward" => hoist::forward(rw, root),
        "fuse" => graph::run(rw, root, options),
        "guard" => guard::guard(rw, root),
        "hoist" => hoist::hoist(rw, root),
        "licm" => hoist::hoist_invariants(rw, root),
        "transform" => transform::apply(rw, schedule_rules(options, false))?,
        "lower-contract" => _ = vector::lower_contractions(rw, root),
        "unroll" => _ = vector::unroll(rw, root, &[target.lanes(Scalar::F32)]),
        "vectorize" => schedule::vectorize(rw, root, options, target),
        _ => _ = vector::unroll(rw, root, &unroll_shape(name)?),
    }
    Ok(())
}

/// The shape in `unroll=4x8`, the only pass that takes an argument.
fn unroll_shape(pass: &str) -> Result<Vec<i64>> {
    let refusal = |message: String| Diagnostic::new(Span::default(), message);
    let shape = pass.strip_prefix("unroll=");
    let shape = shape.ok_or_else(|| refusal(format!("`{pass}`: this pass takes no argument")))?;
    let sizes = shape.split('x').map(|size| size.parse().ok().filter(|&size| size > 0));
    let sizes: Option<_> = sizes.collect();
    sizes.ok_or_else(|| refusal(format!("`{pass}`: expected positive sizes, as in `unroll=4x8`")))
}

/// A `guarded` schedule has its own claims, such as its vector sizes, checked at run time.
fn schedule_rules(options: &Options, guarded: bool) -> transform::Rules {
    transform::Rules { guarded, strict_fp: options.strict_fp }
}

#[cfg(test)]
mod tests;
