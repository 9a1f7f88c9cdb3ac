//! Runs the instructions that the allocator adds: copies, spills, reloads and rematerializations.

use super::state::{Fact, Location, State, Symbol};
use super::{Checker, Fault};
use crate::x64::inst::{Inst, Reg, Rm, Step};
use crate::x64::opcodes::{self as op, Form, VEX, W};

/// What an instruction does, as the processor sees it.
enum Move {
    /// To `dst`, from the r/m operand.
    Load { bytes: usize },
    /// To the r/m operand, from `src[0]`.
    Store { bytes: usize },
    /// To `dst`.
    Constant(Symbol),
}

fn decode(inst: &Inst) -> Option<Move> {
    let vector_bytes = inst.op.vector_bytes();
    match (inst.src, inst.rm) {
        ([Reg::NONE, Reg::NONE], Rm::None) => match inst.op {
            op::MOV_U32 => Some(Move::Constant(Symbol::Int((inst.imm as u32).into()))),
            op::MOV_I32 => Some(Move::Constant(Symbol::Int((inst.imm as i32).into()))),
            op::MOV_I64 => Some(Move::Constant(Symbol::Int(inst.imm))),
            _ => None,
        },
        ([Reg::NONE, Reg::NONE], Rm::Memory { base: Reg::RSP, index: Reg::NONE, offset, .. })
            if inst.op == op::LEA.with(W) =>
        {
            Some(Move::Constant(Symbol::Frame(offset)))
        }
        ([Reg::NONE, Reg::NONE], rm) => match (inst.op, rm) {
            (op::VMOVSS_LOAD, Rm::Memory { .. }) => Some(Move::Load { bytes: 4 }),
            (op::VMOVSD_LOAD, Rm::Memory { .. }) => Some(Move::Load { bytes: 8 }),
            _ if inst.op == op::MOV.with(W) => Some(Move::Load { bytes: 8 }),
            _ if inst.op == op::VMOVUPS.bytes(vector_bytes) => {
                Some(Move::Load { bytes: vector_bytes })
            }
            _ => None,
        },
        ([source, Reg::NONE], rm) => match inst.op {
            op::VXORPS if rm == Rm::Reg(source) => Some(Move::Constant(Symbol::Zeros)),
            _ if inst.op == op::MOV_STORE.with(W) => Some(Move::Store { bytes: 8 }),
            _ if inst.op == op::VMOVUPS_STORE.bytes(vector_bytes) => {
                Some(Move::Store { bytes: vector_bytes })
            }
            _ => None,
        },
        _ => None,
    }
}

impl Checker<'_> {
    /// `next_step` is the step that follows them in their block.
    pub(super) fn run_moves(
        &self,
        moves: &[Inst],
        next_step: Option<usize>,
        state: &mut State,
    ) -> Result<(), Fault> {
        for inst in moves {
            match decode(inst).ok_or(Fault::Stray(*inst))? {
                Move::Load { bytes } => self.run_load(inst, bytes, next_step, state)?,
                Move::Store { bytes } => self.run_store(inst, bytes, state)?,
                Move::Constant(symbol) => {
                    let is_vector = inst.op.has(VEX);
                    // Even the shortest `vxorps` clears a whole register.
                    let bytes = if is_vector { self.func.isa.vector_bytes } else { 8 };
                    state.set(self.register(inst.dst, is_vector)?, Fact { symbol, bytes });
                }
            }
        }
        Ok(())
    }

    fn run_load(
        &self,
        load: &Inst,
        bytes: usize,
        next_step: Option<usize>,
        state: &mut State,
    ) -> Result<(), Fault> {
        let is_vector = load.op.has(VEX);
        let to = self.register(load.dst, is_vector)?;
        match (load.rm, next_step) {
            (Rm::Reg(from), _) => state.copy(self.register(from, is_vector)?, to, bytes),
            (Rm::Spill(value), _) => state.copy(Location::slot(self.slot_index(value)), to, bytes),
            (Rm::Pool(offset), _) => state.set(to, Fact { symbol: self.pooled(offset), bytes }),
            (Rm::Memory { .. }, Some(step)) if self.loads_operand_of(step, load, state) => {
                state.set(to, Fact { symbol: Symbol::MemoryOperand(step), bytes });
            }
            _ => return Err(Fault::Stray(*load)),
        }
        Ok(())
    }

    /// An FMA's memory operand may be loaded just ahead of it, but not a byte more.
    fn loads_operand_of(&self, step: usize, load: &Inst, state: &State) -> bool {
        let Step::Inst(fma) = &self.func.steps[step] else { return false };
        fma.op.form == Form::Fma
            && fma.op.operand_bytes() == load.op.operand_bytes()
            && self.reads(fma.rm, load.rm, state)
    }

    fn run_store(&self, store: &Inst, bytes: usize, state: &mut State) -> Result<(), Fault> {
        let Rm::Spill(value) = store.rm else { return Err(Fault::Stray(*store)) };
        let from = self.register(store.src[0], store.op.has(VEX))?;
        let index = self.slot_index(value);
        let start = self.slots[index];
        let next_start = self.slots.get(index + 1).copied().unwrap_or(u32::MAX);
        let limit = next_start.min(self.allocated.frame_bytes);
        if start < self.func.slot_bytes || start + bytes as u32 > limit {
            return Err(Fault::BadSlot(start));
        }
        state.copy(from, Location::slot(index), bytes);
        Ok(())
    }
}
