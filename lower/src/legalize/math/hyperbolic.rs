//! The hyperbolic functions, from the reduction of the exponential, and their inverses, from `log1p`.

use std::f64::consts::{LN_2, LOG2_E};

use super::{Formula, Group};
use crate::lir::{FloatCond, Unary};

/// (sinh(r) - r) / r^3 in r^2, for |r| <= ln 2 / 2.
const SINH: [f64; 2] = [0.16666543, 0.00836654];
const SINH_DOUBLE: [f64; 5] = [
    0.16666666666666677,
    0.008333333333321424,
    0.0001984126988663914,
    2.7557243700180103e-6,
    2.510921236295446e-8,
];
/// (cosh(r) - 1) / r^2 in r^2, likewise.
const COSH: [f64; 3] = [0.5, 0.04166646, 0.0013935426];
const COSH_DOUBLE: [f64; 5] = [
    0.5000000000000013,
    0.0416666666665111,
    0.0013888888948059418,
    2.4801488926443208e-5,
    2.7631625126553703e-7,
];
/// tanh(r) / r in r^2, for |r| <= ln 2 / 4.
const TANH: [f64; 3] = [1.0, -0.3333127, 0.13110402];

/// Beside 2 to this power, 1 is lost in either type. Its square is still a finite `f32`.
const LARGE_EXPONENT: i64 = 60;
const LARGE: f64 = (1i64 << LARGE_EXPONENT) as f64;

impl Formula<'_> {
    pub fn sinh(&mut self, x: Group) -> Group {
        let sine = self.sinh_or_cosh(x, Self::sub, Self::add);
        self.with_sign_of(sine, x)
    }

    pub fn cosh(&mut self, x: Group) -> Group {
        self.sinh_or_cosh(x, Self::add, Self::sub)
    }

    pub fn tanh(&mut self, x: Group) -> Group {
        let x = self.clamp(x, -20.0, 20.0);
        if self.is_single() {
            return self.tanh_of_small(x);
        }
        let double = self.add(x, x);
        let numerator = self.expm1(double);
        let denominator = self.add(numerator, 2.0);
        self.div(numerator, denominator)
    }

    /// `ln(x + sqrt(1 + x^2))`, where the root is `1 + x^2 / (1 + root)`.
    pub fn asinh(&mut self, x: Group) -> Group {
        let size = self.abs(x);
        let sum = self.mul_add(x, x, 1.0);
        let root = self.unary(Unary::Sqrt, sum);
        let denominator = self.add(root, 1.0);
        let ratio = self.div(size, denominator);
        let excess = self.mul_add(ratio, size, size);
        let area = self.log1p_unless_large(excess, size);
        self.with_sign_of(area, x)
    }

    /// `ln(x + sqrt(x^2 - 1))`.
    pub fn acosh(&mut self, x: Group) -> Group {
        // With the magnitude, the product is negative for every `x` below 1.
        let (below, size) = (self.sub(x, 1.0), self.abs(x));
        let product = self.mul_add(below, size, below);
        let root = self.unary(Unary::Sqrt, product);
        let excess = self.add(below, root);
        self.log1p_unless_large(excess, x)
    }

    /// `ln(1 + 2x / (1 - x)) / 2`.
    pub fn atanh(&mut self, x: Group) -> Group {
        let size = self.abs(x);
        let half_rest = self.mul_add(size, -0.5, 0.5);
        let excess = self.div(size, half_rest);
        let double = self.log1p(excess);
        let area = self.mul(double, 0.5);
        self.with_sign_of(area, x)
    }

    /// The addition theorem on `|x| = n ln 2 + r`. The function of the first term is `own` of
    /// `2^(n - 1)` and `2^(-n - 1)`, and its derivative is their `other`.
    fn sinh_or_cosh(
        &mut self,
        x: Group,
        own: fn(&mut Self, Group, Group) -> Group,
        other: fn(&mut Self, Group, Group) -> Group,
    ) -> Group {
        let size = self.abs(x);
        let size = self.min(self.by_type(90.0, 711.0), size);
        let bias = self.bias() - 1;
        let (rounded, r) = self.reduce_by_ln_2(size, bias);
        let square = self.mul(r, r);
        let sinh_r = self.odd_polynomial(r, square, self.by_type(&SINH, &SINH_DOUBLE));
        let quotient = self.polynomial(square, self.by_type(&COSH, &COSH_DOUBLE));
        let cosh_r_excess = self.mul(quotient, square);

        // Of a large `n`, a part waits until the end, so that both powers are normal floats.
        let capped = self.min(rounded, self.rounder() + (bias + LARGE_EXPONENT) as f64);
        let rising = self.power_of_two(capped);
        let bits = self.bits(rising);
        let bits = self.int_sub((2 * bias) << self.fraction_bits(), bits);
        let falling = self.float(bits);
        let (value, slope) = (own(self, rising, falling), other(self, rising, falling));
        let change = self.mul(value, cosh_r_excess);
        let change = self.mul_add(slope, sinh_r, change);
        let result = self.add(value, change);

        let waiting = self.sub(rounded, capped);
        let waiting = self.add(waiting, self.rounder() + self.bias() as f64);
        let factor = self.power_of_two(waiting);
        self.mul(result, factor)
    }

    /// The addition theorem on `x = n ln 2 / 2 + r`, where the first term's tanh is
    /// `(2^n - 1) / (2^n + 1)`. An error in `r` fades as `n` grows, so one step of reduction does.
    fn tanh_of_small(&mut self, x: Group) -> Group {
        let rounder = self.rounder() + self.bias() as f64;
        let rounded = self.mul_add(x, 2.0 * LOG2_E, rounder);
        let n = self.sub(rounded, rounder);
        let r = self.mul_add(n, -LN_2 / 2.0, x);
        let square = self.mul(r, r);
        let quotient = self.polynomial(square, &TANH);
        let tanh_r = self.mul(quotient, r);
        let scale = self.power_of_two(rounded);
        // Chain by chain from here: each needs two more registers.
        self.each(|e, ty, chain| {
            let one = e.float(ty, 1.0);
            let (sum, difference) = (e.fadd(one, scale[chain]), e.fsub(one, scale[chain]));
            let negated = e.unary(Unary::Fneg, difference);
            let numerator = e.mul_add(sum, tanh_r[chain], negated);
            let denominator = e.mul_add(negated, tanh_r[chain], sum);
            e.fdiv(numerator, denominator)
        })
    }

    /// `ln(1 + excess)`, or `ln(2x)` where `x` is so large that `excess` may have overflowed.
    fn log1p_unless_large(&mut self, excess: Group, x: Group) -> Group {
        let is_large = self.compare(x, FloatCond::Ogt, LARGE);
        let argument = self.select(is_large, x, excess);
        let doublings = self.select(is_large, 1.0, 0.0);
        let (n, fraction) = self.log1p_parts(argument);
        let n = self.add(n, doublings);
        self.mul_add(n, LN_2, fraction)
    }
}
