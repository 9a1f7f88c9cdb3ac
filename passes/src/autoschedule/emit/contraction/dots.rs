//! What a contraction of narrow integers adds to packing and to a tile: words of several steps of
//! the depth, and the sums that make up for zero points.

use veclift_ir::dialect::arith::{Arith, ArithOp};
use veclift_ir::dialect::{CombiningKind, DotKind, IntPredicate, memref, veclift, vector};
use veclift_ir::*;

use super::pack::Packed;
use super::task::Task;
use super::tile::{SumTile, Sums};
use crate::autoschedule::plan::contraction::{Contraction, Dots, RightSource, Side};
use crate::build::collapse;
use crate::nest::vectorize::{Axis, State, Tile, repeat};
use crate::nest::{Indexing, Nest, Stage};

/// The stage that computes a narrow `factor`, with what makes it a part of a word.
pub fn as_parts(rw: &mut Rewriter, nest: &Nest, factor: &Stage, dots: Dots, side: Side) -> Stage {
    let (narrow, part) = (dots.factor(side), dots.kind.part());
    let sum = rw.defining_op(nest.main.yields[0]).expect("a contraction's sum");
    let mut stage = factor.clone();
    let mut append = |rw: &mut Rewriter, op: ArithOp, operand: Option<Value>| {
        let args: Values = stage.yields.iter().copied().chain(operand).collect();
        let arith = Arith::new(op, &args);
        let op = rw.at(Cursor::Before(sum), |rw| rw.create(arith, &[part.into()]));
        stage.ops.push(op);
        stage.yields[0] = rw.results(op)[0];
    };
    if rw.scalar(narrow.value).bits() < part.bits() {
        append(rw, narrow.extension, None);
    }
    if narrow.is_flipped {
        let top_bit = rw.number(Number::int(part, -half_range(dots.kind)));
        append(rw, ArithOp::XorI, Some(top_bit));
    }
    stage
}

pub fn half_range(kind: DotKind) -> i64 {
    1 << (kind.part().bits() - 1)
}

/// `acc` plus the products of the left and the right factor's words.
pub fn dot(rw: &mut Rewriter, dots: Dots, factors: [Value; 2], acc: Value) -> Value {
    let [lhs, rhs] = dots.operands(factors);
    let ty = rw.ty(acc).clone();
    rw.value(veclift::Dot { lhs, rhs, acc, kind: dots.kind }, ty)
}

/// Adds the parts of one factor's words to the vector at the start of `row` in `sums`.
fn add_parts(rw: &mut Rewriter, dots: Dots, side: Side, words: Value, sums: Sums, row: Mixed) {
    let ty = rw.ty(words).clone();
    let ones = rw.splat(&ty, Number::int(Scalar::I32, dots.kind.ones().into()));
    let old = sums.read(rw, row, ty.shape());
    let new = dot(rw, dots, if side == Side::Left { [words, ones] } else { [ones, words] }, old);
    sums.write(rw, new, row);
}

impl Packed {
    /// The dimensions of the depth follow the first, and the last of them runs within words.
    pub fn of_words(
        rw: &mut Rewriter,
        plan: &Contraction,
        dots: Dots,
        side: Side,
        sizes: &[Mixed],
    ) -> Self {
        let grouped = plan.depth.len();
        let mut word_sizes = sizes.to_vec();
        let mut element_sizes = sizes.to_vec();
        word_sizes[grouped] = rw.div_ceil(sizes[grouped], dots.kind.parts());
        element_sizes[grouped] = rw.mul(word_sizes[grouped], dots.kind.parts());
        // The allocation multiplies the sizes, since it fails where their product would wrap.
        let bytes = rw.alloc(&[&word_sizes[..], &[4.into()]].concat(), Scalar::I8.into());
        let source = collapse(rw, bytes, vec![(0..=sizes.len()).collect()]);
        let byte_shift = rw.index(0);
        let mut view = |sizes: &[Mixed], scalar: Scalar| {
            let shape: Shape = sizes.iter().map(|size| size.in_type()).collect();
            let sizes = sizes.iter().filter_map(|size| size.as_value()).collect();
            rw.value(memref::View { source, byte_shift, sizes }, Type::memref(&shape, scalar))
        };
        let elements = view(&element_sizes, dots.kind.part());
        let words = view(&word_sizes, Scalar::I32);
        let sum_sizes = [&sizes[..1], &sizes[grouped + 1..]].concat();
        let sums = dots.needs_sums(side).then(|| rw.alloc(&sum_sizes, Scalar::I32.into()));
        Self { elements, words, sums }
    }
}

impl Task<'_> {
    /// The extents of the block's depth, in steps.
    pub fn depth_steps(&self) -> Vec<Mixed> {
        let mut extents: Vec<_> =
            self.plan.depth.iter().map(|&dim| self.nest.extents[dim]).collect();
        extents[0] = self.depth.extent;
        extents
    }

    /// Turns the rows of each panel into rows of words, in place, and sums its columns. The last
    /// words of a depth are filled with zeros, so those of the left factor may end in anything.
    pub fn interleave_panels(&self, rw: &mut Rewriter, dots: Dots) {
        let packed = self.buffers.right.expect("a buffer for the right factor");
        let (width, parts) = (self.plan.tile_columns, dots.kind.parts());
        let mut extents = self.depth_steps();
        let steps = extents.pop().expect("a loop over the depth");
        extents.push(rw.div_ceil(steps, parts));
        let is_whole = rw.known(steps).is_some_and(|steps| steps % parts == 0);
        let along_row = AffineMap::minor_identity(extents.len() + 2, 1);
        let panels = rw.div_ceil(self.columns, width);
        for_each_point(rw, &[panels], &[], &mut |rw, panel| {
            let sums = packed.sums.map(Sums::in_buffer);
            if let Some(sums) = sums {
                let nothing = zeros(rw, width, Scalar::I32);
                sums.write(rw, nothing, panel[0]);
            }
            for_each_point(rw, &extents, panel, &mut |rw, point| {
                let (&word, outer) = point.split_last().expect("a loop over the depth");
                let at = |row: Mixed| [outer, &[row, 0.into()]].concat();
                let first = rw.mul(word, parts);
                let mut rows = Values::new();
                for part in 0..parts {
                    let step = rw.add(first, part);
                    let mut row = rw.read(packed.elements, &at(step), along_row.clone(), &[width]);
                    if part > 0 && !is_whole {
                        let exists = rw.compare_indices(IntPredicate::Slt, step, steps);
                        let nothing = zeros(rw, width, dots.kind.part());
                        row = rw.select(exists, row, nothing);
                    }
                    rows.push(row);
                }
                let words = interleave_rows(rw, &rows);
                rw.write(words, packed.words, &at(word), along_row.clone());
                if let Some(sums) = sums {
                    add_parts(rw, dots, Side::Right, words, sums, panel[0]);
                }
            });
        });
    }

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
        let rest = rw.rem(steps, width);
        let border = rw.sub(steps, rest);
        let running = Sums::on_stack(rw, &[1, dots.lanes], Scalar::I32);
        let indexing = Indexing::new(AffineMap::identity(extents.len() + 2));
        for_each_point(rw, &[rows], &[], &mut |rw, row| {
            let nothing = zeros(rw, dots.lanes, Scalar::I32);
            running.write(rw, nothing, 0.into());
            for_each_point(rw, &extents, row, &mut |rw, outer| {
                for (range, active) in [([0.into(), border], None), ([border, steps], Some(rest))] {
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

    /// What a factor's packed parts exceed its values by.
    fn zero_point(&self, rw: &mut Rewriter, dots: Dots, side: Side) -> Value {
        let narrow = dots.factor(side);
        let shift = match (narrow.is_flipped, narrow.is_read_signed) {
            (false, _) => 0,
            (true, false) => half_range(dots.kind),
            (true, true) => -half_range(dots.kind),
        };
        let shift = rw.number(Number::int(Scalar::I32, shift));
        let Some((op, value)) = narrow.zero_point else { return shift };
        let stage = self.nest.main.computing(rw, value);
        let given = stage.evaluate(rw, &Tile::origin(self.nest.extents.len()), &[])[0];
        let inverse = if op == ArithOp::SubI { ArithOp::AddI } else { ArithOp::SubI };
        rw.arith(inverse, &[shift, given])
    }
}

impl SumTile<'_> {
    /// Adds to the `running` sums what the zero points make of this block of the depth.
    pub fn apply_zero_points(&self, rw: &mut Rewriter, dots: Dots, running: Sums) {
        let (task, shape) = (self.task, self.shape());
        if let Some(sums) = task.buffers.right.and_then(|packed| packed.sums) {
            let mut left_zero = task.zero_point(rw, dots, Side::Left);
            let mut extents = task.depth_steps();
            if matches!(task.plan.right_source, RightSource::Constant(_)) {
                // These sums span all blocks of the depth, so they count in the first alone.
                extents[0] = task.nest.extents[task.plan.depth[0]];
                let is_first = rw.compare_indices(IntPredicate::Eq, task.depth.start, 0);
                let nothing = rw.number(Number::zero(Scalar::I32));
                left_zero = rw.select(is_first, left_zero, nothing);
            }
            let steps = rw.product(extents);
            let steps = rw.index(steps);
            let steps = rw.cast(ArithOp::IndexCast, steps, Scalar::I32);
            let right_zero = task.zero_point(rw, dots, Side::Right);
            let excess = rw.arith(ArithOp::MulI, &[steps, right_zero]);
            let excess = rw.broadcast(excess, &shape);
            let indices = [&self.panel_indices(rw)[..], &[0.into()]].concat();
            let columns = self.read_packed(rw, sums, &indices, 1);
            let columns = rw.arith(ArithOp::SubI, &[columns, excess]);
            subtract_multiple(rw, running, columns, left_zero);
        }
        if let Some(sums) = task.buffers.left.and_then(|packed| packed.sums) {
            let rows = self.read_packed(rw, sums, &[self.rows.packed], 0);
            let right_zero = task.zero_point(rw, dots, Side::Right);
            subtract_multiple(rw, running, rows, right_zero);
        }
    }
}

fn subtract_multiple(rw: &mut Rewriter, running: Sums, terms: Value, times: Value) {
    let shape = Shape::from_slice(rw.ty(terms).shape());
    let times = rw.broadcast(times, &shape);
    let multiple = rw.arith(ArithOp::MulI, &[terms, times]);
    let old = running.read(rw, 0.into(), &shape);
    let new = rw.arith(ArithOp::SubI, &[old, multiple]);
    running.write(rw, new, 0.into());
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

fn bit_cast(rw: &mut Rewriter, source: Value, to: Scalar) -> Value {
    let bytes = rw.ty(source).shape()[0] * rw.scalar(source).bytes() as i64;
    rw.value(vector::BitCast { source }, Type::vector(&[bytes / to.bytes() as i64], to))
}

fn zeros(rw: &mut Rewriter, lanes: i64, scalar: Scalar) -> Value {
    rw.splat(&Type::vector(&[lanes], scalar), Number::zero(scalar))
}

/// Loops over `extents`, inside those that stand at `outer`.
fn for_each_point(
    rw: &mut Rewriter,
    extents: &[Mixed],
    outer: &[Mixed],
    body: &mut dyn FnMut(&mut Rewriter, &[Mixed]),
) {
    let Some((&extent, inner)) = extents.split_first() else { return body(rw, outer) };
    repeat(rw, [0.into(), extent], 1, &mut State::new(), |rw, step, _| {
        for_each_point(rw, inner, &[outer, &[step]].concat(), body);
    });
}
