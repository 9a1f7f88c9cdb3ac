//! The pairwise widening product.

use crate::dialect::prelude::*;

op_struct! {
    /// From `i16` vectors, `i32` lanes `lhs[2i] * rhs[2i] + lhs[2i+1] * rhs[2i+1]` along the last dimension.
    pub struct DotPairs = "veclift.dot_pairs" {
        pub lhs: Value,
        pub rhs: Value,
    }
}

impl Definition for DotPairs {}
