//! The interpreter of the transform dialect.
