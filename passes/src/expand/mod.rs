//! Rewrites sugar into the core ops that later stages take.
//!
//! One walk finds the sugar, and each op is then rewritten where it stands. Of the affine dialect
//! only `apply`, `min` and `max` remain; a contiguous vector access is a transfer where it can be;
//! masks are operands or selects; and `scf.forall` is the one parallel loop. [`tensors`] does the
//! same for the ops that are shorthand for structured ops.

mod affine;
mod calls;
mod complex;
mod dense;
mod half_factors;
mod half_sums;
mod mask;
mod memory;
mod parallel;
mod selects;
mod tensors;

use veclift_ir::dialect::memref;
use veclift_ir::{Cursor, Op, OpId, Rewriter};

pub use affine::bound;
pub use calls::inline;
pub use complex::split_complex;
pub use half_factors::{is_best_stored_wide, widen_half_factors};
pub use half_sums::widen_vector_sums;
pub use mask::unmask;
pub use parallel::forall_to_loops;
pub use selects::convert_branches;
pub use tensors::{expand_op, expand_sugar, lower_pack, lower_unpack, widen_half_scans};

/// Expands all sugar in `root`.
pub fn expand(rw: &mut Rewriter, root: OpId) {
    let mut sugar = Vec::new();
    rw.walk_inner_first(root, &mut |op| sugar.extend(expansion(rw.op(op)).map(|how| (op, how))));
    for (op, expand) in sugar {
        expand(rw.before(op), op);
    }
}

fn expansion(op: &Op) -> Option<fn(&mut Rewriter, OpId)> {
    Some(match op {
        Op::AffineFor(_) => affine::for_loop,
        Op::AffineIf(_) => affine::condition,
        Op::AffineLoad(_)
        | Op::AffineStore(_)
        | Op::AffinePrefetch(_)
        | Op::AffineVectorLoad(_)
        | Op::AffineVectorStore(_) => affine::access,
        Op::AffineLinearize(_) => affine::linearize,
        Op::AffineDelinearize(_) => affine::delinearize,
        Op::AffineParallel(_) => parallel::affine_parallel,
        Op::Parallel(_) => parallel::scf_parallel,
        Op::ExecuteRegion(_) | Op::AllocaScope(_) => inline_scope,
        Op::Cholesky(_) | Op::TriangularSolve(_) | Op::Qr(_) | Op::HouseholderProduct(_) => {
            dense::expand
        }
        Op::Mask(_) => unmask,
        Op::VectorLoad(_) | Op::VectorStore(_) | Op::MaskedLoad(_) | Op::MaskedStore(_) => {
            memory::to_transfer
        }
        Op::MemRefCopy(_) => memory::copy,
        Op::Realloc(_) => memory::realloc,
        Op::AtomicRmw(_) => memory::atomic_update,
        Op::GenericAtomicRmw(_) => memory::update_by_body,
        _ => return None,
    })
}

/// Inlines a region of one block, unless its end is what frees some memory.
fn inline_scope(rw: &mut Rewriter, op: OpId) {
    let frees = rw.is::<memref::AllocaScope>(op)
        && rw.any_nested(op, &mut |nested| rw.is::<memref::Alloca>(nested));
    if let (&[block], false) = (&rw.regions(op)[0][..], frees) {
        let results = rw.inline_block(block, &[], Cursor::Before(op));
        rw.replace(op, &results);
    }
}
