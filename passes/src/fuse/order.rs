//! Puts each contraction between its fill and the one elementwise op that finishes it.

use veclift_ir::dialect::CombiningKind;
use veclift_ir::dialect::arith::{Arith, ArithOp};
use veclift_ir::*;

use super::classify::*;
use super::edit::element;
use super::{nodes, remark};
use crate::build::{empty_like, map_into};
use crate::query::*;

/// A contraction that starts from a broadcast starts from zero instead, and adds it afterwards.
pub fn add_bias_last(rw: &mut Rewriter, op: OpId) -> bool {
    let Some((add, bias, map)) = initial_bias(rw, op) else { return false };
    let (result, position) = (rw.result(op), rw.operands(op).len() - 1);
    let zero = rw.number(CombiningKind::Add.neutral(rw.scalar(result)));
    let empty = empty_like(rw, rw.operands(op)[position]);
    let fill = rw.fill(zero, empty);
    rw.set_operand(op, position, rw.result(fill));
    let uses = rw.uses(result).to_vec();
    let inputs = [(result, AffineMap::identity(map.dims())), (bias, map)];
    let sum = map_into(rw.after(op), &inputs, empty, |rw, elements| rw.arith(add, &elements[..2]));
    uses.into_iter().for_each(|used| rw.set_operand(used.op, used.position as usize, sum));
    true
}

/// The addition that accumulates, what was broadcast, and its map from the result's dimensions.
fn initial_bias(module: &Module, op: OpId) -> Option<(ArithOp, Value, AffineMap)> {
    let &[init] = &structured(module, op).outputs[..] else { return None };
    let broadcast = module.defining_op(init).filter(|_| reuses_inputs(module, op))?;
    let input = rearranged_input(module, broadcast).filter(|_| is_detached(module, op))?;
    let sum = module.yielded(module.body(op))[0];
    let add = module.defined_by::<Arith>(sum).filter(|_| module.ty(sum).is_scalar())?.op;
    let accumulator = element(module, op, module.operands(op).len() - 1);
    let is_sum = matches!(add, ArithOp::AddF | ArithOp::AddI)
        && module.sole_user(accumulator) == module.defining_op(sum)
        && module.sole_user(sum).is_some();
    let fields = structured(module, broadcast);
    let map = fields.maps[input].after(&fields.output_maps()[0].inverse()?);
    is_sum.then_some((add, fields.inputs[input], map))
}

/// Moves each contraction down to its elementwise user, which the schedule then makes its epilogue.
pub fn join_epilogues(rw: &mut Rewriter, block: Block) {
    for op in nodes(rw, block) {
        let is_feeder = |&input: &Value| {
            let producer = rw.defining_op(input).filter(|&p| rw.block_of(p) == Some(block))?;
            let is_private = rw.results(producer).len() == 1 && only_user(rw, input) == Some(op);
            let is_fit = is_private && reuses_inputs(rw, producer);
            (is_fit && only_computes(rw, producer) && is_detached(rw, producer)).then_some(producer)
        };
        let feeders = structured(rw, op).inputs.iter().filter_map(is_feeder);
        let last = feeders.reduce(|a, b| if rw.is_before(a, b) { b } else { a });
        if let Some(contraction) = last.filter(|_| structured(rw, op).is_all_parallel()) {
            rw.move_to(contraction, Cursor::Before(op));
            remark(rw, contraction, true, || "is directly followed by its elementwise user".into());
        }
    }
}
