//! One block of a contraction, and the loops that cover it with register tiles.

use veclift_ir::dialect::IntPredicate;
use veclift_ir::{Mixed, Rewriter};

use super::Factors;
use super::prefetch::Fetcher;
use super::tile::{Columns, Depth, Rows, SumTile};
use crate::autoschedule::emit::delinearize;
use crate::autoschedule::emit::scope::Scope;
use crate::autoschedule::plan::contraction::{Contraction, Heights, MicroKernel};
use crate::nest::Nest;
use crate::nest::vectorize::{State, block_extent, repeat};

#[derive(Clone)]
pub struct Task<'a> {
    pub scope: &'a Scope<'a>,
    pub nest: &'a Nest,
    pub plan: &'a Contraction,
    pub buffers: &'a Factors<'a>,
    /// The block's batch, its sweep and its first column.
    pub point: Vec<Mixed>,
    /// Where the rows start that the partial sums have room for.
    first_row: Mixed,
    /// The block's rows: the first of them among those, and their number.
    pub row_offset: Mixed,
    pub rows: Mixed,
    pub columns: Mixed,
    /// How many tiles wide the buffers are.
    pub panels: Mixed,
    pub depth: Depth,
    pub fetcher: Option<Fetcher>,
}

impl Scope<'_> {
    pub(in crate::autoschedule::emit) fn task(&self, rw: &mut Rewriter) -> Task<'_> {
        let buffers = self.factors.as_ref().expect("a contraction around this node");
        let plan = buffers.plan;
        let nest = &self.nests[0];
        let mut point = vec![Mixed::Static(0); nest.extents.len()];
        for &dim in plan.batch.iter().chain(&plan.sweeps).chain([&plan.column]) {
            point[dim] = self.range(rw, &[dim]).start;
        }
        let mut row_blocks = self.blocks_of(&plan.rows);
        let first_row = row_blocks.next().map_or(0.into(), |block| block.start);
        let row_offset = row_blocks.fold(0.into(), |offset, block| rw.add(offset, block.offset));
        let depth = self.range(rw, &plan.depth[..1]);
        Task {
            scope: self,
            nest,
            plan,
            buffers,
            point,
            first_row,
            row_offset,
            rows: self.range(rw, &plan.rows).extent,
            columns: self.range(rw, &[plan.column]).extent,
            panels: self.sizes.get(&plan.panels),
            depth: Depth { start: depth.start, extent: depth.extent, edges: None },
            fetcher: None,
        }
    }
}

impl Task<'_> {
    pub fn micro_kernel(mut self, rw: &mut Rewriter, kernel: &MicroKernel) {
        if self.buffers.partial_sums.is_some() {
            self.depth.edges = Some(self.depth_edges(rw));
        }
        self.fetcher = kernel.prefetch.map(|next| Fetcher::new(rw, &self, next));
        let height = self.plan.tile_rows;
        let border = match kernel.heights {
            Heights::Full => {
                return self.row_tiles(rw, kernel, [0.into(), self.rows], height, false);
            }
            Heights::Aligned => {
                return self.row_tiles(rw, kernel, [0.into(), self.rows], height, true);
            }
            Heights::LowerFrom(row) => row.into(),
            Heights::Balanced => {
                // Each full tile takes one row more than a lower one would.
                let tiles = rw.div_ceil(self.rows, height);
                let in_lower_tiles = rw.mul(tiles, height - 1);
                let full_tiles = rw.sub(self.rows, in_lower_tiles);
                let full_tiles = rw.max(full_tiles, 0);
                rw.mul(full_tiles, height)
            }
        };
        self.row_tiles(rw, kernel, [0.into(), border], height, true);
        let is_exact = kernel.heights != Heights::Balanced;
        self.row_tiles(rw, kernel, [border, self.rows], height - 1, is_exact);
    }

    /// Whether no block of the depth comes before this one, and whether none comes after it.
    fn depth_edges(&self, rw: &mut Rewriter) -> [veclift_ir::Value; 2] {
        let mut before = Mixed::Static(0);
        let mut after = Mixed::Static(0);
        for &dim in self.plan.sweeps.iter().chain(&self.plan.depth[..1]) {
            let range = self.scope.range(rw, &[dim]);
            let end = rw.add(range.start, range.extent);
            let left = rw.sub(self.nest.extents[dim], end);
            before = rw.add(before, range.start);
            after = rw.add(after, left);
        }
        [before, after].map(|steps| rw.compare_indices(IntPredicate::Eq, steps, 0))
    }

    /// The nest's point for a row, counted as the partial sums do, at the block's first column.
    pub fn row_point(&self, rw: &mut Rewriter, row: Mixed) -> Vec<Mixed> {
        let extents: Vec<_> = self.plan.rows.iter().map(|&dim| self.nest.extents[dim]).collect();
        let mut row = rw.add(self.first_row, row);
        if let Some(order) = self.buffers.row_order {
            let all_rows = rw.product(extents.iter().copied());
            row = order.row_at(rw, row, all_rows);
        }
        let mut point = self.point.clone();
        for (&dim, step) in self.plan.rows.iter().zip(delinearize(rw, row, &extents)) {
            point[dim] = step;
        }
        point
    }

    /// The nest's point for a row at a position in the block of the depth. With narrow integers,
    /// both count words along the innermost loop.
    pub fn at_depth(&self, rw: &mut Rewriter, row: &[Mixed], position: &[Mixed]) -> Vec<Mixed> {
        let (depth, mut point) = (&self.plan.depth, row.to_vec());
        depth.iter().zip(position).for_each(|(&dim, &step)| point[dim] = step);
        let steps = if depth.len() == 1 { self.plan.steps_per_word() } else { 1 };
        let start = rw.div(self.depth.start, steps);
        point[depth[0]] = rw.add(start, position[0]);
        point
    }

    /// Covers a range of the block's rows with tiles. If it `is_exact`, all of them are full.
    fn row_tiles(
        &self,
        rw: &mut Rewriter,
        kernel: &MicroKernel,
        range: [Mixed; 2],
        height: i64,
        is_exact: bool,
    ) {
        repeat(rw, range, height, &mut State::new(), |rw, offset, _| {
            let valid = if is_exact {
                height.into()
            } else {
                block_extent(rw, offset, self.rows, height.into())
            };
            let rows = Rows::new(rw, self, offset, height, valid);
            self.panels(rw, kernel, &rows);
        });
    }

    fn panels(&self, rw: &mut Rewriter, kernel: &MicroKernel, rows: &Rows) {
        let width = self.plan.tile_columns;
        let tiles = |rw: &mut Rewriter, range: [Mixed; 2], lanes: i64, is_masked: bool| {
            repeat(rw, range, 1, &mut State::new(), |rw, panel, _| {
                let start = rw.mul(panel, width);
                let active = is_masked.then(|| block_extent(rw, start, self.columns, width.into()));
                SumTile::new(rw, self, kernel, rows, Columns { panel, lanes, active }).build(rw);
            });
        };
        let panels = rw.div_ceil(self.columns, width);
        match rw.known(self.nest.extents[self.plan.column]).map(|columns| columns % width) {
            None => tiles(rw, [0.into(), panels], width, true),
            Some(0) => tiles(rw, [0.into(), panels], width, false),
            Some(rest) => {
                let full = rw.div(self.columns, width);
                tiles(rw, [0.into(), full], width, false);
                tiles(rw, [full, panels], rest, false);
            }
        }
    }
}
