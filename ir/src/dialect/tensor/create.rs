//! New tensors.

use crate::dialect::prelude::*;

op_struct! {
    /// A tensor with unspecified contents.
    pub struct Empty = "tensor.empty" {
        /// One for each dynamic size.
        pub sizes: Values,
    }
}

impl Definition for Empty {}

op_struct! {
    /// One value everywhere.
    pub struct Splat = "tensor.splat" {
        pub value: Value,
        pub sizes: Values,
    }
}

impl Definition for Splat {}

op_struct! {
    /// The given elements in row-major order.
    pub struct FromElements = "tensor.from_elements" {
        pub elements: Values,
    }
}

impl Definition for FromElements {}

op_struct! {
    /// The body computes the element at its arguments.
    pub struct Generate = "tensor.generate" {
        pub sizes: Values,
    }
}

impl Definition for Generate {}

op_struct! {
    /// Ends a region.
    pub struct Yield = "tensor.yield" {
        pub value: Value,
    }
}

impl Definition for Yield {
    fn is_terminator(&self) -> bool {
        true
    }
}
