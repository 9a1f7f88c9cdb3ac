//! Shares the blocks of a grid among tasks.

use veclift_ir::{Mixed, Rewriter};

use super::delinearize;
use super::scope::Scope;
use crate::autoschedule::plan::{Grid, Size};
use crate::nest::vectorize::{State, block_extent, repeat};

/// The blocks of a grid, numbered in row-major order.
pub struct Cells<'a> {
    grid: &'a Grid,
    /// For each axis, its extent, the size of its blocks and their number.
    extents: Vec<Mixed>,
    sizes: Vec<Mixed>,
    counts: Vec<Mixed>,
    tasks: Option<Mixed>,
    pub count: Mixed,
}

/// The cells of one task.
pub struct Share {
    pub first: Mixed,
    count: Mixed,
}

impl Scope<'_> {
    pub(super) fn cells<'a>(&self, rw: &mut Rewriter, grid: &'a Grid) -> Cells<'a> {
        let tasks = grid.tasks.as_ref().map(|tasks| self.sizes.get(tasks));
        let mut cells = Cells {
            grid,
            extents: Vec::new(),
            sizes: Vec::new(),
            counts: Vec::new(),
            tasks,
            count: 1.into(),
        };
        for split in &grid.splits {
            let extent = self.range(rw, &split.axis).extent;
            let size = self.sizes.get(&split.size);
            let is_whole = size == extent
                || split.size == Size::points(rw, &self.nests[0], split.axis.iter().copied());
            let count = if is_whole { 1.into() } else { rw.div_ceil(extent, size) };
            // Not even packing may happen on an empty axis: no check has covered the operands then.
            let running = if is_whole { rw.min(extent, 1) } else { count };
            cells.count = rw.mul(cells.count, running);
            cells.extents.push(if is_whole { size } else { extent });
            cells.sizes.push(size);
            cells.counts.push(count);
        }
        cells
    }
}

impl Cells<'_> {
    pub fn for_each_task(&self, rw: &mut Rewriter, body: impl FnOnce(&mut Rewriter, Share)) {
        let size = match self.tasks {
            None => 1.into(),
            Some(Mixed::Static(1)) => {
                return body(rw, Share { first: 0.into(), count: self.count });
            }
            Some(tasks) => {
                let size = rw.div_ceil(self.count, tasks);
                rw.max(size, 1)
            }
        };
        let tasks = rw.div_ceil(self.count, size);
        rw.forall(&[tasks], |rw, task| {
            let first = rw.mul(task[0], size);
            let count = length(rw, first, self.count, size);
            body(rw, Share { first, count });
        });
    }

    /// Builds `body` for each cell of a share, with its number.
    pub fn for_each<'s>(
        &self,
        rw: &mut Rewriter,
        scope: &Scope<'s>,
        share: Share,
        body: impl FnOnce(&mut Rewriter, &Scope<'s>, Mixed),
    ) {
        repeat(rw, [0.into(), share.count], 1, &mut State::new(), |rw, step, _| {
            let number = rw.add(share.first, step);
            let mut cell = scope.clone();
            for (axis, position) in delinearize(rw, number, &self.counts).into_iter().enumerate() {
                let offset = rw.mul(position, self.sizes[axis]);
                let extent = length(rw, offset, self.extents[axis], self.sizes[axis]);
                cell.narrow(rw, &self.grid.splits[axis].axis, offset, extent);
            }
            body(rw, &cell, number);
        });
    }
}

/// The extent of a block that is not empty.
fn length(rw: &mut Rewriter, start: Mixed, end: Mixed, size: Mixed) -> Mixed {
    if size == 1.into() { size } else { block_extent(rw, start, end, size) }
}
