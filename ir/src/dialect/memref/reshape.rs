//! Views with another shape.

use crate::dialect::prelude::*;

op_struct! {
    /// Merges each group of dimensions into one.
    pub struct CollapseShape = "memref.collapse_shape" {
        pub source: Value,
        pub groups: Vec<Group>,
    }
}

impl Definition for CollapseShape {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Partial);
    }
}

op_struct! {
    /// Splits each dimension into a group.
    pub struct ExpandShape = "memref.expand_shape" {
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
    /// A row-major view with the sizes that `shape` holds.
    pub struct Reshape = "memref.reshape" {
        pub source: Value,
        pub shape: Value,
    }
}

impl Definition for Reshape {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.shape));
    }
}

op_struct! {
    /// A view with its dimensions permuted.
    pub struct Transpose = "memref.transpose" {
        pub source: Value,
        pub permutation: AffineMap,
    }
}

impl Definition for Transpose {}
