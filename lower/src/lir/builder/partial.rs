//! Accesses to some lanes of a vector, none of which touches the memory of the others.
//!
//! AVX-512 can mask any lanes, and AVX2 those of 4 and 8 bytes. Everywhere else an access is split
//! into pieces, and a piece that may be inactive is pointed at a dummy slot, not branched around.

use super::{Address, Builder};
use crate::lir::{Access, Binary, Convert, IntCond, Lane, Op, Type, Value, Values};

impl Builder {
    /// Reads the lanes below `count`, which may be any signed `I64`, and zeroes the rest.
    pub fn load_first(&mut self, ty: Type, at: impl Into<Address>, count: Value) -> Value {
        let at = at.into();
        if let Some(bytes) = self.constant_prefix(ty, count) {
            return self.load_bytes(ty, at, bytes);
        }
        if self.can_mask(ty) {
            let mask = self.first_lanes(ty, count);
            return self.load_masked(ty, at, mask);
        }
        let (pointer, staging) = (self.pointer(at), self.staging());
        let (partial, done) = (self.cold_block(&[]), self.block(&[Type::I64]));
        let is_whole = self.icmp_imm(IntCond::Sge, count, ty.lanes() as i64);
        self.branch(is_whole, done, &[pointer], partial, &[]);
        self.enter(partial);
        let zeros = self.int(ty, 0);
        self.store(staging, zeros);
        self.copy_lanes(ty, staging, pointer, count);
        self.jump(done, &[staging]);
        self.enter(done);
        self.load(ty, self.params(done)[0])
    }

    /// Writes the lanes below the signed `I64` `count`, which may be any number.
    pub fn store_first(&mut self, at: impl Into<Address>, value: Value, count: Value) {
        let (at, ty) = (at.into(), self.ty(value));
        if let Some(bytes) = self.constant_prefix(ty, count) {
            return self.store_bytes(at, value, bytes);
        }
        if self.can_mask(ty) {
            let mask = self.first_lanes(ty, count);
            if self.isa.is_avx512() {
                return self.store_masked(at, value, mask);
            }
            self.access(Access::StoreFirst, Type::VOID, at, &[value, mask, count]);
            return;
        }
        let (whole, partial, done) = (self.block(&[]), self.cold_block(&[]), self.block(&[]));
        let is_whole = self.icmp_imm(IntCond::Sge, count, ty.lanes() as i64);
        self.branch(is_whole, whole, &[], partial, &[]);
        self.enter(partial);
        let (pointer, staging) = (self.pointer(at), self.staging());
        self.store(staging, value);
        self.copy_lanes(ty, pointer, staging, count);
        self.jump(done, &[]);
        self.enter(whole);
        self.store(at, value);
        self.jump(done, &[]);
        self.enter(done);
    }

    /// Reads the lanes that `mask` selects and zeroes the rest. Prefer [`Builder::load_first`].
    pub fn load_masked(&mut self, ty: Type, at: impl Into<Address>, mask: Value) -> Value {
        let at = at.into();
        debug_assert_eq!(self.ty(mask), ty.as_int());
        match self.func.constant(mask) {
            Some(0) => self.int(ty, 0),
            Some(_) => self.load(ty, at),
            None if self.can_mask(ty) => self.access(Access::LoadMasked, ty, at, &[mask]),
            None => {
                let zeros = self.int(ty, 0);
                self.load_lanes(mask, zeros, |this, lane| this.lane_pointer(at, ty, lane))
            }
        }
    }

    /// Writes the lanes that `mask` selects. Slow before AVX-512: prefer [`Builder::store_first`].
    pub fn store_masked(&mut self, at: impl Into<Address>, value: Value, mask: Value) {
        let (at, ty) = (at.into(), self.ty(value));
        debug_assert_eq!(self.ty(mask), ty.as_int());
        match self.func.constant(mask) {
            Some(0) => {}
            Some(_) => self.store(at, value),
            None if self.can_mask(ty) => {
                self.access(Access::StoreMasked, Type::VOID, at, &[value, mask]);
            }
            None => {
                for lane in 0..ty.lanes() {
                    let pointer = self.lane_pointer(at, ty, lane);
                    let pointer = self.pointer_if_selected(mask, lane, pointer);
                    let scalar = self.extract(value, lane);
                    self.store_bytes(pointer, scalar, ty.lane().bytes());
                }
            }
        }
    }

    /// Lane `i` is read from `base + indices[i] * lane size` if `mask` selects it, and is otherwise
    /// that of `otherwise`. The indices are signed, with the result's lane width and count.
    /// On the wide emitter they may have 8 bytes for lanes of 4, and further lanes are unspecified.
    pub fn gather(&mut self, base: Value, indices: Value, mask: Value, otherwise: Value) -> Value {
        let ty = self.ty(otherwise);
        debug_assert!(
            self.ty(mask) == ty.as_int() && (self.is_wide() || self.ty(indices) == ty.as_int())
        );
        let size = ty.lane().bytes();
        if self.is_wide() && size >= 4 {
            return self.reading(Op::Gather, ty, &[base, indices, mask, otherwise]);
        }
        self.load_lanes(mask, otherwise, |this, lane| {
            let index = this.extract(indices, lane);
            let index = if size < 4 { this.sext_low(ty.lane(), index) } else { index };
            let index = this.convert(Convert::Sext, Type::I64, index);
            let offset = this.binary_imm(Binary::Mul, index, size as i64);
            this.add(base, offset)
        })
    }

    /// `pointer` if the flag `active` is set, else the address of 64 bytes that may be freely read
    /// and written: the way to make a scalar access conditional without a branch.
    pub fn pointer_or_dummy(&mut self, active: Value, pointer: Value) -> Value {
        let slot = self.dummy_slot.unwrap_or_else(|| self.slot(64, 16));
        self.dummy_slot = Some(slot);
        let dummy = self.slot_address(slot);
        self.select(active, pointer, dummy)
    }

    /// Loads a number of bytes that no one instruction can.
    pub(super) fn load_pieces(&mut self, ty: Type, at: Address, bytes: usize) -> Value {
        if bytes == 0 {
            return self.int(ty, 0);
        }
        if self.can_mask(ty) {
            let count = self.i64((bytes / ty.lane().bytes()) as i64);
            let mask = self.first_lanes(ty, count);
            return self.load_masked(ty, at, mask);
        }
        if ty.bytes() > 16 {
            let half = ty.half();
            let low = self.load_bytes(half, at, bytes.min(half.bytes()));
            let rest = bytes.saturating_sub(half.bytes());
            let high = self.load_bytes(half, at.plus(half.bytes() as i64), rest);
            return self.concat(low, high);
        }
        let mut vector = self.int(ty, 0);
        for (start, lane) in pieces(bytes) {
            vector = if start == 0 && lane.bytes() >= 4 {
                self.load_bytes(ty, at, lane.bytes())
            } else {
                let piece =
                    self.load_bytes(Type::scalar(lane), at.plus(start as i64), lane.bytes());
                let view = self.bitcast(ty.with_lane(lane), vector);
                self.insert(view, start / lane.bytes(), piece)
            };
        }
        self.bitcast(ty, vector)
    }

    /// Stores a number of bytes that no one instruction can.
    pub(super) fn store_pieces(&mut self, at: Address, value: Value, bytes: usize) {
        let ty = self.ty(value);
        if self.isa.is_avx512() && bytes.count_ones() > 2 {
            let count = self.i64((bytes / ty.lane().bytes()) as i64);
            let mask = self.first_lanes(ty, count);
            return self.store_masked(at, value, mask);
        }
        if bytes > 16 {
            let ([low, high], half) = (self.halves(value), ty.bytes() / 2);
            self.store_bytes(at, low, bytes.min(half));
            return self.store_bytes(at.plus(half as i64), high, bytes.saturating_sub(half));
        }
        for (start, lane) in pieces(bytes) {
            let piece = if start == 0 && lane.bytes() >= 4 {
                value
            } else {
                let view = self.bitcast(ty.with_lane(lane), value);
                self.extract(view, start / lane.bytes())
            };
            self.store_bytes(at.plus(start as i64), piece, lane.bytes());
        }
    }

    pub fn can_mask(&self, ty: Type) -> bool {
        self.isa.is_avx512() || self.is_wide() && ty.lane().bytes() >= 4
    }

    fn constant_prefix(&self, ty: Type, count: Value) -> Option<usize> {
        Some(self.as_int(count)?.clamp(0, ty.lanes() as i64) as usize * ty.lane().bytes())
    }

    /// The address of room for one vector.
    fn staging(&mut self) -> Value {
        let slot = self.staging_slot.unwrap_or_else(|| self.slot(self.isa.vector_bytes as u32, 16));
        self.staging_slot = Some(slot);
        self.slot_address(slot)
    }

    /// Copies `count` lanes, fewer than a `ty` has: one piece for each bit of their size.
    fn copy_lanes(&mut self, ty: Type, to: Value, from: Value, count: Value) {
        let count = self.binary_imm(Binary::Smax, count, 0);
        let bytes = self.binary_imm(Binary::Mul, count, ty.lane().bytes() as i64);
        for size in (ty.lane().bytes().ilog2()..ty.bytes().ilog2()).map(|log| 1usize << log) {
            let bit = self.binary_imm(Binary::And, bytes, size as i64);
            let active = self.icmp_imm(IntCond::Ne, bit, 0);
            let start = self.binary_imm(Binary::And, bytes, -2 * size as i64);
            let [to, from] = [to, from].map(|base| {
                let pointer = self.add(base, start);
                self.pointer_or_dummy(active, pointer)
            });
            let carrier = if size > 8 { Type::vector(Lane::I8, size) } else { Type::I64 };
            let piece = self.load_bytes(carrier, from, size);
            self.store_bytes(to, piece, size);
        }
    }

    fn load_lanes(
        &mut self,
        mask: Value,
        otherwise: Value,
        pointer: impl Fn(&mut Self, usize) -> Value,
    ) -> Value {
        let ty = self.ty(otherwise);
        let scalars: Values = (0..ty.lanes())
            .map(|lane| {
                let pointer = pointer(self, lane);
                let pointer = self.pointer_if_selected(mask, lane, pointer);
                self.load_bytes(Type::scalar(ty.lane()), pointer, ty.lane().bytes())
            })
            .collect();
        let loaded = self.vector_of(ty, &scalars);
        self.select(mask, loaded, otherwise)
    }

    fn lane_pointer(&mut self, at: Address, ty: Type, lane: usize) -> Value {
        self.pointer(at.plus((lane * ty.lane().bytes()) as i64))
    }

    fn pointer_if_selected(&mut self, mask: Value, lane: usize, pointer: Value) -> Value {
        let selector = if self.func.insts[mask].op.is_constant() {
            self.extract(mask, lane)
        } else {
            let bits = self.mask_bits(mask);
            self.binary_imm(Binary::And, bits, 1 << lane)
        };
        let active = self.icmp_imm(IntCond::Ne, selector, 0);
        self.pointer_or_dummy(active, pointer)
    }
}

/// Splits fewer than 16 bytes into powers of two, the largest first: each one's start and size.
fn pieces(bytes: usize) -> impl Iterator<Item = (usize, Lane)> {
    let sizes = [8, 4, 2, 1].into_iter().filter(move |size| bytes & size != 0);
    sizes.map(move |size| (bytes & !(2 * size - 1), Lane::int(size)))
}
