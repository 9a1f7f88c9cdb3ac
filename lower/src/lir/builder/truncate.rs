//! Truncates the integers of several registers into one.
//!
//! Narrow lanes move cheaply only within blocks of 16 bytes. So pairs of registers are packed block
//! by block, as often as it takes, and one shuffle of wider lanes then puts all in order.

use super::Builder;
use super::bounds::Bounds;
use crate::lir::{Binary, Lane, Op, Type, Value, Values};

impl Builder {
    /// The lanes of `parts`, one after the other, in a register of the size that each has. They must
    /// fit, and further lanes are unspecified.
    pub fn truncate_all(&mut self, to: Lane, parts: &[Value]) -> Value {
        let from = self.ty(parts[0]);
        if from.lane() == Lane::I64 {
            let words: Values = parts.chunks(2).map(|pair| self.low_words(pair)).collect();
            return if to == Lane::I32 { words[0] } else { self.truncate_all(to, &words) };
        }
        let (mut level, signed) = self.ready_to_pack(to, parts);
        while self.ty(level[0]).lane() != to {
            let is_last = self.ty(level[0]).lane().bytes() == 2 * to.bytes();
            let pack = |pair: &[Value]| match signed {
                Some(signed) => self.pack(signed || !is_last, pair[0], pair[pair.len() - 1]),
                None => self.even_halves(pair[0], pair[pair.len() - 1]),
            };
            level = level.chunks(2).map(pack).collect();
        }
        // Each block now holds one piece of every part.
        let pieces = from.lane().bytes() / to.bytes();
        let blocks = from.bytes() / Type::NARROW_BYTES;
        let packed = self.bitcast(from.with_lane(Lane::int(Type::NARROW_BYTES / pieces)), level[0]);
        let ordered = self.shuffle_with(packed, packed, |at| at % blocks * pieces + at / blocks);
        self.bitcast(from.with_lane(to), ordered)
    }

    /// See [`Op::Pack`].
    pub fn pack(&mut self, signed: bool, a: Value, b: Value) -> Value {
        let ty = self.ty(a);
        debug_assert!(ty == self.ty(b) && matches!(ty.lane(), Lane::I16 | Lane::I32));
        self.pure(Op::Pack { signed }, ty.with_lane(Lane::int(ty.lane().bytes() / 2)), &[a, b])
    }

    /// Values whose saturation is the truncation of `parts`, and whether that is a signed one.
    /// It has no sign where a plain truncation is cheaper.
    fn ready_to_pack(&mut self, to: Lane, parts: &[Value]) -> (Values, Option<bool>) {
        for limits in [Bounds::unsigned(to.bits()), Bounds::signed(to.bits())] {
            if !parts.iter().all(|&part| self.bounds(part).lies_in(limits)) {
                continue;
            }
            let unclamped: Values = parts.iter().map(|&x| self.unclamped(x, limits)).collect();
            if !self.isa.aarch64 || unclamped[..] != *parts {
                return (unclamped, Some(limits.min < 0));
            }
        }
        if self.isa.aarch64 {
            return (parts.into(), None);
        }
        let low = |&part: &Value| self.binary_imm(Binary::And, part, to.ones() as i64);
        (parts.iter().map(low).collect(), Some(false))
    }

    /// `value` before any clamping that a saturation to `limits` does as well.
    fn unclamped(&mut self, mut value: Value, limits: Bounds) -> Value {
        loop {
            let (op, inner, limit) = self.parts(value);
            let Some(limit) = self.as_int(limit).map(i128::from) else { return value };
            let is_implied = match op {
                Op::Binary(Binary::Smax) => limit <= limits.min,
                Op::Binary(Binary::Smin) => limit >= limits.max,
                Op::Binary(Binary::Umin) => limit >= limits.max && self.bounds(inner).min >= 0,
                _ => false,
            };
            if !is_implied {
                return value;
            }
            value = inner;
        }
    }

    /// The low halves of the lanes of two registers of one block each.
    fn even_halves(&mut self, a: Value, b: Value) -> Value {
        let ty = self.ty(a).with_lane(Lane::int(self.ty(a).lane().bytes() / 2));
        let [a, b] = [a, b].map(|register| self.bitcast(ty, register));
        self.shuffle_with(a, b, |lane| 2 * lane)
    }

    /// The low halves of the `I64` lanes of one or two registers.
    fn low_words(&mut self, pair: &[Value]) -> Value {
        let ty = self.ty(pair[0]).with_lane(Lane::I32);
        let [a, b] = [pair[0], pair[pair.len() - 1]].map(|register| self.bitcast(ty, register));
        if self.isa.vector_bytes != 32 || ty.bytes() != 32 {
            return self.shuffle_with(a, b, |lane| 2 * lane);
        }
        // AVX2 has no shuffle that crosses the blocks of two registers.
        let packed = self.shuffle(a, b, &[0, 2, 8, 10, 4, 6, 12, 14]);
        self.shuffle(packed, packed, &[0, 1, 4, 5, 2, 3, 6, 7])
    }
}
