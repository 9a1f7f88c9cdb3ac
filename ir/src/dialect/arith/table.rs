//! The scalar ops, one row each.

use smallvec::{SmallVec, smallvec};

use super::Flags;
use crate::dialect::{FloatPredicate, IntPredicate};
use crate::{Scalar, Type};

/// The operands and results of a scalar op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signature {
    IntUnary,
    IntBinary,
    /// Two integers to the low and the high half of their product.
    IntExtended,
    /// Two integers to their sum and an `i1` carry.
    IntCarry,
    IntCompare,
    FloatUnary,
    FloatBinary,
    FloatTernary,
    /// One float to two.
    FloatPair,
    /// One float to an `i1`.
    FloatTest,
    /// A float and an integer to a float.
    FloatIntPower,
    FloatCompare,
    Select,
    /// One value to the result's element type.
    Cast,
}

impl Signature {
    pub fn arity(self) -> usize {
        use Signature::*;
        match self {
            IntUnary | FloatUnary | FloatPair | FloatTest | Cast => 1,
            FloatTernary | Select => 3,
            _ => 2,
        }
    }

    pub fn takes_integers(self) -> bool {
        use Signature::*;
        matches!(self, IntUnary | IntBinary | IntExtended | IntCarry | IntCompare)
    }

    /// The result types of any op but a cast, from the type of the values that it works on.
    pub fn results(self, ty: &Type) -> SmallVec<[Type; 2]> {
        use Signature::*;
        match self {
            IntCompare | FloatCompare | FloatTest => smallvec![ty.with_scalar(Scalar::I1)],
            IntExtended | FloatPair => smallvec![ty.clone(), ty.clone()],
            IntCarry => smallvec![ty.clone(), ty.with_scalar(Scalar::I1)],
            _ => smallvec![ty.clone()],
        }
    }
}

macro_rules! table {
    ($($op:ident = $name:literal, $signature:ident;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum ArithOp {
            CmpI(IntPredicate),
            CmpF(FloatPredicate),
            $($op,)*
        }

        impl ArithOp {
            /// Every op but the comparisons.
            pub const ALL: &[Self] = &[$(Self::$op,)*];

            pub fn name(self) -> &'static str {
                match self {
                    Self::CmpI(_) => "arith.cmpi",
                    Self::CmpF(_) => "arith.cmpf",
                    $(Self::$op => $name,)*
                }
            }

            /// The op of this name. A comparison gets its first predicate.
            pub fn named(name: &str) -> Option<Self> {
                match name {
                    "arith.cmpi" => Some(Self::CmpI(IntPredicate::Eq)),
                    "arith.cmpf" => Some(Self::CmpF(FloatPredicate::False)),
                    $($name => Some(Self::$op),)*
                    _ => None,
                }
            }

            pub fn signature(self) -> Signature {
                match self {
                    Self::CmpI(_) => Signature::IntCompare,
                    Self::CmpF(_) => Signature::FloatCompare,
                    $(Self::$op => Signature::$signature,)*
                }
            }
        }
    };
}

table! {
    AddI = "arith.addi", IntBinary;
    SubI = "arith.subi", IntBinary;
    MulI = "arith.muli", IntBinary;
    DivSI = "arith.divsi", IntBinary;
    DivUI = "arith.divui", IntBinary;
    CeilDivSI = "arith.ceildivsi", IntBinary;
    CeilDivUI = "arith.ceildivui", IntBinary;
    FloorDivSI = "arith.floordivsi", IntBinary;
    RemSI = "arith.remsi", IntBinary;
    RemUI = "arith.remui", IntBinary;
    AndI = "arith.andi", IntBinary;
    OrI = "arith.ori", IntBinary;
    XorI = "arith.xori", IntBinary;
    ShLI = "arith.shli", IntBinary;
    ShRSI = "arith.shrsi", IntBinary;
    ShRUI = "arith.shrui", IntBinary;
    MinSI = "arith.minsi", IntBinary;
    MinUI = "arith.minui", IntBinary;
    MaxSI = "arith.maxsi", IntBinary;
    MaxUI = "arith.maxui", IntBinary;
    IPowI = "math.ipowi", IntBinary;
    AddSatSI = "veclift.addsi_sat", IntBinary;
    AddSatUI = "veclift.addui_sat", IntBinary;
    SubSatSI = "veclift.subsi_sat", IntBinary;
    SubSatUI = "veclift.subui_sat", IntBinary;
    AverageUI = "veclift.averageui", IntBinary;
    MulQ15 = "veclift.mul_q15", IntBinary;
    SumDistances = "veclift.sum_distances", IntBinary;
    AbsI = "math.absi", IntUnary;
    Ctlz = "math.ctlz", IntUnary;
    Cttz = "math.cttz", IntUnary;
    Ctpop = "math.ctpop", IntUnary;
    MulSIExtended = "arith.mulsi_extended", IntExtended;
    MulUIExtended = "arith.mului_extended", IntExtended;
    AddUIExtended = "arith.addui_extended", IntCarry;
    AddF = "arith.addf", FloatBinary;
    SubF = "arith.subf", FloatBinary;
    MulF = "arith.mulf", FloatBinary;
    DivF = "arith.divf", FloatBinary;
    RemF = "arith.remf", FloatBinary;
    MinimumF = "arith.minimumf", FloatBinary;
    MaximumF = "arith.maximumf", FloatBinary;
    MinNumF = "arith.minnumf", FloatBinary;
    MaxNumF = "arith.maxnumf", FloatBinary;
    PowF = "math.powf", FloatBinary;
    Atan2 = "math.atan2", FloatBinary;
    CopySign = "math.copysign", FloatBinary;
    NegF = "arith.negf", FloatUnary;
    AbsF = "math.absf", FloatUnary;
    Sqrt = "math.sqrt", FloatUnary;
    Rsqrt = "math.rsqrt", FloatUnary;
    Cbrt = "math.cbrt", FloatUnary;
    Exp = "math.exp", FloatUnary;
    Exp2 = "math.exp2", FloatUnary;
    ExpM1 = "math.expm1", FloatUnary;
    Log = "math.log", FloatUnary;
    Log2 = "math.log2", FloatUnary;
    Log10 = "math.log10", FloatUnary;
    Log1p = "math.log1p", FloatUnary;
    Sin = "math.sin", FloatUnary;
    Cos = "math.cos", FloatUnary;
    Tan = "math.tan", FloatUnary;
    Asin = "math.asin", FloatUnary;
    Acos = "math.acos", FloatUnary;
    Atan = "math.atan", FloatUnary;
    Sinh = "math.sinh", FloatUnary;
    Cosh = "math.cosh", FloatUnary;
    Tanh = "math.tanh", FloatUnary;
    Asinh = "math.asinh", FloatUnary;
    Acosh = "math.acosh", FloatUnary;
    Atanh = "math.atanh", FloatUnary;
    Erf = "math.erf", FloatUnary;
    Erfc = "math.erfc", FloatUnary;
    Floor = "math.floor", FloatUnary;
    Ceil = "math.ceil", FloatUnary;
    Trunc = "math.trunc", FloatUnary;
    Round = "math.round", FloatUnary;
    RoundEven = "math.roundeven", FloatUnary;
    Fma = "math.fma", FloatTernary;
    ClampF = "math.clampf", FloatTernary;
    SinCos = "math.sincos", FloatPair;
    IsNan = "math.isnan", FloatTest;
    IsInf = "math.isinf", FloatTest;
    IsFinite = "math.isfinite", FloatTest;
    IsNormal = "math.isnormal", FloatTest;
    FPowI = "math.fpowi", FloatIntPower;
    Select = "arith.select", Select;
    ExtSI = "arith.extsi", Cast;
    ExtUI = "arith.extui", Cast;
    TruncI = "arith.trunci", Cast;
    ExtF = "arith.extf", Cast;
    TruncF = "arith.truncf", Cast;
    SIToFP = "arith.sitofp", Cast;
    UIToFP = "arith.uitofp", Cast;
    FPToSI = "arith.fptosi", Cast;
    FPToUI = "arith.fptoui", Cast;
    IndexCast = "arith.index_cast", Cast;
    IndexCastUI = "arith.index_castui", Cast;
    Bitcast = "arith.bitcast", Cast;
}

impl ArithOp {
    /// Whether a divisor of zero is a fault.
    pub fn is_integer_division(self) -> bool {
        use ArithOp::*;
        matches!(self, DivSI | DivUI | CeilDivSI | CeilDivUI | FloorDivSI | RemSI | RemUI)
    }

    /// Whether the op exists for integers of this width. Our own stand for instructions, which only
    /// some lanes have.
    pub fn has_width(self, bits: u32) -> bool {
        use ArithOp::*;
        match self {
            AddSatSI | AddSatUI | SubSatSI | SubSatUI | AverageUI => matches!(bits, 8 | 16),
            MulQ15 => bits == 16,
            SumDistances => bits == 64,
            _ => true,
        }
    }

    /// The flags that MLIR has for this op.
    pub fn allowed_flags(self) -> Flags {
        use ArithOp::*;
        match self {
            AddI | SubI | MulI | ShLI | TruncI => Flags::NSW | Flags::NUW,
            DivSI | DivUI | ShRSI | ShRUI => Flags::EXACT,
            ExtF | TruncF => Flags::FAST,
            _ if matches!(self.signature(), Signature::Cast | Signature::Select) => Flags::NONE,
            _ if self.signature().takes_integers() => Flags::NONE,
            _ => Flags::FAST,
        }
    }

    /// Whether this cast can turn a `from` into a `to`.
    pub fn can_cast(self, from: Scalar, to: Scalar) -> bool {
        use ArithOp::*;
        let is_int = |ty| matches!(ty, Scalar::Int(..));
        let (ints, floats) = (is_int(from) && is_int(to), from.is_float() && to.is_float());
        match self {
            ExtSI | ExtUI => ints && from.bits() < to.bits(),
            TruncI => ints && from.bits() > to.bits(),
            ExtF => floats && from.bits() < to.bits(),
            TruncF => floats && from.bits() > to.bits(),
            SIToFP | UIToFP => is_int(from) && to.is_float(),
            FPToSI | FPToUI => from.is_float() && is_int(to),
            IndexCast | IndexCastUI => {
                from.is_integer() && to.is_integer() && is_int(from) != is_int(to)
            }
            Bitcast => from.bits() == to.bits() && from != Scalar::Index && to != Scalar::Index,
            _ => false,
        }
    }
}
