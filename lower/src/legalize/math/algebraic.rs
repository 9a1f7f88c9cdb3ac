//! The cube root and the remainder: an estimate, and its residual.

use veclift_ir::dialect::arith::ArithOp;

use super::logarithm::LEAST_MANTISSA;
use super::{Formula, Group};
use crate::lir::FloatCond;

/// 1 / cbrt(1 + r) for r from -1/4 to 1/2, to 17 bits.
const INVERSE_CBRT: [f64; 6] =
    [0.99999845, -0.33323833, 0.22236562, -0.17754157, 0.14823015, -0.07894194];
/// 2^j and 1 / cbrt(2^j), through the three points where j is -1, 0 or 1.
const POWER: [f64; 3] = [1.0, 0.75, 0.25];
const INVERSE_CBRT_OF_POWER: [f64; 3] = [1.0, -0.23311026, 0.026810788];

impl Formula<'_> {
    /// With `|x| = 8^q t`, refines `1 / cbrt(t)`, which takes no division.
    pub fn cbrt(&mut self, x: Group) -> Group {
        let size = self.abs(x);
        let (n, r) = self.split(size, LEAST_MANTISSA);
        let rounder = self.rounder() + self.bias() as f64;
        let rounded = self.mul_add(n, 1.0 / 3.0, rounder);
        let q = self.sub(rounded, rounder);
        let j = self.mul_add(q, -3.0, n);
        let power = self.polynomial(j, &POWER);
        let t = self.mul_add(r, power, power);

        let of_mantissa = self.polynomial(r, &INVERSE_CBRT);
        let of_power = self.polynomial(j, &INVERSE_CBRT_OF_POWER);
        let mut inverse = self.mul(of_mantissa, of_power);
        if !self.is_single() {
            let (square, product) = (self.mul(inverse, inverse), self.mul(inverse, t));
            let cube = self.mul(square, product);
            let factor = self.mul_add(cube, -1.0 / 3.0, 4.0 / 3.0);
            inverse = self.mul(inverse, factor);
        }
        // One step of Newton's method on the root itself doubles its good bits.
        let inverse_square = self.mul(inverse, inverse);
        let root = self.mul(t, inverse_square);
        let square = self.mul(root, root);
        let excess = self.mul_sub(square, root, t);
        let step = self.mul(inverse_square, -1.0 / 3.0);
        let root = self.mul_add(excess, step, root);

        let scale = self.power_of_two(rounded);
        let scale = self.with_sign_of(scale, x);
        let root = self.mul(root, scale);
        // A zero, an infinity and a NaN are their own roots.
        let double = self.add(x, x);
        let is_special = self.compare(double, FloatCond::Ueq, x);
        self.select(is_special, x, root)
    }

    /// C's `fmod`, which is exact.
    pub fn remainder(&mut self, x: Group, y: Group) -> Group {
        let (dividend, divisor) = (self.abs(x), self.abs(y));
        let quotient = self.div(dividend, divisor);
        let rounded = self.add(quotient, self.rounder());
        let negated = self.sub(self.rounder(), rounded);
        let nearest = self.residual(negated, divisor, dividend);
        let is_negative = self.compare(nearest, FloatCond::Olt, 0.0);
        let correction = self.select(is_negative, divisor, 0.0);
        let rest = self.add(nearest, correction);
        // The divisor may be infinite.
        let is_less = self.compare(dividend, FloatCond::Olt, divisor);
        let rest = self.select(is_less, dividend, rest);
        let rest = self.with_sign_of(rest, x);

        // The rounder has room for a third of its own size.
        let mut margin = self.sub(self.rounder() / 3.0, quotient);
        if !self.e.isa().fma {
            // The product by itself must not overflow.
            let headroom = self.sub(self.greatest() / 4.0, dividend);
            margin = self.min(margin, headroom);
        }
        self.library_where_negative(margin, ArithOp::RemF, [x, y], rest)
    }
}
