//! Moving data between lanes.

use super::Builder;
use crate::lir::{Binary, Bytes, IntCond, Op, Type, Value};

impl Builder {
    /// The splat of a load or of an extracted lane is one instruction.
    pub fn splat(&mut self, ty: Type, scalar: Value) -> Value {
        self.pure(Op::Splat, ty, &[scalar])
    }

    /// Narrow lanes are zero-extended to an `I32`.
    pub fn extract(&mut self, vector: Value, lane: usize) -> Value {
        self.pure(Op::Extract(lane as u8), Type::scalar(self.ty(vector).lane()), &[vector])
    }

    pub fn insert(&mut self, vector: Value, lane: usize, scalar: Value) -> Value {
        self.pure(Op::Insert(lane as u8), self.ty(vector), &[vector, scalar])
    }

    /// A vector that starts with `scalars`. Any further lanes are unspecified.
    pub fn vector_of(&mut self, ty: Type, scalars: &[Value]) -> Value {
        let first = self.splat(ty, scalars[0]);
        (1..scalars.len()).fold(first, |vector, i| self.insert(vector, i, scalars[i]))
    }

    /// Lane `i` is lane `pattern[i]` of `a` followed by `b`, which have the result's type. Lanes
    /// past the end of the pattern, and those marked [`Builder::ANY_LANE`], are unspecified.
    pub fn shuffle(&mut self, a: Value, b: Value, pattern: &[u8]) -> Value {
        let pattern = self.intern(pattern.into());
        self.pure(Op::Shuffle(pattern), self.ty(a), &[a, b])
    }

    pub const ANY_LANE: u8 = u8::MAX;

    /// [`Builder::shuffle`] with the pattern as a function of the result's lane.
    pub fn shuffle_with(&mut self, a: Value, b: Value, source: impl Fn(usize) -> usize) -> Value {
        let pattern: Bytes = (0..self.ty(a).lanes()).map(|i| source(i) as u8).collect();
        self.shuffle(a, b, &pattern)
    }

    /// The vector cut or grown to `bytes`, for free. New lanes are unspecified.
    pub fn resize(&mut self, vector: Value, bytes: usize) -> Value {
        self.pure(Op::Resize, Type::vector(self.ty(vector).lane(), bytes), &[vector])
    }

    /// The upper half of a vector of more than 16 bytes.
    pub fn upper_half(&mut self, vector: Value) -> Value {
        self.pure(Op::UpperHalf, self.ty(vector).half(), &[vector])
    }

    pub fn concat(&mut self, low: Value, high: Value) -> Value {
        let half = self.ty(low);
        self.pure(Op::Concat, Type::vector(half.lane(), half.bytes() * 2), &[low, high])
    }

    /// An `I32` whose bit `i` is the top bit of lane `i`.
    pub fn mask_bits(&mut self, mask: Value) -> Value {
        self.pure(Op::MaskBits, Type::I32, &[mask])
    }

    /// The mask, for vectors of type `ty`, of the lanes below the signed `I64` `count`.
    pub fn first_lanes(&mut self, ty: Type, count: Value) -> Value {
        let ty = ty.as_int();
        let count = self.binary_imm(Binary::Smin, count, ty.lanes() as i64);
        let count = self.binary_imm(Binary::Smax, count, 0);
        let count = self.convert(crate::lir::Convert::Truncate, Type::scalar(ty.lane()), count);
        let (count, steps) = (self.splat(ty, count), self.constant_lanes(ty, |i| i as u64));
        self.icmp(IntCond::Sgt, count, steps)
    }

    /// Combines all lanes with `op`, as a tree, into a scalar.
    pub fn reduce(&mut self, op: Binary, mut vector: Value) -> Value {
        while self.ty(vector).bytes() > 16 {
            let low = self.resize(vector, self.ty(vector).bytes() / 2);
            let high = self.upper_half(vector);
            vector = self.binary(op, low, high);
        }
        for level in (0..self.ty(vector).lanes().ilog2()).rev() {
            let partners = self.shuffle_with(vector, vector, |i| i ^ (1 << level));
            vector = self.binary(op, vector, partners);
        }
        self.extract(vector, 0)
    }

    /// Transposes a square in place: as many vectors as each has lanes.
    pub fn transpose(&mut self, rows: &mut [Value]) {
        let n = rows.len();
        for _ in 0..n.ilog2() {
            let old = rows.to_vec();
            for (i, row) in rows.iter_mut().enumerate() {
                let (a, b) = (old[i / 2], old[i / 2 + n / 2]);
                *row = self.shuffle_with(a, b, |j| i % 2 * n / 2 + j / 2 + j % 2 * n);
            }
        }
    }
}
