//! Transformations of one structured op: collapsing, vectorizing and lowering to loops.

pub mod collapse;
mod loops;
pub(crate) mod nest;
pub(crate) mod overlap;
pub mod sums;
pub mod vectorize;

pub(crate) use loops::build_loops;
pub use loops::to_loops;

/// Why a transformation does not apply, as a clause for a remark or an error.
pub type Reason = &'static str;

/// Whether no op in the body has a region. Only such an op is worth several versions: others get no
/// vectors, and nested ones would multiply.
pub(crate) fn has_flat_body(module: &veclift_ir::Module, op: veclift_ir::OpId) -> bool {
    module.children(op).all(|child| module.regions(child).is_empty())
}
