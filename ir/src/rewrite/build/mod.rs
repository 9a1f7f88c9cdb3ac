//! Shorthands for the ops that passes create most.

mod control;
mod index;
mod scalar;
mod shaped;
