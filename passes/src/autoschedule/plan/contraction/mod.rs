//! Contractions: matrix products in any order of dimensions, and convolutions.
//!
//! ```text
//! parallel over batches, blocks of rows and blocks of columns
//!   block the depth
//!     pack the right factor into panels        they stay in L2
//!     block the rows, and pack the left factor, if it cannot be read in place
//!       micro-kernel: for each tile of rows    they stay in L1
//!         for each panel
//!           for each step of the depth: sums += left * right, in registers
//! ```
//!
//! Each row of a tile has its own address, so a convolution reads its image in place, and a tile
//! past the last row repeats that row instead of needing code of its own.

mod blocks;
mod dots;
pub mod factors;
mod micro_kernel;
pub mod pack;
mod roles;
mod weights;

use veclift_ir::{Module, Scalar};

use super::{Axis, Context, Grid, LoopPlan, Size, Split, Temporary, Threshold, block_extent};
use crate::nest::{Nest, Stage};
use blocks::Blocks;
pub use dots::Dots;
pub use micro_kernel::{Heights, MicroKernel};
pub use pack::Packing;
pub use weights::Weights;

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
    pub right_source: RightSource,
    /// How many tiles wide a block of columns is.
    pub panels: Size,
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
    /// Packed once, by the compiler.
    Constant(Weights),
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
    let blocks = Blocks::choose(module, nest, &contraction, cycles, context.target);
    contraction.panels = blocks.columns.div_ceil(contraction.tile_columns).named("panels");
    contraction.long = Threshold::of(module, nest, SHORT_DEPTH);

    let mut splits: Vec<_> = contraction.batch.iter().map(|&dim| Split::of_loop(dim, 1)).collect();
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

    pub fn dots(&self) -> Option<Dots> {
        if let Instruction::Dot(dots) = self.instruction { Some(dots) } else { None }
    }

    /// How many steps of the innermost loop of the depth one instruction takes.
    pub fn steps_per_word(&self) -> i64 {
        self.dots().map_or(1, |dots| dots.kind.parts())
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

        let kernel = MicroKernel::choose(module, &block, self, rows, blocks);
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
        if matches!(self.right_source, RightSource::Packed) {
            temporaries.push(Temporary::Packed {
                side: Side::Right,
                sizes: self.packed_sizes(Side::Right, blocks),
            });
        }
        if blocks.is_deep {
            let rows = &(&blocks.rows + self.tile_rows) * &self.panels;
            temporaries.push(Temporary::PartialSums { rows });
        }
        temporaries
    }

    /// `[row, depth..]` on the left, and `[panel, depth.., tile_columns]` on the right.
    fn packed_sizes(&self, side: Side, blocks: &Blocks) -> Vec<Size> {
        let depth = &blocks.packed_depth[..];
        match side {
            Side::Left => [&[self.packed_rows().into()], depth].concat(),
            Side::Right => {
                [std::slice::from_ref(&self.panels), depth, &[self.tile_columns.into()]].concat()
            }
        }
    }
}
