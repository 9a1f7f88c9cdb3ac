//! Proves an allocation right for all inputs, by running it on symbols. The idea is regalloc2's.
//!
//! Each register and spill slot holds a set of symbols: the virtual registers and constants that it
//! is known to equal. A move copies a set, a step needs its operands in the sets that it reads, an
//! edge gives each argument its parameter's name, and a join keeps what all of its edges agree on.
//!
//! ```text
//! selected             allocated                afterwards
//! v1 = load [v0]       mov rax, [rdi]           rax: v1
//!                      mov [slot], rax          rax: v1    slot: v1
//! v2 = call f          call f                   rax: v2    slot: v1
//! v3 = add v2, v1      add rax, [slot]          rax: v3    slot: v1
//! jump block1(v3)      mov rbx, rax             rax: v3 v4    rbx: v3 v4    slot: v1
//! block1(v4):
//! ```
//!
//! The checker uses none of the allocator's liveness or bookkeeping. It reads the finished
//! instructions and the offsets of the slots, and is told only where each step is. Everything
//! between two steps must decode as a move, which also shows that the flags and `k1` survive.

mod moves;
mod state;
mod steps;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::fmt;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Allocated;
use crate::x64::inst::{Edge, Inst, Origin, Reg, Rm, Selected, Step};
use state::{Fact, Location, State, Symbol};

#[derive(Debug, PartialEq)]
pub struct Error {
    block: usize,
    fault: Fault,
}

#[derive(Debug, PartialEq)]
enum Fault {
    /// The instruction has another opcode than its step, or reads other values.
    Mismatch { selected: Inst, allocated: Inst },
    /// An input of a pinned step is not in its register.
    MissingInput { value: Reg, real: Reg },
    /// The instructions of a step are not where they should be.
    MissingStep(usize),
    /// The instruction belongs to no step, and is no move that may stand there.
    Stray(Inst),
    /// The register is reserved, absent, of the other class, or the caller's and never saved.
    BadRegister(Reg),
    /// A store to the spill slot at this offset reaches other parts of the frame.
    BadSlot(u32),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "in block {}: {:?}", self.block, self.fault)
    }
}

pub fn check(func: &Selected, allocated: &Allocated) -> Result<(), Error> {
    let checker = Checker::new(func, allocated);
    let mut entries = vec![None; func.blocks.len()];
    entries[0] = Some(checker.initial_state());
    // States only shrink, so a fault that shows before the fixpoint is one at the fixpoint too.
    let mut worklist = BTreeSet::from([0]);
    while let Some(block) = worklist.pop_first() {
        let mut exit = entries[block].clone().expect("a block is listed once it is reached");
        checker.run_block(block, &mut exit).map_err(|fault| Error { block, fault })?;
        for (index, edge) in func.blocks[block].edges.iter().enumerate() {
            let mut state = exit.clone();
            let moves = allocated.moves(block, index);
            checker.run_moves(moves, None, &mut state).map_err(|fault| Error { block, fault })?;
            checker.bind_params(edge, &mut state);
            let has_changed = match &mut entries[edge.to] {
                Some(entry) => entry.meet(&state),
                unreached => {
                    *unreached = Some(state);
                    true
                }
            };
            if has_changed {
                worklist.insert(edge.to);
            }
        }
    }
    Ok(())
}

struct Checker<'a> {
    func: &'a Selected,
    allocated: &'a Allocated,
    /// The offsets of the spill slots, ascending. Values that share an offset share a location.
    slots: Vec<u32>,
}

impl<'a> Checker<'a> {
    fn new(func: &'a Selected, allocated: &'a Allocated) -> Checker<'a> {
        let mut slots = Vec::new();
        for inst in &allocated.insts {
            if let Rm::Spill(value) = inst.rm {
                slots.push(allocated.spill_offsets[value.index()]);
            }
        }
        slots.sort_unstable();
        slots.dedup();
        Checker { func, allocated, slots }
    }

    fn initial_state(&self) -> State {
        let mut state = State::new(self.slots.len());
        for (&param, &real) in self.func.blocks[0].params.iter().zip(&self.func.arguments) {
            state.set(Location::register(real), self.whole(param));
        }
        state
    }

    fn run_block(&self, index: usize, state: &mut State) -> Result<(), Fault> {
        let block = &self.func.blocks[index];
        let body = &self.allocated.ranges[index][0];
        let insts = &self.allocated.insts[..body.end];
        let mut next = body.start;
        for step in block.steps.clone() {
            let position = self.allocated.step_positions[step];
            let moves = insts.get(next..position).ok_or(Fault::MissingStep(step))?;
            self.run_moves(moves, Some(step), state)?;
            match &self.func.steps[step] {
                Step::Inst(selected) => {
                    let allocated = insts.get(position).ok_or(Fault::MissingStep(step))?;
                    self.run_inst(step, selected, allocated, state)?;
                    next = position + 1;
                }
                Step::Pinned(pinned) => {
                    if !insts[position..].starts_with(&pinned.body) {
                        return Err(Fault::MissingStep(step));
                    }
                    self.run_pinned(pinned, state)?;
                    next = position + pinned.body.len();
                }
            }
        }
        // The last step of a return has put the result in place.
        if block.edges.is_empty() && next < insts.len() {
            return Err(Fault::Stray(insts[next]));
        }
        self.run_moves(&insts[next..], None, state)
    }

    /// All at once, each parameter forgets its last value and takes that of its argument.
    ///
    /// An instruction's result needs no such forgetting: the first path to reach the instruction
    /// knows nothing of it, so the joins on the way have dropped the previous iteration's.
    fn bind_params(&self, edge: &Edge, state: &mut State) {
        let params = &self.func.blocks[edge.to].params;
        if params.is_empty() {
            return;
        }
        let mut stale = FxHashSet::default();
        let mut bindings = FxHashMap::<Symbol, Vec<(usize, Fact)>>::default();
        for (&param, &arg) in params.iter().zip(&edge.args) {
            let param = self.whole(param);
            let arg = self.whole(arg);
            stale.insert(param.symbol);
            // Resizing is no instruction, so the two may differ in width.
            let needed = arg.bytes.min(param.bytes);
            bindings.entry(arg.symbol).or_default().push((needed, param));
        }
        state.rewrite(|fact, facts| {
            if !stale.contains(&fact.symbol) {
                facts.push(fact);
            }
            for &(needed, param) in bindings.get(&fact.symbol).into_iter().flatten() {
                if fact.bytes >= needed {
                    facts.push(param);
                }
            }
        });
    }

    /// What is true of a location that holds all of a virtual register.
    fn whole(&self, value: Reg) -> Fact {
        let data = self.func.virtuals[value.index()];
        let symbol = match data.origin {
            Origin::Computed => Symbol::Virtual(value),
            Origin::Int(int) => Symbol::Int(int),
            Origin::Frame(offset) => Symbol::Frame(offset),
            Origin::Pool(offset) | Origin::Zeros(offset) => self.pooled(offset),
        };
        Fact { symbol, bytes: data.bytes.into() }
    }

    fn pooled(&self, offset: u32) -> Symbol {
        let entry = &self.func.pool[offset as usize..][..self.func.isa.vector_bytes];
        if entry.iter().all(|&byte| byte == 0) { Symbol::Zeros } else { Symbol::Pool(offset) }
    }

    /// A register that may hold a value of this class.
    fn register(&self, real: Reg, is_vector: bool) -> Result<Location, Fault> {
        let is_usable = if is_vector {
            real.is_real_vector() && real.0 < Reg::vector(self.func.isa.vector_registers as u32).0
        } else {
            let unsaved = Reg::CALLEE_SAVED & !self.allocated.used;
            real.0 < Reg::vector(0).0 && real != Reg::RSP && unsaved & real.bit() == 0
        };
        if is_usable { Ok(Location::register(real)) } else { Err(Fault::BadRegister(real)) }
    }

    /// The index in `slots` of a value's spill slot.
    fn slot_index(&self, value: Reg) -> usize {
        let offset = self.allocated.spill_offsets[value.index()];
        self.slots.binary_search(&offset).expect("every slot in the code is listed")
    }
}
