//! Checks that an allocated instruction computes what its step does, and records its result.

use super::state::{Fact, Location, State, Symbol};
use super::{Checker, Fault};
use crate::x64::inst::{Inst, Pinned, Reg, Rm, members};
use crate::x64::opcodes::{
    self as op, Alu, COMMUTES, FMA_132, FMA_213, FMA_231, Form, NO_MEMORY, W,
};

impl Checker<'_> {
    pub(super) fn run_inst(
        &self,
        step: usize,
        selected: &Inst,
        allocated: &Inst,
        state: &mut State,
    ) -> Result<(), Fault> {
        let is_equivalent = if selected.op.form == Form::Fma {
            self.is_same_fma(step, selected, allocated, state)
        } else {
            self.is_same_inst(selected, allocated, state)
                || self.is_add_as_lea(selected, allocated, state)
        };
        if !is_equivalent {
            return Err(Fault::Mismatch { selected: *selected, allocated: *allocated });
        }
        if selected.dst != Reg::NONE {
            self.define(selected.dst, allocated.dst, state)?;
        }
        Ok(())
    }

    pub(super) fn run_pinned(&self, pinned: &Pinned, state: &mut State) -> Result<(), Fault> {
        for &(value, real) in &pinned.inputs {
            if !self.holds(real.into(), value, state) {
                return Err(Fault::MissingInput { value, real });
            }
        }
        for real in members(pinned.all_clobbers()) {
            if real.index() < Reg::REAL {
                state.clobber(Location::register(real));
            }
        }
        if let Some((value, real)) = pinned.output {
            self.define(value, real, state)?;
        }
        Ok(())
    }

    fn define(&self, value: Reg, real: Reg, state: &mut State) -> Result<(), Fault> {
        let is_vector = self.func.virtuals[value.index()].is_vector();
        state.set(self.register(real, is_vector)?, self.whole(value));
        Ok(())
    }

    fn is_same_inst(&self, selected: &Inst, allocated: &Inst, state: &State) -> bool {
        if allocated.op != selected.op || allocated.imm != selected.imm {
            return false;
        }
        if selected.dst == Reg::NONE && allocated.dst != Reg::NONE {
            return false;
        }
        if selected.op.has(NO_MEMORY) && !matches!(allocated.rm, Rm::Reg(_) | Rm::Mask) {
            return false;
        }
        let [first, second, last] = operands(allocated);
        if !self.reads(selected.src[1].into(), second, state) {
            return false;
        }
        let wanted = [selected.src[0].into(), selected.rm];
        if self.reads_both(wanted, [first, last], state) {
            return true;
        }
        selected.op.has(COMMUTES) && self.reads_both(wanted, [last, first], state)
    }

    /// `lea` adds two registers without overwriting either.
    fn is_add_as_lea(&self, selected: &Inst, allocated: &Inst, state: &State) -> bool {
        let Rm::Memory { base, index, scale: 1, offset: 0 } = allocated.rm else { return false };
        let is_wide = selected.op.has(W);
        if selected.op != Alu::Add.with_rm().with_if(is_wide, W)
            || allocated.op != op::LEA.with_if(is_wide, W)
        {
            return false;
        }
        let wanted = [selected.src[0].into(), selected.rm];
        self.reads_both(wanted, [base.into(), index.into()], state)
            || self.reads_both(wanted, [index.into(), base.into()], state)
    }

    /// Any of the three forms will do, with the factors in either order.
    fn is_same_fma(&self, step: usize, selected: &Inst, allocated: &Inst, state: &State) -> bool {
        if op::fma_order(allocated.op, FMA_231) != op::fma_order(selected.op, FMA_231) {
            return false;
        }
        let Some((wanted_factors, wanted_addend)) =
            fma_roles(selected, [selected.src[0].into(), selected.src[1].into(), selected.rm])
        else {
            return false;
        };
        let Some(([a, b], addend)) = fma_roles(allocated, operands(allocated)) else {
            return false;
        };
        let has_addend = match (wanted_addend, addend) {
            (Rm::Memory { .. }, Rm::Reg(real)) => {
                let bytes = selected.op.operand_bytes().expect("an FMA's operand has a size");
                let loaded = Fact { symbol: Symbol::MemoryOperand(step), bytes };
                self.register(real, true).is_ok_and(|location| state.holds(location, loaded))
            }
            _ => self.reads(wanted_addend, addend, state),
        };
        let has_factors = self.reads_both(wanted_factors, [a, b], state)
            || self.reads_both(wanted_factors, [b, a], state);
        has_addend && has_factors
    }

    fn reads_both(&self, wanted: [Rm; 2], actual: [Rm; 2], state: &State) -> bool {
        self.reads(wanted[0], actual[0], state) && self.reads(wanted[1], actual[1], state)
    }

    /// Whether the allocated operand `actual` gives what the selected operand `wanted` does.
    pub(super) fn reads(&self, wanted: Rm, actual: Rm, state: &State) -> bool {
        match wanted {
            Rm::Reg(value) if value.is_virtual() => self.holds(actual, value, state),
            Rm::Memory { base: wanted_base, index: wanted_index, scale, offset } => {
                let Rm::Memory { base, index, .. } = actual else { return false };
                actual == Rm::Memory { base, index, scale, offset }
                    && self.reads(wanted_base.into(), base.into(), state)
                    && self.reads(wanted_index.into(), index.into(), state)
            }
            _ => actual == wanted,
        }
    }

    fn holds(&self, operand: Rm, value: Reg, state: &State) -> bool {
        let wanted = self.whole(value);
        match operand {
            Rm::Reg(real) => {
                let is_vector = self.func.virtuals[value.index()].is_vector();
                self.register(real, is_vector).is_ok_and(|location| state.holds(location, wanted))
            }
            Rm::Spill(owner) => state.holds(Location::slot(self.slot_index(owner)), wanted),
            Rm::Pool(offset) => self.pooled(offset) == wanted.symbol,
            _ => false,
        }
    }
}

/// What the processor reads: a tied operand is the destination, whatever `src[0]` says.
fn operands(allocated: &Inst) -> [Rm; 3] {
    let is_tied = matches!(allocated.op.form, Form::Tied | Form::TiedRm | Form::Fma);
    let first = if is_tied { allocated.dst } else { allocated.src[0] };
    [first.into(), allocated.src[1].into(), allocated.rm]
}

/// The factors and the addend, which the digits of the form name in that order.
fn fma_roles(fma: &Inst, [first, second, third]: [Rm; 3]) -> Option<([Rm; 2], Rm)> {
    match fma.op.byte & 0xF0 {
        FMA_132 => Some(([first, third], second)),
        FMA_213 => Some(([second, first], third)),
        FMA_231 => Some(([second, third], first)),
        _ => None,
    }
}
