//! Logarithms, from `x = 2^n (1 + r)` with `r` from -1/4 to 1/2.

use std::f64::consts::{LN_2, LOG2_E, LOG10_2, LOG10_E};

use super::{Formula, Group};
use crate::lir::{FloatCond, Unary};

/// The least `1 + r`, which is that of [`Unary::Mantissa`].
pub const LEAST_MANTISSA: f64 = 0.75;

/// (ln(1 + r) - r) / r^2.
const LOG: [f64; 8] = [
    -0.5000006,
    0.3333355,
    -0.24993494,
    0.19977105,
    -0.16822088,
    0.14983046,
    -0.120700195,
    0.054173112,
];
/// (ln((1 + s) / (1 - s)) - 2s) / s^3 in s^2, for |s| <= 1/5.
const LOG_DOUBLE: [f64; 7] = [
    0.666666666666727,
    0.3999999999616149,
    0.28571429395321507,
    0.2222213849910528,
    0.18186356166418355,
    0.1525018668114555,
    0.1536820557047544,
];

impl Formula<'_> {
    pub fn log(&mut self, x: Group) -> Group {
        let (n, fraction) = self.log_parts(x);
        self.mul_add(n, LN_2, fraction)
    }

    pub fn log2(&mut self, x: Group) -> Group {
        let (n, fraction) = self.log_parts(x);
        self.mul_add(fraction, LOG2_E, n)
    }

    pub fn log10(&mut self, x: Group) -> Group {
        let (n, fraction) = self.log_parts(x);
        let fraction = self.mul(fraction, LOG10_E);
        self.mul_add(n, LOG10_2, fraction)
    }

    pub fn log1p(&mut self, x: Group) -> Group {
        let (n, fraction) = self.log1p_parts(x);
        let result = self.mul_add(n, LN_2, fraction);
        self.with_sign_of(result, x)
    }

    /// The parts of the rounded `1 + x`, corrected for that rounding.
    pub fn log1p_parts(&mut self, x: Group) -> (Group, Group) {
        let sum = self.add(x, 1.0);
        let (n, fraction) = self.log_parts(sum);
        let kept = self.sub(sum, 1.0);
        let lost = self.sub(x, kept);
        let correction = self.div(lost, sum);
        let is_number = self.compare(correction, FloatCond::Ord, correction);
        let correction = self.select(is_number, correction, 0.0);
        (n, self.add(fraction, correction))
    }

    /// `n` and `ln(1 + r)`. Unless `x` is positive and finite, its logarithm stands for `n`.
    fn log_parts(&mut self, x: Group) -> (Group, Group) {
        let (n, r) = self.split(x, LEAST_MANTISSA);
        let n = if self.has_exponent_ops() { n } else { self.unless_special(n, x) };
        if self.is_single() {
            let quotient = self.polynomial(r, &LOG);
            let square = self.mul(r, r);
            return (n, self.mul_add(quotient, square, r));
        }
        // With s = r / (2 + r), 2s is r - sr, which keeps the error of s out of the leading term.
        let sum = self.add(r, 2.0);
        let s = self.div(r, sum);
        let square = self.mul(s, s);
        let quotient = self.polynomial(square, &LOG_DOUBLE);
        let rest = self.mul_sub(quotient, square, r);
        (n, self.mul_add(s, rest, r))
    }

    fn unless_special(&mut self, n: Group, x: Group) -> Group {
        let is_special = self.compare(x, FloatCond::Ueq, f64::INFINITY);
        let n = self.select(is_special, x, n);
        let is_zero = self.compare(x, FloatCond::Oeq, 0.0);
        let n = self.select(is_zero, f64::NEG_INFINITY, n);
        let is_negative = self.compare(x, FloatCond::Olt, 0.0);
        self.select(is_negative, f64::NAN, n)
    }

    /// `n` and `r` of a positive, finite `x`, with `1 + r` from `least` to twice that. For any other
    /// `x`, `n` is its logarithm where [`Formula::has_exponent_ops`], and elsewhere both are finite.
    pub fn split(&mut self, x: Group, least: f64) -> (Group, Group) {
        if !self.has_exponent_ops() {
            return self.split_bits(x, least);
        }
        let mut mantissa = self.unary(Unary::Mantissa, x);
        if least < LEAST_MANTISSA {
            let half = self.mul(mantissa, 0.5);
            let is_high = self.compare(mantissa, FloatCond::Oge, 2.0 * least);
            mantissa = self.select(is_high, half, mantissa);
        }
        let r = self.sub(mantissa, 1.0);
        let [whole, own] = [x, mantissa].map(|float| self.unary(Unary::Exponent, float));
        (self.sub(whole, own), r)
    }

    fn split_bits(&mut self, x: Group, least: f64) -> (Group, Group) {
        let (width, bias) = (self.fraction_bits(), self.bias());
        // The bits of a subnormal, as if exponents went on below zero.
        let scaled = self.mul(x, (1i64 << width) as f64);
        let scaled = self.bits(scaled);
        let normalised = self.int_sub(scaled, width << width);
        let least_normal = self.by_type(f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE);
        let is_subnormal = self.compare(x, FloatCond::Olt, least_normal);
        let bits = self.bits(x);
        let bits = self.select(is_subnormal, normalised, bits);

        // They are raised so that `least` has those of a power of two, and that none is negative.
        let (least, offset) = (self.bits_of_number(least), bias + width);
        let shifted = self.int_add(bits, (offset << width) - least);
        let mantissa = self.and(shifted, (1 << width) - 1);
        let mantissa = self.int_add(mantissa, least);
        let mantissa = self.float(mantissa);

        // Put under the exponent of 2^width, an integer is added to that number.
        let biased = self.ushr(shifted, width);
        let raised = self.or(biased, (bias + width) << width);
        let raised = self.float(raised);
        (self.sub(raised, ((1 << width) + offset) as f64), self.sub(mantissa, 1.0))
    }
}
