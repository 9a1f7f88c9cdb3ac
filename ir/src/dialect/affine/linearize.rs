//! Conversion between one index and several.

use crate::dialect::prelude::*;

op_struct! {
    /// The row-major position of `indices`.
    pub struct Linearize = "affine.linearize_index" {
        pub indices: Values,
        pub basis: Vec<Mixed>,
        pub disjoint: bool,
    }
}

impl Definition for Linearize {}

op_struct! {
    /// The indices at a row-major position.
    pub struct Delinearize = "affine.delinearize_index" {
        pub index: Value,
        pub basis: Vec<Mixed>,
    }
}

impl Definition for Delinearize {}
