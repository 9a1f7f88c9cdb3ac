//! Functions and calls.

mod call;
mod function;
mod signature;

pub use call::*;
pub use function::*;
