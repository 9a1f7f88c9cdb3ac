//! Builds the loops that a plan describes. Nothing here chooses a size, an order or a layout.

mod contraction;
mod grid;
mod pipeline;
mod scope;
mod sizes;
mod sums;

use veclift_ir::dialect::IntPredicate;
use veclift_ir::dialect::arith::ArithOp;
use veclift_ir::{Cursor, Mixed, Rewriter, Scalar, Value, Values};

use super::plan::{LoopPlan, Plan, Size, Split};
use crate::nest::vectorize::{self, State, block_extent, repeat};
use crate::nest::{Nest, build_loops, overlap};
pub use pipeline::emit_pipeline;
use scope::{RowBlock, Scope};
use sizes::Sizes;

/// Builds the plan at the cursor.
pub fn emit(rw: &mut Rewriter, plan: &Plan) {
    emit_in(rw, plan, None);
}

/// The same, maybe in a block of a chain.
pub fn emit_in(rw: &mut Rewriter, plan: &Plan, row_block: Option<RowBlock>) {
    rw.set_span(plan.nests[0].main.span);
    let sizes = Sizes::compute(rw, &plan.root);
    let mut scope = Scope::new(&plan.nests, &sizes);
    scope.row_block = row_block;
    scope.emit(rw, &plan.root);
}

/// Builds a plan that is only a grid, and lets `body` fill a block, given each nest's part in it.
pub fn emit_blocks(
    rw: &mut Rewriter,
    plan: &Plan,
    body: impl FnOnce(&mut Rewriter, Vec<Nest>, RowBlock),
) {
    let LoopPlan::Parallel { grid, temporaries, .. } = &plan.root else { unreachable!("a grid") };
    rw.set_span(plan.nests[0].main.span);
    let sizes = Sizes::compute(rw, &plan.root);
    let scope = Scope::new(&plan.nests, &sizes);
    let cells = scope.cells(rw, grid);
    cells.for_each_task(rw, |rw, share| {
        let task = scope.with_temporaries(rw, temporaries);
        let buffer = task.shrunk_buffers().next().and_then(|buffer| rw.defining_op(buffer));
        let ahead = Cursor::Before(buffer.expect("a chain has a temporary"));
        let first_cell = share.first;
        cells.for_each(rw, &task, share, |rw, cell, number| {
            let parts = (0..plan.nests.len()).map(|index| cell.window(rw, index)).collect();
            let first_row = cell.range(rw, &grid.splits[grid.splits.len() - 1].axis).start;
            let earlier_cells = rw.sub(number, first_cell);
            let earlier = rw.min(earlier_cells, first_row);
            let is_first = rw.compare_indices(IntPredicate::Eq, earlier, 0);
            body(rw, parts, RowBlock { ahead, is_first });
        });
    });
}

impl Scope<'_> {
    fn emit(&self, rw: &mut Rewriter, node: &LoopPlan) {
        match node {
            LoopPlan::Sequence(steps) => steps.iter().for_each(|step| self.emit(rw, step)),
            LoopPlan::Parallel { grid, temporaries, body } => {
                let cells = self.cells(rw, grid);
                cells.for_each_task(rw, |rw, share| {
                    let task = self.with_temporaries(rw, temporaries);
                    cells.for_each(rw, &task, share, |rw, cell, _| cell.emit(rw, body));
                });
            }
            LoopPlan::Block { split, runs_if_empty, temporaries, body } => {
                let scope = self.with_temporaries(rw, temporaries);
                scope.for_each_block(rw, split, *runs_if_empty, |rw, block| block.emit(rw, body));
            }
            LoopPlan::Alternating { split, counter, body } => {
                self.alternating(rw, split, *counter, body);
            }
            LoopPlan::Select { part, loops, body } => {
                let mut nest = part.of(self.window(rw, part.nest()));
                nest.keep_loops(loops);
                rw.set_span(nest.main.span);
                self.emit_alone(rw, nest, body);
            }
            LoopPlan::Compensated { split, long, totals, body } => {
                self.compensated(rw, split, long, totals, body);
            }
            LoopPlan::Chunks { grid, most, kinds, body } => {
                self.chunks(rw, grid, *most, kinds, body)
            }
            LoopPlan::Contraction { contraction, body } => self.contraction(rw, contraction, body),
            LoopPlan::Reuse { kept, steps } => self.reuse(rw, kept, steps),
            LoopPlan::Pack(packing) => self.task(rw).pack(rw, packing),
            LoopPlan::MicroKernel(kernel) => self.task(rw).micro_kernel(rw, kernel),
            LoopPlan::Vector(tiling) => {
                let nest = self.window(rw, 0);
                vectorize::build(rw, &nest, tiling);
            }
            LoopPlan::Tiny { extent, most, tiling, body } => {
                let last_step = rw.sub(self.sizes.get(extent), 1);
                let is_tiny = rw.compare_indices(IntPredicate::Ult, last_step, *most);
                rw.if_else(is_tiny, |rw, is_tiny| {
                    if is_tiny {
                        // A sum in its written order goes without blocks.
                        let nest = Nest { may_reassociate: false, ..self.window(rw, 0) };
                        vectorize::build(rw, &nest, tiling);
                    } else {
                        self.emit(rw, body);
                    }
                    Values::new()
                });
            }
            LoopPlan::Scalar { op, .. } => build_loops(rw, *op, self.nests[0].may_reassociate),
            LoopPlan::Disjoint { pairs, op, body } => {
                overlap::unless_overlapping(rw, pairs, *op, self.nests[0].may_reassociate, |rw| {
                    self.emit(rw, body);
                    Values::new()
                });
            }
        }
    }

    fn alternating(&self, rw: &mut Rewriter, split: &Split, counter: Value, body: &LoopPlan) {
        let (whole, size) = (self.range(rw, &split.axis).extent, self.sizes.get(&split.size));
        let counter = rw.cast(ArithOp::IndexCast, counter, Scalar::Index);
        let one = rw.index(1);
        let parity = rw.arith(ArithOp::AndI, &[counter, one]);
        let is_odd = rw.compare(IntPredicate::Eq, parity, one);
        let last = rw.sub(whole, size);
        repeat(rw, [0.into(), whole], size, &mut State::new(), |rw, forward, _| {
            let backward = rw.sub(last, forward);
            let (backward, forward) = (rw.index(backward), rw.index(forward));
            let offset = rw.select(is_odd, backward, forward);
            let mut block = self.clone();
            block.narrow(rw, &split.axis, offset.into(), size);
            block.emit(rw, body);
        });
    }

    fn for_each_block(
        &self,
        rw: &mut Rewriter,
        split: &Split,
        runs_if_empty: bool,
        body: impl FnOnce(&mut Rewriter, &Self),
    ) {
        let whole = self.range(rw, &split.axis).extent;
        let end = if runs_if_empty { rw.max(whole, 1) } else { whole };
        let size = self.sizes.get(&split.size);
        repeat(rw, [0.into(), end], size, &mut State::new(), |rw, offset, _| {
            let is_one_step = split.size == Size::ONE && !runs_if_empty;
            let extent = if is_one_step { size } else { block_extent(rw, offset, whole, size) };
            let mut block = self.clone();
            block.narrow(rw, &split.axis, offset, extent);
            body(rw, &block);
        });
    }
}

/// The indices at a row-major position in a box that is not empty.
fn delinearize(rw: &mut Rewriter, mut position: Mixed, extents: &[Mixed]) -> Vec<Mixed> {
    let mut indices = vec![Mixed::Static(0); extents.len()];
    let Some(outermost) = extents.iter().position(|&extent| extent != Mixed::Static(1)) else {
        return indices;
    };
    for level in (outermost + 1..extents.len()).rev() {
        let quotient = rw.div(position, extents[level]);
        let whole = rw.mul(quotient, extents[level]);
        indices[level] = rw.sub(position, whole);
        position = quotient;
    }
    indices[outermost] = position;
    indices
}
