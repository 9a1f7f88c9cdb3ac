//! What the machine code of a loop does.

use veclift_ir::Span;

/// One iteration of an innermost loop, without the paths that are rarely taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LoopStatistics {
    /// The op that the loop came from.
    pub source: Option<Span>,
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
