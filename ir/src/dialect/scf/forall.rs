//! The parallel loop.

use crate::dialect::prelude::*;

op_struct! {
    /// The body's arguments are the induction variables and then the shared tensors.
    pub struct Forall = "scf.forall" {
        pub lower: Vec<Mixed>,
        pub upper: Vec<Mixed>,
        pub steps: Vec<Mixed>,
        pub outputs: Values,
    }
}

impl Definition for Forall {}

op_struct! {
    /// Ends a forall. Its block holds only `tensor.parallel_insert_slice` ops, and no terminator.
    pub struct InParallel = "scf.forall.in_parallel" {}
}

impl Definition for InParallel {
    fn is_terminator(&self) -> bool {
        true
    }
}
