//! Conversions between types.
//!
//! A back end sees: extensions; truncation of scalars; signed conversions between scalars and
//! between `I32` lanes and floats, and with AVX-512 any between lanes of 4 or 8 bytes and floats;
//! and conversions between floats. Both vectors are then no larger than their lanes need.

use super::Builder;
use crate::lir::Convert::{self, *};
use crate::lir::{Binary, FloatCond, IntCond, Lane, Op, Type, Unary, Value};

const TWO_TO_32: f64 = (1_u64 << 32) as f64;
const TWO_TO_52: f64 = (1_u64 << 52) as f64;

impl Builder {
    /// Converts between any two lane types; see [`Convert`]. Extending a load is one instruction.
    pub fn convert(&mut self, kind: Convert, to: Type, value: Value) -> Value {
        let from = self.ty(value);
        debug_assert_eq!(from.is_vector(), to.is_vector());
        if let Some(bits) = self.func.constant(value).and_then(|bits| fold(kind, from, to, bits)) {
            return self.constant(to, bits);
        }
        if !to.is_vector() {
            return self.convert_scalar(kind, to, value);
        }
        let lanes = from.lanes().min(to.lanes());
        let value = self.resize(value, Type::fitting(from.lane(), lanes).bytes());
        if kind == SintToFloat
            && let Some(floats) = self.look_up_conversion(to, value)
        {
            return floats;
        }
        let converted = self.convert_vector(kind, Type::fitting(to.lane(), lanes), value);
        self.resize(converted, to.bytes())
    }

    fn convert_scalar(&mut self, kind: Convert, to: Type, value: Value) -> Value {
        let from = self.ty(value);
        match (kind, self.parts(value)) {
            _ if from == to => value,
            (Truncate, (Op::Convert(Sext | Zext), narrow, _)) => narrow,
            (UintToFloat, _) if from == Type::I32 => {
                self.convert_via([Zext, SintToFloat], Type::I64, to, value)
            }
            (UintToFloat, _) => self.u64_to_float(to, value),
            (FloatToUint, _) if to == Type::I32 => {
                self.convert_via([FloatToSint, Truncate], Type::I64, to, value)
            }
            (FloatToUint, _) => self.float_to_unsigned(to, value),
            _ => self.pure(Op::Convert(kind), to, &[value]),
        }
    }

    fn convert_vector(&mut self, kind: Convert, to: Type, value: Value) -> Value {
        let from = self.ty(value);
        let words = Type::fitting(Lane::I32, from.lanes().min(to.lanes()));
        match (kind, from.lane(), to.lane()) {
            _ if from == to => value,
            (Sext | Zext | FloatToFloat | HalfToFloat | FloatToHalf, ..)
            | (SintToFloat, Lane::I32, _)
            | (FloatToSint, Lane::F32, Lane::I32) => self.pure(Op::Convert(kind), to, &[value]),
            (FloatToSint, _, Lane::I32) if self.is_wide() => {
                self.pure(Op::Convert(kind), to, &[value])
            }
            (Truncate, ..) => {
                let packed = self.truncate_all(to.lane(), &[value]);
                self.resize(packed, to.bytes())
            }
            (SintToFloat | UintToFloat, Lane::I8 | Lane::I16, _) => {
                let extend = if kind == SintToFloat { Sext } else { Zext };
                self.convert_via([extend, SintToFloat], words, to, value)
            }
            (FloatToSint | FloatToUint, _, Lane::I8 | Lane::I16) => {
                self.convert_via([FloatToSint, Truncate], words, to, value)
            }
            _ if self.isa.is_avx512() => self.pure(Op::Convert(kind), to, &[value]),
            (UintToFloat, Lane::I32, _) if self.bounds(value).min >= 0 => {
                self.convert(SintToFloat, to, value)
            }
            (UintToFloat, Lane::I32, _) => {
                // Both parts are exact, so only the sum rounds.
                let high = self.binary_imm(Binary::Ushr, value, 16);
                let low = self.binary_imm(Binary::And, value, 0xffff);
                let [high, low] = [high, low].map(|part| self.convert(SintToFloat, to, part));
                let scale = self.float(to, 65536.0);
                self.mul_add(high, scale, low)
            }
            (FloatToUint, Lane::F32, Lane::I32) => self.float_to_unsigned(to, value),
            (FloatToSint | FloatToUint, ..) if self.is_wide() => self.float_to_long(to, value),
            (SintToFloat | UintToFloat, Lane::I64, _) if self.is_wide() => {
                self.long_to_float(kind == SintToFloat, to, value)
            }
            _ => self.scalarize(to, [value], |this, [lane]| {
                this.convert(kind, Type::scalar(to.lane()), lane)
            }),
        }
    }

    fn convert_via(&mut self, kinds: [Convert; 2], via: Type, to: Type, value: Value) -> Value {
        let between = self.convert(kinds[0], via, value);
        self.convert(kinds[1], to, between)
    }

    /// Halves a number with the top bit set, keeping the lost bit so that it rounds correctly.
    fn u64_to_float(&mut self, to: Type, value: Value) -> Value {
        let half = self.binary_imm(Binary::Ushr, value, 1);
        let lost = self.binary_imm(Binary::And, value, 1);
        let half = self.or(half, lost);
        let [small, half] = [value, half].map(|signed| self.convert(SintToFloat, to, signed));
        let large = self.fadd(half, half);
        let is_large = self.icmp_imm(IntCond::Slt, value, 0);
        self.select(is_large, large, small)
    }

    fn float_to_unsigned(&mut self, to: Type, value: Value) -> Value {
        let top_bit = to.lane().sign_bit();
        let limit = self.float(self.ty(value), top_bit as f64);
        let excess = self.fsub(value, limit);
        let [small, excess] = [value, excess].map(|float| self.convert(FloatToSint, to, float));
        let large = self.binary_imm(Binary::Xor, excess, top_bit as i64);
        let is_small = self.fcmp(FloatCond::Olt, value, limit);
        self.select(is_small, small, large)
    }

    /// Through 64-bit lanes, signed or not. Each half of the integer is left in the low bits of a
    /// sum with a number around which floats are consecutive integers.
    fn float_to_long(&mut self, to: Type, value: Value) -> Value {
        let doubles = Type::fitting(Lane::F64, self.ty(value).lanes().min(to.lanes()));
        let value = self.convert(FloatToFloat, doubles, value);
        let [up, down, rounder] =
            [TWO_TO_32, 1.0 / TWO_TO_32, 1.5 * TWO_TO_52].map(|number| self.float(doubles, number));
        let whole = self.unary(Unary::Trunc, value);
        let high = self.fmul(whole, down);
        let high = self.unary(Unary::Floor, high);
        let multiple = self.fmul(high, up);
        let low = self.fsub(whole, multiple);
        let [high, low] = [high, low].map(|half| {
            let sum = self.fadd(half, rounder);
            self.bitcast(doubles.as_int(), sum)
        });
        let high = self.binary_imm(Binary::Shl, high, 32);
        let low = self.binary_imm(Binary::And, low, u32::MAX.into());
        let long = self.or(high, low);
        self.convert(Truncate, to, long)
    }

    /// Each half becomes the fraction of an `f64`, exactly, so only their sum rounds.
    fn long_to_float(&mut self, signed: bool, to: Type, mut value: Value) -> Value {
        if to.lane() == Lane::F32 {
            // Rounding to odd first makes that sum exact, and leaves one rounding, to `f32`.
            let offset = self.binary_imm(Binary::Add, value, if signed { 1 << 52 } else { 0 });
            let is_exact = self.icmp_imm(IntCond::Ult, offset, 1 << 53);
            let short = self.round_to_odd(value, 11);
            value = self.select(is_exact, value, short);
        }
        let doubles = self.ty(value).with_lane(Lane::F64);
        let high_unit = TWO_TO_52 * TWO_TO_32;
        // A signed high half is biased, so that it is not negative.
        let bias: u64 = if signed { 1 << 31 } else { 0 };
        let high = self.binary_imm(Binary::Ushr, value, 32);
        let high = self.binary_imm(Binary::Xor, high, (high_unit.to_bits() | bias) as i64);
        let low = self.binary_imm(Binary::And, value, u32::MAX.into());
        let low = self.binary_imm(Binary::Or, low, TWO_TO_52.to_bits() as i64);
        let [high, low] = [high, low].map(|bits| self.bitcast(doubles, bits));
        let excess = self.float(doubles, high_unit + bias as f64 * TWO_TO_32 + TWO_TO_52);
        let high = self.fsub(high, excess);
        let sum = self.fadd(high, low);
        self.convert(FloatToFloat, to, sum)
    }

    /// Clears the low `bits` and sets the next if any was set, so a later rounding is the only one.
    pub fn round_to_odd(&mut self, value: Value, bits: u32) -> Value {
        let low = self.binary_imm(Binary::And, value, (1 << bits) - 1);
        let sticky = self.binary_imm(Binary::Add, low, (1 << bits) - 1);
        let value = self.or(value, sticky);
        self.binary_imm(Binary::And, value, -1 << bits)
    }

    /// Sign-extends the low `I8` or `I16` of an integer scalar in place.
    pub fn sext_low(&mut self, from: Lane, value: Value) -> Value {
        debug_assert!(self.ty(value).is_scalar_int() && from.bytes() < 4);
        match self.func.constant(value) {
            Some(bits) => self.int(self.ty(value), from.signed(bits)),
            None => self.pure(Op::SextLow(from), self.ty(value), &[value]),
        }
    }

    /// The same bits as a type of the same size. Free between vectors.
    pub fn bitcast(&mut self, to: Type, value: Value) -> Value {
        let from = self.ty(value);
        debug_assert_eq!(from.bytes(), to.bytes(), "a bitcast from {from} to {to}");
        match self.parts(value) {
            _ if from == to => value,
            (Op::Bitcast, original, _) => self.bitcast(to, original),
            (Op::Const(bits), ..) if from.lanes() == to.lanes() => self.constant(to, bits),
            _ => match self.func.constant_bytes(value) {
                Some(bytes) => self.constant_lanes(to, |i| lane_of(&bytes, to.lane(), i)),
                None => self.pure(Op::Bitcast, to, &[value]),
            },
        }
    }
}

/// The bits of lane `index` of a constant.
pub(super) fn lane_of(bytes: &[u8], lane: Lane, index: usize) -> u64 {
    let bytes = &bytes[index * lane.bytes()..][..lane.bytes()];
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

fn fold(kind: Convert, from: Type, to: Type, bits: u64) -> Option<u64> {
    let signed = from.lane().signed(bits);
    match (kind, to.lane()) {
        (Sext, _) => Some(signed as u64),
        (Zext | Truncate, _) => Some(bits),
        (SintToFloat, Lane::F32) => Some((signed as f32).to_bits().into()),
        (SintToFloat, _) => Some((signed as f64).to_bits()),
        _ => None,
    }
}
