//! The reads that a write in place would spoil.

use smallvec::SmallVec;
use veclift_ir::dialect::tensor::InsertSlice;
use veclift_ir::*;

use super::{Analysis, Location, is_pointwise};
use crate::bufferize::places::{Place, Window};
use crate::bufferize::timeline::Deadline;
use crate::query::overwrites;

/// The most pending reads that one write examines before it gives up, and the most insertions
/// that one read looks ahead.
pub const PATIENCE: usize = 256;

#[derive(Clone, Copy)]
pub struct Read {
    place: Place,
    user: OpId,
    /// The operand's position, unless this only reserves the place during `user`.
    position: Option<usize>,
    deadline: Deadline,
    /// The slice through which it reads.
    pub slice: Option<OpId>,
}

impl Analysis<'_> {
    pub(super) fn define(&mut self, tensor: Value, location: Location) {
        self.tensors.insert(tensor, location);
        let (module, Location { place, slice, .. }) = (self.module, location);
        if self.is_detached(slice) {
            return;
        }
        let pending = &mut self.buffers[self.places.buffer(place)].pending;
        for &Use { op: user, position } in module.uses(tensor) {
            let is_query = matches!(module.op(user), Op::TensorDim(_) | Op::TensorRank(_));
            if !is_query && !overwrites(module, user, position as usize) {
                let deadline = self.timeline.deadline(tensor, user);
                let position = Some(position as usize);
                pending.push(Read { place, user, position, deadline, slice });
            }
        }
    }

    /// Keeps every other write out of `place` until `user` has started.
    pub(super) fn reserve(&mut self, user: OpId, place: Place) {
        let deadline = Deadline { position: self.timeline.start(user), repeats: false };
        self.state(place).pending.push(Read { place, user, position: None, deadline, slice: None });
    }

    /// Whether `op` may change `written` through its operand at `position`.
    pub(super) fn is_free(&mut self, op: OpId, position: usize, written: Place) -> bool {
        self.spoilt_reader(op, position, written).is_none()
    }

    /// An op that may need what `op` would change in `written` through its operand at `position`.
    pub(super) fn spoilt_reader(
        &mut self,
        op: OpId,
        position: usize,
        written: Place,
    ) -> Option<OpId> {
        let now = self.timeline.start(op);
        let mut next = 0;
        while let Some(&read) = self.state(written).pending.get(next) {
            if read.deadline.position < now {
                self.state(written).pending.swap_remove(next);
            } else if next == PATIENCE || self.spoils(op, position, written, read) {
                return Some(read.user);
            } else {
                next += 1;
            }
        }
        None
    }

    /// The slices whose reads that write would spoil, unless it would spoil any other.
    pub(super) fn spoilt_slices(
        &mut self,
        op: OpId,
        position: usize,
        written: Place,
    ) -> Option<Vec<OpId>> {
        let now = self.timeline.start(op);
        let pending = &mut self.state(written).pending;
        if pending.len() > 2 * PATIENCE {
            return None;
        }
        pending.retain(|read| read.deadline.position >= now);
        let mut slices = Vec::new();
        for read in pending.clone() {
            if self.spoils(op, position, written, read) {
                slices.push(read.slice?);
            }
        }
        slices.sort();
        slices.dedup();
        Some(slices)
    }

    /// Whether anything in the buffer of `place` is needed by `op` or after it.
    pub(super) fn is_needed(&mut self, op: OpId, place: Place) -> bool {
        let now = self.timeline.start(op);
        let pending = &mut self.state(place).pending;
        while pending.last().is_some_and(|read| read.deadline.position < now) {
            pending.pop();
        }
        !pending.is_empty()
    }

    pub(super) fn overlap(&self, a: Place, b: Place) -> bool {
        self.places.buffer(a) == self.places.buffer(b) && self.places.overlap(a, b, self.module)
    }

    fn spoils(&mut self, op: OpId, position: usize, written: Place, read: Read) -> bool {
        if self.timeline.excludes(op, read.user, read.deadline) {
            return false;
        }
        let operand = match read.position {
            // In another iteration the same indices mean other elements.
            Some(_) if read.deadline.repeats => return self.overlap(read.place, written),
            Some(operand)
                if read.user == op && self.is_harmless(op, position, written, read, operand) =>
            {
                return false;
            }
            Some(operand) => operand,
            None if self.module.is::<dialect::scf::InParallel>(read.user) => 1,
            None => return self.overlap(read.place, written),
        };
        let replaced = self.replaced_windows(read, operand);
        if replaced.iter().any(|window| self.places.lies_in(written, read.place, window)) {
            return false;
        }
        let keeps_the_rest = matches!(
            (self.module.op(read.user), operand),
            (Op::InsertSlice(_) | Op::ParallelInsertSlice(_), 1)
                | (Op::TensorInsert(_) | Op::TransferWrite(_), 1)
        );
        let needed =
            if keeps_the_rest { read.place } else { self.accessed(read.user, operand, read.place) };
        self.overlap(needed, written)
    }

    /// Whether the writing op's own read of `operand` comes before the write, element by element.
    fn is_harmless(
        &self,
        op: OpId,
        position: usize,
        written: Place,
        read: Read,
        operand: usize,
    ) -> bool {
        if operand == position || self.plan.substitutes.contains_key(&(op, operand)) {
            return true;
        }
        match self.module.op(op) {
            Op::Structured(fields) => {
                read.place == written
                    && operand < fields.inputs.len()
                    && fields.maps[operand] == fields.maps[position]
                    && is_pointwise(self.module, fields, position)
            }
            // What else a terminator passes from this buffer is copied first.
            other => other.definition().is_terminator(),
        }
    }

    /// The windows that a reader does not need, because it and its only successors replace them.
    fn replaced_windows(&self, read: Read, operand: usize) -> SmallVec<[Window; 2]> {
        let module = self.module;
        let window = |insert| Window::accessed(module, insert, 1);
        let all_of = |terminator| {
            let uses = self.shared.get(&read.place).map_or(&[][..], |&shared| module.uses(shared));
            let inserts = uses.iter().filter(|used| used.position == 1).map(|used| used.op);
            inserts.filter(|&op| module.parent(op) == Some(terminator)).filter_map(window).collect()
        };
        match module.op(read.user) {
            Op::InParallel(_) => all_of(read.user),
            Op::ParallelInsertSlice(_) if operand == 1 => {
                module.parent(read.user).map(all_of).unwrap_or_default()
            }
            Op::InsertSlice(_) if operand == 1 => {
                let next = |&insert: &OpId| {
                    let &[Use { op, position: 1 }] = module.uses(module.result(insert)) else {
                        return None;
                    };
                    let is_near = module.block_of(op) == module.block_of(insert);
                    (module.is::<InsertSlice>(op) && is_near).then_some(op)
                };
                let chain = std::iter::successors(Some(read.user), next);
                chain.take(PATIENCE).filter_map(window).collect()
            }
            _ => SmallVec::new(),
        }
    }
}
