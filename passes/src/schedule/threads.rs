//! Shares a loop's steps among threads. Each point is computed as it would be on one thread.

use veclift_ir::{Mixed, Module, Rewriter, Target};

use crate::linalg::nest::{Access, Nest};
use crate::linalg::vectorize::block_extent;

/// The most that one core streams from beyond its first cache, however wide its vectors are.
const BYTES_PER_CYCLE: f32 = 32.0;

/// How many tasks, from 1 to the number of threads, a nest is worth if the instructions of a point
/// take `cycles`.
pub fn task_count(rw: &mut Rewriter, nest: &Nest, cycles: f32, target: &Target) -> Mixed {
    let threads = target.threads;
    if threads == 1 {
        return 1.into();
    }
    let cycles = cycles.max(bytes_per_point(rw, nest) / BYTES_PER_CYCLE);
    let points = rw.product(nest.extents.iter().copied());
    let worth = rw.div(points, ((target.task_cycles as f32 / cycles) as i64).max(1));
    let worth = rw.max(worth, 1);
    rw.min(worth, threads as i64)
}

/// A point's share of the memory that the nest touches.
fn bytes_per_point(module: &Module, nest: &Nest) -> f32 {
    let share = |access: &Access| {
        let reuse = nest.points(nest.loops().filter(|&dim| !access.uses(dim)));
        module.scalar(access.value).bytes() as f32 / reuse.max(1) as f32
    };
    nest.accesses().filter(|access| module.ty(access.value).rank() > 0).map(share).sum()
}

/// The size of blocks, a positive multiple of `granule`, of which `count` cover `extent`.
pub fn block_size(rw: &mut Rewriter, extent: Mixed, count: Mixed, granule: i64) -> Mixed {
    let granules = rw.div_ceil(extent, granule);
    let each = rw.div_ceil(granules, count);
    let each = rw.max(each, 1);
    rw.mul(each, granule)
}

/// Builds `body` for the start and the extent of each task's share of a loop.
pub fn share(
    rw: &mut Rewriter,
    extent: Mixed,
    granule: i64,
    tasks: Mixed,
    body: impl FnOnce(&mut Rewriter, Mixed, Mixed),
) {
    if tasks == Mixed::Static(1) {
        return body(rw, 0.into(), extent);
    }
    let size = block_size(rw, extent, tasks, granule);
    let count = rw.div_ceil(extent, size);
    rw.forall(&[count], |rw, task| {
        let start = rw.mul(task[0], size);
        let share = block_extent(rw, start, extent, size);
        body(rw, start, share);
    });
}

/// Which of some loops, given outermost first as their extents and granules, to share.
///
/// Outer loops make the best tasks, but a dynamic outermost one is often a batch of one.
pub fn loop_to_share(loops: &[(Mixed, i64)], threads: usize) -> Option<usize> {
    let steps = |position: usize| loops[position].0.in_type() / loops[position].1;
    let threads = threads as i64;
    let is_even = |&position: &usize| {
        let steps = steps(position);
        steps > 0 && (steps % threads == 0 || steps >= 8 * threads)
    };
    let outer = 0..loops.len().saturating_sub(1);
    (outer.clone().find(is_even))
        .or_else(|| outer.rev().find(|&position| steps(position) < 0))
        .or_else(|| (0..loops.len()).max_by_key(|&position| steps(position) as u64))
}
