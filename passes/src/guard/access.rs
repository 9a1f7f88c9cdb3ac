//! Loads and stores of elements and vectors. Only the lanes that are touched must be in bounds.

use smallvec::SmallVec;
use veclift_ir::dialect::arith::{ArithOp, Flags};
use veclift_ir::dialect::{CombiningKind, IntPredicate, vector};
use veclift_ir::*;

use super::placement::Sweep;
use super::{Forms, Guard};
use crate::analysis::{Linear, Range};

/// The part of an access along one dimension of its source.
#[derive(Clone, Copy)]
struct Axis {
    index: Mixed,
    lanes: i64,
    /// The dimension of the mask that runs along this one.
    mask_dim: Option<usize>,
    /// Whether lanes past the end are left out.
    is_clipped: bool,
}

type Axes = SmallVec<[Axis; 4]>;

fn axes_at(indices: &[impl Into<Mixed> + Copy]) -> Axes {
    let axis =
        |&index| Axis { index: Into::into(index), lanes: 1, mask_dim: None, is_clipped: false };
    indices.iter().map(axis).collect()
}

impl Guard<'_, '_> {
    pub(super) fn element(&mut self, source: Value, indices: &[impl Into<Mixed> + Copy]) {
        self.window(source, &axes_at(indices), None);
    }

    pub(super) fn affine_access(
        &mut self,
        memref: Value,
        map: &AffineMap,
        operands: &[Value],
        vector: Option<Value>,
    ) {
        self.divisors(map, operands);
        let indices = map.results().iter().map(|result| self.affine_value(map, result, operands));
        let indices: SmallVec<[Mixed; 4]> = indices.collect();
        match vector {
            Some(vector) => self.contiguous(memref, &indices, vector, None),
            None => self.element(memref, &indices),
        }
    }

    pub(super) fn transfer(
        &mut self,
        source: Value,
        indices: &[Value],
        vector: Value,
        (map, in_bounds): (&AffineMap, &[bool]),
        mask: Option<Value>,
    ) {
        let (mut axes, shape) = (axes_at(indices), self.rw.ty(vector).shape());
        if shape[map.results().len()..] != *self.rw.ty(source).element().shape()
            || self.rw.scalar(vector) != self.rw.scalar(source)
        {
            return self
                .refuse(format_args!("a transfer must move whole elements of the same type"));
        }
        let used = (0..axes.len()).filter_map(|dim| Some((dim, map.position_of(dim)?)));
        for (mask_dim, (dim, at)) in used.enumerate() {
            let is_clipped = in_bounds.get(at) != Some(&true);
            axes[dim] =
                Axis { lanes: shape[at], mask_dim: Some(mask_dim), is_clipped, ..axes[dim] };
        }
        self.window(source, &axes, mask.or_else(|| self.enclosing_mask()));
    }

    fn enclosing_mask(&self) -> Option<Value> {
        self.rw.get::<vector::Mask>(self.at).map(|fields| fields.mask)
    }

    /// An access along the last dimensions. In a row-major source it may run on into the next row.
    pub(super) fn contiguous(
        &mut self,
        base: Value,
        indices: &[impl Into<Mixed> + Copy],
        vector: Value,
        mask: Option<Value>,
    ) {
        let (mut axes, shape) = (axes_at(indices), Shape::from_slice(self.rw.ty(vector).shape()));
        if self.rw.ty(base).element().is_vector() && mask.is_none() {
            return self.window(base, &axes, None);
        }
        if shape.iter().rev().skip(axes.len()).any(|&lanes| lanes != 1) {
            return self.refuse(format_args!("the vector is larger than its buffer"));
        }
        for (axis, (at, &lanes)) in axes.iter_mut().rev().zip(shape.iter().enumerate().rev()) {
            *axis = Axis { lanes, mask_dim: Some(at), ..*axis };
        }
        if shape.len() != 1 || axes.len() < 2 || !is_row_major(self.rw.ty(base)) {
            return self.window(base, &axes, mask);
        }
        if self.proves_window(base, &axes) {
            return;
        }
        match mask.map_or(Some(Forms::from_elem(shape[0].into(), 1)), |mask| self.mask_box(mask)) {
            Some(counts) => self.unless_empty(&counts, |guard| guard.run(base, &axes, &counts[0])),
            None => {
                let lanes = self.lane_indices(&shape, 0);
                self.scattered(base, indices, lanes, mask.unwrap_or(lanes));
            }
        }
    }

    /// Requires that `count` elements from the start of `axes` exist, in a row or beyond it.
    fn run(&mut self, base: Value, axes: &[Axis], count: &Linear) {
        let Some((last, leading)) = axes.split_last() else {
            return self.at_most(
                count,
                &1.into(),
                format_args!("{{0}} elements do not fit a buffer of 1"),
            );
        };
        if leading.is_empty() || !is_row_major(self.rw.ty(base)) {
            self.window(base, leading, None);
            return self.along(base, leading.len(), last, count);
        }
        let (sizes, mut start) = (self.sizes(base), Sweep::from(Linear::default()));
        for (dim, axis) in axes.iter().enumerate() {
            let stride = self.product(&sizes[dim + 1..]);
            start.shift(stride, self.indices.wrapped(self.rw, axis.index));
        }
        let total = self.product(&sizes);
        self.within(
            start,
            count,
            &total,
            format_args!(
                "{{2}} elements from element {{0}} are out of bounds for a buffer of {{1}}"
            ),
        );
    }

    /// An expanding load or a compressing store, which touches one element for each active lane.
    pub(super) fn packed_lanes(&mut self, base: Value, indices: &[Value], mask: Value) {
        let (mut axes, lanes) = (axes_at(indices), self.rw.ty(mask).element_count().unwrap_or(0));
        if let Some(last) = axes.last_mut() {
            last.lanes = lanes;
            if self.proves_window(base, &axes) {
                return;
            }
        }
        let flat = self
            .here()
            .value(vector::ShapeCast { source: mask }, Type::vector(&[lanes], Scalar::I1));
        let vector = self.rw.cast(ArithOp::ExtUI, flat, Scalar::I32);
        let sum =
            vector::Reduction { vector, acc: None, kind: CombiningKind::Add, flags: Flags::NONE };
        let sum = self.rw.value(sum, Scalar::I32.into());
        let counts = [self.of(sum)];
        self.unless_empty(&counts, |guard| guard.run(base, &axes, &counts[0]));
    }

    /// A gather or a scatter. In a row-major source its offsets may lead to other rows.
    pub(super) fn scattered(
        &mut self,
        base: Value,
        indices: &[impl Into<Mixed> + Copy],
        offsets: Value,
        mask: Value,
    ) {
        let (axes, sizes) = (axes_at(indices), self.sizes(base));
        let (shape, rank) = (Shape::from_slice(self.rw.ty(offsets).shape()), axes.len());
        let mask = match self.enclosing_mask() {
            Some(outer) => self.here().arith(ArithOp::AndI, &[mask, outer]),
            None => mask,
        };
        let first_merged = if is_row_major(self.rw.ty(base)) { 0 } else { rank.saturating_sub(1) };
        let mut start = Mixed::Static(0);
        for (dim, axis) in axes.iter().enumerate() {
            if dim < first_merged {
                self.lanes_along(base, dim, &Axis { mask_dim: None, ..*axis }, mask);
                continue;
            }
            let size = self.build(&sizes[dim]);
            let rows = self.rw.mul(start, size);
            start = self.rw.add(rows, axis.index);
        }
        let total = self.product(&sizes[first_merged..]);
        let (total, start) = (self.build(&total), self.rw.index(start));
        let offsets = self.rw.cast(ArithOp::IndexCast, offsets, Scalar::Index);
        let start = self.rw.broadcast(start, &shape);
        let positions = self.rw.arith(ArithOp::AddI, &[start, offsets]);
        let message = format_args!("index {{0}} is out of bounds for {{1}} elements");
        self.check_lanes(mask, IntPredicate::Ult, [positions, total], message);
    }

    fn proves_window(&mut self, source: Value, axes: &[Axis]) -> bool {
        (0..axes.len())
            .all(|dim| self.proves_along(source, dim, &axes[dim], &axes[dim].lanes.into()))
    }

    fn proves_along(&mut self, source: Value, dim: usize, axis: &Axis, count: &Linear) -> bool {
        if axis.is_clipped {
            let index = self.of(axis.index);
            return self.indices.proves(self.rw, self.at, &index);
        }
        let size = self.size(source, dim);
        self.indices.proves_within(self.rw, self.at, axis.index, count, &size)
    }

    fn window(&mut self, source: Value, axes: &[Axis], mask: Option<Value>) {
        let counts = mask.map_or(Some(Forms::new()), |mask| self.mask_box(mask));
        for (dim, axis) in axes.iter().enumerate() {
            let whole = axis.lanes.into();
            match (&counts, mask) {
                _ if mask.is_some() && self.proves_along(source, dim, axis, &whole) => {}
                (Some(counts), _) => {
                    let count = axis.mask_dim.and_then(|at| counts.get(at)).unwrap_or(&whole);
                    self.unless_empty(counts, |guard| guard.along(source, dim, axis, count));
                }
                (None, Some(mask)) => self.lanes_along(source, dim, axis, mask),
                (None, None) => {}
            }
        }
    }

    pub(super) fn extent_along(&mut self, source: Value, dim: usize, index: Mixed, count: &Linear) {
        self.along(source, dim, &axes_at(&[index])[0], count);
    }

    fn along(&mut self, source: Value, dim: usize, axis: &Axis, count: &Linear) {
        if self.proves_along(source, dim, axis, count) {
            return;
        }
        let index = self.indices.wrapped(self.rw, axis.index);
        if axis.is_clipped {
            let message = format_args!("index {{0}} is out of bounds for dimension {dim}");
            return self.within(index.into(), &0.into(), &(i64::MAX / 2).into(), message);
        }
        let may_wrap = !self.indices.fits(&index, Range::INDEX);
        self.in_dimension(index.into(), count, source, dim);
        if may_wrap && self.premises.is_empty() {
            // The value itself is in bounds now, though its form may be off by a multiple of 2^64.
            let (index, size) = (self.of(axis.index), self.size(source, dim));
            self.learn(Some(self.at), [&index, count], [index.clone(), size - &index - count]);
        }
    }

    /// How many lanes of each dimension a rectangular mask has. A count below 0 means none.
    fn mask_box(&mut self, mask: Value) -> Option<Forms> {
        let shape = Shape::from_slice(self.rw.ty(mask).shape());
        if let Some(all) = self.rw.constant_splat(mask) {
            return Some(
                shape.iter().chain([&1]).map(|&lanes| (lanes * all.bits() as i64).into()).collect(),
            );
        }
        let bounds = match self.rw.op(self.rw.defining_op(mask)?).clone() {
            Op::CreateMask(fields) => self.all_of(&fields.bounds),
            Op::ConstantMask(fields) => self.all_of(&fields.bounds),
            _ => return None,
        };
        let lanes = shape.into_iter().chain([1]);
        Some(
            bounds
                .into_iter()
                .zip(lanes)
                .map(|(bound, lanes)| self.indices.min(vec![bound, lanes.into()]))
                .collect(),
        )
    }

    /// Checks each active lane of any mask, but only when the whole window is not in bounds.
    fn lanes_along(&mut self, source: Value, dim: usize, axis: &Axis, mask: Value) {
        if self.proves_along(source, dim, axis, &axis.lanes.into()) {
            return;
        }
        let (shape, size) = (Shape::from_slice(self.rw.ty(mask).shape()), self.size(source, dim));
        let (size, index) = (self.build(&size), self.rw.index(axis.index));
        let mut is_doubtful = self.rw.compare_indices(IntPredicate::Slt, index, 0);
        if !axis.is_clipped {
            let room = self.rw.sub(size, axis.lanes);
            let overhangs = self.rw.compare_indices(IntPredicate::Sgt, index, room);
            is_doubtful = self.rw.arith(ArithOp::OrI, &[is_doubtful, overhangs]);
        }
        let branch = self.rw.if_then(is_doubtful, |_| {});
        let outer = std::mem::replace(&mut self.at, self.rw.terminator(self.rw.body(branch)));
        let mut indices = self.here().broadcast(index, &shape);
        if let Some(at) = axis.mask_dim {
            let lanes = self.lane_indices(&shape, at);
            indices = self.rw.arith(ArithOp::AddI, &[indices, lanes]);
        }
        if axis.is_clipped {
            let (zero, message) = (
                self.rw.index(0),
                format_args!("index {{0}} is out of bounds for dimension {dim}"),
            );
            self.check_lanes(mask, IntPredicate::Sge, [indices, zero], message);
        } else {
            let message =
                format_args!("index {{0}} is out of bounds for dimension {dim} of size {{1}}");
            self.check_lanes(mask, IntPredicate::Ult, [indices, size], message);
        }
        self.at = outer;
    }

    /// A vector in which each lane holds its own index along `dim`.
    fn lane_indices(&mut self, shape: &[i64], dim: usize) -> Value {
        let inner: i64 = shape[dim + 1..].iter().product();
        let count: i64 = shape.iter().product();
        let numbers: Vec<_> =
            (0..count).map(|lane| Number::index(lane / inner % shape[dim])).collect();
        self.here().dense(Dense::from_numbers(Type::vector(shape, Scalar::Index), &numbers))
    }

    fn check_lanes(
        &mut self,
        mask: Value,
        predicate: IntPredicate,
        [lanes, bound]: [Value; 2],
        message: std::fmt::Arguments,
    ) {
        let ty = self.rw.ty(mask).clone();
        let bounds = self.here().broadcast(bound, ty.shape());
        let (holds, all) =
            (self.rw.compare(predicate, lanes, bounds), self.rw.splat(&ty, Number::bool(true)));
        let is_off = self.rw.arith(ArithOp::XorI, &[mask, all]);
        let condition = self.rw.arith(ArithOp::OrI, &[is_off, holds]);
        self.check_here(condition, &[lanes, bound], message);
    }
}

/// Whether a type says that its rows follow each other without gaps.
pub(super) fn is_row_major(ty: &Type) -> bool {
    let Some(memref) = ty.as_memref().filter(|memref| memref.layout != Layout::Identity) else {
        return true;
    };
    let dense = Strided::row_major(&memref.shape).strides;
    ty.strided().is_some_and(|layout| layout.strides == dense && !dense.contains(&DYNAMIC))
}
