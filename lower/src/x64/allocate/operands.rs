//! Gives registers to the operands of one instruction.

use smallvec::SmallVec;

use super::Allocator;
use super::lives::exit_of;
use super::moves::{Move, Place};
use crate::x64::inst::{Inst, Origin, Pinned, Reg, RegSet, Rm, members};
use crate::x64::opcodes::{
    self as op, Alu, COMMUTES, FMA_132, FMA_213, FMA_231, Form, NO_MEMORY, W,
};

impl Allocator<'_> {
    pub(super) fn inst(&mut self, mut inst: Inst) {
        if inst.op.form == Form::Fma {
            inst = self.arrange_fma(inst);
        } else if inst.op.has(COMMUTES) {
            inst = self.arrange_commutative(inst);
        }
        let original = inst;
        let is_tied = matches!(inst.op.form, Form::Tied | Form::TiedRm | Form::Fma);
        let places = inst.uses().filter_map(|value| self.place(value));
        let present = places.fold(0, |set, real| set | real.bit());
        let mut busy = present;
        for source in &mut inst.src[usize::from(is_tied)..] {
            *source = self.in_register(*source, &mut busy);
        }
        inst.rm = self.real_operand(inst.rm, inst.op.has(NO_MEMORY), &mut busy);
        if is_tied {
            inst.dst = self.tie(&mut inst, busy);
            inst.src[0] = if inst.op.form == Form::Def { inst.src[0] } else { inst.dst };
        }

        let mut freed = 0;
        for value in original.uses() {
            if let Some(real) = self.place(value).filter(|_| self.dies(value)) {
                self.release(real);
                freed |= real.bit();
            }
        }
        let has_result = original.dst != Reg::NONE;
        if has_result && !is_tied {
            inst.dst = self.result_register(original.dst, freed, busy & !present);
        }
        self.mark_step();
        self.insts.push(inst);
        if has_result {
            self.define(original.dst, inst.dst);
        }
    }

    /// Puts first the operand that is cheapest to overwrite, or else one that is in a register.
    fn arrange_commutative(&self, inst: Inst) -> Inst {
        let (first, Rm::Reg(second)) = (inst.src[0], inst.rm) else { return inst };
        let rank = |value| match inst.op.form {
            Form::Tied => self.fitness_as_result(value, inst.dst),
            _ => self.place(value).is_some().into(),
        };
        if rank(second) > rank(first) {
            Inst { src: [second, inst.src[1]], rm: first.into(), ..inst }
        } else {
            inst
        }
    }

    /// Picks the form that overwrites the fittest operand and reads at most one from memory.
    fn arrange_fma(&self, inst: Inst) -> Inst {
        let [first, second] = inst.src.map(Rm::Reg);
        let is_213 = op::is_fma_213(inst.op);
        let [a, b, addend] =
            if is_213 { [first, second, inst.rm] } else { [second, inst.rm, first] };
        let fitness = |operand| match operand {
            Rm::Reg(value) => Some(self.fitness_as_result(value, inst.dst)),
            _ => None,
        };
        let wants_memory = |operand| match operand {
            Rm::Reg(value) => self.place(value).is_none().into(),
            _ => 2,
        };
        let (a, b) = if fitness(b) > fitness(a) { (b, a) } else { (a, b) };
        let (order, tied, other, last) = if fitness(addend) >= fitness(a) {
            let (other, last) = if wants_memory(a) > wants_memory(b) { (b, a) } else { (a, b) };
            (FMA_231, addend, other, last)
        } else if wants_memory(b) > wants_memory(addend) {
            (FMA_132, a, addend, b)
        } else {
            (FMA_213, a, b, addend)
        };
        let (Rm::Reg(tied), Rm::Reg(other)) = (tied, other) else { unreachable!("one is memory") };
        Inst { op: op::fma_order(inst.op, order), src: [tied, other], rm: last, ..inst }
    }

    /// How cheaply `result` can take the place of an operand.
    fn fitness_as_result(&self, operand: Reg, result: Reg) -> u8 {
        match self.place(operand) {
            Some(_) if !self.dies(operand) => 0,
            None => 1,
            Some(real) if Some(real) == self.carrier(result) => 4,
            Some(real) if self.carrying() & real.bit() != 0 => 3,
            Some(_) => 2,
        }
    }

    /// The register in which a value will go round its loop.
    fn carrier(&self, value: Reg) -> Option<Reg> {
        let real = self.carried[self.lives.passed_to(value)?.index()];
        (real != Reg::NONE).then_some(real)
    }

    fn in_register(&mut self, value: Reg, busy: &mut RegSet) -> Reg {
        if !value.is_virtual() {
            return value;
        }
        self.place(value).unwrap_or_else(|| {
            let real = self.take_register(self.class(value) & !*busy);
            self.insts.push(self.fetch(real, value, Place::Home(value)));
            self.assign(value, real, false);
            *busy |= real.bit();
            real
        })
    }

    fn real_operand(&mut self, operand: Rm, needs_register: bool, busy: &mut RegSet) -> Rm {
        match operand {
            Rm::Reg(value) => match self.home(value) {
                Some(home) if !needs_register && self.place(value).is_none() => home,
                _ => self.in_register(value, busy).into(),
            },
            Rm::Memory { base, index, scale, offset } => {
                let [base, index] = [base, index].map(|value| self.in_register(value, busy));
                Rm::Memory { base, index, scale, offset }
            }
            _ => operand,
        }
    }

    /// Returns a register that holds the first source and may be overwritten.
    fn tie(&mut self, inst: &mut Inst, busy: RegSet) -> Reg {
        let (source, from) = (inst.src[0], self.place(inst.src[0]));
        if let Some(real) = from.filter(|_| self.dies(source)) {
            return real;
        }
        let allowed = self.class(source) & !busy;
        let carrier =
            self.carrier(inst.dst).and_then(|real| self.free_register(allowed & real.bit()));
        let real = carrier.unwrap_or_else(|| self.take_register(allowed));
        match (from, inst.rm) {
            (Some(base), Rm::Reg(index)) if inst.op.with(W) == Alu::Add.with_rm().with(W) => {
                let sum = Rm::Memory { base, index, scale: 1, offset: 0 };
                *inst = Inst::new(op::LEA.with_if(inst.op.has(W), W)).rm(sum);
            }
            // Loading the addend costs no more than absorbing it, and saves copying a factor.
            (Some(factor), addend @ Rm::Memory { .. }) if op::is_fma_213(inst.op) => {
                self.insts.push(Inst::new(op::fma_operand_load(inst.op)).dst(real).rm(addend));
                *inst = Inst { op: op::fma_order(inst.op, FMA_231), ..inst.rm(factor) };
            }
            _ => {
                let is_zeros =
                    matches!(self.func.virtuals[source.index()].origin, Origin::Zeros(_));
                let from = from.filter(|_| !is_zeros).map_or(Place::Home(source), Place::Real);
                self.insts.push(self.fetch(real, source, from));
            }
        }
        real
    }

    /// `freed` are the registers of the operands that have just died, and `fetched` of those that
    /// were loaded for this instruction, which are the cheapest to give up.
    fn result_register(&mut self, result: Reg, freed: RegSet, fetched: RegSet) -> Reg {
        let class = self.class(result);
        let carrier = self.carrier(result).map_or(0, Reg::bit);
        // A chain that starts at a loop parameter stays in its register, to end where it began.
        let preferred = [carrier, freed & self.carrying(), freed];
        let free = preferred.into_iter().find_map(|set| self.free_register(set & class));
        let expendable = if fetched & class != 0 { fetched & class } else { class };
        free.or(self.free_register(class)).unwrap_or_else(|| self.take_register(expendable))
    }

    fn define(&mut self, result: Reg, real: Reg) {
        self.assign(result, real, true);
        if self.dies(result) {
            self.release(real);
        } else if self.lives.only_goes_round(result, exit_of(self.func, self.block))
            && self.carrier(result).is_none()
        {
            self.evict(real);
        }
    }

    pub(super) fn pinned(&mut self, pinned: &Pinned) {
        let clobbers = pinned.all_clobbers();
        let mut moves: SmallVec<[Move; 8]> = SmallVec::new();
        for &(value, real) in &pinned.inputs {
            let from = self.place(value).map_or(Place::Home(value), Place::Real);
            moves.push(Move { value, from, to: Place::Real(real) });
        }
        // What lives on is moved or saved; the old registers keep their contents for the inputs.
        for real in members(clobbers & self.state.occupied) {
            let value = self.state.holders[real.index()];
            let refuge = self.free_register(self.class(value) & !clobbers);
            match refuge.filter(|_| self.is_computed(value)) {
                _ if self.dies(value) => self.release(real),
                Some(refuge) => {
                    let is_unsaved = self.state.unsaved & real.bit() != 0;
                    self.insts.push(self.fetch(refuge, value, Place::Real(real)));
                    self.release(real);
                    self.assign(value, refuge, is_unsaved);
                }
                None => self.evict(real),
            }
        }
        self.parallel_move(&mut moves);
        self.mark_step();
        self.insts.extend_from_slice(&pinned.body);
        for &(value, _) in &pinned.inputs {
            if let Some(real) = self.place(value).filter(|_| self.dies(value)) {
                self.release(real);
            }
        }
        if let Some((result, real)) = pinned.output {
            self.define(result, real);
        }
    }
}
