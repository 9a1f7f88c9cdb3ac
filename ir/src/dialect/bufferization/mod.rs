//! The border between tensors and buffers.

mod boundary;

pub use boundary::*;
