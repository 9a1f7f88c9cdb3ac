//! The `f32` functions that rest on `x = n ln 2 + r`: exponentials, `tanh` and `erf`.
//!
//! Adding [`ROUNDER`] rounds to an integer and leaves it in the low bits, from where one shift
//! makes it an exponent. The polynomials are minimax fits of the relative error.

use std::f64::consts::{LN_2, LOG2_E};

use super::Formula;
use crate::lir::{Unary, Value};

/// 1.5 * 2^23: around it, floats are consecutive integers.
pub const ROUNDER: f64 = 12_582_912.0;
const BIAS: f64 = 127.0;
/// For [`Formula::scale`], which makes two exponents of one number.
pub const SCALE_ROUNDER: f64 = ROUNDER + 2.0 * BIAS;

/// The leading 16 bits of ln 2, whose product with an exponent is exact, and the rest.
const LN_2_HIGH: f64 = 45_426.0 / 65_536.0;
const LN_2_LOW: f64 = LN_2 - LN_2_HIGH;

/// e^r for |r| <= ln 2 / 2.
const EXP: [f64; 6] = [1.0, 0.9999997, 0.49999145, 0.16667648, 0.041898534, 0.008289842];
/// 2^r for |r| <= 1/2.
pub const EXP2: [f64; 6] = [1.0, 0.693147, 0.24022247, 0.055507112, 0.009671294, 0.0013269403];
/// (e^r - 1) / r for |r| <= ln 2 / 2.
const EXPM1: [f64; 6] = [1.0, 0.49999997, 0.16666546, 0.041667435, 0.008366273, 0.0013870704];
/// tanh(r) / r in r^2, for |r| <= ln 2 / 4.
const TANH: [f64; 3] = [1.0, -0.3333127, 0.13110402];
/// atanh(erf(x)) / x in x^2, for |x| <= 4, weighted by the effect on erf.
const ATANH_ERF: [f64; 7] = [
    std::f64::consts::FRAC_2_SQRT_PI,
    0.10277081,
    -0.00019568585,
    -0.0006167401,
    8.662385e-5,
    -5.5269447e-6,
    1.3525896e-7,
];

impl Formula<'_> {
    pub fn exp(&mut self, x: Value) -> Value {
        let x = self.clamp(x, -104.0, 89.0);
        let (rounded, r) = self.reduce_by_ln_2(x, SCALE_ROUNDER);
        let power = self.polynomial(r, &EXP);
        self.scale(power, rounded)
    }

    pub fn exp2(&mut self, x: Value) -> Value {
        let x = self.clamp(x, -151.0, 129.0);
        let rounded = self.add(x, SCALE_ROUNDER);
        let n = self.sub(rounded, SCALE_ROUNDER);
        let r = self.sub(x, n);
        let power = self.polynomial(r, &EXP2);
        self.scale(power, rounded)
    }

    /// `2^n (e^r - 1) + (2^n - 1)`, halved until the end so that `n` may be 128.
    pub fn expm1(&mut self, x: Value) -> Value {
        let x = self.clamp(x, -20.0, 89.0);
        let (rounded, r) = self.reduce_by_ln_2(x, ROUNDER + BIAS - 1.0);
        let half_scale = self.power_of_two(rounded);
        let quotient = self.polynomial(r, &EXPM1);
        let fraction = self.mul(quotient, r);
        let rest = self.sub(0.5, half_scale);
        let half = self.mul_sub(half_scale, fraction, rest);
        self.add(half, half)
    }

    pub fn tanh(&mut self, x: Value) -> Value {
        let x = self.clamp(x, -10.0, 10.0);
        self.tanh_of_small(x)
    }

    pub fn erf(&mut self, x: Value) -> Value {
        let x = self.clamp(x, -4.0, 4.0);
        let square = self.mul(x, x);
        let quotient = self.polynomial(square, &ATANH_ERF);
        let argument = self.mul(quotient, x);
        self.tanh_of_small(argument)
    }

    /// The addition theorem on `x = n ln 2 / 2 + r`, where the first term's tanh is
    /// `(2^n - 1) / (2^n + 1)`. An error in `r` fades as `n` grows, so one step of reduction does.
    fn tanh_of_small(&mut self, x: Value) -> Value {
        let rounded = self.mul_add(x, 2.0 * LOG2_E, ROUNDER + BIAS);
        let n = self.sub(rounded, ROUNDER + BIAS);
        let r = self.mul_add(n, -LN_2 / 2.0, x);
        let square = self.mul(r, r);
        let quotient = self.polynomial(square, &TANH);
        let tanh_r = self.mul(quotient, r);
        let scale = self.power_of_two(rounded);
        let (sum, difference) = (self.add(1.0, scale), self.sub(1.0, scale));
        let numerator = self.mul_sub(sum, tanh_r, difference);
        let negated = self.unary(Unary::Fneg, difference);
        let denominator = self.mul_add(negated, tanh_r, sum);
        self.div(numerator, denominator)
    }

    /// `n + rounder` and `r`.
    fn reduce_by_ln_2(&mut self, x: Value, rounder: f64) -> (Value, Value) {
        let rounded = self.mul_add(x, LOG2_E, rounder);
        let n = self.sub(rounded, rounder);
        let r = self.mul_add(n, -LN_2_HIGH, x);
        (rounded, self.mul_add(n, -LN_2_LOW, r))
    }

    /// The float whose biased exponent is in the low bits of `rounded`.
    fn power_of_two(&mut self, rounded: Value) -> Value {
        let bits = self.bits(rounded);
        let bits = self.shl(bits, 23);
        self.float(bits)
    }

    /// `x * 2^n`, given `n + SCALE_ROUNDER`. Two factors reach subnormals and infinity.
    pub fn scale(&mut self, x: Value, rounded: Value) -> Value {
        let bits = self.bits(rounded);
        let halved = self.shl(bits, 22);
        let first = self.and(halved, 0x7f80_0000);
        let whole = self.shl(bits, 23);
        let second = self.int_sub(whole, first);
        let (first, second) = (self.float(first), self.float(second));
        let x = self.mul(x, first);
        self.mul(x, second)
    }
}
