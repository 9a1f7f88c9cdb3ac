//! Small enumerations that several dialects share.

use smallvec::SmallVec;

use super::arith::{ArithOp, Flags};
use crate::op::plain_fields;
use crate::text::{AttributeField, Parser, Printer};
use crate::verify::{Verifier, ensure};
use crate::{Attribute, List, Number, Result, Scalar, Type};

/// Adjacent dimensions that a reshape merges or splits.
pub type Group = SmallVec<[usize; 4]>;

/// For each dimension of a transfer's vector, whether it is claimed to lie within the source.
pub type InBounds = SmallVec<[bool; 8]>;

/// Defines an enumeration together with the keyword of each variant.
///
/// Its attribute is read as a string, as `#dialect.name<keyword>`, or as a variant's position.
/// It is written in the second way if a name follows the `=`, and else in the first.
macro_rules! keywords {
    ($(#[$doc:meta])* pub enum $name:ident $(= $attribute:literal)? { $($variant:ident = $keyword:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($variant,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn keyword(self) -> &'static str {
                match self { $(Self::$variant => $keyword,)* }
            }

            pub fn from_keyword(keyword: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|variant| variant.keyword() == keyword)
            }
        }

        plain_fields!($name);

        impl AttributeField for $name {
            const EXPECTED: &str = concat!("one of", $(" `", $keyword, "`",)*);
            const REQUIRED: bool = false;

            fn blank_value() -> Self {
                Self::ALL[0]
            }

            fn from_attribute(attribute: &Attribute) -> Option<Self> {
                match attribute.as_int() {
                    Some(position) => Self::ALL.get(position as usize).copied(),
                    None => Self::from_keyword(attribute.as_keyword()?),
                }
            }

            fn to_attribute(&self) -> Option<Attribute> {
                let opaque = |name: &str| Attribute::Opaque(format!("{name}<{}>", self.keyword()).into());
                let name: Option<&str> = None $(.or(Some($attribute)))?;
                Some(name.map_or_else(|| Attribute::String(self.keyword().into()), opaque))
            }

            fn parse_inline(p: &mut Parser, _: &str) -> Result<Self> {
                let start = p.position();
                let word = if p.at("\"") { p.string()? } else { p.keyword()?.into() };
                Self::from_keyword(&word).ok_or_else(|| {
                    let all = List(Self::ALL.iter().map(|variant| variant.keyword()));
                    p.error_from(start, format!("expected one of {all}, found `{word}`"))
                })
            }

            fn print_inline(&self, p: &mut Printer, _: &str) {
                p.text(self.keyword());
            }
        }
    };
}

keywords! {
    pub enum IteratorKind {
        Parallel = "parallel",
        Reduction = "reduction",
    }
}

keywords! {
    pub enum IntPredicate {
        Eq = "eq", Ne = "ne",
        Slt = "slt", Sle = "sle", Sgt = "sgt", Sge = "sge",
        Ult = "ult", Ule = "ule", Ugt = "ugt", Uge = "uge",
    }
}

keywords! {
    /// An `O` predicate is false for a NaN, and a `U` predicate is true.
    pub enum FloatPredicate {
        False = "false",
        Oeq = "oeq", Ogt = "ogt", Oge = "oge", Olt = "olt", Ole = "ole", One = "one", Ord = "ord",
        Ueq = "ueq", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule", Une = "une", Uno = "uno",
        True = "true",
    }
}

keywords! {
    /// How a vector op combines lanes.
    pub enum CombiningKind = "vector.kind" {
        Add = "add", Mul = "mul",
        MinUI = "minui", MinSI = "minsi", MinNumF = "minnumf", MinimumF = "minimumf",
        MaxUI = "maxui", MaxSI = "maxsi", MaxNumF = "maxnumf", MaximumF = "maximumf",
        And = "and", Or = "or", Xor = "xor",
    }
}

keywords! {
    /// How an atomic update or an affine reduction combines values.
    pub enum AtomicKind {
        AddF = "addf", AddI = "addi", AndI = "andi", Assign = "assign",
        MaximumF = "maximumf", MaxNumF = "maxnumf", MaxS = "maxs", MaxU = "maxu",
        MinimumF = "minimumf", MinNumF = "minnumf", MinS = "mins", MinU = "minu",
        MulF = "mulf", MulI = "muli", OrI = "ori", XorI = "xori",
    }
}

keywords! {
    /// What `vector.print` prints last.
    pub enum Punctuation = "vector.punctuation" {
        Newline = "newline", None = "no_punctuation", Comma = "comma", Open = "open", Close = "close",
    }
}

keywords! {
    /// How `veclift.dot` reads a word: as two `i16`s, as four `i8`s, or as four bytes that are
    /// unsigned in its first operand and signed in its second.
    pub enum DotKind {
        Pairs = "pairs", SignedQuads = "signed_quads", MixedQuads = "mixed_quads",
    }
}

impl AtomicKind {
    /// How an atomic update combines the old value with the new one. An assignment does not.
    pub fn combining_kind(self) -> Option<CombiningKind> {
        Some(match self {
            Self::Assign => return None,
            Self::AddF | Self::AddI => CombiningKind::Add,
            Self::MulF | Self::MulI => CombiningKind::Mul,
            Self::AndI => CombiningKind::And,
            Self::OrI => CombiningKind::Or,
            Self::XorI => CombiningKind::Xor,
            Self::MaximumF => CombiningKind::MaximumF,
            Self::MaxNumF => CombiningKind::MaxNumF,
            Self::MaxS => CombiningKind::MaxSI,
            Self::MaxU => CombiningKind::MaxUI,
            Self::MinimumF => CombiningKind::MinimumF,
            Self::MinNumF => CombiningKind::MinNumF,
            Self::MinS => CombiningKind::MinSI,
            Self::MinU => CombiningKind::MinUI,
        })
    }

    /// What an affine reduction starts from. An empty sum is +0, though -0 is the neutral one.
    pub fn start(self, ty: Scalar) -> Number {
        let kind = self.combining_kind().filter(|_| self != Self::AddF);
        kind.map_or(Number::zero(ty), |kind| kind.neutral(ty))
    }

    /// Checks that values of type `ty` can be combined in this way.
    pub(crate) fn verify(self, v: &Verifier, ty: &Type) -> Result<()> {
        let takes_floats = self.keyword().ends_with('f');
        let fits = |ty: Scalar| self == Self::Assign || ty.is_float() == takes_floats;
        ensure!(v, ty.as_scalar().is_some_and(fits), "`{}` cannot combine `{ty}`", self.keyword());
        Ok(())
    }
}

impl CombiningKind {
    /// The op that combines two values of type `ty`.
    pub fn op(self, ty: Scalar) -> ArithOp {
        match self {
            Self::Add if ty.is_float() => ArithOp::AddF,
            Self::Mul if ty.is_float() => ArithOp::MulF,
            Self::Add => ArithOp::AddI,
            Self::Mul => ArithOp::MulI,
            Self::MinUI => ArithOp::MinUI,
            Self::MinSI => ArithOp::MinSI,
            Self::MinNumF => ArithOp::MinNumF,
            Self::MinimumF => ArithOp::MinimumF,
            Self::MaxUI => ArithOp::MaxUI,
            Self::MaxSI => ArithOp::MaxSI,
            Self::MaxNumF => ArithOp::MaxNumF,
            Self::MaximumF => ArithOp::MaximumF,
            Self::And => ArithOp::AndI,
            Self::Or => ArithOp::OrI,
            Self::Xor => ArithOp::XorI,
        }
    }

    /// The kind that combines with `op`, if that is associative and commutative.
    pub fn of(op: ArithOp) -> Option<Self> {
        let combines = |kind: &Self| kind.op(Scalar::F32) == op || kind.op(Scalar::I32) == op;
        Self::ALL.iter().copied().find(combines)
    }

    /// The same for operands that obey `flags`, but with a neutral value that obeys `nnan` too.
    pub fn under(self, flags: Flags) -> Self {
        match self {
            Self::MinNumF if flags.contains(Flags::NNAN) => Self::MinimumF,
            Self::MaxNumF if flags.contains(Flags::NNAN) => Self::MaximumF,
            _ => self,
        }
    }

    /// The value that leaves every other as it is, signed zeros and NaNs included.
    pub fn neutral(self, ty: Scalar) -> Number {
        let sign_bit = 1 << (ty.bits() - 1);
        match self {
            Self::Add => Number::float(ty, -0.0),
            Self::Mul => Number::int(ty, 1),
            Self::MaxUI | Self::Or | Self::Xor => Number::zero(ty),
            Self::MinUI | Self::And => Number::from_bits(ty, u64::MAX),
            Self::MinSI => Number::from_bits(ty, sign_bit - 1),
            Self::MaxSI => Number::from_bits(ty, sign_bit),
            Self::MinNumF | Self::MaxNumF => Number::float(ty, f64::NAN),
            Self::MinimumF => Number::float(ty, f64::INFINITY),
            Self::MaximumF => Number::float(ty, f64::NEG_INFINITY),
        }
    }
}
