//! Calls.

use crate::dialect::prelude::*;

op_struct! {
    /// Calls a function of the module.
    pub struct Call = "func.call" {
        pub callee: Name,
        pub arguments: Values,
    }
}

impl Definition for Call {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Unknown);
    }
}
