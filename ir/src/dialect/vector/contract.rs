//! Products.

use crate::dialect::prelude::*;

op_struct! {
    /// Combines products into `acc` over the reduction dimensions.
    pub struct Contract = "vector.contract" {
        pub lhs: Value,
        pub rhs: Value,
        pub acc: Value,
        pub maps: Vec<AffineMap>,
        pub iterators: Vec<IteratorKind>,
        pub kind: CombiningKind,
    }
}

impl Definition for Contract {}

op_struct! {
    /// Every lane of `lhs` times every lane of `rhs`.
    pub struct OuterProduct = "vector.outerproduct" {
        pub lhs: Value,
        /// A vector or a scalar.
        pub rhs: Value,
        pub acc: Option<Value>,
        pub kind: CombiningKind,
    }
}

impl Definition for OuterProduct {}
