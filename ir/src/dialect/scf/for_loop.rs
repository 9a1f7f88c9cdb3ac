//! The sequential loop.

use crate::dialect::prelude::*;

op_struct! {
    /// The body's arguments are the induction variable and then one for each of `inits`.
    pub struct For = "scf.for" {
        pub lower: Value,
        pub upper: Value,
        pub step: Value,
        pub inits: Values,
        pub unsigned: bool,
    }
}

impl Definition for For {}

op_struct! {
    /// Ends a region.
    pub struct Yield = "scf.yield" {
        pub values: Values,
    }
}

impl Definition for Yield {
    fn is_terminator(&self) -> bool {
        true
    }
}
