//! The same bits under another type.

use super::*;
use crate::dialect::prelude::*;

op_struct! {
    /// The same lanes under another shape.
    pub struct ShapeCast = "vector.shape_cast" {
        pub source: Value,
    }
    syntax "$source $attrs : $type(source) to $result"
}

impl Definition for ShapeCast {
    fn verify(&self, v: &Verifier) -> Result<()> {
        v.vector(self.source)?;
        let (from, to) = (v.ty(self.source), rules::vector_result(v)?);
        ensure!(
            v,
            from.element_count() == to.element_count(),
            "`{from}` and `{to}` differ in their number of lanes"
        );
        v.same_element(from, to)
    }

    simplify!(folds: [of_reshape, of_known_lanes, of_broadcast, of_mask]);
}

impl ShapeCast {
    fn of_reshape(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        if rw.ty(self.source) == ty {
            return Some(self.source);
        }
        let source = match rw.op(rw.defining_op(self.source)?) {
            Op::ShapeCast(cast) => cast.source,
            Op::VectorTranspose(transpose) if transpose.keeps_order(rw) => transpose.source,
            Op::Broadcast(inner) if rw.ty(inner.source).element_count() == ty.element_count() => {
                inner.source
            }
            _ => return None,
        };
        Some(build::reshape(rw, source, ty))
    }

    fn of_known_lanes(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        match rw.op(rw.defining_op(self.source)?) {
            Op::Constant(_) => Some(rw.dense(rw.constant_dense(self.source)?.reshaped(ty.clone()))),
            Op::VectorFromElements(elements) => Some(rw.value(elements.clone(), ty.clone())),
            _ => uniform(rw, self.source, ty),
        }
    }

    /// A broadcast that only repeats its source as a whole can repeat it in the new shape too.
    fn of_broadcast(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        let source = rw.defined_by::<Broadcast>(self.source)?.source;
        let repeated = rw.ty(source).shape();
        require(rw.ty(self.source).shape().ends_with(repeated) && ty.shape().ends_with(repeated))?;
        Some(rw.broadcast(source, ty.shape()))
    }

    /// A mask keeps its bounds when only dimensions of size 1 that it covers come or go.
    fn of_mask(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        let (bounds, from) = (mask_bounds(rw, self.source)?, rw.ty(self.source).shape());
        let is_covered = |bound: Mixed, size| size == 1 && rw.known(bound).is_some_and(|b| b > 0);
        let dims = bounds.iter().copied().zip(from.iter().copied());
        let mut kept = dims.filter(|&(bound, size)| !is_covered(bound, size)).peekable();
        let bound = |&size: &i64| match kept.next_if(|dim| dim.1 == size) {
            Some((bound, _)) => Some(bound),
            None => (size == 1).then_some(Mixed::Static(1)),
        };
        let bounds: Vec<_> = ty.shape().iter().map(bound).collect::<Option<_>>()?;
        require(kept.next().is_none() && ty.rank() > 0)?;
        Some(build::bounded_mask(rw, &bounds, ty.shape()))
    }
}

op_struct! {
    /// Another element type, with the last dimension scaled to fit.
    pub struct BitCast = "vector.bitcast" {
        pub source: Value,
    }
    syntax "$source $attrs : $type(source) to $result"
}

impl Definition for BitCast {
    fn verify(&self, v: &Verifier) -> Result<()> {
        v.vector(self.source)?;
        let (from, to) = (v.ty(self.source), rules::vector_result(v)?);
        let rows = |ty: &Type| ty.shape().split_last().map(|(_, rows)| Shape::from_slice(rows));
        ensure!(
            v,
            rows(from) == rows(to),
            "`{from}` and `{to}` may differ in their last size only"
        );
        let (from_bits, to_bits) = (row_bits(from), row_bits(to));
        ensure!(
            v,
            from_bits == to_bits,
            "rows of {from_bits} bits cannot become rows of {to_bits}"
        );
        Ok(())
    }

    simplify!(folds: [of_bitcast, of_splat]);
}

impl BitCast {
    fn of_bitcast(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        if rw.ty(self.source) == ty {
            return Some(self.source);
        }
        let inner = rw.defined_by::<Self>(self.source)?.clone();
        Some(rw.value(inner, ty.clone()))
    }

    fn of_splat(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        let (lane, to) = (rw.constant_splat(self.source)?, ty.scalar()?);
        let width = lane.ty().bits();
        require(to.bits() % width == 0 || lane.bits() == 0)?;
        let bits =
            (0..to.bits() / width).fold(0, |bits, copy| bits | lane.bits() << (copy * width));
        Some(rw.splat(ty, Number::from_bits(to, bits)))
    }
}

/// The number of bits along the last dimension of a vector.
pub(super) fn row_bits(vector: &Type) -> i128 {
    let lanes = vector.shape().last().copied().unwrap_or(1);
    i128::from(lanes) * i128::from(vector.scalar().map_or(0, Scalar::bits))
}
