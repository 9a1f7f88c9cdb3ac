//! The borders of buffers that only ever hold zeros, which is what padding becomes.

use std::ops::Range;

use rustc_hash::FxHashMap;
use veclift_ir::dialect::linalg::Structured;
use veclift_ir::{DYNAMIC, Module, Op, OpId, Value};

use super::root_of;
use crate::query::only_long_dim;

/// For each buffer that is read through a window, the box outside which all is zero. It must be
/// found while the writers are still structured ops, and holds from then on.
#[derive(Default)]
pub struct ZeroBorders(FxHashMap<Value, Option<Vec<Range<i64>>>>);

impl ZeroBorders {
    pub fn of(module: &Module, scope: OpId) -> Self {
        let mut boxes = FxHashMap::default();
        module.walk(scope, &mut |op| {
            let operands = module.get::<Structured>(op).into_iter().flat_map(Structured::operands);
            for (view, map) in operands {
                if map.results().iter().any(|index| index.as_dim().is_none()) {
                    let root = root_of(module, view);
                    boxes.entry(root).or_insert_with(|| nonzero_box(module, root));
                }
            }
        });
        Self(boxes)
    }

    /// The indices along one dimension of a view at which it may hold other than zeros.
    pub fn inside(&self, module: &Module, view: Value, dim: usize) -> Option<Range<i64>> {
        let nonzero = self.0.get(&root_of(module, view))?.as_ref()?;
        let (dim, offset) = in_buffer(module, view, dim)?;
        Some(nonzero[dim].start.checked_sub(offset)?..nonzero[dim].end.checked_sub(offset)?)
    }
}

/// The box around all that is written to a new buffer, but for fills with zeros. What is read and
/// never written has been cleared too.
fn nonzero_box(module: &Module, buffer: Value) -> Option<Vec<Range<i64>>> {
    if !matches!(module.op(module.defining_op(buffer)?), Op::Alloc(_)) {
        return None;
    }
    let rank = module.ty(buffer).rank();
    let mut hull: Option<Vec<Range<i64>>> = None;
    let mut views = vec![buffer];
    while let Some(view) = views.pop() {
        let mut is_written = false;
        for user in module.users(view) {
            let results = module.results(user);
            if let Some(fields) = module.get::<Structured>(user) {
                is_written |= fields.outputs.contains(&view) && !writes_zeros(module, user, fields);
            } else if results.len() == 1 && module.view_source(results[0]) == Some(view) {
                views.push(results[0]);
            } else if !module.is::<veclift_ir::dialect::memref::Dim>(user) {
                return None;
            }
        }
        if !is_written {
            continue;
        }
        let mut written = vec![0..i64::MAX; rank];
        for (dim, &size) in module.ty(view).shape().iter().enumerate() {
            if let Some((dim, start)) = in_buffer(module, view, dim).filter(|_| size != DYNAMIC) {
                written[dim] = start..start.saturating_add(size);
            }
        }
        for (own, other) in written.iter_mut().zip(hull.iter().flatten()) {
            *own = own.start.min(other.start)..own.end.max(other.end);
        }
        hull = Some(written);
    }
    hull
}

fn writes_zeros(module: &Module, op: OpId, fields: &Structured) -> bool {
    let body = module.body(op);
    let &[mut value] = module.yielded(body) else { return false };
    if let Some(position) = module.arguments(body).iter().position(|&element| element == value) {
        value = fields.inputs.get(position).copied().unwrap_or(value);
    }
    module.constant(value).is_some_and(|number| number.bits() == 0)
}

/// The dimension of its buffer that one of a view runs along, and where it starts in that.
fn in_buffer(module: &Module, mut view: Value, mut dim: usize) -> Option<(usize, i64)> {
    let mut offset: i64 = 0;
    while let Some(source) = module.view_source(view) {
        let shape = module.ty(view).shape();
        match module.op(module.defining_op(view)?) {
            Op::SubView(window) => {
                dim = window.slice.kept_dims(shape)?[dim];
                module.known(window.slice.strides[dim]).filter(|&stride| stride == 1)?;
                offset = offset.checked_add(module.known(window.slice.offsets[dim])?)?;
            }
            Op::MemRefCollapseShape(collapse) => {
                dim = only_long_dim(&collapse.groups[dim], module.ty(source).shape())?;
            }
            Op::MemRefExpandShape(expand) => {
                let is_own = |group: &_| only_long_dim(group, shape) == Some(dim);
                dim = expand.groups.iter().position(|group| is_own(&group[..]))?;
            }
            _ => return None,
        }
        view = source;
    }
    Some((dim, offset))
}
