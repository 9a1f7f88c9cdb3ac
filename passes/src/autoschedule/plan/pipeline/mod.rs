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

mod borders;
mod buffers;
mod windows;

use rustc_hash::FxHashSet;
use veclift_ir::{Module, Remark, Target, Value, Values};

use super::{Context, Grid, LoopPlan, Plan, Size, Split, Temporary, contraction, rows};
use crate::analysis::{Aliases, root_of};
use crate::autoschedule::kernels::Kernel;
use crate::nest::{Nest, Operand, estimate};
use buffers::Buffers;
pub use windows::{Level, Window};

/// Keeps the search linear. A padded stage is six kernels.
const MOST_KERNELS: usize = 48;

/// The rows that a block has for each that the next one computes again: at least, and if L2 has room.
const ROWS_PER_OVERLAP: [i64; 2] = [4, 16];

/// The rows of a block are a multiple of a tile's, and its columns a multiple of a strip's.
const TILE_ROWS: i64 = 4;
const STRIP_LANES: i64 = 64;

pub struct Pipeline<'a> {
    pub kernels: &'a [Kernel],
    /// Those of the kernels, with each temporary itself in the place of its views.
    pub nests: Vec<Nest>,
    pub temporaries: Values,
    /// One for each loop that is cut, outermost first.
    pub levels: Vec<Level>,
    /// For each kernel, whether it runs just once for each buffer, ahead of the blocks.
    pub is_constant: Vec<bool>,
    /// The blocks of the last nest and their buffers, around an empty body.
    pub blocks: Plan,
}

impl<'a> Pipeline<'a> {
    /// The longest worthwhile pipeline at the start of `kernels`.
    pub fn starting(
        module: &Module,
        aliases: &mut Aliases,
        kernels: &'a [Kernel],
        context: Context,
    ) -> Option<Self> {
        let can_join = |kernel: &&Kernel| {
            kernel.is_reorderable() && !contraction::is_contraction(module, &kernel.nest)
        };
        let joining = kernels.iter().take(MOST_KERNELS).take_while(can_join).count();
        if context.options.fuse && kernels[..joining].iter().any(|k| has_window(module, k)) {
            for length in buffers::closed_lengths(module, &kernels[..joining]).into_iter().rev() {
                if let Some(fused) = Self::fused(module, aliases, &kernels[..length], context) {
                    return Some(fused);
                }
            }
        }
        let alone = &kernels[..1];
        alone[0].edges.as_ref()?;
        let nests = vec![alone[0].nest.clone()];
        let buffers = Buffers { nests, temporaries: Values::new(), results: Values::new() };
        Some(Self::new(module, alone, buffers, context))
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
        let pipeline = Self::new(module, kernels, buffers, context);
        (!pipeline.levels.is_empty()).then_some(pipeline)
    }

    fn new(module: &Module, kernels: &'a [Kernel], buffers: Buffers, context: Context) -> Self {
        let last = &buffers.nests[kernels.len() - 1];
        let bytes = total_bytes(module, &buffers.nests);
        let mut levels = windows::levels(module, kernels, &buffers);
        let splits = splits(module, last, &levels, bytes, context.target);
        levels.truncate(splits.len());

        let shrunk = |(index, &whole): (usize, &Value)| {
            let rows = |(level, split): (&Level, &Split)| {
                let (position, reach) = level.rows[index];
                let extent = Size::extent(module, last, level.dim).at_least(1);
                let height = if split.size == Size::ONE { Size::ONE } else { extent };
                (position, &(&height.at_most(&split.size) * reach.step) + reach.overlap())
            };
            Temporary::Shrunk { whole, rows: levels.iter().zip(&splits).map(rows).collect() }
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
        Self { kernels, nests, temporaries, levels, is_constant, blocks }
    }

    pub fn remarks(&self) -> Vec<Remark> {
        let span = self.blocks.nests[0].main.span;
        let mut remarks = Vec::new();
        if self.kernels.len() > 1 {
            let count = self.kernels.len();
            let message = format!("fused {count} kernels, which run on overlapping blocks of rows");
            let mut remark = Remark::applied("fuse", span, message);
            for nest in &self.nests[..count - 1] {
                remark = remark.note(nest.main.span, "fused with it");
            }
            remarks.push(remark);
        }
        if !self.levels.is_empty() {
            remarks.push(Remark::applied("plan", span, self.blocks.to_string()));
        }
        for kernel in self.kernels {
            let Some(edges) = &kernel.edges else { continue };
            for &dim in &edges.split {
                let widths = edges.fixed_widths(dim);
                let [start, end] = widths.map(|w| w.map_or("some".into(), |w| w.to_string()));
                let message = format!(
                    "split the edges off d{dim}: {start} steps at its start and {end} at its end \
                     run one at a time"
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
        && piece.points(piece.reduction_loops()) <= STRIP_LANES
}

fn has_window(module: &Module, kernel: &Kernel) -> bool {
    kernel.edges.is_some() || kernel.nest.operands().any(|a| buffers::is_window(module, a))
}

/// The blocks of as many levels as it takes for one to fit a cache. None if the whole does.
///
/// They do not depend on the threads, because the tiles in them and so the order of a sum would.
fn splits(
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
        let granule = match within.len() {
            0 => STRIP_LANES,
            1 => TILE_ROWS,
            _ => 1,
        };
        let row_bytes = last.points(within.iter().copied()).max(1).saturating_mul(point_bytes);
        let roomy = large / row_bytes.saturating_mul(outer_rows);
        let [fewest, plenty] = ROWS_PER_OVERLAP.map(|rows| rows * level.overlap);
        let least = roomy.clamp(fewest, plenty).max(granule);
        let budget = if outer_rows > 1 { large / outer_rows } else { small };
        let row = Size::points(module, last, within.iter().copied()).at_least(1);
        let fitting = &Size::from(budget / point_bytes / granule) / row;
        let mut height = (&fitting * granule).at_least(least).named("rows");
        if let (Some(most), Some(extent)) = (height.fixed(), module.known(last.extents[level.dim]))
        {
            height = even_height(extent, most).into();
        }
        splits.push(Split::of_loop(level.dim, height));

        outer_rows = outer_rows.saturating_mul(least);
        if row_bytes.saturating_mul(outer_rows) <= large {
            break;
        }
    }
    splits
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
fn total_bytes(module: &Module, nests: &[Nest]) -> i64 {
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
