//! Replacing a part of a vector.

use crate::dialect::prelude::*;

op_struct! {
    /// `dest` with the part at leading indices replaced.
    pub struct Insert = "vector.insert" {
        pub value: Value,
        pub dest: Value,
        pub position: Vec<Mixed>,
    }
}

impl Definition for Insert {}

op_struct! {
    /// `dest` with a window replaced.
    pub struct InsertStridedSlice = "vector.insert_strided_slice" {
        pub value: Value,
        pub dest: Value,
        pub offsets: Shape,
        pub strides: Shape,
    }
}

impl Definition for InsertStridedSlice {}
