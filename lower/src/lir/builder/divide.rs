//! Integer division: without a trap, and without a division when the divisor is a constant.

use std::ops::Range;

use super::Builder;
use super::bounds::Bounds;
use crate::lir::Binary::{self, *};
use crate::lir::{Convert, IntCond, Lane, Op, Type, Value};

impl Builder {
    /// `op` is `Sdiv`, `Udiv`, `Srem` or `Urem`.
    pub(super) fn divide(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let (ty, signed) = (self.ty(a), matches!(op, Sdiv | Srem));
        let constant = self.func.constant(b).filter(|&divisor| divisor > 1);
        let is_natural = self.bounds(a).min >= 0 && self.bounds(b).min >= 0;
        match (op, constant, ty.lane()) {
            (Sdiv, Some(_), _) if is_natural => self.divide(Udiv, a, b),
            (Srem, Some(_), _) if is_natural => self.divide(Urem, a, b),
            (Udiv | Sdiv, Some(divisor), Lane::I8) if !divisor.is_power_of_two() => {
                self.in_wider_lanes(signed, a, b, |this, a, b| this.binary(op, a, b))
            }
            (Udiv, Some(divisor), _) => self.divide_unsigned(a, divisor),
            (Sdiv, Some(divisor), lane) => self.divide_signed(a, lane.signed(divisor)),
            (Urem, Some(divisor), _) if divisor.is_power_of_two() => {
                self.binary_imm(And, a, (divisor - 1) as i64)
            }
            (_, None, _) if !ty.is_vector() => {
                let divisor = self.safe_divisor(signed, a, b);
                self.pure(Op::Binary(op), ty, &[a, divisor])
            }
            (Srem | Urem, ..) => {
                let quotient = self.binary(if signed { Sdiv } else { Udiv }, a, b);
                let multiple = self.mul(quotient, b);
                self.sub(a, multiple)
            }
            (_, _, Lane::I8 | Lane::I16) => {
                self.in_wider_lanes(signed, a, b, |this, a, b| this.binary(Sdiv, a, b))
            }
            (_, _, Lane::I32) if signed || is_natural => self.divide_words(a, b),
            (_, _, Lane::I32) if self.is_wide() => self.divide_as_doubles(false, a, b),
            _ => self.scalarize(ty, [a, b], |this, [a, b]| this.binary(op, a, b)),
        }
    }

    /// Multiplies by a rounded-up reciprocal: the shortest that is exact for every `a`.
    fn divide_unsigned(&mut self, a: Value, divisor: u64) -> Value {
        let log = (divisor - 1).ilog2() + 1;
        if divisor.is_power_of_two() {
            return self.binary_imm(Ushr, a, log.into());
        }
        let (lane, bits) = (self.ty(a).lane(), self.ty(a).lane().bits());
        let most = self.bounds(a).as_unsigned(lane).max as u128;
        // Beyond 16 bits, the low half of a product is cheaper than the high one.
        if bits > 16
            && let Some((factor, shift)) = reciprocal(divisor, most, 0..bits)
            && factor * most <= lane.ones().into()
        {
            let product = self.binary_imm(Mul, a, factor as i64);
            return self.binary_imm(Ushr, product, shift.into());
        }
        if let Some((factor, shift)) = reciprocal(divisor, most, bits..bits + log) {
            let high = self.binary_imm(UmulHigh, a, factor as i64);
            return self.binary_imm(Ushr, high, (shift - bits).into());
        }
        if divisor.is_multiple_of(2) {
            let smaller = self.binary_imm(Ushr, a, divisor.trailing_zeros().into());
            return self.divide_unsigned(smaller, divisor >> divisor.trailing_zeros());
        }
        // The factor has one more bit than a lane.
        let divisor = u128::from(divisor);
        let factor = (((1 << log) - divisor) << bits) / divisor + 1;
        let high = self.binary_imm(UmulHigh, a, factor as i64);
        // `(a + high) >> log`, without an overflow.
        let gap = self.sub(a, high);
        let half_gap = self.binary_imm(Ushr, gap, 1);
        let mean = self.add(high, half_gap);
        self.binary_imm(Ushr, mean, (log - 1).into())
    }

    fn divide_signed(&mut self, a: Value, divisor: i64) -> Value {
        let (magnitude, bits) = (divisor.unsigned_abs(), self.ty(a).lane().bits());
        let log = magnitude.next_power_of_two().ilog2();
        let sign = self.binary_imm(Sshr, a, (bits - 1).into());
        let quotient = if magnitude.is_power_of_two() {
            let bias = self.binary_imm(And, sign, (magnitude - 1) as i64);
            let biased = self.add(a, bias);
            self.binary_imm(Sshr, biased, log.into())
        } else {
            let Bounds { min, max } = self.bounds(a);
            let most = min.unsigned_abs().max(max.unsigned_abs());
            let (factor, shift) = reciprocal(magnitude, most, bits..bits + log)
                .expect("at the last shift, the error is below the divisor's power of two");
            let mut high = self.binary_imm(SmulHigh, a, factor as i64);
            if factor >> (bits - 1) != 0 {
                // The factor was read as negative.
                high = self.add(a, high);
            }
            let floor = self.binary_imm(Sshr, high, (shift - bits).into());
            self.sub(floor, sign)
        };
        if divisor < 0 { self.negate(quotient) } else { quotient }
    }

    /// Replaces a divisor that would trap by 1.
    fn safe_divisor(&mut self, signed: bool, a: Value, b: Value) -> Value {
        let ty = self.ty(a);
        let mut traps = self.icmp_imm(IntCond::Eq, b, 0);
        if signed {
            let least = self.icmp_imm(IntCond::Eq, a, ty.lane().sign_bit() as i64);
            let minus_one = self.icmp_imm(IntCond::Eq, b, -1);
            let overflows = self.and(least, minus_one);
            traps = self.or(traps, overflows);
        }
        let one = self.int(ty, 1);
        self.select(traps, one, b)
    }

    /// Signed `I32` lanes. A rounded quotient never crosses an integer, as long as the dividend has
    /// fewer digits than the float.
    fn divide_words(&mut self, a: Value, b: Value) -> Value {
        let ty = self.ty(a);
        if self.bounds(a).lies_in(Bounds::signed(f32::MANTISSA_DIGITS - 1)) {
            return self.divide_as_floats(true, ty.with_lane(Lane::F32), a, b);
        }
        if self.is_wide() {
            return self.divide_as_doubles(true, a, b);
        }
        self.scalarize(ty, [a, b], |this, [a, b]| this.binary(Sdiv, a, b))
    }

    fn divide_as_doubles(&mut self, signed: bool, a: Value, b: Value) -> Value {
        let ty = self.ty(a);
        if ty.bytes() == self.isa.vector_bytes {
            let ([a_low, a_high], [b_low, b_high]) = (self.halves(a), self.halves(b));
            let low = self.divide_as_doubles(signed, a_low, b_low);
            let high = self.divide_as_doubles(signed, a_high, b_high);
            return self.concat(low, high);
        }
        self.divide_as_floats(signed, Type::vector(Lane::F64, ty.bytes() * 2), a, b)
    }

    fn divide_as_floats(&mut self, signed: bool, floats: Type, a: Value, b: Value) -> Value {
        let ty = self.ty(a);
        let to_float = if signed { Convert::SintToFloat } else { Convert::UintToFloat };
        let to_int = if signed { Convert::FloatToSint } else { Convert::FloatToUint };
        let [a, b] = [a, b].map(|value| self.convert(to_float, floats, value));
        let quotient = self.fdiv(a, b);
        self.convert(to_int, ty, quotient)
    }
}

/// The first of `shifts` for which `a * factor >> shift` is `a / divisor` for every `a` up to
/// `most`, with its factor. That is so if the factor's error never adds up to one unit.
fn reciprocal(divisor: u64, most: u128, mut shifts: Range<u32>) -> Option<(u128, u32)> {
    let divisor = u128::from(divisor);
    shifts.find_map(|shift| {
        let scale = 1_u128 << shift;
        let factor = scale.div_ceil(divisor);
        let error = factor * divisor - scale;
        (error * most < scale).then_some((factor, shift))
    })
}
