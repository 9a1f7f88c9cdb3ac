//! Floating-point ops.
//!
//! They are computed in `f64` and rounded to the type. For the narrower types that second rounding
//! does not change a sum, a product, a quotient or a square root.

use crate::dialect::FloatPredicate;
use crate::dialect::arith::ArithOp::{self, *};
use crate::{Number, Scalar};

pub(super) fn unary(op: ArithOp, x: Number) -> Number {
    let function: fn(f64) -> f64 = match op {
        NegF => return Number::from_bits(x.ty(), x.bits() ^ sign_bit(x)),
        AbsF => return Number::from_bits(x.ty(), x.bits() & !sign_bit(x)),
        Sqrt => f64::sqrt,
        Rsqrt => |x| 1.0 / x.sqrt(),
        Cbrt => libm::cbrt,
        Exp => libm::exp,
        Exp2 => libm::exp2,
        ExpM1 => libm::expm1,
        Log => libm::log,
        Log2 => libm::log2,
        Log10 => libm::log10,
        Log1p => libm::log1p,
        Sin => libm::sin,
        Cos => libm::cos,
        Tan => libm::tan,
        Asin => libm::asin,
        Acos => libm::acos,
        Atan => libm::atan,
        Sinh => libm::sinh,
        Cosh => libm::cosh,
        Tanh => libm::tanh,
        Asinh => libm::asinh,
        // The library gives numbers for some arguments far below 1.
        Acosh => |x| if x < 1.0 { f64::NAN } else { libm::acosh(x) },
        Atanh => libm::atanh,
        Erf => libm::erf,
        Erfc => libm::erfc,
        Floor => f64::floor,
        Ceil => f64::ceil,
        Trunc => f64::trunc,
        Round => f64::round,
        RoundEven => f64::round_ties_even,
        _ => unreachable!("{op:?} is not a unary float op"),
    };
    Number::float(x.ty(), function(x.to_f64()))
}

pub(super) fn binary(op: ArithOp, lhs: Number, rhs: Number) -> Number {
    let (a, b) = (lhs.to_f64(), rhs.to_f64());
    let result = match op {
        AddF => a + b,
        SubF => a - b,
        MulF => a * b,
        DivF => a / b,
        RemF => libm::fmod(a, b),
        MinimumF | MaximumF if a.is_nan() || b.is_nan() => f64::NAN,
        MinNumF | MaxNumF if a.is_nan() => b,
        MinNumF | MaxNumF if b.is_nan() => a,
        MinimumF | MinNumF => std::cmp::min_by(a, b, f64::total_cmp),
        MaximumF | MaxNumF => std::cmp::max_by(a, b, f64::total_cmp),
        PowF => pow(a, b),
        FPowI => powi(a, rhs.signed()),
        Atan2 => libm::atan2(a, b),
        CopySign => {
            let sign = sign_bit(lhs);
            return Number::from_bits(lhs.ty(), lhs.bits() & !sign | rhs.bits() & sign);
        }
        _ => unreachable!("{op:?} is not a binary float op"),
    };
    Number::float(lhs.ty(), result)
}

pub(super) fn ternary(op: ArithOp, args: [Number; 3]) -> Number {
    let (ty, [a, b, c]) = (args[0].ty(), args.map(Number::to_f64));
    match op {
        ClampF => binary(MaximumF, binary(MinimumF, args[0], args[2]), args[1]),
        _ if ty == Scalar::F32 => Number::float(ty, (a as f32).mul_add(b as f32, c as f32).into()),
        _ if ty == Scalar::F64 => Number::float(ty, a.mul_add(b, c)),
        // The product of two half floats is exact.
        _ => Number::float(ty, sum_rounded_to_odd(a * b, c)),
    }
}

/// Of the two floats around an inexact sum, the odd one, so that a later rounding is the only one.
fn sum_rounded_to_odd(a: f64, b: f64) -> f64 {
    let sum = a + b;
    let part = sum - a;
    let error = (a - (sum - part)) + (b - part);
    if error == 0.0 || !sum.is_finite() {
        return sum;
    }
    let is_too_large = error.is_sign_negative() != sum.is_sign_negative();
    f64::from_bits((sum.to_bits() - u64::from(is_too_large)) | 1)
}

/// The library is off by hundreds of ULP for an exponent past 2^31. The base is then so near 1 that a
/// few terms give its logarithm.
fn pow(base: f64, exponent: f64) -> f64 {
    let power = libm::pow(base, exponent);
    let t = base.abs() - 1.0;
    if exponent.abs() <= f64::from(1u32 << 31) || t == 0.0 || power == 0.0 || !power.is_finite() {
        return power;
    }
    let high = exponent * t;
    let low = exponent.mul_add(t, -high) - high * t * (0.5 - t * (1.0 / 3.0 - t / 4.0));
    let sum = high + low;
    let lost = (high - sum) + low;
    (libm::exp(sum) * (1.0 + lost)).copysign(power)
}

/// An exponent that an `f64` cannot hold is taken in two parts that it can.
pub fn powi(base: f64, exponent: i64) -> f64 {
    if exponent.unsigned_abs() >> f64::MANTISSA_DIGITS == 0 {
        return pow(base, exponent as f64);
    }
    let rest = exponent % (1 << (i64::BITS - f64::MANTISSA_DIGITS));
    pow(base, (exponent - rest) as f64) * pow(base, rest as f64)
}

pub(super) fn test(op: ArithOp, x: Number) -> bool {
    let least_normal = match x.ty() {
        Scalar::F16 => half::f16::MIN_POSITIVE.to_f64(),
        Scalar::F64 => f64::MIN_POSITIVE,
        _ => f32::MIN_POSITIVE.into(),
    };
    let x = x.to_f64();
    match op {
        IsNan => x.is_nan(),
        IsInf => x.is_infinite(),
        IsFinite => x.is_finite(),
        _ => x.is_finite() && x.abs() >= least_normal,
    }
}

pub(super) fn compare(predicate: FloatPredicate, a: Number, b: Number) -> bool {
    use FloatPredicate::*;
    let Some(order) = a.to_f64().partial_cmp(&b.to_f64()) else {
        return matches!(predicate, Ueq | Ugt | Uge | Ult | Ule | Une | Uno | True);
    };
    match predicate {
        False | Uno => false,
        True | Ord => true,
        Oeq | Ueq => order.is_eq(),
        One | Une => order.is_ne(),
        Ogt | Ugt => order.is_gt(),
        Oge | Uge => order.is_ge(),
        Olt | Ult => order.is_lt(),
        Ole | Ule => order.is_le(),
    }
}

fn sign_bit(x: Number) -> u64 {
    1 << (x.ty().bits() - 1)
}
