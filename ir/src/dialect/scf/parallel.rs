//! The parallel loop with reductions.

use crate::dialect::prelude::*;

op_struct! {
    /// The body's arguments are the induction variables.
    pub struct Parallel = "scf.parallel" {
        pub lower: Values,
        pub upper: Values,
        pub steps: Values,
        pub inits: Values,
    }
}

impl Definition for Parallel {}

op_struct! {
    /// Ends a parallel loop, with one combining region for each value.
    pub struct Reduce = "scf.reduce" {
        pub values: Values,
    }
}

impl Definition for Reduce {
    fn is_terminator(&self) -> bool {
        true
    }
}

op_struct! {
    /// Ends a combining region.
    pub struct ReduceReturn = "scf.reduce.return" {
        pub value: Value,
    }
}

impl Definition for ReduceReturn {
    fn is_terminator(&self) -> bool {
        true
    }
}
