//! Keeps the error of a long sum of floats from growing with its length.
//!
//! Each addition rounds at the size of the running sum, and equal terms all round the same way. So
//! after a block of steps the running sum is carried over into a total. What that addition rounds
//! away stays behind to start the next block, as in Kahan's summation, and only the error within a
//! block remains: under 6e-6 of an `f32` sum of terms of one sign.
//!
//! ```text
//! if long: total = 0
//! for each block:
//!   for each step: running += term
//!   if long: total, running = total + running, what that lost
//! if long: running += total
//! ```

use veclift_ir::dialect::arith::ArithOp;
use veclift_ir::dialect::{CombiningKind, FloatPredicate, IntPredicate, vector};
use veclift_ir::{AffineMap, Mixed, Number, Rewriter, Scalar, Type, Value};

use super::{Axis, State, Tile, repeat, stack_buffer};
use crate::nest::Indexing;
use crate::numbers::{div_ceil, gcd};

/// The most additions to a running sum between two carries.
pub const BLOCK_STEPS: i64 = 256;

/// The most lanes of a tile that are carried at a time.
const PIECE_LANES: i64 = 16;

/// A sum that may be long enough to need blocks.
#[derive(Clone, Copy)]
pub struct LongSum {
    /// Whether it is, unless that is certain.
    condition: Option<Value>,
}

impl LongSum {
    /// A sum of this many `steps`, which is long past `limit`. A static number is past it.
    pub fn new(rw: &mut Rewriter, steps: Mixed, limit: i64) -> Self {
        let steps = rw.folded(steps).as_value();
        Self { condition: steps.map(|steps| rw.compare_indices(IntPredicate::Sgt, steps, limit)) }
    }

    /// The same sum, where `condition` holds too.
    pub fn and(self, rw: &mut Rewriter, condition: Option<Value>) -> Self {
        Self { condition: rw.all(self.condition.into_iter().chain(condition)) }
    }

    /// `size` if the sum is long, and else 0.
    pub fn or_zero(self, rw: &mut Rewriter, size: Mixed) -> Mixed {
        let Some(condition) = self.condition else { return size };
        let [size, zero] = [size, 0.into()].map(|choice| rw.index(choice));
        rw.select(condition, size, zero).into()
    }

    /// Builds what only a long sum does.
    pub fn then(self, rw: &mut Rewriter, build: impl FnOnce(&mut Rewriter)) {
        match self.condition {
            Some(condition) => _ = rw.if_then(condition, build),
            None => build(rw),
        }
    }
}

/// The loop of a sum that goes block by block.
#[derive(Clone, Copy)]
pub struct Cut {
    /// Counted from the outermost loop of the sum.
    pub level: usize,
    /// How many of its steps make a block.
    pub steps: i64,
}

impl Cut {
    /// For loops that take these numbers of steps, outermost first.
    pub fn of(steps: &[Mixed]) -> Self {
        let mut cut = Self { level: steps.len() - 1, steps: BLOCK_STEPS };
        while cut.level > 0
            && let Mixed::Static(inner @ 1..) = steps[cut.level]
            && inner <= cut.steps
        {
            cut = Self { level: cut.level - 1, steps: cut.steps / inner };
        }
        cut
    }
}

/// The totals of a tile of running sums: a scalar, or a vector.
///
/// They stay in memory and are updated piece by piece in a loop, so that a short sum pays for them
/// neither in registers nor in code.
#[derive(Clone, Copy)]
pub struct Totals {
    buffer: Value,
    first_row: Mixed,
    /// Where the running sums wait meanwhile.
    staging: Value,
    rows: i64,
    lanes: i64,
    piece: i64,
}

impl Totals {
    /// For a tile of `shape`, on the stack or from some row of a buffer.
    pub fn new(
        rw: &mut Rewriter,
        shape: &[i64],
        scalar: Scalar,
        place: Option<(Value, Mixed)>,
    ) -> Self {
        let lanes = shape.last().copied().unwrap_or(1);
        let rows = shape.iter().product::<i64>() / lanes;
        // Whole pieces must fit the rows of a given buffer.
        let most =
            place.map_or(PIECE_LANES, |(buffer, _)| gcd(PIECE_LANES, rw.ty(buffer).shape()[1]));
        let piece = lanes.min(most);
        let padded = [rows, div_ceil(lanes, piece) * piece];
        let staging = stack_buffer(rw, &padded, scalar);
        let (buffer, first_row) =
            place.unwrap_or_else(|| (stack_buffer(rw, &padded, scalar), 0.into()));
        Self { buffer, first_row, staging, rows, lanes, piece }
    }

    pub fn clear(&self, rw: &mut Rewriter) {
        self.for_each_piece(rw, |rw, piece| {
            let nothing = empty_sum(rw, &piece.ty(rw.scalar(self.buffer)));
            piece.write(rw, nothing, self.buffer, &from_row(self.first_row));
            if self.lanes % self.piece != 0 {
                // Nothing else writes the lanes that fill the last piece.
                piece.write(rw, nothing, self.staging, &from_row(0.into()));
            }
        });
    }

    /// Takes in the running sums, and returns what they go on from.
    pub fn carry(&self, rw: &mut Rewriter, running: Value) -> Value {
        self.update(rw, running, carry)
    }

    /// The same for a 2-D tile that stays in its registers, at the price of code for each.
    pub fn carry_whole(&self, rw: &mut Rewriter, running: Value) -> Value {
        let axes = [Axis::full(0, self.rows), Axis::full(1, self.lanes)].into_iter().collect();
        let (whole, kept) = (Tile::new(vec![0.into(); 2], axes), from_row(self.first_row));
        let total = whole.read(rw, self.buffer, &kept);
        let (total, running) = carry(rw, total, running);
        whole.write(rw, total, self.buffer, &kept);
        running
    }

    /// The whole sums.
    pub fn finish(&self, rw: &mut Rewriter, running: Value) -> Value {
        self.update(rw, running, |rw, total, running| {
            (total, rw.arith(ArithOp::AddF, &[total, running]))
        })
    }

    /// Replaces the totals and the running sums with what `change` makes of them.
    fn update(
        &self,
        rw: &mut Rewriter,
        running: Value,
        change: fn(&mut Rewriter, Value, Value) -> (Value, Value),
    ) -> Value {
        let ty = rw.ty(running).clone();
        if ty.rank() > 2 {
            let flat = Type::vector(&[self.rows, self.lanes], rw.scalar(running));
            let rows = rw.value(vector::ShapeCast { source: running }, flat);
            let source = self.update(rw, rows, change);
            return rw.value(vector::ShapeCast { source }, ty);
        }
        let shape = ty.shape();
        let mut whole = Tile::origin(2);
        whole.axes =
            (2 - shape.len()..2).zip(shape).map(|(dim, &lanes)| Axis::full(dim, lanes)).collect();
        let staged = from_row(0.into());
        let kept = from_row(self.first_row);
        whole.write(rw, running, self.staging, &staged);
        self.for_each_piece(rw, |rw, piece| {
            let total = piece.read(rw, self.buffer, &kept);
            let running = piece.read(rw, self.staging, &staged);
            let (total, running) = change(rw, total, running);
            piece.write(rw, total, self.buffer, &kept);
            piece.write(rw, running, self.staging, &staged);
        });
        whole.read(rw, self.staging, &staged)
    }

    fn for_each_piece(&self, rw: &mut Rewriter, body: impl FnOnce(&mut Rewriter, &Tile)) {
        let width = self.piece;
        repeat(rw, [0.into(), self.rows.into()], 1, &mut State::new(), |rw, row, state| {
            repeat(rw, [0.into(), self.lanes.into()], width, state, |rw, lane, _| {
                let axes = [Axis::full(1, width)].into_iter().collect();
                body(rw, &Tile::new(vec![row, lane], axes));
            });
        });
    }
}

fn from_row(row: Mixed) -> Indexing {
    Indexing { map: AffineMap::identity(2), origin: vec![row, 0.into()] }
}

/// The sum of nothing, which leaves a zero's sign alone.
pub fn empty_sum(rw: &mut Rewriter, ty: &Type) -> Value {
    let scalar = ty.scalar().expect("a sum of numbers");
    rw.splat(ty, CombiningKind::Add.neutral(scalar))
}

/// Moves `running` into `total`. Returns the new total, and the part that it cannot hold.
pub fn carry(rw: &mut Rewriter, total: Value, running: Value) -> (Value, Value) {
    let ty = rw.ty(total).clone();
    let sum = rw.arith(ArithOp::AddF, &[total, running]);
    let added = rw.arith(ArithOp::SubF, &[sum, total]);
    let lost = rw.arith(ArithOp::SubF, &[running, added]);
    // Beside an infinite sum the difference is a NaN or the opposite infinity.
    let size = rw.arith(ArithOp::AbsF, &[lost]);
    let infinity = rw.splat(&ty, Number::float(rw.scalar(total), f64::INFINITY));
    let is_finite = rw.arith(ArithOp::CmpF(FloatPredicate::Olt), &[size, infinity]);
    let nothing = empty_sum(rw, &ty);
    (sum, rw.select(is_finite, lost, nothing))
}
