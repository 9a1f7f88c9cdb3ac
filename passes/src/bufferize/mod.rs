//! From tensors to buffers.

use veclift_ir::{OpId, Result, Rewriter};

/// Rewrites the ops in `scope` that are shorthand for structured ops, slices and reshapes.
pub fn expand_sugar(_rw: &mut Rewriter, _scope: OpId) {}

/// Replaces every tensor in `scope`, a module or a function, with a buffer.
pub fn run(_rw: &mut Rewriter, _scope: OpId, _entry: Option<OpId>) -> Result<()> {
    Ok(())
}

/// Decides where the buffers that bufferization and the schedule made live, and when they end.
pub fn plan_memory(_rw: &mut Rewriter) {}
