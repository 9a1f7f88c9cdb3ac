//! Fuses the stages of a stencil pipeline, with their padding, on blocks of rows that overlap.
//!
//! The last kernel's leading loops are cut into blocks. For each block, every earlier kernel computes
//! just the rows that later ones read, into a buffer that stays in the cache. Rows that two blocks
//! need are computed twice, so blocks are independent, and the same for any number of threads.
//!
//! ```text
//! p[1..n + 1] = x;  p[0] = p[n + 1] = 0;  y[i] = p[i] + p[i + 1] + p[i + 2]
//!   =>
//! for s in 0..n by 32:
//!   whatever of the three writes to p falls in s..s + 34, into a buffer of 34 rows
//!   y[s..s + 32]
//! ```
//!
//! Each kernel's part of a block is then a nest with a plan of its own. A kernel with
//! [edges](crate::nest::edges) is a pipeline by itself, so that they run while their rows are near.
//! Contractions join only as the [`layers`] of a network, whose blocks repeat no work.

mod blocks;
mod borders;
mod buffers;
mod bypass;
mod layers;
mod windows;

use veclift_ir::{Module, Remark, Value, Values};

use super::{Context, Grid, LoopPlan, Plan, Size, Split, Temporary, contraction, rows};
use crate::analysis::{Aliases, root_of};
use crate::autoschedule::kernels::Kernel;
use crate::nest::{Nest, Operand};
use borders::is_fill;
use buffers::Buffers;
pub use bypass::{Bypass, Cut};
pub use layers::slides_over_pixels;
use windows::Place;
pub use windows::{Level, Window};

/// Keeps the search linear. A padded stage is six kernels.
const MOST_KERNELS: usize = 48;

/// How many lengths are tried from one kernel, the longest first.
const MOST_TRIES: usize = 6;

/// The most taps of a window whose edges are better off without lanes.
const SHORT_WINDOW: i64 = 64;

pub struct Pipeline<'a> {
    pub kernels: &'a [Kernel],
    /// Those of the kernels, with each temporary itself in the place of its views.
    pub nests: Vec<Nest>,
    pub temporaries: Values,
    /// One for each loop that is cut, outermost first.
    pub levels: Vec<Level>,
    /// Whether a block takes the rows that it shares from the one before it, in the last level.
    pub rolls: bool,
    /// For each kernel, whether it runs just once for each buffer, ahead of the blocks.
    pub is_constant: Vec<bool>,
    /// For each kernel, how it is split around the source of a pad.
    pub bypasses: Vec<Option<Bypass>>,
    /// The blocks of the last nest and their buffers, around an empty body.
    pub blocks: Plan,
}

/// How the last kernel is cut.
pub struct Blocks {
    levels: Vec<Level>,
    /// One for each level.
    splits: Vec<Split>,
    rolls: bool,
}

impl<'a> Pipeline<'a> {
    /// The longest worthwhile pipeline at the start of `kernels`.
    pub fn starting(
        module: &Module,
        aliases: &mut Aliases,
        kernels: &'a [Kernel],
        context: Context,
    ) -> Option<Self> {
        if context.options.fuse
            && let Some((buffers, blocks)) = layers::plan(module, aliases, kernels, context.target)
        {
            return Some(Self::new(
                module,
                &kernels[..buffers.nests.len()],
                buffers,
                blocks,
                context,
            ));
        }
        let can_join = |kernel: &&Kernel| {
            kernel.is_reorderable() && !contraction::is_contraction(module, &kernel.nest)
        };
        let near = &kernels[..kernels.len().min(MOST_KERNELS)];
        if context.options.fuse && near.len() > 1 && near.iter().any(|k| may_be_stencil(module, k))
        {
            let joining = near.iter().take_while(can_join).count();
            let lengths = buffers::closed_lengths(module, &kernels[..joining]);
            for length in lengths.into_iter().rev().take(MOST_TRIES) {
                if let Some(fused) = Self::fused(module, aliases, &kernels[..length], context) {
                    return Some(fused);
                }
            }
        }
        let alone = &kernels[..1];
        alone[0].edges.as_ref()?;
        let nests = vec![alone[0].nest.clone()];
        let buffers = Buffers { nests, temporaries: Values::new(), results: Values::new() };
        Some(Self::of_stencils(module, alone, buffers, context))
    }

    fn fused(
        module: &Module,
        aliases: &mut Aliases,
        kernels: &'a [Kernel],
        context: Context,
    ) -> Option<Self> {
        let buffers = Buffers::of(module, aliases, kernels)?;
        // Kernels that merely hand on whole rows need no overlap, and are a group of rows.
        let is_stencil = |kernel: &Kernel| {
            let is_shared = |value| buffers.temporaries.contains(&root_of(module, value));
            let mut operands = kernel.nest.operands();
            kernel.edges.is_some()
                || operands.any(|a| is_shared(a.value) && buffers::is_window(module, a))
        };
        if !kernels.iter().any(is_stencil) {
            return None;
        }
        let pipeline = Self::of_stencils(module, kernels, buffers, context);
        (!pipeline.levels.is_empty()).then_some(pipeline)
    }

    fn of_stencils(
        module: &Module,
        kernels: &'a [Kernel],
        buffers: Buffers,
        context: Context,
    ) -> Self {
        let last = &buffers.nests[kernels.len() - 1];
        let bypasses = bypass::plan(module, kernels, &buffers);
        let interiors = buffers.nests.iter().zip(&bypasses).filter_map(|(nest, bypass)| {
            bypass.as_ref().map_or(Some(nest), |bypass| bypass.interior.as_ref())
        });
        // The borders of a pad are next to nothing.
        let bytes = blocks::total_bytes(module, interiors.filter(|nest| !is_fill(module, nest)));
        let mut levels = windows::levels(module, kernels, &buffers);
        let splits = blocks::splits(module, last, &levels, bytes, context.target);
        levels.truncate(splits.len());
        let blocks = Blocks { levels, splits, rolls: false };
        Self { bypasses, ..Self::new(module, kernels, buffers, blocks, context) }
    }

    fn new(
        module: &Module,
        kernels: &'a [Kernel],
        buffers: Buffers,
        blocks: Blocks,
        context: Context,
    ) -> Self {
        let Blocks { levels, splits, rolls } = blocks;
        let last = &buffers.nests[kernels.len() - 1];
        let shrunk = |(index, &whole): (usize, &Value)| {
            let rows = |(level, split): (&Level, &Split)| {
                let (position, reach) = level.rows[index];
                let extent = Size::extent(module, last, level.dim).at_least(1);
                let height = if split.size == Size::ONE { Size::ONE } else { extent };
                (position, &(&height.at_most(&split.size) * reach.step) + reach.overlap())
            };
            let mut rows: Vec<_> = levels.iter().zip(&splits).map(rows).collect();
            let is_uncut = |wide: &(usize, Size)| rolls && rows.iter().all(|it| it.0 != wide.0);
            rows.extend(layers::aligned_channels(module, whole).filter(is_uncut));
            Temporary::Shrunk { whole, rows }
        };
        let temporaries = buffers.temporaries.iter().enumerate().map(shrunk).collect();
        let root = if splits.is_empty() {
            LoopPlan::Sequence(Vec::new())
        } else {
            let tasks = Some(rows::task_count(module, &buffers.nests, context));
            let body = LoopPlan::Sequence(Vec::new()).into();
            LoopPlan::Parallel { grid: Grid { splits, tasks }, temporaries, body }
        };
        let blocks = Plan { nests: vec![last.clone()], root };
        let is_constant = |index| borders::is_constant(module, &buffers, &levels, index);
        let is_constant = (0..kernels.len()).map(is_constant).collect();
        let Buffers { nests, temporaries, .. } = buffers;
        let bypasses = kernels.iter().map(|_| None).collect();
        Self { kernels, nests, temporaries, levels, rolls, is_constant, bypasses, blocks }
    }

    pub fn remarks(&self) -> Vec<Remark> {
        let span = self.blocks.nests[0].main.span;
        let mut remarks = Vec::new();
        if self.kernels.len() > 1 {
            let count = self.kernels.len();
            let blocks = match self.levels.last().map(|level| level.place) {
                Some(Place::Last) => "blocks of channels",
                _ if self.rolls => "rolling blocks of rows",
                _ => "overlapping blocks of rows",
            };
            let message = format!("fused {count} kernels, which run on {blocks}");
            let mut remark = Remark::applied("fuse", span, message);
            for nest in &self.nests[..count - 1] {
                remark = remark.note(nest.main.span, "fused with it");
            }
            remarks.push(remark);
        }
        if !self.levels.is_empty() {
            remarks.push(Remark::applied("plan", span, self.blocks.to_string()));
        }
        for (nest, bypass) in self.nests.iter().zip(&self.bypasses) {
            if bypass.as_ref().is_some_and(|bypass| bypass.interior.is_none()) {
                let message = "copies only a frame: inside it, the source is read in place";
                remarks.push(Remark::applied("fuse", nest.main.span, message));
            }
        }
        for kernel in self.kernels {
            let Some(edges) = &kernel.edges else { continue };
            for &dim in &edges.split {
                let widths = edges.fixed_widths(dim);
                let [start, end] = widths.map(|w| w.map_or("few".into(), |w| w.to_string()));
                let message = format!(
                    "split the edges off d{dim}: its first {start} and last {end} steps run one at a time"
                );
                remarks.push(Remark::applied("vectorize", kernel.nest.main.span, message));
            }
        }
        remarks
    }
}

/// Whether a piece is a column: an edge or a border that runs across the rows of its output. It has
/// few points, and no neighbours to fill lanes with.
pub fn is_column(module: &Module, piece: &Nest) -> bool {
    let last = piece.epilogue.as_ref().unwrap_or(&piece.main);
    let is_dense = |dim| last.outputs.iter().any(|output| output.stride(module, dim) == 1);
    let is_strided = |output: &Operand| {
        module.ty(output.value).strided().is_some_and(|ty| ty.strides.last() != Some(&1))
    };
    !piece.loops().any(is_dense)
        && !last.outputs.iter().any(is_strided)
        && piece.points(piece.reduction_loops()) <= SHORT_WINDOW
}

/// Whether a kernel has edges, or a window of what may be a temporary.
fn may_be_stencil(module: &Module, kernel: &Kernel) -> bool {
    let is_shifted = |operand: &Operand| {
        buffers::is_window(module, operand)
            && buffers::is_fresh(module, root_of(module, operand.value), kernel)
    };
    kernel.edges.is_some() || kernel.nest.operands().any(is_shifted)
}
