//! Windows of a buffer.

use crate::dialect::prelude::*;

op_struct! {
    /// A window, possibly without some dimensions of size 1.
    pub struct SubView = "memref.subview" {
        pub source: Value,
        pub slice: Slice,
    }
}

impl Definition for SubView {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Partial);
    }
}
