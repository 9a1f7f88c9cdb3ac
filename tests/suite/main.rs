//! End-to-end tests through the public API.

mod builder;
mod calls;
