//! Optimisation of the graph of structured ops on tensors.
//!
//! Exporters write one op for each step of a formula, with shapes computed at run time and a
//! reshape, a transposition or a broadcast between any two steps. This pass leaves what the
//! schedule does best: contractions that read their operands where they lie, each followed by one
//! elementwise op, and short chains over the same rows.
//!
//! It works on one block at a time, in a fixed number of sweeps.

mod blocks;
mod checks;
mod classify;
mod concat;
mod constants;
mod edit;
mod elementwise;
mod interchange;
mod interleave;
mod invariants;
mod layout;
mod loops;
mod operands;
mod order;
mod phases;
mod quantized;
mod recurrence;
mod resize;
mod rolls;
mod scores;
mod shapes;
mod siblings;
mod slices;
mod softmax;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use veclift_ir::dialect::linalg::Structured;
use veclift_ir::*;

use crate::{Options, expand, simplify};

/// Drops an op's loops of extent 1, and says whether it did.
pub fn drop_unit_loops(rw: &mut Rewriter, op: OpId) -> bool {
    is_on_tensors(rw, op) && loops::drop_units(rw.before(op), op)
}

/// Drops the operands and results that an op does not need, and says whether anything changed.
pub fn simplify_operands(rw: &mut Rewriter, op: OpId) -> bool {
    is_on_tensors(rw, op) && operands::simplify(rw.before(op), op)
}

/// The most elements of a table that is computed at compile time from less.
const MAX_TABLE: i64 = 1 << 16;

/// The most times that reshapes are pushed down and then up the graph.
const RESHAPE_ROUNDS: usize = 4;

/// Reasons about shapes, cleans up after exporters, and fuses.
pub fn run(rw: &mut Rewriter, scope: OpId, options: &Options) {
    let before = rw.op_count();
    if options.fuse {
        each_block(rw, scope, |rw, block| {
            sweep(rw, block, |rw, op| phases::split(rw, op, options))
        });
    }
    expand::expand_sugar(rw, scope);
    if rw.op_count() != before {
        simplify::simplify(rw, scope);
    }
    if options.fuse {
        each_block(rw, scope, |rw, block| {
            rolls::recognize(rw, block);
            slices::push_up(rw, block);
        });
    }
    if each_block(rw, scope, straighten) {
        simplify::simplify(rw, scope);
        each_block(rw, scope, |rw, block| sweep(rw, block, operands::simplify));
    }
    if options.fuse && interchange::run(rw, scope) {
        simplify::simplify(rw, scope);
    }
    if options.fuse && recurrence::run(rw, scope) {
        simplify::simplify(rw, scope);
        each_block(rw, scope, straighten);
        simplify::simplify(rw, scope);
    }
    if each_block(rw, scope, |rw, block| combine(rw, block, options)) {
        simplify::simplify(rw, scope);
    }
    if options.fuse && recurrence::pack_weights(rw, scope) {
        simplify::simplify(rw, scope);
    }
}

/// Applies `phase` to each block that has structured ops on tensors. Says if it made any op.
fn each_block(rw: &mut Rewriter, scope: OpId, phase: impl Fn(&mut Rewriter, Block)) -> bool {
    let mut blocks = IndexSet::<_, FxBuildHasher>::default();
    rw.walk(scope, &mut |op| blocks.extend(rw.block_of(op).filter(|_| is_on_tensors(rw, op))));
    let before = rw.op_count();
    for block in blocks {
        let is_alive = rw.owner(block).is_some_and(|owner| !rw.is_erased(owner));
        if is_alive && !checks::must_fail(rw, block) {
            phase(rw, block);
        }
    }
    rw.op_count() != before
}

/// Clears away what stands between structured ops: shape arithmetic, checks and reshapes.
fn straighten(rw: &mut Rewriter, block: Block) {
    sweep(rw, block, concat::recognize);
    sweep(rw, block, interleave::recognize);
    if shapes::are_involved(rw, block) {
        shapes::simplify(rw, block, shapes::Reshapes::Merge);
        erase_dead_ops(rw, block);
        checks::move_up(rw, block);
        if checks::must_fail(rw, block) {
            return;
        }
    }
    sweep(rw, block, operands::simplify);
    sweep(rw, block, loops::drop_units);
    if shapes::are_involved(rw, block) {
        for _ in 0..RESHAPE_ROUNDS {
            shapes::simplify(rw, block, shapes::Reshapes::PushDown);
            erase_dead_ops(rw, block);
            if !loops::push_expansions_up(rw, block) {
                break;
            }
        }
    }
}

fn combine(rw: &mut Rewriter, block: Block, options: &Options) {
    if options.fuse && !options.strict_fp {
        sweep(rw, block, order::add_bias_last);
    }
    if options.fuse {
        sweep(rw, block, quantized::narrow);
    }
    constants::fold(rw, block, 0);
    if options.fuse {
        elementwise::run(rw, block);
        let before = rw.op_count();
        sweep(rw, block, constants::dequantize_parts);
        if rw.op_count() != before {
            elementwise::run(rw, block);
        }
        sweep(rw, block, softmax::relax_maximum);
        layout::run(rw, block);
    }
    constants::fold(rw, block, MAX_TABLE);
    if options.fuse {
        resize::run(rw, block);
    }
    sweep(rw, block, invariants::extract);
    if options.fuse {
        siblings::run(rw, block);
        order::join_epilogues(rw, block);
        scores::join_products(rw, block);
        blocks::run(rw, block);
    }
}

/// Applies `change` to each structured op on tensors, building before it, and erases what dies.
fn sweep(rw: &mut Rewriter, block: Block, mut change: impl FnMut(&mut Rewriter, OpId) -> bool) {
    let mut changed = false;
    for op in nodes(rw, block) {
        changed |= !rw.is_erased(op) && change(rw.before(op), op);
    }
    if changed {
        erase_dead_ops(rw, block);
    }
}

fn nodes(module: &Module, block: Block) -> Vec<OpId> {
    module.ops(block).filter(|&op| is_on_tensors(module, op)).collect()
}

/// Whether each operand is a tensor or a scalar, so that its shape is what its map indexes.
fn is_on_tensors(module: &Module, op: OpId) -> bool {
    let fits = |ty: &Type| !ty.is_memref() && !ty.is_vector();
    module.get::<Structured>(op).is_some_and(|fields| {
        !fields.outputs.is_empty() && fields.operands().all(|(value, _)| fits(module.ty(value)))
    })
}

fn erase_dead_ops(rw: &mut Rewriter, block: Block) {
    let mut next = rw.last_op(block);
    while let Some(op) = next {
        next = rw.previous(op);
        if rw.is_dead(op) {
            rw.erase(op);
        }
    }
}

fn remark(rw: &Rewriter, op: OpId, applied: bool, message: impl Fn() -> String) {
    rw.remark(|| Remark { applied, ..Remark::applied("fuse", rw.span(op), message()) });
}
