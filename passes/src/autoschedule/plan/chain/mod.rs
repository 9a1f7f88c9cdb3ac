//! Fuses two contractions and the kernels between them, as in attention.
//!
//! ```text
//! parallel over batches and blocks of rows
//!   scores = queries * keys           one block of scores, which stays in the cache
//!   weights = softmax(scores)
//!   out = weights * values
//! ```
//!
//! A block has whole rows, so each kernel computes what it would by itself, also on masked rows,
//! infinities and NaN. This file decides the blocks. Inside one, each kernel is planned as if it
//! were all there is.

mod reuse;
mod trace;

use veclift_ir::{Module, Remark, Target, Value, Values};

use super::contraction::is_contraction;
use super::remarks::on_fusion;
use super::rows::{self, Group, MOST_KERNELS};
use super::{Context, Grid, LoopPlan, Plan, Size, Split, Temporary};
use crate::analysis::Aliases;
use crate::autoschedule::kernels::Kernel;
pub use reuse::Kept;
use trace::RowLoop;

/// Between mere products, this many rows for each lane repay reading the right factors again.
const ROWS_PER_LANE: i64 = 8;

/// A block is a multiple of this, which the usual heights of a tile divide.
const ROWS_TOGETHER: i64 = 24;

/// With fewer rows, a block would wait for right factors that come from beyond L2.
const LEAST_ROWS: i64 = 2 * ROWS_TOGETHER;

/// A block of scores takes this share of L2, which leaves room for both right factors.
const BLOCKS_IN_L2: i64 = 4;

/// Right factors with more numbers than this for each score are a wide layer's weights.
const WIDEST_HEAD: i64 = 512;

/// The blocks must not depend on the number of threads, so there have to be enough for several.
const LEAST_BLOCKS: i64 = 8;

/// What a block keeps in the cache would be written once and read once.
const TRIPS_SAVED: i64 = 2;

pub struct Chain<'a> {
    /// All kernels, with the loops that count their rows. Blocks cut the last of those.
    pub whole: Group<'a>,
    /// The same kernels, as they run in a block.
    pub links: Vec<Link<'a>>,
    rows: Vec<RowLoop>,
    /// The buffers that pass one block from link to link.
    temporaries: Values,
    height: Size,
}

pub enum Link<'a> {
    Kernel(&'a Kernel),
    Rows(Group<'a>),
}

impl<'a> Chain<'a> {
    /// The chain at the start of `kernels`, if there is one and it saves traffic.
    pub fn starting(
        module: &Module,
        aliases: &mut Aliases,
        kernels: &'a [Kernel],
        context: Context,
    ) -> Option<Self> {
        let first = &kernels.first()?.nest;
        if !context.options.fuse
            || rows::bytes(module, first, first.last_output(), &[])
                <= context.target.l1_bytes as i64
            || !is_contraction(module, first)
        {
            return None;
        }
        let kernels = up_to_a_contraction(module, kernels)?;
        let between = &kernels[1..kernels.len() - 1];
        let normalizes = between.iter().any(|kernel| kernel.nest.has_reduction());
        let rows = row_loops(module, aliases, kernels, normalizes)?;
        let loops_of = |index: usize| rows.iter().map(|row| row.dims[index]).collect();
        let whole = Group { kernels, row_loops: (0..kernels.len()).map(loops_of).collect() };

        let links = links(module, aliases, kernels, context);
        let mut temporaries = rows::private_buffers(module, kernels);
        temporaries.retain(|buffer| rows[0].positions.contains_key(buffer));
        for link in &links {
            if let Link::Rows(group) = link {
                let own = group.temporaries(module);
                temporaries.retain(|buffer| !own.contains(buffer));
            }
        }
        let mut chain = Self { whole, links, rows, temporaries, height: Size::ONE };
        let for_scores = chain.height_for_scores(module, context.target).filter(|_| normalizes);
        let most = match for_scores {
            Some(height) => height,
            None => chain.height_for_products(module, context.target)?.into(),
        };
        let rows = chain.row_count(module);
        let even = rows.share(&rows.blocks_of(most), ROWS_TOGETHER);
        chain.height = even.at_most(rows).at_least(1).named("height");
        Some(chain)
    }

    /// Scores may be as many as the square of the operands' sizes, so they are cut unless they are
    /// known to be few. The longer a row turns out to be, the fewer a block has.
    fn height_for_scores(&self, module: &Module, target: &Target) -> Option<Size> {
        let first = &self.whole.kernels[0].nest;
        let row_loops = &self.whole.row_loops[0];
        let row_bytes = self.row_bytes(module);
        let within = || first.parallel_loops().filter(|dim| !row_loops.contains(dim));
        let length = Size::points(module, first, within());
        let all_rows = Size::points(module, first, row_loops.iter().copied());
        let is_few = match all_rows.fixed() {
            Some(rows) => rows < LEAST_BLOCKS * ROWS_TOGETHER,
            // These are layers of a fixed width, whose threads had better share the columns.
            None => length.fixed().is_some() && self.rows.iter().all(|row| row.is_own(first)),
        };
        if is_few
            || row_bytes.saturating_mul(first.steps(self.cut_loop(0))) < target.l1_bytes as i64
            || self.bytes_read_again(module) > row_bytes.saturating_mul(2 * WIDEST_HEAD)
        {
            return None;
        }
        let bytes_per_score = (row_bytes / first.points(within()).max(1)).max(1);
        let room = Size::from(target.l2_bytes as i64 / BLOCKS_IN_L2 / bytes_per_score);
        let height = (&room / length.at_least(1)).at_most(&all_rows / LEAST_BLOCKS);
        Some((&(&height / ROWS_TOGETHER) * ROWS_TOGETHER).at_least(LEAST_ROWS).named("most_rows"))
    }

    /// Mere products are cut only if that saves more traffic than the right factors then cause.
    fn height_for_products(&self, module: &Module, target: &Target) -> Option<i64> {
        let first = &self.whole.kernels[0].nest;
        let l2_bytes = target.l2_bytes as i64;
        let row_bytes = self.row_bytes(module);
        let lanes = target.lanes(module.scalar(first.main.outputs[0].value));
        let height = 1 << (l2_bytes / 2 / row_bytes.max(1)).max(ROWS_PER_LANE * lanes).ilog2();
        let rows = first.steps(self.cut_loop(0)).min(height);
        let kept = rows.saturating_mul(row_bytes);
        let is_worthwhile = rows::bytes(module, first, first.last_output(), &[]) > l2_bytes
            && kept >= target.l1_bytes as i64
            && (1..=kept.saturating_mul(TRIPS_SAVED)).contains(&self.bytes_read_again(module))
            && first.points(self.whole.row_loops[0].iter().copied()) >= LEAST_BLOCKS * rows;
        is_worthwhile.then_some(height)
    }

    /// The estimated size of one row of all temporaries.
    fn row_bytes(&self, module: &Module) -> i64 {
        self.whole.footprint(module, |access, _| self.temporaries.contains(&access.value))
    }

    /// The estimated size of what all blocks of a batch read.
    fn bytes_read_again(&self, module: &Module) -> i64 {
        self.whole.footprint(module, |access, rows| !access.uses(rows[rows.len() - 1]))
    }

    /// The loop that the blocks cut in the kernel at `index`.
    fn cut_loop(&self, index: usize) -> usize {
        self.rows[self.rows.len() - 1].dims[index]
    }

    fn row_count(&self, module: &Module) -> Size {
        Size::extent(module, &self.whole.kernels[0].nest, self.cut_loop(0))
    }

    /// The loops over the blocks, around nothing. Each of its nests has its row loops first.
    pub fn plan(&self, module: &Module, context: Context) -> Plan {
        let mut nests = Vec::new();
        for (index, kernel) in self.whole.kernels.iter().enumerate() {
            let mut nest = kernel.nest.clone();
            nest.keep_loops(&self.whole.rows_first(index));
            nests.push(nest);
        }
        let mut sizes = vec![Size::ONE; self.rows.len() - 1];
        sizes.push(self.height.clone());
        let splits = sizes.iter().enumerate().map(|(dim, size)| Split::of_loop(dim, size));
        let shrink = |&whole: &Value| {
            let positions = self.rows.iter().map(|row| row.positions[&whole]);
            Temporary::Shrunk { whole, rows: positions.zip(sizes.clone()).collect() }
        };
        let tasks = Some(rows::task_count(module, &nests, context));
        let root = LoopPlan::Parallel {
            grid: Grid { splits: splits.collect(), tasks },
            temporaries: self.temporaries.iter().map(shrink).collect(),
            body: LoopPlan::Sequence(Vec::new()).into(),
        };
        Plan { nests, root }
    }

    /// Lets the blocks of one batch share what the `plan` of the kernel at `index` packs alike.
    pub fn share_packing(&self, module: &Module, index: usize, plan: &mut Plan) {
        let has_one_block = self.height == self.row_count(module);
        if !has_one_block {
            let whole = &self.whole.kernels[index].nest;
            reuse::keep_right_factor(module, plan, whole, self.cut_loop(index));
        }
    }

    pub fn remark(&self) -> Remark {
        let message = "fused with the contraction that follows, block of rows by block of rows";
        on_fusion(self.whole.kernels.iter().map(|kernel| &kernel.nest), message)
    }
}

/// The kernels up to the second contraction, if their points may be taken in any order.
fn up_to_a_contraction<'a>(module: &Module, kernels: &'a [Kernel]) -> Option<&'a [Kernel]> {
    let mut later = kernels.iter().take(MOST_KERNELS).skip(1);
    let length = later.position(|kernel| is_contraction(module, &kernel.nest))? + 2;
    let is_free = |kernel: &Kernel| kernel.is_reorderable() && kernel.edges.is_none();
    Some(&kernels[..length]).filter(|kernels| kernels.iter().all(is_free))
}

/// The loops along which each row passes through the kernels by itself, with the one to cut last.
fn row_loops(
    module: &Module,
    aliases: &mut Aliases,
    kernels: &[Kernel],
    takes_any_layout: bool,
) -> Option<Vec<RowLoop>> {
    let mut written = rows::written_buffers(kernels);
    if kernels.iter().any(|it| rows::may_see_other_rows(module, aliases, &it.nest, &written)) {
        return None;
    }
    // The last contraction writes its tiles in any layout, such as with the heads inside.
    let earlier = &kernels[..kernels.len() - 1];
    written.retain(|buffer| earlier.iter().any(|kernel| rows::uses(kernel, *buffer)));
    let first = &kernels[0].nest;
    let dims = first.last_output().indexing.map.results().iter().filter_map(|index| index.as_dim());
    let mut rows: Vec<_> = dims.filter_map(|dim| RowLoop::trace(kernels, &written, dim)).collect();
    if !takes_any_layout {
        let leading = (0..rows.len()).take_while(|&outer| rows[outer].is_leading(module, outer));
        rows.truncate(leading.count());
        return Some(rows).filter(|rows| !rows.is_empty());
    }
    let suitability = |row: &RowLoop| (row.is_own(first), first.steps(row.dims[0]).min(LEAST_ROWS));
    let cut = (0..rows.len()).max_by_key(|&position| suitability(&rows[position]))?;
    rows[cut..].rotate_left(1);
    Some(rows)
}

fn links<'a>(
    module: &Module,
    aliases: &mut Aliases,
    mut kernels: &'a [Kernel],
    context: Context,
) -> Vec<Link<'a>> {
    let mut links = Vec::new();
    while let Some(first) = kernels.first() {
        let group = Group::starting(module, aliases, kernels, context);
        kernels = &kernels[group.as_ref().map_or(1, |group| group.kernels.len())..];
        links.push(group.map_or(Link::Kernel(first), Link::Rows));
    }
    links
}
