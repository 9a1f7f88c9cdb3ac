//! Optimisations on the graph of tensor ops.
