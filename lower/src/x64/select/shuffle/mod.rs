//! Selects any constant shuffle of two vectors.
//!
//! Patterns are kept byte by byte and read at whatever granularity an instruction has. The cheapest
//! shuffles stay within *blocks* of 16 bytes, and are the same in [`avx2`] and [`avx512`], which
//! differ in how they cross them. The last resort is one shuffle for each source and a blend.

mod avx2;
mod avx512;
mod pattern;

use pattern::Pattern;

use super::Selector;
use crate::lir::{Builder, Lane, Type, Value};
use crate::x64::inst::{Inst, Reg};
use crate::x64::opcodes as op;

impl Selector<'_> {
    pub(super) fn shuffle(&mut self, ty: Type, a: Value, b: Value, lanes: &[u8]) -> Reg {
        let size = ty.lane().bytes() as u8;
        let bytes = lanes.iter().flat_map(|&lane| {
            (0..size).map(move |byte| (lane != Builder::ANY_LANE).then(|| lane * size + byte))
        });
        let (a, b) = (self.reg(a), self.reg(b));
        self.permute_two(a, b, &Pattern(bytes.collect()))
    }

    fn permute_two(&mut self, a: Reg, b: Reg, pattern: &Pattern) -> Reg {
        let len = pattern.len();
        let only = |second| pattern.map(|_, s| ((s >= len) == second).then_some(s % len));
        if pattern.all(|_, source| source < len) {
            return self.permute(a, pattern);
        } else if pattern.all(|_, source| source >= len) {
            return self.permute(b, &only(true));
        } else if pattern.all(|position, source| source % len == position) {
            return self.blend_by(a, b, pattern);
        }
        let move_blocks = if self.is_avx512() { avx512::move_blocks } else { avx2::move_blocks };
        let matched = |a, b, pattern: &Pattern| {
            move_blocks(a, b, pattern).or_else(|| match_within_blocks(a, b, pattern))
        };
        if let Some(inst) = matched(a, b, pattern).or_else(|| matched(b, a, &pattern.exchanged())) {
            return self.step(pattern, inst);
        }
        let crossed = if self.is_avx512() {
            self.look_up_in_two(a, b, pattern)
        } else {
            self.permute_then_move(a, b, pattern)
        };
        crossed.unwrap_or_else(|| {
            let (a, b) = (self.permute(a, &only(false)), self.permute(b, &only(true)));
            self.blend_by(a, b, &pattern.map(|at, source| Some(at + source / len * len)))
        })
    }

    fn permute(&mut self, a: Reg, pattern: &Pattern) -> Reg {
        let len = usize::from(pattern.len());
        if pattern.all(|position, source| position == source) {
            return a;
        }
        let lowest = [1, 2, 4, 8].into_iter().find(|&n| pattern.all(|at, source| source == at % n));
        let inst = if let Some(words) = pattern.within_blocks().and_then(|block| block.grouped(4)) {
            Inst::new(op::VPSHUFD.bytes(len)).rm(a).imm(words.immediate(2, |source| source))
        } else if let Some(size) = lowest {
            Inst::new(op::VPBROADCAST.lane(Lane::int(size.into())).bytes(len)).rm(a)
        } else if pattern.all(|position, source| position / 16 == source / 16) {
            let control = pattern.0.iter().map(|source| source.unwrap_or(0) % 16).collect();
            Inst::new(op::VPSHUFB.bytes(len)).src(a).rm(self.constant(control))
        } else if self.is_avx512() {
            return self.look_up(a, pattern);
        } else {
            return self.cross_halves(a, pattern);
        };
        self.step(pattern, inst)
    }

    /// Every byte stays in its place.
    fn blend_by(&mut self, a: Reg, b: Reg, pattern: &Pattern) -> Reg {
        /// The truth table of `if third { second } else { first }`.
        const CHOICE: u8 = 0xD8;
        let len = pattern.len();
        let sized = |op: op::Opcode| Inst::new(op.bytes(len.into())).src(a);
        let inst = if self.is_avx512() {
            sized(op::VPTERNLOGD).src(b).rm(self.second_source_mask(pattern)).imm(CHOICE)
        } else if let Some(words) = pattern.grouped(4) {
            sized(op::VBLENDPS).rm(b).imm(words.immediate(1, |source| source / words.len()))
        } else {
            sized(op::VPBLENDVB).src(self.second_source_mask(pattern)).rm(b)
        };
        self.step(pattern, inst)
    }

    fn second_source_mask(&mut self, pattern: &Pattern) -> Reg {
        let byte = |source: &Option<u8>| if *source >= Some(pattern.len()) { 0xFF } else { 0 };
        self.constant(pattern.0.iter().map(byte).collect())
    }

    /// The sources of a pattern in units of `size` bytes, as a vector of such lanes.
    fn indices(&mut self, units: &Pattern, size: usize) -> Reg {
        let lane = |source: &Option<u8>| u64::from(source.unwrap_or(0)).to_le_bytes();
        self.constant(
            units.0.iter().flat_map(|source| lane(source).into_iter().take(size)).collect(),
        )
    }

    fn step(&mut self, pattern: &Pattern, inst: Inst) -> Reg {
        if let Some(&known) = self.shuffled.get(&inst) {
            return known;
        }
        let result = self.def(Type::vector(Lane::I8, pattern.0.len()), inst);
        self.shuffled.insert(inst, result);
        result
    }
}

/// One instruction that does the whole shuffle.
fn match_within_blocks(a: Reg, b: Reg, pattern: &Pattern) -> Option<Inst> {
    let inst = |op: op::Opcode| Inst::new(op.bytes(pattern.0.len())).src(a).rm(b);
    if let Some(quads) = pattern.grouped(8)
        && quads
            .all(|at, source| source / quads.len() == at % 2 && source % quads.len() / 2 == at / 2)
    {
        return Some(inst(op::VSHUFPD).imm(quads.immediate(1, |source| source % 2)));
    }
    let block = pattern.within_blocks()?;
    for size in [4, 2, 1] {
        let Some(units) = block.grouped(size) else { continue };
        for (row, start) in [(op::VPUNPCKL, 0), (op::VPUNPCKH, units.len() / 2)] {
            if units.all(|at, source| source == start + at / 2 + at % 2 * units.len()) {
                return Some(inst(row.lane(Lane::int(size.into()))));
            }
        }
        if size == 4 && units.all(|at, source| source / 4 == at / 2) {
            return Some(inst(op::VSHUFPS).imm(units.immediate(2, |source| source % 4)));
        }
    }
    let (position, source) = block.entries().next()?;
    let shift = source.checked_sub(position)?;
    let align = Inst::new(op::VPALIGNR.bytes(pattern.0.len())).src(b).rm(a).imm(shift);
    block.all(|position, source| source == position + shift).then_some(align)
}
