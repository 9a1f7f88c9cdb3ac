//! The innermost loops of a contraction: one tile's steps along the depth.

use veclift_ir::dialect::{CombiningKind, vector};
use veclift_ir::*;

use super::dots::{dot, extend_pairs};
use super::tile::{SumTile, Sums};
use crate::autoschedule::emit::delinearize;
use crate::autoschedule::plan::contraction::factors::plain_operand;
use crate::autoschedule::plan::contraction::{Instruction, RightSource};
use crate::nest::vectorize::{Axis, State, Tile, block_extent, repeat};

impl SumTile<'_> {
    /// The loops over `extents`, inside those that stand at `outer`.
    pub fn depth_loops(&self, rw: &mut Rewriter, sums: Sums, extents: &[Mixed], outer: &[Mixed]) {
        if let Some((cut, _)) = self.totals.filter(|(cut, _)| cut.level == outer.len()) {
            let size = cut.steps;
            return repeat(rw, [0.into(), extents[0]], size, &mut State::new(), |rw, start, _| {
                let length = block_extent(rw, start, extents[0], size.into());
                // Padding spares no carry, so a sum does not depend on the rest of its tile.
                let trips = self.trips_at(rw, outer);
                repeat(rw, [0.into(), trips], 1, &mut State::new(), |rw, _, _| {
                    let taps = self.taps(rw, outer.len(), (start, length));
                    self.depth_loop(rw, sums, taps, &extents[1..], outer);
                });
                self.if_long(rw, None, |rw, totals| {
                    let running = sums.read(rw, 0.into(), &self.shape());
                    let running = if self.kernel.carries_whole {
                        totals.carry_whole(rw, running)
                    } else {
                        totals.carry(rw, running)
                    };
                    sums.write(rw, running, 0.into());
                });
            });
        }
        let steps = extents.iter().map(|extent| extent.in_type()).fold(1, static_product);
        if (0..=self.kernel.straight_steps).contains(&steps) {
            let positions =
                (0..steps).map(|step| [outer, &delinearize(rw, step.into(), extents)].concat());
            let positions: Vec<_> = positions.collect();
            return self.steps(rw, sums, &positions);
        }
        let mut steps = (0.into(), extents[0]);
        if self.totals.is_none_or(|(cut, _)| cut.level < outer.len()) {
            steps = self.taps(rw, outer.len(), steps);
        }
        self.depth_loop(rw, sums, steps, &extents[1..], outer);
    }

    /// Some steps of one loop, around the loops over `inner`.
    fn depth_loop(
        &self,
        rw: &mut Rewriter,
        sums: Sums,
        (start, length): (Mixed, Mixed),
        inner: &[Mixed],
        outer: &[Mixed],
    ) {
        let unroll = if inner.is_empty() { self.kernel.unroll } else { 1 };
        let rest = rw.rem(length, unroll);
        let end = rw.add(start, length);
        let border = rw.sub(end, rest);
        let fetcher = self.task.fetcher.as_ref().filter(|_| unroll > 1);
        let run = fetcher.map(|fetcher| fetcher.start_run(rw, length));
        for (range, unroll) in [([start, border], unroll), ([border, end], 1)] {
            if range[0] == range[1] {
                continue;
            }
            repeat(rw, range, unroll, &mut State::new(), |rw, step, _| {
                let positions: Vec<_> =
                    (0..unroll).map(|more| [outer, &[rw.add(step, more)]].concat()).collect();
                match inner {
                    [] => {
                        if let Some((fetcher, run)) = fetcher.zip(run).filter(|_| unroll > 1) {
                            let steps = rw.sub(step, start);
                            fetcher.fetch(rw, run, steps);
                        }
                        if unroll > 1 && self.task.plan.left_lanes > 1 {
                            self.steps_by_lane(rw, sums, &positions);
                        } else {
                            self.steps(rw, sums, &positions);
                        }
                    }
                    _ => self.depth_loops(rw, sums, inner, &positions[0]),
                }
            });
        }
    }

    /// Adds the products at some positions in the block of the depth.
    fn steps(&self, rw: &mut Rewriter, sums: Sums, positions: &[Vec<Mixed>]) {
        for position in positions {
            let left = self.left(rw, position);
            self.step(rw, sums, position, left);
        }
    }

    /// The same for consecutive positions, of which each row loads a register at a time.
    fn steps_by_lane(&self, rw: &mut Rewriter, sums: Sums, positions: &[Vec<Mixed>]) {
        let (plan, height) = (self.task.plan, self.rows.height);
        for run in positions.chunks(plan.left_lanes as usize) {
            let rows: Values = (0..height).map(|row| self.left_run(rw, row, &run[0])).collect();
            for (lane, position) in (0..).zip(run) {
                let elements =
                    rows.iter().map(|&row| vector::build::extract(rw, row, &[lane])).collect();
                let column = vector::FromElements { elements };
                let column = rw.value(column, Type::vector(&[height], plan.scalar));
                let left = self.as_left(rw, column);
                self.step(rw, sums, position, left);
            }
        }
    }

    fn step(&self, rw: &mut Rewriter, sums: Sums, position: &[Mixed], left: Value) {
        let right = self.right(rw, position);
        let old = sums.read(rw, 0.into(), &self.shape());
        let new = self.multiply_add(rw, left, right, old);
        sums.write(rw, new, 0.into());
    }

    fn multiply_add(&self, rw: &mut Rewriter, lhs: Value, rhs: Value, sums: Value) -> Value {
        let (plan, ty) = (self.task.plan, rw.ty(sums).clone());
        let kind = CombiningKind::Add;
        match plan.instruction {
            Instruction::Dot(dots) => dot(rw, dots, [lhs, rhs], sums),
            Instruction::Fma => {
                rw.value(vector::OuterProduct { lhs, rhs, acc: Some(sums), kind }, ty)
            }
            Instruction::MultiplyThenAdd => {
                let products = rw.value(vector::OuterProduct { lhs, rhs, acc: None, kind }, ty);
                rw.arith(kind.op(plan.scalar), &[sums, products])
            }
        }
    }

    /// The left factor of each row.
    fn left(&self, rw: &mut Rewriter, position: &[Mixed]) -> Value {
        let plan = self.task.plan;
        if let Some(packed) = self.task.buffers.left {
            return self.read_packed(
                rw,
                packed.words,
                &[&[self.rows.packed], position].concat(),
                0,
            );
        }
        let operand = self.task.buffers.left_in_place.expect("a factor that is read in place");
        let is_even = self.rows.points.len() == 1;
        let axes = is_even.then(|| Axis::full(plan.innermost_row(), self.rows.height));
        let read = |row: &Vec<Mixed>| {
            let tile = Tile::new(
                self.task.at_depth(rw, row, position),
                axes.into_iter().filter(|a| a.lanes > 1).collect(),
            );
            tile.read(rw, operand.value, &operand.indexing)
        };
        let elements: Values = self.rows.points.iter().map(read).collect();
        let column = match elements[..] {
            [column] => rw.broadcast(column, &[self.rows.height]),
            _ => rw.value(
                vector::FromElements { elements },
                Type::vector(&[self.rows.height], plan.scalar),
            ),
        };
        self.as_left(rw, column)
    }

    /// An element for each row, as the instruction takes it. Words are spread over the whole tile.
    fn as_left(&self, rw: &mut Rewriter, source: Value) -> Value {
        if self.task.plan.dots().is_none() {
            return source;
        }
        let ty = Type::vector(&[self.rows.height, 1], Scalar::I32);
        let words = rw.value(vector::ShapeCast { source }, ty);
        rw.broadcast(words, &self.shape())
    }

    /// The left factor of one row, in a register of steps from `position`.
    fn left_run(&self, rw: &mut Rewriter, row: i64, position: &[Mixed]) -> Value {
        let plan = self.task.plan;
        if let Some(packed) = self.task.buffers.left {
            let indices = [&[rw.add(self.rows.packed, row)], position].concat();
            let along_depth = AffineMap::minor_identity(indices.len(), 1);
            return rw.read(packed.words, &indices, along_depth, &[plan.left_lanes]);
        }
        let operand = self.task.buffers.left_in_place.expect("a factor that is read in place");
        let point = self.rows.point_of(rw, plan, row);
        let axis = Axis::full(plan.depth[plan.depth.len() - 1], plan.left_lanes);
        let point = self.task.at_depth(rw, &point, position);
        Tile::new(point, [axis].into_iter().collect()).read(rw, operand.value, &operand.indexing)
    }

    /// The right factor of each column.
    fn right(&self, rw: &mut Rewriter, position: &[Mixed]) -> Value {
        let (task, plan) = (self.task, self.task.plan);
        if matches!(plan.right_source, RightSource::Constant(_)) && !plan.right.ops.is_empty() {
            return task.widened(rw, self.columns.panel, position, self.columns.lanes);
        }
        let Some(packed) = task.buffers.right else {
            let operand = plain_operand(&plan.right).expect("a factor that is read in place");
            let point = self.task.at_depth(rw, &task.point, position);
            return self.tile(rw, &point, false).read(rw, operand.value, &operand.indexing);
        };
        let indices = match plan.slab() {
            Some(slab) => task.slab_indices(rw, slab, self.columns.panel, position),
            None => self.right_indices(rw, position),
        };
        if let Some(dots) = plan.dots().filter(|_| rw.scalar(packed.words) == Scalar::I8) {
            let along_columns = AffineMap::minor_identity(indices.len(), 1);
            let bytes = rw.read(packed.words, &indices, along_columns, &[2 * self.shape()[1]]);
            let words = extend_pairs(rw, dots, bytes);
            return rw.broadcast(words, &self.shape());
        }
        self.read_packed(rw, packed.words, &indices, 1)
    }

    fn right_indices(&self, rw: &mut Rewriter, position: &[Mixed]) -> Vec<Mixed> {
        let panel = self.columns.panel;
        match &self.task.plan.right_source {
            RightSource::Constant(weights) => {
                self.task.table_indices(rw, &weights.tables[0], panel, position)
            }
            _ => [&[panel], position, &[0.into()]].concat(),
        }
    }

    /// The indices of the packed right factor that come before those of the depth.
    pub fn panel_indices(&self, rw: &mut Rewriter) -> Vec<Mixed> {
        let start = vec![0.into(); self.task.plan.depth.len()];
        let mut indices = self.right_indices(rw, &start);
        indices.truncate(indices.len() - start.len() - 1);
        indices
    }

    /// A packed factor along one axis of the tile. Words are spread over the whole tile.
    pub fn read_packed(
        &self,
        rw: &mut Rewriter,
        buffer: Value,
        indices: &[Mixed],
        axis: usize,
    ) -> Value {
        let (rank, shape) = (indices.len(), self.shape());
        let along = AffineExpr::dim(if axis == 0 { 0 } else { rank - 1 });
        if self.task.plan.dots().is_none() {
            return rw.read(buffer, indices, AffineMap::new(rank, 0, [along]), &shape[axis..=axis]);
        }
        let results = [0, 1].map(|other| if other == axis { along.clone() } else { 0.into() });
        rw.read(buffer, indices, AffineMap::new(rank, 0, results), &shape)
    }
}
