//! The same elements under another shape.

use crate::dialect::prelude::*;

op_struct! {
    /// Merges each group of dimensions into one.
    pub struct CollapseShape = "tensor.collapse_shape" {
        pub source: Value,
        pub groups: Vec<Group> = "reassociation",
    }
    syntax "$source $groups $attrs : $type(source) into $result"
}

impl Definition for CollapseShape {
    sizes!(Merged(source, groups));

    fn verify(&self, v: &Verifier) -> Result<()> {
        let (source, result) = (v.tensor(self.source)?, v.tensor(v.result_value()?)?);
        v.reshape(source, &self.groups, result)
    }

    simplify!(rewrites: [of_cast], folds: [of_reshape]);
}

op_struct! {
    /// Splits each dimension into a group.
    pub struct ExpandShape = "tensor.expand_shape" {
        pub source: Value,
        pub shape: Vec<Mixed> = "static_output_shape",
        pub groups: Vec<Group> = "reassociation",
    }
    syntax "$source $groups output_shape [$shape] $attrs : $type(source) into $result"
}

impl Definition for ExpandShape {
    sizes!(Listed(shape));

    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Partial);
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let (source, result) = (v.tensor(self.source)?, v.tensor(v.result_value()?)?);
        v.reshape(result, &self.groups, source)?;
        v.listed_shape(&self.shape, result)
    }

    simplify!(rewrites: [with_constants], folds: [of_reshape]);
}

op_struct! {
    /// Takes the sizes that `shape` holds.
    pub struct Reshape = "tensor.reshape" {
        pub source: Value,
        pub shape: Value,
    }
    syntax "$source($shape) $attrs : $signature"
}

impl Definition for Reshape {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Partial);
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let (source, result) = (v.any_tensor(self.source)?, v.any_tensor(v.result_value()?)?);
        v.computed_reshape(source, v.tensor(self.shape)?, result)
    }
}
