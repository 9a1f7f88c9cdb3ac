//! The places whose contents a loop can keep in a value.

use std::cmp::Reverse;

use veclift_ir::{OpId, Value};

use super::{Condition, Group, Move, Planner, Slot};
use crate::hoist::access::{Access, sorted_ops};
use crate::hoist::padding;
use crate::hoist::remarks::Reason;
use crate::hoist::speculation::{is_valid_before, may_write_back};

impl Planner<'_> {
    pub(super) fn try_slot(&mut self, group: &Group) -> Result<(), Reason> {
        let (module, tensor) = (self.module, group.tensor);
        let accesses = self.in_order_of_effect(group);
        let first = accesses[0];
        let doubts = self.search(&accesses, tensor).map_err(|reason| self.refine(reason, first))?;
        // Reads alone are here only because an earlier search gave up.
        let last_write =
            *accesses.iter().rfind(|access| access.writes).ok_or(Reason::TooComplex)?;
        let base =
            tensor.map_or(first.base(module), |position| self.target.inits(module)[position]);
        let is_vector = module.ty(first.value(module)).is_vector();
        if is_vector && !self.context.memory.aliases.is_one_to_one(module, base) {
            return Err(Reason::OverlapsItself);
        }
        if !accesses.iter().all(|&access| padding::can_repad(module, access)) {
            return Err(Reason::PaddedVectors);
        }
        let condition = self.of_address(first, tensor).max(self.of_address(last_write, tensor));
        let (first_read, condition) = if first.writes {
            (None, condition.max(self.of_lone_write(last_write)?))
        } else {
            let read = Move { op: first.op, tensor, needs_checks: false };
            let (read, condition) = self.make_valid(read, condition)?;
            (Some(read), condition.max(self.of_write_back(last_write, base)))
        };
        let condition = condition.max(self.accept(&doubts)?);
        let padded = self.padded_reads(&accesses, base);
        let slot = Slot { accesses, first_read, last_write, tensor, padded };
        self.plan.stage(condition).slots.push(slot);
        Ok(())
    }

    /// A read of a tensor may take an older version than the latest, wherever it stands.
    fn in_order_of_effect(&self, group: &Group) -> Vec<Access> {
        let mut accesses = group.accesses.clone();
        if let Some((tensors, _)) = self.seen.tensors.as_ref().zip(group.tensor) {
            let age = |access: &Access| Some(tensors.version(access.base(self.module))?.age);
            accesses.sort_by_key(|access| (Reverse(age(access)), access.writes));
        }
        accesses
    }

    fn of_address(&self, access: Access, tensor: Option<usize>) -> Condition {
        let from = access.base_position() + usize::from(tensor.is_some());
        self.availability(&self.module.operands(access.op)[from..]).unwrap_or(Condition::Guarded)
    }

    /// With no read before it, the write has a value only if the loop runs.
    fn of_lone_write(&mut self, write: Access) -> Result<Condition, Reason> {
        let of_value = match self.availability(&[write.value(self.module)]) {
            // No tensor is at hand for the loop to start with.
            None if write.slice(self.module).is_some() => return Err(Reason::Varies),
            of_value => of_value.unwrap_or(Condition::Free),
        };
        Ok(of_value.max(self.if_loop_runs()))
    }

    /// If the loop does not run, the write stores what was read.
    fn of_write_back(&mut self, write: Access, base: Value) -> Condition {
        let (module, at, if_loop_runs) = (self.module, self.target.op, self.if_loop_runs());
        let memory = &mut self.context.memory;
        let is_harmless = if_loop_runs == Condition::Free
            || may_write_back(module, memory, base, at)
                && is_valid_before(module, memory, write.op, at);
        if is_harmless { Condition::Free } else { Condition::Guarded }
    }

    fn padded_reads(&mut self, accesses: &[Access], base: Value) -> Vec<OpId> {
        let (module, indices) = (self.module, &mut self.context.memory.indices);
        let writes = sorted_ops(accesses.iter().filter(|access| access.writes));
        let is_own_write = |op| writes.binary_search(&op).is_ok();
        let needs_padding = |read: &&Access| {
            !read.writes
                && padding::may_pad(module, indices, **read, base)
                && padding::lanes_are_observed(module, read.value(module), is_own_write)
        };
        sorted_ops(accesses.iter().filter(needs_padding))
    }

    /// Tells a nested access to the very same place from any other overlap.
    fn refine(&mut self, reason: Reason, access: Access) -> Reason {
        let (module, base) = (self.module, access.base(self.module));
        let Reason::Overlap(op) = reason else { return reason };
        let nested = Access::of(module, op).filter(|_| module.parent(op) != Some(self.target.op));
        let has_same_place = nested.is_some_and(|other| {
            let name = if module.ty(base).is_tensor() { base } else { other.base(module) };
            self.context.place(module, other, name) == self.context.place(module, access, base)
        });
        if has_same_place { Reason::NotEveryIteration(op) } else { reason }
    }
}
