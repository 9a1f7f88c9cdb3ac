//! Transformations of one structured op.
