//! The types of single numbers.

use std::fmt;

/// An integer, index or floating-point type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    /// An integer of 1 to 64 bits.
    Int(u8, Signedness),
    /// A 64-bit integer for sizes and positions.
    Index,
    F16,
    BF16,
    F32,
    F64,
}

/// How an integer type is spelt: `i8`, `si8` or `ui8`. Ops, not types, decide what the bits mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Signedness {
    Signless,
    Signed,
    Unsigned,
}

impl Scalar {
    pub const I1: Self = Self::int(1);
    pub const I8: Self = Self::int(8);
    pub const I16: Self = Self::int(16);
    pub const I32: Self = Self::int(32);
    pub const I64: Self = Self::int(64);

    pub const fn int(bits: u8) -> Self {
        Self::Int(bits, Signedness::Signless)
    }

    pub const fn bits(self) -> u32 {
        match self {
            Self::Int(bits, _) => bits as u32,
            Self::F16 | Self::BF16 => 16,
            Self::F32 => 32,
            Self::Index | Self::F64 => 64,
        }
    }

    /// The size in memory: 1, 2, 4 or 8 bytes.
    pub const fn bytes(self) -> usize {
        self.bits().div_ceil(8).next_power_of_two() as usize
    }

    /// Whether the bits do not fill those bytes, as for `i1`, `i4` or `i24`.
    pub const fn has_spare_bits(self) -> bool {
        self.bits() as usize != 8 * self.bytes()
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::BF16 | Self::F32 | Self::F64)
    }

    /// Whether this is an integer or `index`.
    pub const fn is_integer(self) -> bool {
        !self.is_float()
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(bits, Signedness::Signless) => write!(f, "i{bits}"),
            Self::Int(bits, Signedness::Signed) => write!(f, "si{bits}"),
            Self::Int(bits, Signedness::Unsigned) => write!(f, "ui{bits}"),
            Self::Index => f.write_str("index"),
            Self::F16 => f.write_str("f16"),
            Self::BF16 => f.write_str("bf16"),
            Self::F32 => f.write_str("f32"),
            Self::F64 => f.write_str("f64"),
        }
    }
}
