//! The encoder against a decoder.

use iced_x86::{Decoder, DecoderOptions, Instruction, OpKind, Register};

use super::*;
use crate::lir::Type;
use crate::x64::opcodes::*;

fn round_trip(inst: &Inst, prefers_evex: bool) -> Instruction {
    let mut encoder = Encoder { prefers_evex, ..Encoder::default() };
    encoder.inst(inst);
    let decoded = Decoder::new(64, &encoder.code, DecoderOptions::NONE).decode();
    assert!(!decoded.is_invalid() && decoded.len() == encoder.code.len(), "{inst:?}");
    decoded
}

fn table() -> impl Iterator<Item = (&'static str, Opcode)> {
    opcodes::ALL.iter().copied().chain(opcodes::all_by_lane())
}

/// Every opcode decodes as its name says, with the register and the address that it was given.
#[test]
fn the_table_agrees_with_a_decoder() {
    for (name, op) in table() {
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
        let inst = Inst { op, dst, src: [Reg::NONE, second], rm, imm: 1 };
        let decoded = round_trip(&inst, !op.has(VEX));
        let mnemonic = format!("{:?}", decoded.mnemonic()).to_uppercase();
        assert!(mnemonic.starts_with(name.split('_').next().unwrap()), "{name} is {mnemonic}");
        if names_register && !matches!(op.form, Form::Use | Form::DefMask) {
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

/// A wrong size in the table would scale the displacement, and reach other memory.
#[test]
fn short_evex_displacements_count_in_operands() {
    let scalars = [Type::F32, Type::F64];
    let vectors = scalars.map(|ty| [16, 32, 64].map(|bytes| Type::vector(ty.lane(), bytes)));
    let floats = scalars.into_iter().chain(vectors.concat()).flat_map(|ty| {
        [VADDPS.float(ty), VSQRTPS.float(ty), VCMPPS_MASK.float(ty), vfma(true, false, ty)]
    });
    let known = table().map(|(_, op)| op).filter(|op| op.operand_bytes().is_some());
    let sized = known.flat_map(|op| [32, 64].map(|bytes| op.bytes(bytes)));
    for op in floats.chain(sized).chain(scalars.map(|ty| VCVTPS2PD.float(ty))) {
        for offset in [-8192, -512, -4, 8, 48, 64, 448, 8128, 8192] {
            let inst = Inst::new(op).dst(Reg::vector(1)).rm(Rm::at(Reg(13), offset));
            assert_eq!(round_trip(&inst, true).memory_displacement32() as i32, offset, "{op:?}");
        }
    }
}

#[test]
fn evex_reaches_every_vector_register() {
    for first in 0..32 {
        let numbers = [first, (first + 9) % 32, (first + 20) % 32];
        let [dst, src, rm] = numbers.map(Reg::vector);
        let decoded = round_trip(&Inst::new(VADDPS.bytes(64)).dst(dst).src(src).rm(rm), true);
        let found = [0, 1, 2].map(|operand| decoded.op_register(operand));
        assert_eq!(found, numbers.map(|number| Register::ZMM0 + number));
    }
}

#[test]
fn every_addressing_mode_decodes() {
    let registers = || (0..16).map(Reg).chain([Reg::NONE]);
    let number = |reg: Register| {
        if reg == Register::None { Reg::NONE } else { Reg(reg.number() as u32) }
    };
    for (base, index) in registers().flat_map(|base| registers().map(move |index| (base, index))) {
        for (op, scale, offset, is_evex) in [
            (MOV, 1, 0, false),
            (VMOVUPS, 2, -128, false),
            (VMOVUPS, 8, 128, false),
            (VMOVUPS, 4, 0, true),
            (VMOVUPS, 1, 32, true),
        ] {
            let scale = if index == Reg::NONE { 1 } else { scale };
            let rm = Rm::Memory { base, index, scale, offset };
            if index == Reg::RSP {
                continue;
            }
            let decoded = round_trip(&Inst::new(op).dst(Reg(8)).rm(rm), is_evex);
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
