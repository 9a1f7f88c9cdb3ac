//! Arithmetic that the target lacks, in terms of what it has. `None` means that it has the op.

use veclift_ir::dialect::DotKind;

use super::Builder;
use crate::lir::Binary::{self, *};
use crate::lir::{FloatCond, IntCond, Lane, Op, Type, Unary, Value, Values};

impl Builder {
    pub(super) fn expand_unary(&mut self, op: Unary, a: Value) -> Option<Value> {
        let ty = self.ty(a);
        Some(match op {
            Unary::Abs if !ty.is_vector() || ty.lane() == Lane::I64 && !self.isa.is_avx512() => {
                let negated = self.negate(a);
                self.binary(Smax, a, negated)
            }
            Unary::Popcount if ty.is_vector() => self.count_bits(a),
            Unary::TrailingZeros if ty.is_vector() => {
                let below = self.binary_imm(Add, a, -1);
                let trailing = self.binary(AndNot, below, a);
                self.count_bits(trailing)
            }
            Unary::LeadingZeros if ty.is_vector() => {
                let smeared = self.fold_shifted(Or, a, 1);
                let leading = self.not(smeared);
                self.count_bits(leading)
            }
            _ => return None,
        })
    }

    /// Sums bits in fields of 2, 4 and 8, then the bytes of each lane.
    fn count_bits(&mut self, mut a: Value) -> Value {
        for width in [1, 2, 4] {
            let fields = (u64::MAX / ((1 << width) + 1)) as i64;
            let shifted = self.binary_imm(Ushr, a, width);
            let [low, high] = [a, shifted].map(|half| self.binary_imm(And, half, fields));
            a = self.add(low, high);
        }
        let sum = self.fold_shifted(Add, a, 8);
        self.binary_imm(And, sum, 0xff)
    }

    /// `a = op(a, a >> n)`, for `n` doubling from `first` up to the lane's width.
    fn fold_shifted(&mut self, op: Binary, a: Value, first: u32) -> Value {
        (first.ilog2()..self.ty(a).lane().bits().ilog2()).fold(a, |a, level| {
            let shifted = self.binary_imm(Ushr, a, 1 << level);
            self.binary(op, a, shifted)
        })
    }

    pub(super) fn expand_binary(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        match op {
            Minimum | Maximum if !self.isa.aarch64 => Some(self.propagating_extreme(op, a, b)),
            MinNum | MaxNum => {
                let fast = self.binary(if op == MinNum { FastMin } else { FastMax }, a, b);
                if self.float_constant(b).is_some_and(|b| !b.is_nan()) {
                    return Some(fast);
                }
                let is_nan = self.fcmp(FloatCond::Uno, b, b);
                Some(self.select(is_nan, a, fast))
            }
            Sdiv | Udiv | Srem | Urem => Some(self.divide(op, a, b)),
            _ if ty.is_vector() => self.expand_vector(op, a, b),
            _ => None,
        }
    }

    fn expand_vector(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        let lane = self.ty(a).lane();
        Some(match (op, lane) {
            (Shl | Ushr | Sshr, _) => return self.expand_shift(op, a, b),
            (Mul, _) => return self.multiply(a, b),
            (SmulHigh | UmulHigh, _) => return self.multiply_high(op, a, b),
            (SmulLowHalves | UmulLowHalves, _) if !self.is_wide() => {
                self.multiply_low_halves(op, a, b)
            }
            (SumDistances, _) => return self.sum_distances(a, b),
            (Smin | Smax | Umin | Umax, Lane::I64) if !self.isa.is_avx512() => {
                let cond = if matches!(op, Smin | Smax) { IntCond::Sgt } else { IntCond::Ugt };
                let greater = self.icmp(cond, a, b);
                let (yes, no) = if matches!(op, Smax | Umax) { (a, b) } else { (b, a) };
                self.select(greater, yes, no)
            }
            _ => return None,
        })
    }

    fn sum_distances(&mut self, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        let [a, b] = [a, b].map(|quads| self.bitcast(ty.with_lane(Lane::I8), quads));
        let is_plain_sum = self.as_int(b) == Some(0);
        if self.is_wide() {
            let pair = self.ends_of_distance(a).filter(|_| is_plain_sum)?;
            let [a, b] = pair.map(|bytes| self.bitcast(ty, bytes));
            return Some(self.pure(Op::Binary(SumDistances), ty, &[a, b]));
        }
        let mut distances = a;
        if !is_plain_sum {
            let [greater, less] = [Umax, Umin].map(|extreme| self.binary(extreme, a, b));
            distances = self.sub(greater, less);
        }
        let pairs = self.add_halves(Lane::I16, distances);
        let pairs = self.bitcast(ty.with_lane(Lane::I32), pairs);
        let [ones, zero] = [DotKind::Pairs.ones().into(), 0].map(|n| self.int(self.ty(pairs), n));
        let words = self.dot(DotKind::Pairs, pairs, ones, zero);
        Some(self.add_halves(Lane::I64, words))
    }

    /// `a` and `b` in `max(a, b) - min(a, b)`, unsigned.
    fn ends_of_distance(&self, distance: Value) -> Option<[Value; 2]> {
        let (Op::Binary(Sub), greater, less) = self.parts(distance) else { return None };
        let (Op::Binary(Umax), a, b) = self.parts(greater) else { return None };
        (self.parts(less) == (Op::Binary(Umin), a, b)).then_some([a, b])
    }

    /// Reads `value` as `lane`s, and adds the unsigned halves of each.
    fn add_halves(&mut self, lane: Lane, value: Value) -> Value {
        let whole = self.bitcast(self.ty(value).with_lane(lane), value);
        let low = self.binary_imm(And, whole, (lane.ones() >> (lane.bits() / 2)) as i64);
        let high = self.binary_imm(Ushr, whole, (lane.bits() / 2).into());
        self.add(low, high)
    }

    /// Computes the even and the odd lanes apart, each extended in place to twice its width.
    pub(super) fn in_wider_lanes(
        &mut self,
        signed: bool,
        a: Value,
        b: Value,
        compute: impl Fn(&mut Self, Value, Value) -> Value,
    ) -> Value {
        let (ty, bits) = (self.ty(a), i64::from(self.ty(a).lane().bits()));
        let wider = ty.with_lane(Lane::int(ty.lane().bytes() * 2));
        let [even, odd] = [bits, 0].map(|to_top| {
            let [a, b] = [a, b].map(|value| {
                let value = self.bitcast(wider, value);
                if !signed && to_top > 0 {
                    return self.binary_imm(And, value, ty.lane().ones() as i64);
                }
                let top = self.binary_imm(Shl, value, to_top);
                self.binary_imm(if signed { Sshr } else { Ushr }, top, bits)
            });
            compute(self, a, b)
        });
        let even = self.binary_imm(And, even, ty.lane().ones() as i64);
        let odd = self.binary_imm(Shl, odd, bits);
        let both = self.or(even, odd);
        self.bitcast(ty, both)
    }

    fn expand_shift(&mut self, op: Binary, a: Value, amount: Value) -> Option<Value> {
        let (ty, lane) = (self.ty(a), self.ty(a).lane());
        let uniform = self.as_int(amount);
        if uniform.is_none() && self.is_wide() {
            let narrowest_by_lane = if self.isa.is_avx512() { 2 } else { 4 };
            if lane.bytes() < narrowest_by_lane {
                let shift = |this: &mut Self, a, amount| this.binary(op, a, amount);
                return Some(self.in_wider_lanes(op == Sshr, a, amount, shift));
            }
        }
        // Cranelift shifts all lanes by one scalar.
        if uniform.is_none() && !self.is_wide() && self.parts(amount).0 != Op::Splat {
            return Some((0..lane.bits().ilog2()).fold(a, |a, level| {
                let bit = self.binary_imm(And, amount, 1 << level);
                let stays = self.icmp_imm(IntCond::Eq, bit, 0);
                let shifted = self.binary_imm(op, a, 1 << level);
                self.select(stays, a, shifted)
            }));
        }
        match (op, lane, uniform) {
            _ if !self.is_wide() => None,
            (Sshr, Lane::I64, _) if self.isa.is_avx512() => None,
            (Sshr, Lane::I8 | Lane::I64, _) => {
                let sign = self.constant(ty, lane.sign_bit());
                let [shifted, sign] = [a, sign].map(|value| self.binary(Ushr, value, amount));
                let flipped = self.xor(shifted, sign);
                Some(self.sub(flipped, sign))
            }
            (_, Lane::I8, Some(amount)) => {
                let words = self.bitcast(ty.with_lane(Lane::I16), a);
                let shifted = self.binary_imm(op, words, amount);
                let shifted = self.bitcast(ty, shifted);
                let kept = if op == Shl { 0xff << amount } else { 0xff >> amount };
                Some(self.binary_imm(And, shifted, kept))
            }
            _ => None,
        }
    }

    /// `Minimum` or `Maximum` from the x86-64 forms, which give their second operand for a NaN and
    /// for two zeros.
    fn propagating_extreme(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let fast = if op == Minimum { FastMin } else { FastMax };
        let forward = self.binary(fast, b, a);
        match self.float_constant(b) {
            Some(b) if b != 0.0 && !b.is_nan() => return forward,
            // Adding +0 turns -0 into +0 and changes nothing else.
            Some(zero) if op == Maximum && zero.to_bits() == 0 => return self.fadd(forward, b),
            _ => {}
        }
        let backward = self.binary(fast, a, b);
        let merged = self.or(forward, backward);
        if op == Minimum {
            return merged;
        }
        // The two differ only for a NaN, which survives, or as +0 and -0, and -0 - -0 is +0.
        let difference = self.xor(forward, backward);
        self.fsub(merged, difference)
    }

    fn float_constant(&self, value: Value) -> Option<f64> {
        self.func.constant(value).map(|bits| match self.ty(value).lane() {
            Lane::F32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        })
    }

    /// AVX2 compares vectors only for `Eq` and `Sgt`.
    pub(super) fn expand_icmp(&mut self, cond: IntCond, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        Some(match cond {
            _ if !ty.is_vector() || !self.is_wide() || self.isa.is_avx512() => return None,
            IntCond::Eq | IntCond::Sgt => return None,
            IntCond::Slt | IntCond::Ult => self.icmp(cond.swapped(), b, a),
            IntCond::Ugt => {
                let [a, b] = [a, b].map(|x| self.binary_imm(Xor, x, ty.lane().sign_bit() as i64));
                self.icmp(IntCond::Sgt, a, b)
            }
            _ => {
                let opposite = self.icmp(cond.negated(), a, b);
                self.not(opposite)
            }
        })
    }

    /// Cranelift has only some float conditions on all of its targets.
    pub(super) fn expand_fcmp(&mut self, cond: FloatCond, a: Value, b: Value) -> Option<Value> {
        use FloatCond::*;
        Some(match cond {
            _ if self.is_wide() => return None,
            Oeq | Une | Olt | Ole | Ogt | Oge => return None,
            Ord | Uno if !self.isa.aarch64 => return None,
            One => {
                let [less, greater] = [Olt, Ogt].map(|cond| self.fcmp(cond, a, b));
                self.or(less, greater)
            }
            Ord => {
                let [a, b] = [a, b].map(|value| self.fcmp(Oeq, value, value));
                self.and(a, b)
            }
            Ueq | Ult | Ule | Ugt | Uge | Uno => {
                let opposite = self.fcmp(cond.negated(), a, b);
                self.negate_condition(opposite)
            }
        })
    }

    /// Computes lane by lane, for the lanes that the result and the operands all have.
    pub(super) fn scalarize<const N: usize>(
        &mut self,
        ty: Type,
        operands: [Value; N],
        compute: impl Fn(&mut Self, [Value; N]) -> Value,
    ) -> Value {
        let results: Values = (0..ty.lanes().min(self.ty(operands[0]).lanes()))
            .map(|lane| {
                let scalars = operands.map(|vector| self.extract(vector, lane));
                compute(self, scalars)
            })
            .collect();
        self.vector_of(ty, &results)
    }
}
