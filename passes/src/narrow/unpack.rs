//! Unpacks quantized weights in the lanes of the floats that they become.
//!
//! ```text
//! %h = shrui %w, 4 : i8              %x = extui %w : i8 to i32
//! %s = subi %h, 8 : i8         =>    %h = shrui %x, 4 : i32
//! %f = sitofp %s : i8 to f32         %s = subi %h, 8 : i32
//!                                    %f = sitofp %s : i32 to f32
//! ```
//!
//! Here narrow lanes lose: the load extends for free, and once for all the fields of a byte.

use smallvec::SmallVec;
use veclift_ir::dialect::arith::Arith;
use veclift_ir::dialect::arith::ArithOp::{self, *};
use veclift_ir::{Block, Module, OpId, Rewriter, Scalar, Value};

use super::ranges;
use crate::analysis::Range;

/// The most ops between an element and its conversion: a shift, a mask and a zero point.
const MAX_STEPS: usize = 3;

/// Ops from the first to the last, each with its second operand.
type Chain = SmallVec<[(ArithOp, Value); MAX_STEPS]>;

/// Says whether it changed anything.
pub fn extend_first(rw: &mut Rewriter, structured: OpId) -> bool {
    let mut found = false;
    for op in rw.nested_of::<Arith>(structured) {
        let Some((element, chain)) = unpacking(rw, rw.body(structured), op) else { continue };
        let mut wide = rw.before(op).cast(ExtUI, element, Scalar::I32);
        for (step, operand) in chain {
            let operand = rw.cast(extension_for(step), operand, Scalar::I32);
            wide = rw.arith(step, &[wide, operand]);
        }
        let float = rw.scalar(rw.result(op));
        let float = rw.cast(SIToFP, wide, float);
        rw.replace(op, &[float]);
        found = true;
    }
    found
}

/// The element that `op` converts in the end, if the chain from it gives the same in 32 bits.
fn unpacking(module: &Module, body: Block, op: OpId) -> Option<(Value, Chain)> {
    let conversion = module.get::<Arith>(op).filter(|op| matches!(op.op, SIToFP | UIToFP))?;
    let mut value = conversion.args[0];
    let bits = module.ty(value).as_scalar()?.bits();
    let mut chain = Chain::new();
    while let Some(step) = module.defined_by::<Arith>(value) {
        if chain.len() == MAX_STEPS || !matches!(step.op, AndI | ShRUI | AddI | SubI) {
            return None;
        }
        chain.insert(0, (step.op, step.args[1]));
        value = step.args[0];
    }
    if chain.is_empty() || !matches!(bits, 8 | 16) || !module.arguments(body).contains(&value) {
        return None;
    }
    let mut range = Range::unsigned(bits);
    for &(step, operand) in &chain {
        range = match (step, module.constant(operand)) {
            (ShRUI, _) if !Range::unsigned(bits).contains(range) => return None,
            (ShRUI, None) => Range::new(0, range.max),
            (_, None) => return None,
            (_, Some(number)) => {
                let is_signed = extension_for(step) == ExtSI;
                let number = if is_signed { number.signed() } else { number.bits() as i64 };
                ranges::of_op(step, &[range, Range::new(number, number)], 32)?
            }
        };
    }
    let limits = if conversion.op == SIToFP { Range::signed(bits) } else { Range::unsigned(bits) };
    limits.contains(range).then_some((value, chain))
}

fn extension_for(step: ArithOp) -> ArithOp {
    if matches!(step, AddI | SubI) { ExtSI } else { ExtUI }
}
