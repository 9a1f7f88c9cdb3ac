//! What must hold for something to run outside the loop: its operands are there, it is valid, and
//! nothing that stays touches its elements.

use veclift_ir::{Op, OpId, Value};

use super::{Condition, Move, Planner};
use crate::analysis::Loop;
use crate::hoist::access::Access;
use crate::hoist::chain::Tensors;
use crate::hoist::conflicts::{Conflicts, Doubt, Doubts};
use crate::hoist::remarks::Reason;
use crate::hoist::speculation::is_valid_before;

/// The most pairs of buffers that a loop is versioned on.
const MAX_DOUBTS: usize = 16;

/// The most ops of a loop that is kept in two versions.
const MAX_VERSIONED_OPS: usize = 2000;

/// The first ops of their kinds that stay in the loop.
#[derive(Default)]
pub struct Obstacles {
    /// It holds a check.
    pub check: Option<OpId>,
    /// It prints or asserts.
    pub barrier: Option<OpId>,
}

impl Planner<'_> {
    /// When all of `values` are available before the loop, unless one varies.
    pub(super) fn availability(&self, values: &[Value]) -> Option<Condition> {
        let mut inside = values.iter().filter(|&&value| self.target.defines(self.module, value));
        inside.try_fold(Condition::Free, |so_far, value| {
            Some(so_far.max(*self.seen.invariant.get(value)?))
        })
    }

    /// The condition of whatever may run only if the body does.
    pub(super) fn if_loop_runs(&mut self) -> Condition {
        let (target, indices) = (self.target, &mut self.context.memory.indices);
        let prove = || {
            target.is_guarded || Loop { op: target.op, dim: 0 }.always_runs(self.module, indices)
        };
        // Once a check may have gone under the guard, what follows it must go there too.
        let is_free =
            *self.seen.always_runs.get_or_insert_with(prove) && self.plan.guarded.moves.is_empty();
        if is_free { Condition::Free } else { Condition::Guarded }
    }

    /// Plans an op that may be invalid. Unless it provably is valid, it runs only if the loop does,
    /// after all checks that it followed or with checks of its own.
    pub(super) fn make_valid(
        &mut self,
        planned: Move,
        condition: Condition,
    ) -> Result<(Move, Condition), Reason> {
        let (module, op, if_loop_runs) = (self.module, planned.op, self.if_loop_runs());
        let Obstacles { check, barrier } = self.obstacles_before(op);
        let runs_as_before = check.or(barrier).is_none() && condition >= if_loop_runs;
        if runs_as_before || is_valid_before(module, &mut self.context.memory, op, self.target.op) {
            return Ok((planned, condition));
        }
        match barrier {
            Some(barrier) => Err(Reason::Behind(barrier)),
            None => {
                Ok((Move { needs_checks: check.is_some(), ..planned }, condition.max(if_loop_runs)))
            }
        }
    }

    pub(super) fn obstacles_before(&mut self, op: OpId) -> Obstacles {
        let (module, found) = (self.module, &mut self.seen.obstacles);
        for staying in self.seen.possible_obstacles.drain(..) {
            let mut note = |nested| match module.op(nested) {
                Op::Check(_) => _ = found.check.get_or_insert(staying),
                Op::Assert(_) | Op::Print(_) => _ = found.barrier.get_or_insert(staying),
                _ => {}
            };
            note(staying);
            module.walk(staying, &mut note);
        }
        let earlier = |first: Option<OpId>| first.filter(|&first| module.is_before(first, op));
        Obstacles { check: earlier(found.check), barrier: earlier(found.barrier) }
    }

    /// Looks for what else in the loop may touch the place of `accesses`.
    pub(super) fn search(
        &mut self,
        accesses: &[Access],
        tensor: Option<usize>,
    ) -> Result<Doubts, Reason> {
        let (module, memory, at) = (self.module, &mut self.context.memory, self.target.op);
        let conflicts = match tensor.zip(self.seen.tensors.as_mut()) {
            Some((position, tensors)) => tensors.conflicts(position)?,
            None => {
                self.seen.memrefs.get_or_insert_with(|| Conflicts::of_memrefs(module, memory, at))
            }
        };
        conflicts.search(module, memory, accesses)
    }

    /// Takes on the run-time tests that a move needs.
    pub(super) fn accept(&mut self, doubts: &Doubts) -> Result<Condition, Reason> {
        let Some(first) = doubts.first() else { return Ok(Condition::Free) };
        let is_new =
            |doubt: &&Doubt| self.plan.doubts.iter().all(|old| old.buffers != doubt.buffers);
        let new: Doubts = doubts.iter().filter(is_new).copied().collect();
        if !self.may_version() || self.plan.doubts.len() + new.len() > MAX_DOUBTS {
            return Err(Reason::Untested(first.access));
        }
        self.plan.doubts.extend(new);
        Ok(Condition::Guarded)
    }

    /// Only innermost loops get two versions, so that code at most doubles.
    fn may_version(&mut self) -> bool {
        let (module, target, mut size) = (self.module, self.target, 0);
        let mut is_too_much = |op| {
            size += 1;
            size > MAX_VERSIONED_OPS || Loop::all_of(module, op).next().is_some()
        };
        let decide =
            || !target.is_fallback(module) && !module.any_nested(target.op, &mut is_too_much);
        *self.seen.may_version.get_or_insert_with(decide)
    }

    /// Which carried tensor this is a version of, if all accesses to that one are known.
    pub(super) fn carried_position(&mut self, tensor: Value) -> Result<usize, Reason> {
        let tensors =
            self.seen.tensors.get_or_insert_with(|| Tensors::of(self.module, self.target));
        let position = tensors.version(tensor).ok_or(Reason::Varies)?.position;
        tensors.conflicts(position).map(|_| position)
    }
}
