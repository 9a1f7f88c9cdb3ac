//! Casts.

use crate::dialect::prelude::*;

op_struct! {
    /// The same tensor under a type that says more or less.
    pub struct Cast = "tensor.cast" {
        pub source: Value,
    }
}

impl Definition for Cast {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Partial);
    }
}

op_struct! {
    /// The same bits as another element type.
    pub struct Bitcast = "tensor.bitcast" {
        pub source: Value,
    }
}

impl Definition for Bitcast {}
