//! How large the blocks of a pipeline are.
//!
//! They do not depend on the threads, because the tiles in them and so the order of a sum would.

use rustc_hash::FxHashSet;
use veclift_ir::{Module, Target};

use super::Level;
use crate::analysis::root_of;
use crate::autoschedule::plan::{Size, Split};
use crate::nest::{Nest, estimate};

/// The rows that a block has for each that the next one computes again: at least, and if L2 has room.
const ROWS_PER_OVERLAP: [i64; 2] = [4, 16];

/// The rows of a block are a multiple of a tile's, and its columns a multiple of a strip's.
const TILE_ROWS: i64 = 4;
const STRIP_LANES: i64 = 64;

/// The blocks of as many levels as it takes for one to fit a cache: L1, or else L2. There are none
/// if all the `bytes` fit, or if blocks that fit would mostly repeat each other's work.
pub fn splits(
    module: &Module,
    last: &Nest,
    levels: &[Level],
    bytes: i64,
    target: &Target,
) -> Vec<Split> {
    let small = target.l1_bytes as i64 * 3 / 4;
    let large = target.l2_bytes as i64 / 2;
    let is_static = last.parallel_loops().all(|dim| module.known(last.extents[dim]).is_some());
    let overlaps = levels.first().is_some_and(|level| level.overlap > 0);
    if is_static && bytes <= if overlaps { large } else { small } {
        return Vec::new();
    }
    let point_bytes = (bytes / last.points(last.parallel_loops()).max(1)).max(1);
    let mut within: Vec<_> = last.parallel_loops().collect();
    // How many rows of the outer levels a block has at least.
    let mut outer_rows: i64 = 1;
    let mut splits = Vec::new();
    for level in levels {
        within.retain(|&dim| dim != level.dim);
        let (name, granule) = match within.len() {
            0 => ("columns", STRIP_LANES),
            1 => ("rows", TILE_ROWS),
            _ => ("planes", 1),
        };
        let [fewest, plenty] = ROWS_PER_OVERLAP.map(|rows| (rows * level.overlap).max(granule));
        let room = large / outer_rows / point_bytes;
        let aim = if outer_rows > 1 { room } else { small / point_bytes };
        let row = Size::points(module, last, within.iter().copied()).at_least(1);
        let rows_in = |points: i64| &(&Size::from(points / granule) / &row) * granule;
        let mut height = rows_in(aim).at_least(fewest);
        if level.overlap > 0 {
            height = height.at_least(rows_in(room).at_most(plenty));
        }
        if let (Some(most), Some(extent)) = (height.fixed(), module.known(last.extents[level.dim]))
        {
            height = even_height(extent, most).into();
        }
        splits.push(Split::of_loop(level.dim, height.named(name)));

        if last.points(within.iter().copied()).saturating_mul(fewest) <= room {
            return splits;
        }
        outer_rows = outer_rows.saturating_mul(fewest);
    }
    let repeats_nothing = levels.iter().all(|level| level.overlap == 0);
    if repeats_nothing { splits } else { Vec::new() }
}

/// A height a little below `most` that divides the extent, so that all blocks have static sizes.
fn even_height(extent: i64, most: i64) -> i64 {
    const TRIES: usize = 16;
    if extent <= most {
        return extent.max(1);
    }
    let mut heights = (most * 2 / 3 + 1..=most).rev().take(TRIES);
    heights.find(|height| extent % height == 0).unwrap_or(most)
}

/// The estimated size of all the buffers that the nests touch.
pub fn total_bytes<'a>(module: &Module, nests: impl Iterator<Item = &'a Nest>) -> i64 {
    let mut seen = FxHashSet::default();
    let mut total: i64 = 0;
    for nest in nests {
        // An accumulator with a stage on either side never leaves the registers.
        let is_held = !nest.prologues.is_empty() && nest.epilogue.is_some();
        seen.extend(nest.main.outputs.iter().map(|output| output.value).filter(|&value| {
            is_held && nest.epilogue.iter().flat_map(|s| &s.outputs).all(|o| o.value != value)
        }));
        let tables = nest.stages().flat_map(|stage| stage.tables(module));
        for buffer in nest.operands().map(|operand| operand.value).chain(tables) {
            if seen.insert(root_of(module, buffer)) {
                let sizes = module.ty(buffer).shape().iter().map(|&size| estimate(size));
                let bytes = module.scalar(buffer).bytes() as i64;
                total = total.saturating_add(sizes.fold(bytes, i64::saturating_mul));
            }
        }
    }
    total
}
