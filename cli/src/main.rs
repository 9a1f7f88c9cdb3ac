//! The veclift command line.

fn main() {}
