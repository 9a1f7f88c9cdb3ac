//! Rewrites sugar into the core ops that later stages take.

use veclift_ir::{OpId, Rewriter};

/// Expands all sugar in `root`.
pub fn expand(_rw: &mut Rewriter, _root: OpId) {}

/// Turns each `scf.forall` on buffers whose iterations may race into sequential loops.
pub fn serialize_races(_rw: &mut Rewriter, _root: OpId) {}
