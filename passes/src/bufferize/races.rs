//! Runs a user's `scf.forall` on one thread, where its buffers turn out to allow a race.

use veclift_ir::dialect::scf;
use veclift_ir::{OpId, Remark, Rewriter};

use crate::analysis::check_independence;
use crate::expand::forall_to_loops;

/// Turns each `scf.forall` on buffers whose iterations may race into sequential loops.
pub fn serialize_races(rw: &mut Rewriter, root: OpId) {
    for op in rw.nested_of::<scf::Forall>(root) {
        if !rw.results(op).is_empty() {
            continue;
        }
        if let Err((culprit, reason)) = check_independence(rw, op) {
            rw.remark(|| {
                Remark::missed("parallelize", rw.span(op), "this loop runs on one thread")
                    .note(rw.span(culprit), reason)
            });
            forall_to_loops(rw, op);
        }
    }
}
