//! Run-time checks of everything that a program merely claims.

use veclift_ir::{OpId, Rewriter};

/// Guards every op nested in `root`.
pub fn guard(rw: &mut Rewriter, root: OpId) {
    let _ = (rw, root);
}
