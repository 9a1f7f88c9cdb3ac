//! Masks.

use crate::dialect::prelude::*;

op_struct! {
    /// True where every index is below its bound.
    pub struct CreateMask = "vector.create_mask" {
        pub bounds: Values,
    }
}

impl Definition for CreateMask {}

op_struct! {
    /// True where every index is below its bound.
    pub struct ConstantMask = "vector.constant_mask" {
        pub bounds: Shape,
    }
}

impl Definition for ConstantMask {}

op_struct! {
    /// Applies a mask to the one op in its region.
    pub struct Mask = "vector.mask" {
        pub mask: Value,
        pub pass_thru: Option<Value>,
    }
}

impl Definition for Mask {}

op_struct! {
    /// Ends a mask's region.
    pub struct Yield = "vector.yield" {
        pub values: Values,
    }
}

impl Definition for Yield {
    fn is_terminator(&self) -> bool {
        true
    }
}
