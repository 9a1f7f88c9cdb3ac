//! Cuts a reduction of everything to one value into chunks that threads can share.
//!
//! The chunks depend on the sizes alone, so a sum has the same bits on any number of threads.

use veclift_ir::Module;
use veclift_ir::dialect::CombiningKind;

use super::tiling::Choice;
use super::{Context, Grid, LoopPlan, Size, Split, threads};
use crate::nest::Nest;

/// Makes starting and finishing a chunk a small part of its time.
const LEAST_POINTS: i64 = 1 << 15;

/// The parts are combined one after the other, so their number adds to a sum's error.
const MOST_CHUNKS: i64 = 64;

/// The number of threads for which the loop to cut is chosen, whatever their real number.
const NOMINAL_THREADS: usize = 8;

pub fn plan(module: &Module, nest: &Nest, choice: &Choice, context: Context) -> Option<LoopPlan> {
    if nest.parallel_loops().next().is_some() {
        return None;
    }
    let points = Size::points(module, nest, nest.loops());
    let count = (&points / LEAST_POINTS).at_most(MOST_CHUNKS).at_least(1).named("chunks");
    if count == Size::ONE {
        return None;
    }
    let kinds = nest.combining_kinds(module)?;
    let order_shows = kinds.iter().zip(nest.accumulators()).any(|(kind, output)| {
        module.scalar(nest.main.yields[output]).is_float()
            && matches!(kind, CombiningKind::Add | CombiningKind::Mul)
    });
    if context.target.threads == 1 && !order_shows {
        return None;
    }

    let tiling = &choice.tiling;
    let mut dims = tiling.order.clone();
    dims.retain(|&dim| nest.is_linear_in(dim));
    let loops: Vec<_> = dims.iter().map(|&dim| (nest.extents[dim], tiling.width(dim))).collect();
    let dim = dims[threads::loop_to_share(&loops, NOMINAL_THREADS)?];
    let size = Size::extent(module, nest, dim).share(&count, tiling.width(dim));
    let tasks = threads::task_count(module, nest, choice.cycles, context.target);
    let grid = Grid { splits: vec![Split::of_loop(dim, size)], tasks: Some(tasks) };
    let body = LoopPlan::Vector(tiling.clone()).into();
    Some(LoopPlan::Chunks { grid, most: MOST_CHUNKS, kinds, body })
}
