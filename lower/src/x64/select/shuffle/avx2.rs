//! Shuffles across the two halves of an AVX2 register, mostly as moves of whole halves.

use super::Pattern;
use crate::x64::inst::{Inst, Reg};
use crate::x64::opcodes as op;
use crate::x64::select::Selector;

impl Selector<'_> {
    /// Shuffles within the halves and then moves halves or quarters: the way to interleave and to
    /// take every other lane.
    pub(super) fn permute_then_move(&mut self, a: Reg, b: Reg, pattern: &Pattern) -> Option<Reg> {
        if pattern.len() != 32 || pattern.all(|position, source| position & 16 == source & 16) {
            return None;
        }
        let source_half = |half: u8| {
            let mut sources = pattern.entries().filter(|(position, _)| position / 16 == half);
            let first = sources.next().map_or(half, |(_, source)| source / 16 % 2);
            sources.all(|(_, source)| source / 16 % 2 == first).then_some(first)
        };
        if let (Some(low), Some(high)) = (source_half(0), source_half(1)) {
            let [first, second] = [0, 16].map(|start| {
                let wanted = |i: u8| Some(pattern.0[usize::from(start + i % 16)]? & !16 | i & 16);
                self.permute_two(a, b, &Pattern((0..32).map(wanted).collect()))
            });
            return Some(self.step(pattern, move_halves(first, second, low, 2 + high)));
        }
        let middle_exchanged = |i: usize| pattern.0[[0, 16, 8, 24][i / 8] + i % 8];
        let before = Pattern((0..32).map(middle_exchanged).collect());
        before.within_blocks()?;
        let before = self.permute_two(a, b, &before);
        Some(self.step(pattern, Inst::new(op::VPERMPD).rm(before).imm(0b11_01_10_00)))
    }

    /// Any shuffle of one source.
    pub(super) fn cross_halves(&mut self, a: Reg, pattern: &Pattern) -> Reg {
        let inst = if let Some(halves) = pattern.grouped(16) {
            move_halves(a, a, halves.0[0].unwrap_or(0), halves.0[1].unwrap_or(1))
        } else if let Some(quads) = pattern.grouped(8) {
            Inst::new(op::VPERMPD).rm(a).imm(quads.immediate(2, |source| source))
        } else if let Some(words) = pattern.grouped(4) {
            Inst::new(op::VPERMPS).src(self.indices(&words, 4)).rm(a)
        } else {
            let exchanged = self.step(pattern, move_halves(a, a, 1, 0));
            let local =
                pattern.map(|at, s| Some(if (at ^ s) & 16 == 0 { s } else { 32 + (s ^ 16) }));
            return self.permute_two(a, exchanged, &local);
        };
        self.step(pattern, inst)
    }
}

pub fn move_blocks(a: Reg, b: Reg, pattern: &Pattern) -> Option<Inst> {
    let halves = pattern.grouped(16)?;
    Some(move_halves(a, b, halves.0[0]?, halves.0[1]?))
}

/// Halves are numbered from the low one of `a` to the high one of `b`.
fn move_halves(a: Reg, b: Reg, low: u8, high: u8) -> Inst {
    match (low, high) {
        (0, 2) => Inst::new(op::VINSERTF128).src(a).rm(b).imm(1),
        (0, 3) => Inst::new(op::VBLENDPS.bytes(32)).src(a).rm(b).imm(0xF0),
        _ => Inst::new(op::VPERM2F128).src(a).rm(b).imm(low | high << 4),
    }
}
