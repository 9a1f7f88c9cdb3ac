//! Reorders a block whose order needs more vector registers than there are.
//!
//! A list scheduler looks at a window of the instructions still to place. While registers are
//! plentiful it keeps their order, which interleaves independent chains. Once they are scarce it
//! takes whatever adds the fewest live values, so that a tile is walked row by row whichever way it
//! was written. Loads are not scheduled themselves: the first user brings them along.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::lir::{Block, Effect, Function, Value, Values};

const WINDOW: usize = 48;
/// The order is kept while so many registers stay free.
const HEADROOM: i32 = 4;

pub struct Pressure<'a> {
    registers: i32,
    uses: &'a SecondaryMap<Value, u32>,
    nodes: SecondaryMap<Value, Node>,
}

#[derive(Clone, Copy, Default)]
struct Node {
    /// The uses still to come, of a value whose register is freed by the last. Otherwise 0.
    remaining: u32,
    is_pending: bool,
    /// How many writes come before it in the block.
    epoch: u32,
}

/// One attempt at an order.
struct Schedule<'a> {
    func: &'a Function,
    nodes: &'a mut SecondaryMap<Value, Node>,
    order: Vec<Value>,
    live: i32,
    epoch: u32,
}

impl<'u> Pressure<'u> {
    pub fn new(func: &Function, uses: &'u SecondaryMap<Value, u32>, registers: usize) -> Self {
        Pressure { registers: registers as i32, uses, nodes: func.value_table(Node::default()) }
    }

    /// Returns whether the order changed. `is_local` tells values of the same loop from invariants,
    /// which stay live throughout.
    pub fn relieve(
        &mut self,
        func: &mut Function,
        block: Block,
        is_local: impl Fn(Value) -> bool,
    ) -> bool {
        let (insts, registers) = (&func.blocks[block].insts, self.registers);
        if insts.len() <= registers as usize {
            return false;
        }
        let before = self.start(func, insts, &is_local).peak(insts);
        if before <= registers {
            return false;
        }
        let order = self.start(func, insts, &is_local).run(insts, registers);
        let is_better = self.start(func, insts, &is_local).peak(&order) < before;
        if is_better {
            func.blocks[block].insts = order;
        }
        is_better
    }

    fn start<'a>(
        &'a mut self,
        func: &'a Function,
        insts: &[Value],
        is_local: impl Fn(Value) -> bool,
    ) -> Schedule<'a> {
        let operands = || insts.iter().flat_map(|&value| &func.insts[value].args);
        operands().for_each(|&arg| self.nodes[arg] = Node::default());
        let mut epoch = 0;
        for &value in insts {
            let remaining = if needs_register(func, value) { self.uses[value] } else { 0 };
            self.nodes[value] = Node { remaining, is_pending: true, epoch };
            epoch += u32::from(func.insts[value].op.effect() == Effect::Writes);
        }
        // Constants can be operands in memory, but not of every instruction.
        let is_vector_constant =
            |&arg: &Value| func.insts[arg].op.is_constant() && func.ty(arg).is_vector();
        let mut live = i32::from(operands().any(is_vector_constant));
        for &arg in operands() {
            if self.nodes[arg].remaining == 0 && needs_register(func, arg) {
                self.nodes[arg].remaining = if is_local(arg) { self.uses[arg] } else { u32::MAX };
                live += 1;
            }
        }
        let order = Vec::with_capacity(insts.len());
        Schedule { func, nodes: &mut self.nodes, order, live, epoch: 0 }
    }
}

impl Schedule<'_> {
    fn peak(mut self, order: &[Value]) -> i32 {
        order.iter().fold(0, |peak, &value| {
            self.place(value);
            peak.max(self.live)
        })
    }

    fn run(mut self, insts: &[Value], registers: i32) -> Vec<Value> {
        let func = self.func;
        let is_read = |&value: &Value| func.insts[value].op.effect() == Effect::Reads;
        let mut reads = insts.iter().copied().filter(is_read).peekable();
        let mut others = insts.iter().copied().filter(|value| !is_read(value));
        let mut window: SmallVec<[Value; WINDOW]> = others.by_ref().take(WINDOW).collect();
        while !window.is_empty() {
            let value = window.remove(self.choose(&window, registers));
            window.extend(others.next());
            if func.insts[value].op.effect() == Effect::Writes {
                while let Some(read) = reads.next_if(|&read| self.nodes[read].epoch == self.epoch) {
                    self.place(read);
                }
            }
            self.place_with_loads(value);
        }
        reads.for_each(|read| self.place(read));
        self.order
    }

    /// The index in the window of the next instruction. The first can always be placed.
    fn choose(&self, window: &[Value], registers: i32) -> usize {
        if self.live + HEADROOM < registers {
            return 0;
        }
        let ready = window.iter().enumerate().filter(|&(index, &value)| {
            index == 0
                || (self.func.insts[value].op.effect() == Effect::Pure && self.is_ready(value))
        });
        ready.min_by_key(|&(_, &value)| self.cost(value)).map_or(0, |(index, _)| index)
    }

    fn is_ready(&self, value: Value) -> bool {
        self.func.insts[value].args.iter().all(|&arg| {
            let (node, inst) = (self.nodes[arg], &self.func.insts[arg]);
            let can_load = || {
                inst.op.effect() == Effect::Reads
                    && node.epoch == self.epoch
                    && inst.args.iter().all(|&address| !self.nodes[address].is_pending)
            };
            !node.is_pending || can_load()
        })
    }

    /// How many more values are live afterwards; then how far a live operand is from its end.
    fn cost(&self, value: Value) -> (i32, u32) {
        let mut growth = i32::from(self.nodes[value].remaining > 0);
        let mut nearest_end = u32::MAX;
        for node in self.func.insts[value].args.iter().map(|&arg| self.nodes[arg]) {
            growth += i32::from(node.is_pending && node.remaining > 0);
            growth -= i32::from(node.remaining == 1);
            if !node.is_pending && (2..u32::MAX / 2).contains(&node.remaining) {
                nearest_end = nearest_end.min(node.remaining);
            }
        }
        (growth, nearest_end)
    }

    /// Only loads can be pending among the operands, and among theirs.
    fn place_with_loads(&mut self, root: Value) {
        let mut stack = Values::from_slice(&[root]);
        while let Some(&value) = stack.last() {
            match self.func.insts[value].args.iter().find(|&&arg| self.nodes[arg].is_pending) {
                Some(&load) => stack.push(load),
                None => {
                    self.place(value);
                    stack.pop();
                }
            }
        }
    }

    fn place(&mut self, value: Value) {
        if !std::mem::take(&mut self.nodes[value].is_pending) {
            return;
        }
        let inst = &self.func.insts[value];
        for &arg in &inst.args {
            let remaining = &mut self.nodes[arg].remaining;
            self.live -= i32::from(*remaining == 1);
            *remaining = remaining.saturating_sub(1);
        }
        self.live += i32::from(self.nodes[value].remaining > 0);
        self.epoch += u32::from(inst.op.effect() == Effect::Writes);
        self.order.push(value);
    }
}

fn needs_register(func: &Function, value: Value) -> bool {
    let inst = &func.insts[value];
    (inst.ty.is_vector() || inst.ty.is_float()) && !inst.op.is_constant()
}
