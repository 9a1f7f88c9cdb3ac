//! The same elements under another shape.

use crate::dialect::prelude::*;

op_struct! {
    /// Merges each group of dimensions into one.
    pub struct CollapseShape = "tensor.collapse_shape" {
        pub source: Value,
        pub groups: Vec<Group>,
    }
}

impl Definition for CollapseShape {}

op_struct! {
    /// Splits each dimension into a group.
    pub struct ExpandShape = "tensor.expand_shape" {
        pub source: Value,
        pub shape: Vec<Mixed>,
        pub groups: Vec<Group>,
    }
}

impl Definition for ExpandShape {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Partial);
    }
}

op_struct! {
    /// Takes the sizes that `shape` holds.
    pub struct Reshape = "tensor.reshape" {
        pub source: Value,
        pub shape: Value,
    }
}

impl Definition for Reshape {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Partial);
    }
}
