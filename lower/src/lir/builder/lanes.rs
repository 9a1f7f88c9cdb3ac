//! Moving data between lanes.

use super::Builder;
use super::convert::lane_of;
use crate::lir::{Access, Binary, Bytes, Convert, IntCond, Lane, Op, Type, Value, Values};

impl Builder {
    /// In a shuffle's pattern, a lane whose value does not matter.
    pub const ANY_LANE: u8 = u8::MAX;

    /// The splat of a load or of an extracted lane is one instruction.
    pub fn splat(&mut self, ty: Type, scalar: Value) -> Value {
        debug_assert_eq!(self.ty(scalar), Type::scalar(ty.lane()));
        match self.parts(scalar) {
            (Op::Const(bits), ..) => self.constant(ty, bits),
            (Op::Extract(lane), vector, _) if self.ty(vector).lane() == ty.lane() => {
                let vector = self.resize(vector, ty.bytes());
                self.shuffle_with(vector, vector, |_| lane.into())
            }
            _ => match self.still_in_memory(scalar, 0, ty.lane().bytes()) {
                Some(at) => self.load_splat(ty, at),
                None => self.pure(Op::Splat, ty, &[scalar]),
            },
        }
    }

    /// Narrow lanes are zero-extended to an `I32`.
    pub fn extract(&mut self, vector: Value, lane: usize) -> Value {
        let ty = self.ty(vector);
        debug_assert!(lane < ty.lanes());
        if let Some(scalar) = self.known_lane(vector, lane) {
            return self.zero_extend_lane(ty.lane(), scalar);
        }
        if ty.bytes() == 16 {
            return self.pure(Op::Extract(lane as u8), Type::scalar(ty.lane()), &[vector]);
        }
        let half = self.half(vector, lane >= ty.lanes() / 2);
        self.extract(half, lane % (ty.lanes() / 2))
    }

    /// The scalar that a lane came from, or a new load of it, found through any moves of lanes.
    fn known_lane(&mut self, mut vector: Value, mut lane: usize) -> Option<Value> {
        /// Enough to pass an insertion into every lane.
        const MAX_STEPS: usize = 72;
        let kind = self.ty(vector).lane();
        for _ in 0..MAX_STEPS {
            let (op, a, b) = self.parts(vector);
            let lanes = self.ty(a).lanes();
            let source = match op {
                Op::Splat => return Some(a),
                Op::Insert(at) if usize::from(at) == lane => return Some(b),
                Op::Insert(_) | Op::Concat => lane,
                Op::Resize => lane % lanes,
                Op::UpperHalf => lane + lanes / 2,
                Op::Shuffle(pattern) => self.func.pool[pattern][lane].into(),
                _ => break,
            };
            (vector, lane) = (if source < lanes { a } else { b }, source % lanes);
        }
        if let Some(bytes) = self.func.constant_bytes(vector) {
            return Some(self.constant(Type::scalar(kind), lane_of(&bytes, kind, lane)));
        }
        // AArch64 multiplies by a lane directly; x86-64 does better to read it again.
        let at = self.still_in_memory(vector, lane * kind.bytes(), kind.bytes())?;
        (!self.isa.aarch64).then(|| self.load_bytes(Type::scalar(kind), at, kind.bytes()))
    }

    fn zero_extend_lane(&mut self, lane: Lane, scalar: Value) -> Value {
        self.binary_imm(Binary::And, scalar, lane.ones() as i64)
    }

    pub fn insert(&mut self, vector: Value, lane: usize, scalar: Value) -> Value {
        let ty = self.ty(vector);
        debug_assert!(lane < ty.lanes() && self.ty(scalar) == Type::scalar(ty.lane()));
        if let Some(bits) = self.func.constant(scalar)
            && let Some(old) = self.func.constant_bytes(vector)
        {
            let new = |i| if i == lane { bits } else { lane_of(&old, ty.lane(), i) };
            return self.constant_lanes(ty, new);
        }
        if ty.bytes() == 16 {
            return self.pure(Op::Insert(lane as u8), ty, &[vector, scalar]);
        }
        let everywhere = self.splat(ty, scalar);
        self.shuffle_with(vector, everywhere, |i| if i == lane { i + ty.lanes() } else { i })
    }

    /// A vector that starts with `scalars`. Any further lanes are unspecified.
    pub fn vector_of(&mut self, ty: Type, scalars: &[Value]) -> Value {
        if scalars.iter().all(|&scalar| scalar == scalars[0]) {
            return self.splat(ty, scalars[0]);
        }
        if ty.bytes() == 16 {
            let first = self.splat(ty, scalars[0]);
            return (1..scalars.len()).fold(first, |vector, i| self.insert(vector, i, scalars[i]));
        }
        let (low, high) = scalars.split_at(scalars.len().min(ty.lanes() / 2));
        let low = self.vector_of(ty.half(), low);
        if high.is_empty() {
            return self.resize(low, ty.bytes());
        }
        let high = self.vector_of(ty.half(), high);
        self.concat(low, high)
    }

    /// Lane `i` is lane `pattern[i]` of `a` followed by `b`, which have the result's type. Lanes
    /// past the end of the pattern, and those marked [`Builder::ANY_LANE`], are unspecified.
    pub fn shuffle(&mut self, a: Value, b: Value, pattern: &[u8]) -> Value {
        let ty = self.ty(a);
        let lanes = ty.lanes() as u8;
        debug_assert!(ty == self.ty(b) && pattern.len() <= ty.lanes());
        let mut pattern = Bytes::from_slice(pattern);
        pattern.resize(ty.lanes(), Self::ANY_LANE);
        let uses_a = pattern.iter().any(|&source| source < lanes);
        let uses_b = pattern.iter().any(|source| (lanes..2 * lanes).contains(source));
        let (a, b) = (if uses_a { a } else { b }, if uses_b || !uses_a { b } else { a });
        if a == b {
            pattern.iter_mut().filter(|s| **s != Self::ANY_LANE).for_each(|s| *s %= lanes);
            let in_place = (0..).zip(&pattern).all(|(i, &s)| s == i || s == Self::ANY_LANE);
            if in_place || self.is_uniform(a) {
                return a;
            }
            if pattern.iter().all(|&source| source == pattern[0])
                && let Some(scalar) = self.known_lane(a, pattern[0].into())
            {
                return self.splat(ty, scalar);
            }
        }
        let pattern = self.intern(pattern);
        self.pure(Op::Shuffle(pattern), ty, &[a, b])
    }

    /// See [`Op::Permute`], but any index counts modulo the entries of the `table`.
    pub fn permute_by(&mut self, table: &[Value], mut indices: Value) -> Value {
        let ty = self.ty(table[0]);
        debug_assert!(ty.bytes() == self.isa.vector_bytes && self.ty(indices) == ty.as_int());
        if ty.lane() == Lane::I8 && self.isa.permutes_bytes_in_blocks() {
            indices = self.binary_imm(Binary::And, indices, Type::NARROW_BYTES as i64 - 1);
        }
        self.pure(Op::Permute, ty, &[&[indices], table].concat())
    }

    /// Whether `value` is a vector whose lanes are known to be equal.
    pub fn is_uniform(&self, value: Value) -> bool {
        let inst = &self.func.insts[value];
        let repeats = matches!(
            inst.op,
            Op::Splat | Op::Const(_) | Op::Memory { access: Access::LoadSplat, .. }
        );
        repeats && inst.ty.is_vector()
    }

    /// [`Builder::shuffle`] with the pattern as a function of the result's lane.
    pub fn shuffle_with(&mut self, a: Value, b: Value, source: impl Fn(usize) -> usize) -> Value {
        let pattern: Bytes = (0..self.ty(a).lanes()).map(|i| source(i) as u8).collect();
        self.shuffle(a, b, &pattern)
    }

    /// The vector cut or grown to `bytes`, for free. New lanes are unspecified.
    pub fn resize(&mut self, vector: Value, bytes: usize) -> Value {
        let from = self.ty(vector);
        let to = Type::vector(from.lane(), bytes);
        debug_assert!(bytes <= self.isa.vector_bytes);
        match self.parts(vector) {
            _ if from == to => vector,
            (Op::Const(bits), ..) => self.constant(to, bits),
            (Op::ConstVector(id), ..) => {
                let old = self.func.pool[id].clone();
                self.constant_lanes(to, |i| lane_of(&old, from.lane(), i % from.lanes()))
            }
            (Op::Resize | Op::Concat, low, _) if self.ty(low) == to => low,
            _ => self.pure(Op::Resize, to, &[vector]),
        }
    }

    /// The upper half of a vector of more than 16 bytes.
    pub fn upper_half(&mut self, vector: Value) -> Value {
        let half = self.ty(vector).half();
        if let Some(bytes) = self.func.constant_bytes(vector) {
            return self.constant_lanes(half, |i| lane_of(&bytes, half.lane(), half.lanes() + i));
        }
        if let Some(at) = self.still_in_memory(vector, half.bytes(), half.bytes()) {
            // Each lane of a shuffle asks, and must find the same register.
            let known = self.reloaded_halves.get(&vector).copied();
            let loaded = known.unwrap_or_else(|| self.load(half, at));
            self.reloaded_halves.insert(vector, loaded);
            return loaded;
        }
        match self.parts(vector) {
            (Op::Concat, _, high) => high,
            _ if self.is_uniform(vector) => self.resize(vector, half.bytes()),
            _ => self.pure(Op::UpperHalf, half, &[vector]),
        }
    }

    fn half(&mut self, vector: Value, upper: bool) -> Value {
        if upper {
            self.upper_half(vector)
        } else {
            self.resize(vector, self.ty(vector).bytes() / 2)
        }
    }

    pub(super) fn halves(&mut self, vector: Value) -> [Value; 2] {
        [false, true].map(|upper| self.half(vector, upper))
    }

    pub fn concat(&mut self, low: Value, high: Value) -> Value {
        let half = self.ty(low);
        debug_assert!(half == self.ty(high) && half.bytes() < self.isa.vector_bytes);
        self.pure(Op::Concat, Type::vector(half.lane(), half.bytes() * 2), &[low, high])
    }

    /// See [`Op::MaskBits`].
    pub fn mask_bits(&mut self, mask: Value) -> Value {
        let ty = self.ty(mask);
        if ty.lane() == Lane::I16 && self.is_wide() && !self.isa.is_avx512() {
            let tops = self.binary_imm(Binary::Ushr, mask, 8);
            let bytes = self.convert(Convert::Truncate, Type::vector(Lane::I8, 16), tops);
            let bits = self.mask_bits(bytes);
            return self.binary_imm(Binary::And, bits, (1 << ty.lanes()) - 1);
        }
        self.pure(Op::MaskBits, if ty.lanes() > 32 { Type::I64 } else { Type::I32 }, &[mask])
    }

    /// The mask, for vectors of type `ty`, of the lanes below the signed `I64` `count`.
    pub fn first_lanes(&mut self, ty: Type, count: Value) -> Value {
        let ty = ty.as_int();
        if let Some(count) = self.as_int(count) {
            return self.constant_lanes(ty, |i| if (i as i64) < count { u64::MAX } else { 0 });
        }
        let count = self.binary_imm(Binary::Smin, count, ty.lanes() as i64);
        let count = self.binary_imm(Binary::Smax, count, 0);
        let count = self.convert(Convert::Truncate, Type::scalar(ty.lane()), count);
        let (count, steps) = (self.splat(ty, count), self.constant_lanes(ty, |i| i as u64));
        self.icmp(IntCond::Sgt, count, steps)
    }

    /// Transposes a square in place: as many vectors as each has lanes.
    ///
    /// Lanes are cheap to interleave within 16 bytes, so the squares of that size are transposed
    /// first, and then moved as wholes. That takes `n log n` shuffles.
    pub fn transpose(&mut self, rows: &mut [Value]) {
        let ty = self.ty(rows[0]);
        debug_assert_eq!(rows.len(), ty.lanes());
        let side = 16 / ty.lane().bytes();
        for square in rows.chunks_mut(side) {
            self.transpose_within_blocks(square);
        }
        for first in 0..side {
            let mut spread: Values = rows.iter().copied().skip(first).step_by(side).collect();
            self.transpose_blocks(&mut spread);
            rows.iter_mut().skip(first).step_by(side).zip(spread).for_each(|(row, new)| *row = new);
        }
    }

    /// Each round interleaves the lower or the upper lanes of two rows, in every 16 bytes.
    fn transpose_within_blocks(&mut self, rows: &mut [Value]) {
        let (side, lanes) = (rows.len(), self.ty(rows[0]).lanes());
        for _ in 0..side.ilog2() {
            let old = Values::from_slice(rows);
            for (i, row) in rows.iter_mut().enumerate() {
                *row = self.shuffle_with(old[i / 2], old[i / 2 + side / 2], |lane| {
                    lane - lane % side + i % 2 * side / 2 + lane % side / 2 + lane % 2 * lanes
                });
            }
        }
    }

    /// Each round takes the even or the odd blocks of 16 bytes from two rows.
    fn transpose_blocks(&mut self, rows: &mut [Value]) {
        let (count, side) = (rows.len(), self.ty(rows[0]).lanes() / rows.len());
        for _ in 0..count.ilog2() {
            let old = Values::from_slice(rows);
            for (i, row) in rows.iter_mut().enumerate() {
                let (first, parity) = (2 * i % count, 2 * i / count);
                *row = self.shuffle_with(old[first], old[first + 1], |lane| {
                    (lane / side * 2 + parity) * side + lane % side
                });
            }
        }
    }
}
