//! veclift's analyses and transformations. [`pipeline`] lists the passes and the stages.
//!
//! Each module uses only those that are declared before it.
//!
//! This crate is internal to `veclift` and has no stable interface.

#![forbid(unsafe_code)]

mod numbers;
mod options;
mod query;

mod build;
mod elements;

pub mod analysis;
pub mod simplify;

mod expand;
mod guard;
mod nest;

pub mod bufferize;
mod fft;
mod fuse;
mod hoist;
mod loops;
mod memory;
mod narrow;
mod outline;
mod raise;
mod scalarize;
mod sort;

mod autoschedule;
pub mod transform;

mod scatter_loops;

pub mod pipeline;

pub use options::Options;
