//! One register tile of a contraction: where its sums live, how they start and how they finish.
//!
//! The sums live in a buffer that every step reads and writes, until the hoister lifts them.

use veclift_ir::dialect::arith::ArithOp;
use veclift_ir::dialect::{CombiningKind, IntPredicate, vector};
use veclift_ir::*;

use super::task::Task;
use crate::autoschedule::plan::contraction::factors::plain_operand;
use crate::autoschedule::plan::contraction::{Contraction, Mask, MicroKernel};
use crate::nest::Motion;
use crate::nest::vectorize::summation::{Cut, Totals};
use crate::nest::vectorize::{Axis, State, Tile, repeat, stack_buffer};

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
    pub kernel: &'a MicroKernel,
    pub rows: &'a Rows,
    pub columns: Columns,
    /// For sums that may be long.
    pub totals: Option<(Cut, Totals)>,
}

/// A tile of sums in the rows of a 2-D buffer, from `row`.
#[derive(Clone, Copy)]
pub struct Sums {
    buffer: Value,
    row: Mixed,
}

impl Rows {
    pub fn new(rw: &mut Rewriter, task: &Task, offset: Mixed, height: i64, valid: Mixed) -> Self {
        let mut rows = Self {
            first: rw.add(task.row_offset, offset),
            packed: offset,
            height,
            valid,
            points: Vec::new(),
        };
        let is_even = task.plan.packs_left
            || rows.is_one_loop(task) && {
                let operand =
                    plain_operand(&task.plan.left).expect("a factor that is read in place");
                matches!(
                    operand.indexing.motion(task.plan.innermost_row()),
                    Motion::Along { step: 1, .. }
                )
            };
        rows.points = (0..if is_even { 1 } else { height })
            .map(|row| rows.point(rw, task, row.into()))
            .collect();
        rows
    }

    /// The nest's point for one row of a factor that is read in place.
    pub fn point_of(&self, rw: &mut Rewriter, plan: &Contraction, row: i64) -> Vec<Mixed> {
        let [first] = &self.points[..] else { return self.points[row as usize].clone() };
        let mut point = first.clone();
        point[plan.innermost_row()] = rw.add(point[plan.innermost_row()], row);
        point
    }

    /// Whether the rows all exist and are consecutive steps of one loop.
    fn is_one_loop(&self, task: &Task) -> bool {
        let is_even = task.plan.rows.len() == 1 || task.plan.has_aligned_tiles(task.nest);
        is_even && self.valid == self.height.into()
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

impl<'a> SumTile<'a> {
    pub fn new(
        rw: &mut Rewriter,
        task: &'a Task,
        kernel: &'a MicroKernel,
        rows: &'a Rows,
        columns: Columns,
    ) -> Self {
        let mut tile = Self { task, kernel, rows, columns, totals: None };
        if task.buffers.long.is_some() {
            let place = tile
                .waiting_place(rw)
                .map(|(buffer, row)| (buffer, rw.add(row, task.buffers.first_total)));
            let totals = Totals::new(rw, &tile.shape(), task.plan.scalar, place);
            tile.totals = Some((Cut::of(&task.depth_words(rw)), totals));
        }
        tile
    }

    pub fn build(&self, rw: &mut Rewriter) {
        let plan = self.task.plan;
        let running = Sums::on_stack(rw, &self.shape(), plan.scalar);
        let parked = match self.waiting_place(rw) {
            Some((buffer, row)) => Sums { buffer, row },
            None => Sums::on_stack(rw, &self.shape(), plan.scalar),
        };
        let [is_first, is_last] = self.task.depth.edges.map_or([None; 2], |edges| edges.map(Some));

        self.if_long(rw, is_first, |rw, totals| totals.clear(rw));
        let resume = |rw: &mut Rewriter| self.transfer(rw, parked, running);
        if let Some(tile) = self.starting_tile(rw) {
            let start = |rw: &mut Rewriter| {
                let values = self.initial(rw, &tile);
                let values = rw.broadcast(values, &self.shape());
                running.write(rw, values, 0.into());
            };
            either(rw, is_first, start, resume);
        } else {
            when(rw, is_first, |rw| self.start_by_rows(rw, parked));
            resume(rw);
        }
        if let Some(dots) = plan.dots() {
            self.apply_zero_points(rw, dots, running);
        }

        if self.kernel.prefetches_output {
            self.prefetch_output(rw);
        }
        let extents = self.task.depth_words(rw);
        // Unlike a branch, a loop that runs at most once leaves the sums in their registers.
        let mut trips = self.trips(rw);
        if self.totals.is_none() {
            let in_image = self.trips_at(rw, &[]);
            trips = rw.mul(trips, in_image);
        }
        repeat(rw, [0.into(), trips], 1, &mut State::new(), |rw, _, _| {
            self.depth_loops(rw, running, &extents, &[]);
        });
        if plan.padding.is_some() {
            self.clear_sign_of_zero(rw, running);
        }
        self.if_long(rw, is_last, |rw, totals| {
            let sums = running.read(rw, 0.into(), &self.shape());
            let sums = totals.finish(rw, sums);
            running.write(rw, sums, 0.into());
        });
        self.finish(rw, running, parked, is_last);
    }

    /// 0 if the epilogue will discard every sum of the tile, and otherwise 1.
    fn trips(&self, rw: &mut Rewriter) -> Mixed {
        let Some(Mask { condition, keeps_if }) = self.kernel.mask else {
            return 1.into();
        };
        let epilogue = self.task.nest.epilogue.as_ref().expect("a mask is an epilogue's");
        // Whatever the lanes past an edge say, they can only make the tile run.
        let mut tile = self.tile(rw, &self.rows.points[0], true);
        tile.axes[0].active = Some(self.rows.valid).filter(|&rows| rows != self.rows.height.into());
        let conditions = epilogue.computing(rw, condition).evaluate(rw, &tile, &[])[0];
        let source = tile.spread(rw, conditions);
        let kind = if keeps_if { CombiningKind::Or } else { CombiningKind::And };
        let acc = rw.number(Number::bool(!keeps_if));
        let dims = Shape::from_slice(&[0, 1]);
        let overall = rw.value(vector::MultiReduction { source, acc, kind, dims }, Type::I1);
        let [if_true, if_false] = [keeps_if, !keeps_if].map(|runs| rw.index(i64::from(runs)));
        rw.select(overall, if_true, if_false).into()
    }

    /// Where only the first row's point is at hand, the others are taken to follow it in the
    /// innermost loop: a guess that does a prefetch no harm.
    fn prefetch_output(&self, rw: &mut Rewriter) {
        let points = &self.rows.points;
        for point in points {
            let tile = self.tile(rw, point, points.len() == 1);
            tile.prefetch_lines(rw, self.task.nest.last_output(), true);
            for residual in &self.kernel.residuals {
                tile.prefetch_lines(rw, residual, false);
            }
        }
    }

    /// Builds `then`, to run if the sums are long and `condition` holds.
    pub fn if_long(
        &self,
        rw: &mut Rewriter,
        condition: Option<Value>,
        then: impl FnOnce(&mut Rewriter, Totals),
    ) {
        if let (Some(long), Some((_, totals))) = (self.task.buffers.long, self.totals) {
            long.and(rw, condition).then(rw, |rw| then(rw, totals));
        }
    }

    pub fn shape(&self) -> [i64; 2] {
        [self.rows.height, self.columns.lanes]
    }

    /// The buffer and the first row where the tile waits between blocks of the depth, if any.
    fn waiting_place(&self, rw: &mut Rewriter) -> Option<(Value, Mixed)> {
        let task = self.task;
        let (buffer, edges) = task.buffers.partial_sums.zip(self.task.depth.edges)?;
        let above = rw.mul(self.rows.first, task.panels);
        let beside = rw.mul(self.columns.panel, self.rows.height);
        let mut row = rw.add(above, beside);
        if let Some(layer) = task.layer(rw) {
            let earlier = rw.mul(layer, task.scope.sizes.get(&task.plan.partial_rows));
            row = rw.add(earlier, row);
        }
        if self.kernel.may_be_shallow {
            // With a single block nothing waits, and one place that stays cached will do.
            let is_only = rw.arith(ArithOp::AndI, &edges);
            let [zero, own] = [0.into(), row].map(|row| rw.index(row));
            row = rw.select(is_only, zero, own).into();
        }
        Some((buffer, row))
    }

    fn transfer(&self, rw: &mut Rewriter, from: Sums, to: Sums) {
        let values = from.read(rw, 0.into(), &self.shape());
        to.write(rw, values, 0.into());
    }

    /// The tile for which to compute the first sums, unless that has to be done row by row.
    fn starting_tile(&self, rw: &mut Rewriter) -> Option<Tile> {
        let (start, rows) = (self.task.nest.prologues.first(), &self.task.plan.rows);
        let rows_agree = start.is_some_and(|stage| {
            let read = stage.operands().filter(|access| access.element.is_some());
            let mut indexings = read.map(|access| &access.indexing).chain([&stage.positions]);
            !indexings.any(|indexing| rows.iter().any(|&dim| indexing.uses(dim)))
        });
        let is_full = self.rows.is_one_loop(self.task) && self.columns.active.is_none();
        (rows_agree || is_full && self.kernel.starts_whole)
            .then(|| self.tile(rw, &self.rows.points[0], !rows_agree))
    }

    fn initial(&self, rw: &mut Rewriter, tile: &Tile) -> Value {
        let nest = self.task.nest;
        match nest.prologues.first() {
            Some(stage) => stage.evaluate(rw, tile, &[])[0],
            None => tile.read(rw, nest.main.outputs[0].value, &nest.main.outputs[0].indexing),
        }
    }

    fn start_by_rows(&self, rw: &mut Rewriter, sums: Sums) {
        self.for_each_row(rw, self.rows.height.into(), |rw, row, tile| {
            let values = self.initial(rw, tile);
            let values = tile.spread(rw, values);
            sums.write(rw, values, row);
        });
    }

    /// A full tile leaves straight from its registers. Any other is parked first.
    fn finish(&self, rw: &mut Rewriter, running: Sums, parked: Sums, is_last: Option<Value>) {
        let edges = self.edges(rw);
        let suits = self.kernel.finishes_whole;
        let is_never_full = |&(count, _): &(Mixed, i64)| count.as_value().is_none();
        let park = |rw: &mut Rewriter| {
            self.transfer(rw, running, parked);
            if !suits || !edges.is_empty() {
                when(rw, is_last, |rw| {
                    self.for_each_row(rw, self.rows.valid, |rw, row, tile| {
                        self.store(rw, parked, row, tile)
                    });
                });
            }
        };
        if !suits || edges.iter().any(is_never_full) {
            return park(rw);
        }
        let is_full =
            |&(count, all): &(Mixed, i64)| rw.compare_indices(IntPredicate::Eq, count, all);
        let conditions: Values = edges.iter().map(is_full).chain(is_last).collect();
        let leaves = rw.all(conditions);
        let leave = |rw: &mut Rewriter| {
            let mut tile = self.tile(rw, &self.rows.points[0], true);
            tile.axes[1].active = None;
            self.store(rw, running, 0.into(), &tile);
        };
        either(rw, leaves, leave, park);
    }

    /// How many rows or columns count and how many there are, where those may differ.
    fn edges(&self, module: &Module) -> Vec<(Mixed, i64)> {
        let columns = self.columns.active.map(|active| (active, self.columns.lanes));
        let counts = [(self.rows.valid, self.rows.height)].into_iter().chain(columns);
        counts.filter(|&(count, all)| module.known(count) != Some(all)).collect()
    }

    fn store(&self, rw: &mut Rewriter, sums: Sums, row: Mixed, tile: &Tile) {
        let (nest, totals) = (self.task.nest, sums.read(rw, row, &tile.shape()));
        nest.finish(rw, tile, &[totals], &mut State::from_slice(&[nest.main.outputs[0].value]));
    }

    /// The tile's columns in the row at `point`, or in all its rows.
    pub fn tile(&self, rw: &mut Rewriter, point: &[Mixed], all_rows: bool) -> Tile {
        let (plan, Columns { panel, lanes, active }) = (self.task.plan, self.columns);
        let mut point = point.to_vec();
        let shift = rw.mul(panel, plan.tile_columns);
        point[plan.column] = rw.add(point[plan.column], shift);
        let rows = all_rows.then(|| Axis::full(plan.innermost_row(), self.rows.height));
        Tile::new(
            point,
            rows.into_iter().chain([Axis { dim: plan.column, lanes, active }]).collect(),
        )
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
    pub fn in_buffer(buffer: Value) -> Self {
        Self { buffer, row: 0.into() }
    }

    pub fn on_stack(rw: &mut Rewriter, shape: &[i64], scalar: Scalar) -> Self {
        Self::in_buffer(stack_buffer(rw, shape, scalar))
    }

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

/// Builds `then` under a condition. No condition always holds.
fn when(rw: &mut Rewriter, condition: Option<Value>, then: impl FnOnce(&mut Rewriter)) {
    match condition {
        Some(condition) => _ = rw.if_then(condition, then),
        None => then(rw),
    }
}

fn either(
    rw: &mut Rewriter,
    condition: Option<Value>,
    then: impl Fn(&mut Rewriter),
    otherwise: impl Fn(&mut Rewriter),
) {
    let Some(condition) = condition else { return then(rw) };
    rw.if_else(condition, |rw, holds| {
        if holds {
            then(rw)
        } else {
            otherwise(rw)
        }
        Values::new()
    });
}
