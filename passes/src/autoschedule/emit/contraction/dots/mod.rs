//! Factors of narrow integers, which are packed into words of several steps of the depth.

mod panels;
mod zero_points;

use veclift_ir::dialect::arith::{Arith, ArithOp};
use veclift_ir::dialect::{DotKind, memref, veclift, vector};
use veclift_ir::*;

use super::pack::Packed;
use super::task::Task;
use super::tile::Sums;
use crate::autoschedule::plan::contraction::{Contraction, Dots, Side};
use crate::build::{collapse, sizes_of};
use crate::nest::vectorize::{State, repeat};
use crate::nest::{Nest, Stage};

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

/// The right factor's words, from two bytes for each.
pub fn extend_pairs(rw: &mut Rewriter, dots: Dots, bytes: Value) -> Value {
    let parts = rw.cast(dots.right.extension, bytes, Scalar::I16);
    bit_cast(rw, parts, Scalar::I32)
}

/// Adds the parts of one factor's words to the vector at the start of `row` in `sums`.
fn add_parts(rw: &mut Rewriter, dots: Dots, side: Side, words: Value, sums: Sums, row: Mixed) {
    let ty = rw.ty(words).clone();
    let ones = rw.splat(&ty, Number::int(Scalar::I32, dots.kind.ones().into()));
    let old = sums.read(rw, row, ty.shape());
    let new = dot(rw, dots, if side == Side::Left { [words, ones] } else { [ones, words] }, old);
    sums.write(rw, new, row);
}

/// A dense buffer of `bytes`, with other sizes and elements.
fn view(rw: &mut Rewriter, bytes: Value, sizes: &[Mixed], scalar: Scalar) -> Value {
    let source = collapse(rw, bytes, vec![(0..rw.ty(bytes).rank()).collect()]);
    let byte_shift = rw.index(0);
    let shape: Shape = sizes.iter().map(|size| size.in_type()).collect();
    let sizes = sizes.iter().filter_map(|size| size.as_value()).collect();
    rw.value(memref::View { source, byte_shift, sizes }, Type::memref(&shape, scalar))
}

/// The same `bytes`, with a last dimension that counts words.
pub fn as_words(rw: &mut Rewriter, bytes: Value, dots: Dots) -> Value {
    let mut sizes = sizes_of(rw, bytes);
    let last = sizes.last_mut().expect("a dimension along the depth");
    *last = rw.div(*last, dots.kind.parts());
    view(rw, bytes, &sizes, Scalar::I32)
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
        let elements = view(rw, bytes, &element_sizes, dots.kind.part());
        let words = view(rw, bytes, &word_sizes, Scalar::I32);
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

    /// The same with the innermost in words.
    pub fn depth_words(&self, rw: &mut Rewriter) -> Vec<Mixed> {
        let mut extents = self.depth_steps();
        let innermost = extents.last_mut().expect("a loop over the depth");
        *innermost = rw.div_ceil(*innermost, self.plan.steps_per_word());
        extents
    }
}

fn bit_cast(rw: &mut Rewriter, source: Value, to: Scalar) -> Value {
    let mut shape = Shape::from_slice(rw.ty(source).shape());
    let lanes = shape.last_mut().expect("a vector");
    *lanes = *lanes * rw.scalar(source).bytes() as i64 / to.bytes() as i64;
    rw.value(vector::BitCast { source }, Type::vector(&shape, to))
}

/// The range of the `steps` that fill strips of `width`, and that of the rest with their number.
fn strips(rw: &mut Rewriter, steps: Mixed, width: i64) -> [([Mixed; 2], Option<Mixed>); 2] {
    let rest = rw.rem(steps, width);
    let border = rw.sub(steps, rest);
    [([0.into(), border], None), ([border, steps], Some(rest))]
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
