//! Fetches the next block of constant panels while the tiles work on this one.

use veclift_ir::dialect::memref;
use veclift_ir::*;

use super::task::Task;
use crate::autoschedule::plan::contraction::NextBlock;
use crate::nest::vectorize::stack_buffer;

/// The locality of a prefetch that stops short of L1.
const L2: i64 = 2;

/// Moves through the next block as the tiles take their steps, whichever they skip.
#[derive(Clone)]
pub struct Fetcher {
    plan: NextBlock,
    table: Value,
    /// Where the next block starts.
    corner: Vec<Mixed>,
    /// In elements: how far each step moves, and where to stop.
    pace: Mixed,
    end: Mixed,
    /// A buffer with the one index that has been reached.
    progress: Value,
}

impl Fetcher {
    pub fn new(rw: &mut Rewriter, task: &Task, plan: NextBlock) -> Self {
        let tiles = rw.div_ceil(task.rows, task.plan.tile_rows);
        let tiles = rw.max(tiles, 1);
        let pace = rw.div_ceil(plan.width, tiles);
        let steps = task.depth_words(rw);
        let end = rw.product(steps.into_iter().chain([task.panels, plan.width.into()]));
        let (table, corner) = (task.buffers.tables[0], next_corner(rw, task));
        let progress = stack_buffer(rw, &[], Scalar::Index);
        let fetcher = Self { plan, table, corner, pace, end, progress };
        fetcher.move_to(rw, 0.into());
        fetcher
    }

    /// Claims the part for a run of so many steps, and returns its start.
    pub fn start_run(&self, rw: &mut Rewriter, steps: Mixed) -> Mixed {
        let start = rw.load(self.progress, Values::new());
        let length = rw.mul(steps, self.pace);
        let end = rw.add(start, length);
        let end = rw.min(end, self.end);
        self.move_to(rw, end);
        start.into()
    }

    /// Fetches what is due after some steps of a run.
    pub fn fetch(&self, rw: &mut Rewriter, run: Mixed, steps: Mixed) {
        let distance = rw.mul(steps, self.pace);
        let due = rw.add(run, distance);
        for line in 0..self.plan.lines {
            // The block goes on past the end of its first row.
            let column = rw.add(due, line * self.plan.line);
            let indices = rw.indices(&[&self.corner[..self.corner.len() - 1], &[column]].concat());
            let (memref, locality) = (self.table, L2);
            rw.create(
                memref::Prefetch { memref, indices, write: false, locality, data: true },
                &[],
            );
        }
    }

    fn move_to(&self, rw: &mut Rewriter, position: Mixed) {
        let value = rw.index(position);
        rw.create(memref::Store { value, memref: self.progress, indices: Values::new() }, &[]);
    }
}

/// Counts on through the depth and then the columns. After the last block comes the first.
fn next_corner(rw: &mut Rewriter, task: &Task) -> Vec<Mixed> {
    let (plan, mut next) = (task.plan, task.clone());
    let mut carry = Mixed::Static(1);
    for &dim in [&plan.column].into_iter().chain(&plan.sweeps).chain(&plan.depth[..1]).rev() {
        let range = task.scope.range(rw, &[dim]);
        let step = rw.mul(carry, range.extent);
        let start = rw.add(range.start, step);
        carry = rw.div(start, task.nest.extents[dim]);
        next.point[dim] = rw.rem(start, task.nest.extents[dim]);
    }
    next.depth.start = next.point[plan.depth[0]];
    let table = &plan.weights().expect("panels to fetch").tables[0];
    next.table_indices(rw, table, 0.into(), &vec![0.into(); plan.depth.len()])
}
