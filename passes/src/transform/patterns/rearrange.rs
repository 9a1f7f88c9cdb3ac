//! Lowering of the ops that only move lanes or make masks.

use veclift_ir::dialect::vector::*;
use veclift_ir::dialect::{IntPredicate, require};
use veclift_ir::*;

use super::{replace, result_type, shape_of, stack};

/// Moves one lane at a time, or one vector of the last dimensions if those stay in place.
pub fn transpose_to_inserts(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let Transpose { source, permutation } = rw.get(op).cloned()?;
    let moved = permutation
        .iter()
        .zip(0..)
        .filter(|(from, to)| *from != to)
        .last()
        .map_or(0, |(_, to)| to + 1);
    let ty = result_type(rw, op);
    let start = build::poison(rw, &ty);
    let value =
        lane_positions(&shape_of(rw, source)[..moved as usize]).fold(start, |value, from| {
            let part = build::extract(rw, source, &from);
            build::insert(rw, part, value, &permuted::<_, Shape>(&from, &permutation[..from.len()]))
        });
    replace(rw, op, value)
}

pub fn transpose_to_shuffle(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let Transpose { source, permutation } = rw.get(op).cloned()?;
    let ty = result_type(rw, op);
    let strides: Shape = permuted(&Strided::row_major(rw.ty(source).shape()).strides, &permutation);
    let origin = |at: Shape| at.iter().zip(&strides).map(|(index, stride)| index * stride).sum();
    let picks: Vec<i64> = lane_positions(ty.shape()).map(origin).collect();
    let flat = build::shape_cast(rw, source, &[picks.len() as i64]);
    let shuffled = rw.value(Shuffle { first: flat, second: flat, picks }, rw.ty(flat).clone());
    let value = build::reshape(rw, shuffled, &ty);
    replace(rw, op, value)
}

/// Leaves only broadcasts of a scalar to one dimension.
pub fn broadcast_to_inserts(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let source = rw.get::<Broadcast>(op)?.source;
    let (from, ty) = (rw.ty(source).clone(), result_type(rw, op));
    require(from.is_vector() || ty.rank() > 1)?;
    let value = if from.is_vector() && from.element_count() == ty.element_count() {
        build::reshape(rw, source, &ty)
    } else if ty.rank() == 1 {
        let lane = build::reshape(rw, source, &ty.element());
        rw.broadcast(lane, ty.shape())
    } else if from.rank() < ty.rank() {
        require(ty.shape()[0] > 1)?;
        let row = rw.broadcast(source, &ty.shape()[1..]);
        stack(rw, &ty, |_, _| row)
    } else {
        stack(rw, &ty, |rw, index| {
            let row = build::extract(rw, source, &[index.min(from.shape()[0] - 1)]);
            rw.broadcast(row, &ty.shape()[1..])
        })
    };
    replace(rw, op, value)
}

/// Moves the longest runs of lanes that lie in one row on both sides.
pub fn shape_cast_to_inserts(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let source = rw.get::<ShapeCast>(op)?.source;
    let (from, ty) = (shape_of(rw, source), result_type(rw, op));
    let without_units =
        |shape: &[i64]| shape.iter().copied().filter(|&size| size != 1).collect::<Shape>();
    require(without_units(&from) != without_units(ty.shape()))?;
    let rows = [*from.last()?, *ty.shape().last()?];
    let run = (1..=rows[0]).rev().find(|run| rows.iter().all(|row| row % run == 0))?;
    let start = build::poison(rw, &ty);
    let value = (0..ty.element_count()?).step_by(run as usize).fold(start, |value, lane| {
        let origin = lane_position(&from, lane);
        let (row, column) = origin.split_at(origin.len() - 1);
        let row = build::extract(rw, source, row);
        let part = build::extract_window(rw, row, column, &[run]);
        build::insert_window(rw, part, value, &lane_position(ty.shape(), lane))
    });
    replace(rw, op, value)
}

pub fn interleave_to_shuffle(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let &Interleave { even, odd } = rw.get(op)?;
    require(rw.ty(even).rank() <= 1)?;
    let count = rw.ty(even).element_count()?;
    let picks = (0..count).flat_map(|lane| [lane, lane + count]).collect();
    let value = rw.value(Shuffle { first: even, second: odd, picks }, result_type(rw, op));
    replace(rw, op, value)
}

/// Leaves only masks of one dimension.
pub fn mask_to_rows(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let bounds = rw.get::<CreateMask>(op)?.bounds.clone();
    let ty = Some(result_type(rw, op)).filter(|ty| ty.rank() > 1)?;
    let row_type = ty.with_shape(&ty.shape()[1..]);
    let row = rw.value(CreateMask { bounds: bounds[1..].into() }, row_type.clone());
    let empty = rw.splat(&row_type, Number::bool(false));
    let value = stack(rw, &ty, |rw, index| {
        let is_inside = rw.compare_indices(IntPredicate::Slt, index, bounds[0]);
        rw.select(is_inside, row, empty)
    });
    replace(rw, op, value)
}

pub fn constant_mask_to_constant(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let (bounds, ty) = (&rw.get::<ConstantMask>(op)?.bounds, result_type(rw, op));
    let lane = |at: Shape| {
        Number::bool(bounds.iter().zip(at.iter().chain(&[0])).all(|(bound, index)| index < bound))
    };
    let lanes: Vec<_> = lane_positions(ty.shape()).map(lane).collect();
    let value = rw.dense(Dense::from_numbers(ty, &lanes));
    replace(rw, op, value)
}

pub fn mask_to_comparison(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let &[bound] = &rw.get::<CreateMask>(op)?.bounds[..] else { return None };
    let ty = result_type(rw, op).with_scalar(Scalar::Index);
    let numbers: Vec<_> = (0..ty.element_count()?).map(Number::index).collect();
    let (bound, lanes) =
        (rw.broadcast(bound, ty.shape()), rw.dense(Dense::from_numbers(ty, &numbers)));
    let value = rw.compare(IntPredicate::Slt, lanes, bound);
    replace(rw, op, value)
}
