//! Contractions: matrix products in any order of dimensions, and convolutions.
//!
//! ```text
//! parallel over batches, blocks of rows and blocks of columns
//!   block the depth
//!     pack the right factor into panels        they stay in L2; or into a slab
//!     block the rows, and pack the left factor, if it cannot be read in place
//!       micro-kernel: for each tile of rows    they stay in L1
//!         for each panel
//!           for each step of the depth: sums += left * right, in registers
//! ```
//!
//! Each row of a tile has its own address, so a convolution can read its image in place, and a tile
//! past the last row repeats that row instead of needing code of its own.

mod blocks;
mod dots;
pub mod factors;
mod layout;
mod mask;
mod micro_kernel;
pub mod pack;
mod padding;
mod prefetch;
mod roles;
pub mod slab;
mod weights;

use veclift_ir::{Module, Scalar};

use super::{Axis, Context, Grid, LoopPlan, Size, Split, Temporary, Threshold, block_extent};
use crate::nest::vectorize::CACHE_LINE;
use crate::nest::{Nest, Stage};
use blocks::Blocks;
pub use dots::{Direct, Dots};
pub use layout::Transposition;
pub use mask::Mask;
pub use micro_kernel::{Heights, MicroKernel};
pub use pack::Packing;
pub use padding::Padding;
pub use prefetch::{NextBlock, exceeds_l2};
pub use slab::Slab;
pub use weights::{Table, Weights};

/// This many tiles of the left factor are packed at once, so that whole cache lines are read
/// where it lies along the rows.
const TILES_PACKED_TOGETHER: i64 = 8;

/// A sum of up to this many products goes without compensation, to keep the micro-kernel's speed.
const SHORT_DEPTH: i64 = 4096;

/// `out[batch, rows, column] += left[batch, rows, depth] * right[batch, depth, column]`, with
/// lanes along the column and the left factor broadcast.
#[derive(Clone)]
pub struct Contraction {
    pub left: Stage,
    pub right: Stage,
    pub batch: Vec<usize>,
    /// Counting these loops as one keeps tiles full, however short each is.
    pub rows: Axis,
    pub column: usize,
    /// Outer reduction loops, each step of which is a block of the depth by itself.
    pub sweeps: Vec<usize>,
    pub depth: Vec<usize>,
    /// The type of the sums.
    pub scalar: Scalar,
    pub instruction: Instruction,
    pub tile_rows: i64,
    pub tile_columns: i64,
    pub packs_left: bool,
    /// How many steps of the depth one load of a row takes, in words for narrow integers.
    pub left_lanes: i64,
    pub right_source: RightSource,
    /// The zeros around the left factor, if tiles skip them. The rows then have an order of their own.
    pub padding: Option<Padding>,
    /// How many tiles wide a block of columns is.
    pub panels: Size,
    /// The rows of the buffer for partial sums that each layer of a slab has.
    pub partial_rows: Size,
    pub long: Option<Threshold>,
}

/// How the micro-kernel multiplies and adds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Instruction {
    MultiplyThenAdd,
    Fma,
    /// The factors are narrow integers, and a word holds several steps of the depth.
    Dot(Dots),
}

#[derive(Clone)]
pub enum RightSource {
    InPlace,
    /// Copied block by block into panels of one tile's width.
    Packed,
    /// Copied block by block over several loops.
    Slab(Slab),
    /// Packed once, by the compiler. If they are narrow, the micro-kernel widens them.
    Constant(Weights),
    /// The same, but widened block by block into panels.
    Widened(Weights),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Left,
    Right,
}

pub fn is_contraction(module: &Module, nest: &Nest) -> bool {
    factors::factors(module, nest).is_some()
}

/// The plan, if the nest is a contraction and that beats `rival_cycles` for a point.
pub fn plan(module: &Module, nest: &Nest, context: Context, rival_cycles: f32) -> Option<LoopPlan> {
    if !context.options.vectorize {
        return None;
    }
    let (mut contraction, cycles) = roles::choose(module, nest, context)?;
    if cycles >= rival_cycles {
        return None;
    }
    let flat = contraction.slab().map(|slab| slab.flattened(nest));
    let nest = flat.as_ref().unwrap_or(nest);
    let blocks = Blocks::choose(module, nest, &contraction, cycles, context.target);
    let line = contraction.line();
    if let RightSource::Slab(slab) = &mut contraction.right_source {
        slab.fit(&Size::extent(module, nest, contraction.column), &blocks.columns, line);
    }
    contraction.panels = blocks.columns.div_ceil(contraction.tile_columns).named("panels");
    contraction.partial_rows = &(&blocks.rows + contraction.tile_rows) * &contraction.panels;
    contraction.long = Threshold::of(module, nest, SHORT_DEPTH);

    let mut splits = Vec::new();
    for &dim in &contraction.batch {
        let size = if contraction.layers() == Some(dim) { &blocks.layers } else { &Size::ONE };
        splits.push(Split::of_loop(dim, size));
    }
    splits.push(Split { axis: contraction.rows.clone(), size: blocks.rows.clone() });
    splits.push(Split::of_loop(contraction.column, &blocks.columns));
    let tasks = LoopPlan::Parallel {
        grid: Grid { splits, tasks: Some(blocks.tasks.clone()) },
        temporaries: contraction.temporaries(&blocks),
        body: contraction.task(module, nest, &blocks, context).into(),
    };
    Some(LoopPlan::Contraction { contraction: contraction.into(), body: tasks.into() })
}

impl Contraction {
    /// The type of the factors as the micro-kernel reads them.
    pub fn packed_scalar(&self) -> Scalar {
        self.dots().map_or(self.scalar, |dots| dots.kind.part())
    }

    /// The type of a packed constant, and the length of its rows. Dot products read words, but bytes
    /// that they take only as `i16`s stay bytes.
    pub fn table_row(&self, table: &Table) -> (Scalar, i64) {
        match (self.steps_per_word(), table.elements.scalar()) {
            (1, stored) => (stored, self.tile_columns),
            (2, stored) if stored.bytes() == 1 => (Scalar::I8, 2 * self.tile_columns),
            _ => (Scalar::I32, self.tile_columns),
        }
    }

    pub fn dots(&self) -> Option<Dots> {
        if let Instruction::Dot(dots) = self.instruction { Some(dots) } else { None }
    }

    /// How many steps of the innermost loop of the depth one instruction takes.
    pub fn steps_per_word(&self) -> i64 {
        self.dots().map_or(1, |dots| dots.kind.parts())
    }

    /// How many packed elements fill a cache line.
    fn line(&self) -> i64 {
        CACHE_LINE / self.packed_scalar().bytes() as i64
    }

    pub fn slab(&self) -> Option<&Slab> {
        if let RightSource::Slab(slab) = &self.right_source { Some(slab) } else { None }
    }

    /// The batch loop of which several steps are packed together.
    pub fn layers(&self) -> Option<usize> {
        self.slab()?.layers
    }

    /// Whether the rows come from several loops, and yet each tile has its own from only one.
    pub fn has_aligned_tiles(&self, nest: &Nest) -> bool {
        self.aligns_tiles(nest, self.tile_rows)
    }

    fn aligns_tiles(&self, nest: &Nest, height: i64) -> bool {
        let extent = nest.extents[self.innermost_row()].in_type();
        self.rows.len() > 1 && self.padding.is_none() && extent > 0 && extent % height == 0
    }

    pub fn innermost_row(&self) -> usize {
        self.rows[self.rows.len() - 1]
    }

    /// The rows of the buffer for the left factor.
    pub fn packed_rows(&self) -> i64 {
        TILES_PACKED_TOGETHER * self.tile_rows
    }

    fn task(&self, module: &Module, nest: &Nest, blocks: &Blocks, context: Context) -> LoopPlan {
        // The nest as the micro-kernel sees it, but for its rows.
        let mut block = nest.clone();
        for &dim in self.batch.iter().chain(&self.sweeps).chain(&self.rows) {
            block.extents[dim] = 1.into();
        }
        for (dim, size) in [(self.depth[0], &blocks.depth), (self.column, &blocks.columns)] {
            block.extents[dim] = block_extent(&Size::extent(module, nest, dim), size);
        }
        let all_rows = Size::points(module, nest, self.rows.iter().copied());
        let mut rows = block_extent(&all_rows, &blocks.rows).in_type();
        if self.packs_left && rows > 0 {
            rows = block_extent(&rows.into(), &self.packed_rows().into()).in_type();
        }

        let is_aligned = self.has_aligned_tiles(nest);
        let kernel =
            MicroKernel::choose(module, &block, self, rows, is_aligned, blocks, context.target);
        let mut plan = if self.packs_left {
            let packing = pack::left(module, &block, self, rows, &kernel, blocks, context);
            let split = Split { axis: self.rows.clone(), size: self.packed_rows().into() };
            LoopPlan::block(split, LoopPlan::Sequence(vec![packing, LoopPlan::MicroKernel(kernel)]))
        } else {
            LoopPlan::MicroKernel(kernel)
        };
        if matches!(self.right_source, RightSource::Packed) {
            let packing = pack::right(module, nest, &block, self, blocks, context);
            plan = LoopPlan::Sequence(vec![packing, plan]);
        }
        if matches!(self.right_source, RightSource::Widened(_)) {
            plan = LoopPlan::Sequence(vec![LoopPlan::Pack(Packing::Widening), plan]);
        }
        if let Some(slab) = self.slab() {
            if let Some(dim) = slab.layers {
                plan = LoopPlan::block(Split::of_loop(dim, 1), plan);
            }
            let packing = pack::slab(module, nest, &block, self, slab, blocks, context);
            plan = LoopPlan::Sequence(vec![packing, plan]);
        }
        if blocks.is_deep {
            // An empty depth still starts and finishes the sums.
            let split = Split::of_loop(self.depth[0], &blocks.depth);
            plan = LoopPlan::Block {
                split,
                runs_if_empty: true,
                temporaries: Vec::new(),
                body: plan.into(),
            };
        }
        for &dim in self.sweeps.iter().rev() {
            plan = LoopPlan::block(Split::of_loop(dim, 1), plan);
        }
        plan
    }

    fn temporaries(&self, blocks: &Blocks) -> Vec<Temporary> {
        let mut temporaries = Vec::new();
        if self.packs_left {
            temporaries.push(Temporary::Packed {
                side: Side::Left,
                sizes: self.packed_sizes(Side::Left, blocks),
            });
        }
        if !matches!(self.right_source, RightSource::InPlace | RightSource::Constant(_)) {
            temporaries.push(Temporary::Packed {
                side: Side::Right,
                sizes: self.packed_sizes(Side::Right, blocks),
            });
        }
        if blocks.is_deep {
            temporaries.push(Temporary::PartialSums { rows: &self.partial_rows * &blocks.layers });
        }
        temporaries
    }

    /// `[row, depth..]` on the left, and `[panel, depth.., tile_columns]` or a slab on the right.
    fn packed_sizes(&self, side: Side, blocks: &Blocks) -> Vec<Size> {
        let depth = &blocks.packed_depth[..];
        match (side, self.slab()) {
            (Side::Left, _) => [&[self.packed_rows().into()], depth].concat(),
            (Side::Right, Some(slab)) => {
                let layers = slab.layers.map(|_| blocks.layers.clone());
                let width = slab.width(&(&self.panels * self.tile_columns), self.line());
                [layers.as_slice(), depth, &[width]].concat()
            }
            (Side::Right, None) => {
                [std::slice::from_ref(&self.panels), depth, &[self.tile_columns.into()]].concat()
            }
        }
    }
}
