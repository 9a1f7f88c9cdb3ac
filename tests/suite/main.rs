//! End-to-end tests through the public API, one module for each area.

#[path = "../support/mod.rs"]
mod support;

mod builder;
mod calls;
mod folds;
mod guards;
mod hoisting;
mod lowering;
