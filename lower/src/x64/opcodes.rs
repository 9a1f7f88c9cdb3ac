//! The table of encodings.

use super::inst::Cc;
use crate::lir::{Lane, Type};

/// Which operands of an [`Inst`](super::inst::Inst) go into which fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// reg: `dst`; vvvv: `src[0]`; the immediate's upper bits: `src[1]`.
    Def,
    /// reg: `dst`, which starts as `src[0]`; vvvv: `src[1]`.
    Tied,
    /// `Tied`, and the allocator may permute the operands: 231 and 213 are the forms selected.
    Fma,
    /// No result. reg: `src[0]` or the digit; vvvv: `src[1]`.
    Use,
    /// r/m: `dst`; reg: `src[0]` or the digit.
    DefRm,
    /// r/m: `dst`, which starts as `src[0]`; reg: the digit.
    TiedRm,
    /// vvvv: `dst`; reg: the digit.
    DefVvvv,
    /// No ModRM byte. `dst`, if any, is added to the opcode.
    Short,
    /// A masked store that becomes a plain one if the flags say "greater or equal".
    StoreFirst,
    /// reg: the mask register; vvvv: `src[0]`.
    DefMask,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Opcode {
    pub form: Form,
    /// 0 for none, then 66, F3 and F2.
    pub prefix: u8,
    /// 0 for none, then 0F, 0F38 and 0F3A.
    pub map: u8,
    pub byte: u8,
    pub digit: u8,
    pub imm_bytes: u8,
    /// 0, 1 or 2, for vectors of 16, 32 or 64 bytes.
    pub length: u8,
    flags: Flags,
}

type Flags = u16;

/// Has a VEX encoding.
pub const VEX: Flags = 1;
/// Has an EVEX encoding, which reaches 64 bytes and 32 registers.
pub const EVEX: Flags = 2;
/// REX.W, VEX.W or EVEX.W.
pub const W: Flags = 4;
/// `src[0]` and `rm` may be exchanged.
pub const COMMUTES: Flags = 8;
/// `rm` must be a register.
pub const NO_MEMORY: Flags = 16;
/// Names a byte register, and so needs a REX prefix.
pub const BYTE: Flags = 32;
/// The index register is a vector.
pub const GATHERS: Flags = 64;
/// Has lanes of 8 bytes, which EVEX says with W, and VEX does not.
pub const QUADS: Flags = 128;
/// Works on the lanes that the mask register selects.
pub const MASKED: Flags = 256;
/// Zeroes the other lanes of its result.
pub const ZEROES: Flags = 512;
/// Its memory operand is a whole vector. EVEX counts a short displacement in operands.
const WHOLE: Flags = 1024;
/// Its memory operand is one lane of 4 or 8 bytes.
const ONE_LANE: Flags = 2048;

impl Opcode {
    pub const fn has(self, flag: Flags) -> bool {
        self.flags & flag != 0
    }

    pub const fn with(mut self, flags: Flags) -> Opcode {
        self.flags |= flags;
        self
    }

    pub const fn with_if(self, condition: bool, flags: Flags) -> Opcode {
        self.with(if condition { flags } else { 0 })
    }

    /// The variant for a vector of this size.
    pub const fn bytes(mut self, bytes: usize) -> Opcode {
        self.length = (bytes / 32) as u8;
        self
    }

    pub const fn vector_bytes(self) -> usize {
        16 << self.length
    }

    /// The size of the memory operand, if the table knows it.
    pub const fn operand_bytes(self) -> Option<usize> {
        match (self.has(ONE_LANE), self.has(WHOLE)) {
            (true, _) => Some(if self.has(W | QUADS) { 8 } else { 4 }),
            (_, true) => Some(self.vector_bytes()),
            _ => None,
        }
    }

    /// Whether the two differ at most in their size and their masking.
    pub fn is_variant_of(self, other: Opcode) -> bool {
        self == Opcode { length: self.length, flags: self.flags, ..other }
    }

    /// The variant for an integer scalar, or for a vector, of this type's size.
    pub const fn sized(self, ty: Type) -> Opcode {
        self.bytes(ty.bytes()).with_if(ty.is_scalar_int() && ty.bytes() == 8, W)
    }

    /// The `ps`, `pd`, `ss` or `sd` variant of a float instruction.
    pub const fn float(self, ty: Type) -> Opcode {
        let is_double = ty.lane().bytes() == 8;
        let (prefix, operand) = if ty.is_vector() { (NP, WHOLE) } else { (PF3, ONE_LANE) };
        self.prefix(prefix + is_double as u8)
            .with(operand)
            .with_if(is_double, QUADS)
            .bytes(ty.bytes())
    }

    /// The same for one whose prefix is fixed: its scalar form is the next opcode.
    pub const fn float_by_opcode(self, ty: Type) -> Opcode {
        let (offset, operand) = if ty.is_vector() { (0, WHOLE) } else { (1, ONE_LANE) };
        self.plus(offset).with(operand).with_if(ty.lane().bytes() == 8, W).sized(ty)
    }

    /// The variant that converts between these two scalars.
    pub const fn between(self, float: Type, int: Type) -> Opcode {
        self.prefix(if float.bytes() == 8 { PF2 } else { PF3 }).sized(int)
    }

    /// The variant with this opcode byte added, as for a condition.
    pub const fn plus(mut self, offset: u8) -> Opcode {
        self.byte += offset;
        self
    }

    pub const fn form(mut self, form: Form) -> Opcode {
        self.form = form;
        self
    }

    const fn digit(mut self, digit: u8) -> Opcode {
        self.digit = digit;
        self
    }

    const fn imm(mut self, bytes: u8) -> Opcode {
        self.imm_bytes = bytes;
        self
    }

    const fn prefix(mut self, prefix: u8) -> Opcode {
        self.prefix = prefix;
        self
    }
}

/// `code` is spelled as in the manual: `0x0FAF` is 0F AF.
const fn legacy(form: Form, code: u32) -> Opcode {
    let map = match code >> 8 {
        0 => 0,
        0x0F => 1,
        0x0F38 => 2,
        _ => 3,
    };
    Opcode { form, prefix: 0, map, byte: code as u8, digit: 0, imm_bytes: 0, length: 0, flags: 0 }
}

const fn vex(prefix: u8, code: u32) -> Opcode {
    legacy(Form::Def, code).prefix(prefix).with(VEX)
}

const fn evex(prefix: u8, code: u32) -> Opcode {
    legacy(Form::Def, code).prefix(prefix).with(EVEX)
}

/// An instruction that has both encodings.
const fn avx(prefix: u8, code: u32) -> Opcode {
    vex(prefix, code).with(EVEX)
}

const NP: u8 = 0;
const P66: u8 = 1;
const PF3: u8 = 2;
const PF2: u8 = 3;

/// The eight classic integer operations, by their digit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Alu {
    Add = 0,
    Or = 1,
    And = 4,
    Sub = 5,
    Xor = 6,
    Cmp = 7,
}

impl Alu {
    pub const fn with_rm(self) -> Opcode {
        let form = if matches!(self, Alu::Cmp) { Form::Use } else { Form::Tied };
        legacy(form, self as u32 * 8 + 3).with_if(!matches!(self, Alu::Sub | Alu::Cmp), COMMUTES)
    }

    pub fn with_imm(self, imm: i32) -> Opcode {
        let form = if self == Alu::Cmp { Form::Use } else { Form::TiedRm };
        let (code, bytes) = if i8::try_from(imm).is_ok() { (0x83, 1) } else { (0x81, 4) };
        legacy(form, code).digit(self as u8).imm(bytes)
    }
}

pub const fn cmov(cc: Cc) -> Opcode {
    legacy(Form::Tied, 0x0F40).plus(cc.0)
}

pub const fn setcc(cc: Cc) -> Opcode {
    legacy(Form::DefRm, 0x0F90).plus(cc.0).with(BYTE)
}

/// A row of integer vector instructions, for lanes of 1, 2, 4 and 8 bytes; 0 where there is none.
#[derive(Clone, Copy)]
pub struct ByLane([u32; 4], Flags);

impl ByLane {
    pub const fn lane(self, lane: Lane) -> Opcode {
        let code = self.0[lane.bytes().ilog2() as usize];
        assert!(code != 0, "the builder expands what AVX2 lacks");
        vex(P66, code).with(self.1).with_if(lane.bytes() == 8, QUADS)
    }

    pub const fn of(self, ty: Type) -> Opcode {
        self.lane(ty.lane()).sized(ty)
    }

    /// Also for lanes of 8 bytes, which AVX-512 adds to the row as the form for 4 with W.
    pub const fn of_any(self, ty: Type) -> Opcode {
        match ty.lane() {
            Lane::I64 => self.lane(Lane::I32).with(W).sized(ty),
            _ => self.of(ty),
        }
    }
}

/// A vector shift by an immediate; the digit is 1, 2, 4 or 6 for `rol`, `srl`, `sra` or `sll`.
pub const fn vpshift_imm(digit: u8, ty: Type) -> Opcode {
    let row = ByLane([0, 0x0F71, 0x0F72, 0x0F73], EVEX | NO_MEMORY);
    let op = if matches!(digit, 1 | 4) { row.of_any(ty) } else { row.of(ty) };
    op.form(Form::DefVvvv).digit(digit).imm(1)
}

/// `vpmovsx` or `vpmovzx`.
pub const fn vpmovx(signed: bool, from: Lane, to: Type) -> Opcode {
    let row = [0, 3, 5][from.bytes().ilog2() as usize];
    let column = (to.lane().bytes() / from.bytes()).ilog2() - 1;
    avx(P66, if signed { 0x0F3820 } else { 0x0F3830 } + row + column).sized(to)
}

/// AVX-512 has one opcode for lanes of 1 and 2 bytes and one for 4 and 8. W tells each pair apart.
pub const fn for_lanes([narrow, wide]: [Opcode; 2], ty: Type) -> Opcode {
    let size = ty.lane().bytes();
    let op = if size < 4 { narrow } else { wide };
    op.with_if(size == 2 || size == 8, W).bytes(ty.bytes())
}

/// The 231 form.
pub const fn vfma(negate_product: bool, negate_addend: bool, ty: Type) -> Opcode {
    let variant = 4 * negate_product as u32 + 2 * negate_addend as u32;
    avx(P66, 0x0F38B8 + variant).form(Form::Fma).float_by_opcode(ty)
}

/// The upper half of an FMA's opcode byte says which operands are multiplied.
pub const FMA_132: u8 = 0x90;
pub const FMA_213: u8 = 0xA0;
pub const FMA_231: u8 = 0xB0;

pub const fn fma_order(mut fma: Opcode, order: u8) -> Opcode {
    fma.byte = fma.byte & 0x0F | order;
    fma
}

pub fn is_fma_213(op: Opcode) -> bool {
    op.form == Form::Fma && op == fma_order(op, FMA_213)
}

/// The load that reads as much as an FMA's memory operand.
pub const fn fma_operand_load(fma: Opcode) -> Opcode {
    match (fma.byte & 1 == 1, fma.has(W)) {
        (true, false) => VMOVSS_LOAD,
        (true, true) => VMOVSD_LOAD,
        (false, _) => VMOVUPS.bytes(fma.vector_bytes()),
    }
}

macro_rules! table {
    ($($name:ident = $encoding:expr;)*) => {
        $(pub const $name: Opcode = $encoding;)*

        #[cfg(test)]
        pub const ALL: &[(&str, Opcode)] = &[$((stringify!($name), $name)),*];
    };
}

// A name is the mnemonic, and after an underscore whatever tells its forms apart.
table! {
    MOV = legacy(Form::Def, 0x8B);
    MOV_STORE = legacy(Form::Use, 0x89);
    MOV_STORE8 = legacy(Form::Use, 0x88).with(BYTE);
    MOV_STORE16 = legacy(Form::Use, 0x89).prefix(P66);
    MOV_STORE_IMM = legacy(Form::Use, 0xC7).imm(4);
    MOV_U32 = legacy(Form::Short, 0xB8).imm(4);
    MOV_I32 = legacy(Form::DefRm, 0xC7).imm(4).with(W);
    MOV_I64 = legacy(Form::Short, 0xB8).imm(8).with(W);
    MOVZX_8 = legacy(Form::Def, 0x0FB6).with(BYTE);
    MOVZX_16 = legacy(Form::Def, 0x0FB7);
    MOVSX_8 = legacy(Form::Def, 0x0FBE).with(BYTE);
    MOVSX_16 = legacy(Form::Def, 0x0FBF);
    MOVSXD = legacy(Form::Def, 0x63).with(W);
    LEA = legacy(Form::Def, 0x8D);
    TEST = legacy(Form::Use, 0x85);
    NEG = legacy(Form::TiedRm, 0xF7).digit(3);
    IMUL = legacy(Form::Tied, 0x0FAF).with(COMMUTES);
    IMUL_IMM = legacy(Form::Def, 0x69).imm(4);
    MUL_WIDE = legacy(Form::Use, 0xF7).digit(4);
    IMUL_WIDE = legacy(Form::Use, 0xF7).digit(5);
    DIV = legacy(Form::Use, 0xF7).digit(6);
    IDIV = legacy(Form::Use, 0xF7).digit(7);
    CDQ = legacy(Form::Short, 0x99);
    ROL_IMM = legacy(Form::TiedRm, 0xC1).digit(0).imm(1);
    SHL_IMM = legacy(Form::TiedRm, 0xC1).digit(4).imm(1);
    SHR_IMM = legacy(Form::TiedRm, 0xC1).digit(5).imm(1);
    SAR_IMM = legacy(Form::TiedRm, 0xC1).digit(7).imm(1);
    SHLX = vex(P66, 0x0F38F7);
    SARX = vex(PF3, 0x0F38F7);
    SHRX = vex(PF2, 0x0F38F7);
    ANDN = vex(NP, 0x0F38F2);
    POPCNT = legacy(Form::Def, 0x0FB8).prefix(PF3);
    TZCNT = legacy(Form::Def, 0x0FBC).prefix(PF3);
    LZCNT = legacy(Form::Def, 0x0FBD).prefix(PF3);
    PREFETCHT0 = legacy(Form::Use, 0x0F18).digit(1);
    PREFETCHT1 = legacy(Form::Use, 0x0F18).digit(2);
    PUSH = legacy(Form::Short, 0x50);
    POP = legacy(Form::Short, 0x58);
    CALL = legacy(Form::Short, 0xE8);
    CALL_INDIRECT = legacy(Form::Use, 0xFF).digit(2);
    RET = legacy(Form::Short, 0xC3);
    VZEROUPPER = vex(NP, 0x0F77).form(Form::Short);

    VMOVUPS = avx(NP, 0x0F10).with(WHOLE);
    VMOVUPS_STORE = avx(NP, 0x0F11).form(Form::Use).with(WHOLE);
    VMOVSS_LOAD = avx(PF3, 0x0F10).with(ONE_LANE);
    VMOVSS_STORE = avx(PF3, 0x0F11).form(Form::Use).with(ONE_LANE);
    VMOVSD_LOAD = avx(PF2, 0x0F10).with(QUADS | ONE_LANE);
    VMOVSD_STORE = avx(PF2, 0x0F11).form(Form::Use).with(QUADS | ONE_LANE);
    VMOVD_IN = avx(P66, 0x0F6E);
    VMOVD_OUT = avx(P66, 0x0F7E).form(Form::DefRm);
    VMASKMOVPS_LOAD = vex(P66, 0x0F382C);
    VMASKMOVPS_STORE = vex(P66, 0x0F382E).form(Form::Use);
    VGATHERDPS = avx(P66, 0x0F3892).form(Form::Tied).with(GATHERS);
    VGATHERQPS = avx(P66, 0x0F3893).form(Form::Tied).with(GATHERS);
    VGATHERQPD = avx(P66, 0x0F3893).form(Form::Tied).with(GATHERS | W);
    VBROADCASTSS = avx(P66, 0x0F3818).with(ONE_LANE);
    VBROADCASTSD = avx(P66, 0x0F3819).bytes(32).with(QUADS | ONE_LANE);
    VMOVDDUP = avx(PF2, 0x0F12).with(QUADS);

    VSQRTPS = avx(NP, 0x0F51);
    VANDPS = avx(NP, 0x0F54).with(COMMUTES);
    VANDNPS = avx(NP, 0x0F55);
    VORPS = avx(NP, 0x0F56).with(COMMUTES);
    VXORPS = avx(NP, 0x0F57).with(COMMUTES);
    VADDPS = avx(NP, 0x0F58).with(COMMUTES);
    VMULPS = avx(NP, 0x0F59).with(COMMUTES);
    VSUBPS = avx(NP, 0x0F5C);
    VMINPS = avx(NP, 0x0F5D);
    VDIVPS = avx(NP, 0x0F5E);
    VMAXPS = avx(NP, 0x0F5F);
    VCMPPS = vex(NP, 0x0FC2).imm(1);
    VUCOMISS = avx(NP, 0x0F2E).form(Form::Use);
    VUCOMISD = avx(P66, 0x0F2E).form(Form::Use).with(QUADS);
    VROUNDPS = avx(P66, 0x0F3A08).imm(1);
    VROUNDPD = avx(P66, 0x0F3A09).imm(1).with(QUADS);
    VGETEXPPS = evex(P66, 0x0F3842);
    VGETMANTPS = evex(P66, 0x0F3A26).imm(1);
    VSCALEFPS = evex(P66, 0x0F382C);
    VMOVMSKPS = vex(NP, 0x0F50).with(NO_MEMORY);
    VPMOVMSKB = vex(P66, 0x0FD7).with(NO_MEMORY);

    VCVTSI2SS = avx(PF3, 0x0F2A);
    VCVTTSS2SI = avx(PF3, 0x0F2C);
    VCVTPS2PD = avx(NP, 0x0F5A);
    VCVTPD2PS = avx(P66, 0x0F5A).with(QUADS);
    VCVTDQ2PS = avx(NP, 0x0F5B);
    VCVTDQ2PD = avx(PF3, 0x0FE6);
    VCVTTPS2DQ = avx(PF3, 0x0F5B);
    VCVTTPD2DQ = avx(P66, 0x0FE6).with(QUADS);
    VCVTUDQ2PS = evex(PF2, 0x0F7A);
    VCVTUDQ2PD = evex(PF3, 0x0F7A);
    VCVTQQ2PS = evex(NP, 0x0F5B).with(W);
    VCVTQQ2PD = evex(PF3, 0x0FE6).with(W);
    VCVTUQQ2PS = evex(PF2, 0x0F7A).with(W);
    VCVTUQQ2PD = evex(PF3, 0x0F7A).with(W);
    VCVTTPS2UDQ = evex(NP, 0x0F78);
    VCVTTPD2UDQ = evex(NP, 0x0F78).with(W);
    VCVTTPS2QQ = evex(P66, 0x0F7A);
    VCVTTPD2QQ = evex(P66, 0x0F7A).with(W);
    VCVTTPS2UQQ = evex(P66, 0x0F78);
    VCVTTPD2UQQ = evex(P66, 0x0F78).with(W);
    VCVTPH2PS = avx(P66, 0x0F3813);
    VCVTPS2PH = avx(P66, 0x0F3A1D).form(Form::DefRm).imm(1);

    VPAND = avx(P66, 0x0FDB).with(COMMUTES);
    VPANDN = avx(P66, 0x0FDF);
    VPOR = avx(P66, 0x0FEB).with(COMMUTES);
    VPXOR = avx(P66, 0x0FEF).with(COMMUTES);
    VPMULUDQ = avx(P66, 0x0FF4).with(COMMUTES | QUADS);
    VPABSQ = evex(P66, 0x0F381F).with(W | WHOLE);
    VPSADBW = avx(P66, 0x0FF6).with(COMMUTES | WHOLE);
    VPMULDQ = avx(P66, 0x0F3828).with(COMMUTES | QUADS);
    VPMULLQ = evex(P66, 0x0F3840).with(COMMUTES | W | WHOLE);
    VPMULHW = avx(P66, 0x0FE5).with(COMMUTES | WHOLE);
    VPMULHUW = avx(P66, 0x0FE4).with(COMMUTES | WHOLE);
    VPMULHRSW = avx(P66, 0x0F380B).with(COMMUTES | WHOLE);
    VPMADDWD = avx(P66, 0x0FF5).with(COMMUTES | WHOLE);
    VPDPBUSD = avx(P66, 0x0F3850).form(Form::Tied).with(WHOLE);
    VPDPWSSD = avx(P66, 0x0F3852).form(Form::Tied).with(WHOLE);
    VPSRLVD = avx(P66, 0x0F3845);
    VPSRAVD = avx(P66, 0x0F3846);
    VPSLLVD = avx(P66, 0x0F3847);
    VPSRLVW = evex(P66, 0x0F3810).with(W);
    VPSRAVW = evex(P66, 0x0F3811).with(W);
    VPSLLVW = evex(P66, 0x0F3812).with(W);

    VBLENDVPS = vex(P66, 0x0F3A4A).imm(1);
    VBLENDVPD = vex(P66, 0x0F3A4B).imm(1);
    VPBLENDVB = vex(P66, 0x0F3A4C).imm(1);
    VBLENDPS = vex(P66, 0x0F3A0C).imm(1);
    VSHUFPS = avx(NP, 0x0FC6).imm(1);
    VSHUFPD = avx(P66, 0x0FC6).imm(1).with(QUADS);
    VPSHUFD = avx(P66, 0x0F70).imm(1);
    VPSHUFB = avx(P66, 0x0F3800);
    VPALIGNR = avx(P66, 0x0F3A0F).imm(1);
    VPERMPS = avx(P66, 0x0F3816).bytes(32);
    VPERMPD = avx(P66, 0x0F3A01).imm(1).with(W).bytes(32);
    VPERM2F128 = vex(P66, 0x0F3A06).imm(1).bytes(32);
    VINSERTF128 = avx(P66, 0x0F3A18).imm(1).bytes(32);
    VEXTRACTF128 = avx(P66, 0x0F3A19).form(Form::DefRm).imm(1).bytes(32);
    VINSERTPS = avx(P66, 0x0F3A21).imm(1);
    VPINSRB = avx(P66, 0x0F3A20).imm(1);
    VPINSRW = avx(P66, 0x0FC4).imm(1);
    VPINSRD = avx(P66, 0x0F3A22).imm(1);
    VPEXTRB = avx(P66, 0x0F3A14).form(Form::DefRm).imm(1);
    VPEXTRW = avx(P66, 0x0F3A15).form(Form::DefRm).imm(1);
    VPEXTRD = avx(P66, 0x0F3A16).form(Form::DefRm).imm(1);

    KMOVW_IN = vex(NP, 0x0F92).form(Form::DefMask).with(NO_MEMORY);
    KMOVQ_OUT = vex(PF2, 0x0F93).with(W | NO_MEMORY);
    VPMOVB2M = evex(PF3, 0x0F3829).form(Form::DefMask).with(NO_MEMORY);
    VPMOVD2M = evex(PF3, 0x0F3839).form(Form::DefMask).with(NO_MEMORY);
    VPMOVM2B = evex(PF3, 0x0F3828).with(NO_MEMORY);
    VPMOVM2D = evex(PF3, 0x0F3838).with(NO_MEMORY);
    VCMPPS_MASK = evex(NP, 0x0FC2).form(Form::DefMask).imm(1);
    VPCMPB = evex(P66, 0x0F3A3F).form(Form::DefMask).imm(1).with(WHOLE);
    VPCMPD = evex(P66, 0x0F3A1F).form(Form::DefMask).imm(1).with(WHOLE);
    VPCMPUB = evex(P66, 0x0F3A3E).form(Form::DefMask).imm(1).with(WHOLE);
    VPCMPUD = evex(P66, 0x0F3A1E).form(Form::DefMask).imm(1).with(WHOLE);
    VPBLENDMB = evex(P66, 0x0F3866).with(MASKED | WHOLE);
    VPBLENDMD = evex(P66, 0x0F3864).with(MASKED | WHOLE);
    VMOVDQU8_LOAD = evex(PF2, 0x0F6F).with(MASKED | ZEROES | WHOLE);
    VMOVDQU32_LOAD = evex(PF3, 0x0F6F).with(MASKED | ZEROES | WHOLE);
    VMOVDQU8_STORE = evex(PF2, 0x0F7F).form(Form::Use).with(MASKED | WHOLE);
    VMOVDQU32_STORE = evex(PF3, 0x0F7F).form(Form::Use).with(MASKED | WHOLE);
    VPTERNLOGD = evex(P66, 0x0F3A25).form(Form::Tied).imm(1);
    VPERMB = evex(P66, 0x0F388D);
    VPERMT2B = evex(P66, 0x0F387D).form(Form::Tied);
    VPERMI2B = evex(P66, 0x0F3875).form(Form::Tied);
    VPERMI2D = evex(P66, 0x0F3876).form(Form::Tied);
    VPERMW = evex(P66, 0x0F388D).with(W);
    VPERMT2W = evex(P66, 0x0F387D).form(Form::Tied).with(W);
    VPERMT2D = evex(P66, 0x0F387E).form(Form::Tied);
    VSHUFF32X4 = evex(P66, 0x0F3A23).imm(1).bytes(32);
    VINSERTF64X4 = evex(P66, 0x0F3A1A).imm(1).with(W).bytes(64);
    VEXTRACTF64X4 = evex(P66, 0x0F3A1B).form(Form::DefRm).imm(1).with(W).bytes(64);
}

macro_rules! rows {
    ($($name:ident = $codes:expr, $flags:expr;)*) => {
        $(pub const $name: ByLane = ByLane($codes, $flags);)*

        #[cfg(test)]
        pub fn all_by_lane() -> impl Iterator<Item = (&'static str, Opcode)> {
            [$((stringify!($name), $name)),*].into_iter().flat_map(|(name, row)| {
                let present = (0..4).filter(move |&log| row.0[log] != 0);
                present.map(move |log| (name, row.lane(Lane::int(1 << log))))
            })
        }
    };
}

rows! {
    VPADD = [0x0FFC, 0x0FFD, 0x0FFE, 0x0FD4], EVEX | WHOLE | COMMUTES;
    VPSUB = [0x0FF8, 0x0FF9, 0x0FFA, 0x0FFB], EVEX | WHOLE;
    VPMULL = [0, 0x0FD5, 0x0F3840, 0], EVEX | WHOLE | COMMUTES;
    VPABS = [0x0F381C, 0x0F381D, 0x0F381E, 0], EVEX | WHOLE;
    VPMINS = [0x0F3838, 0x0FEA, 0x0F3839, 0], EVEX | WHOLE | COMMUTES;
    VPMAXS = [0x0F383C, 0x0FEE, 0x0F383D, 0], EVEX | WHOLE | COMMUTES;
    VPMINU = [0x0FDA, 0x0F383A, 0x0F383B, 0], EVEX | WHOLE | COMMUTES;
    VPMAXU = [0x0FDE, 0x0F383E, 0x0F383F, 0], EVEX | WHOLE | COMMUTES;
    VPADDS = [0x0FEC, 0x0FED, 0, 0], EVEX | WHOLE | COMMUTES;
    VPADDUS = [0x0FDC, 0x0FDD, 0, 0], EVEX | WHOLE | COMMUTES;
    VPSUBS = [0x0FE8, 0x0FE9, 0, 0], EVEX | WHOLE;
    VPSUBUS = [0x0FD8, 0x0FD9, 0, 0], EVEX | WHOLE;
    VPAVG = [0x0FE0, 0x0FE3, 0, 0], EVEX | WHOLE | COMMUTES;
    VPACKSS = [0, 0x0F63, 0x0F6B, 0], EVEX | WHOLE;
    VPACKUS = [0, 0x0F67, 0x0F382B, 0], EVEX | WHOLE;
    VPCMPEQ = [0x0F74, 0x0F75, 0x0F76, 0x0F3829], COMMUTES;
    VPCMPGT = [0x0F64, 0x0F65, 0x0F66, 0x0F3837], 0;
    VPUNPCKL = [0x0F60, 0x0F61, 0x0F62, 0x0F6C], EVEX | WHOLE;
    VPUNPCKH = [0x0F68, 0x0F69, 0x0F6A, 0x0F6D], EVEX | WHOLE;
    VPBROADCAST = [0x0F3878, 0x0F3879, 0x0F3858, 0x0F3859], EVEX;
}
