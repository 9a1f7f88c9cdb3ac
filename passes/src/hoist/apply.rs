//! Carries out a plan.

use veclift_ir::dialect::arith::ArithOp;
use veclift_ir::*;

use super::access::Access;
use super::plan::{Move, Plan, Slot, Stage};
use super::sequential::{Sequential, replace_all};
use super::{PASS, padding, remark_move};
use crate::analysis::build_disjointness_test;
use crate::guard;

pub fn apply(rw: &mut Rewriter, target: &mut Sequential, plan: Plan) {
    let Plan { free, guarded, doubts } = plan;
    let slots = free.slots.iter().chain(&guarded.slots);
    let mut tensors: Vec<usize> = slots.filter_map(|slot| slot.tensor).collect();
    apply_stage(rw, *target, free);
    if !guarded.is_empty() {
        if !target.is_guarded || !doubts.is_empty() {
            guard_loop(rw, target, &doubts);
        }
        apply_stage(rw, *target, guarded);
    }
    tensors.sort_unstable();
    tensors.dedup();
    for &position in tensors.iter().rev() {
        target.drop_if_unchanged(rw, position);
    }
}

/// Puts the loop under the test that it runs, and that no pair of `doubts` overlaps.
fn guard_loop(rw: &mut Rewriter, target: &mut Sequential, doubts: &[(Value, Value)]) {
    let mut condition = target.build_runs(rw.before(target.op));
    for &(a, b) in doubts {
        let disjoint = build_disjointness_test(rw, a, b);
        condition = rw.arith(ArithOp::AndI, &[condition, disjoint]);
    }
    target.put_under(rw, condition, !doubts.is_empty());
    target.is_guarded = true;
    rw.remark(|| {
        let message = match doubts {
            [] => "what left this loop runs only after a test that the loop does",
            _ => "kept this loop in two versions: a run-time test takes the hoisted one unless its buffers overlap",
        };
        Remark::applied(PASS, rw.span(target.op), message)
    });
}

fn apply_stage(rw: &mut Rewriter, target: Sequential, stage: Stage) {
    for planned in stage.moves {
        move_before(rw, target, &planned);
        remark_move(rw, planned.op, target.op);
    }
    if !stage.slots.is_empty() {
        carry_slots(rw, target, &stage.slots);
    }
}

fn move_before(rw: &mut Rewriter, target: Sequential, planned: &Move) {
    if let Some(position) = planned.tensor {
        rw.set_operand(planned.op, 0, target.inits(rw)[position]);
    }
    rw.move_to(planned.op, Cursor::Before(target.op));
    if planned.needs_checks {
        guard::protect(rw, planned.op);
    }
}

/// All slots change together, since each change to the loop costs as much as it has operands.
fn carry_slots(rw: &mut Rewriter, target: Sequential, slots: &[Slot]) {
    let old_inits = Values::from_slice(target.inits(rw));
    let mut carrier =
        Carrier { target, inits: Vec::new(), successors: Vec::new(), replacements: Vec::new() };
    let finals: Vec<Value> =
        slots.iter().map(|slot| carrier.thread(rw, slot, &old_inits)).collect();
    let replaced = replace_all(rw, &carrier.replacements);
    target.connect(rw, &carrier.inits, &replaced.get_all(&carrier.successors));
    let mut tensors: Vec<Option<Value>> = vec![None; old_inits.len()];
    let (after, mut writes) = (rw.cursor_after(target.op), Vec::new());
    for (slot, last_value) in slots.iter().zip(finals) {
        remark_slot(rw, target, slot);
        let first = slot.accesses[0];
        if !first.writes {
            move_before(
                rw,
                target,
                &Move { op: first.op, tensor: slot.tensor, needs_checks: slot.needs_checks },
            );
        }
        let last = last_write(slot);
        for access in slot
            .accesses
            .iter()
            .filter(|&&access| access != last && (access.writes || access != first))
        {
            rw.erase(access.op);
        }
        rw.move_to(last.op, after);
        rw.set_operand(last.op, 0, last_value);
        if let Some(position) = slot.tensor {
            let earlier = tensors[position].replace(rw.result(last.op));
            writes.push((last.op, earlier.unwrap_or(rw.results(target.op)[position])));
        }
    }
    // The sunk writes of a tensor form a chain from the loop's result, whose users take its end.
    let ends =
        rw.results(target.op).iter().zip(tensors).filter_map(|(&result, end)| Some((result, end?)));
    let ends: Vec<_> = ends.collect();
    replace_all(rw, &ends);
    for (write, dest) in writes {
        rw.set_operand(write, 1, dest);
    }
}

struct Carrier {
    target: Sequential,
    inits: Vec<Value>,
    successors: Vec<Value>,
    replacements: Vec<(Value, Value)>,
}

impl Carrier {
    /// Passes a slot's value from access to access, and returns what it holds after the loop.
    fn thread(&mut self, rw: &mut Rewriter, slot: &Slot, inits: &[Value]) -> Value {
        let (first, stored) = (slot.accesses[0], last_write(slot).value(rw));
        let (mut current, mut after) = (stored, stored);
        if !first.writes || self.target.defines(rw, stored) {
            let ty = rw.ty(stored).clone();
            let zero = Number::zero(rw.scalar(stored));
            let init = if first.writes {
                rw.before(self.target.op).splat(&ty, zero)
            } else {
                first.value(rw)
            };
            (current, after) = self.target.open(rw, ty);
            self.inits.push(init);
            self.successors.push(stored);
        }
        for &access in &slot.accesses {
            if access.writes {
                current = access.value(rw);
                self.replacements
                    .extend(rw.results(access.op).first().map(|&new| (new, access.base(rw))));
            } else if slot.padded.binary_search(&access.op).is_ok() {
                let base = slot.tensor.map_or(access.base(rw), |position| inits[position]);
                let padded = padding::repad(rw.before(access.op), access, base, current);
                self.replacements.push((access.value(rw), padded));
            } else {
                self.replacements.push((access.value(rw), current));
            }
        }
        after
    }
}

fn last_write(slot: &Slot) -> Access {
    *slot.accesses.iter().rfind(|access| access.writes).expect("a slot has a write")
}

fn remark_slot(rw: &Rewriter, target: Sequential, slot: &Slot) {
    let last = last_write(slot);
    for (position, &access) in slot.accesses.iter().enumerate() {
        rw.remark(|| {
            let name = rw.op(access.op).name();
            let message = match (access.writes, position) {
                (false, 0) => {
                    format!("moved this {name} before the loop, which now carries its value")
                }
                (false, _) => format!("replaced this {name} by the value that the loop holds"),
                _ if access == last => format!("moved this {name} after the loop"),
                _ => format!("removed this {name}: only the last one is needed"),
            };
            Remark::applied(PASS, rw.span(access.op), message)
                .note(rw.span(target.op), "out of this loop")
        });
    }
}
