//! Vector accesses through a `memref.view` of integers that do not fill their bytes.
//!
//! Upstream gives such an element bytes of its own, but moves a vector of them as one packed
//! [row](crate::Rows) that starts at the address of its first lane. Only a view shows that, so
//! everywhere else a lane is simply an element.

use super::{Mask, TransferRead, TransferWrite};
use crate::{Module, Op, OpId, Value};

/// On a `memref.view` whose packed accesses have become accesses to bytes. In any vector access
/// that a pass adds later, a lane is an element.
pub const UNPACKED: &str = "veclift.unpacked";

/// A load or a store of one packed row.
pub struct PackedAccess<'a> {
    pub base: Value,
    pub indices: &'a [Value],
    pub vector: Value,
}

impl<'a> PackedAccess<'a> {
    /// What `op` does if its memref is such a view. None if it moves no lanes side by side.
    pub fn of(module: &'a Module, op: OpId) -> Option<Result<Self, String>> {
        let (base, indices, vector) = match module.op(op) {
            Op::VectorLoad(x) => (x.base, &x.indices, module.result(op)),
            Op::VectorStore(x) => (x.base, &x.indices, x.value),
            Op::TransferRead(x) => (x.source, &x.indices, module.result(op)),
            Op::TransferWrite(x) => (x.dest, &x.indices, x.vector),
            Op::MaskedLoad(x) => (x.base, &x.indices, x.pass_thru),
            Op::MaskedStore(x) => (x.base, &x.indices, x.value),
            Op::ExpandLoad(x) => (x.base, &x.indices, x.pass_thru),
            Op::CompressStore(x) => (x.base, &x.indices, x.value),
            Op::AffineVectorLoad(x) => (x.memref, &x.operands, module.result(op)),
            Op::AffineVectorStore(x) => (x.memref, &x.operands, x.value),
            _ => return None,
        };
        let (memref, lanes) = (module.ty(base), module.ty(vector));
        let scalar = memref.as_memref()?.element.as_scalar()?;
        if !scalar.has_spare_bits() || lanes.element_count() == Some(1) {
            return None;
        }
        let is_masked = module.parent(op).is_some_and(|parent| module.is::<Mask>(parent));
        let is_whole = match module.op(op) {
            Op::VectorLoad(_) | Op::VectorStore(_) => true,
            Op::TransferRead(TransferRead { map, in_bounds, mask, .. })
            | Op::TransferWrite(TransferWrite { map, in_bounds, mask, .. }) => {
                mask.is_none() && map.is_minor_identity() && in_bounds[..] == [true]
            }
            _ => false,
        };
        if is_whole && !is_masked && lanes.rank() == 1 && super::is_contiguous_access(memref, lanes)
        {
            return Some(Ok(Self { base, indices, vector }));
        }
        Some(Err(format!(
            "this `{}` is not supported on a `memref.view` to `{scalar}`, whose lanes are packed: \
             use a 1-D `vector.load` or `vector.store`",
            module.op(op).name()
        )))
    }
}
