//! The stated limits on programs.
