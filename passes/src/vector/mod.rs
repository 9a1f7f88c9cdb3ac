//! Rewrites of vector ops.
