//! Constants and poison.

use crate::dialect::prelude::*;

op_struct! {
    /// A scalar, vector or tensor constant.
    pub struct Constant = "arith.constant" {
        /// A number or dense elements.
        pub value: Attribute,
    }
}

impl Definition for Constant {}

op_struct! {
    /// An unspecified value.
    pub struct Poison = "ub.poison" {}
}

impl Definition for Poison {}
