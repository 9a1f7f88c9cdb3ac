//! Reductions that go block by block, with buffers of their own between the blocks.

use veclift_ir::dialect::CombiningKind;
use veclift_ir::dialect::arith::ArithOp;
use veclift_ir::{AffineMap, Mixed, Rewriter, Value, Values};

use super::scope::Scope;
use crate::autoschedule::plan::{Grid, LoopPlan, Split, Threshold};
use crate::nest::vectorize::summation::{LongSum, carry, empty_sum};
use crate::nest::vectorize::{State, Tile, Tiling, for_each_tile, stack_buffer};
use crate::nest::{Indexing, Nest, Operand};

impl Scope<'_> {
    /// The running sums are in the outputs, and their totals in buffers over the parallel loops.
    pub(super) fn compensated(
        &self,
        rw: &mut Rewriter,
        split: &Split,
        threshold: &Threshold,
        tiling: &Tiling,
        body: &LoopPlan,
    ) {
        let nest = self.window(rw, 0);
        let long = LongSum::new(rw, self.sizes.get(&threshold.terms), threshold.limit);
        let mut sizes: Vec<_> = tiling.order.iter().map(|&dim| nest.extents[dim]).collect();
        sizes[0] = long.or_zero(rw, sizes[0]);
        let place =
            Indexing::new(AffineMap::projection(nest.extents.len(), tiling.order.iter().copied()));
        let mut sums = Vec::new();
        for output in nest.float_sums(rw) {
            let output = &nest.main.outputs[output];
            sums.push((output, rw.alloc(&sizes, rw.scalar(output.value).into())));
        }
        let update = |rw: &mut Rewriter, change: &dyn Fn(&mut Rewriter, &Tile, &Operand, Value)| {
            long.then(rw, |rw| {
                for_each_tile(rw, &nest, tiling, &mut State::new(), &mut |rw, tile, _| {
                    for &(output, totals) in &sums {
                        change(rw, tile, output, totals);
                    }
                });
            });
        };

        update(rw, &|rw, tile, _, totals| {
            let nothing = empty_sum(rw, &tile.ty(rw.scalar(totals)));
            tile.write(rw, nothing, totals, &place);
        });
        self.for_each_block(rw, split, false, |rw, block| {
            block.emit(rw, body);
            update(rw, &|rw, tile, output, totals| {
                let total = tile.read(rw, totals, &place);
                let running = tile.read(rw, output.value, &output.indexing);
                let (total, running) = carry(rw, total, running);
                tile.write(rw, total, totals, &place);
                tile.write(rw, running, output.value, &output.indexing);
            });
        });
        update(rw, &|rw, tile, output, totals| {
            let total = tile.read(rw, totals, &place);
            let running = tile.read(rw, output.value, &output.indexing);
            let sum = rw.arith(ArithOp::AddF, &[total, running]);
            tile.write(rw, sum, output.value, &output.indexing);
        });
    }

    /// ```text
    /// for each chunk, on any thread: parts[chunk] = reduce(chunk)
    /// result = reduce(start, parts)
    /// ```
    pub(super) fn chunks(
        &self,
        rw: &mut Rewriter,
        grid: &Grid,
        most: i64,
        kinds: &[CombiningKind],
        body: &LoopPlan,
    ) {
        let nest = self.window(rw, 0);
        let mut parts = Values::new();
        for output in nest.accumulators() {
            parts.push(stack_buffer(rw, &[most], rw.scalar(nest.main.yields[output])));
        }
        let cells = self.cells(rw, grid);
        cells.for_each_task(rw, |rw, share| {
            cells.for_each(rw, self, share, |rw, cell, chunk| {
                let window = cell.window(rw, 0);
                let part = gathering_into(rw, window, &parts, kinds, chunk);
                self.emit_alone(rw, part, body);
            });
        });

        let tile = Tile::origin(nest.extents.len());
        let mut outputs: State = nest.main.outputs.iter().map(|output| output.value).collect();
        let initial = nest.initial_values(rw, &tile, &outputs);
        let combining =
            rw.for_loop([0.into(), cells.count, 1.into()], &initial, |rw, chunk, totals| {
                let mut next = Values::new();
                for ((&total, &buffer), kind) in totals.iter().zip(&parts).zip(kinds) {
                    let part = rw.load(buffer, Values::from_slice(&[chunk]));
                    next.push(rw.arith(kind.op(rw.scalar(part)), &[total, part]));
                }
                next
            });
        let totals = Values::from_slice(rw.results(combining));
        nest.finish(rw, &tile, &totals, &mut outputs);
    }
}

/// The nest's main stage alone, with `parts[chunk]` for its accumulators, which start neutral.
fn gathering_into(
    rw: &mut Rewriter,
    nest: Nest,
    parts: &[Value],
    kinds: &[CombiningKind],
    chunk: Mixed,
) -> Nest {
    let loops = nest.extents.len();
    let place = Indexing { map: AffineMap::new(loops, 0, [0.into()]), origin: vec![chunk] };
    let accumulators: Vec<_> = nest.accumulators().collect();
    let mut part = Nest::around(nest.extents, nest.main, nest.may_reassociate);
    for ((output, &buffer), kind) in accumulators.into_iter().zip(parts).zip(kinds) {
        let neutral = rw.number(kind.neutral(rw.scalar(buffer)));
        Tile::origin(loops).write(rw, neutral, buffer, &place);
        part.main.outputs[output].value = buffer;
        part.main.outputs[output].indexing = place.clone();
    }
    part
}
