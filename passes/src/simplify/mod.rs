//! Folding, dead code removal and merging of duplicates, to a fixed point.
//!
//! Every op is visited once, in the order of the text and after the ops that it holds, so its
//! operands are already in their final form. It is visited again only if the rewriter reports a
//! change next to it. The cost is linear in the number of ops and of changes.
//!
//! The folds themselves stand with their ops, in [`veclift_ir::Definition::simplify`].

mod duplicates;
mod worklist;

use duplicates::Duplicates;
use veclift_ir::{Op, OpId, Rewriter, limits};
use worklist::Worklist;

/// Rewrites one op, building before it, and says whether it did.
pub type Pattern<'a> = &'a dyn Fn(&mut Rewriter, OpId) -> bool;

/// A pattern without parameters. It gives `None` if it left all as it was.
pub(crate) type Rule = fn(&mut Rewriter, OpId) -> Option<()>;

/// Folds everything nested in `root`, merges duplicates and removes dead code.
/// Like the other entry points, it says whether anything changed.
pub fn simplify(rw: &mut Rewriter, root: OpId) -> bool {
    let mut duplicates = Duplicates::default();
    run(rw, root, &mut |rw, op| canonicalize(rw, op) || duplicates.merge(rw, op))
}

/// Merges duplicates and removes dead code.
pub fn merge_duplicates(rw: &mut Rewriter, root: OpId) -> bool {
    let mut duplicates = Duplicates::default();
    run(rw, root, &mut |rw, op| duplicates.merge(rw, op))
}

pub fn remove_dead_code(rw: &mut Rewriter, root: OpId) -> bool {
    run(rw, root, &mut |_, _| false)
}

/// Applies the first pattern that matches, until none does, and removes dead code.
/// The op inside a `vector.mask` is left to the patterns that match the mask.
pub fn apply_patterns(rw: &mut Rewriter, root: OpId, patterns: &[Pattern]) -> bool {
    run(rw, root, &mut |rw, op| patterns.iter().any(|pattern| pattern(rw, op)))
}

/// An op's own folds, as a [`Pattern`].
pub fn canonicalize(rw: &mut Rewriter, op: OpId) -> bool {
    rw.op(op).simplifier()(rw, op)
}

/// Applies rules that may unroll ops, for as long as the program is within its limit of size.
pub(crate) fn apply_rules(
    rw: &mut Rewriter,
    root: OpId,
    rules: &dyn Fn(&mut Rewriter, OpId) -> Option<()>,
) -> bool {
    let step =
        |rw: &mut Rewriter, op| rw.op_count() < limits::MAX_UNROLLED_OPS && rules(rw, op).is_some();
    apply_patterns(rw, root, &[&light_folds, &step])
}

/// The folds that tidy up after other patterns. They undo none, and keep loops and slices.
fn light_folds(rw: &mut Rewriter, op: OpId) -> bool {
    use Op::*;
    let is_index = matches!(
        rw.op(op),
        Arith(_) | AffineApply(_) | AffineMin(_) | AffineMax(_) | TensorDim(_) | MemRefDim(_)
    );
    let is_lanes = matches!(
        rw.op(op),
        VectorExtract(_) | ExtractStridedSlice(_) | ShapeCast(_) | VectorTranspose(_)
    );
    (is_index || is_lanes) && canonicalize(rw, op)
}

fn run(rw: &mut Rewriter, root: OpId, step: &mut dyn FnMut(&mut Rewriter, OpId) -> bool) -> bool {
    let worklist = Worklist::new(rw, root);
    // Patterns that a schedule combines may undo each other. Stopping early is always correct.
    let budget = 100_000 + 64 * worklist.len();
    let rw = &mut rw.with_listener(&worklist);
    let mut changes = 0;
    while let Some(op) = worklist.pop(rw).filter(|_| changes < budget) {
        if rw.is_dead(op) {
            rw.erase(op);
        } else {
            worklist.watch_operands(rw, op);
            if !step(rw.before(op), op) {
                worklist.forget_operands();
                continue;
            }
        }
        changes += 1;
    }
    changes > 0
}
