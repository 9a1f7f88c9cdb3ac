//! When each virtual register lives, and where it is used.
//!
//! A block's start, each of its steps and its exit are numbered as consecutive points. A life is
//! one interval of points, which covers every loop that the value enters. That may be more than the
//! truth, which at worst saves or moves a value that nobody reads.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::RangeInclusive;

use super::moves::SCRATCH_SLOTS;
use crate::lir::flow::{Loop, Loops};
use crate::x64::inst::{Inst, Reg, Rm, Selected, Step};

pub fn start_of(func: &Selected, block: usize) -> u32 {
    (func.blocks[block].steps.start + 2 * block + 1) as u32
}

pub fn exit_of(func: &Selected, block: usize) -> u32 {
    (func.blocks[block].steps.end + 2 * block + 2) as u32
}

pub struct Lives {
    lives: Vec<Life>,
    /// The points of the uses outside cold blocks, grouped by register and ascending.
    uses: Vec<u32>,
    /// The first and the last point of each block.
    blocks: Vec<(u32, u32)>,
}

#[derive(Clone, Default)]
struct Life {
    /// Constants start at 0.
    start: u32,
    end: u32,
    uses: std::ops::Range<u32>,
    /// The block parameter that the value is passed to.
    passed_to: Option<Reg>,
    /// Whether the value takes over that parameter's spill slot.
    inherits_slot: bool,
}

pub enum Event {
    Def(Reg),
    Use(Reg),
}

/// Visits the definitions and uses in a block in order, with their points.
pub fn walk(func: &Selected, index: usize, mut visit: impl FnMut(u32, Event)) {
    let (block, start) = (&func.blocks[index], start_of(func, index));
    block.params.iter().for_each(|&param| visit(start, Event::Def(param)));
    for (point, step) in (start + 1..).zip(&func.steps[block.steps.clone()]) {
        let result = match step {
            Step::Inst(inst) => {
                inst.uses().for_each(|value| visit(point, Event::Use(value)));
                inst.dst
            }
            Step::Pinned(pinned) => {
                pinned.inputs.iter().for_each(|&(value, _)| visit(point, Event::Use(value)));
                pinned.output.map_or(Reg::NONE, |(value, _)| value)
            }
        };
        if result != Reg::NONE {
            visit(point, Event::Def(result));
        }
    }
    let args = block.edges.iter().flat_map(|edge| &edge.args);
    args.for_each(|&arg| visit(exit_of(func, index), Event::Use(arg)));
}

impl Lives {
    pub fn new(func: &Selected, loops: &Loops) -> Lives {
        let blocks: Vec<_> =
            (0..func.blocks.len()).map(|at| (start_of(func, at), exit_of(func, at))).collect();
        let mut lives = vec![Life::default(); func.virtuals.len()];
        let mut hot_uses = Vec::with_capacity(func.steps.len() * 3);
        for (index, block) in func.blocks.iter().enumerate() {
            walk(func, index, |point, event| match event {
                Event::Def(value) => {
                    (lives[value.index()].start, lives[value.index()].end) = (point, point);
                }
                Event::Use(value) => {
                    let life = &mut lives[value.index()];
                    // Within the loop that a life has been extended over, there is nothing new.
                    if life.end < point {
                        let entered =
                            loops.nest(index).take_while(|l| blocks[l.first].0 > life.start);
                        life.end =
                            entered.last().map_or(point, |outermost| blocks[outermost.last].1);
                    }
                    if !block.cold {
                        life.uses.end += 1;
                        hot_uses.push((value, point));
                    }
                }
            });
            for edge in &block.edges {
                for (arg, &param) in edge.args.iter().zip(&func.blocks[edge.to].params) {
                    if edge.to <= index {
                        lives[arg.index()].passed_to = Some(param);
                    }
                }
            }
        }
        inherit_slots(func, &mut lives);
        let mut total = 0;
        for life in &mut lives {
            (life.uses, total) = (total..total, total + life.uses.end);
        }
        let mut uses = vec![0; hot_uses.len()];
        for (value, point) in hot_uses {
            let filled = &mut lives[value.index()].uses.end;
            uses[*filled as usize] = point;
            *filled += 1;
        }
        Lives { lives, uses, blocks }
    }

    pub fn start(&self, value: Reg) -> u32 {
        self.lives[value.index()].start
    }

    pub fn end(&self, value: Reg) -> u32 {
        self.lives[value.index()].end
    }

    /// The loop parameter that the value becomes in the next iteration.
    pub fn passed_to(&self, value: Reg) -> Option<Reg> {
        self.lives[value.index()].passed_to
    }

    /// The value whose name the spill slot of `value` has.
    pub fn slot_owner(&self, value: Reg) -> Reg {
        let life = &self.lives[value.index()];
        life.passed_to.filter(|_| life.inherits_slot).unwrap_or(value)
    }

    /// Whether a value's only use is to go round its loop at `exit`, in the parameter's slot.
    pub fn only_goes_round(&self, value: Reg, exit: u32) -> bool {
        self.lives[value.index()].inherits_slot && self.uses(value) == [exit]
    }

    fn uses(&self, value: Reg) -> &[u32] {
        let uses = &self.lives[value.index()].uses;
        &self.uses[uses.start as usize..uses.end as usize]
    }

    /// Whether a value from an earlier point is needed at or after the start of a block.
    pub fn enters(&self, value: Reg, block: usize) -> bool {
        self.start(value) < self.blocks[block].0 && self.blocks[block].0 <= self.end(value)
    }

    pub fn points(&self, of: &Loop) -> RangeInclusive<u32> {
        self.blocks[of.first].0..=self.blocks[of.last].1
    }

    /// How many points away the next use is. Leaving one of the loops in `nest` counts as far.
    pub fn distance<'a>(
        &self,
        value: Reg,
        point: u32,
        nest: impl Iterator<Item = &'a Loop>,
    ) -> u64 {
        const LEAVING: u64 = 1 << 32;
        let (life, uses) = (&self.lives[value.index()], self.uses(value));
        let first_from = |point: u32| uses.get(uses.partition_point(|&used| used < point)).copied();
        let (next, mut penalty) = (first_from(point), 0);
        for (first, last) in nest.map(|l| self.points(l).into_inner()) {
            if next.is_some_and(|next| next <= last) {
                break;
            }
            if let Some(again) =
                first_from(first).filter(|&used| life.start < first && used < point)
            {
                return penalty + u64::from(last - point + again - first);
            }
            penalty += LEAVING;
        }
        penalty + next.map_or(LEAVING, |next| u64::from(next - point))
    }

    /// Gives a slot to each spilled register; those whose lives do not meet may share one. Returns
    /// the offsets and the size of the frame.
    pub fn assign_slots(&self, func: &Selected, insts: &[Inst]) -> (Vec<u32>, u32) {
        let spilled = insts.iter().filter_map(|inst| match inst.rm {
            Rm::Spill(value) => Some(value),
            _ => None,
        });
        let users: Vec<_> = spilled.collect();
        let mut spilled: Vec<_> = users.iter().map(|&value| self.slot_owner(value)).collect();
        if spilled.is_empty() {
            return (Vec::new(), func.slot_bytes);
        }
        let mut spans: Vec<_> = self.lives.iter().map(|life| (life.start, life.end)).collect();
        // A parameter's slot is written on the edges into its block.
        for (block, &(_, exit)) in func.blocks.iter().zip(&self.blocks) {
            for param in block.edges.iter().flat_map(|edge| &func.blocks[edge.to].params) {
                let (start, end) = spans[param.index()];
                spans[param.index()] = (start.min(exit), end.max(exit));
            }
        }
        for life in self.lives.iter().filter(|life| life.inherits_slot) {
            let end = &mut spans[life.passed_to.expect("an heir is passed on").index()].1;
            *end = life.end.max(*end);
        }
        SCRATCH_SLOTS.iter().for_each(|slot| spans[slot.index()] = (0, u32::MAX));
        spilled.sort_unstable_by_key(|value| (spans[value.index()].0, value.0));
        spilled.dedup();

        // General registers first, so that the sizes need no padding between them.
        let (mut offsets, mut frame_bytes) = (vec![0; spans.len()], func.slot_bytes);
        for size in [8, func.isa.vector_bytes as u32] {
            frame_bytes = frame_bytes.next_multiple_of(size);
            let mut in_use = BinaryHeap::new();
            let is_general = |value: &Reg| func.virtuals[value.index()].bytes == 8;
            for value in spilled.iter().filter(|value| is_general(value) == (size == 8)) {
                let (start, end) = spans[value.index()];
                let offset = match in_use.peek() {
                    Some(&Reverse((free_after, offset))) if free_after < start => {
                        in_use.pop();
                        offset
                    }
                    _ => {
                        frame_bytes += size;
                        frame_bytes - size
                    }
                };
                in_use.push(Reverse((end, offset)));
                offsets[value.index()] = offset;
            }
        }
        for value in users {
            offsets[value.index()] = offsets[self.slot_owner(value).index()];
        }
        (offsets, frame_bytes)
    }
}

/// The next value of a loop parameter takes over its slot, if the parameter is dead by then. A
/// carried value that has no register is then updated in place, and not copied on the back edge.
fn inherit_slots(func: &Selected, lives: &mut [Life]) {
    // A parameter's slot is written before its life starts, so it inherits none.
    let mut is_taken = vec![false; lives.len()];
    let mut is_param = is_taken.clone();
    func.blocks.iter().flat_map(|block| &block.params).for_each(|p| is_param[p.index()] = true);
    for value in 0..lives.len() {
        if let Some(param) = lives[value].passed_to
            && !is_param[value]
            && lives[param.index()].end <= lives[value].start
        {
            lives[value].inherits_slot = !std::mem::replace(&mut is_taken[param.index()], true);
        }
    }
}
