//! Run-time checks.

use crate::dialect::prelude::*;

op_struct! {
    /// Ends the call with an error at its span unless the condition holds.
    pub struct Check = "veclift.check" {
        /// An `i1` or a vector of them that must all hold.
        pub condition: Value,
        /// Integers. Of a vector the first failing lane is shown.
        pub values: Values,
        /// `{0}` stands for the first value and so on.
        pub message: Name,
    }
}

impl Definition for Check {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Check);
    }
}

op_struct! {
    /// For a memref, the size in bytes of its root buffer (an index) and whether it may be written.
    pub struct Root = "veclift.root" {
        pub source: Value,
    }
}

impl Definition for Root {}
