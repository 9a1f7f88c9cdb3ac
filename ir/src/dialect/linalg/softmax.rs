//! Softmax.

use crate::dialect::prelude::*;

op_struct! {
    /// Normalized exponentials along `dim`.
    pub struct Softmax = "linalg.softmax" {
        pub input: Value,
        pub output: Value,
        pub dim: usize,
    }
}

impl Definition for Softmax {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.input));
        report(Effect::Write(self.output));
    }
}
