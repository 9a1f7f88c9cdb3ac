//! Encodes instructions on real registers.

use super::inst::{Cc, Inst, Reg, Rm};
use super::opcodes::{self, BYTE, Form, GATHERS, L, Opcode, VEX, W};
use crate::image::{Relocation, RelocationKind};

#[derive(Default)]
pub struct Encoder {
    pub code: Vec<u8>,
    pub relocations: Vec<Relocation>,
    /// Displacements to which the distance from the code's start to the pool must be added.
    pub pool_references: Vec<usize>,
}

impl Encoder {
    /// Spill slots must have been replaced by their addresses.
    pub fn inst(&mut self, inst: &Inst) {
        let (op, [first, second]) = (inst.op, inst.src);
        let first_or_digit = if first == Reg::NONE { Reg(op.digit.into()) } else { first };
        let (reg, vvvv, rm) = match op.form {
            Form::Def => (inst.dst, first, inst.rm),
            Form::Tied | Form::Fma => (inst.dst, second, inst.rm),
            Form::Use => (first_or_digit, second, inst.rm),
            Form::DefRm => (first_or_digit, Reg::NONE, Rm::Reg(inst.dst)),
            Form::TiedRm => (Reg(op.digit.into()), Reg::NONE, Rm::Reg(inst.dst)),
            Form::DefVvvv => (Reg(op.digit.into()), inst.dst, inst.rm),
            Form::Short => return self.short(inst),
            Form::StoreFirst => return self.store_first(inst),
        };
        self.opcode(op, number(reg), number(vvvv), rm);
        self.modrm(op, number(reg), rm);
        let has_fourth = op.form == Form::Def && second != Reg::NONE;
        self.immediate(op, if has_fourth { i64::from(number(second)) << 4 } else { inst.imm });
    }

    fn short(&mut self, inst: &Inst) {
        self.opcode(inst.op.plus(number(inst.dst) & 7), 0, 0, Rm::Reg(inst.dst));
        if let Rm::Function(_) = inst.rm {
            self.relative(inst.op, inst.rm);
        }
        self.immediate(inst.op, inst.imm);
    }

    fn store_first(&mut self, inst: &Inst) {
        let plain = opcodes::VMOVUPS_STORE.with_if(inst.op.has(L), L);
        let if_partial = self.short_jump(Some(Cc::L));
        self.inst(&Inst::new(plain).src(inst.src[0]).rm(inst.rm));
        let done = self.short_jump(None);
        self.land(if_partial);
        self.inst(&Inst { op: inst.op.form(Form::Use), ..*inst });
        self.land(done);
    }

    /// Everything up to and including the opcode byte.
    fn opcode(&mut self, op: Opcode, reg: u8, vvvv: u8, rm: Rm) {
        let (base, index) = match rm {
            Rm::Reg(reg) => (number(reg), 0),
            Rm::Memory { base, index, .. } => (number(base), number(index)),
            _ => (0, 0),
        };
        let rxb = (reg >> 3) << 2 | (index >> 3) << 1 | base >> 3;
        let w = u8::from(op.has(W));
        if op.has(VEX) {
            let tail = (!vvvv & 15) << 3 | u8::from(op.has(L)) << 2 | op.prefix;
            if op.map == 1 && w == 0 && rxb & 3 == 0 {
                self.code.extend([0xC5, (!rxb & 4) << 5 | tail]);
            } else {
                self.code.extend([0xC4, (!rxb & 7) << 5 | op.map, w << 7 | tail]);
            }
        } else {
            if op.prefix != 0 {
                self.code.push([0x66, 0xF3, 0xF2][usize::from(op.prefix) - 1]);
            }
            if w | rxb != 0 || op.has(BYTE) {
                self.code.push(0x40 | w << 3 | rxb);
            }
            debug_assert!(op.map <= 1);
            self.code.extend((op.map == 1).then_some(0x0F));
        }
        self.code.push(op.byte);
    }

    fn modrm(&mut self, op: Opcode, reg: u8, rm: Rm) {
        /// In the r/m field "a SIB byte follows"; as an index "none".
        const SIB: u8 = 4;
        /// With mode 0: relative to the next instruction in the r/m field, and none as a base.
        const NO_BASE: u8 = 5;
        let reg = (reg & 7) << 3;
        match rm {
            Rm::Reg(rm) => self.code.push(0xC0 | reg | number(rm) & 7),
            Rm::Memory { base, index, scale, offset } => {
                debug_assert!(index != Reg::RSP && op.has(GATHERS) == index.is_real_vector());
                let low_base = if base == Reg::NONE { NO_BASE } else { number(base) & 7 };
                let (mode, offset_bytes) = match i8::try_from(offset) {
                    _ if base == Reg::NONE => (0x00, 4),
                    Ok(0) if low_base != NO_BASE => (0x00, 0),
                    Ok(_) => (0x40, 1),
                    Err(_) => (0x80, 4),
                };
                if index == Reg::NONE && base != Reg::NONE && low_base != SIB {
                    self.code.push(mode | reg | low_base);
                } else {
                    let index = if index == Reg::NONE { SIB } else { number(index) & 7 };
                    let scale = scale.ilog2() as u8;
                    self.code.extend([mode | reg | SIB, scale << 6 | index << 3 | low_base]);
                }
                self.code.extend_from_slice(&offset.to_le_bytes()[..offset_bytes]);
            }
            _ => {
                self.code.push(reg | NO_BASE);
                self.relative(op, rm);
            }
        }
    }

    /// A displacement from the end of the instruction.
    fn relative(&mut self, op: Opcode, target: Rm) {
        let (at, to_end) = (self.code.len(), 4 + i32::from(op.imm_bytes));
        match target {
            Rm::Pool(offset) => {
                self.pool_references.push(at);
                self.code.extend((offset as i32 - at as i32 - to_end).to_le_bytes());
            }
            Rm::Function(function) => {
                let kind = RelocationKind::Relative32;
                self.relocations.push(Relocation::to_function(at, kind, function, -to_end as i64));
                self.code.extend([0; 4]);
            }
            _ => unreachable!("{op:?} has the operand {target:?}"),
        }
    }

    fn immediate(&mut self, op: Opcode, imm: i64) {
        self.code.extend_from_slice(&imm.to_le_bytes()[..op.imm_bytes.into()]);
    }

    /// Jumps to a place that is already encoded.
    pub fn jump_back(&mut self, condition: Option<Cc>, target: usize) {
        match i8::try_from(target as i64 - self.code.len() as i64 - 2) {
            Ok(distance) => {
                let at = self.short_jump(condition);
                self.code[at] = distance as u8;
            }
            Err(_) => {
                let at = self.long_jump(condition);
                self.add_to_word(at, target as i32);
            }
        }
    }

    /// Jumps to the start of the code, and returns where to add the real target.
    pub fn long_jump(&mut self, condition: Option<Cc>) -> usize {
        match condition {
            Some(cc) => self.code.extend([0x0F, 0x80 + cc.0]),
            None => self.code.push(0xE9),
        }
        let at = self.code.len();
        self.code.extend((-(at as i32) - 4).to_le_bytes());
        at
    }

    pub fn add_to_word(&mut self, at: usize, amount: i32) {
        let word = self.code[at..].first_chunk_mut().expect("a displacement is encoded there");
        *word = (i32::from_le_bytes(*word) + amount).to_le_bytes();
    }

    fn short_jump(&mut self, condition: Option<Cc>) -> usize {
        self.code.extend([condition.map_or(0xEB, |cc| 0x70 + cc.0), 0]);
        self.code.len() - 1
    }

    /// Makes a short jump land here.
    fn land(&mut self, jump: usize) {
        self.code[jump] = (self.code.len() - jump - 1) as u8;
    }

    /// Pads with the fewest no-ops.
    pub fn align(&mut self, alignment: usize) {
        const NOPS: [&[u8]; 8] = [
            &[0x90],
            &[0x66, 0x90],
            &[0x0F, 0x1F, 0x00],
            &[0x0F, 0x1F, 0x40, 0x00],
            &[0x0F, 0x1F, 0x44, 0x00, 0x00],
            &[0x66, 0x0F, 0x1F, 0x44, 0x00, 0x00],
            &[0x0F, 0x1F, 0x80, 0x00, 0x00, 0x00, 0x00],
            &[0x0F, 0x1F, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
        ];
        let end = self.code.len().next_multiple_of(alignment);
        while self.code.len() < end {
            self.code.extend_from_slice(NOPS[(end - self.code.len()).min(NOPS.len()) - 1]);
        }
    }
}

/// A register's number within its class; 0 for none.
fn number(reg: Reg) -> u8 {
    debug_assert!(!reg.is_virtual());
    if reg == Reg::NONE { 0 } else { reg.0 as u8 & 15 }
}

#[cfg(test)]
mod tests {
    use iced_x86::{Decoder, DecoderOptions, Instruction, OpKind, Register};

    use super::*;
    use crate::x64::opcodes::NO_MEMORY;

    fn round_trip(inst: &Inst) -> Instruction {
        let mut encoder = Encoder::default();
        encoder.inst(inst);
        let decoded = Decoder::new(64, &encoder.code, DecoderOptions::NONE).decode();
        assert!(!decoded.is_invalid() && decoded.len() == encoder.code.len(), "{inst:?}");
        decoded
    }

    /// Every opcode decodes as its name says, with the register and the address that it was given.
    #[test]
    fn the_table_agrees_with_a_decoder() {
        for (name, op) in opcodes::ALL.iter().copied().chain(opcodes::all_by_lane()) {
            let index = if op.has(GATHERS) { Reg::vector(9) } else { Reg(9) };
            let rm = match op.form {
                _ if op == opcodes::CALL => Rm::Function(crate::lir::FuncId::from_u32(0)),
                Form::Short | Form::DefRm | Form::TiedRm => Rm::None,
                _ if op.has(NO_MEMORY) => Rm::Reg(Reg(3)),
                _ => Rm::Memory { base: Reg(13), index, scale: 4, offset: -300 },
            };
            let names_register = op.form != Form::Short || op.byte & 7 == 0 && op != opcodes::CALL;
            let dst = if names_register { Reg(10) } else { Reg::NONE };
            let second = if op.has(GATHERS) { Reg(1) } else { Reg::NONE };
            let decoded = round_trip(&Inst { op, dst, src: [Reg::NONE, second], rm, imm: 1 });
            let mnemonic = format!("{:?}", decoded.mnemonic()).to_uppercase();
            assert!(mnemonic.starts_with(name.split('_').next().unwrap()), "{name} is {mnemonic}");
            if names_register && op.form != Form::Use {
                assert_eq!(decoded.op0_register().full_register().number(), 10, "{name}");
            }
            if let Rm::Memory { .. } = rm {
                assert_eq!(
                    (decoded.memory_base(), decoded.memory_displacement32() as i32),
                    (Register::R13, -300)
                );
            }
        }
    }

    #[test]
    fn every_addressing_mode_decodes() {
        let registers = || (0..16).map(Reg).chain([Reg::NONE]);
        let number = |reg: Register| {
            if reg == Register::None { Reg::NONE } else { Reg(reg.number() as u32) }
        };
        for (base, index) in
            registers().flat_map(|base| registers().map(move |index| (base, index)))
        {
            for (op, scale, offset) in
                [(opcodes::MOV, 1, 0), (opcodes::VMOVUPS, 2, -128), (opcodes::VMOVUPS, 8, 128)]
            {
                let scale = if index == Reg::NONE { 1 } else { scale };
                let rm = Rm::Memory { base, index, scale, offset };
                if index == Reg::RSP {
                    continue;
                }
                let decoded = round_trip(&Inst::new(op).dst(Reg(8)).rm(rm));
                let found = Rm::Memory {
                    base: number(decoded.memory_base()),
                    index: number(decoded.memory_index()),
                    scale: decoded.memory_index_scale() as u8,
                    offset: decoded.memory_displacement32() as i32,
                };
                assert_eq!((decoded.op1_kind(), found), (OpKind::Memory, rm));
            }
        }
    }
}
