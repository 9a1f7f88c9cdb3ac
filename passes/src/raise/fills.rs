//! Shrinks a fill to the elements that the loop after it does not overwrite.
//!
//! ```text
//! r[0..n] = 0                              r[0..1] = 0
//! for i in 0..n - 1               =>       for i in 0..n - 1
//!   r[i + 1] = r[i] + a[i]                   r[i + 1] = r[i] + a[i]
//! ```
//!
//! Loops cannot say that they need no old contents, so programs clear their results first. Where
//! memory is the limit, that pass over them costs half as much as the loops.

use veclift_ir::dialect::linalg::Structured;
use veclift_ir::{Cursor, Effect, Mixed, Module, OpId, Rewriter, Slice, Value, Values};

use super::affine::{Affine, Within};
use super::premises::{Premise, Verdict};
use super::scan::{self, Access, Buffer, Source};
use super::space::Space;
use crate::analysis::{Aliases, Linear, Loop, Memory};

/// How many ops may stand between the fill and the loop. Most of them are the loop's guards.
const REACH: usize = 256;

/// A smaller buffer is filled faster than its edges are.
const LEAST_ELEMENTS: i64 = 512;

struct Fill {
    op: OpId,
    value: Value,
    buffer: Value,
}

/// The elements that a loop writes before it reads them, if all its loops run.
struct Overwritten {
    /// For each dimension, the first index and the number of them.
    ranges: Vec<[Linear; 2]>,
    all_run: Vec<Premise>,
}

pub fn trim(rw: &mut Rewriter, memory: &mut Memory, root: OpId) {
    let fills = fills_before(rw, &mut memory.aliases, root);
    if fills.is_empty() {
        return;
    }
    for (fill, overwritten) in plan(rw, memory, root, fills).unwrap_or_default() {
        rw.before(fill.op).set_cursor(Cursor::Before(root));
        fill_around(rw, memory, &fill, &overwritten);
        rw.erase(fill.op);
    }
}

/// The large fills that could as well stand just before `root`.
fn fills_before(module: &Module, aliases: &mut Aliases, root: OpId) -> Vec<Fill> {
    let mut fills: Vec<Fill> = Vec::new();
    let earlier = std::iter::successors(module.previous(root), |&op| module.previous(op));
    for op in earlier.take(REACH) {
        if let Some(value) = Structured::fill_value(module, op)
            && let &[.., buffer] = module.operands(op)
            && module.ty(buffer).is_memref()
            && module.ops(module.body(op)).count() == 1
            && !fills.iter().any(|later| aliases.may_alias(module, buffer, later.buffer))
        {
            fills.push(Fill { op, value, buffer });
        } else if module.has_effect(op, |effect| {
            !matches!(effect, Effect::Allocate | Effect::Partial | Effect::Check)
        }) {
            break;
        }
    }
    fills.retain(|fill| module.ty(fill.buffer).element_count().is_none_or(|n| n >= LEAST_ELEMENTS));
    fills
}

fn plan(
    module: &Module,
    memory: &mut Memory,
    root: OpId,
    fills: Vec<Fill>,
) -> Option<Vec<(Fill, Overwritten)>> {
    Loop::all_of(module, root).next()?;
    let addresses = scan::addresses(module, memory, root).ok()?;
    let mut space = Space::new(module, &mut memory.indices, root);
    let source = scan::scan(&mut space, &addresses).ok()?;
    // There is no fallback here, so the accesses must be valid as they stand, in all of the box.
    if module.has_effect(root, |effect| effect == Effect::Check)
        || space.levels.iter().any(|level| level.edge.is_some())
        || !space.premises.iter().all(|premise| matches!(premise, Premise::Less(..)))
    {
        return None;
    }
    let mut plans = Vec::new();
    for fill in fills {
        let is_alias = |access: &Access| match access.place.buffer {
            Buffer::Memref(other) if other != fill.buffer => {
                memory.aliases.may_alias(module, other, fill.buffer)
            }
            _ => false,
        };
        if source.accesses.iter().any(is_alias)
            || !memory.aliases.is_one_to_one(module, fill.buffer)
        {
            continue;
        }
        if let Some(ranges) = overwritten_box(&mut space, &source, fill.buffer) {
            plans.push((fill, Overwritten { ranges, all_run: space.premises.clone() }));
        }
    }
    Some(plans)
}

fn overwritten_box(space: &mut Space, source: &Source, buffer: Value) -> Option<Vec<[Linear; 2]>> {
    let accesses = || source.accesses.iter().filter(|it| it.place.buffer == Buffer::Memref(buffer));
    let store = accesses().find(|access| access.writes && !access.is_conditional)?;
    let mut levels = Vec::new();
    let mut ranges = Vec::new();
    for (dim, index) in store.place.subscripts.iter().flatten().enumerate() {
        let count = match Vec::from_iter(&index.slopes)[..] {
            [] => 1.into(),
            [(&level, slope)] if slope.as_constant() == Some(1) => {
                levels.push(level);
                &space.levels[level].last + 1
            }
            _ => return None,
        };
        // No type can spell a window that is sure to be out of bounds.
        let size = space.indices.size(space.module, buffer, dim);
        if matches!(space.judge(&Within { index: index.clone(), size }), Verdict::Fails) {
            return None;
        }
        ranges.push([index.start.clone(), count]);
    }
    levels.sort_unstable();
    let is_box = levels[..] == store.site.loops[..];
    (is_box && accesses().all(|it| it.writes || trails(it, store))).then_some(ranges)
}

/// Whether `load` takes what `store` wrote a fixed number of steps ago, or what it never writes.
fn trails(load: &Access, store: &Access) -> bool {
    let (Some(read), Some(written)) = (&load.place.subscripts, &store.place.subscripts) else {
        return false;
    };
    let lag = |(read, written): (&Affine, &Affine)| {
        let lag = (&written.start - &read.start).as_constant()?;
        (read.slopes == written.slopes).then(|| (written.slopes.keys().next().copied(), lag))
    };
    let Some(mut lags) = read.iter().zip(written).map(lag).collect::<Option<Vec<_>>>() else {
        return false;
    };
    // A subscript without a loop sorts first, and then the outermost loop decides.
    lags.sort_unstable();
    lags.iter().find(|(_, lag)| *lag != 0).is_some_and(|(level, lag)| level.is_none() || *lag > 0)
}

/// Fills the slabs on both sides of the box, in one dimension after the other.
fn fill_around(rw: &mut Rewriter, memory: &Memory, fill: &Fill, overwritten: &Overwritten) {
    let tests = overwritten.all_run.iter().map(|premise| premise.build(rw, &memory.indices));
    let tests: Values = tests.collect();
    let all_run = rw.all(tests);
    let sizes = rw.sizes(fill.buffer);
    let mut rest = Slice::new(vec![0.into(); sizes.len()], sizes.clone());
    for (dim, range) in overwritten.ranges.iter().enumerate() {
        let [start, count] =
            range.each_ref().map(|form| match (memory.indices.build(rw, form), all_run) {
                (built @ Mixed::Static(0), _) | (built, None) => built,
                (built, Some(all_run)) => {
                    let [built, zero] = [built, 0.into()].map(|index| rw.index(index));
                    rw.select(all_run, built, zero).into()
                }
            });
        let end = rw.add(start, count);
        for (offset, size) in [(0.into(), start), (end, rw.sub(sizes[dim], end))] {
            if size != Mixed::Static(0) {
                (rest.offsets[dim], rest.sizes[dim]) = (offset, size);
                let slab = rw.window(fill.buffer, rest.clone());
                rw.fill(fill.value, slab);
            }
        }
        (rest.offsets[dim], rest.sizes[dim]) = (start, count);
    }
}
