//! Questions about a buffer.

use crate::dialect::prelude::*;

op_struct! {
    /// The size of one dimension.
    pub struct Dim = "memref.dim" {
        pub source: Value,
        pub index: Value,
    }
}

impl Definition for Dim {}

op_struct! {
    /// The number of dimensions.
    pub struct Rank = "memref.rank" {
        pub source: Value,
    }
}

impl Definition for Rank {}

op_struct! {
    /// The root buffer as a 0-d memref, the offset, the sizes and the strides.
    pub struct ExtractStridedMetadata = "memref.extract_strided_metadata" {
        pub source: Value,
    }
}

impl Definition for ExtractStridedMetadata {}

op_struct! {
    /// The address from which the offset counts.
    pub struct ExtractAlignedPointer = "memref.extract_aligned_pointer_as_index" {
        pub source: Value,
    }
}

impl Definition for ExtractAlignedPointer {}
