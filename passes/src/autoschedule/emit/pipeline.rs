//! Builds the blocks of a pipeline, and cuts each kernel's part of one into its interior and its
//! edges. Each piece is a nest on views, which the caller schedules like any other.

use smallvec::SmallVec;
use veclift_ir::dialect::{IntPredicate, memref};
use veclift_ir::{Block, Mixed, Rewriter, Slice, Value};

use super::scope::{Range, Scope};
use super::sizes::Sizes;
use crate::autoschedule::plan::LoopPlan;
use crate::autoschedule::plan::pipeline::{Bypass, Cut, Pipeline, Window};
use crate::nest::Nest;
use crate::nest::edges::{Edges, Loops, Reach};
use crate::nest::vectorize::{State, repeat};

/// Plans and builds one piece at the cursor.
pub type Schedule<'a> = &'a dyn Fn(&mut Rewriter, Nest);

/// Some steps of a loop.
#[derive(Clone, Copy)]
struct Steps {
    start: Mixed,
    count: Mixed,
}

/// A block's steps in one level.
#[derive(Clone, Copy)]
struct Span {
    steps: Steps,
    /// 1 if the buffers hold the rows that it shares with the block before it, and else 0.
    follows: Mixed,
}

/// A temporary's buffer for one block.
struct Part {
    whole: Value,
    buffer: Value,
    /// Along each dimension that is cut, the index in `whole` of the buffer's first row.
    corner: SmallVec<[(usize, Mixed); 2]>,
}

struct Pieces<'a> {
    nest: &'a Nest,
    parts: &'a [Part],
    schedule: Schedule<'a>,
}

pub fn emit_pipeline(rw: &mut Rewriter, pipeline: &Pipeline, schedule: Schedule) {
    let plan = &pipeline.blocks;
    rw.set_span(plan.nests[0].main.span);
    let LoopPlan::Parallel { grid, temporaries, .. } = &plan.root else {
        return emit_block(rw, pipeline, &[], &[], schedule);
    };
    let sizes = Sizes::compute(rw, &plan.root);
    let scope = Scope::new(&plan.nests, &sizes);
    let cells = scope.cells(rw, grid);
    cells.for_each_task(rw, |rw, share| {
        let task = scope.with_temporaries(rw, temporaries);
        let buffers: Vec<_> = task.shrunk_buffers().collect();
        for index in (0..pipeline.kernels.len()).filter(|&index| pipeline.is_constant[index]) {
            emit_constant(rw, pipeline, index, &buffers, schedule);
        }
        let first = share.first;
        cells.for_each(rw, &task, share, |rw, cell, number| {
            let ranges = pipeline.levels.iter().map(|level| cell.range(rw, &[level.dim]));
            let whole = |r: Range| Span {
                steps: Steps { start: r.start, count: r.extent },
                follows: 0.into(),
            };
            let mut block: Vec<_> = ranges.map(whole).collect();
            if let Some(span) = block.last_mut().filter(|_| pipeline.rolls) {
                // This is a value however the tasks fall, so the pieces get the same plans.
                let is_later = rw.compare_indices(IntPredicate::Sgt, number, first);
                let is_inside = rw.min(span.steps.start, 1);
                let sides = rw.indices(&[is_inside, 0.into()]);
                span.follows = rw.select(is_later, sides[0], sides[1]).into();
                unless_empty(rw, &[span.follows], |rw| roll(rw, pipeline, &buffers, schedule));
            }
            emit_block(rw, pipeline, &block, &buffers, schedule);
        });
    });
}

/// Moves the rows that the next block shares from the end of each buffer to its start.
fn roll(rw: &mut Rewriter, pipeline: &Pipeline, buffers: &[Value], schedule: Schedule) {
    let level = pipeline.levels.last().expect("a level that rolls");
    for ((&whole, &buffer), &(position, reach)) in
        pipeline.temporaries.iter().zip(buffers).zip(&level.rows)
    {
        let users =
            pipeline.nests.iter().filter(|nest| nest.operands().any(|it| it.value == whole));
        // What only one kernel touches is its accumulator.
        if reach.overlap() <= 0 || users.count() < 2 {
            continue;
        }
        let sizes = rw.sizes(buffer);
        let mut slice = Slice::new(vec![0.into(); sizes.len()], sizes.to_vec());
        slice.sizes[position] = reach.overlap().into();
        let start = rw.window(buffer, slice.clone());
        slice.offsets[position] = rw.sub(sizes[position], reach.overlap());
        let end = rw.window(buffer, slice);
        let copy = rw.copy(end, start);
        let mut nest = Nest::of(rw, copy, true);
        nest.keep_loops(&nest.needed_loops());
        schedule(rw, nest);
        rw.erase(copy);
    }
}

/// Runs a kernel on all the rows of its buffer, as if that held the first block.
fn emit_constant(
    rw: &mut Rewriter,
    pipeline: &Pipeline,
    index: usize,
    buffers: &[Value],
    schedule: Schedule,
) {
    let nest = &pipeline.nests[index];
    let whole = nest.main.outputs[0].value;
    let temporary = pipeline.temporaries.iter().position(|&other| other == whole);
    let temporary = temporary.expect("only a temporary is filled ahead");
    let buffer = buffers[temporary];
    let mut steps: Vec<_> = nest.extents.iter().map(|&count| Steps::first(count)).collect();
    for level in &pipeline.levels {
        let dim = level.windows[index].dim.expect("it spans the block");
        steps[dim].count = rw.size(buffer, level.rows[temporary].0);
    }
    let parts = &[Part { whole, buffer, corner: SmallVec::new() }];
    rw.set_span(nest.main.span);
    Pieces { nest, parts, schedule }.build(rw, nest.clone(), &steps);
}

/// `block` has the steps of each level, and `buffers` the stand-in of each temporary.
fn emit_block(
    rw: &mut Rewriter,
    pipeline: &Pipeline,
    block: &[Span],
    buffers: &[Value],
    schedule: Schedule,
) {
    let mut parts = Vec::new();
    for (index, (&whole, &buffer)) in pipeline.temporaries.iter().zip(buffers).enumerate() {
        let mut corner = SmallVec::new();
        for (level, span) in pipeline.levels.iter().zip(block) {
            let (position, reach) = level.rows[index];
            corner.push((position, span.steps.first_reached(rw, reach)));
        }
        parts.push(Part { whole, buffer, corner });
    }
    for (index, (kernel, nest)) in pipeline.kernels.iter().zip(&pipeline.nests).enumerate() {
        if pipeline.is_constant[index] {
            continue;
        }
        rw.set_span(nest.main.span);
        let mut steps: Vec<_> = nest.extents.iter().map(|&count| Steps::first(count)).collect();
        let mut doubtful = Vec::new();
        let mut nest = nest.clone();
        let mut cut = Vec::new();
        for (level, block) in pipeline.levels.iter().zip(block) {
            let window = &level.windows[index];
            let extent = window.dim.map_or(1.into(), |dim| nest.extents[dim]);
            let own = block.needing(rw, window, extent);
            doubtful.extend(window.sticks_out.contains(&true).then_some(own.count));
            if let Some(dim) = window.dim {
                steps[dim] = own;
                if let (true, Mixed::Static(size)) = (level.has_sections(index), own.count) {
                    nest.mark_sections(rw, dim, own.start, size, &cut);
                }
                cut.push(dim);
            }
        }
        let pieces = Pieces { nest: &nest, parts: &parts, schedule };
        unless_empty(rw, &doubtful, |rw| match (&kernel.edges, &pipeline.bypasses[index]) {
            (Some(edges), _) => pieces.with_edges(rw, edges, steps),
            (_, Some(bypass)) => pieces.with_bypass(rw, bypass, steps),
            _ => pieces.build(rw, nest.clone(), &steps),
        });
    }
}

impl Span {
    /// The steps of a kernel's loop that a block still needs. Their count may be negative.
    fn needing(self, rw: &mut Rewriter, window: &Window, extent: Mixed) -> Steps {
        let done = rw.mul(self.follows, window.reach.overlap().max(0));
        let first = self.steps.first_reached(rw, window.reach);
        let first = rw.add(first, done);
        let mut start = rw.sub(first, window.shift);
        let own = rw.mul(self.steps.count, window.reach.step);
        let shared = rw.sub(window.reach.overlap(), done);
        let count = rw.add(own, shared);
        if window.sticks_out == [false; 2] {
            return Steps { start, count };
        }
        let mut end = rw.add(start, count);
        if window.sticks_out[0] {
            start = rw.max(start, 0);
        }
        if window.sticks_out[1] {
            end = rw.min(end, extent);
        }
        Steps { start, count: rw.sub(end, start) }
    }
}

impl Steps {
    fn first(count: Mixed) -> Self {
        Self { start: 0.into(), count }
    }

    fn first_reached(self, rw: &mut Rewriter, reach: Reach) -> Mixed {
        let own = rw.mul(self.start, reach.step);
        rw.add(own, reach.first)
    }

    /// Those from `low` up to `high`.
    fn within(self, rw: &mut Rewriter, [low, high]: [Mixed; 2]) -> Self {
        let end = rw.add(self.start, self.count);
        let after_low = rw.max(self.start, low);
        let start = rw.min(after_low, end);
        let before_high = rw.min(end, high);
        let length = rw.sub(before_high, start);
        Self { start, count: rw.max(length, 0) }
    }
}

impl Pieces<'_> {
    fn with_edges(&self, rw: &mut Rewriter, edges: &Edges, steps: Vec<Steps>) {
        let mut interiors = Vec::new();
        for &dim in &edges.split {
            let [start, high] = edges.build_widths(rw, dim);
            interiors.push((dim, [start, rw.sub(self.nest.extents[dim], high)]));
        }
        split(rw, &interiors, steps, |rw, count, steps| {
            let inside = edges.split[..count].iter().fold(0, |loops, dim| loops | 1 << dim);
            self.version(rw, edges, inside, steps);
        });
    }

    fn with_bypass(&self, rw: &mut Rewriter, bypass: &Bypass, steps: Vec<Steps>) {
        let mut interiors = Vec::new();
        for &Cut { dim, start, size, slack, step } in &bypass.cuts {
            let reached = rw.add(size, slack);
            let reached = rw.max(reached, 0);
            interiors.push((dim, [start.into(), rw.div(reached, step)]));
        }
        split(rw, &interiors, steps, |rw, count, steps| {
            if count < interiors.len() {
                self.build(rw, self.nest.clone(), steps);
            } else if let Some(interior) = &bypass.interior {
                self.build(rw, interior.clone(), steps);
            }
        });
    }

    fn version(&self, rw: &mut Rewriter, edges: &Edges, inside: Loops, steps: &[Steps]) {
        let mut version = edges.version(rw, &self.nest.main, inside);
        self.move_lookups(rw, version.body);
        version.stage.ops = rw.ops(version.body).collect();
        version.stage.ops.pop();
        self.build(rw, Nest { main: version.stage, ..self.nest.clone() }, steps);
        rw.erase_block(version.body);
    }

    /// Lets the loads from temporaries go to their parts.
    fn move_lookups(&self, rw: &mut Rewriter, body: Block) {
        let ops = rw.ops(body).flat_map(|op| std::iter::once(op).chain(rw.nested(op)));
        let cursor = rw.cursor();
        for op in ops.collect::<Vec<_>>() {
            let Some(mut load) = rw.get::<memref::Load>(op).cloned() else { continue };
            let Some(part) = self.part_of(load.memref) else { continue };
            load.memref = part.buffer;
            for &(position, first) in &part.corner {
                let index = rw.before(op).sub(load.indices[position], first);
                load.indices[position] = rw.index(index);
            }
            rw.update(op, |old: &mut memref::Load| *old = load);
        }
        rw.set_cursor(cursor);
        rw.set_span(self.nest.main.span);
    }

    fn part_of(&self, buffer: Value) -> Option<&Part> {
        self.parts.iter().find(|part| part.whole == buffer)
    }

    fn build(&self, rw: &mut Rewriter, mut nest: Nest, steps: &[Steps]) {
        for (dim, steps) in steps.iter().enumerate() {
            if (steps.start, steps.count) != (0.into(), nest.extents[dim]) {
                nest.narrow(rw, dim, steps.start, steps.count);
            }
        }
        for operand in nest.operands_mut() {
            let Some(part) = self.part_of(operand.value) else { continue };
            operand.value = part.buffer;
            operand.is_whole = false;
            for &(position, first) in &part.corner {
                let origin = &mut operand.indexing.origin[position];
                *origin = rw.sub(*origin, first);
            }
        }
        nest.keep_loops(&nest.needed_loops());
        nest.take_views(rw);
        (self.schedule)(rw, nest);
    }
}

/// Covers `steps` with the edges of each loop in turn, and then with the interior of them all.
/// `interiors` has each one's start and end. `piece` is told how many loops are in their interior.
fn split(
    rw: &mut Rewriter,
    interiors: &[(usize, [Mixed; 2])],
    mut steps: Vec<Steps>,
    piece: impl Fn(&mut Rewriter, usize, &[Steps]),
) {
    let mut counts = Vec::new();
    for &(dim, bounds) in interiors {
        let all = steps[dim];
        let interior = all.within(rw, bounds);
        let outside = rw.sub(all.count, interior.count);
        let end = rw.add(all.start, outside);
        // Both edges share one loop, and so one copy of the body.
        unless_empty(rw, &counts, |rw| {
            repeat(rw, [all.start, end], 1, &mut State::new(), |rw, step, _| {
                steps[dim] = Steps { start: skipping(rw, step, interior), count: 1.into() };
                piece(rw, counts.len(), &steps);
            });
        });
        steps[dim] = interior;
        counts.push(interior.count);
    }
    unless_empty(rw, &counts, |rw| piece(rw, counts.len(), &steps));
}

/// Where a count of the steps outside an interior has got to.
fn skipping(rw: &mut Rewriter, step: Mixed, interior: Steps) -> Mixed {
    let beyond = rw.add(step, interior.count);
    if let (Some(position), Some(start)) = (rw.known(step), rw.known(interior.start)) {
        return if position < start { step } else { beyond };
    }
    let is_before = rw.compare_indices(IntPredicate::Slt, step, interior.start);
    let sides = rw.indices(&[step, beyond]);
    rw.select(is_before, sides[0], sides[1]).into()
}

/// Builds `body` for when all the counts are positive.
fn unless_empty(rw: &mut Rewriter, counts: &[Mixed], body: impl FnOnce(&mut Rewriter)) {
    if counts.iter().any(|&count| rw.known(count).is_some_and(|count| count <= 0)) {
        return;
    }
    let dynamic: Vec<_> =
        counts.iter().copied().filter(|&count| rw.known(count).is_none()).collect();
    let Some(least) = dynamic.into_iter().reduce(|a, b| rw.min(a, b)) else { return body(rw) };
    let has_points = rw.compare_indices(IntPredicate::Sgt, least, 0);
    rw.if_then(has_points, body);
}
