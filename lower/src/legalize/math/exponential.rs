//! Exponentials, from `x = n ln 2 + r`.
//!
//! `n` is rounded by an addition that also biases it, so one shift makes it an exponent.

use std::f64::consts::{LN_2, LOG2_E};

use super::{Formula, Group};
use crate::lir::{Binary, Unary};

/// The leading 16 bits of ln 2, whose product with an exponent is exact, and the rest.
const LN_2_PARTS: [f64; 2] = [45_426.0 / 65_536.0, 1.4286068203094173e-6];

/// e^r for |r| <= ln 2 / 2.
const EXP: [f64; 6] = [1.0, 0.9999997, 0.49999145, 0.16667648, 0.041898534, 0.008289842];
/// 2^r for |r| <= 1/2.
const EXP2: [f64; 7] = [1.0, LN_2, 0.24022648, 0.055503596, 0.0096185, 0.0013390976, 0.00015328944];
const EXP2_DOUBLE: [f64; 12] = [
    1.0,
    LN_2,
    0.24022650695910108,
    0.05550410866482172,
    0.00961812910760158,
    0.0013333558146546522,
    0.00015403530449086184,
    1.525273363373897e-5,
    1.321543880428869e-6,
    1.0178160126196715e-7,
    7.0732393811946965e-9,
    4.4388558352997777e-10,
];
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

impl Formula<'_> {
    pub fn exp(&mut self, x: Group) -> Group {
        let x = self.clamp(x, self.by_type(-104.0, -746.0), self.overflowing());
        let (rounded, r) = self.reduce_by_ln_2(x, 2 * self.bias());
        let power = self.polynomial(r, self.by_type(&EXP, &EXP_DOUBLE));
        self.scale(power, rounded)
    }

    pub fn exp2(&mut self, x: Group) -> Group {
        let x = self.clamp(x, self.by_type(-151.0, -1076.0), self.by_type(129.0, 1025.0));
        let rounder = self.rounder() + 2.0 * self.bias() as f64;
        let rounded = self.add(x, rounder);
        let n = self.sub(rounded, rounder);
        let r = self.sub(x, n);
        let power = self.exp2_of_reduced(r);
        self.scale(power, rounded)
    }

    /// `2^n (e^r - 1) + (2^n - 1)`, halved until the end so that `2^n` may be too large a float.
    pub fn expm1(&mut self, x: Group) -> Group {
        let x = self.clamp(x, -40.0, self.overflowing());
        let (rounded, r) = self.reduce_by_ln_2(x, self.bias() - 1);
        let half_scale = self.power_of_two(rounded);
        let fraction = self.expm1_of_reduced(r);
        let rest = self.sub(0.5, half_scale);
        let half = self.mul_sub(half_scale, fraction, rest);
        self.add(half, half)
    }

    /// `e^(-x^2)`, with no rounding of the square, as the operands of [`Formula::scale`].
    pub fn gaussian(&mut self, x: Group) -> (Group, Group) {
        let square = self.mul(x, x);
        let rounder = self.rounder() + 2.0 * self.bias() as f64;
        let rounded = self.mul_add(square, -LOG2_E, rounder);
        let n = self.sub(rounded, rounder);
        let multiple = self.mul(n, -LN_2_PARTS[0]);
        let negated = self.unary(Unary::Fneg, x);
        let r = self.residual(negated, x, multiple);
        let r = self.mul_add(n, -LN_2_PARTS[1], r);
        let quotient = self.polynomial(r, self.by_type(&EXPM1, &EXP_DOUBLE[1..]));
        (self.mul_add(quotient, r, 1.0), rounded)
    }

    pub fn exp2_of_reduced(&mut self, r: Group) -> Group {
        self.polynomial(r, self.by_type(&EXP2, &EXP2_DOUBLE))
    }

    pub fn expm1_of_reduced(&mut self, r: Group) -> Group {
        let quotient = self.polynomial(r, self.by_type(&EXPM1, &EXP_DOUBLE[1..]));
        self.mul(quotient, r)
    }

    /// Just past where e^x overflows.
    fn overflowing(&self) -> f64 {
        self.by_type(89.0, 710.0)
    }

    /// The float with `n + bias` in its low bits, and `r`.
    pub fn reduce_by_ln_2(&mut self, x: Group, bias: i64) -> (Group, Group) {
        let rounder = self.rounder() + bias as f64;
        let rounded = self.mul_add(x, LOG2_E, rounder);
        let n = self.sub(rounded, rounder);
        (rounded, LN_2_PARTS.iter().fold(x, |r, part| self.mul_add(n, -part, r)))
    }

    /// The float whose biased exponent is in the low bits of `rounded`.
    pub fn power_of_two(&mut self, rounded: Group) -> Group {
        let bits = self.bits(rounded);
        let bits = self.shl(bits, self.fraction_bits());
        self.float(bits)
    }

    /// `x * 2^n`, where `2^n` is a normal float.
    pub fn scale_within_range(&mut self, x: Group, n: Group) -> Group {
        if self.has_exponent_ops() {
            return self.binary(Binary::Scale, x, n);
        }
        let rounded = self.add(n, self.rounder() + self.bias() as f64);
        let factor = self.power_of_two(rounded);
        self.mul(x, factor)
    }

    /// `x * 2^n`, given `n` with twice the bias. Two factors reach subnormals and infinity.
    pub fn scale(&mut self, x: Group, rounded: Group) -> Group {
        if self.has_exponent_ops() {
            let n = self.sub(rounded, self.rounder() + 2.0 * self.bias() as f64);
            return self.binary(Binary::Scale, x, n);
        }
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
