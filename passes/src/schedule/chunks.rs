//! Cuts a reduction of everything to one value into chunks that threads can share.
//!
//! ```text
//! for each chunk, on any thread: parts[chunk] = reduce(chunk)
//! result = reduce(start, parts)
//! ```
//!
//! The chunks depend on the sizes alone, so a sum has the same bits on any number of threads.

use veclift_ir::dialect::CombiningKind;
use veclift_ir::{AffineMap, Mixed, Module, Rewriter, Target, Value, Values};

use super::strips::Choice;
use super::threads;
use crate::linalg::nest::{Indexing, Nest};
use crate::linalg::vectorize::{self, State, Tile, block_extent, repeat, stack_buffer};

/// Starting and finishing a chunk then takes about 1% of its time.
const LEAST_POINTS: i64 = 1 << 15;

/// The parts are combined one after the other, so their number adds to a sum's error.
const MOST_CHUNKS: i64 = 64;

/// The number of threads for which the loop to cut is chosen, whatever their real number.
const NOMINAL_THREADS: usize = 8;

pub struct Chunks {
    dim: usize,
    kinds: Vec<CombiningKind>,
}

impl Chunks {
    pub fn choose(module: &Module, nest: &Nest, choice: &Choice, target: &Target) -> Option<Self> {
        let is_static = nest.extents.iter().all(|&extent| module.known(extent).is_some());
        let is_small = is_static && nest.points(nest.loops()) < 2 * LEAST_POINTS;
        if is_small || nest.parallel_loops().next().is_some() {
            return None;
        }
        let kinds = nest.combining_kinds(module)?;
        let rounds = |(&kind, output): (&CombiningKind, usize)| {
            module.scalar(nest.main.yields[output]).is_float()
                && matches!(kind, CombiningKind::Add | CombiningKind::Mul)
        };
        if target.threads == 1 && !kinds.iter().zip(nest.accumulators()).any(rounds) {
            return None;
        }
        let mut dims = choice.tiling.order.clone();
        dims.retain(|&dim| nest.is_linear_in(dim));
        let loops: Vec<_> =
            dims.iter().map(|&dim| (nest.extents[dim], choice.tiling.width(dim))).collect();
        Some(Self { dim: dims[threads::loop_to_share(&loops, NOMINAL_THREADS)?], kinds })
    }

    pub fn build(&self, rw: &mut Rewriter, nest: &Nest, choice: &Choice, target: &Target) {
        let extent = nest.extents[self.dim];
        let points = rw.product(nest.extents.iter().copied());
        let wanted = rw.div(points, LEAST_POINTS);
        let wanted = rw.min(wanted, MOST_CHUNKS);
        let wanted = rw.max(wanted, 1);
        let size = threads::block_size(rw, extent, wanted, choice.tiling.width(self.dim));
        let count = rw.div_ceil(extent, size);
        let buffer = |output: usize| {
            let scalar = rw.scalar(nest.main.yields[output]);
            stack_buffer(rw, &[MOST_CHUNKS], scalar)
        };
        let parts: Values = nest.accumulators().map(buffer).collect();

        let tasks = threads::task_count(rw, nest, choice.cycles, target);
        threads::share(rw, count, 1, tasks, |rw, first, share| {
            repeat(rw, [0.into(), share], 1, &mut State::new(), |rw, offset, _| {
                let chunk = rw.add(first, offset);
                let start = rw.mul(chunk, size);
                let length = block_extent(rw, start, extent, size);
                let window = nest.window(rw, self.dim, start, length);
                let part = self.gathering_into(rw, window, &parts, chunk);
                vectorize::build(rw, &part, &choice.tiling);
            });
        });
        self.combine(rw, nest, &parts, count);
    }

    /// The nest's main stage alone, with `parts[chunk]` for its accumulators, which start neutral.
    fn gathering_into(&self, rw: &mut Rewriter, nest: Nest, parts: &[Value], chunk: Mixed) -> Nest {
        let mut part = Nest::around(nest.extents.clone(), nest.main.clone(), nest.freedom);
        let loops = nest.extents.len();
        let place = Indexing { map: AffineMap::new(loops, 0, [0.into()]), origin: vec![chunk] };
        for ((output, &buffer), kind) in nest.accumulators().zip(parts).zip(&self.kinds) {
            let neutral = rw.number(kind.neutral(rw.scalar(buffer)));
            Tile::origin(loops).write(rw, neutral, buffer, &place);
            part.main.outputs[output].value = buffer;
            part.main.outputs[output].indexing = place.clone();
        }
        part
    }

    fn combine(&self, rw: &mut Rewriter, nest: &Nest, parts: &[Value], count: Mixed) {
        let tile = Tile::origin(nest.extents.len());
        let mut outputs: State = nest.main.outputs.iter().map(|output| output.value).collect();
        let initial = nest.initial_values(rw, &tile, &outputs);
        let gathering = rw.for_loop([0.into(), count, 1.into()], &initial, |rw, chunk, totals| {
            let mut next = Values::new();
            for ((&total, &buffer), kind) in totals.iter().zip(parts).zip(&self.kinds) {
                let part = rw.load(buffer, Values::from_slice(&[chunk]));
                next.push(rw.arith(kind.op(rw.scalar(part)), &[total, part]));
            }
            next
        });
        let totals = Values::from_slice(rw.results(gathering));
        nest.finish(rw, &tile, &totals, &mut outputs);
    }
}
