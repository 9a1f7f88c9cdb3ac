//! The loops around the tiles of a kernel that is bound by memory rather than by arithmetic.

use veclift_ir::{Mixed, Rewriter, Target};

use super::strips::{self, Choice};
use super::{bands, threads};
use crate::linalg::nest::Nest;
use crate::linalg::vectorize::{self, State, repeat};

pub fn build(rw: &mut Rewriter, nest: Nest, choice: &Choice, target: &Target) {
    let (tiling, threads) = (&choice.tiling, target.threads);
    let mut shareable = tiling.order.clone();
    shareable.retain(|&dim| threads > 1 && !nest.is_reduction(dim) && nest.is_linear_in(dim));
    let loops: Vec<_> =
        shareable.iter().map(|&dim| (nest.extents[dim], tiling.width(dim))).collect();
    let banded = bands::loop_to_band(rw, &nest, tiling, target);
    let build_part = |rw: &mut Rewriter, nest: Nest| match banded {
        Some(dim) => bands::build(rw, nest, tiling, dim, target),
        None => drop(vectorize::build(rw, &nest, tiling)),
    };
    let Some(dim) = threads::loop_to_share(&loops, threads).map(|position| shareable[position])
    else {
        return build_part(rw, nest);
    };
    let tasks = threads::task_count(rw, &nest, choice.cycles, target);
    threads::share(rw, nest.extents[dim], tiling.width(dim), tasks, |rw, start, extent| {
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
