//! Run-time checks of what a program merely claims.
