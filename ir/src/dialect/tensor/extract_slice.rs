//! Reading a window.

use crate::dialect::prelude::*;

op_struct! {
    /// A window, possibly without some dimensions of size 1.
    pub struct ExtractSlice = "tensor.extract_slice" {
        pub source: Value,
        pub slice: Slice,
    }
}

impl Definition for ExtractSlice {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.source));
    }
}
