//! Encodes instructions on real registers.

#[cfg(test)]
mod tests;

use super::inst::{Cc, Inst, Reg, Rm};
use super::opcodes::{self, BYTE, EVEX, Form, GATHERS, MASKED, Opcode, QUADS, VEX, W, ZEROES};
use crate::image::{Relocation, RelocationKind};

/// The number of `k1`.
const MASK: u8 = 1;

#[derive(Default)]
pub struct Encoder {
    /// Whether an instruction that has both encodings gets the one of AVX-512.
    pub prefers_evex: bool,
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
            Form::DefMask => (Reg(MASK.into()), first, inst.rm),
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
        let plain = opcodes::VMOVUPS_STORE.bytes(inst.op.vector_bytes());
        let if_partial = self.short_jump(Some(Cc::L));
        self.inst(&Inst::new(plain).src(inst.src[0]).rm(inst.rm));
        let done = self.short_jump(None);
        self.land(if_partial);
        self.inst(&Inst { op: inst.op.form(Form::Use), ..*inst });
        self.land(done);
    }

    fn is_evex(&self, op: Opcode) -> bool {
        self.prefers_evex && op.has(EVEX)
    }

    /// An offset as a displacement of one byte.
    fn short_displacement(&self, op: Opcode, offset: i32) -> Option<i8> {
        let unit = if self.is_evex(op) && offset != 0 { op.operand_bytes()? as i32 } else { 1 };
        i8::try_from(offset / unit).ok().filter(|_| offset % unit == 0)
    }

    /// Everything up to and including the opcode byte.
    fn opcode(&mut self, op: Opcode, reg: u8, vvvv: u8, rm: Rm) {
        let (base, index) = match rm {
            // The fifth bit of a register goes where the fourth of an index would.
            Rm::Reg(reg) => (number(reg) & 15, number(reg) >> 4 << 3),
            Rm::Memory { base, index, .. } => (number(base), number(index)),
            _ => (0, 0),
        };
        debug_assert!(index < 16, "the index of a gather is pinned to a low register");
        let rxb = (reg >> 3 & 1) << 2 | (index >> 3) << 1 | base >> 3;
        let w = u8::from(op.has(W));
        if self.is_evex(op) {
            let [w, zeroes, masked] = [W | QUADS, ZEROES, MASKED].map(|f| u8::from(op.has(f)));
            self.code.extend([
                0x62,
                (!rxb & 7) << 5 | !reg & 16 | op.map,
                w << 7 | (!vvvv & 15) << 3 | 4 | op.prefix,
                zeroes << 7 | op.length << 5 | (!vvvv & 16) >> 1 | (masked * MASK),
            ]);
        } else if op.has(VEX) {
            debug_assert!(op.length < 2 && reg | vvvv < 16, "{op:?} needs EVEX");
            let tail = (!vvvv & 15) << 3 | op.length << 2 | op.prefix;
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
            Rm::Mask => self.code.push(0xC0 | reg | MASK),
            Rm::Memory { base, index, scale, offset } => {
                debug_assert!(index != Reg::RSP && op.has(GATHERS) == index.is_real_vector());
                let low_base = if base == Reg::NONE { NO_BASE } else { number(base) & 7 };
                let (mode, offset, offset_bytes) = match self.short_displacement(op, offset) {
                    _ if base == Reg::NONE => (0x00, offset, 4),
                    Some(0) if low_base != NO_BASE => (0x00, 0, 0),
                    Some(short) => (0x40, short.into(), 1),
                    None => (0x80, offset, 4),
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
    match reg {
        Reg::NONE => 0,
        _ if reg.is_real_vector() => (reg.0 - Reg::vector(0).0) as u8,
        _ => reg.0 as u8,
    }
}
