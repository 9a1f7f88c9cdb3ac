//! Positions of lanes, and the folds that every rearrangement of lanes shares.

use super::{Broadcast, build};
use crate::dialect::arith::Poison;
use crate::dialect::prelude::*;

/// Entry `i` of the result is entry `permutation[i]` of `items`.
pub fn permuted<T: Copy, C: FromIterator<T>>(items: &[T], permutation: &[i64]) -> C {
    permutation.iter().map(|&from| items[from as usize]).collect()
}

/// Whether `list` holds distinct numbers from 0 to just below `limit`.
pub fn are_distinct_below(list: &[i64], limit: usize) -> bool {
    let is_new = |(at, dim): (usize, &i64)| !list[..at].contains(dim);
    list.iter().all(|dim| (0..limit as i64).contains(dim)) && list.iter().enumerate().all(is_new)
}

/// The row-major number of the first lane under the leading indices `position`.
pub fn lane_number(shape: &[i64], position: &[i64]) -> i64 {
    let indices = position.iter().chain(std::iter::repeat(&0));
    shape.iter().zip(indices).fold(0, |number, (size, index)| number * size + index)
}

/// The inverse of [`lane_number`].
pub fn lane_position(shape: &[i64], mut number: i64) -> Shape {
    let mut position = Shape::from_slice(shape);
    for entry in position.iter_mut().rev() {
        (*entry, number) = (number % *entry, number / *entry);
    }
    position
}

/// Every position in `shape`, in row-major order.
pub fn lane_positions(shape: &[i64]) -> impl Iterator<Item = Shape> + '_ {
    (0..shape.iter().product()).map(|number| lane_position(shape, number))
}

/// A position as numbers, unless part of it is dynamic or poison.
pub(super) fn static_position(position: &[Mixed]) -> Option<Shape> {
    position.iter().map(|entry| Some(entry.in_type()).filter(|&index| index >= 0)).collect()
}

/// If all lanes of `source` are alike, the scalar or vector of type `ty` with such lanes.
pub(super) fn uniform(rw: &mut Rewriter, source: Value, ty: &Type) -> Option<Value> {
    if let Some(number) = rw.constant_splat(source) {
        return Some(rw.splat(ty, number));
    }
    if rw.defined_by::<Poison>(source).is_some() {
        return Some(build::poison(rw, ty));
    }
    let scalar = rw.defined_by::<Broadcast>(source)?.source;
    require(rw.ty(scalar).is_scalar())?;
    Some(if ty.is_scalar() { scalar } else { rw.broadcast(scalar, ty.shape()) })
}

/// The constant of type `ty` whose lanes `lane` gives by position, unless it would be large.
pub(super) fn tabulate(ty: &Type, lane: impl Fn(&[i64]) -> Number) -> Option<Dense> {
    require(ty.element_count()? <= MAX_FOLDED_ELEMENTS)?;
    let lanes: Vec<_> = lane_positions(ty.shape()).map(|position| lane(&position)).collect();
    Some(Dense::from_numbers(ty.clone(), &lanes))
}

pub(super) fn lane_of(dense: &Dense, position: &[i64]) -> Number {
    dense.get(lane_number(dense.ty().shape(), position) as usize)
}

/// Folds a rearrangement of a uniform or constant vector. `origin` takes the position of a lane in
/// the result to that in the source.
pub(super) fn rearranged(
    rw: &mut Rewriter,
    source: Value,
    ty: &Type,
    origin: impl Fn(&[i64]) -> Shape,
) -> Option<Value> {
    uniform(rw, source, ty).or_else(|| {
        let dense = rw.constant_dense(source)?;
        if ty.is_scalar() {
            return Some(rw.number(lane_of(dense, &origin(&[]))));
        }
        let folded = tabulate(ty, |position| lane_of(dense, &origin(position)))?;
        Some(rw.dense(folded))
    })
}
