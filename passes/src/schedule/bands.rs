//! Reductions down the columns of a large input, a band of rows at a time.
//!
//! Finishing one tile at a time would read a little of each row, which no prefetcher follows. So
//! all tiles sweep over a few rows, and wait in the output for the next few.

use veclift_ir::dialect::arith::ArithOp;
use veclift_ir::{AffineMap, Mixed, Module, Rewriter, Target, Value};

use super::streaming::{build_serial, for_each_step};
use crate::linalg::nest::{Access, Indexing, Nest, estimate};
use crate::linalg::vectorize::summation::{BLOCK_STEPS, LongSum, carry, empty_sum};
use crate::linalg::vectorize::{self, Rest, State, Strip, Tile, Tiling, block_extent, repeat};

/// How many rows are read side by side: as many as prefetchers follow.
const STREAMS: i64 = 8;

/// The outermost reduction loop, if it runs down the columns of a large input.
pub fn loop_to_band(
    module: &Module,
    nest: &Nest,
    tiling: &Tiling,
    target: &Target,
) -> Option<usize> {
    let columns = tiling.strips.last().filter(|strip| !nest.is_reduction(strip.dim))?;
    let dim = *tiling.order.iter().find(|&&dim| nest.is_reduction(dim))?;
    let rows = estimate(nest.extents[dim]);
    let row_length = estimate(nest.extents[columns.dim]);
    let runs_down =
        nest.main.inputs.iter().any(|input| {
            input.pace(module, columns.dim) == 1 && input.pace(module, dim) >= row_length
        });
    let is_large = rows.saturating_mul(row_length) > target.l1_bytes as i64 / 4;
    (runs_down
        && is_large
        && rows > 2 * STREAMS
        && row_length > columns.width
        && nest.is_linear_in(dim))
    .then_some(dim)
}

pub fn build(rw: &mut Rewriter, nest: Nest, tiling: &Tiling, dim: usize, target: &Target) {
    let (before, nest, after) = nest.unfused();
    before.into_iter().for_each(|stage| build_serial(rw, stage, target));
    let is_outer = |&other: &usize| {
        let is_farther = |input: &Access| input.pace(rw, other) > input.pace(rw, dim);
        !nest.is_reduction(other)
            && nest.is_linear_in(other)
            && tiling.strips.iter().all(|strip| strip.dim != other)
            && nest.main.inputs.iter().any(is_farther)
    };
    let outer: Vec<_> = tiling.order.iter().copied().filter(is_outer).collect();
    for_each_step(rw, &[nest], &[outer], &mut |rw, nests| match Totals::of(
        rw, &nests[0], tiling, target,
    ) {
        Some(totals) => totals.sweep_in_blocks(rw, tiling, dim),
        None => sweep(rw, &nests[0], tiling, dim),
    });
    after.into_iter().for_each(|stage| build_serial(rw, stage, target));
}

fn sweep(rw: &mut Rewriter, nest: &Nest, tiling: &Tiling, dim: usize) {
    let extent = nest.extents[dim];
    repeat(rw, [0.into(), extent], STREAMS, &mut State::new(), |rw, start, _| {
        let rows = block_extent(rw, start, extent, STREAMS.into());
        let band = nest.window(rw, dim, start, rows);
        vectorize::build(rw, &band, tiling);
    });
}

/// The totals of long sums, whose running parts are in the outputs.
struct Totals<'a> {
    nest: &'a Nest,
    long: LongSum,
    /// Each output that is a sum, with a buffer over the parallel loops.
    buffers: Vec<(&'a Access, Value)>,
    indexing: Indexing,
    /// Covers the parallel loops one register at a time, which keeps this rare code short.
    tiling: Tiling,
}

impl<'a> Totals<'a> {
    fn of(rw: &mut Rewriter, nest: &'a Nest, tiling: &Tiling, target: &Target) -> Option<Self> {
        let sums = nest.float_sums(rw);
        let lanes = target.lanes(rw.scalar(nest.main.yields[*sums.first()?]));
        let steps = rw.product(nest.reduction_loops().map(|dim| nest.extents[dim]));
        let long = LongSum::beyond(rw, steps, BLOCK_STEPS)?;

        let mut order = tiling.order.clone();
        order.retain(|&dim| !nest.is_reduction(dim));
        let sizes: Vec<_> = order.iter().map(|&dim| nest.extents[dim]).collect();
        let outputs = sums.iter().map(|&output| &nest.main.outputs[output]);
        let allocate = |output: &'a Access| {
            let scalar = rw.scalar(output.value);
            (output, long.alloc(rw, &sizes, scalar))
        };
        let buffers = outputs.map(allocate).collect();
        let map = AffineMap::projection(nest.extents.len(), order.iter().copied());
        let columns = Strip { width: lanes, rest: Rest::Narrower(lanes), ..*tiling.strips.last()? };
        let tiling = Tiling { order, strips: [columns].into_iter().collect(), unroll: 1 };
        Some(Self { nest, long, buffers, indexing: Indexing::new(map), tiling })
    }

    fn sweep_in_blocks(&self, rw: &mut Rewriter, tiling: &Tiling, dim: usize) {
        let nest = self.nest;
        let others = nest.reduction_loops().filter(|&other| other != dim);
        let row_steps = rw.product(others.map(|other| nest.extents[other]));
        let row_steps = rw.max(row_steps, 1);
        let bands = rw.div(BLOCK_STEPS / STREAMS, row_steps);
        let bands = rw.max(bands, 1);
        let block = rw.mul(bands, STREAMS);

        self.for_each_tile(rw, |rw, tile, _, buffer| {
            let nothing = empty_sum(rw, &tile.ty(rw.scalar(buffer)));
            tile.write(rw, nothing, buffer, &self.indexing);
        });
        let extent = nest.extents[dim];
        repeat(rw, [0.into(), extent], block, &mut State::new(), |rw, start: Mixed, _| {
            let rows = block_extent(rw, start, extent, block);
            let part = nest.window(rw, dim, start, rows);
            sweep(rw, &part, tiling, dim);
            self.for_each_tile(rw, |rw, tile, output, buffer| {
                let total = tile.read(rw, buffer, &self.indexing);
                let running = tile.read(rw, output.value, &output.indexing);
                let (total, running) = carry(rw, total, running);
                tile.write(rw, total, buffer, &self.indexing);
                tile.write(rw, running, output.value, &output.indexing);
            });
        });
        self.for_each_tile(rw, |rw, tile, output, buffer| {
            let total = tile.read(rw, buffer, &self.indexing);
            let running = tile.read(rw, output.value, &output.indexing);
            let sum = rw.arith(ArithOp::AddF, &[total, running]);
            tile.write(rw, sum, output.value, &output.indexing);
        });
    }

    /// Builds `body` for each tile of each sum, to run if the sums are long.
    fn for_each_tile(
        &self,
        rw: &mut Rewriter,
        body: impl Fn(&mut Rewriter, &Tile, &Access, Value),
    ) {
        self.long.then(rw, |rw| {
            vectorize::for_each_tile(
                rw,
                self.nest,
                &self.tiling,
                &mut State::new(),
                &mut |rw, tile, _| {
                    for &(output, buffer) in &self.buffers {
                        body(rw, tile, output, buffer);
                    }
                },
            );
        });
    }
}
