//! Whether a nest is worth threads, and which loop they share.

use veclift_ir::{Mixed, Module, Target};

use super::{Grid, LoopPlan, Size, Split};
use crate::nest::Nest;

/// With this many steps for each thread, an uneven split no longer matters.
const STEPS_FOR_BALANCE: i64 = 8;

/// How much less work a task needs if it meets the same data as the last. Tuned.
const REPEATED_TASK_DIVISOR: f32 = 8.0;

/// How many tasks, from 1 to the number of threads, a nest is worth if the instructions of a point
/// take `cycles`.
pub fn task_count(module: &Module, nest: &Nest, cycles: f32, target: &Target) -> Size {
    if target.threads == 1 {
        return Size::ONE;
    }
    let memory_cycles = bytes_per_point(module, nest) / target.costs.bytes_per_cycle;
    let points_per_task = (target.costs.task / cycles.max(memory_cycles)) as i64;
    let points = Size::points(module, nest, nest.loops());
    let worth = &points / points_per_task.max(1);
    worth.at_least(1).at_most(target.threads as i64).named("tasks")
}

/// The target for a nest that a loop repeats, whose threads find their data in their own caches.
pub fn with_small_tasks(target: &Target) -> Target {
    let mut target = target.clone();
    target.costs.task /= REPEATED_TASK_DIVISOR;
    target
}

/// A point's share of the memory that the nest touches.
fn bytes_per_point(module: &Module, nest: &Nest) -> f32 {
    let mut bytes = 0.0;
    for access in nest.operands().filter(|access| module.ty(access.value).rank() > 0) {
        let reuse = nest.points(nest.loops().filter(|&dim| !access.uses(dim)));
        bytes += module.scalar(access.value).bytes() as f32 / reuse.max(1) as f32;
    }
    bytes
}

/// Runs `body` on each block of `split`, as a task of its own.
pub fn share(split: Split, body: LoopPlan) -> LoopPlan {
    let grid = Grid { splits: vec![split], tasks: None };
    LoopPlan::Parallel { grid, temporaries: Vec::new(), body: body.into() }
}

/// Which of some loops, given outermost first as their extents and granules, to share.
///
/// Outer loops make the best tasks, but a dynamic outermost one is often a batch of one.
pub fn loop_to_share(loops: &[(Mixed, i64)], threads: usize) -> Option<usize> {
    // Negative for a dynamic loop.
    let steps: Vec<i64> =
        loops.iter().map(|(extent, granule)| extent.in_type() / granule).collect();
    let (_, outer) = steps.split_last()?;
    if let Some(even) = outer.iter().position(|&steps| splits_evenly(steps, threads)) {
        return Some(even);
    }
    if let Some(dynamic) = outer.iter().rposition(|&steps| steps < 0) {
        return Some(dynamic);
    }
    (0..steps.len()).max_by_key(|&position| steps[position] as u64)
}

pub fn splits_evenly(steps: i64, threads: usize) -> bool {
    let threads = threads as i64;
    steps > 0 && (steps % threads == 0 || steps >= STEPS_FOR_BALANCE * threads)
}
