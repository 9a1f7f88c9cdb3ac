//! The same bits under another type.

use crate::dialect::prelude::*;

op_struct! {
    /// The same lanes under another shape.
    pub struct ShapeCast = "vector.shape_cast" {
        pub source: Value,
    }
}

impl Definition for ShapeCast {}

op_struct! {
    /// Another element type, with the last dimension scaled to fit.
    pub struct BitCast = "vector.bitcast" {
        pub source: Value,
    }
}

impl Definition for BitCast {}
