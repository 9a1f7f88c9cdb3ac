//! Rearranging lanes.

use crate::dialect::prelude::*;

op_struct! {
    /// Picks along the first dimension of both operands together.
    pub struct Shuffle = "vector.shuffle" {
        pub first: Value,
        pub second: Value,
        /// -1 is poison.
        pub picks: Vec<i64>,
    }
}

impl Definition for Shuffle {}

op_struct! {
    /// Alternates along the last dimension.
    pub struct Interleave = "vector.interleave" {
        pub even: Value,
        pub odd: Value,
    }
}

impl Definition for Interleave {}

op_struct! {
    /// The even lanes and the odd lanes of the last dimension.
    pub struct Deinterleave = "vector.deinterleave" {
        pub source: Value,
    }
}

impl Definition for Deinterleave {}

op_struct! {
    /// Dimension `i` of the result is dimension `permutation[i]` of the source.
    pub struct Transpose = "vector.transpose" {
        pub source: Value,
        pub permutation: Shape,
    }
}

impl Definition for Transpose {}
