//! The wide emitter: LIR to x86-64-v3 (AVX2, FMA, BMI2, F16C) or v4 (AVX-512), for the System V
//! convention.
//!
//! Three linear passes: [`select`] picks instructions on virtual registers, [`allocate`] gives them
//! real ones, and [`emit`] lays out the frame and the blocks and encodes them from a table.

mod allocate;
mod emit;
mod encode;
mod inst;
mod opcodes;
mod select;
mod statistics;

use crate::image::Object;
use crate::lir::flow::Loops;
use crate::lir::{Function, Isa};
use crate::statistics::LoopStatistics;

/// The function must have been cleaned up.
pub fn compile(func: &Function, isa: Isa) -> Object {
    let loops = Loops::new(func);
    let selected = select::select(func, &loops, isa);
    let allocated = allocate::allocate(&selected, &loops);
    emit::emit(&selected, &allocated, &loops)
}

/// What each innermost loop executes in one iteration.
pub fn count_loops(func: &Function, isa: Isa) -> Vec<LoopStatistics> {
    let loops = Loops::new(func);
    let selected = select::select(func, &loops, isa);
    statistics::count(func, &selected, &allocate::allocate(&selected, &loops), &loops)
}
