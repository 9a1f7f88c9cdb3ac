//! Copies values between registers and memory, without touching the flags.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Allocator;
use crate::x64::inst::{Inst, Origin, Reg, Rm};
use crate::x64::opcodes::{self as op, W};

/// Two spill slots, under the names of real registers: one breaks a cycle of moves, and the other
/// frees a register for a move from memory to memory.
pub const SCRATCH_SLOTS: [Reg; 2] = [Reg(0), Reg(1)];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    Real(Reg),
    /// A virtual register's spill slot or, for a constant, its definition.
    Home(Reg),
}

#[derive(Clone, Copy)]
pub struct Move {
    /// Gives the size.
    pub value: Reg,
    pub from: Place,
    pub to: Place,
}

impl Allocator<'_> {
    /// A value outside the registers as a memory operand.
    pub(super) fn home(&self, value: Reg) -> Option<Rm> {
        match self.func.virtuals[value.index()].origin {
            Origin::Computed => Some(Rm::Spill(value)),
            Origin::Pool(offset) | Origin::Zeros(offset) => Some(Rm::Pool(offset)),
            Origin::Int(_) | Origin::Frame(_) => None,
        }
    }

    pub(super) fn fetch(&self, to: Reg, value: Reg, from: Place) -> Inst {
        let bytes = self.func.virtuals[value.index()].bytes.into();
        let copy = Inst::new(if bytes == 8 { op::MOV.with(W) } else { op::VMOVUPS.bytes(bytes) });
        let inst = match from {
            Place::Real(real) => copy.rm(real),
            Place::Home(home) => match self.func.virtuals[home.index()].origin {
                Origin::Computed => copy.rm(Rm::Spill(home)),
                Origin::Pool(offset) => copy.rm(Rm::Pool(offset)),
                Origin::Zeros(_) => Inst::new(op::VXORPS).src(to).rm(to),
                Origin::Frame(offset) => Inst::new(op::LEA.with(W)).rm(Rm::at(Reg::RSP, offset)),
                Origin::Int(int) if u32::try_from(int).is_ok() => Inst::new(op::MOV_U32).imm(int),
                Origin::Int(int) if i32::try_from(int).is_ok() => Inst::new(op::MOV_I32).imm(int),
                Origin::Int(int) => Inst::new(op::MOV_I64).imm(int),
            },
        };
        inst.dst(to)
    }

    pub(super) fn store(&self, value: Reg, from: Reg, to: Rm) -> Inst {
        let op = match self.func.virtuals[value.index()].bytes {
            8 => op::MOV_STORE.with(W),
            bytes => op::VMOVUPS_STORE.bytes(bytes.into()),
        };
        Inst::new(op).src(from).rm(to)
    }

    /// Makes moves as if all at once. No two have the same destination.
    pub(super) fn parallel_move(&mut self, moves: &mut SmallVec<[Move; 8]>) {
        moves.retain(|step| step.from != step.to);
        if moves.is_empty() {
            return;
        }
        let mut places =
            Places { registers: [Pending::default(); Reg::REAL], homes: FxHashMap::default() };
        for (index, step) in moves.iter().enumerate() {
            places.of(step.from).readers += 1;
            places.of(step.to).writer = Some(index as u32);
        }
        for step in moves.iter() {
            self.fill(step.to, moves, &mut places);
        }
        // Only cycles are left, in which every place has one reader.
        for index in 0..moves.len() {
            let step = moves[index];
            if places.of(step.to).writer.is_some() {
                let scratch = Place::Home(SCRATCH_SLOTS[0]);
                self.single_move(Move { to: scratch, ..step });
                places.of(step.from).readers -= 1;
                places.of(scratch).readers += 1;
                moves[index].from = scratch;
                self.fill(step.from, moves, &mut places);
            }
        }
    }

    /// Makes the move into `place` if nothing is left to read it, and then the moves that this frees.
    fn fill(&mut self, mut place: Place, moves: &[Move], places: &mut Places) {
        while let Pending { readers: 0, writer: Some(index) } = *places.of(place) {
            let step = moves[index as usize];
            self.single_move(step);
            places.of(place).writer = None;
            place = step.from;
            places.of(place).readers -= 1;
        }
    }

    fn single_move(&mut self, Move { value, from, to }: Move) {
        match (from, to) {
            (_, Place::Real(real)) => self.insts.push(self.fetch(real, value, from)),
            (Place::Real(real), Place::Home(home)) => {
                self.insts.push(self.store(value, real, Rm::Spill(home)));
            }
            (Place::Home(_), Place::Home(home)) => {
                let (borrowed, save, restore) = if self.func.virtuals[value.index()].is_vector() {
                    let bytes = self.func.isa.vector_bytes;
                    (Reg::vector(0), op::VMOVUPS_STORE.bytes(bytes), op::VMOVUPS.bytes(bytes))
                } else {
                    (Reg::RAX, op::MOV_STORE.with(W), op::MOV.with(W))
                };
                let scratch = Rm::Spill(SCRATCH_SLOTS[1]);
                self.insts.extend([
                    Inst::new(save).src(borrowed).rm(scratch),
                    self.fetch(borrowed, value, from),
                    self.store(value, borrowed, Rm::Spill(home)),
                    Inst::new(restore).dst(borrowed).rm(scratch),
                ]);
            }
        }
    }
}

/// How many moves that are not made yet read a place, and which one writes it.
#[derive(Clone, Copy, Default)]
struct Pending {
    readers: u32,
    writer: Option<u32>,
}

struct Places {
    registers: [Pending; Reg::REAL],
    homes: FxHashMap<Reg, Pending>,
}

impl Places {
    fn of(&mut self, place: Place) -> &mut Pending {
        match place {
            Place::Real(real) => &mut self.registers[real.index()],
            Place::Home(value) => self.homes.entry(value).or_default(),
        }
    }
}
