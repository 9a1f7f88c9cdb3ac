//! Decides what a contraction prefetches.
//!
//! The hardware follows a few long streams. A block of a large operand is many short ones, which
//! end before it has noticed them, and each of whose lines would then be waited for.

use veclift_ir::{Module, Target};

use super::Contraction;
use super::blocks::Blocks;
use super::roles::stride;
use crate::analysis::root_of;
use crate::nest::vectorize::{CACHE_LINE, ReadAhead, Tiling};
use crate::nest::{Nest, Operand, estimate};
use crate::numbers::div_ceil;

/// How many cache lines a copy reads ahead: about as many as a core can wait for at once.
const LINES_AHEAD: i64 = 64;

/// What lies past a loop's end is fetched in vain, so the loop should be this many times longer.
const LENGTHS_PER_LOOP: i64 = 4;

/// A loop over a block of unknown size is taken to be this short.
const STEPS_OF_A_BLOCK: i64 = 4;

/// A tile with more steps takes so long that the wait for its output does not count.
const SHORT_TILE_STEPS: i64 = 128;

/// An unknown number of rows is taken to be this small, as a late block costs more than an early one.
const FEW_ROWS: i64 = 96;

/// Whether an operand's buffer is too large to stay in L2 beside the packed blocks.
pub fn exceeds_l2(module: &Module, access: &Operand, target: &Target) -> bool {
    let ty = module.ty(access.value);
    if !ty.is_memref() {
        return false;
    }
    // A dynamic view is no larger than a static buffer behind it.
    let most = module.ty(root_of(module, access.value)).element_count().unwrap_or(i64::MAX);
    let elements = ty.shape().iter().map(|&size| estimate(size)).fold(1, i64::saturating_mul);
    let elements = elements.min(most);
    elements > (target.l2_bytes / module.scalar(access.value).bytes()) as i64
}

/// How far a `copy` looks ahead: along its innermost loop that is long enough, if it has one.
pub fn read_ahead(module: &Module, copy: &Nest, tiling: &Tiling) -> Option<ReadAhead> {
    let input = copy.main.inputs.first()?;
    let line = CACHE_LINE / module.scalar(input.value).bytes() as i64;
    let mut lines: i64 = 1;
    for strip in &tiling.strips {
        lines *= div_ceil(strip.width * stride(module, &copy.main, strip.dim).clamp(1, line), line);
    }
    if tiling.strips.is_empty() || lines > LINES_AHEAD {
        return None;
    }
    for &dim in tiling.order.iter().rev() {
        let width = tiling.width(dim);
        let inside = lines;
        let extent = module.known(copy.extents[dim]).filter(|&extent| extent > 0);
        let is_open = extent.is_none() && dim == tiling.order[0];
        lines =
            lines.saturating_mul(extent.map_or(STEPS_OF_A_BLOCK, |steps| div_ceil(steps, width)));
        if is_open || lines >= LENGTHS_PER_LOOP * LINES_AHEAD {
            let steps = div_ceil(LINES_AHEAD, inside) * width;
            return Some(ReadAhead::of(copy, dim, steps, |operand| operand.element.is_some()));
        }
    }
    None
}

/// Nothing brings constant panels into the cache, as packing does for others. So while the tiles
/// of rows work on one block, each fetches its share of the next, at an even pace.
#[derive(Clone, Copy)]
pub struct NextBlock {
    /// The elements that all tiles of rows together fetch for one step of a panel.
    pub width: i64,
    /// The elements of a cache line, and how many lines each trip of the innermost loop asks for.
    pub line: i64,
    pub lines: i64,
}

impl Contraction {
    pub(super) fn next_block(&self, blocks: &Blocks, unroll: i64) -> Option<NextBlock> {
        let (packed, row) = self.table_row(&self.weights()?.tables[0]);
        let tiles = div_ceil(blocks.rows.fixed().unwrap_or(FEW_ROWS), self.tile_rows);
        // Where tiles skip steps, the others make up for them. A corner of the window loses most.
        let skipped = self.padding.as_ref().map_or(0.0, |it| it.skipped_share(self.tile_rows));
        let width = (row as f32 * (1.0 + 2.0 * skipped)) as i64;
        let pace = div_ceil(width, tiles);
        let line = CACHE_LINE / packed.bytes() as i64;
        let lines = div_ceil(pace * unroll, line).min(unroll);
        Some(NextBlock { width, line, lines })
    }

    /// Whether a tile asks for its lines of the output when it starts, to have them when it ends.
    pub(super) fn prefetches_output(&self, module: &Module, nest: &Nest, target: &Target) -> bool {
        let output = nest.last_output();
        self.depth_count(nest) <= SHORT_TILE_STEPS
            && exceeds_l2(module, output, target)
            && output.stride(module, self.column) == 1
    }

    /// What the epilogue reads from elsewhere that is laid out like the output.
    pub(super) fn residuals(&self, module: &Module, nest: &Nest) -> Vec<Operand> {
        let is_residual = |input: &&Operand| {
            input.accumulator.is_none()
                && !input.is_same_place(nest.last_output())
                && input.uses(self.innermost_row())
                && input.stride(module, self.column) == 1
        };
        nest.epilogue.iter().flat_map(|stage| &stage.inputs).filter(is_residual).cloned().collect()
    }
}
