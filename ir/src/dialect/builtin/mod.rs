//! The ops that every program has.

mod module;

pub use module::*;
