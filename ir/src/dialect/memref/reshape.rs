//! Views with another shape.

use super::layout;
use crate::dialect::prelude::*;

op_struct! {
    /// Merges each group of dimensions into one.
    pub struct CollapseShape = "memref.collapse_shape" {
        pub source: Value,
        pub groups: Vec<Group> = "reassociation",
    }
    syntax "$source $groups $attrs : $type(source) into $result"
}

impl Definition for CollapseShape {
    view_source!(source);
    sizes!(Merged(source, groups));

    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Partial);
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let (source, result) = (v.memref(self.source)?, v.memref(v.result_value()?)?);
        v.reshape(source, &self.groups, result)?;
        let known = layout::of_collapse(&v.strided(source)?, &self.groups, source.shape());
        v.view_layout(
            result,
            &known.ok_or_else(|| v.error(format!("a group of `{source}` has gaps")))?,
        )
    }

    simplify!(folds: [of_expansion]);
}

op_struct! {
    /// Splits each dimension into a group.
    pub struct ExpandShape = "memref.expand_shape" {
        pub source: Value,
        pub shape: Vec<Mixed> = "static_output_shape",
        pub groups: Vec<Group> = "reassociation",
    }
    syntax "$source $groups output_shape [$shape] $attrs : $type(source) into $result"
}

impl Definition for ExpandShape {
    view_source!(source);
    sizes!(Listed(shape));

    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Partial);
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let (source, result) = (v.memref(self.source)?, v.memref(v.result_value()?)?);
        v.reshape(result, &self.groups, source)?;
        v.listed_shape(&self.shape, result)?;
        v.view_layout(
            result,
            &layout::of_expansion(&v.strided(source)?, &self.groups, result.shape()),
        )
    }

    simplify!(folds: [of_collapse]);
}

op_struct! {
    /// A row-major view with the sizes that `shape` holds.
    pub struct Reshape = "memref.reshape" {
        pub source: Value,
        pub shape: Value,
    }
    syntax "$source($shape) $attrs : $signature"
}

impl Definition for Reshape {
    view_source!(source);

    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.shape));
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let (source, result) = (v.any_memref(self.source)?, v.any_memref(v.result_value()?)?);
        v.row_major(source)?;
        v.row_major(result)?;
        v.computed_reshape(source, v.memref(self.shape)?, result)
    }
}

op_struct! {
    /// A view with its dimensions permuted.
    pub struct Transpose = "memref.transpose" {
        pub source: Value,
        pub permutation: AffineMap,
    }
}

impl Definition for Transpose {
    view_source!(source);
    sizes!(Permuted(source, permutation));

    fn parse(&mut self, p: &mut Parser) -> Result<()> {
        self.source = p.operand()?;
        self.permutation = p.affine_map_body()?;
        p.format(self, "$attrs : $type(source) to $result")
    }

    fn print(&self, p: &mut Printer) {
        p.value(self.source);
        write!(p, " {}", self.permutation);
        p.format(self, " $attrs : $type(source) to $result");
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let (source, result) = (v.memref(self.source)?, v.memref(v.result_value()?)?);
        let map = &self.permutation;
        let order = map
            .projected_permutation()
            .filter(|_| map.is_permutation() && map.dims() == source.rank());
        let order = order.ok_or_else(|| v.error(format!("`{map}` does not permute `{source}`")))?;
        let permuted = |list: &[i64]| order.iter().map(|&dim| list[dim]).collect::<Shape>();
        ensure!(
            v,
            *permuted(source.shape()) == *result.shape(),
            "`{result}` is not `{source}` permuted"
        );
        v.same_element(result, source)?;
        let Strided { offset, strides } = v.strided(source)?;
        v.view_layout(result, &Strided { offset, strides: permuted(&strides) })
    }
}
