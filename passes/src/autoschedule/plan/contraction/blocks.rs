//! Sizes the cache blocks of a contraction, and its tasks.

use veclift_ir::{Module, Scalar, Target};

use super::{Contraction, RightSource};
use crate::autoschedule::plan::{Size, threads};
use crate::nest::vectorize::CACHE_LINE;
use crate::nest::{Nest, estimate};
use crate::numbers::div_ceil;

/// Bounds the buffer of partial sums. The right factor is packed again for each such block.
const MOST_ROWS: i64 = 1536;

/// With constant panels, a block's rows take up to this many times L2, and are at least so many.
const ROWS_IN_L2S: i64 = 4;
const LEAST_ROWS: i64 = 96;

/// L2 holds so many blocks of constant panels: the present one, the next, and room for the rows.
/// Nothing fetches the first one ahead, which is another reason to keep them small. Tuned.
const CONSTANT_BLOCKS_IN_L2: i64 = 8;

/// With this many batches for each thread, nothing else needs to be cut for them.
const BATCHES_PER_THREAD: i64 = 4;

/// With this many tiles of rows for each thread, all threads can afford to pack the same panels.
const TILES_TO_REPAY_PACKING: i64 = 64;

/// Threads share the rows if those have this many times the tiles that the columns have.
const TALL_RATIO: i64 = 8;

/// The layers of a slab take up to this many cache lines of the factor in a row.
const MOST_LAYER_LINES: i64 = 8;

pub struct Blocks {
    /// Steps of the outermost depth loop. A tile's rows of the left factor stay in L1.
    pub depth: Size,
    /// With that depth, the right factor's block stays in L2.
    pub columns: Size,
    pub rows: Size,
    /// Those of a slab, or else 1.
    pub layers: Size,
    /// The sizes of a packed factor along each loop of the depth.
    pub packed_depth: Vec<Size>,
    /// Whether there may be several blocks along the depth, with partial sums between them.
    pub is_deep: bool,
    pub tasks: Size,
}

impl Blocks {
    /// `cycles` is the estimate for one point.
    pub fn choose(
        module: &Module,
        nest: &Nest,
        contraction: &Contraction,
        cycles: f32,
        target: &Target,
    ) -> Self {
        let points = |loops: &[usize]| Size::points(module, nest, loops.iter().copied());
        let bytes = contraction.packed_scalar().bytes() as i64;
        let l2_bytes = target.l2_bytes as i64;
        let is_constant = contraction.weights().is_some();

        let outer = points(&contraction.depth[..1]);
        let inner = points(&contraction.depth[1..]);
        let whole_depth = &outer * &inner;
        let most_depth = block_depth(contraction, target);
        // Somewhat larger constant panels do less harm than partial sums.
        let shallow = if is_constant { most_depth * 3 / 2 } else { most_depth };
        let is_shallow = nest.has_at_most(module, contraction.depth.iter().copied(), shallow);
        let depth_blocks = if is_shallow { Size::ONE } else { whole_depth.blocks_of(most_depth) };
        let granule = if contraction.depth.len() == 1 {
            super::micro_kernel::STATIC_UNROLL * contraction.steps_per_word()
        } else if contraction.sweeps.is_empty()
            && contraction.right_lies_across_depth(module)
            && inner.fixed().is_some_and(|steps| steps <= block_depth(contraction, target))
        {
            // Packing then reads whole cache lines, and transposes them.
            contraction.line()
        } else {
            1
        };
        let depth = cut(&outer, &depth_blocks, granule).named("depth");
        let is_deep = depth_blocks != Size::ONE || !contraction.sweeps.is_empty();

        // Half of L2, or less where the next block of a constant is fetched meanwhile.
        let blocks_in_l2 = contraction.weights().map_or(2, |_| CONSTANT_BLOCKS_IN_L2);
        let room = Size::from(l2_bytes / blocks_in_l2);
        let panel_bytes = (&(&depth * &inner) * (contraction.tile_columns * bytes)).at_least(1);
        let mut layers = Size::ONE;
        if let Some(dim) = contraction.layers() {
            let line = contraction.line();
            let lines = (&(&room / &panel_bytes) / line).at_least(1).at_most(MOST_LAYER_LINES);
            let all = points(&[dim]);
            layers = cut(&all, &all.blocks_of(&lines * line), line).named("layers");
        }
        let most_panels = (&(&room / panel_bytes) / &layers).at_least(1);
        let columns = points(&[contraction.column]);
        let mut column_blocks = columns
            .div_ceil(contraction.tile_columns)
            .blocks_of(most_panels)
            .named("column_blocks");

        let rows = points(&contraction.rows);
        let mut row_blocks = if is_constant {
            // Every block of columns reads the rows again, so they must not come from memory too.
            let most_rows = &Size::from(ROWS_IN_L2S * l2_bytes) / (&whole_depth * bytes);
            rows.blocks_of(most_rows.at_least(LEAST_ROWS))
        } else if is_deep {
            rows.blocks_of(MOST_ROWS)
        } else {
            Size::ONE
        };

        let tasks = threads::task_count(module, nest, cycles, target);
        let batches = (&points(&contraction.batch) / &layers).fixed().unwrap_or(0);
        if tasks != Size::ONE && batches < BATCHES_PER_THREAD * target.threads as i64 {
            let is_by_columns = splits_columns(nest, contraction, target);
            let count = if is_by_columns { &mut column_blocks } else { &mut row_blocks };
            *count = &count.div_ceil(&tasks) * &tasks;
            if is_by_columns && contraction.weights().is_some() {
                column_blocks = even_blocks(nest, contraction, column_blocks, target);
            }
        }
        Self {
            packed_depth: packed_depth(module, nest, contraction, &depth),
            depth,
            columns: cut(&columns, &column_blocks, contraction.tile_columns).named("columns"),
            rows: cut(&rows, &row_blocks, contraction.tile_rows).named("rows"),
            layers,
            is_deep,
            tasks,
        }
    }
}

/// Roughly how many columns a block of a slab has.
pub fn slab_columns(nest: &Nest, contraction: &Contraction, target: &Target) -> i64 {
    let depth = nest.points(contraction.depth.iter().copied());
    let layers = nest.points(contraction.layers().into_iter());
    let height = depth.clamp(1, block_depth(contraction, target).max(1))
        * layers.clamp(1, MOST_LAYER_LINES * contraction.line());
    let room = (target.l2_bytes / 2 / contraction.scalar.bytes()) as i64;
    let panels = (room / height / contraction.tile_columns).max(1);
    contraction.column_count(nest).min(panels * contraction.tile_columns)
}

/// At least `count` blocks of columns, with which the busiest thread has the fewest panels. More
/// blocks cost little where nothing is packed for each.
fn even_blocks(nest: &Nest, contraction: &Contraction, count: Size, target: &Target) -> Size {
    let Some(count) = count.fixed() else { return count };
    let panels = div_ceil(contraction.column_count(nest), contraction.tile_columns);
    let busiest = |&size: &i64| div_ceil(div_ceil(panels, size), target.threads as i64) * size;
    let widest = div_ceil(panels, count);
    let size = (div_ceil(widest, 2)..=widest).rev().min_by_key(busiest).unwrap_or(1);
    div_ceil(panels, size).into()
}

/// The size of each of `count` blocks.
fn cut(extent: &Size, count: &Size, granule: i64) -> Size {
    if *count == Size::ONE { extent.clone() } else { extent.share(count, granule) }
}

/// The steps of the depth with which six rows of a tile take half of L1.
pub fn depth_in_l1(target: &Target, scalar: Scalar) -> i64 {
    (target.l1_bytes / 12 / scalar.bytes()) as i64
}

/// The most steps in a block of the depth.
fn block_depth(contraction: &Contraction, target: &Target) -> i64 {
    let steps = depth_in_l1(target, contraction.packed_scalar());
    if contraction.weights().is_some() {
        let step_bytes = contraction.tile_columns * contraction.packed_scalar().bytes() as i64;
        (target.l2_bytes as i64 / CONSTANT_BLOCKS_IN_L2 / step_bytes).clamp(1, (3 * steps).max(1))
    } else if contraction.layers().is_some() {
        // One panel has to fit half of L2 with a cache line's worth of layers.
        steps.min(target.l2_bytes as i64 / 2 / CACHE_LINE / contraction.tile_columns).max(1)
    } else if contraction.packs_left {
        // The left factor is packed again for each block of columns, so those should be wide.
        steps / 2
    } else {
        steps
    }
}

fn packed_depth(
    module: &Module,
    nest: &Nest,
    contraction: &Contraction,
    block: &Size,
) -> Vec<Size> {
    let mut sizes: Vec<_> =
        contraction.depth.iter().map(|&dim| Size::extent(module, nest, dim)).collect();
    sizes[0] = block.clone();
    if sizes[1..].iter().any(|size| size.fixed().is_none()) {
        // Empty operands put no bound on the inner loops.
        let extents = nest.loops().map(|dim| Size::extent(module, nest, dim));
        sizes[0] = block * extents.fold(Size::ONE, |least, extent| least.at_most(extent));
    }
    sizes
}

/// Tasks on different columns share no packing, so they are preferred if they come out even.
fn splits_columns(nest: &Nest, contraction: &Contraction, target: &Target) -> bool {
    let panels = div_ceil(estimate(nest.extents[contraction.column]), contraction.tile_columns);
    let row_tiles = contraction.row_count(nest) / contraction.tile_rows;
    if panels > row_tiles {
        return true;
    }
    let is_packing_cheap = row_tiles >= TILES_TO_REPAY_PACKING * target.threads as i64
        || matches!(contraction.right_source, RightSource::InPlace);
    let prefers_rows = is_packing_cheap && row_tiles > TALL_RATIO * panels;
    threads::splits_evenly(panels, target.threads) && !prefers_rows
}
