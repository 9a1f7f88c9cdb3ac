//! Moves accesses and invariant ops out of loops.
//!
//! ```text
//! scf.for %k {                          %first = transfer_read %c[%i]
//!   %acc = transfer_read %c[%i]         %last = scf.for %k iter_args(%acc = %first) {
//!   %sum = addf %acc, %x          =>      %sum = addf %acc, %x
//!   transfer_write %sum, %c[%i]           scf.yield %sum
//! }                                     }
//!                                       transfer_write %last, %c[%i]
//! ```
//!
//! Loops are taken from the inside out. Each is [planned](plan) without changing anything, and the
//! plan is then [applied](apply) without failing. The accesses of a loop are kept in a search tree,
//! so a loop of n ops costs n log n. `docs/hoisting.md` lists the conditions.

mod access;
mod apply;
mod broadcast;
mod chain;
mod conflicts;
mod forward;
mod padding;
mod plan;
mod promote;
mod remarks;
mod sequential;
mod speculation;
#[cfg(test)]
mod tests;

use veclift_ir::dialect::linalg::Structured;
use veclift_ir::dialect::vector;
use veclift_ir::{Cursor, Module, Op, OpId, Rewriter};

use crate::analysis::{Indices, Memory, is_scalar_loop};
use access::Places;
use plan::Scope;
use sequential::Sequential;
pub(crate) use speculation::runs_anywhere;

/// Slices come out of a loop one level at a time, each in a round of its own.
const MAX_ROUNDS: usize = 6;

/// What the passes here have found out so far.
#[derive(Default)]
struct Context {
    memory: Memory,
    places: Places,
}

/// Hoists out of every loop in `root`, and out of `root` itself if it is a loop. Before and after,
/// it removes the accesses that [`forward`] does.
pub fn hoist(rw: &mut Rewriter, root: OpId) {
    hoist_except(rw, root, |_, _| false);
}

/// Like [`hoist`], but the accesses of scalar loops stay where they were written, for `raise`.
pub fn hoist_vectors(rw: &mut Rewriter, root: OpId) {
    hoist_except(rw, root, |module, op| {
        is_scalar_loop(module, op) && module.enclosing::<Structured>(op).is_none()
    });
}

fn hoist_except(rw: &mut Rewriter, root: OpId, is_spared: fn(&Module, OpId) -> bool) {
    let found = Found::in_op(rw, root);
    for mask in found.masked_transfers {
        crate::expand::unmask(rw, mask);
    }
    for buffer in found.buffers {
        promote::promote(rw, buffer);
    }
    let mut context = Context::default();
    let (spared, loops): (Vec<_>, Vec<_>) =
        found.loops.into_iter().partition(|target| is_spared(rw, target.op));
    spared.iter().rev().for_each(|&target| move_speculatable_ops(rw, target, root));
    hoist_from_all(rw, &mut context, &loops, root, Scope::Everything);
    forward::forward_in(rw, &mut context, root);
}

/// Like [`hoist`], but moves only invariant pure ops.
pub fn hoist_invariants(rw: &mut Rewriter, root: OpId) {
    let loops = Found::in_op(rw, root).loops;
    hoist_from_all(rw, &mut Context::default(), &loops, root, Scope::PureOps);
}

/// Like [`hoist`], but moves only pairs of `vector.extract` and `vector.broadcast`.
pub fn hoist_broadcasts(rw: &mut Rewriter, root: OpId) {
    let mut indices = Indices::default();
    for mut target in Found::in_op(rw, root).loops {
        broadcast::narrow_carried_values(rw, &mut indices, &mut target);
    }
}

/// Forwards writes to later reads, and removes writes that nothing reads.
pub fn forward(rw: &mut Rewriter, root: OpId) {
    let found = Found::in_op(rw, root);
    for mask in found.masked_transfers {
        crate::expand::unmask(rw, mask);
    }
    forward::forward_in(rw, &mut Context::default(), root);
}

fn hoist_from_all(
    rw: &mut Rewriter,
    context: &mut Context,
    loops: &[Sequential],
    root: OpId,
    scope: Scope,
) {
    // From the outside in, most ops reach their place in one move.
    loops.iter().rev().for_each(|&target| move_speculatable_ops(rw, target, root));
    loops.iter().for_each(|&target| hoist_from(rw, context, target, scope));
}

fn hoist_from(rw: &mut Rewriter, context: &mut Context, mut target: Sequential, scope: Scope) {
    if scope == Scope::Everything {
        broadcast::narrow_carried_values(rw, &mut context.memory.indices, &mut target);
    }
    for round in 1..=MAX_ROUNDS {
        move_speculatable_ops(rw, target, target.op);
        // The guard of an inner loop is in the way of all that was hoisted out of that.
        while scope == Scope::Everything && target.unswitch(rw) {
            move_speculatable_ops(rw, target, target.op);
        }
        let plan = plan::plan(rw, context, target, scope);
        let moves_slices = plan.slots().any(|slot| slot.last_write.slice(rw).is_some());
        apply::apply(rw, &mut target, &plan);
        let may_uncover_more = moves_slices || !plan.is_empty() && target.has_branch(rw);
        if !may_uncover_more || round == MAX_ROUNDS {
            return remarks::refused(rw, &plan.refusals, target.op);
        }
    }
}

/// Moves the invariant ops that need no plan, since they may run anywhere. Each leaves as many
/// loops as it can, up to `limit`.
fn move_speculatable_ops(rw: &mut Rewriter, target: Sequential, limit: OpId) {
    let mut next = rw.first_op(rw.body(target.op));
    while let Some(op) = next {
        next = rw.next(op);
        if let Op::TensorDim(_) = rw.op(op) {
            chain::take_size_from_init(rw, target, op);
        }
        let outer = |inner: &Sequential| {
            Sequential::of(rw, rw.parent(inner.op).filter(|_| inner.op != limit)?)
        };
        let is_invariant =
            |of: &Sequential| !rw.operands(op).iter().any(|&value| of.defines(rw, value));
        let outermost = std::iter::successors(Some(target), outer).take_while(is_invariant).last();
        if let Some(outermost) = outermost.filter(|_| runs_anywhere(rw, op)) {
            rw.move_to(op, Cursor::Before(outermost.op));
            remarks::moved(rw, op, outermost.op);
        }
    }
}

/// The ops at which the passes start.
#[derive(Default)]
struct Found {
    /// Each after those that it holds.
    loops: Vec<Sequential>,
    buffers: Vec<OpId>,
    masked_transfers: Vec<OpId>,
}

impl Found {
    fn in_op(module: &Module, root: OpId) -> Self {
        let mut found = Self::default();
        let mut visit = |op| match module.op(op) {
            Op::For(_) | Op::AffineFor(_) => found.loops.push(Sequential::new(op)),
            Op::Alloca(_) | Op::Alloc(_) => found.buffers.push(op),
            Op::TransferRead(_) | Op::TransferWrite(_) => {
                let mask = module.parent(op).filter(|&parent| module.is::<vector::Mask>(parent));
                found.masked_transfers.extend(mask.filter(|&mask| mask != root));
            }
            _ => {}
        };
        module.walk_inner_first(root, &mut visit);
        visit(root);
        found
    }
}
