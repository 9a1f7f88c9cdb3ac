//! Index arithmetic.

use crate::dialect::prelude::*;

op_struct! {
    /// The one result of a map.
    pub struct Apply = "affine.apply" {
        pub map: AffineMap,
        /// Dimensions and then symbols.
        pub operands: Values,
    }
}

impl Definition for Apply {}

op_struct! {
    /// The least result of a map.
    pub struct Min = "affine.min" {
        pub map: AffineMap,
        pub operands: Values,
    }
}

impl Definition for Min {}

op_struct! {
    /// The greatest result of a map.
    pub struct Max = "affine.max" {
        pub map: AffineMap,
        pub operands: Values,
    }
}

impl Definition for Max {}
