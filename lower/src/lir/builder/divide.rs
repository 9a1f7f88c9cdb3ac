//! Integer division: without a trap, and without a division when the divisor is a constant.

use super::Builder;
use crate::lir::Binary::{self, *};
use crate::lir::{Convert, IntCond, Lane, Op, Type, Value};

impl Builder {
    /// `op` is `Sdiv`, `Udiv`, `Srem` or `Urem`.
    pub(super) fn divide(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let (ty, signed) = (self.ty(a), matches!(op, Sdiv | Srem));
        let constant = self.func.constant(b).filter(|&divisor| divisor > 1);
        match (op, constant, ty.lane()) {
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
            (Sdiv, _, Lane::I32) if self.is_wide() => self.divide_as_doubles(a, b),
            _ => self.scalarize(ty, [a, b], |this, [a, b]| this.binary(op, a, b)),
        }
    }

    /// Multiplies by a rounded-up reciprocal, of one more bit than a lane has.
    fn divide_unsigned(&mut self, a: Value, divisor: u64) -> Value {
        let log = (divisor - 1).ilog2() + 1;
        if divisor.is_power_of_two() {
            return self.binary_imm(Ushr, a, log.into());
        }
        let (divisor, bits) = (u128::from(divisor), self.ty(a).lane().bits());
        let reciprocal = (((1 << log) - divisor) << bits) / divisor + 1;
        let high = self.binary_imm(UmulHigh, a, reciprocal as i64);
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
            let reciprocal = (1 << (bits + log - 1)) / u128::from(magnitude) + 1;
            let high = self.binary_imm(SmulHigh, a, reciprocal as i64);
            let product = self.add(a, high);
            let floor = self.binary_imm(Sshr, product, (log - 1).into());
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

    /// The rounded quotient of two 32-bit integers never crosses an integer, so this is exact.
    fn divide_as_doubles(&mut self, a: Value, b: Value) -> Value {
        let ty = self.ty(a);
        if ty.bytes() == self.isa.vector_bytes {
            let ([a_low, a_high], [b_low, b_high]) = (self.halves(a), self.halves(b));
            let low = self.divide_as_doubles(a_low, b_low);
            let high = self.divide_as_doubles(a_high, b_high);
            return self.concat(low, high);
        }
        let doubles = Type::vector(Lane::F64, ty.bytes() * 2);
        let [a, b] = [a, b].map(|value| self.convert(Convert::SintToFloat, doubles, value));
        let quotient = self.fdiv(a, b);
        self.convert(Convert::FloatToSint, ty, quotient)
    }
}
