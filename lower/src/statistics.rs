//! What the machine code of a loop does.

use veclift_ir::Span;

/// One iteration of an innermost loop, without the paths that are rarely taken.
#[derive(Clone, Debug)]
pub struct LoopStatistics {
    pub function: String,
    /// The function or the parallel loop that it is in.
    pub location: Span,
    pub instructions: usize,
    /// Reads of the program's memory, whether by an instruction of their own or as an operand.
    pub loads: usize,
    pub stores: usize,
    pub fmas: usize,
    /// Reads and writes of values for which there was no register.
    pub spills: usize,
    /// Copies from one register to another.
    pub moves: usize,
}

/// The part of [`LoopStatistics`] that a back end knows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub instructions: usize,
    pub loads: usize,
    pub stores: usize,
    pub fmas: usize,
    pub spills: usize,
    pub moves: usize,
}

impl Counts {
    pub fn located(self, function: String, location: Span) -> LoopStatistics {
        let Counts { instructions, loads, stores, fmas, spills, moves } = self;
        LoopStatistics { function, location, instructions, loads, stores, fmas, spills, moves }
    }
}
