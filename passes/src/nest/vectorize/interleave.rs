//! Tiles over short loops, whose transfers take whole [`Records`] and shuffle them in registers.
//!
//! A *planar* tile has a row for each step of its short loops, which takes records apart. A *flat*
//! tile is one row in the order of its output, so an operand of the same layout needs no shuffle.
//!
//! ```text
//! linalg.generic {(i, c) -> (i, c), (i, c) -> (c), (i, c) -> (i, 0)} ins(%x, %gain, %x)
//!   => flat, with 4 steps of i and 2 of c
//! %flat = memref.collapse_shape %x [[0, 1]]
//! %a = vector.transfer_read %flat[2 * i] : vector<8xf32>
//! %g = vector.transfer_read %gain[0] : vector<2xf32>
//! %b = vector.shuffle %g, %g [0, 1, 0, 1, 0, 1, 0, 1]
//! %c = vector.shuffle %a, %a [0, 0, 2, 2, 4, 4, 6, 6]
//! ```

use smallvec::SmallVec;
use veclift_ir::dialect::arith::ArithOp;
use veclift_ir::dialect::{Group, InBounds, memref, vector};
use veclift_ir::*;

use super::tile::{Axis, Tile};
use crate::build::shared;
use crate::nest::collapse::collapsed_type;
use crate::nest::{Indexing, Motion, Records};
use crate::numbers::advance;

/// How the points of a tile lie in its vectors, and how they get there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrangement {
    /// A dimension for each axis, and one transfer of that shape for each operand.
    Strided,
    /// The same vectors, but records are transferred whole.
    Planar,
    /// One dimension: the last axis is the slowest, and then come the others.
    Flat,
}

/// The records under a tile, as a run of memory.
struct Span {
    /// A view that has the records and their fields as its last dimension.
    memref: Value,
    indices: Values,
    length: i64,
    mask: Option<Value>,
}

impl Tile {
    /// The flat form of a planar tile, unless a short loop has turned out not to fill its axis.
    pub(super) fn flattened(&self, rw: &mut Rewriter) -> Option<Self> {
        let (long, short) = self.axes.split_last()?;
        if short.iter().any(|axis| axis.active.is_some()) {
            return None;
        }
        let period: i64 = short.iter().map(|axis| axis.lanes).product();
        let active = long.active.map(|active| rw.mul(active, period));
        let axis = Axis { dim: long.dim, lanes: long.lanes * period, active };
        Some(Self {
            point: self.point.clone(),
            axes: SmallVec::from_slice(&[axis]),
            arrangement: Arrangement::Flat,
            folded: self.axes.clone(),
        })
    }

    pub(super) fn read_interleaved(
        &self,
        rw: &mut Rewriter,
        source: Value,
        indexing: &Indexing,
    ) -> Value {
        let mut moving = self.planar();
        if self.arrangement == Arrangement::Planar {
            for axis in moving.axes.iter_mut().filter(|axis| !indexing.uses(axis.dim)) {
                *axis = Axis::full(axis.dim, 1);
            }
        }
        let order = self.order(&moving);
        let Some((span, places)) = moving.span(rw, source, indexing, &order, false) else {
            return self.read_apart(rw, source, indexing);
        };
        let (indices, scalar) = (span.indices, rw.scalar(source));
        let read = vector::TransferRead {
            source: span.memref,
            padding: rw.number(Number::zero(scalar)),
            mask: span.mask,
            map: AffineMap::minor_identity(indices.len(), 1),
            in_bounds: InBounds::from_elem(true, 1),
            indices,
        };
        // The fields of a record share its loads.
        let records = shared(rw, read, Type::vector(&[span.length], scalar));
        let picked = shuffled(rw, records, places);
        if self.arrangement == Arrangement::Flat {
            return picked;
        }
        let rows = reshaped(rw, picked, &moving.shape());
        self.spread(rw, rows)
    }

    pub(super) fn write_interleaved(
        &self,
        rw: &mut Rewriter,
        value: Value,
        dest: Value,
        indexing: &Indexing,
    ) -> Value {
        let planar = self.planar();
        let order = self.order(&planar);
        let value = self.spread(rw, value);
        let Some((span, places)) = planar.span(rw, dest, indexing, &order, true) else {
            let mut rows = value;
            if self.arrangement == Arrangement::Flat {
                rows = shuffled(rw, value, inverse(&places_in(&order, &planar.axes)));
                rows = reshaped(rw, rows, &planar.shape());
            }
            return planar.write(rw, rows, dest, indexing);
        };
        let lanes = reshaped(rw, value, &[span.length]);
        let write = vector::TransferWrite {
            vector: shuffled(rw, lanes, inverse(&places)),
            dest: span.memref,
            mask: span.mask,
            map: AffineMap::minor_identity(span.indices.len(), 1),
            in_bounds: InBounds::from_elem(true, 1),
            indices: span.indices,
        };
        rw.create(write, &[]);
        dest
    }

    /// The index at `position` in each lane, if it differs between those of a flat tile.
    pub(super) fn folded_index(
        &self,
        rw: &mut Rewriter,
        indexing: &Indexing,
        position: usize,
    ) -> Option<Value> {
        let counts = Motion::Along { position, step: 1 };
        let axis = self.folded.iter().find(|axis| indexing.motion(axis.dim) == counts)?;
        let steps = places_in(&self.order(&self.planar()), &[*axis]);
        let steps: Vec<_> = steps.iter().map(|&step| Number::int(Scalar::Index, step)).collect();
        let steps = rw.dense(Dense::from_numbers(self.ty(Scalar::Index), &steps));
        let start = indexing.index_at(rw, position, &self.point);
        let start = rw.index(start);
        let start = self.spread(rw, start);
        Some(rw.arith(ArithOp::AddI, &[start, steps]))
    }

    /// The same points with a dimension for each axis, and with ordinary transfers.
    fn planar(&self) -> Self {
        let axes = if self.folded.is_empty() { &self.axes } else { &self.folded };
        Self::new(self.point.clone(), axes.clone())
    }

    /// The axes of `planar` as this tile's lanes count them, the slowest first.
    fn order(&self, planar: &Self) -> SmallVec<[Axis; 2]> {
        let mut order = planar.axes.clone();
        if self.arrangement == Arrangement::Flat {
            order.rotate_right(1);
        }
        order
    }

    /// Reads an operand that is not one span of records.
    fn read_apart(&self, rw: &mut Rewriter, source: Value, indexing: &Indexing) -> Value {
        let mut planar = self.planar();
        if self.arrangement == Arrangement::Planar {
            return planar.read_by_rows(rw, source, indexing);
        }
        let order = self.order(&planar);
        planar.axes.retain(|axis| indexing.uses(axis.dim));
        let rows = planar.read_by_rows(rw, source, indexing);
        if rw.ty(rows).is_scalar() {
            return rows;
        }
        let lanes = reshaped(rw, rows, &[planar.shape().iter().product()]);
        shuffled(rw, lanes, places_in(&order, &planar.axes))
    }

    /// An ordinary read, for each step of the short loops that no transfer can follow.
    fn read_by_rows(&self, rw: &mut Rewriter, source: Value, indexing: &Indexing) -> Value {
        let is_irregular = |axis: &Axis| indexing.motion(axis.dim) == Motion::Irregular;
        let Some(along) = self.axes.iter().position(is_irregular) else {
            return self.read(rw, source, indexing);
        };
        let Axis { dim, lanes, .. } = self.axes[along];
        let mut row_shape = self.shape();
        row_shape[along] = 1;
        let mut row_tile = self.clone();
        row_tile.axes.remove(along);
        let mut result = None;
        for step in (0..lanes).rev() {
            row_tile.point[dim] = rw.add(self.point[dim], step);
            let mut row = row_tile.read_by_rows(rw, source, indexing);
            if rw.ty(row).is_vector() {
                row = reshaped(rw, row, &row_shape);
            }
            let row = self.spread(rw, row);
            let mut bounds = self.shape();
            bounds[along] = step + 1;
            let bounds = bounds.iter().map(|&bound| rw.index(bound)).collect();
            result = Some(result.map_or(row, |later| {
                let is_reached = rw.value(vector::CreateMask { bounds }, self.ty(Scalar::I1));
                rw.select(is_reached, row, later)
            }));
        }
        result.expect("an axis has a lane")
    }

    /// The records along the last axis, and the place in them of each point, as `order` counts the
    /// points. Where they are to be written, the points must cover them.
    fn span(
        &self,
        rw: &mut Rewriter,
        operand: Value,
        indexing: &Indexing,
        order: &[Axis],
        must_cover: bool,
    ) -> Option<(Span, Vec<i64>)> {
        let (long, short) = self.axes.split_last()?;
        let records = Records::along(rw, operand, indexing, long.dim)?;
        let leaves_span = |axis: &Axis| {
            records.record_uses(axis.dim) || records.field_uses(axis.dim) && axis.active.is_some()
        };
        if short.iter().any(leaves_span) {
            return None;
        }
        let indexing = records.indexing(rw, indexing);
        let fields = self.fields(rw, &records, &indexing)?;
        let covers = || (0..records.stride).all(|field| fields.contains(&field));
        if must_cover && !(fields.len() as i64 == records.stride && covers()) {
            return None;
        }
        let steps = places_in(order, &[*long]).into_iter().zip(places_in(order, short));
        let places = steps.map(|(step, row)| step * records.stride + fields[row as usize]);
        Some((Span::of(rw, &records, &indexing, &self.point, long), places.collect()))
    }

    /// The field at each point of the short axes, in row-major order.
    fn fields(&self, module: &Module, records: &Records, indexing: &Indexing) -> Option<Vec<i64>> {
        let short = &self.axes[..self.axes.len() - 1];
        let shape = &self.shape()[..short.len()];
        let mut steps = Shape::from_elem(0, short.len());
        let mut point = self.point.clone();
        let mut fields = Vec::new();
        for _ in 0..shape.iter().product() {
            for (axis, &step) in short.iter().zip(&steps) {
                if records.field_uses(axis.dim) {
                    point[axis.dim] = (module.known(self.point[axis.dim])? + step).into();
                }
            }
            fields.push(records.field(module, indexing, &point)?);
            advance(&mut steps, shape);
        }
        Some(fields)
    }
}

impl Span {
    /// From the first field at `point` to the last field at the end of `axis`.
    fn of(
        rw: &mut Rewriter,
        records: &Records,
        indexing: &Indexing,
        point: &[Mixed],
        axis: &Axis,
    ) -> Self {
        let (source, position) = (records.memref, records.position);
        let mut groups: Vec<Group> = (0..position).map(|dim| Group::from_slice(&[dim])).collect();
        groups.push((position..rw.ty(source).rank()).collect());
        let ty = collapsed_type(rw.ty(source), &groups);
        let memref = shared(rw, memref::CollapseShape { source, groups }, ty);

        let mut start: Vec<_> = (0..=position).map(|at| indexing.index_at(rw, at, point)).collect();
        start[position] = rw.mul(start[position], records.size);
        let last_gap = records.stride - records.size;
        let length = axis.lanes * records.stride - last_gap;
        let mask = axis.active.map(|active| {
            let count = rw.mul(active, records.stride);
            let count = rw.sub(count, last_gap);
            let bounds = Values::from_slice(&[rw.index(count)]);
            shared(rw, vector::CreateMask { bounds }, Type::vector(&[length], Scalar::I1))
        });
        Self { memref, indices: rw.indices(&start), length, mask }
    }
}

/// For each point of the axes in `order`, its row-major place in a box of some of those `axes`.
fn places_in(order: &[Axis], axes: &[Axis]) -> Vec<i64> {
    let mut places = vec![0];
    for Axis { dim, lanes, .. } in order {
        let stride = match axes.iter().position(|axis| axis.dim == *dim) {
            Some(own) => axes[own + 1..].iter().map(|axis| axis.lanes).product(),
            None => 0,
        };
        let steps = |&place: &i64| (0..*lanes).map(move |step| place + step * stride);
        places = places.iter().flat_map(steps).collect();
    }
    places
}

fn inverse(permutation: &[i64]) -> Vec<i64> {
    let mut inverse = vec![0; permutation.len()];
    for (lane, &place) in (0..).zip(permutation) {
        inverse[place as usize] = lane;
    }
    inverse
}

fn shuffled(rw: &mut Rewriter, source: Value, picks: Vec<i64>) -> Value {
    if picks.iter().copied().eq(0..rw.ty(source).shape()[0]) {
        return source;
    }
    let ty = rw.ty(source).with_shape(&[picks.len() as i64]);
    rw.value(vector::Shuffle { first: source, second: source, picks }, ty)
}

fn reshaped(rw: &mut Rewriter, source: Value, shape: &[i64]) -> Value {
    if rw.ty(source).shape() == shape {
        return source;
    }
    let ty = rw.ty(source).with_shape(shape);
    rw.value(vector::ShapeCast { source }, ty)
}
