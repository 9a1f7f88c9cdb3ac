//! Decides how each kernel runs, and builds nothing.
//!
//! Every heuristic of the default schedule is in this folder. They draw on the [`Target`] and on
//! how operands lie in memory, never on a table of shapes. The result is a [`Plan`], which prints:
//!
//! ```text
//! nest d0 < 1024, d1 < 1024, reduce d2 < 1024, prologue
//! contraction of rows d0, columns d1, depth d2
//!   parallel d0 by 1024, d1 by 256, threads 2
//!     buffer for the right factor, 4 x 1024 x 64
//!     pack right
//!       vector d2, panel, d1 by 64
//!     micro-kernel 6x64, fma, unroll 4
//! ```

mod bands;
mod body;
pub mod chain;
mod chunks;
pub mod contraction;
mod few_rows;
pub mod pipeline;
mod print;
mod remarks;
mod repeated;
pub mod rows;
mod size;
mod streaming;
mod threads;
pub mod tiling;

use rustc_hash::FxHashMap;
use veclift_ir::dialect::{CombiningKind, Group};
use veclift_ir::{DYNAMIC, Mixed, Module, Name, OpId, Target, Value};

use crate::Options;
use crate::analysis::ZeroBorders;
use crate::nest::Nest;
use crate::nest::Reason;
use crate::nest::overlap::MayAlias;
use crate::nest::vectorize::Tiling;
use contraction::{Contraction, MicroKernel, Packing, Side};
use repeated::Repetition;
pub use size::{Operator, Rule, Size};

/// What a decision may depend on, beside the kernel itself.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub options: &'a Options,
    pub target: &'a Target,
    pub symbols: &'a FxHashMap<Name, OpId>,
    pub zeros: &'a ZeroBorders,
}

/// How one kernel runs, or several that share their outer loops.
pub struct Plan {
    pub nests: Vec<Nest>,
    pub root: LoopPlan,
}

/// Each node narrows the loops of the nests around its body, or covers what is left of them.
pub enum LoopPlan {
    Sequence(Vec<LoopPlan>),
    /// The blocks of a grid, on any threads.
    Parallel {
        grid: Grid,
        /// Each task has its own.
        temporaries: Vec<Temporary>,
        body: Box<LoopPlan>,
    },
    /// The blocks of one axis, in order.
    Block {
        split: Split,
        /// Whether an axis without steps has one block all the same.
        runs_if_empty: bool,
        temporaries: Vec<Temporary>,
        body: Box<LoopPlan>,
    },
    /// The equal blocks of one axis, from the last to the first whenever `counter` is odd.
    Alternating {
        split: Split,
        counter: Value,
        body: Box<LoopPlan>,
    },
    /// One nest or one stage by itself, with only some of its loops, which are numbered anew.
    Select {
        part: Part,
        loops: Vec<usize>,
        body: Box<LoopPlan>,
    },
    /// Blocks of a reduction loop, after each of which long sums are carried into their totals.
    Compensated {
        split: Split,
        long: Threshold,
        totals: Tiling,
        body: Box<LoopPlan>,
    },
    /// Blocks of a reduction loop that are reduced apart, on any threads, and then combined.
    Chunks {
        grid: Grid,
        most: i64,
        kinds: Vec<CombiningKind>,
        body: Box<LoopPlan>,
    },
    /// Gives the loops and the operands the roles that the packing and the micro-kernel go by.
    Contraction {
        contraction: Box<Contraction>,
        body: Box<LoopPlan>,
    },
    /// A sequence whose first step packs the right factor, for this block of a chain's rows and for
    /// those that follow it in its batch.
    Reuse {
        kept: chain::Kept,
        steps: Vec<LoopPlan>,
    },
    /// Copies the block of one factor into its temporary.
    Pack(Packing),
    MicroKernel(MicroKernel),
    Vector(Tiling),
    /// Other tiles if a dynamic extent is between 1 and `most`, and else the body.
    Tiny {
        extent: Size,
        most: i64,
        tiling: Tiling,
        body: Box<LoopPlan>,
    },
    /// The plain loops of an op, in their written order.
    Scalar {
        op: OpId,
        reason: Reason,
    },
    /// The body if no pair of buffers overlaps at run time, and else the plain loops of `op`.
    Disjoint {
        pairs: MayAlias,
        op: OpId,
        body: Box<LoopPlan>,
    },
}

/// Loops that are counted as one, outermost first.
pub type Axis = Group;

/// An axis in blocks of `size` steps. The last may be shorter.
#[derive(Clone)]
pub struct Split {
    pub axis: Axis,
    pub size: Size,
}

pub struct Grid {
    pub splits: Vec<Split>,
    /// How many tasks share the blocks. By default each block is a task.
    pub tasks: Option<Size>,
}

/// A sum is long if it has more terms than the limit.
#[derive(Clone)]
pub struct Threshold {
    pub terms: Size,
    pub limit: i64,
}

/// A buffer that holds one block.
pub enum Temporary {
    /// Stands for `whole`, with only so many rows along some of its dimensions.
    Shrunk { whole: Value, rows: Vec<(usize, Size)> },
    /// A factor, in the order in which the micro-kernel reads it.
    Packed { side: Side, sizes: Vec<Size> },
    /// A contraction's sums between two blocks of its depth, as rows of one tile's width. Long
    /// sums get as many rows again, for their totals.
    PartialSums { rows: Size },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Nest(usize),
    /// These are stages of the only nest.
    Prologue(usize),
    Main,
    Epilogue,
}

impl Plan {
    /// The plan of one kernel. Its points may be reordered unless buffers in `may_alias` overlap.
    pub fn kernel(
        module: &Module,
        nest: Nest,
        may_alias: &MayAlias,
        op: OpId,
        context: Context,
    ) -> Self {
        let repetition = Repetition::of(module, &nest, op, context.target);
        let eager = repetition.map(|_| threads::with_small_tasks(context.target));
        let context = Context { target: eager.as_ref().unwrap_or(context.target), ..context };
        let choice = tiling::choose(module, &nest, context);
        let choice = few_rows::improve(module, &nest, choice, context);
        let mut root = contraction::plan(module, &nest, context, choice.cycles_as_contraction())
            .map(|plan| tiling::tiny::with_tiny_products(module, &nest, plan, context))
            .or_else(|| chunks::plan(module, &nest, &choice, context))
            .unwrap_or_else(|| streaming::plan(module, &nest, choice, repetition, context));
        if !may_alias.is_empty() {
            root = LoopPlan::Disjoint { pairs: may_alias.clone(), op, body: root.into() };
        }
        Self { nests: vec![nest], root }
    }

    pub fn scalar(nest: Nest, op: OpId, reason: Reason) -> Self {
        Self { nests: vec![nest], root: LoopPlan::Scalar { op, reason } }
    }
}

impl LoopPlan {
    fn block(split: Split, body: Self) -> Self {
        Self::Block { split, runs_if_empty: false, temporaries: Vec::new(), body: body.into() }
    }

    pub fn children(&self) -> &[Self] {
        match self {
            Self::Sequence(steps) | Self::Reuse { steps, .. } => steps,
            Self::Parallel { body, .. }
            | Self::Block { body, .. }
            | Self::Alternating { body, .. }
            | Self::Select { body, .. }
            | Self::Compensated { body, .. }
            | Self::Chunks { body, .. }
            | Self::Contraction { body, .. }
            | Self::Tiny { body, .. }
            | Self::Disjoint { body, .. } => std::slice::from_ref(body),
            Self::Pack(_) | Self::MicroKernel(_) | Self::Vector(_) | Self::Scalar { .. } => &[],
        }
    }

    /// The sizes that this node itself states.
    pub fn sizes(&self) -> Vec<&Size> {
        match self {
            Self::Parallel { grid, temporaries, .. } => {
                grid.sizes().chain(temporaries.iter().flat_map(Temporary::sizes)).collect()
            }
            Self::Block { split, temporaries, .. } => {
                temporaries.iter().flat_map(Temporary::sizes).chain([&split.size]).collect()
            }
            Self::Compensated { split, long, .. } => vec![&split.size, &long.terms],
            Self::Reuse { kept, .. } => kept.sizes().collect(),
            Self::Alternating { split, .. } => vec![&split.size],
            Self::Tiny { extent, .. } => vec![extent],
            Self::Chunks { grid, .. } => grid.sizes().collect(),
            Self::Contraction { contraction, .. } => {
                let terms = contraction.long.iter().map(|long| &long.terms);
                terms.chain([&contraction.panels, &contraction.partial_rows]).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl Split {
    fn of_loop(dim: usize, size: impl Into<Size>) -> Self {
        Self { axis: Axis::from_slice(&[dim]), size: size.into() }
    }
}

impl Grid {
    fn sizes(&self) -> impl Iterator<Item = &Size> {
        self.splits.iter().map(|split| &split.size).chain(&self.tasks)
    }
}

impl Threshold {
    /// None if the nest has no sum of floats that may be long.
    fn of(module: &Module, nest: &Nest, limit: i64) -> Option<Self> {
        let terms = Size::points(module, nest, nest.reduction_loops());
        let is_short = terms.fixed().is_some_and(|terms| terms <= limit)
            || nest.has_at_most(module, nest.reduction_loops(), limit);
        (!is_short && !nest.float_sums(module).is_empty()).then_some(Self { terms, limit })
    }
}

impl Temporary {
    fn sizes(&self) -> Vec<&Size> {
        match self {
            Self::Packed { sizes, .. } => sizes.iter().collect(),
            Self::Shrunk { rows, .. } => rows.iter().map(|(_, size)| size).collect(),
            Self::PartialSums { rows } => vec![rows],
        }
    }
}

impl Part {
    /// Which of the nests this is a part of.
    pub fn nest(self) -> usize {
        if let Self::Nest(index) = self { index } else { 0 }
    }

    pub fn of(self, mut nest: Nest) -> Nest {
        let stage = match self {
            Self::Nest(_) => return nest,
            Self::Prologue(index) => nest.prologues.swap_remove(index),
            Self::Main => nest.main,
            Self::Epilogue => nest.epilogue.expect("a stage after the main one"),
        };
        Nest::around(nest.extents, stage, nest.may_reassociate)
    }
}

/// The extent that a nest is planned with where it differs from one block to the next.
const VARYING: Mixed = Mixed::Static(DYNAMIC);

/// The extent of each block of an axis, for planning what happens in it.
fn block_extent(whole: &Size, size: &Size) -> Mixed {
    match (whole.fixed(), size.fixed()) {
        (_, Some(1)) => 1.into(),
        (Some(whole), Some(size)) if whole <= size => whole.into(),
        (Some(whole), Some(size)) if whole % size == 0 => size.into(),
        _ => VARYING,
    }
}
