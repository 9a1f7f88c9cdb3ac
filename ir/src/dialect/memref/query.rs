//! Questions about a buffer.

use crate::dialect::prelude::*;

op_struct! {
    /// The size of one dimension.
    pub struct Dim = "memref.dim" {
        pub source: Value,
        pub index: Value,
    }
    syntax "$attrs $source, $index : $type(source) => index"
}

impl Definition for Dim {
    fn verify(&self, v: &Verifier) -> Result<()> {
        v.dimension(v.any_memref(self.source)?, self.index)
    }

    simplify!(folds: [of_known_size]);
}

op_struct! {
    /// The number of dimensions.
    pub struct Rank = "memref.rank" {
        pub source: Value,
    }
    syntax "$source $attrs : $type(source) => index"
}

impl Definition for Rank {
    fn verify(&self, v: &Verifier) -> Result<()> {
        v.any_memref(self.source)?;
        v.expect_result(&Type::INDEX)
    }

    simplify!(folds: [of_ranked]);
}

op_struct! {
    /// The root buffer as a 0-d memref, the offset, the sizes and the strides.
    pub struct ExtractStridedMetadata = "memref.extract_strided_metadata" {
        pub source: Value,
    }
    syntax "$source : $type(source) -> $results $attrs"
}

impl Definition for ExtractStridedMetadata {
    view_source!(source);

    fn verify(&self, v: &Verifier) -> Result<()> {
        let source = v.memref(self.source)?;
        v.strided(source)?;
        let mut results = vec![Type::INDEX; 2 + 2 * source.rank()];
        results[0] = source.with_shape(&[]);
        v.expect_results(&results)
    }

    simplify!(rewrites: [of_static_layout]);
}

op_struct! {
    /// The address from which the offset counts.
    pub struct ExtractAlignedPointer = "memref.extract_aligned_pointer_as_index" {
        pub source: Value,
    }
    syntax "$source : $type(source) -> $result $attrs"
}

impl Definition for ExtractAlignedPointer {
    fn verify(&self, v: &Verifier) -> Result<()> {
        v.any_memref(self.source)?;
        v.expect_result(&Type::INDEX)
    }
}
