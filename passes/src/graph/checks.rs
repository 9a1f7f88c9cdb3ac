//! Moves checks on sizes to the top of their block, so that none stands between two kernels.
//!
//! Checks keep their order, and stay behind anything that a failure would make a difference to.

use veclift_ir::*;

use super::build::make_available;
use super::query::only_computes;

pub fn move_up(rw: &mut Rewriter, block: Block) {
    // The first op that checks may move in front of.
    let mut front = None;
    for op in rw.ops(block).collect::<Vec<_>>() {
        let is_check = matches!(rw.op(op), Op::Check(_) | Op::Assert(_));
        let is_loop =
            !rw.regions(op).is_empty() && !matches!(rw.op(op), Op::Structured(_) | Op::If(_));
        match front {
            Some(first) if is_check => {
                let needed = Values::from_slice(rw.operands(op));
                if make_available(rw, &needed, first, Module::is_speculatable) {
                    rw.move_to(op, Cursor::Before(first));
                } else {
                    front = None;
                }
            }
            _ if is_loop || !only_computes(rw, op) => front = None,
            None if matches!(rw.op(op), Op::Structured(_)) => front = Some(op),
            _ => {}
        }
    }
}
