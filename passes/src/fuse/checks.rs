//! Moves checks on sizes to the top of their block, so that none stands between two kernels.
//!
//! Checks keep their order, and stay behind anything that a failure would make a difference to.

use veclift_ir::*;

use crate::build::make_available;
use crate::query::only_computes;

/// Whether the block has a check that never holds. Behind it, sizes may contradict each other.
pub fn must_fail(module: &Module, block: Block) -> bool {
    module.ops(block).any(|op| {
        matches!(module.op(op), Op::Check(_) | Op::Assert(_))
            && module.constant(module.operands(op)[0]) == Some(Number::bool(false))
    })
}

pub fn move_up(rw: &mut Rewriter, block: Block) {
    // The first op that checks may move in front of.
    let mut front = None;
    for op in rw.ops(block).collect::<Vec<_>>() {
        let is_check = matches!(rw.op(op), Op::Check(_) | Op::Assert(_));
        let is_control = !rw.regions(op).is_empty() && !matches!(rw.op(op), Op::Structured(_));
        match front {
            Some(first) if is_check => {
                let needed = Values::from_slice(rw.operands(op));
                if make_available(rw, &needed, first, is_arithmetic) {
                    rw.move_to(op, Cursor::Before(first));
                } else {
                    front = None;
                }
            }
            _ if is_control || !only_computes(rw, op) => front = None,
            None if matches!(rw.op(op), Op::Structured(_)) => front = Some(op),
            _ => {}
        }
    }
}

/// A division may move too, as the check of its divisor has moved before it.
fn is_arithmetic(module: &Module, op: OpId) -> bool {
    module.is_speculatable(op) || matches!(module.op(op), Op::Arith(_))
}
