//! Selects any constant shuffle of two vectors.
//!
//! Patterns are kept byte by byte and read at whatever granularity an instruction has. Most AVX2
//! shuffles stay within the 16-byte halves, so a pattern that no instruction matches is split into
//! such shuffles and moves of whole halves, and in the end into one shuffle for each source and a
//! blend.

use smallvec::SmallVec;

use super::Selector;
use crate::lir::{Builder, Bytes, Lane, Type, Value};
use crate::x64::inst::{Inst, Reg};
use crate::x64::opcodes as op;

/// For each unit of the result, the unit of `a` followed by `b` that it takes, if that matters.
#[derive(Clone)]
struct Pattern(Sources);

type Sources = SmallVec<[Option<u8>; 32]>;

impl Pattern {
    fn len(&self) -> u8 {
        self.0.len() as u8
    }

    /// The pairs of a position and its source.
    fn entries(&self) -> impl Iterator<Item = (u8, u8)> + '_ {
        (0..).zip(&self.0).filter_map(|(position, source)| Some((position, (*source)?)))
    }

    fn all(&self, holds: impl Fn(u8, u8) -> bool) -> bool {
        self.entries().all(|(position, source)| holds(position, source))
    }

    fn map(&self, change: impl Fn(u8, u8) -> Option<u8>) -> Pattern {
        Pattern((0..).zip(&self.0).map(|(position, &source)| change(position, source?)).collect())
    }

    /// The same pattern in units that are `size` times as large.
    fn grouped(&self, size: u8) -> Option<Pattern> {
        let mut groups = Sources::from_elem(None, usize::from(self.len() / size));
        self.entries()
            .all(|(position, source)| {
                let group = groups[usize::from(position / size)].get_or_insert(source / size);
                *group == source / size && position % size == source % size
            })
            .then_some(Pattern(groups))
    }

    /// The pattern of one half, if this one in bytes does the same within each half.
    fn within_halves(&self) -> Option<Pattern> {
        let mut half = Sources::from_elem(None, 16);
        self.entries()
            .all(|(position, source)| {
                let local = source % 16 + source / self.len() * 16;
                let agrees = *half[usize::from(position % 16)].get_or_insert(local) == local;
                agrees && source % self.len() / 16 == position / 16
            })
            .then_some(Pattern(half))
    }

    /// An immediate with a field of `bits` for each unit.
    fn immediate(&self, bits: u8, field: impl Fn(u8) -> u8) -> u8 {
        self.entries().map(|(position, source)| field(source) << (position * bits)).sum()
    }

    fn exchanged(&self) -> Pattern {
        self.map(|_, source| Some(source ^ self.len()))
    }
}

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
        if let Some(inst) =
            match_two(a, b, pattern).or_else(|| match_two(b, a, &pattern.exchanged()))
        {
            return self.step(pattern, inst);
        }
        if let Some(result) = self.permute_then_move(a, b, pattern) {
            return result;
        }
        let (a, b) = (self.permute(a, &only(false)), self.permute(b, &only(true)));
        self.blend_by(a, b, &pattern.map(|position, source| Some(position + source / len * len)))
    }

    /// Shuffles within the halves and then moves halves or quarters: the way to interleave and to
    /// take every other lane.
    fn permute_then_move(&mut self, a: Reg, b: Reg, pattern: &Pattern) -> Option<Reg> {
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
        before.within_halves()?;
        let before = self.permute_two(a, b, &before);
        Some(self.step(pattern, Inst::new(op::VPERMPD).rm(before).imm(0b11_01_10_00)))
    }

    fn permute(&mut self, a: Reg, pattern: &Pattern) -> Reg {
        let len = usize::from(pattern.len());
        if pattern.all(|position, source| position == source) {
            return a;
        }
        let lowest = [1, 2, 4, 8].into_iter().find(|&n| pattern.all(|at, source| source == at % n));
        let inst = if let Some(words) = pattern.within_halves().and_then(|half| half.grouped(4)) {
            Inst::new(op::VPSHUFD.bytes(len)).rm(a).imm(words.immediate(2, |source| source))
        } else if let Some(size) = lowest {
            Inst::new(op::VPBROADCAST.lane(Lane::int(size.into())).bytes(len)).rm(a)
        } else if pattern.all(|position, source| position / 16 == source / 16) {
            let control = pattern.0.iter().map(|source| source.unwrap_or(0) % 16).collect();
            Inst::new(op::VPSHUFB.bytes(len)).src(a).rm(self.constant(control))
        } else if let Some(halves) = pattern.grouped(16) {
            move_halves(a, a, halves.0[0].unwrap_or(0), halves.0[1].unwrap_or(1))
        } else if let Some(quads) = pattern.grouped(8) {
            Inst::new(op::VPERMPD).rm(a).imm(quads.immediate(2, |source| source))
        } else if let Some(words) = pattern.grouped(4) {
            let control = words.0.iter().flat_map(|source| [source.unwrap_or(0), 0, 0, 0]);
            Inst::new(op::VPERMPS).src(self.constant(control.collect())).rm(a)
        } else {
            let exchanged = self.step(pattern, move_halves(a, a, 1, 0));
            let local =
                pattern.map(|at, s| Some(if (at ^ s) & 16 == 0 { s } else { 32 + (s ^ 16) }));
            return self.permute_two(a, exchanged, &local);
        };
        self.step(pattern, inst)
    }

    /// Every byte stays in its place.
    fn blend_by(&mut self, a: Reg, b: Reg, pattern: &Pattern) -> Reg {
        let len = pattern.len();
        let inst = match pattern.grouped(4) {
            Some(words) => Inst::new(op::VBLENDPS.bytes(len.into()))
                .src(a)
                .imm(words.immediate(1, |source| source / words.len())),
            None => {
                let from_b = |source: &Option<u8>| if *source >= Some(len) { 0xFF } else { 0 };
                let mask: Bytes = pattern.0.iter().map(from_b).collect();
                Inst::new(op::VPBLENDVB.bytes(len.into())).src(a).src(self.constant(mask))
            }
        };
        self.step(pattern, inst.rm(b))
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
fn match_two(a: Reg, b: Reg, pattern: &Pattern) -> Option<Inst> {
    let inst = |op: op::Opcode| Inst::new(op.bytes(pattern.0.len())).src(a).rm(b);
    if let Some(halves) = pattern.grouped(16) {
        return Some(move_halves(a, b, halves.0[0]?, halves.0[1]?));
    }
    if let Some(quads) = pattern.grouped(8)
        && quads
            .all(|at, source| source / quads.len() == at % 2 && source % quads.len() / 2 == at / 2)
    {
        return Some(inst(op::VSHUFPD).imm(quads.immediate(1, |source| source % 2)));
    }
    let half = pattern.within_halves()?;
    for size in [4, 2, 1] {
        let Some(units) = half.grouped(size) else { continue };
        for (row, start) in [(op::VPUNPCKL, 0), (op::VPUNPCKH, units.len() / 2)] {
            if units.all(|at, source| source == start + at / 2 + at % 2 * units.len()) {
                return Some(inst(row.lane(Lane::int(size.into()))));
            }
        }
        if size == 4 && units.all(|at, source| source / 4 == at / 2) {
            return Some(inst(op::VSHUFPS).imm(units.immediate(2, |source| source % 4)));
        }
    }
    let (position, source) = half.entries().next()?;
    let shift = source.checked_sub(position)?;
    let align = Inst::new(op::VPALIGNR.bytes(pattern.0.len())).src(b).rm(a).imm(shift);
    half.all(|position, source| source == position + shift).then_some(align)
}

/// Halves are numbered from the low one of `a` to the high one of `b`.
fn move_halves(a: Reg, b: Reg, low: u8, high: u8) -> Inst {
    match (low, high) {
        (0, 2) => Inst::new(op::VINSERTF128).src(a).rm(b).imm(1),
        (0, 3) => Inst::new(op::VBLENDPS.bytes(32)).src(a).rm(b).imm(0xF0),
        _ => Inst::new(op::VPERM2F128).src(a).rm(b).imm(low | high << 4),
    }
}
