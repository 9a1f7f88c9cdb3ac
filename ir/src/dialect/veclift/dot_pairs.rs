//! The pairwise widening product.

use crate::dialect::prelude::*;

op_struct! {
    /// From `i16` vectors, `i32` lanes `lhs[2i] * rhs[2i] + lhs[2i+1] * rhs[2i+1]` along the last
    /// dimension.
    pub struct DotPairs = "veclift.dot_pairs" {
        pub lhs: Value,
        pub rhs: Value,
    }
}

impl Definition for DotPairs {
    fn verify(&self, v: &Verifier) -> Result<()> {
        let lhs = v.vector(self.lhs)?;
        v.same("the second operand", v.ty(self.rhs), lhs)?;
        v.same("the lanes", &lhs.element(), &Scalar::I16.into())?;
        let mut shape = Shape::from_slice(lhs.shape());
        let last = shape.last_mut().filter(|last| **last % 2 == 0);
        *last
            .ok_or_else(|| v.error(format!("expected an even last dimension, found `{lhs}`")))? /=
            2;
        v.expect_result(&Type::vector(&shape, Scalar::I32))
    }
}
