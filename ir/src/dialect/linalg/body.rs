//! The ops that only a structured op's body holds.

use crate::dialect::prelude::*;

op_struct! {
    /// The new element of each output.
    pub struct Yield = "linalg.yield" {
        pub values: Values,
    }
}

impl Definition for Yield {
    fn is_terminator(&self) -> bool {
        true
    }
}

op_struct! {
    /// The position along one loop.
    pub struct Index = "linalg.index" {
        pub dim: usize,
    }
}

impl Definition for Index {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Partial);
    }
}
