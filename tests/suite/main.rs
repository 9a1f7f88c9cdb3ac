//! End-to-end tests through the public API, one module for each area.

#[path = "../support/mod.rs"]
mod support;

mod boundary;
mod builder;
mod calls;
mod fences;
mod folds;
mod generics;
mod guards;
mod hoisting;
mod legality;
mod limits;
mod lowering;
mod ops;
mod random;
mod schedules;
mod tensors;
mod threads;
