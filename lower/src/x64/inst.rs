//! Machine instructions, before and after register allocation.

use std::ops::Range;

use smallvec::SmallVec;

use super::opcodes::Opcode;
use crate::lir::{FuncId, Isa};

/// Registers 0 to 15 are the general ones and 16 to 47 the vector ones. The rest are virtual.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reg(pub u32);

impl Reg {
    pub const RAX: Reg = Reg(0);
    pub const RCX: Reg = Reg(1);
    pub const RDX: Reg = Reg(2);
    pub const RSP: Reg = Reg(4);
    pub const NONE: Reg = Reg(u32::MAX);
    pub const REAL: usize = 48;
    /// rdi, rsi, rdx, rcx, r8, r9.
    pub const ARGUMENTS: [Reg; 6] = [Reg(7), Reg(6), Reg(2), Reg(1), Reg(8), Reg(9)];
    /// rbx, rbp and r12 to r15.
    pub const CALLEE_SAVED: RegSet = 0xf028;

    pub const fn vector(number: u32) -> Reg {
        Reg(16 + number)
    }

    pub fn is_virtual(self) -> bool {
        self.index() >= Reg::REAL && self != Reg::NONE
    }

    pub fn is_real_vector(self) -> bool {
        (16..Reg::REAL).contains(&self.index())
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub const fn bit(self) -> RegSet {
        1 << self.0
    }
}

/// Real registers, one bit each.
pub type RegSet = u64;

pub fn members(mut set: RegSet) -> impl Iterator<Item = Reg> {
    std::iter::from_fn(move || {
        let first = (set != 0).then(|| Reg(set.trailing_zeros()))?;
        set &= set - 1;
        Some(first)
    })
}

/// The operand in the r/m field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rm {
    None,
    Reg(Reg),
    /// `base + index * scale + offset`; either register may be absent.
    Memory {
        base: Reg,
        index: Reg,
        scale: u8,
        offset: i32,
    },
    /// An offset into the function's constants.
    Pool(u32),
    /// The spill slot of a virtual register.
    Spill(Reg),
    Function(FuncId),
    /// `k1`, the one mask register in use.
    Mask,
}

impl Rm {
    pub fn at(base: Reg, offset: i32) -> Rm {
        Rm::Memory { base, index: Reg::NONE, scale: 1, offset }
    }
}

impl From<Reg> for Rm {
    fn from(reg: Reg) -> Rm {
        Rm::Reg(reg)
    }
}

/// The opcode's [`Form`](super::opcodes::Form) says where each operand is encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    pub op: Opcode,
    pub dst: Reg,
    pub src: [Reg; 2],
    pub rm: Rm,
    pub imm: i64,
}

impl Inst {
    pub fn new(op: Opcode) -> Inst {
        Inst { op, dst: Reg::NONE, src: [Reg::NONE; 2], rm: Rm::None, imm: 0 }
    }

    pub fn dst(self, dst: Reg) -> Inst {
        Inst { dst, ..self }
    }

    /// Adds a source register.
    pub fn src(mut self, reg: Reg) -> Inst {
        self.src[usize::from(self.src[0] != Reg::NONE)] = reg;
        self
    }

    pub fn rm(self, rm: impl Into<Rm>) -> Inst {
        Inst { rm: rm.into(), ..self }
    }

    pub fn imm(self, imm: impl Into<i64>) -> Inst {
        Inst { imm: imm.into(), ..self }
    }

    /// The virtual registers that it reads.
    pub fn uses(&self) -> impl Iterator<Item = Reg> + use<> {
        let [base, index] = match self.rm {
            Rm::Reg(reg) => [reg, Reg::NONE],
            Rm::Memory { base, index, .. } => [base, index],
            _ => [Reg::NONE; 2],
        };
        [self.src[0], self.src[1], base, index].into_iter().filter(|reg| reg.is_virtual())
    }
}

pub enum Step {
    Inst(Inst),
    Pinned(Box<Pinned>),
}

/// Instructions that need particular registers: calls, division and the like.
#[derive(Default)]
pub struct Pinned {
    /// Virtual registers, and the real ones that they must be in. Those are clobbered.
    pub inputs: Vec<(Reg, Reg)>,
    pub output: Option<(Reg, Reg)>,
    pub clobbers: RegSet,
    pub body: Vec<Inst>,
}

impl Pinned {
    pub fn all_clobbers(&self) -> RegSet {
        let operands = self.inputs.iter().chain(&self.output);
        operands.fold(self.clobbers, |set, (_, real)| set | real.bit())
    }
}

/// A condition on the flags, numbered as in the encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cc(pub u8);

impl Cc {
    pub const B: Cc = Cc(2);
    pub const AE: Cc = Cc(3);
    pub const E: Cc = Cc(4);
    pub const NE: Cc = Cc(5);
    pub const BE: Cc = Cc(6);
    pub const A: Cc = Cc(7);
    pub const P: Cc = Cc(10);
    pub const NP: Cc = Cc(11);
    pub const L: Cc = Cc(12);
    pub const GE: Cc = Cc(13);
    pub const LE: Cc = Cc(14);
    pub const G: Cc = Cc(15);

    pub fn negated(self) -> Cc {
        Cc(self.0 ^ 1)
    }
}

pub type Regs = SmallVec<[Reg; 4]>;

/// A function on virtual registers, in SSA form, with its blocks in the order of the layout.
pub struct Selected {
    pub blocks: Vec<Block>,
    pub steps: Vec<Step>,
    /// Indexed by register, so the first entries are unused.
    pub virtuals: Vec<Virtual>,
    /// The real registers in which the entry block's parameters arrive.
    pub arguments: Regs,
    pub pool: Vec<u8>,
    /// The part of the frame that holds the LIR's slots.
    pub slot_bytes: u32,
    pub isa: Isa,
}

pub struct Block {
    pub params: Regs,
    pub steps: Range<usize>,
    /// None for a return, one for a jump, and two for a branch.
    pub edges: SmallVec<[Edge; 2]>,
    /// When a branch takes its first edge.
    pub condition: Cc,
    pub cold: bool,
}

pub struct Edge {
    pub to: usize,
    pub args: Regs,
}

#[derive(Clone, Copy, Default)]
pub struct Virtual {
    /// 8 in a general register, 16 or more in a vector register.
    pub bytes: u8,
    pub origin: Origin,
}

impl Virtual {
    pub fn is_vector(self) -> bool {
        self.bytes > 8
    }
}

/// Where a value comes from. All but `Computed` are made anew when needed, and never spilled.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Origin {
    #[default]
    Computed,
    Int(i64),
    Pool(u32),
    /// In the pool too, but cheaper to compute.
    Zeros(u32),
    /// An address in the frame.
    Frame(i32),
}
