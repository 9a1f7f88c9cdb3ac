//! The opcodes and their meaning.
//!
//! No opcode traps, except by touching memory that is not there. "Unspecified" means some value of
//! the type. The [`Builder`](super::Builder) accepts every opcode on every type for which it makes
//! sense, and expands those that the target lacks, so a back end sees only what it can encode.

use veclift_ir::dialect::DotKind;

use super::{FuncId, Lane, PoolId, Slot};

/// Lane-wise, on scalars and vectors. The result has the operand's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    /// Wraps on the least integer.
    Abs,
    Popcount,
    /// The lane's width for zero, like `TrailingZeros`.
    LeadingZeros,
    TrailingZeros,
    Fneg,
    Fabs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    /// To the nearest integer, ties to even.
    Nearest,
    /// `floor(log2 |a|)` as a float, also of a subnormal. Only with AVX-512, like the next.
    Exponent,
    /// `a` times the power of two that brings it into [3/4, 3/2). It is 1 for a zero and for
    /// infinity, and NaN below zero.
    Mantissa,
}

/// Lane-wise, on scalars and vectors. Both operands and the result have one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    /// Integer arithmetic wraps.
    Add,
    Sub,
    Mul,
    /// The upper half of the product of twice the width.
    SmulHigh,
    UmulHigh,
    /// The whole product of the low halves of `I64` lanes. Vectors only.
    SmulLowHalves,
    UmulLowHalves,
    /// `(a * b + 2^14) >> 15`, signed, which wraps only for `MIN * MIN`. Vectors of `I16` only.
    MulQ15,
    /// The nearest that the lane holds. Vectors of `I8` or `I16` only, up to `Uaverage`.
    SaddSat,
    UaddSat,
    SsubSat,
    UsubSat,
    /// `(a + b + 1) >> 1`, without an overflow.
    Uaverage,
    /// The sum of `|a - b|` over the unsigned bytes of each lane. Vectors of `I64` only.
    SumDistances,
    /// Rounds toward zero. Unspecified for a zero divisor and for `MIN / -1`.
    Sdiv,
    Udiv,
    /// Unspecified for a zero divisor; `MIN % -1` is 0.
    Srem,
    Urem,
    Smin,
    Smax,
    Umin,
    Umax,
    /// The bitwise ops take floats too.
    And,
    Or,
    Xor,
    /// `a & !b`.
    AndNot,
    /// Each lane has its own amount. Unspecified unless that is below the lane's width.
    Shl,
    Ushr,
    Sshr,
    /// By a constant, on `I32` and `I64`, and on vectors only with AVX-512. The builder forms it from
    /// two shifts.
    RotateLeft,
    Fadd,
    Fsub,
    Fmul,
    /// An `Fmul` that [`Builder::fadd_fusing`](super::Builder::fadd_fusing) may absorb.
    FmulFusing,
    Fdiv,
    /// `a * 2^floor(b)` with one rounding. Unspecified unless `b` is finite or both are NaN.
    /// Only with AVX-512.
    Scale,
    /// `if a < b { a } else { b }`: one instruction on x86-64.
    FastMin,
    /// `if a > b { a } else { b }`.
    FastMax,
    /// NaN if either operand is, and -0 is less than +0.
    Minimum,
    Maximum,
    /// The other operand if one is NaN; either zero if both are zeros.
    MinNum,
    MaxNum,
}

impl Binary {
    pub fn is_commutative(self) -> bool {
        use Binary::*;
        matches!(self, Add | Mul | SmulHigh | UmulHigh | Smin | Smax | Umin | Umax)
            || matches!(self, SmulLowHalves | UmulLowHalves | MulQ15 | SaddSat | UaddSat | Uaverage)
            || matches!(self, And | Or | Xor | Fadd | Fmul | FmulFusing)
            || matches!(self, Minimum | Maximum | MinNum | MaxNum)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntCond {
    Eq,
    Ne,
    Slt,
    Sle,
    Sgt,
    Sge,
    Ult,
    Ule,
    Ugt,
    Uge,
}

impl IntCond {
    /// The condition that holds with the operands exchanged.
    pub fn swapped(self) -> IntCond {
        use IntCond::*;
        [Eq, Ne, Sgt, Sge, Slt, Sle, Ugt, Uge, Ult, Ule][self as usize]
    }

    pub fn negated(self) -> IntCond {
        use IntCond::*;
        [Ne, Eq, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult][self as usize]
    }
}

/// The `O` conditions are false if an operand is NaN, the `U` conditions true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatCond {
    Oeq,
    One,
    Olt,
    Ole,
    Ogt,
    Oge,
    Ord,
    Ueq,
    Une,
    Ult,
    Ule,
    Ugt,
    Uge,
    Uno,
}

impl FloatCond {
    pub fn negated(self) -> FloatCond {
        use FloatCond::*;
        [Une, Ueq, Uge, Ugt, Ule, Ult, Uno, One, Oeq, Oge, Ogt, Ole, Olt, Ord][self as usize]
    }
}

/// Scalar to scalar, or vector to vector. The two vectors may differ in size and in lane count:
/// the lanes that both have are converted, and any further lanes of the result are unspecified.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Convert {
    /// To wider integer lanes.
    Sext,
    Zext,
    /// To narrower integer lanes, dropping the upper bits.
    Truncate,
    /// Rounds to nearest, ties to even, like `UintToFloat` and `FloatToFloat`.
    SintToFloat,
    UintToFloat,
    /// Rounds toward zero. Unspecified for NaN and out of range, like `FloatToUint`.
    FloatToSint,
    FloatToUint,
    FloatToFloat,
    /// `I16` lanes that hold IEEE halves to `F32` lanes. Vectors only, and only with `Isa::f16`.
    HalfToFloat,
    FloatToHalf,
}

/// What a memory instruction does at `operand 0 + operand 1 * scale + offset`.
/// Nothing needs alignment, and no byte of an inactive lane is touched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// Reads so many bytes, a power of two, into the low end of the result, and zeroes the rest.
    Load(u8),
    /// Reads one lane into every lane.
    LoadSplat,
    /// Reads the lanes that the mask in operand 2 selects, and zeroes the rest.
    LoadMasked,
    /// Writes so many bytes, a power of two, from the low end of operand 2.
    Store(u8),
    /// Writes the lanes of operand 2 that the mask in operand 3 selects.
    StoreMasked,
    /// Like `StoreMasked`, for a mask of the lanes below the signed `I64` in operand 4. Knowing
    /// that number saves the slow masked store when all lanes are active.
    StoreFirst,
    /// A hint to fetch into the first-level cache. Any address is allowed.
    Prefetch,
    /// The same into the second level, which leaves the first one's lines and buffers alone.
    PrefetchL2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A parameter of a block. Those of the entry block are the function's.
    Param,
    /// These bits in every lane. Constants belong to no block: back ends place them at their uses.
    Const(u64),
    /// A constant vector whose lanes differ.
    ConstVector(PoolId),
    SlotAddress(Slot),
    FuncAddress(FuncId),

    Unary(Unary),
    Binary(Binary),
    /// `a * b + c` with one rounding, the product or the addend negated first.
    Fma {
        negate_product: bool,
        negate_addend: bool,
    },
    /// On `I32` vectors: operand 2 plus the products of the parts of operands 0 and 1, wrapping.
    Dot(DotKind),
    /// Two vectors of signed `I16` or `I32` lanes, saturated to signed or unsigned lanes of half
    /// the width. Each 16 bytes of the result hold those 16 of operand 0, and then of operand 1.
    Pack {
        signed: bool,
    },
    /// Gives a flag for scalars and a mask for vectors, like `Fcmp`.
    Icmp(IntCond),
    Fcmp(FloatCond),
    /// `if c { a } else { b }`: as a whole for a flag, lane by lane for a mask.
    Select,
    Convert(Convert),
    /// Sign-extends the low `I8` or `I16` of an integer scalar in place.
    SextLow(Lane),
    /// The same bits as another type of the same size.
    Bitcast,

    /// A scalar in every lane.
    Splat,
    /// One lane as a scalar; narrow lanes are zero-extended.
    Extract(u8),
    /// Operand 0 with one lane replaced by the scalar in operand 1.
    Insert(u8),
    /// Lane `i` is lane `pattern[i]` of operand 0 followed by operand 1. All have one type.
    Shuffle(PoolId),
    /// Lane `i` is lane `operand 0[i]` of operand 1 followed by any operand 2, all of the widest
    /// type. The index counts modulo their lanes. [`Isa::permuted_entries`](super::Isa) says what
    /// there is: for 16 bytes, each block of that size has its own table, and no index is greater.
    Permute,
    /// The low half of a vector, or a vector with an unspecified upper half added.
    Resize,
    /// The upper half of a vector.
    UpperHalf,
    /// Operand 0 followed by operand 1.
    Concat,
    /// An `I32`, or for 64 lanes an `I64`, whose bit `i` is the top bit of lane `i`.
    MaskBits,

    Memory {
        access: Access,
        scale: u8,
        offset: i32,
    },
    /// Lane `i` is read from `operand 0 + operand 1[i] * lane size` (signed) if the mask in operand
    /// 2 selects it, and is otherwise that of operand 3. The indices may be twice as wide.
    Gather,
    Call(FuncId),
    /// Calls the `extern "C"` function whose address is operand 0.
    CallIndirect,
}

/// How an instruction is ordered against others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Pure,
    Reads,
    /// May also read. Never removed.
    Writes,
}

impl Op {
    pub fn effect(self) -> Effect {
        use Access::*;
        match self {
            Op::Memory { access: Load(_) | LoadSplat | LoadMasked, .. } | Op::Gather => {
                Effect::Reads
            }
            Op::Memory { .. } | Op::Call(_) | Op::CallIndirect => Effect::Writes,
            _ => Effect::Pure,
        }
    }

    /// Whether this counts as a write only so that it is kept.
    pub fn is_hint(self) -> bool {
        matches!(self, Op::Memory { access: Access::Prefetch | Access::PrefetchL2, .. })
    }

    pub fn is_constant(self) -> bool {
        matches!(self, Op::Const(_) | Op::ConstVector(_))
    }
}
