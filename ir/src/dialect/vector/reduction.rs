//! Reductions and scans.

use crate::dialect::prelude::*;

op_struct! {
    /// Combines the lanes of a vector, in order unless the flags allow another.
    pub struct Reduction = "vector.reduction" {
        pub vector: Value,
        pub acc: Option<Value>,
        pub kind: CombiningKind,
        pub flags: Flags,
    }
}

impl Definition for Reduction {}

op_struct! {
    /// Combines along `dims`, in any order.
    pub struct MultiReduction = "vector.multi_reduction" {
        pub source: Value,
        pub acc: Value,
        pub kind: CombiningKind,
        pub dims: Shape,
    }
}

impl Definition for MultiReduction {}

op_struct! {
    /// The running combination along `dim`, and its last value.
    pub struct Scan = "vector.scan" {
        pub source: Value,
        pub initial: Value,
        pub kind: CombiningKind,
        pub dim: usize,
        pub inclusive: bool,
    }
}

impl Definition for Scan {}
