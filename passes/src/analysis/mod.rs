//! What is known of a program: aliases, index ranges and overlaps.
