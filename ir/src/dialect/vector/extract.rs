//! Reading a part of a vector.

use crate::dialect::prelude::*;

op_struct! {
    /// The scalar or the vector at leading indices.
    pub struct Extract = "vector.extract" {
        pub source: Value,
        pub position: Vec<Mixed>,
    }
}

impl Definition for Extract {}

op_struct! {
    /// A window along the leading dimensions.
    pub struct ExtractStridedSlice = "vector.extract_strided_slice" {
        pub source: Value,
        pub offsets: Shape,
        pub sizes: Shape,
        pub strides: Shape,
    }
}

impl Definition for ExtractStridedSlice {}
