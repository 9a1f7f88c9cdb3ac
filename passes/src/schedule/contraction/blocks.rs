//! Sizes the cache blocks of a contraction and its tasks. For dynamic extents this is code.

use veclift_ir::{Mixed, Rewriter, Scalar, Target};

use super::plan::{Plan, RightSource};
use crate::linalg::nest::{Nest, estimate};
use crate::linalg::vectorize::summation::LongSum;
use crate::numbers::div_ceil;
use crate::schedule::threads::{self, block_size};

/// Bounds the buffer of partial sums. The right factor is packed again for each such block.
const MOST_ROWS: i64 = 1536;

/// A sum of up to this many products is not blocked for accuracy, which costs 3% of the speed.
const SHORT_DEPTH: i64 = 4096;

#[derive(Clone, Copy)]
pub struct Blocks {
    /// Steps of the outermost depth loop. A tile's rows of the left factor stay in the first cache.
    pub depth: Mixed,
    /// With that depth, the right factor's block stays in the second cache.
    pub columns: Mixed,
    pub rows: Mixed,
    /// Whether there may be several blocks along the depth, with partial sums between them.
    pub is_deep: bool,
    pub long: Option<LongSum>,
    pub is_parallel: bool,
    /// For dynamic extents, how many tasks the work is worth.
    pub tasks: Mixed,
}

impl Blocks {
    pub fn new(rw: &mut Rewriter, nest: &Nest, plan: &Plan, target: &Target) -> Self {
        let packed = if plan.in_pairs { Scalar::I16 } else { plan.scalar };
        let bytes = packed.bytes() as i64;
        let outer = nest.extents[plan.depth[0]];
        let inner = product(rw, nest, &plan.depth[1..]);
        let whole_depth = rw.mul(outer, inner);
        // Constant panels stream in from memory, which goes best in one piece.
        let is_constant = matches!(plan.right_source, RightSource::Constant(_));
        let most_depth = match most_depth(target, packed) {
            most if is_constant => 3 * most,
            // The left factor is packed again for each block of columns, so those should be wide.
            most if plan.packs_left => most / 2,
            most => most,
        };
        let depth_blocks = at_least_one(rw, whole_depth, most_depth.into());
        let granule = if plan.depth.len() == 1 { 4 } else { 1 };
        let is_cut = depth_blocks != Mixed::Static(1);
        let is_deep = is_cut || !plan.sweeps.is_empty();
        let depth = if is_cut { block_size(rw, outer, depth_blocks, granule) } else { outer };

        let panel_bytes = rw.product([depth, inner, (plan.tile_columns * bytes).into()]);
        let panel_bytes = rw.max(panel_bytes, 1);
        // The next block of a constant is fetched while this one is in use.
        let share = if is_constant { 4 } else { 2 };
        let most_panels = rw.div(target.l2_bytes as i64 / share, panel_bytes);
        let most_panels = rw.max(most_panels, 1);
        let (rows, columns) = (product(rw, nest, &plan.rows), nest.extents[plan.column]);
        let panels = rw.div_ceil(columns, plan.tile_columns);
        let mut column_blocks = at_least_one(rw, panels, most_panels);
        let mut row_blocks = if is_constant {
            // Every block of columns reads the rows again, so they must not come from memory too.
            let row_bytes = rw.mul(whole_depth, bytes);
            let most_rows = rw.div(4 * target.l2_bytes as i64, row_bytes);
            let most_rows = rw.max(most_rows, MOST_ROWS / 16);
            at_least_one(rw, rows, most_rows)
        } else if is_deep {
            at_least_one(rw, rows, MOST_ROWS.into())
        } else {
            1.into()
        };

        let tasks = threads::task_count(rw, nest, plan.cycles, target);
        let is_parallel = tasks != Mixed::Static(1);
        let batch_suffices = product(rw, nest, &plan.batch).in_type() >= 4 * target.threads as i64;
        if is_parallel && !batch_suffices {
            let count = if splits_columns(nest, plan, target) {
                &mut column_blocks
            } else {
                &mut row_blocks
            };
            let rounds = rw.div_ceil(*count, tasks);
            *count = rw.mul(rounds, tasks);
        }
        let mut size = |extent, count, granule| match count {
            Mixed::Static(1) => extent,
            _ => block_size(rw, extent, count, granule),
        };
        let columns = size(columns, column_blocks, plan.tile_columns);
        let rows = size(rows, row_blocks, plan.tile_rows);
        let terms = rw.product(nest.reduction_loops().map(|dim| nest.extents[dim]));
        let rounds = !nest.float_sums(rw).is_empty();
        let long = if rounds { LongSum::beyond(rw, terms, SHORT_DEPTH) } else { None };
        Self { depth, columns, rows, is_deep, long, is_parallel, tasks }
    }
}

/// The most steps in a block of the depth: a tile's rows then take about half of the first cache.
pub fn most_depth(target: &Target, scalar: Scalar) -> i64 {
    (target.l1_bytes / 12 / scalar.bytes()) as i64
}

/// Tasks on different columns share no packing, so they are preferred if they come out even.
fn splits_columns(nest: &Nest, plan: &Plan, target: &Target) -> bool {
    let threads = target.threads as i64;
    let panels = div_ceil(estimate(nest.extents[plan.column]), plan.tile_columns);
    let row_tiles = plan.row_count(nest) / plan.tile_rows;
    let is_packing_cheap =
        row_tiles >= 64 * threads || matches!(plan.right_source, RightSource::InPlace);
    let is_even = panels % threads == 0 || panels >= 8 * threads;
    is_even && !(is_packing_cheap && row_tiles > 8 * panels) || panels > row_tiles
}

/// How many points some of the loops have together.
pub fn product(rw: &mut Rewriter, nest: &Nest, loops: &[usize]) -> Mixed {
    rw.product(loops.iter().map(|&dim| nest.extents[dim]))
}

/// How many blocks of `size` cover `extent`, and one for nothing.
fn at_least_one(rw: &mut Rewriter, extent: Mixed, size: Mixed) -> Mixed {
    let count = rw.div_ceil(extent, size);
    rw.max(count, 1)
}
