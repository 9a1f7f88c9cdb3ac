//! The loops around the tiles of a kernel that is bound by memory rather than by arithmetic.

use veclift_ir::Module;

use super::tiling::{self, Choice, tiny};
use super::{Context, LoopPlan, Part, Repetition, Size, Split, bands, block_extent, threads};
use crate::nest::Nest;
use crate::nest::vectorize::{ReadAhead, Tiling};

pub fn plan(
    module: &Module,
    nest: &Nest,
    choice: Choice,
    repetition: Option<Repetition>,
    context: Context,
) -> LoopPlan {
    // Bands change the order of a sum, so they are chosen for the whole and not for a task's part.
    let banded = bands::loop_to_band(module, nest, &choice.tiling, context.target);
    let versions = |part: &Nest| {
        let usual = tiles(module, part, choice.tiling.clone(), banded, context);
        tiny::with_version(module, nest, &choice.tiling, usual, context)
    };
    let task = |part: &Nest| {
        let repetition = repetition.filter(|_| banded.is_none());
        repetition
            .and_then(|it| it.alternate(module, part, &choice.tiling, context.target, versions))
            .unwrap_or_else(|| versions(part))
    };
    let Some(split) = shared_loop(module, nest, &choice, context) else { return task(nest) };
    let dim = split.axis[0];
    let mut part = nest.clone();
    part.extents[dim] = block_extent(&Size::extent(module, nest, dim), &split.size);
    threads::share(split, task(&part))
}

/// The plan of `nest`, which is `part` of another, on one thread and without its loops of one step.
pub fn serial(
    module: &Module,
    part: Part,
    mut nest: Nest,
    read_ahead: Option<ReadAhead>,
    context: Context,
) -> LoopPlan {
    let loops = nest.needed_loops();
    nest.keep_loops(&loops);
    let mut tiling = tiling::choose(module, &nest, context).tiling;
    if let Some(ahead) = read_ahead
        && let Some(dim) = loops.iter().position(|&kept| kept == ahead.dim)
        && matches!(tiling.strips[..], [lanes] if lanes.dim != dim)
    {
        tiling.read_ahead = Some(ReadAhead { dim, ..ahead });
    }
    let banded = bands::loop_to_band(module, &nest, &tiling, context.target);
    let usual = tiles(module, &nest, tiling.clone(), banded, context);
    let body = tiny::with_version(module, &nest, &tiling, usual, context).into();
    LoopPlan::Select { part, loops, body }
}

fn tiles(
    module: &Module,
    nest: &Nest,
    tiling: Tiling,
    banded: Option<usize>,
    context: Context,
) -> LoopPlan {
    match banded {
        Some(dim) => bands::plan(module, nest, tiling, dim, context),
        None => LoopPlan::Vector(tiling),
    }
}

/// A parallel loop in one block for each task, if the nest may be worth several.
fn shared_loop(module: &Module, nest: &Nest, choice: &Choice, context: Context) -> Option<Split> {
    let tasks = threads::task_count(module, nest, choice.cycles, context.target);
    if tasks == Size::ONE {
        return None;
    }
    let tiling = &choice.tiling;
    let mut dims = tiling.order.clone();
    dims.retain(|&dim| !nest.is_reduction(dim) && nest.is_linear_in(dim));
    let loops: Vec<_> = dims.iter().map(|&dim| (nest.extents[dim], tiling.width(dim))).collect();
    let dim = dims[threads::loop_to_share(&loops, context.target.threads)?];
    if nest.extents[dim] == tiling.width(dim).into() {
        return None;
    }
    Some(Split::of_loop(dim, Size::extent(module, nest, dim).share(&tasks, tiling.width(dim))))
}
