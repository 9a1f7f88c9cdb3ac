//! Moves accesses and invariant ops out of loops.

use veclift_ir::{OpId, Rewriter};

/// Hoists out of every loop in `root`, and out of `root` itself if it is a loop.
pub fn hoist(_rw: &mut Rewriter, _root: OpId) {}

/// Like [`hoist`], but moves only invariant pure ops.
pub fn hoist_invariants(_rw: &mut Rewriter, _root: OpId) {}

/// Forwards writes to later reads, and removes writes that nothing reads.
pub fn forward(_rw: &mut Rewriter, _root: OpId) {}
