//! Internal to veclift: what compiled code runs against.

pub mod abi;
mod buffer;

pub use buffer::Buffer;
