//! `pow` in `f32`: `2^(y log2 |x|)`, with the signs and special cases of C's function.

use super::{Formula, Group};
use crate::legalize::emitter::Emitter;
use crate::legalize::number::Element::{F32, F64};
use crate::legalize::vector::Vector;
use crate::lir::{FloatCond, Unary};

/// log2((1 + s) / (1 - s)) / s in s^2, for |s| <= 1/5, to 35 bits.
const LOG2_RATIO: [f64; 5] = [
    2.885390081836124,
    0.9617966217059181,
    0.5770923482418517,
    0.41120622720731714,
    0.3483935770886685,
];

impl Emitter {
    /// The exponent needs 31 good bits, so it is computed in `f64`.
    pub(super) fn pow(&mut self, x: &Vector, y: &Vector) -> Vector {
        let magnitude = self.map(F32, [x], |e, [x]| e.unary(Unary::Fabs, x));
        let n = self.formula(F32, [&magnitude], |f, [x]| f.exponent(x));
        let r = self.formula(F32, [&magnitude], |f, [x]| f.fraction(x));
        let [n, r, wide_y] = [&n, &r, y].map(|single| self.resize_float(single, F64));
        let exponent = self.formula(F64, [&n, &r, &wide_y], |f, [n, r, y]| {
            let sum = f.add(r, 2.0);
            let s = f.div(r, sum);
            let square = f.mul(s, s);
            let quotient = f.polynomial(square, &LOG2_RATIO);
            let logarithm = f.mul_add(quotient, s, n);
            let exponent = f.mul(logarithm, y);
            f.clamp(exponent, -151.0, 129.0)
        });
        let whole = self.map(F64, [&exponent], |e, [exponent]| e.unary(Unary::Nearest, exponent));
        let rest =
            self.map(F64, [&exponent, &whole], |e, [exponent, whole]| e.fsub(exponent, whole));
        let [whole, rest] = [&whole, &rest].map(|double| self.resize_float(double, F32));
        self.formula(F32, [&whole, &rest, x, y], |f, [whole, rest, x, y]| {
            let power = f.exp2_of_parts(whole, rest);
            let power = f.with_sign_of_power(power, x, y);
            f.unless_one(power, x, y)
        })
    }
}

impl Formula<'_> {
    /// A negative base gives its sign to an odd power, and has no fractional one.
    fn with_sign_of_power(&mut self, power: Group, x: Group, y: Group) -> Group {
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
        let is_finite = self.compare(x, FloatCond::Ogt, f64::NEG_INFINITY);
        let is_complex = self.and(is_negative, is_finite);
        let is_complex = self.and(is_complex, is_fraction);
        self.select(is_complex, f64::NAN, power)
    }

    /// The cases that are 1 although the exponent came out as NaN.
    fn unless_one(&mut self, power: Group, x: Group, y: Group) -> Group {
        let (magnitude, size) = (self.unary(Unary::Fabs, x), self.unary(Unary::Fabs, y));
        let is_endless = self.compare(size, FloatCond::Oeq, f64::INFINITY);
        let base = self.select(is_endless, magnitude, x);
        let base_is_one = self.compare(base, FloatCond::Oeq, 1.0);
        let exponent_is_zero = self.compare(y, FloatCond::Oeq, 0.0);
        let is_one = self.or(base_is_one, exponent_is_zero);
        self.select(is_one, 1.0, power)
    }
}
