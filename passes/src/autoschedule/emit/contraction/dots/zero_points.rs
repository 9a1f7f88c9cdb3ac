//! Makes up for the zero points of narrow factors, with the sums of their rows and columns.

use veclift_ir::dialect::arith::ArithOp;
use veclift_ir::dialect::{CombiningKind, IntPredicate, memref, vector};
use veclift_ir::*;

use super::{Sums, Task, add_parts, bit_cast, for_each_point, half_range, strips, zeros};
use crate::autoschedule::emit::contraction::tile::SumTile;
use crate::autoschedule::plan::contraction::{Dots, RightSource, Side};
use crate::nest::vectorize::{Axis, State, Tile, repeat};
use crate::nest::{Indexing, Stage};

impl Task<'_> {
    /// Sums the packed rows of the left factor, if the right one's zero point needs that, and those
    /// after them if they `are_cleared`.
    pub fn sum_rows(&self, rw: &mut Rewriter, are_cleared: bool) {
        let packed = self.buffers.left.expect("a buffer for the left factor");
        let Some((dots, sums)) = self.plan.dots().zip(packed.sums) else { return };
        let rows = rw.add(self.rows, if are_cleared { self.plan.tile_rows - 1 } else { 0 });
        let rows = rw.min(rows, self.plan.packed_rows());
        let mut extents = self.depth_steps();
        let steps = extents.pop().expect("a loop over the depth");
        let width = dots.lanes * dots.kind.parts();
        let strips = strips(rw, steps, width);
        let running = Sums::on_stack(rw, &[1, dots.lanes], Scalar::I32);
        let indexing = Indexing::new(AffineMap::identity(extents.len() + 2));
        for_each_point(rw, &[rows], &[], &mut |rw, row| {
            let nothing = zeros(rw, dots.lanes, Scalar::I32);
            running.write(rw, nothing, 0.into());
            for_each_point(rw, &extents, row, &mut |rw, outer| {
                for (range, active) in strips {
                    repeat(rw, range, width, &mut State::new(), |rw, step, _| {
                        let axes = [Axis { dim: outer.len(), lanes: width, active }];
                        let point = [outer, &[step]].concat();
                        let tile = Tile::new(point, axes.into_iter().collect());
                        let parts = tile.read(rw, packed.elements, &indexing);
                        let words = bit_cast(rw, parts, Scalar::I32);
                        add_parts(rw, dots, Side::Left, words, running, 0.into());
                    });
                }
            });
            let source = running.read(rw, 0.into(), &[dots.lanes]);
            let acc = rw.number(Number::zero(Scalar::I32));
            let (kind, dims) = (CombiningKind::Add, Shape::from_slice(&[0]));
            let sum =
                rw.value(vector::MultiReduction { source, acc, kind, dims }, Scalar::I32.into());
            let indices = rw.indices(row);
            rw.create(memref::Store { value: sum, memref: sums, indices }, &[]);
        });
    }
}

impl SumTile<'_> {
    /// What a factor's packed parts exceed its values by, all over the tile.
    fn zero_point(&self, rw: &mut Rewriter, dots: Dots, side: Side) -> Value {
        let narrow = dots.factor(side);
        let shift = match (narrow.is_flipped, narrow.is_read_signed) {
            (false, _) => 0,
            (true, false) => half_range(dots.kind),
            (true, true) => -half_range(dots.kind),
        };
        let shift = Number::int(Scalar::I32, shift);
        let shift = rw.splat(&Type::vector(&self.shape(), Scalar::I32), shift);
        let Some((op, value)) = narrow.zero_point else { return shift };
        let stage = self.task.nest.main.computing(rw, value);
        let given = if self.task.plan.rows.iter().any(|&dim| stage.uses(dim)) {
            self.for_rows(rw, &stage)
        } else {
            let tile = self.tile(rw, &self.task.point, false);
            stage.evaluate(rw, &tile, &[])[0]
        };
        let given = rw.broadcast(given, &self.shape());
        let inverse = if op == ArithOp::SubI { ArithOp::AddI } else { ArithOp::SubI };
        rw.arith(inverse, &[shift, given])
    }

    /// A column with the stage's value for each row. Past the block's rows, the last is repeated.
    fn for_rows(&self, rw: &mut Rewriter, stage: &Stage) -> Value {
        let last = rw.sub(self.task.rows, 1);
        let mut elements = Values::new();
        for row in 0..self.rows.height {
            let row = rw.add(self.rows.packed, row);
            let row = rw.min(row, last);
            let row = rw.add(self.task.row_offset, row);
            let tile = Tile::new(self.task.row_point(rw, row), Default::default());
            elements.push(stage.evaluate(rw, &tile, &[])[0]);
        }
        let ty = Type::vector(&[self.rows.height, 1], Scalar::I32);
        rw.value(vector::FromElements { elements }, ty)
    }

    /// Adds to the `running` sums what the zero points make of this block of the depth.
    pub fn apply_zero_points(&self, rw: &mut Rewriter, dots: Dots, running: Sums) {
        let (task, shape) = (self.task, self.shape());
        if let Some(sums) = task.buffers.right.and_then(|packed| packed.sums) {
            let mut left_zero = self.zero_point(rw, dots, Side::Left);
            let mut extents = task.depth_steps();
            if matches!(task.plan.right_source, RightSource::Constant(_)) {
                // These sums span all blocks of the depth, so they count in the first alone.
                extents[0] = task.nest.extents[task.plan.depth[0]];
                let is_first = rw.compare_indices(IntPredicate::Eq, task.depth.start, 0);
                let nothing =
                    rw.splat(&Type::vector(&shape, Scalar::I32), Number::zero(Scalar::I32));
                left_zero = rw.select(is_first, left_zero, nothing);
            }
            let steps = rw.product(extents);
            let steps = rw.index(steps);
            let steps = rw.cast(ArithOp::IndexCast, steps, Scalar::I32);
            let right_zero = self.zero_point(rw, dots, Side::Right);
            let steps = rw.broadcast(steps, &shape);
            let excess = rw.arith(ArithOp::MulI, &[steps, right_zero]);
            let indices = [&self.panel_indices(rw)[..], &[0.into()]].concat();
            let columns = self.read_packed(rw, sums, &indices, 1);
            let columns = rw.arith(ArithOp::SubI, &[columns, excess]);
            subtract_multiple(rw, running, columns, left_zero);
        }
        if let Some(sums) = task.buffers.left.and_then(|packed| packed.sums) {
            let rows = self.read_packed(rw, sums, &[self.rows.packed], 0);
            let right_zero = self.zero_point(rw, dots, Side::Right);
            subtract_multiple(rw, running, rows, right_zero);
        }
    }
}

fn subtract_multiple(rw: &mut Rewriter, running: Sums, terms: Value, times: Value) {
    let shape = Shape::from_slice(rw.ty(terms).shape());
    let multiple = rw.arith(ArithOp::MulI, &[terms, times]);
    let old = running.read(rw, 0.into(), &shape);
    let new = rw.arith(ArithOp::SubI, &[old, multiple]);
    running.write(rw, new, 0.into());
}
