//! Benchmarks of veclift.
