//! Passes across functions.
