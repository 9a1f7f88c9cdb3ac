//! Loads and stores at computed positions.

use crate::dialect::prelude::*;

op_struct! {
    /// Loads each active lane from its own position.
    pub struct Gather = "vector.gather" {
        pub base: Value,
        pub indices: Values,
        /// A vector of element distances from `indices`.
        pub offsets: Value,
        pub mask: Value,
        pub pass_thru: Value,
    }
}

impl Definition for Gather {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.base));
    }
}

op_struct! {
    /// Stores each active lane at its own position.
    pub struct Scatter = "vector.scatter" {
        pub base: Value,
        pub indices: Values,
        pub offsets: Value,
        pub mask: Value,
        pub value: Value,
    }
}

impl Definition for Scatter {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Write(self.base));
    }
}
