//! Logarithms, from `x = 2^n (1 + r)` with `|r| <= 1/3`.

use std::f64::consts::{LN_2, LOG2_E, LOG10_2, LOG10_E};

use super::{Formula, Group};
use crate::lir::FloatCond;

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

    /// The logarithm of the rounded `1 + x`, corrected for that rounding.
    pub fn log1p(&mut self, x: Group) -> Group {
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

    /// `n` and `ln(1 + r)`.
    fn log_parts(&mut self, x: Group) -> (Group, Group) {
        let (n, r) = (self.exponent(x), self.fraction(x));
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

    /// `n`, or unless `x` is positive and finite, its logarithm.
    pub fn exponent(&mut self, x: Group) -> Group {
        // Put under the exponent of 2^fraction_bits, an integer is added to that number.
        let (width, bias) = (self.fraction_bits(), self.bias());
        let offset = -(((1 << width) + bias) as f64);
        let (is_subnormal, shifted) = self.shifted_bits(x);
        let biased = self.ushr(shifted, width);
        let raised = self.or(biased, (bias + width) << width);
        let raised = self.float(raised);

        let is_special = self.compare(x, FloatCond::Ueq, f64::INFINITY);
        let lower = self.select(is_special, x, offset);
        let lower = self.select(is_subnormal, offset - width as f64, lower);
        let is_zero = self.compare(x, FloatCond::Oeq, 0.0);
        let lower = self.select(is_zero, f64::NEG_INFINITY, lower);
        let is_negative = self.compare(x, FloatCond::Olt, 0.0);
        let lower = self.select(is_negative, f64::NAN, lower);
        self.add(raised, lower)
    }

    /// `r`, which is finite for any `x`.
    pub fn fraction(&mut self, x: Group) -> Group {
        let (_, shifted) = self.shifted_bits(x);
        let mantissa = self.and(shifted, (1 << self.fraction_bits()) - 1);
        let mantissa = self.int_add(mantissa, self.two_thirds());
        let mantissa = self.float(mantissa);
        self.sub(mantissa, 1.0)
    }

    /// Whether `x` is subnormal, and its bits, normalised and raised so that 2/3 has those of 1.
    fn shifted_bits(&mut self, x: Group) -> (Group, Group) {
        let least = if self.is_single() { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
        let is_subnormal = self.compare(x, FloatCond::Olt, least);
        let scaled = self.mul(x, (1i64 << self.fraction_bits()) as f64);
        let normal = self.select(is_subnormal, scaled, x);
        let bits = self.bits(normal);
        (
            is_subnormal,
            self.int_add(bits, (self.bias() << self.fraction_bits()) - self.two_thirds()),
        )
    }

    fn two_thirds(&self) -> i64 {
        if self.is_single() {
            (2.0f32 / 3.0).to_bits().into()
        } else {
            (2.0f64 / 3.0).to_bits() as i64
        }
    }
}
