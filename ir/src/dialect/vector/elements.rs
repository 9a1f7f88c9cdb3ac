//! Vectors from scalars and back.

use crate::dialect::prelude::*;

op_struct! {
    /// Repeats along new leading dimensions and along those of size 1.
    pub struct Broadcast = "vector.broadcast" {
        pub source: Value,
    }
}

impl Definition for Broadcast {}

op_struct! {
    /// 0, 1, 2 and so on, as indices.
    pub struct Step = "vector.step" {}
}

impl Definition for Step {}

op_struct! {
    /// The given lanes in row-major order.
    pub struct FromElements = "vector.from_elements" {
        pub elements: Values,
    }
}

impl Definition for FromElements {}

op_struct! {
    /// Every lane in row-major order.
    pub struct ToElements = "vector.to_elements" {
        pub source: Value,
    }
}

impl Definition for ToElements {}
