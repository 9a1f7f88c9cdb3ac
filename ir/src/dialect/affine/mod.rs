//! Index arithmetic, loops and accesses through affine maps.

mod access;
mod apply;
mod control;
mod folds;
mod linearize;
mod operands;
mod parallel;

pub use access::*;
pub use apply::*;
pub use control::*;
pub use linearize::*;
pub use parallel::*;
