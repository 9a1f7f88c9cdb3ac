//! Making one register of the lanes of several, in few shuffles.
//!
//! A chain takes one shuffle for each source but the first. The other ways here have steps that are
//! the same for every field of interleaved records, so value numbering shares them, or that avoid
//! the shuffles which take the machine several instructions.

use smallvec::SmallVec;

use super::{Column, Registers, Vector};
use crate::legalize::emitter::Emitter;
use crate::lir::{Binary, Builder, Bytes, Convert, Lane, Op, Type, Value};

/// Lanes of any width are cheap to shuffle within blocks of this many bytes.
const BLOCK: usize = Type::NARROW_BYTES;

/// For each lane of the result, a register of the result's type and its lane, if that matters.
pub(super) type Picks = SmallVec<[Option<(Value, usize)>; 16]>;

impl Emitter {
    /// At least one lane must matter.
    pub(super) fn permute(&mut self, ty: Type, picks: &Picks) -> Value {
        let sources = sources_of(picks);
        let is_slow = !self.isa().has_full_shuffle(ty);
        let is_narrow = ty.lane().bytes() < 4;
        let is_many = sources.len() > 2 || sources.len() == 2 && is_slow && is_narrow;
        if is_many && let Some(picks) = self.halved(ty, &sources, picks) {
            return self.permute(ty, &picks);
        }
        if sources.len() <= 2 || !is_slow {
            return self.chain(ty, &sources, picks);
        }
        let local = if is_narrow { self.within_blocks(ty, picks) } else { None };
        let picks = local.as_ref().unwrap_or(picks);
        let sources = sources_of(picks);
        self.blend_first(ty, &sources, picks).unwrap_or_else(|| self.chain(ty, &sources, picks))
    }

    /// Extends a `cell` of a shuffled vector, if one shuffle can put its lanes in their wider places
    /// at once. That saves the shuffles which reach a part of a register and extend it.
    pub(super) fn extend_shuffled(
        &mut self,
        vector: &Vector,
        kind: Convert,
        cell: Column,
    ) -> Option<Value> {
        let (from, to) = (vector.grid.lane, cell.ty.lane());
        let ty = cell.ty.with_lane(from);
        let extends = matches!(kind, Convert::Zext | Convert::Sext) && from != to;
        if !extends || !self.isa().is_avx512() || !self.isa().has_full_shuffle(ty) {
            return None;
        }
        let (register, first) = vector.grid.locate(cell.start);
        let register = vector.registers[register];
        if self.ty(register) != ty || self.before_shuffles(register, first).0 == register {
            return None;
        }
        // A signed lane goes to the top, from where a shift brings it down with its sign.
        let ratio = to.bytes() / from.bytes();
        let place = if kind == Convert::Sext { ratio - 1 } else { 0 };
        let mut picks = Picks::from_elem(None, ty.lanes());
        for lane in 0..cell.count {
            picks[lane * ratio + place] = Some(self.before_shuffles(register, first + lane));
        }
        if sources_of(&picks).len() > 2 {
            return None;
        }
        let spread = self.permute(ty, &picks);
        let spread = self.bitcast(cell.ty, spread);
        Some(match kind {
            Convert::Sext => {
                self.binary_imm(Binary::Sshr, spread, (to.bits() - from.bits()).into())
            }
            _ => self.binary_imm(Binary::And, spread, from.ones() as i64),
        })
    }

    /// Where a lane was before the last few shuffles.
    fn before_shuffles(&self, mut register: Value, mut lane: usize) -> (Value, usize) {
        const MOST_SHUFFLES: usize = 4;
        let (function, lanes) = (self.function(), self.ty(register).lanes());
        for _ in 0..MOST_SHUFFLES {
            let inst = &function.insts[register];
            let Op::Shuffle(pattern) = inst.op else { break };
            let source = function.pool[pattern][lane];
            if source == Builder::ANY_LANE {
                break;
            }
            let source = usize::from(source);
            (register, lane) = (inst.args[source / lanes], source % lanes);
        }
        (register, lane)
    }

    fn chain(&mut self, ty: Type, sources: &[Value], picks: &Picks) -> Value {
        let base = sources[0];
        let lane_in = |pick: &Option<(Value, usize)>| match *pick {
            Some((source, lane)) if source == base => lane as u8,
            _ => Builder::ANY_LANE,
        };
        let mut pattern: Bytes = picks.iter().map(lane_in).collect();
        let mut result = base;
        for &source in &sources[usize::from(sources.len() > 1)..] {
            for (entry, pick) in pattern.iter_mut().zip(picks) {
                if let Some((_, lane)) = pick.filter(|pick| pick.0 == source && source != base) {
                    *entry = (ty.lanes() + lane) as u8;
                }
            }
            result = self.shuffle(result, source, &pattern);
            for (lane, entry) in pattern.iter_mut().enumerate() {
                if *entry != Builder::ANY_LANE {
                    *entry = lane as u8;
                }
            }
        }
        result
    }

    /// The same lanes in half as many registers, if they are all even or all odd.
    fn halved(&mut self, ty: Type, sources: &[Value], picks: &Picks) -> Option<Picks> {
        let mut parities = picks.iter().flatten().map(|&(_, lane)| lane % 2);
        let parity = parities.next()?;
        if parities.any(|other| other != parity) {
            return None;
        }
        let halve = |pair: &[Value]| self.every_other([pair[0], pair[pair.len() - 1]], parity);
        let halves: Registers = sources.chunks(2).map(halve).collect();
        let moved = |(source, lane): (Value, usize)| {
            let number = sources.iter().position(|&other| other == source).expect("a source");
            (halves[number / 2], (number % 2 * ty.lanes() + lane) / 2)
        };
        Some(picks.iter().map(|pick| pick.map(moved)).collect())
    }

    /// The even or the odd lanes of two registers.
    fn every_other(&mut self, pair: [Value; 2], parity: usize) -> Value {
        let ty = self.ty(pair[0]);
        if ty.lane().bytes() >= 4 || self.isa().has_full_shuffle(ty) {
            return self.shuffle_with(pair[0], pair[1], |lane| 2 * lane + parity);
        }
        // Each block becomes a word of even lanes and a word of odd ones.
        let side = BLOCK / ty.lane().bytes();
        let words = pair.map(|register| {
            let sorted = self.shuffle_with(register, register, |lane| {
                lane - lane % side + 2 * lane % side + 2 * (lane % side) / side
            });
            self.bitcast(ty.with_lane(Lane::I64), sorted)
        });
        let words = self.every_other(words, parity);
        self.bitcast(ty, words)
    }

    /// The same lanes in registers where each is in the block that it is wanted in, unless that
    /// takes many more registers.
    fn within_blocks(&mut self, ty: Type, picks: &Picks) -> Option<Picks> {
        let (side, sources) = (BLOCK / ty.lane().bytes(), sources_of(picks));
        // For each block of the result, the blocks that it draws on.
        let mut needs = SmallVec::<[SmallVec<[(Value, usize); 4]>; 4]>::new();
        for block in picks.chunks(side) {
            let mut needed: SmallVec<[_; 4]> =
                block.iter().flatten().map(|&(source, lane)| (source, lane / side)).collect();
            needed.sort_unstable();
            needed.dedup();
            needs.push(needed);
        }
        let count = needs.iter().map(|needed| needed.len()).max()?;
        if count > sources.len() + 1 {
            return None;
        }
        let words = ty.with_lane(Lane::I64);
        let mut staged = Registers::new();
        for round in 0..count {
            let mut blocks = Picks::new();
            for needed in &needs {
                let block =
                    needed.get(round).map(|&(source, at)| (self.bitcast(words, source), at));
                blocks.extend([0, 1].map(|word| block.map(|(source, at)| (source, 2 * at + word))));
            }
            let register = self.permute(words, &blocks);
            staged.push(self.bitcast(ty, register));
        }
        let moved = |block: usize, (source, lane): (Value, usize)| {
            let round = needs[block].iter().position(|&need| need == (source, lane / side));
            (staged[round.expect("a needed block")], block * side + lane % side)
        };
        Some((0..picks.len()).map(|at| picks[at].map(|pick| moved(at / side, pick))).collect())
    }

    /// Blends the sources and shuffles once, if no two have a wanted lane in the same place. That
    /// holds for any odd stride.
    fn blend_first(&mut self, ty: Type, sources: &[Value], picks: &Picks) -> Option<Value> {
        let mut in_place = Picks::from_elem(None, ty.lanes());
        for &pick in picks.iter().flatten() {
            if *in_place[pick.1].get_or_insert(pick) != pick {
                return None;
            }
        }
        let blended = self.chain(ty, sources, &in_place);
        let picks = picks.iter().map(|pick| pick.map(|(_, lane)| (blended, lane))).collect();
        Some(self.chain(ty, &[blended], &picks))
    }
}

/// In the order of their first use.
fn sources_of(picks: &Picks) -> Registers {
    let mut sources = Registers::new();
    for &(source, _) in picks.iter().flatten() {
        if !sources.contains(&source) {
            sources.push(source);
        }
    }
    sources
}
