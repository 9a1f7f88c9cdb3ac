//! The LIR builder, with the few control structures and the state that every lowering shares.

use std::ops::{Deref, DerefMut};

use super::vector::Registers;
use crate::lir::{Address, Builder, Slot, Type, Value, Values};

pub struct Emitter {
    builder: Builder,
    /// Changes whenever memory may have changed, so that a value knows if it can be read again.
    epoch: u32,
    scratch: Option<(Slot, usize)>,
    staging: Option<(Slot, usize)>,
}

impl Emitter {
    pub fn new(builder: Builder) -> Emitter {
        Emitter { builder, epoch: 0, scratch: None, staging: None }
    }

    pub fn into_builder(self) -> Builder {
        self.builder
    }

    pub fn epoch(&self) -> u32 {
        self.epoch
    }

    pub fn memory_may_change(&mut self) {
        self.epoch += 1;
    }

    /// Forgets the changes since `epoch`, which were on a path that left the function.
    pub fn resume_epoch(&mut self, epoch: u32) {
        self.epoch = epoch;
    }

    /// The address of `bytes` in the frame, which are the caller's until the next request.
    pub fn scratch(&mut self, bytes: usize) -> Value {
        let slot = self.slot_for(bytes, self.scratch);
        self.scratch = Some(slot);
        self.slot_address(slot.0)
    }

    /// The same again, for a loop whose body may ask for [`scratch`](Self::scratch).
    pub fn staging(&mut self, bytes: usize) -> Value {
        let slot = self.slot_for(bytes, self.staging);
        self.staging = Some(slot);
        self.slot_address(slot.0)
    }

    /// A slot and its size: `last`, if that is large enough.
    fn slot_for(&mut self, bytes: usize, last: Option<(Slot, usize)>) -> (Slot, usize) {
        last.filter(|&(_, size)| size >= bytes).unwrap_or_else(|| {
            let size = bytes.next_power_of_two().max(64);
            (self.slot(size as u32, 16), size)
        })
    }

    /// `base + index * stride`.
    pub fn step(&mut self, base: Value, index: Value, stride: Value) -> Value {
        let distance = self.mul(index, stride);
        self.add(base, distance)
    }

    pub fn step_imm(&mut self, base: Value, index: Value, stride: i64) -> Value {
        let stride = self.i64(stride);
        self.step(base, index, stride)
    }

    /// `at + index * stride`, with a constant index in the offset.
    pub fn advance_by(&mut self, at: Address, index: Value, stride: i64) -> Address {
        match self.as_int(index) {
            Some(index) => at.plus(index.wrapping_mul(stride)),
            None => Address { base: self.step_imm(at.base, index, stride), ..at },
        }
    }

    /// The bits of a float as an integer of the same width.
    pub fn bits_of(&mut self, value: Value) -> Value {
        let ty = self.ty(value).as_int();
        self.bitcast(ty, value)
    }

    pub fn types_of(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.ty(value)).collect()
    }

    /// Runs `body` if `flag` is absent or set.
    pub fn when(&mut self, flag: Option<Value>, body: impl FnOnce(&mut Self)) {
        match flag.map(|flag| (flag, self.as_int(flag))) {
            Some((_, Some(0))) => {}
            None | Some((_, Some(_))) => body(self),
            Some((flag, None)) => {
                let (then, join) = (self.block(&[]), self.block(&[]));
                self.branch(flag, then, &[], join, &[]);
                self.enter(then);
                body(self);
                self.jump(join, &[]);
                self.enter(join);
            }
        }
    }

    /// What `arm(true)` computes if `flag` is set, and otherwise what `arm(false)` does.
    pub fn either(
        &mut self,
        flag: Value,
        mut arm: impl FnMut(&mut Self, bool) -> Registers,
    ) -> Registers {
        let (yes, no) = (self.block(&[]), self.block(&[]));
        self.branch(flag, yes, &[], no, &[]);
        self.enter(yes);
        let results = arm(self, true);
        let types = self.types_of(&results);
        let join = self.block(&types);
        self.jump(join, &results);
        self.enter(no);
        let results = arm(self, false);
        self.jump(join, &results);
        self.enter(join);
        Registers::from_slice(self.params(join))
    }

    /// A loop that runs at least once. `body` gives the next state, and whether to go on with it.
    pub fn repeat(
        &mut self,
        initial: &[Value],
        body: impl FnOnce(&mut Self, &[Value]) -> (Values, Value),
    ) -> Values {
        let types = self.types_of(initial);
        let (head, exit) = (self.block(&types), self.block(&[]));
        self.jump(head, initial);
        self.enter(head);
        let state = Values::from_slice(self.params(head));
        let (next, again) = body(self, &state);
        self.branch(again, head, &next, exit, &[]);
        self.enter(exit);
        next
    }
}

impl Deref for Emitter {
    type Target = Builder;

    fn deref(&self) -> &Builder {
        &self.builder
    }
}

impl DerefMut for Emitter {
    fn deref_mut(&mut self) -> &mut Builder {
        &mut self.builder
    }
}
