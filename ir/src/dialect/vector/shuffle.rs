//! Rearranging lanes.

use super::*;
use crate::dialect::prelude::*;

op_struct! {
    /// Picks along the first dimension of both operands together.
    pub struct Shuffle = "vector.shuffle" {
        pub first: Value,
        pub second: Value,
        /// -1 is poison.
        pub picks: Vec<i64> = "mask",
    }
    syntax "$first, $second [$picks] $attrs : $type(first), $type(second)"
}

impl Definition for Shuffle {
    fn finish(&mut self, p: &mut Parser) -> Result<()> {
        p.infer(self.result_type(&p.rw));
        Ok(())
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        v.vector(self.first).and(v.vector(self.second))?;
        let (first, second) = (v.ty(self.first), v.ty(self.second));
        ensure!(
            v,
            first.shape().get(1..) == second.shape().get(1..),
            "`{first}` and `{second}` may differ in their first size only"
        );
        v.same_element(first, second)?;
        let count = rows(first) + rows(second);
        ensure!(
            v,
            !self.picks.is_empty() && self.picks.iter().all(|pick| (-1..count).contains(pick)),
            "expected one or more picks below {count}, found {:?}",
            self.picks
        );
        v.expect_result(&self.result_type(v))
    }

    simplify!(folds: [of_one_operand, of_constants]);
}

impl Shuffle {
    /// The operand and the row of it that a row of the result is, unless that is poison.
    pub fn origin(&self, module: &Module, row: i64) -> Option<(Value, i64)> {
        let (pick, split) = (self.picks[row as usize], rows(module.ty(self.first)));
        (pick >= 0)
            .then(|| if pick < split { (self.first, pick) } else { (self.second, pick - split) })
    }

    fn result_type(&self, module: &Module) -> Type {
        let first = module.ty(self.first);
        let row = first.shape().get(1..).unwrap_or_default();
        first.with_shape(&[&[self.picks.len().max(1) as i64], row].concat())
    }

    fn of_one_operand(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        let (source, _) = self.origin(rw, 0)?;
        let in_place = (0..rows(ty)).all(|row| self.origin(rw, row) == Some((source, row)));
        (in_place && rw.ty(source) == ty).then_some(source)
    }

    fn of_constants(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        let (first, second) = (rw.constant_dense(self.first)?, rw.constant_dense(self.second)?);
        let folded = tabulate(ty, |at| {
            let (source, row) = self.origin(rw, at[0]).unwrap_or((self.first, 0));
            lane_of(if source == self.first { first } else { second }, &[&[row], &at[1..]].concat())
        })?;
        Some(rw.dense(folded))
    }
}

fn rows(vector: &Type) -> i64 {
    vector.shape().first().copied().unwrap_or(1)
}

op_struct! {
    /// Alternates along the last dimension.
    pub struct Interleave = "vector.interleave" {
        pub even: Value,
        pub odd: Value,
    }
    syntax "$even, $odd $attrs : $type(even) -> $result"
}

impl Definition for Interleave {
    fn verify(&self, v: &Verifier) -> Result<()> {
        let even = rules::vector(v, self.even)?;
        v.same("the second operand", v.ty(self.odd), v.ty(self.even))?;
        let mut shape = even.shape.clone();
        let last = shape.pop().unwrap_or(1);
        shape.push(last.saturating_mul(2));
        v.expect_result(&Type::vector(&shape, even.element))
    }

    simplify!(folds: [of_deinterleave]);
}

impl Interleave {
    fn of_deinterleave(&self, rw: &mut Rewriter, _: &Type) -> Option<Value> {
        let split = rw.defining_op(self.even)?;
        require(rw.results(split) == [self.even, self.odd])?;
        Some(rw.get::<Deinterleave>(split)?.source)
    }
}

op_struct! {
    /// The even lanes and the odd lanes of the last dimension.
    pub struct Deinterleave = "vector.deinterleave" {
        pub source: Value,
    }
    syntax "$source $attrs : $type(source) -> $result"
}

impl Definition for Deinterleave {
    fn finish(&mut self, p: &mut Parser) -> Result<()> {
        if let Some(half) = p.op.results.first().cloned() {
            p.infer(half);
        }
        Ok(())
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let source = rules::ranked_vector(v, self.source)?;
        let (mut shape, last) = (source.shape.clone(), source.shape.len() - 1);
        ensure!(v, shape[last] % 2 == 0, "expected an even last size, found {}", shape[last]);
        shape[last] /= 2;
        let half = Type::vector(&shape, source.element);
        v.expect_results(&[half.clone(), half])
    }

    simplify!(rewrites: [of_interleave]);
}

impl Deinterleave {
    fn of_interleave(&self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        let &Interleave { even, odd } = rw.defined_by(self.source)?;
        require(rw.ty(even).rank() > 0)?;
        replace(rw, op, &[even, odd])
    }
}

op_struct! {
    /// Dimension `i` of the result is dimension `permutation[i]` of the source.
    pub struct Transpose = "vector.transpose" {
        pub source: Value,
        pub permutation: Shape,
    }
    syntax "$source, [$permutation] $attrs : $type(source) to $result"
}

impl Definition for Transpose {
    fn verify(&self, v: &Verifier) -> Result<()> {
        let (source, permutation) = (rules::vector(v, self.source)?, &self.permutation[..]);
        let rank = source.shape.len();
        ensure!(
            v,
            permutation.len() == rank && are_distinct_below(permutation, rank),
            "expected a permutation of {rank} dimensions, found {permutation:?}"
        );
        let shape: Shape = permuted(&source.shape, permutation);
        v.expect_result(&Type::vector(&shape, source.element))
    }

    simplify!(folds: [of_transpose, of_known_lanes, of_broadcast, of_mask]);
}

impl Transpose {
    /// Whether only dimensions of size 1 move, so that the lanes stay in their order.
    pub fn keeps_order(&self, module: &Module) -> bool {
        let shape = module.ty(self.source).shape();
        self.permutation.iter().filter(|&&dim| shape[dim as usize] != 1).is_sorted()
    }

    fn of_transpose(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        if self.permutation.is_sorted() {
            return Some(self.source);
        }
        match rw.op(rw.defining_op(self.source)?) {
            Op::VectorTranspose(inner) => {
                let permutation: Shape = permuted(&inner.permutation, &self.permutation);
                Some(build::transpose(rw, inner.source, &permutation))
            }
            Op::ShapeCast(cast) if self.keeps_order(rw) => {
                Some(build::reshape(rw, cast.source, ty))
            }
            _ => None,
        }
    }

    fn of_known_lanes(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        rearranged(rw, self.source, ty, |position| {
            let mut origin = Shape::from_slice(position);
            self.permutation.iter().zip(position).for_each(|(&dim, &at)| origin[dim as usize] = at);
            origin
        })
    }

    /// A transposition of nothing but repeated dimensions is another broadcast.
    fn of_broadcast(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        let source = rw.defined_by::<Broadcast>(self.source)?.source;
        let sizes = rw.ty(source).shape().iter().rev();
        let mut dims = sizes.zip((0..ty.rank()).rev());
        require(dims.all(|(&size, dim)| size == 1 || self.permutation[dim] == dim as i64))?;
        Some(rw.broadcast(source, ty.shape()))
    }

    fn of_mask(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        let bounds: Vec<_> = permuted(&mask_bounds(rw, self.source)?, &self.permutation);
        Some(build::bounded_mask(rw, &bounds, ty.shape()))
    }
}
