//! The order of a padded convolution's rows, and the taps that each tile takes.

use veclift_ir::dialect::arith::ArithOp;
use veclift_ir::dialect::memref;
use veclift_ir::*;

use super::tile::{SumTile, Sums};
use crate::autoschedule::plan::contraction::Padding;
use crate::build::define_constant;

/// A table that takes a row's place among the tiles to its place in the images, and repeats.
#[derive(Clone, Copy)]
pub struct RowOrder(Value);

impl RowOrder {
    pub fn define(rw: &mut Rewriter, padding: &Padding, height: i64) -> Self {
        let order = padding.order(height);
        let (name, shape) = (padding.table_name.clone(), [order.len() as i64]);
        let ty = Type::tensor(&shape, Scalar::I32);
        let elements = Dense::from_bits(ty, order.len(), |row| order[row] as u64);
        define_constant(rw, rw.root(), name.clone(), elements);
        Self(rw.value(memref::GetGlobal { name }, Type::memref(&shape, Scalar::I32)))
    }

    pub fn row_at(self, rw: &mut Rewriter, place: Mixed, all_rows: Mixed) -> Mixed {
        let period = rw.ty(self.0).shape()[0];
        let within = if all_rows == period.into() { place } else { rw.rem(place, period) };
        let indices = rw.indices(&[within]);
        let row = rw.load(self.0, indices);
        let row = rw.cast(ArithOp::IndexCastUI, row, Scalar::Index);
        let start = if within == place { 0.into() } else { rw.sub(place, within) };
        rw.add(start, row)
    }
}

impl SumTile<'_> {
    /// The start and the number of those among some steps, at one level of the block of the depth,
    /// in which a row of the tile may be inside the image.
    pub fn taps(&self, rw: &mut Rewriter, level: usize, steps: (Mixed, Mixed)) -> (Mixed, Mixed) {
        let origin = if level == 0 { self.task.depth.start } else { 0.into() };
        self.taps_of(rw, self.task.plan.depth[level], origin, steps)
    }

    /// 0 if the sweeps, or the loops of the depth that stand at `outer`, have the whole tile in the
    /// padding, and otherwise 1.
    pub fn trips_at(&self, rw: &mut Rewriter, outer: &[Mixed]) -> Mixed {
        let mut trips = Mixed::Static(1);
        for &dim in &self.task.plan.sweeps {
            trips = self.taps_of(rw, dim, 0.into(), (self.task.point[dim], trips)).1;
        }
        for (level, &step) in outer.iter().enumerate() {
            trips = self.taps(rw, level, (step, trips)).1;
        }
        trips
    }

    /// Fusing may leave a -0 where a product underflows. Whether a tap on the padding then makes it
    /// +0 would depend on the rest of the tile, and so on the threads.
    pub fn clear_sign_of_zero(&self, rw: &mut Rewriter, sums: Sums) {
        let old = sums.read(rw, 0.into(), &self.shape());
        let ty = rw.ty(old).clone();
        let zero = rw.splat(&ty, Number::zero(self.task.plan.scalar));
        let new = rw.arith(ArithOp::AddF, &[old, zero]);
        sums.write(rw, new, 0.into());
    }

    /// The steps are counted from `origin`.
    fn taps_of(
        &self,
        rw: &mut Rewriter,
        dim: usize,
        origin: Mixed,
        (start, length): (Mixed, Mixed),
    ) -> (Mixed, Mixed) {
        let mut windows = self.task.plan.padding.iter().flat_map(|padding| &padding.windows);
        let Some(window) = windows.find(|window| window.tap == dim) else { return (start, length) };
        let rows = || self.rows.points.iter().map(|point| point[window.row]);
        let first = rows().reduce(|a, b| rw.min(a, b)).expect("a row");
        let last = rows().reduce(|a, b| rw.max(a, b)).expect("a row");
        let end = rw.add(start, length);
        let limits = [(last, window.inside.start), (first, window.inside.end)];
        let [low, high] = limits.map(|(row, limit)| {
            let index = rw.mul(row, window.stride);
            let distance = rw.sub(limit, index);
            let distance = rw.max(distance, 0);
            let tap = rw.div_ceil(distance, window.dilation);
            let tap = rw.sub(tap, origin);
            let tap = rw.max(tap, start);
            rw.min(tap, end)
        });
        (low, rw.sub(high, low))
    }
}
