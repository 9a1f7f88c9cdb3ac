//! Vectors to and from tensors and memrefs. Only the lanes that are touched must be in bounds.

use std::rc::Rc;

use crate::dialect::prelude::*;
use crate::fault::Fault;
use crate::view::{Lanes, ensure_index};

/// What a transfer's read and write have in common.
struct Transfer<'a> {
    start: Shape,
    /// For each vector dimension, the source's dimension, or none for a broadcast.
    dims: Vec<Option<usize>>,
    in_bounds: &'a [bool],
    mask: Option<Rc<View>>,
    /// The vector dimensions that the mask has, in its order.
    mask_dims: Vec<usize>,
}

impl Transfer<'_> {
    /// Where a lane lies, unless it is masked off or past the end of a dimension that allows that.
    fn locate(&self, source: &View, lane: &[i64]) -> Outcome<Option<i64>> {
        if let Some(mask) = &self.mask
            && !mask.is_set(&self.mask_dims.iter().map(|&dim| lane[dim]).collect::<Shape>())
        {
            return Ok(None);
        }
        let (mut index, mut clipped) = (self.start.clone(), Vec::new());
        for (at, &dim) in self.dims.iter().enumerate() {
            let Some(dim) = dim else { continue };
            index[dim] = index[dim].saturating_add(lane[at]);
            if index[dim] >= source.shape[dim] && self.in_bounds.get(at) != Some(&true) {
                clipped.push(dim);
            }
        }
        if clipped.is_empty() {
            return source.locate(&index).map(Some);
        }
        // The end of one dimension is no excuse in another.
        let mut others = (0..index.len()).filter(|dim| !clipped.contains(dim));
        others.try_for_each(|dim| ensure_index(index[dim], dim, source.shape[dim])).map(|()| None)
    }
}

impl Machine<'_> {
    /// The lanes that `op` moves, if it does so as one packed row of `base`.
    fn packed_row(&self, op: OpId, base: &View) -> Outcome<Option<View>> {
        let Lanes::MovedPacked(available) = base.lanes else { return Ok(None) };
        let Some(access) = vector::PackedAccess::of(self.module, op) else { return Ok(None) };
        let access = access.map_err(Fault::new)?;
        let row = Element::of(&Type::memref(&[], self.module.ty(access.vector).clone()))?;
        let position = base.position(&self.indices(access.indices)?);
        let start = position.wrapping_mul(base.element.bytes as i64);
        let bytes = (row.bytes - row.padding()) as i64;
        ensure!(
            (0..=available as i64 - bytes).contains(&start),
            "{bytes} elements from index {start} are out of bounds for dimension 0 of size {available}"
        );
        let first = base.with_layout(position, Shape::new(), Shape::new());
        Ok(Some(first.retyped(0, &[], row).scalars()))
    }

    fn transfer<'a>(
        &self,
        indices: &[Value],
        map: &AffineMap,
        in_bounds: &'a [bool],
        mask: Option<Value>,
    ) -> Outcome<Transfer<'a>> {
        Ok(Transfer {
            start: self.indices(indices)?,
            dims: map.results().iter().map(AffineExpr::as_dim).collect(),
            in_bounds,
            mask: self.optional_array(mask)?.or_else(|| self.mask.clone()),
            mask_dims: (0..map.dims()).filter_map(|dim| map.position_of(dim)).collect(),
        })
    }

    pub(super) fn transfer_read(&self, op: OpId, fields: &vector::TransferRead) -> Outcome<Datum> {
        let (source, padding) = (self.array(fields.source)?, self.get(fields.padding)?);
        if let Some(row) = self.packed_row(op, &source)? {
            return Ok(self.memory.copy(&row)?.into());
        }
        let transfer =
            self.transfer(&fields.indices, &fields.map, &fields.in_bounds, fields.mask)?;
        let ty = self.result_type(op);
        let result =
            self.memory.zeros(&ty.shape()[..transfer.dims.len()], source.element.clone())?;
        ensure_whole_elements(&source, ty, transfer.dims.len())?;
        for_each_index(&result.shape, |lane| {
            let element = match transfer.locate(&source, lane)? {
                Some(position) => &self.memory.element(&source, position)?,
                None => padding,
            };
            result.set_element(result.position(lane), element);
            Ok(())
        })?;
        match result.element.vector {
            Some(_) => Ok(self.memory.copy(&result.scalars())?.into()),
            None => Ok(result.into()),
        }
    }

    pub(super) fn transfer_write(
        &mut self,
        op: OpId,
        fields: &vector::TransferWrite,
    ) -> Outcome<Datum> {
        let (vector, dest) = (self.array(fields.vector)?, self.destination(op, fields.dest)?);
        if let Some(row) = self.packed_row(op, &dest)? {
            row.assign(&vector);
            return Ok(dest.into());
        }
        let transfer =
            self.transfer(&fields.indices, &fields.map, &fields.in_bounds, fields.mask)?;
        ensure_whole_elements(&dest, self.module.ty(fields.vector), transfer.dims.len())?;
        for_each_index(&vector.shape[..transfer.dims.len()], |lane| {
            match transfer.locate(&dest, lane)? {
                Some(position) if dest.element.vector.is_none() => {
                    dest.set_number(position, vector.at(lane))
                }
                Some(position) => dest.lanes_at(position).assign(&vector.inner(lane)),
                None => {}
            }
            Ok(())
        })?;
        Ok(dest.into())
    }

    pub(in crate::dialect) fn vector_load(
        &self,
        op: OpId,
        base: Value,
        start: &[i64],
    ) -> Outcome<Datum> {
        let source = self.array(base)?;
        if source.element.vector.is_some() {
            return self.load(base, start);
        }
        if let Some(row) = self.packed_row(op, &source)? {
            return Ok(self.memory.copy(&row)?.into());
        }
        self.vector(op, |lane| Ok(source.number(locate_from(&source, start, lane, false)?)))
    }

    pub(in crate::dialect) fn vector_store(
        &mut self,
        op: OpId,
        value: Value,
        base: Value,
        start: &[i64],
    ) -> Outcome<Datum> {
        if self.array(base)?.element.vector.is_some() {
            return self.store(op, value, base, start);
        }
        let (vector, dest) = (self.array(value)?, self.destination(op, base)?);
        if let Some(row) = self.packed_row(op, &dest)? {
            row.assign(&vector);
            return Ok(dest.into());
        }
        for_each_index(&vector.shape, |lane| {
            dest.set_number(locate_from(&dest, start, lane, false)?, vector.at(lane));
            Ok(())
        })?;
        Ok(dest.into())
    }

    /// A masked load, an expanding load or a gather.
    pub(super) fn masked_load(&self, op: OpId) -> Outcome<Datum> {
        let operands = self.module.operands(op);
        let (source, pass_thru) =
            (self.array(operands[0])?, self.array(operands[operands.len() - 1])?);
        // Offsets that lead to other rows count in row-major order, however a tensor is stored.
        let has_rows = self.module.ty(operands[0]).is_tensor() && source.shape.len() > 1;
        let source = if has_rows { self.memory.contiguous(&source)?.into() } else { source };
        let result = self.memory.copy(&pass_thru)?;
        self.for_each_active_lane(op, &source, |lane, position| {
            result.set_number(result.position(lane), source.number(position));
        })?;
        Ok(result.into())
    }

    /// A masked store, a compressing store or a scatter.
    pub(super) fn masked_store(&mut self, op: OpId) -> Outcome<Datum> {
        let operands = self.module.operands(op);
        let (vector, dest) =
            (self.array(operands[operands.len() - 1])?, self.destination(op, operands[0])?);
        self.for_each_active_lane(op, &dest, |lane, position| {
            dest.set_number(position, vector.at(lane))
        })?;
        Ok(dest.into())
    }

    /// These ops' operands are the base, its indices, possibly offsets, the mask and a vector.
    fn for_each_active_lane(
        &self,
        op: OpId,
        base: &View,
        mut visit: impl FnMut(&[i64], i64),
    ) -> Outcome {
        // No masked access to a packed row is supported, and this says so.
        self.packed_row(op, base)?;
        let (indices, rest) = self.module.operands(op)[1..].split_at(base.shape.len());
        let (start, mask) = (self.indices(indices)?, self.array(rest[rest.len() - 2])?);
        let offsets = self.optional_array((rest.len() == 3).then_some(rest[0]))?;
        let is_packed = matches!(self.module.op(op), Op::ExpandLoad(_) | Op::CompressStore(_));
        let mut count = 0;
        for_each_index(&mask.shape, |lane| {
            if mask.is_set(lane) && self.is_active(lane) {
                let position = match &offsets {
                    Some(offsets) => locate_from(base, &start, &[offsets.at(lane).signed()], true),
                    None if is_packed => locate_from(base, &start, &[count], false),
                    None => locate_from(base, &start, lane, false),
                };
                visit(lane, position?);
                count += 1;
            }
            Ok(())
        })
    }

    pub(super) fn type_cast(&self, op: OpId, source: Value) -> Outcome<Datum> {
        let (source, ty) = (self.array(source)?, self.result_type(op));
        ensure!(source.is_contiguous(), "only a row-major view can be cast to vectors");
        let view = source.retyped(0, ty.shape(), Element::of(ty)?);
        view.ensure_within_root()?;
        Ok(view.into())
    }
}

fn ensure_whole_elements(array: &View, vector: &Type, transferred: usize) -> Outcome {
    let element = array.element.ty();
    ensure!(
        vector.shape()[transferred..] == *element.shape() && vector.scalar() == element.scalar(),
        "a transfer must move whole elements of the same type"
    );
    Ok(())
}

/// The position at `distances` from `start` along the last dimensions. A 1-D access may run from one
/// row on into the next if nothing lies between them, or if it is a gather or a scatter.
fn locate_from(view: &View, start: &[i64], distances: &[i64], is_scattered: bool) -> Outcome<i64> {
    let mut index = Shape::from_slice(start);
    for (at, distance) in index.iter_mut().rev().zip(distances.iter().rev()) {
        *at = at.saturating_add(*distance);
    }
    let beyond_rank = &distances[..distances.len().saturating_sub(start.len())];
    ensure!(
        beyond_rank.iter().all(|&distance| distance == 0),
        "the vector is larger than its buffer"
    );
    view.locate(&index).or_else(|fault| {
        let terms =
            index.iter().zip(&view.strides).map(|(&at, &by)| i128::from(at) * i128::from(by));
        let position = terms.fold(view.offset.into(), i128::saturating_add);
        let ((low, high), may_wrap) =
            (view.span(), is_scattered || view.is_contiguous() && distances.len() == 1);
        let is_inside = may_wrap && !view.is_empty() && (low..=high).contains(&position);
        if is_inside { Ok(position as i64) } else { Err(fault) }
    })
}
