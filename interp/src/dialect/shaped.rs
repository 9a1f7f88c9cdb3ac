//! The ops that tensors and memrefs have in common.

use super::prelude::*;
use crate::view::ensure_index;

impl Machine<'_> {
    pub(super) fn load(&self, source: Value, index: &[i64]) -> Outcome<Datum> {
        let source = self.get(source)?.array()?;
        self.memory.element(source, source.locate(index)?)
    }

    pub(super) fn store(
        &mut self,
        op: OpId,
        value: Value,
        dest: Value,
        index: &[i64],
    ) -> Outcome<Datum> {
        let dest = self.destination(op, dest)?;
        dest.set_element(dest.locate(index)?, self.get(value)?);
        Ok(dest.into())
    }

    pub(super) fn duplicate(&self, source: Value) -> Outcome<Datum> {
        Ok(self.memory.copy(&*self.array(source)?)?.into())
    }

    pub(super) fn copy_into(&mut self, op: OpId, source: Value, dest: Value) -> Outcome<Datum> {
        let (source, dest) = (self.array(source)?, self.destination(op, dest)?);
        source.ensure_shape(&dest.shape)?;
        dest.assign(&self.memory.copy(&source)?);
        Ok(dest.into())
    }

    pub(super) fn dim(&self, source: Value, dim: Value) -> Outcome<Datum> {
        let (shape, dim) = (&self.array(source)?.shape, self.index(dim)?);
        match usize::try_from(dim).ok().and_then(|dim| shape.get(dim)) {
            Some(&size) => Ok(size.into()),
            None => fail!("there is no dimension {dim} at rank {}", shape.len()),
        }
    }

    pub(super) fn rank(&self, source: Value) -> Outcome<Datum> {
        Ok((self.array(source)?.shape.len() as i64).into())
    }

    pub(super) fn cast(&self, op: OpId, source: Value) -> Outcome<Datum> {
        let (source, ty) = (self.array(source)?, self.result_type(op));
        source.ensure_type(ty)?;
        Ok(as_spelt((*source).clone(), ty))
    }

    pub(super) fn slice(&self, op: OpId, source: Value, slice: &Slice) -> Outcome<Datum> {
        let ty = self.result_type(op);
        let window = self.slice_of(&*self.array(source)?, slice, ty)?;
        // While a tensor's slice shares the buffer, an update of that tensor copies all of it.
        let bytes = (window.count() as usize).saturating_mul(window.element.bytes);
        if ty.is_tensor() && bytes < window.buffer.bytes.borrow().len() / 2 {
            return Ok(self.memory.copy(&window)?.into());
        }
        Ok(as_spelt(window, ty))
    }

    /// Copies `source` into a slice of `dest`.
    pub(super) fn fill_slice(&self, dest: &View, slice: &Slice, source: Value) -> Outcome {
        let window = self.slice_of(dest, slice, self.module.ty(source))?;
        let source = self.array(source)?;
        source.ensure_shape(&window.shape)?;
        window.assign(&source);
        Ok(())
    }

    /// A slice without the dimensions of size 1 that its type leaves out.
    fn slice_of(&self, whole: &View, slice: &Slice, ty: &Type) -> Outcome<View> {
        let reduced = ty.shape();
        let (offsets, sizes) = (self.indices(&slice.offsets)?, self.indices(&slice.sizes)?);
        let (mut strides, mut kept) = (self.indices(&slice.strides)?, Vec::new());
        for (dim, &available) in whole.shape.iter().enumerate() {
            let (offset, size, stride) = (offsets[dim], sizes[dim], strides[dim]);
            let fits = (0..=available).contains(&size);
            ensure!(
                fits,
                "a slice of size {size} does not fit dimension {dim} of size {available}"
            );
            if size > 0 {
                ensure_index(offset, dim, available)?;
                ensure_index(
                    (size - 1).saturating_mul(stride).saturating_add(offset),
                    dim,
                    available,
                )?;
            }
            ensure!(
                stride != 0 || size < 2 || ty.is_memref(),
                "a tensor's slice has stride 0 in dimension {dim}"
            );
            strides[dim] = stride.wrapping_mul(whole.strides[dim]);
            let may_drop = size == 1 && sizes.len() - dim > reduced.len() - kept.len();
            let is_dropped = may_drop
                && slice.sizes[dim] == Mixed::Static(1)
                && reduced.get(kept.len()) != Some(&1);
            if !is_dropped && kept.len() < reduced.len() {
                kept.push(dim);
            }
        }
        let window = whole.with_layout(whole.position(&offsets), sizes, strides).select_dims(kept);
        window.ensure_shape(reduced)?;
        Ok(window)
    }

    /// A memref as it is, or a tensor in row-major order.
    fn reshapable(&self, source: Value) -> Outcome<View> {
        let view = self.array(source)?;
        if self.module.ty(source).is_memref() {
            Ok((*view).clone())
        } else {
            self.memory.contiguous(&view)
        }
    }

    pub(super) fn collapse(&self, op: OpId, source: Value, groups: &[Group]) -> Outcome<Datum> {
        let (source, ty) = (self.reshapable(source)?, self.result_type(op));
        let (mut shape, mut strides) = (Shape::new(), Shape::new());
        for group in groups {
            let (mut size, mut stride) = (1, group.last().map_or(1, |&dim| source.strides[dim]));
            for &dim in group.iter().rev().filter(|&&dim| source.shape[dim] != 1) {
                let found = source.strides[dim];
                if size == 1 {
                    stride = found;
                }
                let expected = stride.wrapping_mul(size);
                ensure!(
                    found == expected || source.is_empty(),
                    "dimension {dim} has stride {found}, but needs stride {expected} to be collapsed"
                );
                size *= source.shape[dim];
            }
            shape.push(size);
            strides.push(stride);
        }
        ensure!(!groups.is_empty() || source.count() == 1, "only one element collapses to rank 0");
        let collapsed = source.with_layout(source.offset, shape, strides);
        collapsed.ensure_type(ty)?;
        Ok(as_spelt(collapsed, ty))
    }

    pub(super) fn expand(
        &self,
        op: OpId,
        source: Value,
        shape: &[Mixed],
        groups: &[Group],
    ) -> Outcome<Datum> {
        let (source, shape) = (self.reshapable(source)?, self.indices(shape)?);
        source.element.array_bytes(&shape)?;
        let mut strides = Shape::from_elem(1, shape.len());
        for (outer, group) in groups.iter().enumerate() {
            let (size, mut product) = (source.shape[outer], 1);
            for &dim in group.iter().rev() {
                strides[dim] = source.strides[outer].wrapping_mul(product);
                product *= shape[dim];
            }
            ensure!(
                product == size,
                "dimension {outer} of size {size} is split into {product} elements"
            );
        }
        let (expanded, ty) =
            (source.with_layout(source.offset, shape, strides), self.result_type(op));
        ensure!(expanded.count() == source.count(), "rank 0 expands to only one element");
        expanded.ensure_type(ty)?;
        Ok(as_spelt(expanded, ty))
    }

    pub(super) fn reshape(&self, op: OpId, source: Value, shape: Value) -> Outcome<Datum> {
        let (source, sizes) = (self.reshapable(source)?, self.array(shape)?);
        ensure!(
            sizes.count() <= limits::MAX_RANK as i64,
            "rank {} is past the limit",
            sizes.count()
        );
        let shape: Shape = sizes.numbers().into_iter().map(Number::signed).collect();
        source.element.array_bytes(&shape)?;
        ensure!(source.is_contiguous(), "only a row-major view can be reshaped");
        let offset = source.offset;
        ensure!(
            offset == 0 || source.is_empty() || self.result_type(op).is_tensor(),
            "the view has offset {offset}, but must have offset 0"
        );
        let reshaped = source.reshaped(&shape);
        let (count, new_count) = (source.count(), reshaped.count());
        ensure!(count == new_count, "{count} elements cannot be reshaped to {new_count}");
        reshaped.ensure_type(self.result_type(op))?;
        Ok(reshaped.into())
    }
}

/// Gives the dimensions of size 1, whose strides mean nothing, those that a memref type spells.
pub(super) fn as_spelt(mut view: View, ty: &Type) -> Datum {
    let spelt = ty.as_memref().and_then(|memref| memref.layout.strided(&view.shape));
    for (dim, stride) in spelt.into_iter().flat_map(|layout| layout.strides).enumerate() {
        if view.shape[dim] == 1 && stride != DYNAMIC {
            view.strides[dim] = stride;
        }
    }
    view.into()
}
