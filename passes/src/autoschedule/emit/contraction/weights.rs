//! Reads weights that were packed at compile time, and widens those that are narrow.

use veclift_ir::*;

use super::task::Task;
use crate::autoschedule::plan::contraction::Table;
use crate::nest::vectorize::{Axis, State, Tile, repeat};

impl Task<'_> {
    /// The right factor in the first `lanes` of one of the block's panels, at a position in the
    /// block of the depth.
    pub fn widened(
        &self,
        rw: &mut Rewriter,
        panel: Mixed,
        position: &[Mixed],
        lanes: i64,
    ) -> Value {
        let weights = self.plan.weights().expect("a constant factor");
        let mut given = Vec::new();
        for (table, &buffer) in weights.tables.iter().zip(&self.buffers.tables) {
            let indices = self.table_indices(rw, table, panel, position);
            let along_columns = AffineMap::minor_identity(indices.len(), 1);
            given.push((table.argument, rw.read(buffer, &indices, along_columns, &[lanes])));
        }
        // All other inputs are the same in every column.
        let point = self.at_depth(rw, &self.point, position);
        let tile = Tile::new(point, [Axis::full(self.plan.column, lanes)].into_iter().collect());
        let factor = self.plan.right.evaluate(rw, &tile, &given)[0];
        tile.spread(rw, factor)
    }

    /// Fills the buffer for the right factor with the block's weights.
    pub fn widen_block(&self, rw: &mut Rewriter) {
        let panels = rw.div_ceil(self.columns, self.plan.tile_columns);
        self.widen_loops(rw, &[vec![panels], self.depth_steps()].concat(), &[]);
    }

    /// The loops over `extents` of that buffer, inside those that stand at `outer`.
    fn widen_loops(&self, rw: &mut Rewriter, extents: &[Mixed], outer: &[Mixed]) {
        if let [extent, inner @ ..] = extents {
            return repeat(rw, [0.into(), *extent], 1, &mut State::new(), |rw, step, _| {
                self.widen_loops(rw, inner, &[outer, &[step]].concat());
            });
        }
        let row = self.widened(rw, outer[0], &outer[1..], self.plan.tile_columns);
        let buffer = self.buffers.right.expect("a buffer for the right factor").words;
        let indices = [outer, &[0.into()]].concat();
        rw.write(row, buffer, &indices, AffineMap::minor_identity(indices.len(), 1));
    }

    /// Where a table has the row for one of the block's panels, at a position in its depth.
    pub fn table_indices(
        &self,
        rw: &mut Rewriter,
        table: &Table,
        panel: Mixed,
        position: &[Mixed],
    ) -> Vec<Mixed> {
        let plan = self.plan;
        let mut position = position.to_vec();
        let steps = if position.len() == 1 { plan.steps_per_word() } else { 1 };
        let start = rw.div(self.depth.start, steps);
        position[0] = rw.add(start, position[0]);
        let first_panel = rw.div(self.point[plan.column], plan.tile_columns);
        let panel = rw.add(first_panel, panel);

        let index = |dim: usize, step: Mixed| if table.extents[dim] == 1 { 0.into() } else { step };
        let outer = plan.outer_table_loops().map(|dim| index(dim, self.point[dim]));
        let outer = table.section.map(|section| section.index).into_iter().chain(outer);
        let depth = plan.depth.iter().zip(position).map(|(&dim, step)| index(dim, step));
        outer.chain([panel]).chain(depth).chain([0.into()]).collect()
    }
}
