//! The order of the passes.

use std::ops::ControlFlow;

use veclift_ir::{Module, OpId, Result, Rewriter, Target};
use veclift_passes::{Options, bufferize, expand, graph, guard, hoist, simplify};

pub const PASSES: &[&str] =
    &["bufferize", "canonicalize", "expand", "fuse", "guard", "hoist", "transform"];

pub const STAGES: &[&str] = &["guard"];

pub fn run_pass(rw: &mut Rewriter, name: &str, options: &Options, _target: &Target) -> Result<()> {
    let root = rw.root();
    match name {
        "bufferize" => bufferize::run(rw, root, None)?,
        "canonicalize" => _ = simplify::simplify(rw, root),
        "expand" => expand::expand(rw, root),
        "fuse" => graph::run(rw, root, options),
        "guard" => guard::guard(rw, root),
        "hoist" => hoist::hoist(rw, root),
        _ => {}
    }
    Ok(())
}

pub fn compile(
    rw: &mut Rewriter,
    _entry: OpId,
    options: &Options,
    target: &Target,
    after_stage: &mut dyn FnMut(&'static str, &Module) -> ControlFlow<()>,
) -> Result<()> {
    for stage in STAGES {
        run_pass(rw, stage, options, target)?;
        if after_stage(stage, rw).is_break() {
            break;
        }
    }
    Ok(())
}
