//! How floating-point arithmetic rounds.
