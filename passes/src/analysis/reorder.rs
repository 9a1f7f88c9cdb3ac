//! When the points of a structured op may run in another order than the written one.
//!
//! Points that write different elements may, unless the body has effects or buffers overlap (see
//! `nest::overlap`). Points that write the same element may if it accumulates, and if that is exact
//! or the op may reassociate.

use veclift_ir::dialect::linalg::Structured;
use veclift_ir::{Module, OpId};

use crate::query::has_side_effect;

/// Marks a structured op in which no point touches what another writes, but through the same
/// accumulator. Only the compiler may claim that.
pub const DISJOINT: &str = "veclift.disjoint";

/// Whether the body does something whose place in the order of the points can be seen.
pub fn has_ordered_effects(module: &Module, op: OpId) -> bool {
    module.children(op).any(|inner| has_side_effect(module, inner))
}

/// Whether two steps of a loop may write the same element, whatever the op calls that loop.
pub fn revisits(fields: &Structured, dim: usize) -> bool {
    fields.output_maps().iter().any(|map| map.position_of(dim).is_none())
}

/// Whether sums and products of floats may be reordered: only along loops declared as reductions.
pub fn may_reassociate(fields: &Structured, strict_fp: bool) -> bool {
    let is_declared = |dim: usize| {
        fields.is_reduction(dim) || fields.output_maps().iter().all(|map| map.uses_dim(dim))
    };
    !strict_fp && (0..fields.loop_count()).all(is_declared)
}
