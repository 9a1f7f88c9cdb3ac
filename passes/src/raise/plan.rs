//! Decides which loops move into the structured ops, and whether that is worth it.
//!
//! The result runs each group over all of its *raised* loops before the next group starts. The
//! *kept* loops stay around those ops, in their order. So a loop may be raised if each dependence
//! that it carries, between two accesses that no kept loop inside it holds together, is
//!
//! - from a group to a later one, or
//! - of an accumulator on itself, whose steps a structured op takes in their order.

use rustc_hash::FxHashMap;
use veclift_ir::dialect::CombiningKind;
use veclift_ir::dialect::arith::{Arith, ArithOp, Flags};
use veclift_ir::dialect::linalg::Accumulation;
use veclift_ir::dialect::scf;
use veclift_ir::{Effect, Module, OpId, Remark, Value, cost};

use super::dependence::Relation;
use super::groups::{self, Group};
use super::premises::Premise;
use super::scan::{self, Access, Buffer, Source};
use super::space::{CHANGING_BOUNDS, Counter, Level, Space};
use super::triangles::BLOCK_ROWS;
use super::{PASS, Refusal};
use crate::analysis::{Aliases, Linear, Loop, Memory, Origin};

/// With fewer steps than this in every loop that could take lanes, scalar code is as fast.
const LEAST_STEPS: i64 = 4;

/// The least points in one, two and more loops. With fewer, the masks cost more than the lanes save,
/// mostly since a load has to wait for a masked store. The last is also for what allocates.
const LEAST_POINTS: [i64; 3] = [12, 64, 256];

/// A cell may have this many elements without a buffer of the program that is as large.
const SMALL_CELL: i64 = 1 << 16;

/// A chain of scalar steps hides about this many instructions beside it.
const HIDDEN_INSTRUCTIONS: i64 = 12;

const MOST_PREMISES: usize = 96;

pub struct Plan {
    pub root: OpId,
    pub levels: Vec<Level>,
    /// For each level.
    pub is_kept: Vec<bool>,
    pub counters: FxHashMap<Value, Counter>,
    pub source: Source,
    pub groups: Vec<Group>,
    pub premises: Vec<Premise>,
}

impl Plan {
    pub fn of(module: &Module, memory: &mut Memory, root: OpId) -> Result<Self, Refusal> {
        if Loop::all_of(module, root).next().is_none() {
            return Err((root, "its number of steps is not known when it starts"));
        }
        let addresses = scan::addresses(module, memory, root)?;
        let mut space = Space::new(module, &mut memory.indices, root);
        let source = scan::scan(&mut space, &addresses)?;
        let groups = groups::form(&mut space, &source)?;
        let is_kept = vec![false; space.levels.len()];
        let mut planner = Planner { module, space, source: &source, groups: &groups, is_kept };
        planner.keep_carriers()?;
        planner.check_buffers(&mut memory.aliases)?;
        planner.check_triangles()?;
        planner.check_cells()?;
        planner.check_worth()?;

        let Planner { space: Space { levels, counters, premises, .. }, is_kept, .. } = planner;
        if premises.len() > MOST_PREMISES {
            return Err((root, "too much would have to be tested first"));
        }
        Ok(Self { root, levels, is_kept, counters, source, groups, premises })
    }

    pub fn remark(&self, module: &Module) -> Remark {
        let count = |number: usize, noun: &str| match number {
            1 => format!("1 {noun}"),
            _ => format!("{number} {noun}s"),
        };
        let loops = count(self.is_kept.iter().filter(|&&is_kept| !is_kept).count(), "loop");
        let ops = count(self.groups.iter().filter(|group| !group.loops.is_empty()).count(), "op");
        let test = if self.premises.is_empty() { "" } else { ", under a test at run time" };
        let message = format!("raised {loops} into {ops}{test}");
        let mut remark = Remark::applied(PASS, module.span(self.root), message);
        for (level, _) in self.levels.iter().zip(&self.is_kept).filter(|(_, is_kept)| **is_kept) {
            remark = remark.note(module.span(level.op), "this one carries a dependence, and stays");
        }
        remark
    }
}

struct Planner<'s, 'a> {
    module: &'a Module,
    space: Space<'a>,
    source: &'s Source,
    groups: &'s [Group],
    is_kept: Vec<bool>,
}

impl<'s> Planner<'s, '_> {
    fn accesses(&self) -> impl Iterator<Item = &'s Access> + use<'s> {
        self.groups.iter().flat_map(|group| &group.accesses)
    }

    /// Decides for each loop, after those that it holds.
    fn keep_carriers(&mut self) -> Result<(), Refusal> {
        for level in (0..self.is_kept.len()).rev() {
            let premises = self.space.premises.len();
            let Some(culprit) = self.obstacle(level) else { continue };
            if level == 0 {
                return Err((culprit, "a step may depend on an earlier one"));
            }
            self.space.premises.truncate(premises);
            self.is_kept[level] = true;
        }
        Ok(())
    }

    /// The later access of a dependence that raising the loop would break.
    fn obstacle(&mut self, level: usize) -> Option<OpId> {
        let inside = || self.groups.iter().filter(|group| group.loops.contains(&level)).enumerate();
        for (first, source) in inside() {
            let depth = source.loops.iter().take_while(|&&outer| outer != level).count();
            let relation = Relation { same: &source.loops[..depth], carrier: Some(level) };
            for (second, sink) in inside() {
                let mut shared = source.loops[depth..].iter().filter(|it| sink.loops.contains(it));
                let keeps_order = !shared.any(|&inner| self.is_kept[inner]);
                if keeps_order && first < second {
                    continue;
                }
                for a in &source.accesses {
                    for b in sink.accesses.iter().filter(|b| a.conflicts(b)) {
                        let accumulates =
                            first == second && a.place == b.place && !a.place.moves_along(level);
                        if !(keeps_order && accumulates)
                            && self.space.may_meet(&a.place, &b.place, relation)
                        {
                            return Some(b.op);
                        }
                    }
                }
            }
        }
        None
    }

    /// The dependence test takes different memrefs, and different subscripts, to be different memory.
    fn check_buffers(&mut self, aliases: &mut Aliases) -> Result<(), Refusal> {
        let module = self.module;
        let is_in_task = module.enclosing::<scf::Forall>(self.space.root).is_some();
        for store in self.accesses().filter(|access| access.writes) {
            let Buffer::Memref(written) = store.place.buffer else { continue };
            if !aliases.is_one_to_one(module, written) {
                return Err((store.op, "a buffer's layout may map several indices to one element"));
            }
            // Where its condition fails, a store will put back what was there.
            if store.is_conditional
                && (is_in_task || !aliases.origins(module, written).iter().all(is_writable))
            {
                return Err((store.op, "what it skips may be constant, or another thread's"));
            }
            for other in self.accesses() {
                if let Buffer::Memref(other) = other.place.buffer
                    && other != written
                    && aliases.may_alias(module, written, other)
                {
                    self.space.assume(Premise::Disjoint(written.min(other), written.max(other)));
                }
            }
        }
        Ok(())
    }

    /// A triangle runs in pieces, so its points must be independent. That gains over keeping the
    /// outermost loop only where a block of rows has a reduction to share.
    fn check_triangles(&self) -> Result<(), Refusal> {
        let levels = &self.space.levels;
        let Some(first) = levels.iter().find(|level| level.edge.is_some()) else { return Ok(()) };
        let refusal = Err((first.op, CHANGING_BOUNDS));
        let mut has_reduction = false;
        for group in self.groups {
            let mut edged = group.loops.iter().filter(|&&level| levels[level].edge.is_some());
            let Some(&level) = edged.next() else { continue };
            if edged.next().is_some() || !group.is_parallel(0) || !group.is_parallel(level) {
                return refusal;
            }
            has_reduction |= group.loops.iter().any(|&level| !group.is_parallel(level));
        }
        let may_fail = |op| self.module.has_effect(op, |effect| effect == Effect::Check);
        // A check may have moved into a group whose rows are empty.
        let has_check = self.groups.iter().flat_map(Group::ops).any(may_fail);
        let has_blocks = self.count(0).is_none_or(|rows| rows > BLOCK_ROWS);
        if has_check || self.is_kept.contains(&true) || !has_reduction || !has_blocks {
            return refusal;
        }
        Ok(())
    }

    /// A cell must not need far more memory than the program has anyway.
    fn check_cells(&self) -> Result<(), Refusal> {
        for cell in &self.source.cells {
            let counts = cell.loops.iter().map(|&level| self.count(level).unwrap_or(i64::MAX));
            let is_as_large = |access: &Access| {
                let rank = access.place.subscripts.as_ref().map_or(0, Vec::len);
                matches!(access.place.buffer, Buffer::Memref(_))
                    && cell.loops.iter().all(|&level| access.place.moves_along(level))
                    && (access.writes || rank >= cell.loops.len())
            };
            if counts.fold(1, i64::saturating_mul) > SMALL_CELL && !self.accesses().any(is_as_large)
            {
                return Err((self.space.root, "what its inner loops carry would take much memory"));
            }
        }
        Ok(())
    }

    fn count(&self, level: usize) -> Option<i64> {
        (&self.space.levels[level].last + 1).as_constant()
    }

    /// The groups in the innermost loops take the time, so those must get lanes.
    fn check_worth(&mut self) -> Result<(), Refusal> {
        let root = self.space.root;
        if self.groups.is_empty() {
            return Err((root, "it only counts"));
        }
        let is_innermost = |group: &&Group| {
            let holds = |other: &Group| other.loops.starts_with(&group.loops);
            !self.groups.iter().any(|other| other.loops != group.loops && holds(other))
        };
        let innermost: Vec<_> = self.groups.iter().filter(is_innermost).collect();
        let mut lanes = Vec::new();
        for &group in &innermost {
            let own = self.lane_loops(group);
            if own.is_empty() && self.work_on_lanes(&innermost) <= HIDDEN_INSTRUCTIONS {
                return Err(self.why_no_lanes(group));
            }
            lanes.extend(own);
        }
        lanes.sort_unstable();
        lanes.dedup();
        let deepest = innermost.iter().max_by_key(|group| group.loops.len()).expect("a group");
        if self.fills_lanes(&lanes) && self.has_enough_points(&deepest.loops) {
            return Ok(());
        }
        Err((root, "it has too few steps"))
    }

    /// Like the next, this adds a premise where the answer depends on the sizes.
    fn fills_lanes(&mut self, loops: &[usize]) -> bool {
        let known = loops.iter().filter_map(|&level| self.count(level));
        let surplus = |&level: &usize| &self.space.levels[level].last + (1 - LEAST_STEPS);
        let surpluses = loops.iter().map(surplus).collect();
        known.fold(1, i64::saturating_mul) >= 2 * LEAST_STEPS || self.space.assume_any(surpluses)
    }

    fn has_enough_points(&mut self, loops: &[usize]) -> bool {
        let mut points = Linear::from(1);
        for &level in loops {
            let count = &self.space.levels[level].last + 1;
            let Some(product) = self.space.times(&points, &count) else { return true };
            points = product;
        }
        if let Some(points) = points.as_constant() {
            return points >= LEAST_POINTS[0] || points % LEAST_STEPS == 0;
        }
        let allocates = self.source.cells.iter().any(|cell| !cell.loops.is_empty());
        let deepest = LEAST_POINTS.len() - 1;
        let least = LEAST_POINTS[if allocates { deepest } else { deepest.min(loops.len() - 1) }];
        self.space.assume_any(vec![points - least])
    }

    /// The loops that lanes could run along with profit.
    fn lane_loops(&self, group: &Group) -> Vec<usize> {
        let mut loops = group.loops.to_vec();
        loops.retain(|&level| !self.is_kept[level]);
        if !group.stores().all(|store| self.may_reorder(group, store)) {
            loops.retain(|&level| group.is_parallel(level));
        }
        // To move a loop inside a kept one pays only if it then runs along the rows.
        if let Some(&kept) = group.loops.iter().rfind(|&&level| self.is_kept[level]) {
            loops.retain(|&level| {
                level > kept || group.accesses.iter().all(|access| is_along_rows(access, level))
            });
        }
        loops
    }

    /// Whether the steps of an accumulator are likely to be free to run in any order.
    fn may_reorder(&self, group: &Group, store: &Access) -> bool {
        let module = self.module;
        let load = group.accesses.iter().find(|load| !load.writes && load.place == store.place);
        match load.and_then(|load| Accumulation::of(module, load.value, store.value)) {
            Some(accumulation) => is_free_of_order(module, &accumulation),
            None => is_choice(module, store.value) || store.is_conditional && load.is_none(),
        }
    }

    fn work_on_lanes(&self, groups: &[&Group]) -> i64 {
        let on_lanes = groups.iter().filter(|group| !self.lane_loops(group).is_empty());
        let ops = on_lanes.flat_map(|group| group.ops());
        let arithmetic = ops.filter(|op| !self.source.by_op.contains_key(op));
        arithmetic.map(|op| cost::instructions(self.module, op)).sum()
    }

    fn why_no_lanes(&self, group: &Group) -> Refusal {
        let store = group.stores().next().expect("a group stores");
        let is_sum =
            self.module.defined_by::<Arith>(store.value).is_some_and(|step| rounds(step.op));
        let reason = if group.loops.iter().any(|&level| self.is_kept[level]) {
            "an inner loop carries a dependence, and the others do not run along the rows"
        } else if is_sum {
            "floats are combined in their order, unless `fastmath<reassoc>` allows another"
        } else {
            "each step needs the value of the one before"
        };
        (store.op, reason)
    }
}

/// Whether an accumulation gives the same in any order, or says that it need not.
pub fn is_free_of_order(module: &Module, accumulation: &Accumulation) -> bool {
    let is_free = |op: OpId| {
        module.get::<Arith>(op).is_some_and(|step| {
            let is_wide = module.scalar(module.result(op)).bits() >= 32;
            !rounds(step.op) || step.flags.contains(Flags::REASSOC) && is_wide
        })
    };
    !matches!(accumulation.kind, CombiningKind::Add | CombiningKind::Mul)
        || accumulation.steps.iter().all(|step| is_free(step.op))
}

fn rounds(op: ArithOp) -> bool {
    matches!(op, ArithOp::AddF | ArithOp::SubF | ArithOp::MulF | ArithOp::Fma)
}

/// Whether `value` chooses between others, as in a search for a maximum.
fn is_choice(module: &Module, value: Value) -> bool {
    let is_select = module.defined_by::<Arith>(value).is_some_and(|op| op.op == ArithOp::Select);
    is_select || module.defined_by::<scf::If>(value).is_some()
}

fn is_along_rows(access: &Access, level: usize) -> bool {
    let Some(subscripts) = &access.place.subscripts else { return false };
    let Some((last, others)) = subscripts.split_last() else { return true };
    matches!(last.slope(level).as_constant(), Some(0 | 1))
        && !others.iter().any(|subscript| subscript.moves_along(level))
}

fn is_writable(origin: &Origin) -> bool {
    matches!(
        origin,
        Origin::Local(_) | Origin::Exclusive(_) | Origin::Global { constant: false, .. }
    )
}
