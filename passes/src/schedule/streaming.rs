//! The loops around the tiles of a kernel that is bound by memory rather than by arithmetic.

use veclift_ir::{Mixed, Module, Rewriter, Target};

use super::strips::{self, Choice};
use super::threads;
use crate::linalg::nest::{Access, Nest, estimate};
use crate::linalg::vectorize::{self, State, Tiling, block_extent, repeat};

/// How many rows a reduction down the columns reads side by side: as many as prefetchers follow.
const STREAMS: i64 = 8;

pub fn build(rw: &mut Rewriter, nest: Nest, choice: &Choice, target: &Target) {
    let (tiling, threads) = (&choice.tiling, target.threads);
    let width =
        |dim| tiling.strips.iter().find(|strip| strip.dim == dim).map_or(1, |strip| strip.width);
    let mut shareable = tiling.order.clone();
    shareable.retain(|&dim| threads > 1 && !nest.is_reduction(dim) && nest.is_linear_in(dim));
    let loops: Vec<_> = shareable.iter().map(|&dim| (nest.extents[dim], width(dim))).collect();
    let banded = loop_to_band(rw, &nest, tiling, target);
    let build_part = |rw: &mut Rewriter, nest: Nest| match banded {
        Some(dim) => build_in_bands(rw, nest, tiling, dim, target),
        None => drop(vectorize::build(rw, &nest, tiling)),
    };
    let Some(dim) = threads::loop_to_share(&loops, threads).map(|position| shareable[position])
    else {
        return build_part(rw, nest);
    };
    let tasks = threads::task_count(rw, &nest, choice.cycles, target);
    threads::share(rw, nest.extents[dim], width(dim), tasks, |rw, start, extent| {
        let part = nest.window(rw, dim, start, extent);
        build_part(rw, part);
    });
}

/// Builds a nest on one thread, with the tiling that suits it.
pub fn build_serial(rw: &mut Rewriter, mut nest: Nest, target: &Target) {
    nest.drop_unit_loops();
    let choice = strips::choose(rw, &nest, target);
    build(rw, nest, &choice, &Target { threads: 1, ..target.clone() });
}

/// The outermost reduction loop, if it runs down the columns of a large input. Finishing one tile
/// at a time would then read a little of each row, which no prefetcher follows.
fn loop_to_band(module: &Module, nest: &Nest, tiling: &Tiling, target: &Target) -> Option<usize> {
    let columns = tiling.strips.last().filter(|strip| !nest.is_reduction(strip.dim))?;
    let dim = *tiling.order.iter().find(|&&dim| nest.is_reduction(dim))?;
    let (rows, row_length) = (estimate(nest.extents[dim]), estimate(nest.extents[columns.dim]));
    let runs_down =
        nest.main.inputs.iter().any(|input| {
            input.pace(module, columns.dim) == 1 && input.pace(module, dim) >= row_length
        });
    let is_large = rows.saturating_mul(row_length) > target.l1_bytes as i64 / 4;
    (runs_down
        && is_large
        && rows > 2 * STREAMS
        && row_length > columns.width
        && nest.is_linear_in(dim))
    .then_some(dim)
}

/// Sweeps all tiles over a few steps of the reduction loop `dim` at a time.
fn build_in_bands(rw: &mut Rewriter, nest: Nest, tiling: &Tiling, dim: usize, target: &Target) {
    let (before, nest, after) = nest.unfused();
    before.into_iter().for_each(|stage| build_serial(rw, stage, target));
    let is_outer = |&other: &usize| {
        let is_farther = |input: &Access| input.pace(rw, other) > input.pace(rw, dim);
        !nest.is_reduction(other)
            && nest.is_linear_in(other)
            && tiling.strips.iter().all(|strip| strip.dim != other)
            && nest.main.inputs.iter().any(is_farther)
    };
    let outer: Vec<_> = tiling.order.iter().copied().filter(is_outer).collect();
    for_each_step(rw, &[nest], &[outer], &mut |rw, nests| {
        let (nest, extent) = (&nests[0], nests[0].extents[dim]);
        repeat(rw, [0.into(), extent], STREAMS, &mut State::new(), |rw, start, _| {
            let rows = block_extent(rw, start, extent, STREAMS.into());
            let band = nest.window(rw, dim, start, rows);
            vectorize::build(rw, &band, tiling);
        });
    });
    after.into_iter().for_each(|stage| build_serial(rw, stage, target));
}

/// Runs some loops of several nests in lockstep, and builds `body` on the nests narrowed to a step.
/// `loops` has a list for each nest, and the lists agree in their extents.
pub fn for_each_step(
    rw: &mut Rewriter,
    nests: &[Nest],
    loops: &[Vec<usize>],
    body: &mut dyn FnMut(&mut Rewriter, &[Nest]),
) {
    let Some(&first) = loops[0].first() else { return body(rw, nests) };
    repeat(rw, [0.into(), nests[0].extents[first]], 1, &mut State::new(), |rw, step, _| {
        let narrowed =
            |(nest, loops): (&Nest, &Vec<usize>)| nest.window(rw, loops[0], step, Mixed::Static(1));
        let nests: Vec<_> = nests.iter().zip(loops).map(narrowed).collect();
        let inner: Vec<_> = loops.iter().map(|loops| loops[1..].to_vec()).collect();
        for_each_step(rw, &nests, &inner, body);
    });
}
