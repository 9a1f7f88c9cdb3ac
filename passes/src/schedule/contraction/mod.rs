//! Contractions: matrix products in any order of dimensions, and convolutions.
//!
//! ```text
//! for each batch, block of rows and block of columns:          one task
//!   for each block of the depth:
//!     pack the right factor's block into panels                stays in the second cache
//!     for each tile of rows:                                   stays in the first cache
//!       for each panel:
//!         start, or resume, a tile of sums                     stays in registers
//!         for each step of the depth: sums += left * right
//!         finish the tile, or set it aside
//! ```
//!
//! Each row of a tile has its own address, so a convolution reads its image in place, and a tile
//! past the last row repeats that row instead of needing code of its own.

mod blocks;
mod constant;
mod factors;
mod pack;
mod plan;
mod steps;
mod task;
mod tile;

use veclift_ir::{Mixed, Module, Remark, Rewriter};

use super::{Context, threads};
use crate::linalg::nest::Nest;
use crate::linalg::vectorize::{State, block_extent, repeat};
use blocks::{Blocks, product};
pub use plan::Plan;
use plan::RightSource;
use task::Task;

pub fn is_contraction(module: &Module, nest: &Nest) -> bool {
    factors::factors(module, nest).is_some()
}

impl Plan {
    pub fn build(mut self, rw: &mut Rewriter, nest: &Nest, context: Context) {
        self.remark(rw, nest);
        if self.in_pairs {
            (self.left, self.right) =
                (factors::shortened(rw, &self.left), factors::shortened(rw, &self.right));
        }
        let (plan, target) = (&self, context.target);
        let constant = match &plan.right_source {
            RightSource::Constant(weights) => Some(weights.packed(rw, nest, plan, context)),
            _ => None,
        };
        let blocks = Blocks::new(rw, nest, plan, target);
        let (all_rows, all_columns) = (product(rw, nest, &plan.rows), nest.extents[plan.column]);
        let count = |rw: &mut Rewriter, extent, size| {
            if extent == size { 1.into() } else { rw.div_ceil(extent, size) }
        };
        let mut grid: Vec<_> = plan.batch.iter().map(|&dim| nest.extents[dim]).collect();
        grid.push(count(rw, all_rows, blocks.rows));
        grid.push(count(rw, all_columns, blocks.columns));

        // Without rows or columns nothing may be packed: no check has covered the operands then.
        let least = rw.min(all_rows, all_columns);
        let any = rw.min(least, 1);
        let task_count = grid.iter().fold(any, |count, &extent| rw.mul(count, extent));
        let sharers = if blocks.is_parallel { blocks.tasks } else { 1.into() };
        threads::share(rw, task_count, 1, sharers, |rw, first, count| {
            let buffers = task::Buffers::allocate(rw, nest, plan, &blocks, constant);
            repeat(rw, [0.into(), count], 1, &mut State::new(), |rw, task, _| {
                let task = rw.add(first, task);
                let position = delinearize(rw, task, &grid);
                let mut point = vec![Mixed::Static(0); nest.extents.len()];
                plan.batch.iter().zip(&position).for_each(|(&dim, &step)| point[dim] = step);
                point[plan.column] = rw.mul(position[grid.len() - 1], blocks.columns);
                let first_row = rw.mul(position[grid.len() - 2], blocks.rows);
                let columns = block_extent(rw, point[plan.column], all_columns, blocks.columns);
                let rows = block_extent(rw, first_row, all_rows, blocks.rows);
                Task { nest, plan, target, blocks, buffers, point, first_row, rows, columns }
                    .build(rw);
            });
        });
    }

    fn remark(&self, rw: &Rewriter, nest: &Nest) {
        rw.remark(|| {
            let right = match self.right_source {
                RightSource::InPlace => "read in place",
                RightSource::Packed => "packed",
                RightSource::Constant(_) => "packed at compile time",
            };
            let left = if self.packs_left { "packed" } else { "read in place" };
            let (rows, columns) = (self.tile_rows, self.tile_columns);
            let message = format!(
                "vectorized as a contraction in tiles of {rows}x{columns}, with the factor along the \
                 lanes {right} and the other {left}"
            );
            Remark::applied("vectorize", nest.main.span, message)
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
        (indices[level], position) = (rw.sub(position, whole), quotient);
    }
    indices[outermost] = position;
    indices
}
