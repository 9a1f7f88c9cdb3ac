//! The entry function's results.

use crate::dialect::prelude::*;

op_struct! {
    /// The row-major buffer for a result: the caller's if there is one, else a new one.
    pub struct ResultBuffer = "veclift.result" {
        /// One for each dynamic size.
        pub sizes: Values,
        pub position: usize,
    }
}

impl Definition for ResultBuffer {
    sizes!(Requested(sizes));

    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Allocate);
        report(Effect::Check);
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        v.dynamic_sizes(v.memref(v.result_value()?)?, &self.sizes)
    }
}
