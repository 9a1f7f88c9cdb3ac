//! Padding.

use crate::dialect::prelude::*;

op_struct! {
    /// The body computes the padding at its arguments.
    pub struct Pad = "tensor.pad" {
        pub source: Value,
        pub low: Vec<Mixed>,
        pub high: Vec<Mixed>,
        pub nofold: bool,
    }
}

impl Definition for Pad {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Partial);
    }
}
