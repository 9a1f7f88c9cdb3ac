//! Optimisation of the graph of structured ops on tensors.

pub(crate) mod build;
pub(crate) mod query;

use veclift_ir::{OpId, Rewriter};

use crate::Options;

/// Reasons about shapes, cleans up after exporters, and fuses.
pub fn run(_rw: &mut Rewriter, _scope: OpId, _options: &Options) {}
