//! Windows at listed positions.

use crate::dialect::prelude::*;

op_struct! {
    /// Collects the windows at `indices`.
    pub struct Gather = "tensor.gather" {
        pub source: Value,
        pub indices: Value,
        pub dims: Shape,
        pub unique: bool,
    }
}

impl Definition for Gather {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.source));
    }
}

op_struct! {
    /// `dest` with the windows at `indices` replaced.
    pub struct Scatter = "tensor.scatter" {
        pub source: Value,
        pub dest: Value,
        pub indices: Value,
        pub dims: Shape,
        pub unique: bool,
    }
}

impl Definition for Scatter {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Write(self.dest));
    }
}
