//! Functions and calls.

mod call;
mod function;

pub use call::*;
pub use function::*;
