//! The register tile of a contraction, and the shape of the code around it.

use veclift_ir::{Module, Target};

use super::blocks::Blocks;
use super::factors::plain_operand;
use super::{Contraction, Instruction, Mask, NextBlock};
use crate::autoschedule::plan::tiling::{UNROLLED_STEPS, instructions};
use crate::nest::{Motion, Nest, Operand, Stage, estimate};
use crate::numbers::div_ceil;

/// Each row of a tile may need a general register for its address.
const MOST_ROWS: i64 = 8;
const MOST_REGISTERS_ACROSS: i64 = 8;

/// A longer prologue or epilogue runs in a loop over the rows, to keep the code small.
const STRAIGHT_INSTRUCTIONS: i64 = 6;

/// How many steps the innermost loop takes at a time. A dynamic one needs code for its rest too.
pub const STATIC_UNROLL: i64 = 4;
const DYNAMIC_UNROLL: i64 = 2;

/// Lower tiles are worth a second copy of the code if they save one in this many rows.
const ROWS_PER_SAVED_ROW: i64 = 64;

/// A narrower last panel of weights is a second copy of the code, and leaves threads with unequal
/// shares. A tile that needs one has to be better by this factor. Tuned.
const RAGGED_PANEL: f32 = 1.015;

pub struct MicroKernel {
    pub heights: Heights,
    pub unroll: i64,
    /// Inner depth loops with at most this many steps in all are unrolled whole.
    pub straight_steps: i64,
    /// Whether a full tile's first sums are computed at once, and not row by row.
    pub starts_whole: bool,
    /// Likewise for what is done with its last sums.
    pub finishes_whole: bool,
    /// Likewise for the carries of a long sum, which constant weights make certain.
    pub carries_whole: bool,
    /// How the tiles fetch the next block of constant panels.
    pub prefetch: Option<NextBlock>,
    /// Whether they fetch their own part of the output.
    pub prefetches_output: bool,
    /// The inputs of the epilogue that they then fetch with it.
    pub residuals: Vec<Operand>,
    /// Whether the depth may turn out to be one block, although there is room for partial sums.
    pub may_be_shallow: bool,
    /// A tile takes no steps if this discards all its sums.
    pub mask: Option<Mask>,
}

/// Tiles that are one row lower cover some counts of rows exactly, so that no row is repeated.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Heights {
    Full,
    /// Full tiles cover the innermost of several loops of rows exactly.
    Aligned,
    /// Tiles are lower from this row on.
    LowerFrom(i64),
    /// As many are lower as the count of rows calls for at run time.
    Balanced,
}

impl MicroKernel {
    /// For a `block` of the nest with this many `rows`, which may be dynamic.
    pub fn choose(
        module: &Module,
        block: &Nest,
        contraction: &Contraction,
        rows: i64,
        is_aligned: bool,
        blocks: &Blocks,
        target: &Target,
    ) -> Self {
        let height = contraction.tile_rows;
        let is_constant = contraction.weights().is_some();
        let heights = if is_aligned {
            Heights::Aligned
        } else if rows >= 0 {
            let lower = lower_tiles(rows, height);
            lower.map_or(Heights::Full, |lower| Heights::LowerFrom(rows - lower * (height - 1)))
        } else if is_constant && height > 1 {
            // That doubles the code on a guess, which only a model's weights are worth.
            Heights::Balanced
        } else {
            Heights::Full
        };
        let innermost = block.extents[contraction.depth[contraction.depth.len() - 1]];
        let unroll = if innermost.in_type() >= 0 { STATIC_UNROLL } else { DYNAMIC_UNROLL };
        let unroll = unroll.max(contraction.left_lanes);
        let has_2d_transfers = (contraction.rows.len() == 1 || is_aligned)
            && block.admits_lanes(contraction.innermost_row(), [contraction.column].into_iter());
        let is_short = |stage: &Stage| is_short(module, stage);
        let depth = block.points(contraction.depth.iter().copied());
        Self {
            heights,
            unroll,
            straight_steps: UNROLLED_STEPS,
            starts_whole: has_2d_transfers && block.prologues.first().is_none_or(is_short),
            finishes_whole: has_2d_transfers && block.epilogue.as_ref().is_none_or(is_short),
            carries_whole: is_constant,
            prefetch: contraction.next_block(blocks, unroll),
            prefetches_output: !blocks.is_deep
                && contraction.prefetches_output(module, block, target),
            residuals: contraction.residuals(module, block),
            may_be_shallow: blocks.is_deep && blocks.depth.fixed().is_none(),
            mask: Mask::of(module, block, depth).filter(|_| has_2d_transfers),
        }
    }
}

/// Whether a prologue or an epilogue is worth running on a whole tile at once.
pub fn is_short(module: &Module, stage: &Stage) -> bool {
    instructions(module, stage) <= STRAIGHT_INSTRUCTIONS
}

/// A register tile, with the cycles of arithmetic that it takes for one point.
pub struct RegisterTile {
    pub rows: i64,
    pub columns: i64,
    pub cycles: f32,
}

/// Where a multiplication takes a lane, each row of a tile loads a register of steps at a time, if
/// those are neighbours. That spares most loads of the left factor.
pub fn left_lanes(module: &Module, nest: &Nest, contraction: &Contraction, target: &Target) -> i64 {
    if !target.multiplies_by_lane() || !contraction.instruction.is_single(target) {
        return 1;
    }
    let lanes = target.lanes(contraction.scalar);
    let innermost = contraction.depth[contraction.depth.len() - 1];
    let words = estimate(nest.extents[innermost]) / contraction.steps_per_word();
    let in_place = plain_operand(&contraction.left).filter(|_| contraction.dots().is_none());
    let has_neighbours = in_place.is_none_or(|operand| {
        operand.stride(module, innermost) == 1
            && matches!(operand.indexing.motion(innermost), Motion::Along { step: 1, .. })
    });
    if has_neighbours && words >= STATIC_UNROLL { lanes } else { 1 }
}

impl Instruction {
    /// Whether the target multiplies and adds in one instruction.
    fn is_single(self, target: &Target) -> bool {
        match self {
            Self::MultiplyThenAdd => false,
            Self::Fma => true,
            Self::Dot(dots) => target.has_dot(dots.kind),
        }
    }
}

/// The tile that covers the contraction's rows and columns in the fewest cycles.
pub fn choose_tile(
    nest: &Nest,
    contraction: &Contraction,
    is_constant: bool,
    target: &Target,
) -> RegisterTile {
    let lanes = target.lanes(contraction.scalar);
    let grid = TileGrid {
        rows: contraction.row_count(nest),
        registers: div_ceil(contraction.column_count(nest), lanes),
        has_static_rows: contraction.rows.iter().all(|&dim| nest.extents[dim].as_value().is_none()),
        has_static_columns: nest.extents[contraction.column].as_value().is_none(),
        left_lanes: contraction.left_lanes,
        has_dots: contraction.dots().is_some(),
        target,
    };
    // One holds the left factor, and one a product that is not fused.
    let spare = if contraction.instruction.is_single(target) { 1 } else { 2 };
    let registers = target.vector_registers() as i64 - spare;
    let mut tiles = Vec::new();
    for height in 1..=grid.rows.min(MOST_ROWS) {
        let skipped = contraction.padding.as_ref().map_or(0.0, |it| it.skipped_share(height));
        for across in 1..=grid.registers.min(MOST_REGISTERS_ACROSS) {
            let sums = height * across;
            let rows = if contraction.left_lanes > 1 { height } else { 0 };
            if sums + across + rows <= registers && sums <= target.costs.most_accumulators {
                let mut cycles = grid.cycles(height, across) * (1.0 - skipped);
                if is_constant && grid.registers % across != 0 {
                    cycles *= RAGGED_PANEL;
                }
                if contraction.rows.len() > 1 && !contraction.aligns_tiles(nest, height) {
                    let tile_rows = grid.rows as f32 * div_ceil(grid.registers, across) as f32;
                    let steps = nest.points(nest.reduction_loops()).max(1);
                    cycles += target.costs.scattered_row * tile_rows / steps as f32;
                }
                tiles.push(RegisterTile { rows: height, columns: across * lanes, cycles });
            }
        }
    }
    let best = tiles.into_iter().min_by(|a, b| a.cycles.total_cmp(&b.cycles));
    let best = best.expect("a tile of one register fits");
    let instructions_per_step = match contraction.instruction {
        Instruction::MultiplyThenAdd => 2.0,
        Instruction::Fma => 1.0,
        Instruction::Dot(dots) => {
            let steps = nest.points(contraction.depth.last().copied().into_iter());
            div_ceil(steps, dots.kind.parts()) as f32 / steps as f32
        }
    };
    let cycles = instructions_per_step * best.cycles / grid.rows as f32;
    RegisterTile { cycles: cycles / contraction.column_count(nest) as f32, ..best }
}

/// The rows and the registers of columns that tiles have to cover.
struct TileGrid<'a> {
    rows: i64,
    registers: i64,
    has_static_rows: bool,
    has_static_columns: bool,
    left_lanes: i64,
    has_dots: bool,
    target: &'a Target,
}

impl TileGrid<'_> {
    /// The cycles of one step of the depth, in all tiles.
    fn cycles(&self, height: i64, across: i64) -> f32 {
        if !self.has_static_columns {
            // On average a dynamic extent leaves half of the last panel empty.
            return (self.registers as f32 / across as f32 + 0.5)
                * self.panel_cycles(height, across);
        }
        let full = (self.registers / across) as f32 * self.panel_cycles(height, across);
        match self.registers % across {
            0 => full,
            rest => full + self.panel_cycles(height, rest),
        }
    }

    fn panel_cycles(&self, height: i64, across: i64) -> f32 {
        let lower =
            if self.has_static_rows { lower_tiles(self.rows, height).unwrap_or(0) } else { 0 };
        let full = div_ceil(self.rows, height) - lower;
        full as f32 * self.tile_cycles(height, across)
            + lower as f32 * self.tile_cycles(height - 1, across)
    }

    fn tile_cycles(&self, height: i64, across: i64) -> f32 {
        let costs = &self.target.costs;
        let products = (height * across) as f32 / costs.fmas_per_cycle;
        let left_loads = height as f32 / self.left_lanes as f32;
        let loads = (left_loads + across as f32) / costs.loads_per_cycle;
        let broadcasts = if self.has_dots { costs.dot_broadcast * height as f32 } else { 0.0 };
        products.max(loads).max(costs.fma_chain)
            + costs.broadcast_load * left_loads
            + broadcasts
            + costs.l2_load * across as f32
    }
}

/// How many tiles should be one row lower than `height`, if that is worth it.
fn lower_tiles(rows: i64, height: i64) -> Option<i64> {
    let tiles = div_ceil(rows, height);
    let lower = tiles * height - rows;
    (lower <= tiles && lower > rows / ROWS_PER_SAVED_ROW).then_some(lower)
}
