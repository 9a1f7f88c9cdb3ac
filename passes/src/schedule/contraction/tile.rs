//! One register tile of a contraction: where its sums live, how they start and how they finish.
//!
//! The sums live in a buffer that every step reads and writes, until the hoister lifts them.

use veclift_ir::dialect::IntPredicate;
use veclift_ir::dialect::arith::ArithOp;
use veclift_ir::*;

use super::factors::plain_operand;
use super::task::Task;
use crate::linalg::nest::{Motion, Stage};
use crate::linalg::vectorize::{Axis, State, Tile, repeat, stack_buffer};
use crate::schedule::strips::instructions;

/// A longer finish runs in a loop over the rows, to keep the code small.
const STRAIGHT_INSTRUCTIONS: i64 = 4;

/// A block of the outermost depth loop.
#[derive(Clone, Copy)]
pub struct Depth {
    pub start: Mixed,
    pub extent: Mixed,
    /// Whether it is the first and whether it is the last, unless it is the only one.
    pub edges: Option<[Value; 2]>,
}

pub struct Rows {
    /// The first, counted in the task.
    pub first: Mixed,
    /// The first, counted in the packed left factor.
    pub packed: Mixed,
    pub height: i64,
    valid: Mixed,
    /// The nest's point for each row, or for the first alone if they are evenly spaced.
    pub points: Vec<Vec<Mixed>>,
}

#[derive(Clone, Copy)]
pub struct Columns {
    /// Counted in the task.
    pub panel: Mixed,
    pub lanes: i64,
    pub active: Option<Mixed>,
}

pub struct SumTile<'a> {
    pub task: &'a Task<'a>,
    pub depth: Depth,
    pub rows: &'a Rows,
    pub columns: Columns,
}

/// Where the sums are: in the rows of a 2-D buffer from `row`.
#[derive(Clone, Copy)]
pub struct Sums {
    buffer: Value,
    row: Mixed,
}

impl Rows {
    pub fn new(
        rw: &mut Rewriter,
        task: &Task,
        start: Mixed,
        offset: Mixed,
        height: i64,
        valid: Mixed,
    ) -> Self {
        let mut rows = Self {
            first: rw.add(start, offset),
            packed: offset,
            height,
            valid,
            points: Vec::new(),
        };
        let is_even = task.plan.packs_left
            || rows.is_one_loop(task) && {
                let operand =
                    plain_operand(&task.plan.left).expect("a factor that is read in place");
                matches!(operand.indexing.motion(task.plan.rows[0]), Motion::Along { step: 1, .. })
            };
        rows.points = (0..if is_even { 1 } else { height })
            .map(|row| rows.point(rw, task, row.into()))
            .collect();
        rows
    }

    /// Whether the rows all exist and are consecutive steps of one loop.
    fn is_one_loop(&self, task: &Task) -> bool {
        task.plan.rows.len() == 1 && self.valid == self.height.into()
    }

    /// Past the valid rows, the last is repeated.
    fn point(&self, rw: &mut Rewriter, task: &Task, mut row: Mixed) -> Vec<Mixed> {
        if self.valid != self.height.into() && row != 0.into() {
            let last = rw.sub(self.valid, 1);
            row = rw.min(row, last);
        }
        let row = rw.add(self.first, row);
        task.row_point(rw, row)
    }
}

impl SumTile<'_> {
    pub fn build(&self, rw: &mut Rewriter) {
        let sums = self.sums(rw);
        match self.depth.edges {
            Some([is_first, _]) => drop(rw.if_then(is_first, |rw| self.start(rw, sums))),
            None => self.start(rw, sums),
        }
        let mut extents: Vec<_> =
            self.task.plan.depth.iter().map(|&dim| self.task.nest.extents[dim]).collect();
        extents[0] = self.depth.extent;
        if let Some(innermost) = extents.last_mut().filter(|_| self.task.plan.in_pairs) {
            *innermost = rw.div_ceil(*innermost, 2);
        }
        self.depth_loops(rw, sums, &extents, &[]);
        match self.depth.edges {
            Some([_, is_last]) => drop(rw.if_then(is_last, |rw| self.finish(rw, sums))),
            None => self.finish(rw, sums),
        }
    }

    pub fn shape(&self) -> [i64; 2] {
        [self.rows.height, self.columns.lanes]
    }

    fn sums(&self, rw: &mut Rewriter) -> Sums {
        let task = self.task;
        let (Some(buffer), Some([is_first, is_last])) =
            (task.buffers.partial_sums, self.depth.edges)
        else {
            return Sums {
                buffer: stack_buffer(rw, &self.shape(), task.plan.scalar),
                row: 0.into(),
            };
        };
        let panels = rw.div_ceil(task.blocks.columns, task.plan.tile_columns);
        let (above, beside) =
            (rw.mul(self.rows.first, panels), rw.mul(self.columns.panel, self.rows.height));
        let mut row = rw.add(above, beside);
        if task.blocks.depth.as_value().is_some() {
            // With a single block nothing is set aside, and one place that stays cached will do.
            let is_only = rw.compare(IntPredicate::Eq, is_first, is_last);
            let is_only = rw.arith(ArithOp::AndI, &[is_only, is_first]);
            let (zero, own) = (rw.index(0), rw.index(row));
            row = rw.select(is_only, zero, own).into();
        }
        Sums { buffer, row }
    }

    fn start(&self, rw: &mut Rewriter, sums: Sums) {
        let (nest, plan) = (self.task.nest, self.task.plan);
        let initial = |rw: &mut Rewriter, tile: &Tile| match nest.before.first() {
            Some(stage) => stage.evaluate(rw, tile, &[], nest.freedom)[0],
            None => tile.read(rw, nest.main.outputs[0].value, &nest.main.outputs[0].indexing),
        };
        let is_short = nest.before.iter().all(|stage| self.is_short(rw, stage));
        let rows_agree = nest.before.first().is_some_and(|stage| {
            let mut read =
                stage.accesses().filter(|access| access.element.is_some()).map(|a| &a.indexing);
            let moves = |indexing: &crate::linalg::nest::Indexing| {
                plan.rows.iter().any(|&dim| indexing.uses(dim))
            };
            !read.any(moves) && !moves(&stage.positions)
        });
        if rows_agree || self.is_one_box() && is_short {
            let tile = self.tile(rw, &self.rows.points[0], !rows_agree);
            let values = initial(rw, &tile);
            let values = rw.broadcast(values, &self.shape());
            return sums.write(rw, values, 0.into());
        }
        self.for_each_row(rw, self.rows.height.into(), |rw, row, tile| {
            let values = initial(rw, tile);
            let values = tile.spread(rw, values);
            sums.write(rw, values, row);
        });
    }

    fn finish(&self, rw: &mut Rewriter, sums: Sums) {
        let nest = self.task.nest;
        let finish = |rw: &mut Rewriter, row, tile: &Tile| {
            let totals = sums.read(rw, row, &tile.shape());
            match &nest.after {
                Some(stage) => stage.finish(rw, tile, totals, nest.freedom),
                None => drop(tile.write(
                    rw,
                    totals,
                    nest.main.outputs[0].value,
                    &nest.main.outputs[0].indexing,
                )),
            }
        };
        if self.is_one_box() && nest.after.iter().all(|stage| self.is_short(rw, stage)) {
            let tile = self.tile(rw, &self.rows.points[0], true);
            return finish(rw, 0.into(), &tile);
        }
        self.for_each_row(rw, self.rows.valid, finish);
    }

    fn is_short(&self, module: &Module, stage: &Stage) -> bool {
        instructions(module, stage) <= STRAIGHT_INSTRUCTIONS
    }

    /// Whether one 2-D transfer reaches the tile's part of an operand.
    fn is_one_box(&self) -> bool {
        let plan = self.task.plan;
        self.rows.is_one_loop(self.task)
            && self.columns.active.is_none()
            && self.task.nest.admits_lanes(plan.rows[0], [plan.column].into_iter())
    }

    /// The tile's columns in the row at `point`, or in all its rows.
    pub fn tile(&self, rw: &mut Rewriter, point: &[Mixed], all_rows: bool) -> Tile {
        let (plan, Columns { panel, lanes, active }) = (self.task.plan, self.columns);
        let mut point = point.to_vec();
        let shift = rw.mul(panel, plan.tile_columns);
        point[plan.column] = rw.add(point[plan.column], shift);
        let rows = all_rows.then(|| Axis::full(plan.rows[0], self.rows.height));
        Tile {
            point,
            axes: rows.into_iter().chain([Axis { dim: plan.column, lanes, active }]).collect(),
        }
    }

    fn for_each_row(
        &self,
        rw: &mut Rewriter,
        count: Mixed,
        body: impl FnOnce(&mut Rewriter, Mixed, &Tile),
    ) {
        repeat(rw, [0.into(), count], 1, &mut State::new(), |rw, row, _| {
            let own = rw.add(self.rows.first, row);
            let point = match count == self.rows.valid {
                true => self.task.row_point(rw, own),
                false => self.rows.point(rw, self.task, row),
            };
            let tile = self.tile(rw, &point, false);
            body(rw, row, &tile);
        });
    }
}

impl Sums {
    pub fn read(self, rw: &mut Rewriter, row: Mixed, shape: &[i64]) -> Value {
        let row = rw.add(self.row, row);
        rw.read(self.buffer, &[row, 0.into()], AffineMap::minor_identity(2, shape.len()), shape)
    }

    pub fn write(self, rw: &mut Rewriter, values: Value, row: Mixed) {
        let row = rw.add(self.row, row);
        rw.write(
            values,
            self.buffer,
            &[row, 0.into()],
            AffineMap::minor_identity(2, rw.ty(values).rank()),
        );
    }
}
