//! Carries out a plan.

use veclift_ir::dialect::arith::ArithOp;
use veclift_ir::*;

use super::conflicts::Doubts;
use super::plan::{Hoisting, Move, Slot, Stage};
use super::sequential::{Sequential, replace_all};
use super::{padding, remarks};
use crate::analysis::build_disjointness_test;
use crate::guard;

pub fn apply(rw: &mut Rewriter, target: &mut Sequential, plan: &Hoisting) {
    apply_stage(rw, *target, &plan.free);
    if !plan.guarded.is_empty() {
        if !target.is_guarded || !plan.doubts.is_empty() {
            guard_loop(rw, target, &plan.doubts);
        }
        apply_stage(rw, *target, &plan.guarded);
    }
    let tensors: Vec<usize> = plan.slots().filter_map(|slot| slot.tensor).collect();
    target.drop_unchanged(rw, &tensors);
}

/// Puts the loop under the test that it runs, and that no buffers in `doubts` overlap.
fn guard_loop(rw: &mut Rewriter, target: &mut Sequential, doubts: &Doubts) {
    let mut condition = target.build_runs(rw.before(target.op));
    for doubt in doubts {
        let disjoint = build_disjointness_test(rw, doubt.buffers[0], doubt.buffers[1]);
        condition = rw.arith(ArithOp::AndI, &[condition, disjoint]);
    }
    target.put_under(rw, condition, !doubts.is_empty());
    target.is_guarded = true;
    remarks::guarded(rw, target.op, doubts);
}

fn apply_stage(rw: &mut Rewriter, target: Sequential, stage: &Stage) {
    for &planned in &stage.moves {
        move_before(rw, target, planned);
        remarks::moved(rw, planned.op, target.op);
    }
    if !stage.slots.is_empty() {
        let contents = carry(rw, target, &stage.slots);
        move_accesses(rw, target, &stage.slots, &contents);
    }
}

fn move_before(rw: &mut Rewriter, target: Sequential, planned: Move) {
    if let Some(position) = planned.tensor {
        rw.set_operand(planned.op, 0, target.inits(rw)[position]);
    }
    rw.move_to(planned.op, Cursor::Before(target.op));
    if planned.needs_checks {
        guard::protect(rw, planned.op);
    }
}

/// Makes the loop carry the contents of `slots`, and returns what they hold after it.
/// All change together, since each change to the loop costs as much as it has operands.
fn carry(rw: &mut Rewriter, target: Sequential, slots: &[Slot]) -> Vec<Value> {
    let old_inits = Values::from_slice(target.inits(rw));
    let (mut inits, mut successors, mut replacements) = (Vec::new(), Vec::new(), Vec::new());
    let mut carry_one = |slot: &Slot| {
        let stored = slot.last_write.value(rw);
        let (mut at_start, mut after) = (stored, stored);
        if slot.first_read.is_some() || target.defines(rw, stored) {
            let (ty, zero) = (rw.ty(stored).clone(), Number::zero(rw.scalar(stored)));
            let read = slot.first_read.map(|read| rw.result(read.op));
            inits.push(read.unwrap_or_else(|| rw.before(target.op).splat(&ty, zero)));
            successors.push(stored);
            (at_start, after) = target.open(rw, ty);
        }
        let tensor = slot.tensor.map(|position| old_inits[position]);
        bypass_accesses(rw, slot, at_start, tensor, &mut replacements);
        after
    };
    let contents = slots.iter().map(&mut carry_one).collect();
    let replaced = replace_all(rw, &replacements);
    target.connect(rw, &inits, &replaced.get_all(&successors));
    contents
}

/// Notes what stands for the result of each access, given what the slot holds at first.
fn bypass_accesses(
    rw: &mut Rewriter,
    slot: &Slot,
    mut current: Value,
    tensor: Option<Value>,
    replacements: &mut Vec<(Value, Value)>,
) {
    for &access in &slot.accesses {
        let (value, base) = (access.value(rw), access.base(rw));
        if access.writes {
            current = value;
            replacements.extend(rw.results(access.op).first().map(|&updated| (updated, base)));
        } else if slot.padded.binary_search(&access.op).is_ok() {
            let padded =
                padding::repad(rw.before(access.op), access, tensor.unwrap_or(base), current);
            replacements.push((value, padded));
        } else {
            replacements.push((value, current));
        }
    }
}

/// Moves each slot's first read before the loop and its last write after it, and erases the rest.
fn move_accesses(rw: &mut Rewriter, target: Sequential, slots: &[Slot], contents: &[Value]) {
    let after = rw.cursor_after(target.op);
    // The writes to a tensor form a chain from the loop's result, whose users take its end.
    let (mut ends, mut links) = (Values::from_slice(rw.results(target.op)), Vec::new());
    for (slot, &value) in slots.iter().zip(contents) {
        remarks::kept(rw, slot, target.op);
        let (read, write) = (slot.first_read.map(|read| read.op), slot.last_write.op);
        for access in
            slot.accesses.iter().filter(|access| ![read, Some(write)].contains(&Some(access.op)))
        {
            rw.erase(access.op);
        }
        if let Some(read) = slot.first_read {
            move_before(rw, target, read);
        }
        rw.move_to(write, after);
        rw.set_operand(write, 0, value);
        if let Some(position) = slot.tensor {
            links.push((write, std::mem::replace(&mut ends[position], rw.result(write))));
        }
    }
    let results = rw.results(target.op).iter().copied();
    let updated: Vec<_> = results.zip(ends).filter(|(result, end)| result != end).collect();
    replace_all(rw, &updated);
    for (write, dest) in links {
        rw.set_operand(write, 1, dest);
    }
}
