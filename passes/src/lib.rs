//! veclift's analyses and transformations.
//!
//! This crate is internal to `veclift` and has no stable interface.

#![forbid(unsafe_code)]

mod analysis;
pub mod bufferize;
mod build;
pub mod calls;
pub mod expand;
pub mod graph;
pub mod guard;
pub mod hoist;
pub mod linalg;
mod numbers;
mod options;
mod query;
pub mod schedule;
pub mod simplify;
mod structured;
pub mod transform;
pub mod vector;

pub use options::Options;
