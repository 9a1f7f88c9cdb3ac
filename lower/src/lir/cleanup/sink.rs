//! Delays loads, cheap reshaping and address arithmetic until their first use in the block.
//!
//! Legalization emits all the loads of a tile before its arithmetic, which would overflow the
//! registers. Sinking also puts a load beside the instruction that can absorb it, and a counter's
//! step after the last use of its old value.

use cranelift_entity::SecondaryMap;

use crate::lir::{Block, Effect, Function, Inst, Op, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// Placed already, or in another block.
    Available,
    /// Placed in this block, and derived from a load or a vector.
    Placed,
    Waiting,
}

pub struct Sinker<'a> {
    uses: &'a SecondaryMap<Value, u32>,
    states: SecondaryMap<Value, State>,
    /// The reads since the last write.
    reads: Vec<Value>,
    stack: Vec<Value>,
    order: Vec<Value>,
}

impl<'a> Sinker<'a> {
    pub fn new(func: &Function, uses: &'a SecondaryMap<Value, u32>) -> Self {
        let states = func.value_table(State::Available);
        Sinker { uses, states, reads: Vec::new(), stack: Vec::new(), order: Vec::new() }
    }

    pub fn sink(&mut self, func: &mut Function, block: Block) {
        let insts = &func.blocks[block].insts;
        for &value in insts {
            let inst = &func.insts[value];
            let is_delayed = self.is_delayed(func, inst);
            self.states[value] = State::Waiting;
            match inst.op.effect() {
                Effect::Reads => self.reads.push(value),
                Effect::Writes if !inst.op.is_hint() => self.place_reads(func),
                _ => {}
            }
            if !is_delayed {
                self.place(func, value);
            }
        }
        // Loads come before the steps of the counters that they use.
        self.place_reads(func);
        insts.iter().for_each(|&value| self.place(func, value));
        insts.iter().for_each(|&value| self.states[value] = State::Available);
        func.blocks[block].insts.clone_from(&self.order);
        self.order.clear();
    }

    fn is_delayed(&self, func: &Function, inst: &Inst) -> bool {
        match inst.op {
            op if op.effect() != Effect::Pure => op.effect() == Effect::Reads,
            Op::Convert(_) | Op::Bitcast | Op::Splat | Op::Resize | Op::UpperHalf => true,
            Op::Shuffle(_) => inst.args[0] == inst.args[1],
            _ => inst.args.iter().all(|&arg| {
                // What is loaded for one use is data, not a pointer or a stride.
                let is_data = func.insts[arg].op.effect() != Effect::Pure && self.uses[arg] == 1;
                func.ty(arg).is_scalar_int() && !is_data && self.states[arg] != State::Placed
            }),
        }
    }

    fn place_reads(&mut self, func: &Function) {
        (0..self.reads.len()).for_each(|index| self.place(func, self.reads[index]));
        self.reads.clear();
    }

    /// Places a value, after those of its operands that are still waiting.
    fn place(&mut self, func: &Function, root: Value) {
        if self.states[root] != State::Waiting {
            return;
        }
        self.stack.push(root);
        while let Some(&value) = self.stack.last() {
            let mut args = func.insts[value].args.iter();
            match args.find(|&&arg| self.states[arg] == State::Waiting) {
                Some(&arg) => self.stack.push(arg),
                None => {
                    self.states[value] = State::Available;
                    self.order.extend(self.stack.pop());
                }
            }
        }
        self.states[root] = State::Placed;
    }
}
