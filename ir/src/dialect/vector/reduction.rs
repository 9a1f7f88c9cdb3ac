//! Reductions and scans.

use super::*;
use crate::dialect::prelude::*;

op_struct! {
    /// Combines the lanes of a vector, in order unless the flags allow another.
    pub struct Reduction = "vector.reduction" {
        pub vector: Value,
        pub acc: Option<Value>,
        pub kind: CombiningKind,
        pub flags: Flags = "fastmath",
    }
    syntax "<$kind>, $vector{, $acc} $flags $attrs : $type(vector) into $result"
}

impl Definition for Reduction {
    fn verify(&self, v: &Verifier) -> Result<()> {
        let (element, ty) = (rules::vector(v, self.vector)?.element, v.ty(self.vector));
        ensure!(v, ty.rank() <= 1, "expected at most one dimension, found `{ty}`");
        rules::kind_applies(v, self.kind, element)?;
        if let Some(acc) = self.acc {
            v.same("the accumulator", v.ty(acc), &element.into())?;
        }
        v.expect_result(&element.into())
    }

    simplify!(folds: [of_one_lane]);
}

impl Reduction {
    fn of_one_lane(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        require(rw.ty(self.vector).element_count() == Some(1))?;
        let (lane, combiner) = (build::reshape(rw, self.vector, ty), self.kind.op(ty.scalar()?));
        Some(self.acc.map_or(lane, |acc| rw.arith(combiner, &[acc, lane])))
    }
}

op_struct! {
    /// Combines along `dims`, in any order.
    pub struct MultiReduction = "vector.multi_reduction" {
        pub source: Value,
        pub acc: Value,
        pub kind: CombiningKind,
        pub dims: Shape = "reduction_dims",
    }
    syntax "<$kind>, $source, $acc $attrs [$dims] : $type(source) to $result"
}

impl Definition for MultiReduction {
    fn verify(&self, v: &Verifier) -> Result<()> {
        let (source, dims) = (rules::ranked_vector(v, self.source)?, &self.dims[..]);
        let rank = source.shape.len();
        ensure!(
            v,
            are_distinct_below(dims, rank),
            "expected distinct dimensions below {rank}, found {dims:?}"
        );
        rules::kind_applies(v, self.kind, source.element)?;
        let ty = build::vector_or_scalar(&without_dims(&source.shape, dims), source.element);
        v.same("the accumulator", v.ty(self.acc), &ty)?;
        v.expect_result(&ty)
    }

    simplify!(folds: [along_unit_dims]);
}

impl MultiReduction {
    fn along_unit_dims(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        require(rw.ty(self.source).element_count() == ty.element_count())?;
        let (lanes, scalar) = (build::reshape(rw, self.source, ty), ty.scalar()?);
        // The permission to reorder and to fuse stays with the op that is left.
        let flags = if scalar.is_float() { Flags::REASSOC | Flags::CONTRACT } else { Flags::NONE };
        Some(rw.arith_with(self.kind.op(scalar), &[self.acc, lanes], flags))
    }
}

op_struct! {
    /// The running combination along `dim`, and its last value.
    pub struct Scan = "vector.scan" {
        pub source: Value,
        pub initial: Value,
        pub kind: CombiningKind,
        pub dim: usize = "reduction_dim",
        pub inclusive: bool,
    }
    syntax "<$kind>, $source, $initial $attrs(inclusive, dim) : $type(source), $type(initial) => $type(source), $type(initial)"
}

impl Definition for Scan {
    fn verify(&self, v: &Verifier) -> Result<()> {
        let (source, ty) = (rules::vector(v, self.source)?, v.ty(self.source));
        ensure!(v, self.dim < ty.rank(), "`{ty}` has no dimension {}", self.dim);
        rules::kind_applies(v, self.kind, source.element)?;
        let slice = ty.with_shape(&without_dims(&source.shape, &[self.dim as i64]));
        v.same("the initial value", v.ty(self.initial), &slice)?;
        v.expect_results(&[ty.clone(), slice])
    }
}

/// The sizes that remain when `dims` are reduced.
pub fn without_dims(shape: &[i64], dims: &[i64]) -> Shape {
    shape.iter().zip(0..).filter(|(_, dim)| !dims.contains(dim)).map(|(&size, _)| size).collect()
}
