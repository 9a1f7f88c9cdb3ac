//! Printing.

use crate::dialect::prelude::*;

op_struct! {
    /// Prints a scalar, a vector, a string or punctuation.
    pub struct Print = "vector.print" {
        pub source: Option<Value>,
        pub text: Option<Name>,
        pub punctuation: Punctuation,
    }
}

impl Definition for Print {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Output);
    }
}
