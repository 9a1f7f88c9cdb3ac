//! Moves transfers out of loops.
