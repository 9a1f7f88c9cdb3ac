//! The functions that rest on `x = n ln 2 + r`: exponentials and `tanh`. And `erf`.
//!
//! `n` is rounded by an addition that also biases it, so one shift makes it an exponent.

use std::f64::consts::{LN_2, LOG2_E};

use super::{Formula, Group};
use crate::lir::Unary;

/// The leading 16 bits of ln 2, whose product with an exponent is exact, and the rest.
const LN_2_PARTS: [f64; 2] = [45_426.0 / 65_536.0, 1.4286068203094173e-6];

/// e^r for |r| <= ln 2 / 2.
const EXP: [f64; 6] = [1.0, 0.9999997, 0.49999145, 0.16667648, 0.041898534, 0.008289842];
/// 2^r for |r| <= 1/2.
const EXP2: [f64; 6] = [1.0, LN_2 - 1.77e-7, 0.24022247, 0.055507112, 0.009671294, 0.0013269403];
/// (e^r - 1) / r for |r| <= ln 2 / 2.
const EXPM1: [f64; 6] = [1.0, 0.49999997, 0.16666546, 0.041667435, 0.008366273, 0.0013870704];
/// e^r in `f64`, and without its first coefficient (e^r - 1) / r.
const EXP_DOUBLE: [f64; 12] = [
    1.0,
    1.0,
    0.5000000000000006,
    0.16666666666666685,
    0.041666666666572774,
    0.008333333333315143,
    0.0013888888932658135,
    0.00019841269901855308,
    2.4801504103696254e-5,
    2.755722898595116e-6,
    2.7626465787175495e-7,
    2.5114152294430305e-8,
];
/// tanh(r) / r in r^2, for |r| <= ln 2 / 4.
const TANH: [f64; 3] = [1.0, -0.3333127, 0.13110402];
/// u / x - 1 in x^2 for |x| <= 4, where erf(x) = u / sqrt(1 + u^2), weighted by the effect on erf.
const ERF: [f64; 9] = [
    0.1283792,
    0.3422204,
    0.080475844,
    0.012599483,
    0.001450989,
    9.7658565e-5,
    2.4088367e-5,
    -1.4724711e-6,
    2.1347067e-7,
];

impl Formula<'_> {
    pub fn exp(&mut self, x: Group) -> Group {
        let (low, series) =
            if self.is_single() { (-104.0, &EXP[..]) } else { (-746.0, &EXP_DOUBLE[..]) };
        let (rounded, r) = self.reduce_by_ln_2(x, low, 2 * self.bias());
        let power = self.polynomial(r, series);
        self.scale(power, rounded)
    }

    pub fn exp2(&mut self, x: Group) -> Group {
        let (x, rounder) = (self.clamp(x, -151.0, 129.0), self.rounder());
        let rounded = self.add(x, rounder);
        let n = self.sub(rounded, rounder);
        let r = self.sub(x, n);
        self.exp2_of_parts(n, r)
    }

    /// `2^(n + r)` in `f32`, for an integer `n` within 250 of zero and `|r| <= 1/2`.
    pub fn exp2_of_parts(&mut self, n: Group, r: Group) -> Group {
        let rounded = self.add(n, self.rounder() + 2.0 * self.bias() as f64);
        let power = self.polynomial(r, &EXP2);
        self.scale(power, rounded)
    }

    /// `2^n (e^r - 1) + (2^n - 1)`, halved until the end so that `2^n` may be too large a float.
    pub fn expm1(&mut self, x: Group) -> Group {
        let (rounded, r) = self.reduce_by_ln_2(x, -40.0, self.bias() - 1);
        let half_scale = self.power_of_two(rounded);
        let quotient = self.polynomial(r, if self.is_single() { &EXPM1 } else { &EXP_DOUBLE[1..] });
        let fraction = self.mul(quotient, r);
        let rest = self.sub(0.5, half_scale);
        let half = self.mul_sub(half_scale, fraction, rest);
        self.add(half, half)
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

    /// The larger `u` is, the less its error matters, so one polynomial serves for every `x`.
    pub fn erf(&mut self, x: Group) -> Group {
        let x = self.clamp(x, -4.5, 4.5);
        let square = self.mul(x, x);
        let excess = self.polynomial(square, &ERF);
        let u = self.mul_add(excess, x, x);
        let sum = self.mul_add(u, u, 1.0);
        let root = self.unary(Unary::Sqrt, sum);
        self.div(u, root)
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

    /// The float with `n + bias` in its low bits, and `r`, for `x` clamped from `low` to just
    /// past where e^x overflows.
    fn reduce_by_ln_2(&mut self, x: Group, low: f64, bias: i64) -> (Group, Group) {
        let x = self.clamp(x, low, if self.is_single() { 89.0 } else { 710.0 });
        let rounder = self.rounder() + bias as f64;
        let rounded = self.mul_add(x, LOG2_E, rounder);
        let n = self.sub(rounded, rounder);
        (rounded, LN_2_PARTS.iter().fold(x, |r, part| self.mul_add(n, -part, r)))
    }

    /// The float whose biased exponent is in the low bits of `rounded`.
    fn power_of_two(&mut self, rounded: Group) -> Group {
        let bits = self.bits(rounded);
        let bits = self.shl(bits, self.fraction_bits());
        self.float(bits)
    }

    /// `x * 2^n`, given `n` with twice the bias. Two factors reach subnormals and infinity.
    fn scale(&mut self, x: Group, rounded: Group) -> Group {
        let bits = self.bits(rounded);
        let halved = self.shl(bits, self.fraction_bits() - 1);
        let first = self.and(halved, (2 * self.bias() + 1) << self.fraction_bits());
        let factor = self.float(first);
        let x = self.mul(x, factor);
        let whole = self.shl(bits, self.fraction_bits());
        let second = self.int_sub(whole, first);
        let factor = self.float(second);
        self.mul(x, factor)
    }
}
