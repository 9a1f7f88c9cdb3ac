//! If-conversion in the bodies of structured ops.
//!
//! Lanes would take both sides of a cheap branch anyway, and fusion and reductions understand a
//! `select`. Of any other branch, only the step of a reduction moves out:
//!
//! ```text
//! %r = scf.if %c {                      %t = scf.if %c {
//!   %e = math.exp %x                      scf.yield (math.exp %x)
//!   scf.yield (addf %sum, %e)     =>    } else {
//! } else {                                scf.yield 0.0
//!   scf.yield %sum                      }
//! }                                     %r = select %c, (addf %sum, %t), %sum
//! ```

use veclift_ir::dialect::arith::Arith;
use veclift_ir::dialect::linalg::Structured;
use veclift_ir::dialect::{CombiningKind, scf};
use veclift_ir::*;

/// Converts the branches in `root`. Takes linear time, since a converted branch is short.
pub fn convert_branches(rw: &mut Rewriter, root: OpId) {
    for op in rw.nested_of::<scf::If>(root).into_iter().rev() {
        let Some(structured) = rw.enclosing::<Structured>(op) else { continue };
        if !rw.results(op).iter().all(|&result| rw.ty(result).is_scalar()) {
            continue;
        }
        rw.set_span(rw.span(op));
        if is_cheap(rw, op) {
            run_both_sides(rw, op);
        } else {
            (0..rw.results(op).len()).for_each(|result| lift_step(rw, op, result, structured));
        }
    }
}

fn is_cheap(module: &Module, branch: OpId) -> bool {
    let runs_anywhere = |op| match module.op(op) {
        Op::Arith(Arith { op, args, .. }) if op.is_integer_division() => {
            module.constant_int(args[1]).is_some_and(|divisor| divisor > 0)
        }
        Op::Arith(_) | Op::Constant(_) => module.ty(module.results(op)[0]).is_scalar(),
        other => matches!(other, Op::ScfYield(_)),
    };
    module.children(branch).all(runs_anywhere)
        && cost::total_instructions(module, branch) <= cost::CHEAP_BRANCH
}

fn run_both_sides(rw: &mut Rewriter, branch: OpId) {
    let condition = rw.operands(branch)[0];
    let [then, otherwise] = [0, 1].map(|region| match rw.entry_block(branch, region) {
        Some(block) => rw.inline_block(block, &[], Cursor::Before(branch)),
        None => Values::new(),
    });
    let choose = |(&then, &otherwise)| rw.before(branch).select(condition, then, otherwise);
    let results: Values = then.iter().zip(&otherwise).map(choose).collect();
    rw.replace(branch, &results);
}

/// Applies where one side yields an output's element, and the other combines that with a term.
fn lift_step(rw: &mut Rewriter, branch: OpId, position: usize, structured: OpId) {
    let sides = [0, 1].map(|region| rw.regions(branch)[region][0]);
    let yielded = sides.map(|side| rw.yielded(side)[position]);
    let inputs = crate::query::structured(rw, structured).inputs.len();
    let elements = &rw.arguments(rw.body(structured))[inputs..];
    let Some(idle) = yielded.iter().position(|value| elements.contains(value)) else { return };
    let (element, stepped) = (yielded[idle], yielded[1 - idle]);
    let Some(step) = rw.defining_op(stepped) else { return };
    let Some(Arith { op, args, .. }) = rw.get(step) else { return };
    let is_own = rw.block_of(step) == Some(sides[1 - idle]) && rw.uses(stepped).len() == 1;
    if !is_own || CombiningKind::of(*op).is_none() || !args.contains(&element) {
        return;
    }
    let term = usize::from(args[0] == element);
    let zero = Number::zero(rw.scalar(element));
    let terms = [args[term], rw.before(branch).number(zero)];
    rw.set_operand(rw.terminator(sides[1 - idle]), position, terms[0]);
    rw.set_operand(rw.terminator(sides[idle]), position, terms[1]);

    let result = rw.results(branch)[position];
    let condition = rw.operands(branch)[0];
    let chosen = rw.after(branch).select(condition, yielded[0], yielded[1]);
    rw.replace_value(result, chosen);
    rw.move_to(step, rw.cursor_after(branch));
    rw.set_operand(step, term, result);
}
