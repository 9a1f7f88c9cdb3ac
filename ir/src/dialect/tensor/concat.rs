//! Concatenation.

use crate::dialect::prelude::*;

op_struct! {
    /// The inputs side by side along `dim`.
    pub struct Concat = "tensor.concat" {
        pub inputs: Values,
        pub dim: usize,
    }
}

impl Definition for Concat {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Partial);
    }
}
