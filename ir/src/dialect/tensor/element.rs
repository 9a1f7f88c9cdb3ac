//! Single elements and sizes.

use crate::dialect::prelude::*;

op_struct! {
    /// Reads one element.
    pub struct Extract = "tensor.extract" {
        pub source: Value,
        pub indices: Values,
    }
}

impl Definition for Extract {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.source));
    }
}

op_struct! {
    /// `dest` with one element replaced.
    pub struct Insert = "tensor.insert" {
        pub value: Value,
        pub dest: Value,
        pub indices: Values,
    }
}

impl Definition for Insert {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Write(self.dest));
    }
}

op_struct! {
    /// The size of one dimension.
    pub struct Dim = "tensor.dim" {
        pub source: Value,
        pub index: Value,
    }
}

impl Definition for Dim {}

op_struct! {
    /// The number of dimensions.
    pub struct Rank = "tensor.rank" {
        pub source: Value,
    }
}

impl Definition for Rank {}
