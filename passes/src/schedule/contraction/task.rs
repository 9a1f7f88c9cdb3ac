//! One task of a contraction: the loops from its blocks of the depth down to its tiles.

use veclift_ir::dialect::IntPredicate;
use veclift_ir::{Mixed, Rewriter, Target, Value};

use super::blocks::{Blocks, product};
use super::delinearize;
use super::pack::{self, Packed};
use super::plan::{Plan, RightSource, lower_tiles};
use super::tile::{Columns, Depth, Rows, SumTile};
use crate::linalg::nest::{Nest, Stage};
use crate::linalg::vectorize::summation::Totals;
use crate::linalg::vectorize::{State, block_extent, repeat};

/// This many tiles of the left factor are packed at once, so that whole cache lines are read
/// where it lies along the rows.
const TILES_PACKED_TOGETHER: i64 = 8;

#[derive(Clone, Copy)]
pub struct Buffers {
    pub left: Option<Packed>,
    pub right: Option<Packed>,
    /// The sums between two blocks of the depth: `[row of any tile, tile_columns]`.
    pub partial_sums: Option<Value>,
    /// Likewise the totals of long sums.
    pub totals: Option<Value>,
}

#[derive(Clone)]
pub struct Task<'a> {
    pub nest: &'a Nest,
    pub plan: &'a Plan,
    pub target: &'a Target,
    pub blocks: Blocks,
    pub buffers: Buffers,
    /// The task's batch, its sweep and its first column.
    pub point: Vec<Mixed>,
    pub first_row: Mixed,
    pub rows: Mixed,
    pub columns: Mixed,
}

impl Buffers {
    pub fn allocate(
        rw: &mut Rewriter,
        nest: &Nest,
        plan: &Plan,
        blocks: &Blocks,
        constant: Option<Value>,
    ) -> Self {
        let mut depth: Vec<_> = plan.depth.iter().map(|&dim| nest.extents[dim]).collect();
        depth[0] = blocks.depth;
        if depth[1..].iter().any(|extent| extent.as_value().is_some()) {
            // Empty operands put no bound on the inner loops.
            let least = nest.extents.iter().fold(1.into(), |least, &extent| rw.min(least, extent));
            depth[0] = rw.mul(depth[0], least);
        }
        let panels = rw.div_ceil(blocks.columns, plan.tile_columns);
        let left = plan.packs_left.then(|| {
            let sizes = [&[(TILES_PACKED_TOGETHER * plan.tile_rows).into()], &depth[..]].concat();
            Packed::allocate(rw, plan, &sizes, depth.len())
        });
        let right = matches!(plan.right_source, RightSource::Packed).then(|| {
            let sizes = [&[panels], &depth[..], &[plan.tile_columns.into()]].concat();
            Packed::allocate(rw, plan, &sizes, depth.len())
        });
        let (mut partial_sums, mut totals) = (None, None);
        if blocks.is_deep {
            let rows = rw.add(blocks.rows, plan.tile_rows);
            let rows = rw.mul(rows, panels);
            partial_sums = Some(rw.alloc(&[rows, plan.tile_columns.into()], plan.scalar.into()));
            let sizes = [rows, Totals::row_length(plan.tile_columns).into()];
            totals = blocks.long.map(|long| long.alloc(rw, &sizes, plan.scalar));
        }
        let constant = constant.map(|buffer| Packed { elements: buffer, words: buffer });
        Self { left, right: right.or(constant), partial_sums, totals }
    }
}

impl Task<'_> {
    pub fn build(&self, rw: &mut Rewriter) {
        let whole = self.nest.extents[self.plan.depth[0]];
        if !self.blocks.is_deep {
            return self.depth_block(rw, Depth { start: 0.into(), extent: whole, edges: None });
        }
        let sweeps: Vec<_> = self.plan.sweeps.iter().map(|&dim| self.nest.extents[dim]).collect();
        let count = product(rw, self.nest, &self.plan.sweeps);
        repeat(rw, [0.into(), count], 1, &mut State::new(), |rw, sweep, _| {
            let mut task = self.clone();
            let steps = delinearize(rw, sweep, &sweeps);
            self.plan.sweeps.iter().zip(steps).for_each(|(&dim, step)| task.point[dim] = step);
            let later = rw.sub(count.in_type() - 1, sweep);
            task.depth_blocks(rw, sweep, later);
        });
    }

    /// The blocks of one sweep, which has some others before and after it.
    fn depth_blocks(&self, rw: &mut Rewriter, sweeps_before: Mixed, sweeps_after: Mixed) {
        let whole = self.nest.extents[self.plan.depth[0]];
        // An empty depth still starts and finishes the sums.
        let end = rw.max(whole, 1);
        repeat(rw, [0.into(), end], self.blocks.depth, &mut State::new(), |rw, start, _| {
            let extent = block_extent(rw, start, whole, self.blocks.depth);
            let next = rw.add(start, extent);
            let left = rw.sub(whole, next);
            let edges = [(sweeps_before, start), (sweeps_after, left)].map(|(sweeps, steps)| {
                let beyond = rw.add(sweeps, steps);
                rw.compare_indices(IntPredicate::Eq, beyond, 0)
            });
            self.depth_block(rw, Depth { start, extent, edges: Some(edges) });
        });
    }

    fn depth_block(&self, rw: &mut Rewriter, depth: Depth) {
        let plan = self.plan;
        if let (RightSource::Packed, Some(packed)) = (&plan.right_source, self.buffers.right) {
            let block =
                self.factor_block(rw, &plan.right, &self.point, depth, (plan.column, self.columns));
            let has_rest =
                rw.known(self.nest.extents[plan.column]).is_none_or(|n| n % plan.tile_columns != 0);
            pack::right(rw, plan, &block, packed, has_rest, self.target);
        }
        let Some(packed) = self.buffers.left else {
            return self.row_tiles(rw, depth, 0.into(), self.rows);
        };
        let together = TILES_PACKED_TOGETHER * plan.tile_rows;
        repeat(rw, [0.into(), self.rows], together, &mut State::new(), |rw, start, _| {
            let count = block_extent(rw, start, self.rows, together.into());
            self.pack_left(rw, packed, depth, start, count);
            self.row_tiles(rw, depth, start, count);
        });
    }

    /// A factor from `point`, over the block of the depth and over some steps of one more loop.
    fn factor_block(
        &self,
        rw: &mut Rewriter,
        factor: &Stage,
        point: &[Mixed],
        depth: Depth,
        (dim, steps): (usize, Mixed),
    ) -> Nest {
        let (mut starts, mut extents) = (point.to_vec(), vec![Mixed::Static(1); point.len()]);
        self.plan.depth.iter().for_each(|&dim| extents[dim] = self.nest.extents[dim]);
        (starts[self.plan.depth[0]], extents[self.plan.depth[0]]) = (depth.start, depth.extent);
        extents[dim] = steps;
        pack::factor_block(rw, self.nest, factor, &starts, &extents)
    }

    fn pack_left(
        &self,
        rw: &mut Rewriter,
        packed: Packed,
        depth: Depth,
        start: Mixed,
        count: Mixed,
    ) {
        let plan = self.plan;
        // Rows from several loops are not evenly spaced, so they are packed one by one.
        let (rounds, steps) =
            if plan.rows.len() == 1 { (1.into(), count) } else { (count, 1.into()) };
        repeat(rw, [0.into(), rounds], 1, &mut State::new(), |rw, round, _| {
            let row = rw.add(start, round);
            let point = self.row_point(rw, row);
            let block = self.factor_block(
                rw,
                &plan.left,
                &point,
                depth,
                (plan.rows[plan.rows.len() - 1], steps),
            );
            pack::left(rw, plan, block, packed, round, self.target);
        });
    }

    /// The nest's point for one of the task's rows, at its first column.
    pub fn row_point(&self, rw: &mut Rewriter, row: Mixed) -> Vec<Mixed> {
        let extents: Vec<_> = self.plan.rows.iter().map(|&dim| self.nest.extents[dim]).collect();
        let row = rw.add(self.first_row, row);
        let mut point = self.point.clone();
        self.plan
            .rows
            .iter()
            .zip(delinearize(rw, row, &extents))
            .for_each(|(&dim, step)| point[dim] = step);
        point
    }

    /// Covers `count` of the task's rows, from `start`, with tiles.
    fn row_tiles(&self, rw: &mut Rewriter, depth: Depth, start: Mixed, count: Mixed) {
        let tall = self.plan.tile_rows;
        let border = self.lower_tiles_start(rw, count);
        let mut tiles = |range: [Mixed; 2], height: i64, is_exact: bool| {
            repeat(rw, range, height, &mut State::new(), |rw, offset, _| {
                let valid = if is_exact {
                    height.into()
                } else {
                    block_extent(rw, offset, count, height.into())
                };
                let rows = Rows::new(rw, self, start, offset, height, valid);
                self.panels(rw, depth, &rows);
            });
        };
        match border {
            Some(border) => {
                tiles([0.into(), border], tall, true);
                tiles([border, count], tall - 1, count.as_value().is_none());
            }
            None => tiles([0.into(), count], tall, false),
        }
    }

    /// The row from which tiles are one row lower, so that no tile repeats a row. For a dynamic
    /// count that doubles the code on a guess, which only a model's weights are worth.
    fn lower_tiles_start(&self, rw: &mut Rewriter, count: Mixed) -> Option<Mixed> {
        let tall = self.plan.tile_rows;
        if let Mixed::Static(rows) = count {
            return lower_tiles(rows, tall).map(|lower| (rows - lower * (tall - 1)).into());
        }
        if tall == 1 || !matches!(self.plan.right_source, RightSource::Constant(_)) {
            return None;
        }
        // Each tall tile takes one row more than a lower one would.
        let tiles = rw.div_ceil(count, tall);
        let in_lower_tiles = rw.mul(tiles, tall - 1);
        let tall_tiles = rw.sub(count, in_lower_tiles);
        let tall_tiles = rw.max(tall_tiles, 0);
        Some(rw.mul(tall_tiles, tall))
    }

    fn panels(&self, rw: &mut Rewriter, depth: Depth, rows: &Rows) {
        let width = self.plan.tile_columns;
        let tiles = |rw: &mut Rewriter, range: [Mixed; 2], lanes: i64, is_masked: bool| {
            repeat(rw, range, 1, &mut State::new(), |rw, panel, _| {
                let start = rw.mul(panel, width);
                let active = is_masked.then(|| block_extent(rw, start, self.columns, width.into()));
                SumTile::new(rw, self, depth, rows, Columns { panel, lanes, active }).build(rw);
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
