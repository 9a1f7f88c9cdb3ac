//! Powers: `2^(y log2 |x|)`, with the signs and special cases of C's `pow`.
//!
//! An absolute error in that exponent is a relative one in the result, and the exponent may exceed
//! 1000. So the logarithm is a sum of two floats, with a dozen bits more than one has.

use std::f64::consts::FRAC_1_SQRT_2;

use super::{Formula, Group};
use crate::legalize::emitter::Emitter;
use crate::legalize::number::Element;
use crate::legalize::vector::Vector;
use crate::lir::{Convert, FloatCond, IntCond, Unary};

/// Just so far below 2 / ln 2 that the leading term of the logarithm stays within 1/2.
const LOG2_LEAD: f64 = 2954.0 / 1024.0;
/// log2((1 + s) / (1 - s)) / s - LOG2_LEAD - s^2 in s^2, for |s| <= 0.1716.
const LOG2_REST: [f64; 5] = [0.0006244568, -0.03820333, 0.577084, 0.41164696, 0.3412183];
const LOG2_REST_DOUBLE: [f64; 9] = [
    0.0006244567779268148,
    -0.03820330607402467,
    0.5770780163558085,
    0.4121985830407722,
    0.32059890908092714,
    0.26230720672454666,
    0.2220039493449323,
    0.19083522471211384,
    0.19397911376832236,
];
/// 1 / ((1 + s) ln 2) likewise, to 13 bits.
const SLOPE: [f64; 4] = [1.442534, -1.4425343, 1.4862992, -1.4862832];

impl Emitter {
    /// `math.fpowi`, of an `f32` or an `f64`.
    pub(super) fn integer_pow(&mut self, x: &Vector, n: &Vector) -> Vector {
        let precision = if x.element == Element::F32 { 24 } else { 53 };
        if n.element.bits() <= precision {
            let n = self.resize_int(n, true, Element::Int(32));
            let y = self.convert_lanes(&n, Convert::SintToFloat, x.element);
            return self.math(super::PowF, x, &y);
        }
        let wide = self.resize_float(x, Element::F64);
        let power = if n.element.bits() <= 32 {
            self.integer_pow(&wide, n)
        } else {
            let n = self.resize_int(n, true, Element::Int(64));
            self.roll([&wide, &n], |e, operands| {
                e.formula(Element::F64, operands, |f, [x, n]| f.pow_of_long(x, n))
            })
        };
        self.resize_float(&power, x.element)
    }
}

impl Formula<'_> {
    pub fn pow(&mut self, x: Group, y: Group) -> Group {
        self.pow_of_sum(x, y, None)
    }

    /// An `f64` cannot hold every 64-bit `n`, so the low bits of a long one go separately.
    fn pow_of_long(&mut self, x: Group, n: Group) -> Group {
        let raised = self.int_add(n, 1 << 53);
        let is_short = self.int_compare(raised, IntCond::Ult, 1 << 54);
        let low = self.and(n, (1 << 11) - 1);
        let low = self.select(is_short, 0, low);
        let high = self.int_sub(n, low);
        let [high, low] = [high, low]
            .map(|part| self.each(|e, ty, chain| e.convert(Convert::SintToFloat, ty, part[chain])));
        let size = self.abs(x);
        let power = self.pow_of_sum(size, high, Some(low));
        let parity = self.shl(n, 63);
        let parity = self.float(parity);
        let sign = self.and(parity, x);
        self.or(power, sign)
    }

    /// `x^(y + y_low)`, where the second part is below the last place of the first.
    fn pow_of_sum(&mut self, x: Group, y: Group, y_low: Option<Group>) -> Group {
        let size = self.abs(x);
        let (high, low) = self.precise_log2(size);
        let logarithm = self.add(high, low);
        let rounded = self.mul_add(logarithm, y, self.rounder());
        let n = self.sub(rounded, self.rounder());
        let minus_n = self.unary(Unary::Fneg, n);
        let r = self.residual(high, y, minus_n);
        let mut r = self.mul_add(low, y, r);
        if let Some(y_low) = y_low {
            r = self.mul_add(logarithm, y_low, r);
        }
        let mantissa = self.exp2_of_reduced(r);
        let power = self.scale_within_range(mantissa, n);

        // That is all where `x` is positive and finite, and 2^n is normal.
        let distance = self.abs(n);
        let distance = self.bits(distance);
        let headroom = self.int_sub(self.bits_of_number((self.bias() - 1) as f64), distance);
        let base_margin = self.base_margin(x);
        let margins = self.or(headroom, base_margin);
        // Whatever this path takes from above occupies a register on the usual one.
        self.unless_any_negative(margins, power, |f| {
            let rebiased = f.add(n, f.rounder() + 2.0 * f.bias() as f64);
            let power = f.scale(mantissa, rebiased);
            let power = f.unless_out_of_range(power, n, x, y);
            let power = f.with_sign_of_power(power, x, y);
            f.unless_one(power, x, y)
        })
    }

    /// An integer that is negative unless `x` is positive and finite, or its logarithm is a NaN.
    fn base_margin(&mut self, x: Group) -> Group {
        let bits = self.bits(x);
        if self.has_exponent_ops() {
            return bits;
        }
        let above_zero = self.int_sub(bits, 1);
        let below_infinity = self.int_sub(self.bits_of_number(self.greatest()), bits);
        self.or(above_zero, below_infinity)
    }

    /// The logarithm of a positive, finite `x`, as a float and a correction below 1/4000 of it.
    /// In this order, four chains fit in 32 registers.
    fn precise_log2(&mut self, x: Group) -> (Group, Group) {
        let (n, r) = self.split(x, FRAC_1_SQRT_2);
        let sum = self.add(r, 2.0);
        let s = self.div(r, sum);

        // The logarithm is n + s * factor.
        let square = self.mul(s, s);
        let rest = self.polynomial(square, self.by_type(&LOG2_REST, &LOG2_REST_DOUBLE));
        let factor = self.add(square, LOG2_LEAD);
        let taken = self.sub(LOG2_LEAD, factor);
        let factor_low = self.residual(s, s, taken);
        let factor_low = self.add(factor_low, rest);
        let high = self.mul_add(s, factor, n);
        let taken = self.sub(n, high);
        let low = self.residual(s, factor, taken);

        // And what the rounding of `s` has missed.
        let minus_s = self.unary(Unary::Fneg, s);
        let missed = self.mul_add(s, -2.0, r);
        let missed = self.residual(minus_s, r, missed);
        let slope = self.polynomial(s, &SLOPE);
        let low = self.mul_add(missed, slope, low);
        (high, self.mul_add(s, factor_low, low))
    }

    /// `power`, or 0, infinity or NaN where `x` is one of them or the exponent `n` is far out of range.
    fn unless_out_of_range(&mut self, power: Group, n: Group, x: Group, y: Group) -> Group {
        let (square, zero_if_finite) = (self.mul(x, x), self.sub(x, x));
        let is_zero = self.compare(x, FloatCond::Oeq, 0.0);
        let logarithm = self.select(is_zero, f64::NEG_INFINITY, square);
        let special = self.mul(logarithm, y);
        let is_special = self.compare(x, FloatCond::Ueq, zero_if_finite);
        let exponent = self.select(is_special, special, n);
        let extreme = self.mul(exponent, f64::INFINITY);
        let extreme = self.max(0.0, extreme);
        let distance = self.abs(exponent);
        let is_near = self.compare(distance, FloatCond::Olt, 1.5 * self.bias() as f64);
        self.select(is_near, power, extreme)
    }

    /// A negative base gives its sign to an odd power, and has no fractional one.
    fn with_sign_of_power(&mut self, power: Group, x: Group, y: Group) -> Group {
        // From `unit` to twice that, floats are consecutive integers. Beyond, all are even.
        let unit = (1i64 << self.fraction_bits()) as f64;
        let size = self.abs(y);
        let size = self.min(2.0 * unit, size);
        let is_small = self.compare(size, FloatCond::Olt, unit);
        let rounder = self.select(is_small, unit, 0.0);
        let rounded = self.add(size, rounder);
        let whole = self.sub(rounded, rounder);
        let parity = self.bits(rounded);
        let parity = self.shl(parity, self.width() - 1);
        let parity = self.float(parity);
        let sign = self.and(parity, x);
        let signed = self.or(power, sign);

        let is_negative = self.compare(x, FloatCond::Olt, 0.0);
        let fractional = self.select(is_negative, f64::NAN, power);
        let is_endless = self.compare(x, FloatCond::Oeq, f64::NEG_INFINITY);
        let fractional = self.select(is_endless, power, fractional);
        let is_integer = self.compare(whole, FloatCond::Oeq, size);
        self.select(is_integer, signed, fractional)
    }

    /// The cases that are 1 although the exponent came out as NaN.
    fn unless_one(&mut self, power: Group, x: Group, y: Group) -> Group {
        let (square, size) = (self.mul(x, x), self.abs(y));
        let is_endless = self.compare(size, FloatCond::Oeq, f64::INFINITY);
        let base = self.select(is_endless, square, x);
        let base_is_one = self.compare(base, FloatCond::Oeq, 1.0);
        let exponent_is_zero = self.compare(y, FloatCond::Oeq, 0.0);
        let is_one = self.or(base_is_one, exponent_is_zero);
        self.select(is_one, 1.0, power)
    }
}
