//! Gathers and scatters, element by element.

use veclift_ir::dialect::arith::ArithOp;
use veclift_ir::dialect::tensor;
use veclift_ir::*;

use crate::build::*;

pub fn gather(rw: &mut Rewriter, gather: &tensor::Gather, ty: &Type) -> Value {
    let windows = Windows::new(rw, gather.source, gather.indices, &gather.dims, ty);
    let mut sizes = sizes_of(rw, gather.indices);
    sizes.pop();
    for (dim, size) in sizes_of(rw, gather.source).into_iter().enumerate() {
        match windows.is_listed(dim) {
            false => sizes.push(size),
            true if windows.keeps_listed => sizes.push(Mixed::Static(1)),
            true => {}
        }
    }
    let empty = empty_of(rw, ty, &sizes);
    map_into(rw, &[], empty, |rw, _| {
        let point = loop_indices(rw, sizes.len());
        let position = windows.position(rw, &point);
        rw.load(gather.source, position)
    })
}

pub fn scatter(rw: &mut Rewriter, scatter: &tensor::Scatter) -> Value {
    let ty = rw.ty(scatter.source);
    let windows = Windows::new(rw, scatter.dest, scatter.indices, &scatter.dims, ty);
    let sizes = sizes_of(rw, scatter.source);
    update_at_each(rw, &sizes, &[], scatter.dest, &|rw, point, dest| {
        let value = rw.load(scatter.source, point.into());
        let indices = windows.position(rw, point);
        rw.updated(tensor::Insert { value, dest, indices }, dest)
    })
}

/// Passes `dest` through `update` at every point below `sizes` that starts with `outer`.
fn update_at_each(
    rw: &mut Rewriter,
    sizes: &[Mixed],
    outer: &[Value],
    dest: Value,
    update: &dyn Fn(&mut Rewriter, &[Value], Value) -> Value,
) -> Value {
    let Some(&size) = sizes.get(outer.len()) else { return update(rw, outer, dest) };
    let nest = rw.for_loop([0.into(), size, 1.into()], &[dest], |rw, index, carried| {
        let point = [outer, &[index]].concat();
        Values::from_slice(&[update_at_each(rw, sizes, &point, carried[0], update)])
    });
    rw.result(nest)
}

/// How a list of windows relates to the whole tensor that they lie in.
struct Windows<'a> {
    whole: Value,
    indices: Value,
    /// The dimensions of the whole whose coordinates `indices` holds.
    listed: &'a [i64],
    /// Whether a window has those dimensions too, with size 1.
    keeps_listed: bool,
    batch_rank: usize,
}

impl<'a> Windows<'a> {
    fn new(module: &Module, whole: Value, indices: Value, listed: &'a [i64], list: &Type) -> Self {
        let batch_rank = module.ty(indices).rank() - 1;
        let keeps_listed = list.rank() == batch_rank + module.ty(whole).rank();
        Self { whole, indices, listed, keeps_listed, batch_rank }
    }

    fn is_listed(&self, dim: usize) -> bool {
        self.listed.contains(&(dim as i64))
    }

    /// Where a point of the list lies in the whole.
    fn position(&self, rw: &mut Rewriter, point: &[Value]) -> Values {
        let (batch, window) = point.split_at(self.batch_rank);
        let dims = 0..rw.ty(self.whole).rank();
        let coordinate = |dim: usize| {
            let earlier = self.listed.iter().filter(|&&listed| listed < dim as i64).count();
            if !self.is_listed(dim) {
                return window[if self.keeps_listed { dim } else { dim - earlier }];
            }
            let at = batch.iter().copied().chain([rw.index(earlier as i64)]).collect();
            let coordinate = rw.load(self.indices, at);
            let coordinate = rw.cast(ArithOp::IndexCast, coordinate, Scalar::Index);
            // The guard checked another read, and released memory may differ between two.
            let size = rw.size(self.whole, dim);
            let last = rw.sub(size, 1);
            let last = rw.index(last);
            rw.arith(ArithOp::MinUI, &[coordinate, last])
        };
        dims.map(coordinate).collect()
    }
}
