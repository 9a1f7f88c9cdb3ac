//! The `f32` functions that rest on `x = 2^n (1 + r)` with `|r| <= 1/3`: logarithms and `pow`.

use std::f64::consts::{LN_2, LOG2_E, LOG10_2, LOG10_E};

use super::Formula;
use super::exponential::{EXP2, SCALE_ROUNDER};
use crate::legalize::number::Element;
use crate::legalize::vector::Vector;
use crate::lir::{Convert, FloatCond, Unary, Value};

/// The bits of 2/3.
const LEAST_MANTISSA: i64 = 0x3f2a_aaab;

/// (ln(1 + r) - r) / r^2.
const LOG: [f64; 8] = [
    -0.49999937,
    0.333332,
    -0.2500775,
    0.20011073,
    -0.16417028,
    0.13997135,
    -0.15383616,
    0.14020586,
];
/// log2((1 + s) / (1 - s)) / s in s^2, for |s| <= 1/5, to 35 bits.
const LOG2_RATIO: [f64; 5] = [
    2.885390081836124,
    0.9617966217059181,
    0.5770923482418517,
    0.41120622720731714,
    0.3483935770886685,
];

impl Formula<'_> {
    pub fn log(&mut self, x: Value) -> Value {
        let (n, fraction) = self.log_parts(x);
        self.mul_add(n, LN_2, fraction)
    }

    pub fn log2(&mut self, x: Value) -> Value {
        let (n, fraction) = self.log_parts(x);
        self.mul_add(fraction, LOG2_E, n)
    }

    pub fn log10(&mut self, x: Value) -> Value {
        let (n, fraction) = self.log_parts(x);
        let fraction = self.mul(fraction, LOG10_E);
        self.mul_add(n, LOG10_2, fraction)
    }

    /// The logarithm of the rounded `1 + x`, corrected for that rounding.
    pub fn log1p(&mut self, x: Value) -> Value {
        let sum = self.add(x, 1.0);
        let (n, fraction) = self.log_parts(sum);
        let kept = self.sub(sum, 1.0);
        let lost = self.sub(x, kept);
        let correction = self.div(lost, sum);
        let is_number = self.compare(correction, FloatCond::Ord, correction);
        let correction = self.select(is_number, correction, 0.0);
        let fraction = self.add(fraction, correction);
        let result = self.mul_add(n, LN_2, fraction);
        let sign = self.sign(x);
        self.or(result, sign)
    }

    /// `2^(y log2 |x|)`, with the signs and special cases of C's `pow`.
    pub fn pow(&mut self, x: Value, y: Value) -> Value {
        let magnitude = self.unary(Unary::Fabs, x);
        let power = self.pow_of_positive(magnitude, y);

        let (whole, half) = (self.unary(Unary::Trunc, y), self.mul(y, 0.5));
        let whole_half = self.unary(Unary::Trunc, half);
        let is_integer = self.compare(whole, FloatCond::Oeq, y);
        let is_not_even = self.compare(whole_half, FloatCond::Une, half);
        let is_odd = self.and(is_integer, is_not_even);
        let sign = self.sign(x);
        let sign = self.select(is_odd, sign, 0.0);
        let power = self.or(power, sign);

        let is_fraction = self.compare(whole, FloatCond::Une, y);
        let is_negative = self.compare(x, FloatCond::Olt, 0.0);
        let is_finite = self.compare(magnitude, FloatCond::Olt, f64::INFINITY);
        let is_complex = self.and(is_negative, is_finite);
        let is_complex = self.and(is_complex, is_fraction);
        let power = self.select(is_complex, f64::NAN, power);

        let size = self.unary(Unary::Fabs, y);
        let is_endless = self.compare(size, FloatCond::Oeq, f64::INFINITY);
        let base = self.select(is_endless, magnitude, x);
        let base_is_one = self.compare(base, FloatCond::Oeq, 1.0);
        let exponent_is_zero = self.compare(y, FloatCond::Oeq, 0.0);
        let is_one = self.or(base_is_one, exponent_is_zero);
        self.select(is_one, 1.0, power)
    }

    /// The exponent `y log2 x` needs 31 good bits, so it is computed in `f64`.
    fn pow_of_positive(&mut self, x: Value, y: Value) -> Value {
        let (n, r) = self.split(x);
        let [n, r, y] = [n, r, y].map(|value| {
            let narrow = Vector::of_register(self.e, Element::F32, value);
            self.e.convert_lanes(&narrow, Convert::FloatToFloat, Element::F64)
        });
        let exponent = self.e.map(Element::F64, [&n, &r, &y], |e, [n, r, y]| {
            let mut wide = Formula::on(e, r);
            let sum = wide.add(r, 2.0);
            let s = wide.div(r, sum);
            let square = wide.mul(s, s);
            let quotient = wide.polynomial(square, &LOG2_RATIO);
            let logarithm = wide.mul_add(quotient, s, n);
            let exponent = wide.mul(logarithm, y);
            wide.clamp(exponent, -151.0, 129.0)
        });
        let whole = self.e.map(Element::F64, [&exponent], |e, [t]| e.unary(Unary::Nearest, t));
        let fraction = self.e.map(Element::F64, [&exponent, &whole], |e, [t, k]| e.fsub(t, k));
        let [whole, fraction] = [whole, fraction].map(|wide| {
            self.e.convert_lanes(&wide, Convert::FloatToFloat, Element::F32).registers[0]
        });
        let rounded = self.add(whole, SCALE_ROUNDER);
        let power = self.polynomial(fraction, &EXP2);
        self.scale(power, rounded)
    }

    /// `n` and `ln(1 + r)`.
    fn log_parts(&mut self, x: Value) -> (Value, Value) {
        let (n, r) = self.split(x);
        let square = self.mul(r, r);
        let quotient = self.polynomial(r, &LOG);
        (n, self.mul_add(quotient, square, r))
    }

    /// `n` and `r`. Unless `x` is positive and finite, `n` is its logarithm and `r` is finite.
    fn split(&mut self, x: Value) -> (Value, Value) {
        // The bits of a subnormal, read as an integer, are 2^149 times its value.
        let is_subnormal = self.compare(x, FloatCond::Olt, f64::from(f32::MIN_POSITIVE));
        let bits = self.bits(x);
        let scaled = self.e.convert(Convert::SintToFloat, self.ty, bits);
        let normal = self.select(is_subnormal, scaled, x);
        let bits = self.bits(normal);
        let shifted = self.int_sub(bits, LEAST_MANTISSA);
        let mantissa = self.and(shifted, 0x7f_ffff);
        let mantissa = self.int_add(mantissa, LEAST_MANTISSA);
        let mantissa = self.float(mantissa);
        let r = self.sub(mantissa, 1.0);

        let n = self.sshr(shifted, 23);
        let n = self.e.convert(Convert::SintToFloat, self.ty, n);
        // The special cases enter through the correction of `n`, in the shadow of the polynomial.
        let is_special = self.compare(x, FloatCond::Ueq, f64::INFINITY);
        let correction = self.select(is_special, x, 0.0);
        let correction = self.select(is_subnormal, -149.0, correction);
        let is_zero = self.compare(x, FloatCond::Oeq, 0.0);
        let correction = self.select(is_zero, f64::NEG_INFINITY, correction);
        let is_negative = self.compare(x, FloatCond::Olt, 0.0);
        let correction = self.select(is_negative, f64::NAN, correction);
        (self.add(n, correction), r)
    }
}
