//! The folds of slices.

use super::{ExtractSlice, InsertSlice, ParallelInsertSlice};
use crate::dialect::prelude::*;
use crate::dialect::vector::{TransferWrite, through_slice};

impl ExtractSlice {
    pub(super) fn with_constants(&self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        let result = rw.result(op);
        let (slice, shape) = more_static_slice(rw, &self.slice, result, rw.ty(result))?;
        require(may_fit(&slice, rw.ty(self.source).shape()))?;
        retype(rw, result, rw.ty(result).with_shape(&shape));
        set_fields(rw, op, Self { slice, ..*self })
    }

    pub(super) fn of_cast(&self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        let source = before_forgetful_cast(rw, self.source)?;
        require(may_fit(&self.slice, rw.ty(source).shape()))?;
        set_fields(rw, op, Self { source, ..self.clone() })
    }

    pub(super) fn of_everything(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        (rw.ty(self.source) == ty && is_whole(rw, &self.slice, self.source)).then_some(self.source)
    }

    pub(super) fn of_insert(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        let insert = rw.defined_by::<InsertSlice>(self.source)?;
        (insert.slice == self.slice && rw.ty(insert.source) == ty).then_some(insert.source)
    }

    pub(super) fn of_splat(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        let number = rw.constant_splat(self.source)?;
        ty.element_count().map(|_| rw.splat(ty, number))
    }
}

impl InsertSlice {
    pub(super) fn with_constants(&self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        let (source, slice) = more_static_insertion(rw, self.source, self.dest, &self.slice)?;
        set_fields(rw, op, Self { source, slice, ..*self })
    }

    pub(super) fn onto_cast(&self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        let dest = before_forgetful_cast(rw, self.dest)?;
        require(may_fit(&self.slice, rw.ty(dest).shape()))?;
        retype(rw, rw.result(op), rw.ty(dest).clone());
        set_fields(rw, op, Self { dest, ..self.clone() })
    }

    pub(super) fn over_insert(&self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        let earlier = rw.defined_by::<Self>(self.dest)?;
        require(earlier.slice == self.slice && rw.sole_user(self.dest).is_some())?;
        set_fields(rw, op, Self { dest: earlier.dest, ..self.clone() })
    }

    pub(super) fn of_everything(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        (rw.ty(self.source) == ty && is_whole(rw, &self.slice, self.dest)).then_some(self.source)
    }

    pub(super) fn of_nothing_new(&self, rw: &mut Rewriter, _: &Type) -> Option<Value> {
        let is_same =
            |window: &ExtractSlice| window.source == self.dest && window.slice == self.slice;
        let is_empty = self.slice.sizes.contains(&Mixed::Static(0));
        (is_empty || rw.defined_by(self.source).is_some_and(is_same)).then_some(self.dest)
    }

    /// A vector that is all of the source is written straight into the destination.
    pub(super) fn of_transfer(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        let write = rw.defined_by::<TransferWrite>(self.source)?;
        require(write.covers_dest(rw) && rw.sole_user(self.source).is_some())?;
        let write = write.clone();
        let (indices, map) =
            through_slice(rw, &self.slice, self.source, &write.indices, &write.map)?;
        Some(rw.value(TransferWrite { dest: self.dest, indices, map, ..write }, ty.clone()))
    }
}

impl ParallelInsertSlice {
    pub(super) fn with_constants(&self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        // The block of the `in_parallel` can hold no cast.
        let outside = Cursor::Before(rw.parent(op)?);
        let (source, slice) =
            rw.at(outside, |rw| more_static_insertion(rw, self.source, self.dest, &self.slice))?;
        set_fields(rw, op, Self { source, slice, ..*self })
    }
}

/// The source and the slice of an insertion, each with the sizes that the other knows.
fn more_static_insertion(
    rw: &mut Rewriter,
    window: Value,
    dest: Value,
    slice: &Slice,
) -> Option<(Value, Slice)> {
    let source = before_forgetful_cast(rw, window).unwrap_or(window);
    let (slice, shape) = more_static_slice(rw, slice, window, rw.ty(source))?;
    require(may_fit(&slice, rw.ty(dest).shape()))?;
    Some((cast_to(rw, source, &rw.ty(window).with_shape(&shape)), slice))
}
