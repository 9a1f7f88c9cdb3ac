//! Floats that are made from four bits, as quantized weights are. With AVX-512 one permutation
//! looks them up, whatever was masked, added or scaled on the way.

use super::Builder;
use super::bounds::Bounds;
use super::convert::lane_of;
use crate::lir::{Binary, Convert, Lane, Op, Type, Value};

const TABLE: Type = Type::vector(Lane::F32, 64);

/// The value for each of the low four bits of `indices`.
struct Lookup<T> {
    indices: Value,
    entries: [T; TABLE.lanes()],
}

impl Builder {
    /// `integers` as floats of type `to`, if a lookup saves an instruction.
    pub(super) fn look_up_conversion(&mut self, to: Type, integers: Value) -> Option<Value> {
        let lookup = self.as_nibbles(to, integers).filter(|lookup| lookup.indices != integers)?;
        Some(self.look_up(lookup.indices, lookup.entries.map(|entry| entry as f32)))
    }

    /// Applies an op with a constant to the entries instead, which rounds each of them alike.
    pub(super) fn look_up_arithmetic(&mut self, op: Binary, a: Value, bits: u64) -> Option<Value> {
        let constant = f32::from_bits(bits as u32);
        let apply: fn(f32, f32) -> f32 = match op {
            _ if self.ty(a) != TABLE || !constant.is_finite() => return None,
            Binary::Fadd => |a, b| a + b,
            Binary::Fsub => |a, b| a - b,
            Binary::Fmul => |a, b| a * b,
            _ => return None,
        };
        let lookup = self.as_floats(a)?;
        Some(self.look_up(lookup.indices, lookup.entries.map(|entry| apply(entry, constant))))
    }

    fn as_floats(&mut self, floats: Value) -> Option<Lookup<f32>> {
        match self.parts(floats) {
            (Op::Convert(Convert::SintToFloat), integers, _) => {
                let Lookup { indices, entries } = self.as_nibbles(TABLE, integers)?;
                Some(Lookup { indices, entries: entries.map(|entry| entry as f32) })
            }
            (Op::Permute, indices, table) if self.func.insts[floats].args.len() == 2 => {
                let bytes = self.func.constant_bytes(table)?;
                let entry = |index| f32::from_bits(lane_of(&bytes, Lane::F32, index) as u32);
                // Which NaN an op gives depends on the machine.
                let entries: [f32; TABLE.lanes()] = std::array::from_fn(entry);
                entries.iter().all(|entry| entry.is_finite()).then_some(Lookup { indices, entries })
            }
            _ => None,
        }
    }

    fn as_nibbles(&mut self, floats: Type, integers: Value) -> Option<Lookup<i32>> {
        if floats != TABLE || self.ty(integers) != TABLE.as_int() {
            return None;
        }
        let (field, offset) = self.split_constant(Binary::Add, integers).unwrap_or((integers, 0));
        let (indices, mask) = match self.split_constant(Binary::And, field) {
            Some((source, mask @ 0..=15)) => (source, mask),
            _ if self.bounds(field).lies_in(Bounds::unsigned(4)) => (field, 15),
            _ => return None,
        };
        let entries = std::array::from_fn(|index| (index as i32 & mask).wrapping_add(offset));
        Some(Lookup { indices, entries })
    }

    fn split_constant(&self, op: Binary, value: Value) -> Option<(Value, i32)> {
        let (found, a, b) = self.parts(value);
        Some((a, self.as_int(b).filter(|_| found == Op::Binary(op))? as i32))
    }

    fn look_up(&mut self, indices: Value, entries: [f32; TABLE.lanes()]) -> Value {
        let table = self.constant_lanes(TABLE, |index| entries[index].to_bits().into());
        self.permute_by(&[table], indices)
    }
}
