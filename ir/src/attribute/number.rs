//! A scalar constant.

use half::{bf16, f16};

use crate::Scalar;

/// A number as its type and its bits, so NaNs and signed zeros compare by identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Number {
    ty: Scalar,
    bits: u64,
}

impl Number {
    /// Keeps as many low bits as `ty` has.
    pub fn from_bits(ty: Scalar, bits: u64) -> Self {
        Self { ty, bits: bits & (u64::MAX >> (64 - ty.bits())) }
    }

    /// `value` wrapped to an integer type, or rounded to a float type.
    pub fn int(ty: Scalar, value: i64) -> Self {
        if ty.is_float() {
            Self::rounded(ty, value.into())
        } else {
            Self::from_bits(ty, value as u64)
        }
    }

    /// An integer of up to 64 bits, rounded once to a float type.
    pub fn rounded(ty: Scalar, value: i128) -> Self {
        let magnitude = value.unsigned_abs() as u64;
        let is_exact_enough = ty == Scalar::F64 || magnitude >> f64::MANTISSA_DIGITS == 0;
        let magnitude = if is_exact_enough { magnitude } else { round_to_odd(magnitude, 11) };
        Self::float(ty, (magnitude as f64).copysign(value as f64))
    }

    /// `value` rounded to a float type, or truncated to an integer type.
    pub fn float(ty: Scalar, value: f64) -> Self {
        let bits = match ty {
            Scalar::F16 => f16::from_f32(shortened(value)).to_bits().into(),
            Scalar::BF16 => bf16::from_f32(shortened(value)).to_bits().into(),
            Scalar::F32 => (value as f32).to_bits().into(),
            Scalar::F64 => value.to_bits(),
            Scalar::Int(..) | Scalar::Index => value as i64 as u64,
        };
        Self::from_bits(ty, bits)
    }

    pub fn index(value: i64) -> Self {
        Self::int(Scalar::Index, value)
    }

    pub fn bool(value: bool) -> Self {
        Self::from_bits(Scalar::I1, value.into())
    }

    pub fn zero(ty: Scalar) -> Self {
        Self { ty, bits: 0 }
    }

    pub fn ty(self) -> Scalar {
        self.ty
    }

    /// The bits, zero-extended.
    pub fn bits(self) -> u64 {
        self.bits
    }

    /// The bits, sign-extended: `true` is -1.
    pub fn signed(self) -> i64 {
        let unused = 64 - self.ty.bits();
        (self.bits << unused) as i64 >> unused
    }

    /// A float's exact value, or an integer's signed value.
    pub fn to_f64(self) -> f64 {
        match self.ty {
            Scalar::F16 => f16::from_bits(self.bits as u16).to_f64(),
            Scalar::BF16 => bf16::from_bits(self.bits as u16).to_f64(),
            Scalar::F32 => f32::from_bits(self.bits as u32).into(),
            Scalar::F64 => f64::from_bits(self.bits),
            Scalar::Int(..) | Scalar::Index => self.signed() as f64,
        }
    }
}

/// Clears the low `bits` and sets the next if any was set, so a later rounding is the only one.
fn round_to_odd(value: u64, bits: u32) -> u64 {
    let low = (1 << bits) - 1;
    value & !low | u64::from(value & low != 0) << bits
}

/// `value` in 14 bits, which round to a half as it does, and are exact in an `f32`.
fn shortened(value: f64) -> f32 {
    f64::from_bits(round_to_odd(value.to_bits(), 39)) as f32
}
