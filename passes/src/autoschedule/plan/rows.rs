//! Fuses kernels that work row by row, such as those of a softmax or a layer norm.
//!
//! All of them run on one block of rows while it is in L1, and a buffer that only they use shrinks
//! to that block.

use rustc_hash::FxHashSet;
use veclift_ir::{Module, Value, Values};

use super::{Context, LoopPlan, Part, Plan, Size, Split, Temporary, VARYING};
use super::{contraction, pipeline, streaming, threads, tiling};
use crate::analysis::Aliases;
use crate::autoschedule::kernels::{Kernel, is_private};
use crate::nest::vectorize::ReadAhead;
use crate::nest::{Nest, Operand};

/// Keeps the search linear.
pub const MOST_KERNELS: usize = 12;

/// Reductions finish this many rows together, so a block is a multiple of it.
const ROWS_TOGETHER: i64 = 4;

/// One row of all buffers may take this share of L2.
const ROWS_IN_L2: i64 = 8;

pub struct Group<'a> {
    pub kernels: &'a [Kernel],
    /// For each kernel, its loops that count the rows, outermost first.
    pub row_loops: Vec<Vec<usize>>,
}

impl<'a> Group<'a> {
    /// The longest worthwhile group at the start of `kernels`.
    pub fn starting(
        module: &Module,
        aliases: &mut Aliases,
        kernels: &'a [Kernel],
        context: Context,
    ) -> Option<Self> {
        if !context.options.fuse {
            return None;
        }
        let can_join = |kernel: &&Kernel| {
            kernel.is_reorderable()
                && kernel.edges.is_none()
                // Its tile needs more pixels than a block has.
                && !pipeline::slides_over_pixels(module, kernel)
                && !contraction::is_contraction(module, &kernel.nest)
        };
        let available = kernels.iter().take(MOST_KERNELS).take_while(can_join).count();
        // The search is not worth its time for operands that fit L1 all together.
        if available < 2
            || whole_bytes(module, &kernels[..available]) <= context.target.l1_bytes as i64
        {
            return None;
        }
        let mut longest = None;
        for length in 2..=available {
            match Self::of(module, aliases, &kernels[..length]) {
                Some(group)
                    if group.row_bytes(module) <= context.target.l2_bytes as i64 / ROWS_IN_L2
                        && !group.cuts_columns(module) =>
                {
                    longest = Some(group);
                }
                _ => break,
            }
        }
        let group = longest?;
        let rows = kernels[0].nest.points(group.row_loops[0].iter().copied());
        let exceeds_l1 =
            rows.saturating_mul(group.row_bytes(module)) > context.target.l1_bytes as i64;
        exceeds_l1.then_some(group)
    }

    /// The group, if its last kernel shares a buffer with the others and each row stands alone.
    fn of(module: &Module, aliases: &mut Aliases, kernels: &'a [Kernel]) -> Option<Self> {
        let written = written_buffers(kernels);
        let (last, earlier) = kernels.split_last()?;
        let is_shared = |&buffer: &Value| {
            uses_whole(last, buffer) && earlier.iter().any(|kernel| uses_whole(kernel, buffer))
        };
        if !written.iter().any(is_shared) {
            return None;
        }
        let mut row_loops = Vec::new();
        for Kernel { nest, .. } in kernels {
            if may_see_other_rows(module, aliases, nest, &written) {
                return None;
            }
            row_loops.push(row_loops_of(module, nest, &written));
        }
        let depth = row_loops.iter().map(Vec::len).min().filter(|&depth| depth > 0)?;
        for loops in &mut row_loops {
            loops.truncate(depth);
        }
        Some(Self { kernels, row_loops })
    }

    /// The loops of the kernel at `index`, with those that count the rows first.
    pub fn rows_first(&self, index: usize) -> Vec<usize> {
        let rows = &self.row_loops[index];
        let others = self.kernels[index].nest.loops().filter(|dim| !rows.contains(dim));
        rows.iter().copied().chain(others).collect()
    }

    /// Whether the rows are the columns of some matrix, as in the sums of a batch norm. A block would
    /// then take a few elements of each cache line.
    fn cuts_columns(&self, module: &Module) -> bool {
        self.kernels.iter().zip(&self.row_loops).any(|(Kernel { nest, .. }, rows)| {
            let row = rows[rows.len() - 1];
            let is_crossed = |access: &Operand| {
                let mut within = nest.loops().filter(|dim| !rows.contains(dim));
                access.stride(module, row) == 1
                    && within.any(|dim| access.stride(module, dim) >= nest.steps(row))
            };
            nest.steps(row) > 1 && nest.main.inputs.iter().any(is_crossed)
        })
    }

    /// The estimated size of one row of every buffer.
    fn row_bytes(&self, module: &Module) -> i64 {
        self.footprint(module, |access, rows| rows.iter().any(|&dim| access.uses(dim))).max(1)
    }

    /// The estimated bytes that one row touches of the buffers that pass `test`, which is given an
    /// access and its nest's loops of rows.
    pub fn footprint(&self, module: &Module, test: impl Fn(&Operand, &[usize]) -> bool) -> i64 {
        let mut seen = FxHashSet::default();
        let mut total: i64 = 0;
        for (Kernel { nest, .. }, rows) in self.kernels.iter().zip(&self.row_loops) {
            for access in nest.operands() {
                if test(access, rows) && seen.insert(access.value) {
                    total = total.saturating_add(bytes(module, nest, access, rows));
                }
            }
        }
        total
    }

    /// The buffers that need to hold only one block.
    pub fn temporaries(&self, module: &Module) -> Values {
        let mut buffers = private_buffers(module, self.kernels);
        for (Kernel { nest, .. }, rows) in self.kernels.iter().zip(&self.row_loops) {
            for access in nest.operands() {
                if !leading_loops(module, access).take(rows.len()).eq(rows.iter().copied()) {
                    buffers.retain(|buffer| *buffer != access.value);
                }
            }
        }
        buffers
    }

    /// The nest that prefetches the next block, if the rows come from beyond L2. Otherwise the first
    /// would wait for memory, and the one with the most arithmetic would leave it idle.
    fn prefetching_nest(&self, module: &Module, nests: &[Nest], context: Context) -> Option<usize> {
        let rows = nests[0].points(0..self.row_loops[0].len());
        if rows.saturating_mul(self.row_bytes(module)) <= context.target.l2_bytes as i64 {
            return None;
        }
        let is_elementwise = |&index: &usize| {
            !nests[index].has_reduction() && nests[index].extents.len() > self.row_loops[0].len()
        };
        let work = |&index: &usize| tiling::instructions(module, &nests[index].main);
        (0..nests.len()).filter(is_elementwise).max_by_key(work)
    }

    /// `nests` are those of the kernels, each with its row loops first.
    pub fn plan(
        &self,
        module: &Module,
        nests: Vec<Nest>,
        temporaries: &[Value],
        context: Context,
    ) -> Plan {
        let fitting = context.target.l1_bytes as i64 * 3 / 4 / self.row_bytes(module);
        let height = 1 << fitting.max(ROWS_TOGETHER).ilog2();
        let innermost = self.row_loops[0].len() - 1;
        let rows = Size::extent(module, &nests[0], innermost);

        // A tiling orders the sums, so it is chosen for a block that no other thread has a part of.
        let few_rows = (height == ROWS_TOGETHER).then_some(height);
        let usual_rows = rows.fixed().map(|rows| rows.min(height)).or(few_rows);
        let usual_rows = usual_rows.map_or(VARYING, Into::into);
        let prefetching = self.prefetching_nest(module, &nests, context);
        let mut steps = Vec::new();
        for (index, nest) in nests.iter().enumerate() {
            let mut block = nest.clone();
            block.extents[..innermost].fill(1.into());
            block.extents[innermost] = usual_rows;
            let has_own_rows = |operand: &Operand| {
                let mut within = nest.loops().skip(innermost + 1);
                within.any(|dim| operand.uses(dim)) && !temporaries.contains(&operand.value)
            };
            let next_block = (prefetching == Some(index))
                .then(|| ReadAhead::of(nest, innermost, height, has_own_rows));
            steps.push(streaming::serial(module, Part::Nest(index), block, next_block, context));
        }

        let granule = |level| if level == innermost { height } else { 1 };
        let mut root = LoopPlan::Sequence(steps);
        for level in (0..=innermost).rev() {
            root = LoopPlan::block(Split::of_loop(level, granule(level)), root);
        }
        if let LoopPlan::Block { temporaries: shrunk, .. } = &mut root {
            let shrink = |&whole| shrink(module, whole, innermost + 1, height, &rows);
            shrunk.extend(temporaries.iter().map(shrink));
        }

        let tasks = task_count(module, &nests, context);
        if tasks != Size::ONE {
            let mut loops: Vec<_> =
                (0..=innermost).map(|level| (nests[0].extents[level], granule(level))).collect();
            // There is no loop of lanes among these, so even the innermost is a good one to share.
            loops.push((1.into(), 1));
            let level = threads::loop_to_share(&loops, context.target.threads);
            let level = level.filter(|&level| level <= innermost).unwrap_or(0);
            let size = Size::extent(module, &nests[0], level).share(&tasks, granule(level));
            root = threads::share(Split::of_loop(level, size), root);
        }
        Plan { nests, root }
    }
}

/// The estimated bytes that an access touches while the loops in `fixed` stand still.
pub fn bytes(module: &Module, nest: &Nest, access: &Operand, fixed: &[usize]) -> i64 {
    let moving = nest.loops().filter(|dim| access.uses(*dim) && !fixed.contains(dim));
    let size = module.ty(access.value).scalar().map_or(0, |scalar| scalar.bytes() as i64);
    nest.points(moving).saturating_mul(size)
}

/// The estimated size of all that the kernels touch.
fn whole_bytes(module: &Module, kernels: &[Kernel]) -> i64 {
    let mut seen = FxHashSet::default();
    let mut total: i64 = 0;
    for Kernel { nest, .. } in kernels {
        for access in nest.operands().filter(|access| seen.insert(access.value)) {
            let points = nest.points(nest.loops().filter(|&dim| access.uses(dim)));
            let bytes = module.ty(access.value).scalar().map_or(0, |scalar| scalar.bytes() as i64);
            total = total.saturating_add(points.saturating_mul(bytes));
        }
    }
    total
}

/// The buffers that the kernels write, and that nothing else uses.
pub fn private_buffers(module: &Module, kernels: &[Kernel]) -> Values {
    let ops: Vec<_> = kernels.iter().flat_map(|kernel| &kernel.ops).copied().collect();
    let mut buffers = written_buffers(kernels);
    buffers.sort_unstable();
    buffers.dedup();
    buffers.retain(|buffer| is_private(module, *buffer, &ops));
    buffers
}

pub fn written_buffers(kernels: &[Kernel]) -> Values {
    let stages = kernels.iter().flat_map(|kernel| kernel.nest.stages());
    stages.flat_map(|stage| &stage.outputs).map(|output| output.value).collect()
}

pub fn uses(kernel: &Kernel, buffer: Value) -> bool {
    kernel.nest.operands().any(|access| access.value == buffer)
}

fn uses_whole(kernel: &Kernel, buffer: Value) -> bool {
    kernel.nest.operands().any(|access| access.value == buffer && access.is_whole)
}

/// Whether the nest may reach a written buffer through another view, or by a look-up.
pub fn may_see_other_rows(
    module: &Module,
    aliases: &mut Aliases,
    nest: &Nest,
    written: &[Value],
) -> bool {
    let mut is_alias = |buffer: Value| {
        written.iter().any(|&other| other != buffer && aliases.may_alias(module, other, buffer))
    };
    let mut operands = nest.operands().map(|access| access.value);
    let mut tables = nest.stages().flat_map(|stage| stage.tables(module));
    operands.any(|operand| module.ty(operand).is_memref() && is_alias(operand))
        || tables.any(|table| written.contains(&table) || is_alias(table))
}

/// The parallel loops that run over the leading dimensions of all the `buffers` alike.
fn row_loops_of(module: &Module, nest: &Nest, buffers: &[Value]) -> Vec<usize> {
    let is_free = |&dim: &usize| !nest.is_reduction(dim) && nest.is_linear_in(dim);
    let mut accesses = nest.operands().filter(|access| buffers.contains(&access.value));
    let Some(first) = accesses.next() else { return Vec::new() };
    let mut loops: Vec<_> = leading_loops(module, first).take_while(is_free).collect();
    for access in accesses {
        let agreed = leading_loops(module, access).zip(&loops).take_while(|(a, b)| a == *b).count();
        loops.truncate(agreed);
    }
    loops
}

/// How many tasks the nests are worth together.
pub fn task_count(module: &Module, nests: &[Nest], context: Context) -> Size {
    if context.target.threads == 1 {
        return Size::ONE;
    }
    let points = |nest: &Nest| nest.points(nest.loops()).max(1) as f32;
    let mut cycles = 0.0;
    for nest in nests {
        cycles += points(nest) * tiling::choose(module, nest, context).cycles;
    }
    let largest = nests.iter().max_by(|a, b| points(a).total_cmp(&points(b))).expect("a kernel");
    threads::task_count(module, largest, cycles / points(largest), context.target)
}

/// A buffer for `height` of all the `rows`, which `depth` loops count.
fn shrink(module: &Module, whole: Value, depth: usize, height: i64, rows: &Size) -> Temporary {
    let shape = module.ty(whole).shape();
    let positions: Vec<_> = row_positions(shape).take(depth).collect();
    // Rows of a dynamic length may be huge, and fewer than a block.
    let is_dynamic = shape[positions[depth - 1] + 1..].iter().any(|&size| size < 0);
    let height = if is_dynamic { rows.at_most(height) } else { height.into() };
    let mut rows: Vec<_> = positions.into_iter().map(|position| (position, Size::ONE)).collect();
    rows[depth - 1].1 = height;
    Temporary::Shrunk { whole, rows }
}

/// The dimensions of a buffer that can count rows: all but those of size 1.
fn row_positions(shape: &[i64]) -> impl Iterator<Item = usize> + '_ {
    (0..shape.len()).filter(|&position| shape[position] != 1)
}

/// The loops that run over an operand's leading dimensions, one each.
pub fn leading_loops<'a>(
    module: &'a Module,
    access: &'a Operand,
) -> impl Iterator<Item = usize> + 'a {
    let indices = access.indexing.map.results();
    row_positions(module.ty(access.value).shape()).map_while(|position| {
        let is_alone =
            |&dim: &usize| indices.iter().filter(|index| index.uses_dim(dim)).count() == 1;
        indices[position].as_dim().filter(|dim| access.is_whole && is_alone(dim))
    })
}
