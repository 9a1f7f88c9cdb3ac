//! Where one function ends and the next begins.

use veclift_ir::{OpId, Rewriter};

/// Erases the functions and globals that `entry` cannot reach.
pub fn prune(_rw: &mut Rewriter, _entry: OpId) {}

/// Inlines what `entry` calls, prunes, and marks the arguments that are exclusive.
pub fn inline(_rw: &mut Rewriter, _entry: OpId) {}

/// Moves the loop nests of big functions into functions of their own, and shares identical ones.
pub fn outline(_rw: &mut Rewriter) {}
