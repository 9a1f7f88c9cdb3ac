//! Operands with short last dimensions, seen as arrays of records.
//!
//! Along `i`, `x[h, i, c]` in a `memref<480x640x3xi8>` steps through records of three fields. The
//! records of neighbouring steps are one run of memory, which whole registers can load and store.

use veclift_ir::dialect::{Group, memref, position_in_whole};
use veclift_ir::{AffineExpr, AffineMap, Mixed, Module, Rewriter, Slice, Value};

use super::collapse::is_dense;
use super::{Indexing, Motion, Operand};

/// The most elements from one step's record to the next. A 4x4 block has as many.
pub const MOST_FIELDS: i64 = 16;

pub struct Records {
    /// The operand, or what it is a subview of: slices such as `x[:, 0]` share its records.
    pub memref: Value,
    /// The subview, with the dimensions that it keeps.
    window: Option<(Slice, Group)>,
    /// The indices in `memref`, but for their origin.
    map: AffineMap,
    /// The dimension of `memref` that counts the records. The later ones select a field.
    pub position: usize,
    /// The fields of a record.
    pub size: i64,
    /// The elements from one step to the next, a multiple of the size.
    pub stride: i64,
}

impl Records {
    /// The records that loop `dim` steps through, if there are any.
    pub fn along(module: &Module, operand: Value, indexing: &Indexing, dim: usize) -> Option<Self> {
        Self::through_subview(module, operand, &indexing.map, dim)
            .or_else(|| Self::of_memref(module, operand, indexing.map.clone(), dim))
    }

    /// Whether only the source of a subview has such records, so that a reshape would hide them.
    pub fn are_behind_subview(module: &Module, operand: &Operand, dim: usize) -> bool {
        let map = &operand.indexing.map;
        Self::through_subview(module, operand.value, map, dim).is_some()
            && Self::of_memref(module, operand.value, map.clone(), dim).is_none()
    }

    fn through_subview(
        module: &Module,
        operand: Value,
        map: &AffineMap,
        dim: usize,
    ) -> Option<Self> {
        let view = module.defined_by::<memref::SubView>(operand)?;
        let kept = view.slice.kept_dims(module.ty(operand).shape())?;
        let mut indices = vec![AffineExpr::Constant(0); view.slice.sizes.len()];
        for (index, &position) in map.results().iter().zip(&kept) {
            let step = module.known(view.slice.strides[position])?;
            indices[position] = index.clone() * step;
        }
        let map = AffineMap::new(map.dims(), 0, indices);
        let records = Self::of_memref(module, view.source, map, dim)?;
        let field_offsets = &view.slice.offsets[records.position + 1..];
        let is_fixed = field_offsets.iter().all(|&offset| module.known(offset).is_some());
        is_fixed.then(|| Self { window: Some((view.slice.clone(), kept)), ..records })
    }

    fn of_memref(module: &Module, memref: Value, map: AffineMap, dim: usize) -> Option<Self> {
        let ty = module.ty(memref);
        if !ty.is_memref() || ty.shape().last().is_none_or(|&last| last > MOST_FIELDS) {
            return None;
        }
        let indexing = Indexing::new(map);
        let Motion::Along { position, step } = indexing.motion(dim) else { return None };
        let fields = &ty.shape()[position + 1..];
        let size = fields.iter().fold(1i64, |size, &extent| size.saturating_mul(extent.max(0)));
        let stride = size.saturating_mul(step);
        let is_short = size > 1 && stride <= MOST_FIELDS;
        let records = Self { memref, window: None, map: indexing.map, position, size, stride };
        (is_short && is_dense(ty, position)).then_some(records)
    }

    /// Whether the field depends on loop `dim`.
    pub fn field_uses(&self, dim: usize) -> bool {
        self.map.results()[self.position + 1..].iter().any(|index| index.uses_dim(dim))
    }

    /// Whether the record depends on loop `dim`.
    pub fn record_uses(&self, dim: usize) -> bool {
        self.map.results()[..=self.position].iter().any(|index| index.uses_dim(dim))
    }

    /// The operand's `indexing` as one of [`Self::memref`].
    pub fn indexing(&self, rw: &mut Rewriter, indexing: &Indexing) -> Indexing {
        let Some((slice, kept)) = &self.window else { return indexing.clone() };
        let origin = position_in_whole(rw, slice, kept, &indexing.origin);
        Indexing { map: self.map.clone(), origin }
    }

    /// The field that [`Self::indexing`] gives at `point`, if that is known.
    pub fn field(&self, module: &Module, indexing: &Indexing, point: &[Mixed]) -> Option<i64> {
        let mut known = Vec::new();
        for (dim, &step) in point.iter().enumerate() {
            known.push(if self.field_uses(dim) { module.known(step)? } else { 0 });
        }
        let mut field = 0;
        let shape = module.ty(self.memref).shape();
        for (position, &size) in shape.iter().enumerate().skip(self.position + 1) {
            let distance = indexing.map.results()[position].evaluate(&known, &[])?;
            let index = module.known(indexing.origin[position])?.checked_add(distance)?;
            if !(0..size).contains(&index) {
                return None;
            }
            field = field * size + index;
        }
        Some(field)
    }
}
