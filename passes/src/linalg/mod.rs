//! Transformations of one structured op: collapsing, vectorizing and lowering to loops.

pub mod collapse;
mod loops;
pub(crate) mod nest;
pub(crate) mod overlap;
pub mod vectorize;

pub(crate) use loops::build_loops;
pub use loops::to_loops;

/// Why a transformation does not apply, as a clause for a remark or an error.
pub type Reason = &'static str;
