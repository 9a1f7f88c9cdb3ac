//! Makes the words of the right factor's panels. With bytes, for steps `a` to `d` and each column:
//!
//! ```text
//! a0 a1 ..
//! b0 b1 ..    =>    a0 b0 c0 d0  a1 b1 c1 d1  ..
//! c0 c1 ..
//! d0 d1 ..
//! ```

use veclift_ir::dialect::{IntPredicate, vector};
use veclift_ir::*;

use super::{Sums, Task, add_parts, bit_cast, for_each_point, strips, zeros};
use crate::autoschedule::plan::contraction::{Dots, Side};
use crate::nest::vectorize::{Axis, State, Tile, repeat};
use crate::nest::{Indexing, Stage};

impl Task<'_> {
    /// Fills some `panels` with words, and sums their columns. The parts come from the block of the
    /// `factor`, or else from the panels themselves.
    pub fn interleave_panels(
        &self,
        rw: &mut Rewriter,
        dots: Dots,
        panels: [Mixed; 2],
        factor: Option<&Stage>,
    ) {
        let packed = self.buffers.right.expect("a buffer for the right factor");
        let sums = packed.sums.map(Sums::in_buffer);
        let extents = self.depth_words(rw);
        let along_row = AffineMap::minor_identity(extents.len() + 2, 1);
        let fill = |rw: &mut Rewriter, panel: Mixed, position: &[Mixed]| {
            let rows = self.rows_of_word(rw, dots, panel, position, factor);
            let words = interleave_rows(rw, &rows);
            let indices = [&[panel], position, &[0.into()]].concat();
            rw.write(words, packed.words, &indices, along_row.clone());
            if let Some(sums) = sums {
                add_parts(rw, dots, Side::Right, words, sums, panel);
            }
        };
        let clear = |rw: &mut Rewriter, panel: Mixed| {
            if let Some(sums) = sums {
                let nothing = zeros(rw, self.plan.tile_columns, Scalar::I32);
                sums.write(rw, nothing, panel);
            }
        };
        if factor.is_some() {
            // The factor is read in the order in which it lies.
            repeat(rw, panels, 1, &mut State::new(), |rw, panel, _| clear(rw, panel));
            for_each_point(rw, &extents, &[], &mut |rw, position| {
                repeat(rw, panels, 1, &mut State::new(), |rw, panel, _| fill(rw, panel, position));
            });
        } else {
            repeat(rw, panels, 1, &mut State::new(), |rw, panel, _| {
                clear(rw, panel);
                for_each_point(rw, &extents, &[], &mut |rw, position| fill(rw, panel, position));
            });
        }
    }

    /// Fills the first `panels` from the block of a `factor` that lies along the depth, and sums
    /// their columns.
    pub fn transpose_panels(&self, rw: &mut Rewriter, dots: Dots, panels: Mixed, factor: &Stage) {
        let packed = self.buffers.right.expect("a buffer for the right factor");
        let width = self.plan.tile_columns;
        let mut outer = self.depth_steps();
        let steps = outer.pop().expect("a loop over the depth");
        let length = dots.lanes * dots.kind.parts();
        let strips = strips(rw, steps, length);
        let words = self.depth_words(rw);
        repeat(rw, [0.into(), panels], 1, &mut State::new(), |rw, panel, _| {
            repeat(rw, [0.into(), width.into()], dots.lanes, &mut State::new(), |rw, column, _| {
                for_each_point(rw, &outer, &[panel], &mut |rw, outer| {
                    for (range, active) in strips {
                        repeat(rw, range, length, &mut State::new(), |rw, step, _| {
                            let corner = [outer, &[step, column]].concat();
                            self.transpose_square(rw, dots, factor, &corner, active);
                        });
                    }
                });
            });
            let Some(sums) = packed.sums.map(Sums::in_buffer) else { return };
            let nothing = zeros(rw, width, Scalar::I32);
            sums.write(rw, nothing, panel);
            for_each_point(rw, &words, &[panel], &mut |rw, point| {
                let row = read_row(rw, packed.words, point, width);
                add_parts(rw, dots, Side::Right, row, sums, panel);
            });
        });
    }

    /// A register of columns by a register of steps, unless fewer are `active`. Its `corner` is
    /// `[panel, depth.., column]`.
    fn transpose_square(
        &self,
        rw: &mut Rewriter,
        dots: Dots,
        factor: &Stage,
        corner: &[Mixed],
        active: Option<Mixed>,
    ) {
        let (plan, parts) = (self.plan, dots.kind.parts());
        let (grouped, column) = (corner.len() - 2, corner.len() - 1);
        let mut source = self.panel_tile(rw, corner[0], &corner[1..column], dots.lanes);
        source.point[plan.column] = rw.add(source.point[plan.column], corner[column]);
        source.axes.push(Axis { dim: plan.depth[grouped - 1], lanes: dots.lanes * parts, active });
        let values = factor.evaluate(rw, &source, &[])[0];
        let mut values = source.spread(rw, values);
        if let Some(mask) = source.mask(rw, |_| true) {
            let nothing = rw.splat(&source.ty(dots.kind.part()), Number::zero(dots.kind.part()));
            values = rw.select(mask, values, nothing);
        }
        let words = bit_cast(rw, values, Scalar::I32);

        let mut dest = Tile::new(corner.to_vec(), Default::default());
        dest.point[grouped] = rw.div(corner[grouped], parts);
        let active = active.map(|steps| rw.div_ceil(steps, parts));
        dest.axes.extend([
            Axis::full(column, dots.lanes),
            Axis { dim: grouped, lanes: dots.lanes, active },
        ]);
        let packed = self.buffers.right.expect("a buffer for the right factor");
        dest.write(rw, words, packed.words, &Indexing::new(AffineMap::identity(corner.len())));
    }

    /// The first columns of a panel, at a position in the block of the right factor.
    fn panel_tile(&self, rw: &mut Rewriter, panel: Mixed, position: &[Mixed], lanes: i64) -> Tile {
        let plan = self.plan;
        let mut tile = Tile::origin(self.nest.extents.len());
        plan.depth.iter().zip(position).for_each(|(&dim, &step)| tile.point[dim] = step);
        tile.point[plan.column] = rw.mul(panel, plan.tile_columns);
        tile.axes.push(Axis::full(plan.column, lanes));
        tile
    }

    /// The steps of a panel that go into the words at `position`. Past the end of the depth they are
    /// zeros, so the left factor's words may end in anything.
    fn rows_of_word(
        &self,
        rw: &mut Rewriter,
        dots: Dots,
        panel: Mixed,
        position: &[Mixed],
        factor: Option<&Stage>,
    ) -> Values {
        let (parts, innermost) = (dots.kind.parts(), position.len() - 1);
        let steps = self.depth_steps()[innermost];
        // Blocks of the depth are cut between words.
        let extent = rw.known(self.nest.extents[self.plan.depth[innermost]]);
        let is_whole = extent.is_some_and(|extent| extent % parts == 0);
        let first = rw.mul(position[innermost], parts);
        let mut position = position.to_vec();
        let mut rows = Values::new();
        for part in 0..parts {
            let step = rw.add(first, part);
            if part == 0 || is_whole {
                position[innermost] = step;
                rows.push(self.panel_row(rw, panel, &position, factor));
                continue;
            }
            let last = rw.sub(steps, 1);
            position[innermost] = rw.min(step, last);
            let row = self.panel_row(rw, panel, &position, factor);
            let exists = rw.compare_indices(IntPredicate::Slt, step, steps);
            let nothing = zeros(rw, self.plan.tile_columns, dots.kind.part());
            rows.push(rw.select(exists, row, nothing));
        }
        rows
    }

    fn panel_row(
        &self,
        rw: &mut Rewriter,
        panel: Mixed,
        position: &[Mixed],
        factor: Option<&Stage>,
    ) -> Value {
        let width = self.plan.tile_columns;
        let Some(factor) = factor else {
            let packed = self.buffers.right.expect("a buffer for the right factor");
            return read_row(rw, packed.elements, &[&[panel], position].concat(), width);
        };
        let tile = self.panel_tile(rw, panel, position, width);
        let row = factor.evaluate(rw, &tile, &[])[0];
        tile.spread(rw, row)
    }
}

/// A word for each column of two rows of `i16`s, or of four rows of bytes.
fn interleave_rows(rw: &mut Rewriter, rows: &[Value]) -> Value {
    if let [even, odd] = *rows {
        let pairs = interleave(rw, even, odd);
        return bit_cast(rw, pairs, Scalar::I32);
    }
    // Bytes move cheaply only within 16 of them. So whole words go first, into squares of four
    // rows and four columns, and then each square is transposed.
    let words: Values = rows.iter().map(|&row| bit_cast(rw, row, Scalar::I32)).collect();
    let even = interleave(rw, words[0], words[2]);
    let odd = interleave(rw, words[1], words[3]);
    let squares = interleave(rw, even, odd);
    let squares = bit_cast(rw, squares, Scalar::I8);
    let ty = rw.ty(squares).clone();
    let picks = (0..ty.shape()[0]).map(|at| at / 16 * 16 + at % 4 * 4 + at / 4 % 4).collect();
    let quads = rw.value(vector::Shuffle { first: squares, second: squares, picks }, ty);
    bit_cast(rw, quads, Scalar::I32)
}

fn interleave(rw: &mut Rewriter, even: Value, odd: Value) -> Value {
    let ty = Type::vector(&[2 * rw.ty(even).shape()[0]], rw.scalar(even));
    rw.value(vector::Interleave { even, odd }, ty)
}

fn read_row(rw: &mut Rewriter, buffer: Value, row: &[Mixed], lanes: i64) -> Value {
    let indices = [row, &[0.into()]].concat();
    rw.read(buffer, &indices, AffineMap::minor_identity(indices.len(), 1), &[lanes])
}
