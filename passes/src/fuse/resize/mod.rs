//! Look-ups at positions that each depend on one loop, as in the resizing of an image.
//!
//! `tables` takes the arithmetic on positions and weights out of the body. `rows` then blends along
//! each row of the source once, however many rows of the result take it.

mod rows;
mod tables;

use veclift_ir::dialect::tensor::{ExpandShape, Extract};
use veclift_ir::{Block, Module, OpId, Rewriter};

use super::{MAX_TABLE, constants, sweep};
use crate::simplify::canonicalize;

pub fn run(rw: &mut Rewriter, block: Block) {
    let before = rw.op_count();
    sweep(rw, block, tables::tabulate);
    if rw.op_count() != before {
        // The resizing of a constant may be within the budget now, once that is not behind a reshape.
        for op in rw.ops(block).filter(|&op| rw.is::<ExpandShape>(op)).collect::<Vec<_>>() {
            if !rw.is_erased(op) && rw.constant_dense(rw.operands(op)[0]).is_some() {
                canonicalize(rw.before(op), op);
            }
        }
        constants::fold(rw, block, MAX_TABLE);
        sweep(rw, block, rows::separate);
    }
}

fn look_ups(module: &Module, op: OpId) -> impl Iterator<Item = &Extract> {
    module.children(op).filter_map(|inner| module.get(inner))
}
