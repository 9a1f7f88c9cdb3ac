//! Loops and conditions.

use crate::dialect::prelude::*;

op_struct! {
    /// Runs from the greatest result of `lower` to the least of `upper`.
    pub struct For = "affine.for" {
        pub lower_operands: Values,
        pub upper_operands: Values,
        pub inits: Values,
        pub lower: AffineMap,
        pub upper: AffineMap,
        pub step: i64,
    }
}

impl Definition for For {}

op_struct! {
    /// Always has two regions. The second is empty when there is no `else`.
    pub struct If = "affine.if" {
        pub operands: Values,
        pub set: AffineSet,
    }
}

impl Definition for If {}

op_struct! {
    /// One lower and one upper map for each induction variable.
    pub struct Parallel = "affine.parallel" {
        pub lower_operands: Values,
        pub upper_operands: Values,
        pub lower: Vec<AffineMap>,
        pub upper: Vec<AffineMap>,
        pub steps: Shape,
        pub reductions: Vec<AtomicKind>,
    }
}

impl Definition for Parallel {}

op_struct! {
    /// Ends a region.
    pub struct Yield = "affine.yield" {
        pub values: Values,
    }
}

impl Definition for Yield {
    fn is_terminator(&self) -> bool {
        true
    }
}
