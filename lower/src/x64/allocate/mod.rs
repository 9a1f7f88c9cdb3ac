//! Register allocation, in one walk over the blocks.
//!
//! Each instruction takes the registers that it needs, and evicts the value whose next use is
//! furthest away. A live value that is in no register is in its spill slot, or is a constant; either
//! can be a memory operand. A block starts with the registers of its last hot predecessor, and the
//! other edges get moves. At a loop's header the registers are planned for the whole loop, so a loop
//! that fits in them has no spill and no move. The cost is linear.
//!
//! In debug builds, the [`checker`] proves each allocation right.

mod checker;
mod edges;
mod lives;
mod moves;
mod operands;

use std::ops::Range;

use lives::Lives;
use smallvec::SmallVec;

use super::inst::{Inst, Origin, Reg, RegSet, Rm, Selected, Step, members};
use super::opcodes as op;
use crate::lir::flow::Loops;

/// All but the stack pointer.
const GENERAL: RegSet = 0xFFFF & !Reg::RSP.bit();

const IS_CHECKED: bool = cfg!(any(test, debug_assertions));

#[derive(Clone)]
pub struct Allocated {
    pub insts: Vec<Inst>,
    /// For each block, its own instructions and then the moves on each of its edges.
    ranges: Vec<[Range<usize>; 3]>,
    /// Where in `insts` each step is, after the moves that prepare it. Kept only for the checker.
    step_positions: Vec<usize>,
    /// From the stack pointer, by virtual register.
    pub spill_offsets: Vec<u32>,
    /// The LIR's slots and the spill slots.
    pub frame_bytes: u32,
    pub used: RegSet,
    pub has_calls: bool,
}

impl Allocated {
    pub fn body(&self, block: usize) -> &[Inst] {
        &self.insts[self.ranges[block][0].clone()]
    }

    pub fn moves(&self, block: usize, edge: usize) -> &[Inst] {
        &self.insts[self.ranges[block][1 + edge].clone()]
    }
}

pub fn allocate(func: &Selected, loops: &Loops) -> Allocated {
    let mut allocator = Allocator {
        func,
        loops,
        lives: Lives::new(func, loops),
        vectors: ((1 << func.isa.vector_registers) - 1) * Reg::vector(0).bit(),
        state: State::EMPTY,
        places: vec![Reg::NONE; func.virtuals.len()],
        carried: vec![Reg::NONE; func.virtuals.len()],
        loop_registers: vec![0; loops.all.len()],
        exits: Vec::with_capacity(func.blocks.len()),
        headers: vec![State::EMPTY; loops.all.len()],
        arrivals: vec![SmallVec::new(); func.blocks.len()],
        worth: vec![0; func.virtuals.len()],
        block: 0,
        point: 0,
        insts: Vec::with_capacity(func.steps.len() * 3 / 2),
        ranges: vec![Default::default(); func.blocks.len()],
        step_positions: Vec::new(),
        used: 0,
    };
    for block in 0..func.blocks.len() {
        allocator.block(block);
    }
    let Allocator { lives, insts, ranges, step_positions, used, .. } = allocator;
    let (spill_offsets, frame_bytes) = lives.assign_slots(func, &insts);
    let has_calls = insts.iter().any(|inst| inst.op == op::CALL || inst.op == op::CALL_INDIRECT);
    let allocated =
        Allocated { insts, ranges, step_positions, spill_offsets, frame_bytes, used, has_calls };
    if IS_CHECKED && let Err(error) = checker::check(func, &allocated) {
        panic!("wrong register allocation {error}");
    }
    allocated
}

/// What the real registers hold.
#[derive(Clone)]
struct State {
    holders: [Reg; Reg::REAL],
    occupied: RegSet,
    /// The registers whose values exist nowhere else.
    unsaved: RegSet,
}

impl State {
    const EMPTY: State = State { holders: [Reg::NONE; Reg::REAL], occupied: 0, unsaved: 0 };

    fn find(&self, value: Reg) -> Option<Reg> {
        self.holders.iter().position(|&holder| holder == value).map(|real| Reg(real as u32))
    }
}

struct Allocator<'a> {
    func: &'a Selected,
    loops: &'a Loops,
    lives: Lives,
    /// The vector registers that the processor has.
    vectors: RegSet,
    state: State,
    /// The inverse of the state: the real register of each virtual one.
    places: Vec<Reg>,
    /// The real register in which each loop parameter is carried.
    carried: Vec<Reg>,
    /// Those registers, for each loop.
    loop_registers: Vec<RegSet>,
    /// The states at the end of each block so far, and at the start of each loop.
    exits: Vec<State>,
    headers: Vec<State>,
    /// The forward edges into each block: the source, and which of its edges.
    arrivals: Vec<SmallVec<[(u32, u32); 2]>>,
    /// Zeros, between the times that it sums up the uses in a loop.
    worth: Vec<u32>,
    block: usize,
    point: u32,
    insts: Vec<Inst>,
    ranges: Vec<[Range<usize>; 3]>,
    step_positions: Vec<usize>,
    used: RegSet,
}

impl Allocator<'_> {
    fn block(&mut self, index: usize) {
        let func = self.func;
        (self.block, self.point) = (index, lives::start_of(func, index));
        self.enter_block();
        let start = self.insts.len();
        for step in &func.steps[func.blocks[index].steps.clone()] {
            self.point += 1;
            match step {
                Step::Inst(inst) => self.inst(*inst),
                Step::Pinned(pinned) => self.pinned(pinned),
            }
        }
        self.ranges[index][0] = start..self.insts.len();
        self.leave_block();
    }

    /// Notes that the next instruction is the current step's own, and no move.
    fn mark_step(&mut self) {
        if IS_CHECKED {
            self.step_positions.push(self.insts.len());
        }
    }

    fn class(&self, value: Reg) -> RegSet {
        if self.func.virtuals[value.index()].is_vector() { self.vectors } else { GENERAL }
    }

    fn is_computed(&self, value: Reg) -> bool {
        self.func.virtuals[value.index()].origin == Origin::Computed
    }

    fn place(&self, value: Reg) -> Option<Reg> {
        self.places.get(value.index()).copied().filter(|&real| real != Reg::NONE)
    }

    /// Whether nothing after the current point needs the value.
    fn dies(&self, value: Reg) -> bool {
        self.lives.end(value) <= self.point
    }

    fn assign(&mut self, value: Reg, real: Reg, is_unsaved: bool) {
        debug_assert!(self.state.occupied & real.bit() == 0 && self.place(value).is_none());
        self.state.holders[real.index()] = value;
        self.state.occupied |= real.bit();
        self.state.unsaved |= RegSet::from(is_unsaved) << real.0;
        self.places[value.index()] = real;
        self.used |= real.bit();
    }

    /// Empties a register without saving its value.
    fn release(&mut self, real: Reg) {
        let value = std::mem::replace(&mut self.state.holders[real.index()], Reg::NONE);
        self.places[value.index()] = Reg::NONE;
        self.state.occupied &= !real.bit();
        self.state.unsaved &= !real.bit();
    }

    fn evict(&mut self, real: Reg) {
        if self.state.unsaved & real.bit() != 0 {
            let value = self.state.holders[real.index()];
            self.insts.push(self.store(value, real, Rm::Spill(value)));
        }
        self.release(real);
    }

    /// The registers of the current loop's parameters.
    fn carrying(&self) -> RegSet {
        self.loops.around[self.block].map_or(0, |index| self.loop_registers[index])
    }

    /// The best free register among `allowed`.
    fn free_register(&self, allowed: RegSet) -> Option<Reg> {
        /// rax, rcx, rdx and the vector registers 13 to 15, which pinned instructions take.
        const OFTEN_PINNED: RegSet = 0xE000_0007;
        let costs_a_push = Reg::CALLEE_SAVED & !self.used;
        let mut best = allowed & !self.state.occupied;
        for avoided in [self.carrying(), costs_a_push, OFTEN_PINNED] {
            best = if best & !avoided != 0 { best & !avoided } else { best };
        }
        members(best).next()
    }

    /// Among `allowed`, the register whose value is needed last.
    fn victim(&self, allowed: RegSet) -> Option<Reg> {
        members(allowed & self.state.occupied).max_by_key(|real| {
            let value = self.state.holders[real.index()];
            let distance = self.lives.distance(value, self.point, self.loops.nest(self.block));
            // Dropping a value that needs no store is cheaper, so it may be needed sooner.
            if self.state.unsaved & real.bit() == 0 { distance * 2 } else { distance }
        })
    }

    /// An empty register among `allowed`, made so if need be.
    fn take_register(&mut self, allowed: RegSet) -> Reg {
        self.free_register(allowed).unwrap_or_else(|| {
            let victim = self.victim(allowed).expect("no instruction needs every register");
            self.evict(victim);
            victim
        })
    }
}
