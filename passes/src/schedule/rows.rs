//! Fuses kernels that work row by row, such as those of a softmax or a layer norm.
//!
//! All of them run on one block of rows while it is in the first cache, and a buffer that only
//! they use shrinks to that block.

use veclift_ir::{Mixed, Module, Remark, Rewriter, Target, Value, Values};

use super::kernels::{Kernel, is_private};
use super::streaming::{self, for_each_step};
use super::{Context, contraction, strips, threads};
use crate::analysis::Aliases;
use crate::linalg::nest::{Access, Nest};
use crate::linalg::vectorize::{State, block_extent, repeat};

/// Keeps the search linear.
const MOST_KERNELS: usize = 12;

/// Reductions finish this many rows together, so a block is a multiple of it.
const ROWS_TOGETHER: i64 = 4;

pub struct Group<'a> {
    kernels: &'a [Kernel],
    /// For each kernel, its loops that count the rows, outermost first.
    row_loops: Vec<Vec<usize>>,
}

impl<'a> Group<'a> {
    /// The longest worthwhile group at the start of `kernels`.
    pub fn starting(
        module: &Module,
        aliases: &mut Aliases,
        kernels: &'a [Kernel],
        context: Context,
    ) -> Option<Self> {
        let fits = |kernel: &&Kernel| {
            kernel.is_reorderable() && !contraction::is_contraction(module, &kernel.nest)
        };
        let available = kernels.iter().take(MOST_KERNELS).take_while(fits).count();
        let stays_in_cache =
            |group: &Self| group.row_bytes(module) <= context.target.l2_bytes as i64 / 8;
        let longer = (2..=available)
            .map_while(|len| Self::of(module, aliases, &kernels[..len]).filter(stays_in_cache));
        let group = longer.last().filter(|_| context.options.fuse)?;
        let rows = kernels[0].nest.points(group.row_loops[0].iter().copied());
        (rows.saturating_mul(group.row_bytes(module)) > context.target.l1_bytes as i64)
            .then_some(group)
    }

    pub fn len(&self) -> usize {
        self.kernels.len()
    }

    /// The group, if its last kernel shares a buffer with the others and each row stands alone.
    fn of(module: &Module, aliases: &mut Aliases, kernels: &'a [Kernel]) -> Option<Self> {
        let outputs =
            kernels.iter().flat_map(|kernel| kernel.nest.stages()).flat_map(|stage| &stage.outputs);
        let written: Values = outputs.map(|output| output.value).collect();
        let uses = |kernel: &Kernel, buffer| {
            kernel.nest.accesses().any(|a| a.value == buffer && a.is_whole)
        };
        let (last, earlier) = kernels.split_last()?;
        written
            .iter()
            .find(|&&buffer| uses(last, buffer) && earlier.iter().any(|k| uses(k, buffer)))?;

        let mut row_loops: Vec<Vec<usize>> = Vec::new();
        for Kernel { nest, .. } in kernels {
            let is_free = |&dim: &usize| !nest.is_reduction(dim) && nest.is_linear_in(dim);
            let mut loops: Vec<_> =
                leading_loops(module, &nest.main.outputs[0]).take_while(is_free).collect();
            for access in nest.accesses().filter(|access| written.contains(&access.value)) {
                let agreed =
                    leading_loops(module, access).zip(&loops).take_while(|(a, b)| a == *b).count();
                loops.truncate(agreed);
            }
            let mut tables = nest.stages().flat_map(|stage| stage.tables(module));
            let mut touches = |buffer| {
                written.iter().any(|&w| w != buffer && aliases.may_alias(module, w, buffer))
            };
            let mut buffers =
                nest.accesses().map(|a| a.value).filter(|&value| module.ty(value).is_memref());
            if buffers.any(&mut touches)
                || tables.any(|table| written.contains(&table) || touches(table))
            {
                return None;
            }
            row_loops.push(loops);
        }
        let shared = row_loops.iter().map(Vec::len).min().filter(|&shared| shared > 0)?;
        row_loops.iter_mut().for_each(|loops| loops.truncate(shared));
        Some(Self { kernels, row_loops })
    }

    /// The estimated size of one row of every buffer.
    fn row_bytes(&self, module: &Module) -> i64 {
        let mut seen = Values::new();
        let mut total: i64 = 0;
        for (Kernel { nest, .. }, rows) in self.kernels.iter().zip(&self.row_loops) {
            for access in nest.accesses().filter(|access| rows.iter().any(|&dim| access.uses(dim)))
            {
                if !seen.contains(&access.value) {
                    seen.push(access.value);
                    let length = nest.points(
                        nest.loops().filter(|dim| access.uses(*dim) && !rows.contains(dim)),
                    );
                    total = total.saturating_add(
                        length.saturating_mul(module.scalar(access.value).bytes() as i64),
                    );
                }
            }
        }
        total.max(1)
    }

    pub fn build(mut self, rw: &mut Rewriter, context: Context) {
        let target = context.target;
        let fitting = target.l1_bytes as i64 * 3 / 4 / self.row_bytes(rw);
        let block = 1 << fitting.max(ROWS_TOGETHER).ilog2();
        let temporaries = self.temporaries(rw);
        let nests = self.prepared_nests(rw, context, &temporaries);
        let tasks = task_count(rw, &nests, target);
        let depth = self.row_loops[0].len();
        let granule = |level| if level + 1 == depth { block } else { 1 };
        let mut loops: Vec<_> =
            (0..depth).map(|l| (nests[0].extents[self.row_loops[0][l]], granule(l))).collect();
        let known_rows = rw.known(loops[depth - 1].0).filter(|&rows| rows > 1);
        let known_rows = known_rows.map(|rows| rows.min(block));
        // There is no loop of lanes among these, so even the innermost is a good one to share.
        loops.push((1.into(), 1));
        let level =
            threads::loop_to_share(&loops, target.threads).filter(|&l| l < depth).unwrap_or(0);
        threads::share(rw, loops[level].0, granule(level), tasks, |rw, start, extent| {
            let part = self.windows(rw, &nests, level, start, extent);
            let target = Target { threads: 1, ..*target };
            self.build_blocks(rw, &part, block, known_rows, &temporaries, &target);
        });
        self.remark(rw, block);
    }

    fn prepared_nests(
        &mut self,
        rw: &mut Rewriter,
        context: Context,
        temporaries: &[Value],
    ) -> Vec<Nest> {
        let prepare = |(kernel, rows): (&Kernel, &mut Vec<usize>)| {
            let mut nest = kernel.nest.clone();
            let others = nest.loops().filter(|dim| !rows.contains(dim));
            // With the row loops first, collapsing the others leaves their numbers alone.
            nest.keep_loops(&rows.iter().copied().chain(others).collect::<Vec<_>>());
            *rows = (0..rows.len()).collect();
            // A collapsed view of a temporary would outlive its shrinking.
            let shrinks =
                |dim| nest.accesses().any(|a| a.uses(dim) && temporaries.contains(&a.value));
            let movable: Vec<_> =
                nest.loops().map(|dim| dim >= rows.len() && !shrinks(dim)).collect();
            if context.options.collapse {
                nest.collapse(rw, |dim| movable[dim]);
            }
            nest
        };
        self.kernels.iter().zip(&mut self.row_loops).map(prepare).collect()
    }

    fn windows(
        &self,
        rw: &mut Rewriter,
        nests: &[Nest],
        level: usize,
        start: Mixed,
        extent: Mixed,
    ) -> Vec<Nest> {
        nests
            .iter()
            .zip(&self.row_loops)
            .map(|(nest, rows)| nest.window(rw, rows[level], start, extent))
            .collect()
    }

    /// The buffers that need to hold only one block.
    fn temporaries(&self, module: &Module) -> Values {
        let ops: Vec<_> =
            self.kernels.iter().flat_map(|kernel| kernel.ops.iter().copied()).collect();
        let stages = self.kernels.iter().flat_map(|kernel| kernel.nest.stages());
        let mut buffers: Values =
            stages.flat_map(|stage| &stage.outputs).map(|output| output.value).collect();
        buffers.sort_unstable();
        buffers.dedup();
        buffers.retain(|buffer| is_private(module, *buffer, &ops));
        buffers
    }

    /// `known_rows` is the height of a block, were the rows not shared among threads.
    fn build_blocks(
        &self,
        rw: &mut Rewriter,
        nests: &[Nest],
        block: i64,
        known_rows: Option<i64>,
        temporaries: &[Value],
        target: &Target,
    ) {
        let depth = self.row_loops[0].len();
        let extent = nests[0].extents[self.row_loops[0][depth - 1]];
        let shrink = |&buffer| Shrunk::new(rw, buffer, depth, block, extent);
        let shrunk: Vec<_> = temporaries.iter().map(shrink).collect();
        let outer: Vec<_> =
            self.row_loops.iter().map(|loops| loops[..depth - 1].to_vec()).collect();
        for_each_step(rw, nests, &outer, &mut |rw, nests| {
            repeat(rw, [0.into(), extent], block, &mut State::new(), |rw, start, _| {
                let rows = block_extent(rw, start, extent, block.into());
                for mut nest in self.windows(rw, nests, depth - 1, start, rows) {
                    nest.accesses_mut()
                        .for_each(|access| shrunk.iter().for_each(|s| s.redirect(access)));
                    // The tiling orders the sums, so it must not depend on the number of threads.
                    let mut usual = nest.clone();
                    usual.extents[depth - 1] = known_rows.map_or(rows, Mixed::Static);
                    usual.drop_unit_loops();
                    nest.drop_unit_loops();
                    rw.set_span(nest.main.span);
                    let choice = strips::choose(rw, &usual, target);
                    choice.remark(rw, &nest);
                    streaming::build(rw, nest, &choice, target);
                }
            });
        });
    }

    fn remark(&self, rw: &Rewriter, block: i64) {
        rw.remark(|| {
            let message =
                format!("fused {} kernels, which run on {block} rows at a time", self.len());
            let remark = Remark::applied("fuse", self.kernels[0].nest.main.span, message);
            self.kernels[1..]
                .iter()
                .fold(remark, |r, kernel| r.note(kernel.nest.main.span, "fused with it"))
        });
    }
}

/// How many tasks the nests are worth together. A block's tiling depends on its share of the rows,
/// so the cost is taken from that of the whole.
fn task_count(rw: &mut Rewriter, nests: &[Nest], target: &Target) -> Mixed {
    if target.threads == 1 {
        return 1.into();
    }
    let points = |nest: &Nest| nest.points(nest.loops()).max(1) as f32;
    let cost = |nest: &Nest| points(nest) * strips::choose(rw, nest, target).cycles;
    let cycles: f32 = nests.iter().map(cost).sum();
    let largest = nests.iter().max_by(|a, b| points(a).total_cmp(&points(b))).expect("a kernel");
    threads::task_count(rw, largest, cycles / points(largest), target)
}

/// The dimensions of a buffer that can count rows: all but those of size 1.
fn row_positions(shape: &[i64]) -> impl Iterator<Item = usize> + '_ {
    (0..shape.len()).filter(|&position| shape[position] != 1)
}

/// The loops that run over an operand's leading dimensions, one each.
fn leading_loops<'a>(module: &'a Module, access: &'a Access) -> impl Iterator<Item = usize> + 'a {
    let indices = access.indexing.map.results();
    row_positions(module.ty(access.value).shape()).map_while(|position| {
        let is_alone =
            |&dim: &usize| indices.iter().filter(|index| index.uses_dim(dim)).count() == 1;
        indices[position].as_dim().filter(|dim| access.is_whole && is_alone(dim))
    })
}

/// A buffer for one block, in place of one for all rows.
struct Shrunk {
    whole: Value,
    part: Value,
    positions: Vec<usize>,
}

impl Shrunk {
    fn new(rw: &mut Rewriter, whole: Value, depth: usize, block: i64, rows: Mixed) -> Self {
        let positions: Vec<_> = row_positions(rw.ty(whole).shape()).take(depth).collect();
        let mut sizes = rw.sizes(whole);
        positions.iter().for_each(|&position| sizes[position] = 1.into());
        // Rows of a dynamic length may be huge, and fewer than a block.
        let is_dynamic = sizes.iter().any(|size| size.as_value().is_some());
        sizes[positions[depth - 1]] = if is_dynamic { rw.min(block, rows) } else { block.into() };
        Self { whole, part: rw.alloc(&sizes, rw.ty(whole).element()), positions }
    }

    fn redirect(&self, access: &mut Access) {
        if access.value == self.whole {
            access.value = self.part;
            self.positions.iter().for_each(|&position| access.indexing.origin[position] = 0.into());
        }
    }
}
