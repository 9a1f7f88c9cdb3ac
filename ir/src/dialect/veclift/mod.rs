//! The ops that only the compiler makes.

mod check;
mod dot;
mod result;

pub use check::*;
pub use dot::*;
pub use result::*;
