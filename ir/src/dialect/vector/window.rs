//! Windows of a vector.

use super::*;
use crate::dialect::prelude::*;

op_struct! {
    /// A window along the leading dimensions.
    pub struct ExtractStridedSlice = "vector.extract_strided_slice" {
        pub source: Value,
        pub offsets: Shape,
        pub sizes: Shape,
        pub strides: Shape,
    }
    syntax "$source $attrs(offsets, sizes, strides) : $type(source) to $result"
}

impl Definition for ExtractStridedSlice {
    fn verify(&self, v: &Verifier) -> Result<()> {
        let (source, count) = (rules::ranked_vector(v, self.source)?, self.offsets.len());
        ensure!(
            v,
            count <= source.shape.len() && self.sizes.len() == count && self.strides.len() == count,
            "expected as many offsets as sizes and strides, and at most {}",
            source.shape.len()
        );
        rules::window_in(v, [&self.offsets, &self.sizes, &self.strides], &source.shape)?;
        let shape = [&self.sizes, &source.shape[count..]].concat();
        v.expect_result(&Type::vector(&shape, source.element))
    }

    simplify!(folds: [of_known_lanes, of_window, of_broadcast, of_mask]);
}

impl ExtractStridedSlice {
    /// The position in the source of the lane at `position` in the window.
    fn origin(&self, position: &[i64]) -> Shape {
        let offsets = self.offsets.iter().chain(std::iter::repeat(&0));
        position.iter().zip(offsets).map(|(index, offset)| index + offset).collect()
    }

    fn start(&self, ty: &Type) -> Shape {
        self.origin(&Shape::from_elem(0, ty.rank()))
    }

    fn of_known_lanes(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        if rw.ty(self.source) == ty {
            return Some(self.source);
        }
        rearranged(rw, self.source, ty, |position| self.origin(position))
    }

    fn of_window(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        let (mut source, mut start) = (self.source, self.start(ty));
        if let Some(outer) = rw.defined_by::<Self>(source) {
            (source, start) = (outer.source, outer.origin(&start));
        }
        let mut steps = 0..MAX_CHAIN;
        while let Some(insert) = rw.defined_by::<InsertStridedSlice>(source) {
            steps.next()?;
            let inserted = rw.ty(insert.value).shape();
            if inserted.len() < ty.rank() {
                break;
            }
            let shifted: Shape = start.iter().zip(&insert.offsets).map(|(a, b)| a - b).collect();
            let spans = || shifted.iter().zip(ty.shape()).zip(inserted);
            if spans().any(|((&from, &size), &limit)| from >= limit || from + size <= 0) {
                source = insert.dest;
            } else if spans().all(|((&from, &size), &limit)| from >= 0 && from + size <= limit) {
                (source, start) = (insert.value, shifted);
            } else {
                break;
            }
        }
        (source != self.source).then(|| build::extract_window(rw, source, &start, ty.shape()))
    }

    fn of_broadcast(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        let source = rw.defined_by::<Broadcast>(self.source)?.source;
        let (from, start) = (rw.ty(source).shape(), self.start(ty));
        let added = ty.rank() - from.len();
        let span = |(dim, &size)| if size == 1 { (0, 1) } else { (start[dim], ty.shape()[dim]) };
        let (offsets, sizes): (Shape, Shape) = (added..).zip(from).map(span).unzip();
        let part = build::extract_window(rw, source, &offsets, &sizes);
        Some(rw.broadcast(part, ty.shape()))
    }

    fn of_mask(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        let mut bounds = mask_bounds(rw, self.source)?;
        for (bound, &offset) in bounds.iter_mut().zip(&self.offsets).filter(|dim| *dim.1 > 0) {
            // Raised first, so that a hugely negative bound cannot wrap around.
            let raised = rw.max(*bound, 0);
            *bound = rw.sub(raised, offset);
        }
        Some(build::bounded_mask(rw, &bounds, ty.shape()))
    }
}

op_struct! {
    /// `dest` with a window replaced. The window's dimensions are the last of `dest`.
    pub struct InsertStridedSlice = "vector.insert_strided_slice" {
        pub value: Value,
        pub dest: Value,
        pub offsets: Shape,
        pub strides: Shape,
    }
    syntax "$value, $dest $attrs(offsets, strides) : $type(value) into $type(dest) => $type(dest)"
}

impl Definition for InsertStridedSlice {
    fn verify(&self, v: &Verifier) -> Result<()> {
        let (inner, outer) =
            (&rules::ranked_vector(v, self.value)?.shape, &rules::vector(v, self.dest)?.shape);
        let (value, dest) = (v.ty(self.value), v.ty(self.dest));
        ensure!(v, inner.len() <= outer.len(), "`{value}` has more dimensions than `{dest}`");
        ensure!(
            v,
            self.offsets.len() == outer.len() && self.strides.len() == inner.len(),
            "expected {} offsets and {} strides",
            outer.len(),
            inner.len()
        );
        let sizes = [&vec![1; outer.len() - inner.len()], &inner[..]].concat();
        rules::window_in(v, [&self.offsets, &sizes, &self.strides], outer)?;
        v.same_element(value, dest)?;
        v.expect_result(dest)
    }

    simplify!(folds: [of_everything, of_same_window, of_constants]);
}

impl InsertStridedSlice {
    fn of_everything(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        require(rw.ty(self.value).element_count() == ty.element_count())?;
        Some(rw.broadcast(self.value, ty.shape()))
    }

    fn of_same_window(&self, rw: &mut Rewriter, _: &Type) -> Option<Value> {
        let window = rw.defined_by::<ExtractStridedSlice>(self.value)?;
        let is_same = window.source == self.dest && window.start(rw.ty(self.dest)) == self.offsets;
        is_same.then_some(self.dest)
    }

    fn of_constants(&self, rw: &mut Rewriter, _: &Type) -> Option<Value> {
        insert_constant(rw, self.value, self.dest, &self.offsets)
    }
}
