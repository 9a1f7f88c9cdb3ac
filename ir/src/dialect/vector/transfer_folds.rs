//! The folds of transfers.

use super::*;
use crate::dialect::prelude::*;
use crate::dialect::tensor;

impl TransferRead {
    /// Whether every lane comes from the source.
    pub fn is_total(&self) -> bool {
        self.mask.is_none() && !self.in_bounds.contains(&false)
    }

    pub(super) fn with_known_bounds(&self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        require(!self.is_total())?;
        let place = (self.source, &self.indices[..], &self.map);
        let in_bounds = known_in_bounds(rw, place, rw.result(op), &self.in_bounds);
        let mask = self.mask.filter(|&mask| uniform_mask(rw, mask) != Some(true));
        require(mask != self.mask || in_bounds != self.in_bounds)?;
        set_fields(rw, op, Self { mask, in_bounds, ..self.clone() })
    }

    pub(super) fn of_cast(&self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        let source = before_forgetful_cast(rw, self.source)?;
        set_fields(rw, op, Self { source, ..self.clone() })
    }

    /// Reads the tensor that a slice was taken from. A slice that is also updated stays, so that
    /// the read and the update keep their common base.
    pub(super) fn of_slice(&self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        let slice = rw.defined_by::<tensor::ExtractSlice>(self.source)?;
        require(!self.in_bounds.contains(&false) && rw.ty(self.source).element().is_scalar())?;
        require(rw.users(self.source).take(64).all(|user| rw.is::<Self>(user)))?;
        let tensor::ExtractSlice { source, slice } = slice.clone();
        let (indices, map) = through_slice(rw, &slice, self.source, &self.indices, &self.map)?;
        set_fields(rw, op, Self { source, indices, map, ..self.clone() })
    }

    pub(super) fn of_nothing(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        require(!uniform_mask(rw, self.mask?)?)?;
        Some(rw.broadcast(self.padding, ty.shape()))
    }

    /// Takes the vector that was just written to the same place of a tensor, in the read's order.
    pub(super) fn of_write(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        let write = rw.defined_by::<TransferWrite>(self.source)?;
        require(self.is_total() && write.is_total() && rw.ty(self.source).element().is_scalar())?;
        require(same_indices(rw, &self.indices, &write.indices))?;
        let (vector, written) = (write.vector, rw.ty(write.vector).shape());
        let repeated = self.map.results().iter().filter(|result| result.as_dim().is_none()).count();
        require(ty.rank() - repeated == written.len())?;
        let (mut shape, mut permutation) = (Shape::new(), Shape::new());
        for (result, &size) in self.map.results().iter().zip(ty.shape()) {
            let Some(dim) = result.as_dim() else {
                permutation.push(shape.len() as i64);
                shape.push(size);
                continue;
            };
            let from = write.map.position_of(dim).filter(|&from| written[from] == size)?;
            permutation.push((repeated + from) as i64);
        }
        shape.extend_from_slice(written);
        let lanes = rw.broadcast(vector, &shape);
        Some(build::transpose(rw, lanes, &permutation))
    }
}

impl TransferWrite {
    /// Whether every lane is written.
    pub fn is_total(&self) -> bool {
        self.mask.is_none() && !self.in_bounds.contains(&false)
    }

    /// Whether nothing is left of what `dest` held.
    pub fn covers_dest(&self, module: &Module) -> bool {
        let (dest, vector) = (module.ty(self.dest), module.ty(self.vector));
        let extent = |dim| self.map.position_of(dim).map_or(1, |at| vector.shape()[at]);
        self.is_total()
            && dest.element().is_scalar()
            && self.indices.iter().all(|&index| module.known(index) == Some(0))
            && dest.shape().iter().enumerate().all(|(dim, &size)| size == extent(dim))
    }

    pub(super) fn of_nothing(&self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        require(!uniform_mask(rw, self.mask?)?)?;
        replace(rw, op, &[self.dest][..rw.results(op).len()])
    }

    pub(super) fn with_known_bounds(&self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        require(!self.is_total())?;
        let place = (self.dest, &self.indices[..], &self.map);
        let in_bounds = known_in_bounds(rw, place, self.vector, &self.in_bounds);
        let mask = self.mask.filter(|&mask| uniform_mask(rw, mask) != Some(true));
        require(mask != self.mask || in_bounds != self.in_bounds)?;
        set_fields(rw, op, Self { mask, in_bounds, ..self.clone() })
    }

    pub(super) fn onto_cast(&self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        let dest = before_forgetful_cast(rw, self.dest)?;
        if let &[result] = rw.results(op) {
            retype(rw, result, rw.ty(dest).clone());
        }
        set_fields(rw, op, Self { dest, ..self.clone() })
    }

    /// Skips an earlier write to a tensor that this one hides.
    pub(super) fn over_write(&self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        let earlier = rw.defined_by::<Self>(self.dest)?;
        require(
            rw.sole_user(self.dest).is_some()
                && (self.mask.is_none() || self.mask == earlier.mask)
                && self.map == earlier.map
                && rw.ty(self.vector) == rw.ty(earlier.vector)
                && same_indices(rw, &self.indices, &earlier.indices),
        )?;
        set_fields(rw, op, Self { dest: earlier.dest, ..self.clone() })
    }

    /// Writing back to a tensor what was read from the same place changes nothing.
    pub(super) fn of_read(&self, rw: &mut Rewriter, _: &Type) -> Option<Value> {
        let read = rw.defined_by::<TransferRead>(self.vector)?;
        let is_same = read.source == self.dest
            && read.map == self.map
            && (read.mask.is_none() || read.mask == self.mask)
            && same_indices(rw, &read.indices, &self.indices);
        is_same.then_some(self.dest)
    }
}

/// `claimed`, and true for every dimension that static sizes and constant indices prove.
fn known_in_bounds(
    module: &Module,
    (base, indices, map): (Value, &[Value], &AffineMap),
    vector: Value,
    claimed: &[bool],
) -> InBounds {
    let (sizes, lanes) = (module.ty(base).shape(), module.ty(vector).shape());
    let fits = |at: usize| {
        let Some(dim) = map.results()[at].as_dim() else { return true };
        let last_start = static_sum(sizes[dim], -lanes[at]);
        module.known(indices[dim]).is_some_and(|start| (0..=last_start).contains(&start))
    };
    claimed.iter().enumerate().map(|(at, &claimed)| claimed || fits(at)).collect()
}

/// The indices and the map of a transfer on `window`, in terms of the whole that `slice` cuts it
/// from. The transferred dimensions must have strides of 1.
pub fn through_slice(
    rw: &mut Rewriter,
    slice: &Slice,
    window: Value,
    indices: &[Value],
    map: &AffineMap,
) -> Option<(Values, AffineMap)> {
    let kept = slice.kept_dims(rw.ty(window).shape())?;
    let is_dense =
        |(at, &dim): (usize, &usize)| !map.uses_dim(at) || rw.known(slice.strides[dim]) == Some(1);
    require(kept.iter().enumerate().all(is_dense))?;
    let map = map.after(&AffineMap::projection(slice.sizes.len(), kept.iter().copied()));
    let position = position_in_whole(rw, slice, &kept, indices);
    Some((rw.indices(&position), map))
}
