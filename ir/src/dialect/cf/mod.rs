//! Branches between blocks, and assertions.

mod assert;
mod branch;

pub use assert::*;
pub use branch::*;
