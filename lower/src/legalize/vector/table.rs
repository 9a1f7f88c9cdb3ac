//! Gathers from a table that fits in a few registers.
//!
//! The low bits of an index choose an entry in each part of the table, by a permutation, and each
//! higher bit then halves the number of candidates. No index can lead outside the table.

use super::{Registers, Vector};
use crate::legalize::emitter::Emitter;
use crate::legalize::number::Element;
use crate::lir::{Address, Binary, IntCond, Lane, Type, Value};

impl Emitter {
    /// Whether [`Self::look_up`] is faster than a gather, for `count` lanes at a time.
    pub(super) fn fits_registers(&self, lane: Lane, entries: usize, count: usize) -> bool {
        let Some(part) = self.isa().permuted_entries(lane) else { return false };
        let most = self.isa().table_entries[lane.bytes().ilog2() as usize];
        entries <= most.into() && entries.div_ceil(part) <= count
    }

    /// The `indices` are as wide as `element`. One that is past the `entries` gives any value.
    pub(super) fn look_up(
        &mut self,
        start: Value,
        entries: usize,
        indices: &Vector,
        element: Element,
    ) -> Vector {
        let ty = Type::vector(element.lane(), self.isa().vector_bytes);
        let part = self.isa().permuted_entries(ty.lane()).expect("the table fits in registers");
        let per_register = part.min(ty.lanes());
        let mut registers = Registers::new();
        for first in (0..entries).step_by(per_register) {
            let at = Address::new(start, (first * element.bytes()) as i64);
            let loaded = Type::fitting(ty.lane(), per_register);
            let bytes = per_register.min(entries - first) * element.bytes();
            let mut register = self.load_bytes(loaded, at, bytes);
            while self.ty(register) != ty {
                register = self.concat(register, register);
            }
            registers.push(register);
        }
        let parts: Vec<&[Value]> = registers.chunks(part / per_register).collect();
        self.map(element, [indices], |e, [indices]| {
            let bytes = e.ty(indices).bytes();
            let whole = e.resize(indices, ty.bytes());
            let found = e.choose_entry(&parts, part, whole);
            e.resize(found, bytes)
        })
    }

    /// Each of `parts` has `size` entries.
    fn choose_entry(&mut self, parts: &[&[Value]], size: usize, indices: Value) -> Value {
        let mut candidates: Registers =
            parts.iter().map(|part| self.permute_by(part, indices)).collect();
        let mut bit = size as i64;
        while candidates.len() > 1 {
            let chosen = self.binary_imm(Binary::And, indices, bit);
            let is_first = self.icmp_imm(IntCond::Eq, chosen, 0);
            let choose = |pair: &[Value]| self.select(is_first, pair[0], pair[pair.len() - 1]);
            candidates = candidates.chunks(2).map(choose).collect();
            bit *= 2;
        }
        candidates[0]
    }
}
