//! Prefetches, spread over a tile's steps, for what later tiles read from beyond the second cache.

use veclift_ir::dialect::memref;
use veclift_ir::{Mixed, Rewriter, Value};

use super::factors::plain_operand;
use super::plan::RightSource;
use super::tile::SumTile;

/// How near to the core a prefetch brings its line.
#[derive(Clone, Copy)]
enum Cache {
    Second = 2,
    First = 3,
}

impl SumTile<'_> {
    /// Called once for `steps` consecutive steps from `position`.
    pub fn prefetch(&self, rw: &mut Rewriter, position: &[Mixed], steps: i64) {
        // Cranelift has no prefetch instruction.
        if self.task.target.vector_bytes > 16 {
            self.prefetch_weights(rw, position, steps);
            self.prefetch_rows(rw, position);
        }
    }

    /// Nothing brings constant panels near, as packing does for others. So the first few tiles of
    /// rows take turns to fetch the next block of columns, each one step's line in every `steps`.
    fn prefetch_weights(&self, rw: &mut Rewriter, position: &[Mixed], steps: i64) {
        let (task, plan) = (self.task, self.task.plan);
        let (RightSource::Constant(_), Some(packed)) = (&plan.right_source, task.buffers.right)
        else {
            return;
        };
        let mut indices = self.right_indices(rw, position);
        let step = indices.len() - 2;
        let panel = step - position.len();
        let ahead = rw.div_ceil(task.blocks.columns, plan.tile_columns);
        indices[panel] = rw.add(indices[panel], ahead);
        let tile = rw.div_ceil(self.rows.first, plan.tile_rows);
        let turn = rw.rem(tile, steps);
        indices[step] = rw.add(indices[step], turn);
        fetch(rw, packed.words, &indices, Cache::Second);
    }

    /// The panels take turns to fetch the rows of the next tile, if the left factor is large.
    fn prefetch_rows(&self, rw: &mut Rewriter, position: &[Mixed]) {
        let (task, plan) = (self.task, self.task.plan);
        let (Some(operand), &[dim], false) =
            (plain_operand(&plan.left), &plan.rows[..], plan.packs_left)
        else {
            return;
        };
        let elements = task.nest.points(task.nest.loops().filter(|&dim| operand.uses(dim)));
        if elements <= (task.target.l2_bytes / 2 / plan.scalar.bytes()) as i64 {
            return;
        }
        let mut point = self.at_depth(rw, &self.rows.points[0], position);
        let turn = rw.rem(self.columns.panel, self.rows.height);
        let ahead = rw.add(turn, self.rows.height);
        point[dim] = rw.add(point[dim], ahead);
        let indices = operand.indexing.at(rw, &point);
        fetch(rw, operand.value, &indices, Cache::First);
    }
}

fn fetch(rw: &mut Rewriter, memref: Value, indices: &[Mixed], cache: Cache) {
    let (indices, locality) = (rw.indices(indices), cache as i64);
    rw.create(memref::Prefetch { memref, indices, write: false, locality, data: true }, &[]);
}
