//! `f16` and `bf16` to and from `f32`, rounding to nearest with ties to even.

use super::Element;
use crate::legalize::emitter::Emitter;
use crate::legalize::math::{Formula, Group};
use crate::legalize::vector::Vector;
use crate::lir::{Convert, FloatCond, IntCond, Type, Unary};

const WORD: Element = Element::Int(32);
/// How many more fraction bits an `f32` has than an `f16`.
const EXTRA_FRACTION: i64 = 13;
/// The difference of their exponent biases.
const REBIAS: i64 = 127 - 15;
const F16_INFINITY: i64 = 0x7c00;

impl Emitter {
    pub(super) fn widen_half(&mut self, x: &Vector) -> Vector {
        if x.element == Element::F16 && self.isa().f16 {
            return self.convert_half(x, Convert::HalfToFloat, Element::F32);
        }
        let words =
            x.untruncated().cloned().unwrap_or_else(|| self.convert_lanes(x, Convert::Zext, WORD));
        self.formula(Element::F32, [&words], |formula, [word]| {
            let bits = match x.element {
                Element::F16 => formula.widen_f16(word),
                _ => formula.shl(word, 16),
            };
            formula.float(bits)
        })
    }

    pub(super) fn narrow_to_half(&mut self, x: &Vector, to: Element) -> Vector {
        if to == Element::F16 && self.isa().f16 {
            return self.convert_half(x, Convert::FloatToHalf, to);
        }
        let words = self.formula(WORD, [x], |formula, [x]| match to {
            Element::F16 => formula.round_to_f16(x),
            _ => formula.round_to_bf16(x),
        });
        self.truncate_exactly(words, to)
    }

    /// For the result of basic arithmetic on `bf16`s, where a NaN has no low bits to carry.
    pub(super) fn round_arithmetic_to_bf16(&mut self, x: &Vector) -> Vector {
        let words = self.formula(WORD, [x], |formula, [x]| {
            let bits = formula.bits(x);
            formula.shift_rounding(bits, 16)
        });
        self.truncate_exactly(words, Element::Bf16)
    }

    /// By the target's instruction, which only takes vectors.
    fn convert_half(&mut self, x: &Vector, kind: Convert, to: Element) -> Vector {
        if !x.grid.is_scalar() {
            return self.convert_lanes(x, kind, to);
        }
        let lanes = self.splat(Type::vector(x.grid.lane, 16), x.registers[0]);
        let converted = self.convert(kind, Type::vector(to.lane(), 16), lanes);
        let scalar = self.extract(converted, 0);
        Vector::scalar(self, to, scalar)
    }
}

impl Formula<'_> {
    /// Of the two `f64`s around an inexact sum, the odd one, so that a later rounding is the only one.
    pub(super) fn sum_rounded_to_odd(&mut self, a: Group, b: Group) -> Group {
        let sum = self.add(a, b);
        let b_part = self.sub(sum, a);
        let a_part = self.sub(sum, b_part);
        let a_error = self.sub(a, a_part);
        let b_error = self.sub(b, b_part);
        let error = self.add(a_error, b_error);
        let signs = self.xor(error, sum);
        let signs = self.bits(signs);
        let is_too_large = self.ushr(signs, 63);
        let bits = self.bits(sum);
        let truncated = self.int_sub(bits, is_too_large);
        let odd = self.or(truncated, 1);
        let odd = self.float(odd);
        // The error of a sum that is not finite is a NaN.
        let is_inexact = self.compare(error, FloatCond::One, 0.0);
        self.select(is_inexact, odd, sum)
    }

    /// Multiplying corrects the exponent and normalises subnormals.
    fn widen_f16(&mut self, half: Group) -> Group {
        let magnitude = self.and(half, 0x7fff);
        let shifted = self.shl(magnitude, EXTRA_FRACTION);
        let small = self.float(shifted);
        let scaled = self.mul(small, 2f64.powi(REBIAS as i32));
        let finite = self.bits(scaled);
        let is_special = self.int_compare(magnitude, IntCond::Sgt, F16_INFINITY - 1);
        let special = self.or(shifted, 0x7f80_0000);
        let bits = self.select(is_special, special, finite);
        let sign = self.xor(half, magnitude);
        let sign = self.shl(sign, 16);
        self.or(bits, sign)
    }

    fn round_to_f16(&mut self, x: Group) -> Group {
        let size = self.unary(Unary::Fabs, x);
        let bits = self.bits(size);
        let rebiased = self.int_sub(bits, REBIAS << 23);
        let normal = self.shift_rounding(rebiased, EXTRA_FRACTION);
        let normal = self.int_min(normal, F16_INFINITY);
        // Floats just above 1/2 are spaced like the subnormals of an `f16`.
        let aligned = self.add(size, 0.5);
        let aligned = self.bits(aligned);
        let subnormal = self.int_sub(aligned, i64::from(0.5f32.to_bits()));
        let is_small = self.compare(size, FloatCond::Olt, f64::from(half::f16::MIN_POSITIVE));
        let half = self.select(is_small, subnormal, normal);
        let is_nan = self.compare(x, FloatCond::Uno, x);
        let half = self.select(is_nan, 0x7e00, half);
        let bits = self.bits(x);
        let top = self.ushr(bits, 16);
        let sign = self.and(top, 0x8000);
        self.or(half, sign)
    }

    fn round_to_bf16(&mut self, x: Group) -> Group {
        let bits = self.bits(x);
        let rounded = self.shift_rounding(bits, 16);
        let top = self.ushr(bits, 16);
        let quiet = self.or(top, 0x40);
        let is_nan = self.compare(x, FloatCond::Uno, x);
        self.select(is_nan, quiet, rounded)
    }

    fn shift_rounding(&mut self, bits: Group, amount: i64) -> Group {
        let kept = self.ushr(bits, amount);
        let odd = self.and(kept, 1);
        let biased = self.int_add(bits, (1 << (amount - 1)) - 1);
        let rounded = self.int_add(biased, odd);
        self.ushr(rounded, amount)
    }
}
