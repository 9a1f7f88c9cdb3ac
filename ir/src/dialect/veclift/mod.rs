//! The ops that only the compiler makes.

mod check;
mod dot_pairs;
mod result;

pub use check::*;
pub use dot_pairs::*;
pub use result::*;
