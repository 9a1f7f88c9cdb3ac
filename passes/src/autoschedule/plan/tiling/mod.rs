//! Chooses the loops that a nest's vectors run along, their widths, and the order of all loops.
//!
//! Each loop is priced by the cycles that a point would take with the lanes along it, from how the
//! operands lie in memory and how well its extent fills a register.

mod records;
mod sliding;
pub mod tiny;

use smallvec::SmallVec;
use veclift_ir::{Module, Scalar, Shape, Target, Type, cost};

use super::{Context, body};
use crate::nest::extremum::Extremum;
use crate::nest::vectorize::{Arrangement, CACHE_LINE, Groups, Rest, RunningTotal, Strip, Tiling};
use crate::nest::{Nest, Operand, Stage};
use crate::numbers::div_ceil;

/// How far ahead of its stores a transposition asks for the output.
const PREFETCHED_LINES: i64 = 2;

/// A window such as 3x3 is unrolled.
pub const UNROLLED_STEPS: i64 = 9;

/// The most instructions, for each sum, of a body that is unrolled, and of one that only moves its operands.
const SHORT_BODY: i64 = 4;
const COPYING_BODY: i64 = 2;

/// The most lanes along a side of a tile that is transposed, for a copy and for a longer body.
const COPY_SIDE: i64 = 16;
const COMPUTED_SIDE: i64 = 8;

/// Work that grows faster than the lanes, such as a transposition's shuffles, stays this narrow.
const SHORT_VECTOR_BYTES: i64 = 32;

/// The most registers along one row of a reduction: enough to hide the latency of an addition.
const ROW_ACCUMULATORS: i64 = 4;

/// A long body is worth compiling several times over if the nest runs this many instructions.
const LONG_RUN: i64 = 1 << 16;

/// A search pays from this many registers on.
const SEARCHED_REGISTERS: i64 = 4;

/// A register of keys comes with its positions and its comparisons.
const REGISTERS_PER_KEY: i64 = 8;

/// An access that happens for fewer of the points does not shape the tile.
const RARE: f32 = 0.1;

/// A load waits for its line, and a store does not.
const STORE_WEIGHT: f32 = 0.25;

pub struct Choice {
    pub tiling: Tiling,
    /// The estimated cycles for one point.
    pub cycles: f32,
}

impl Choice {
    /// The same estimate in the terms of a micro-kernel, which counts a multiply-add as one
    /// instruction and its loads as free. Only tiles over records come close enough for that to count.
    pub fn cycles_as_contraction(&self) -> f32 {
        if self.tiling.arrangement == Arrangement::Strided {
            self.cycles
        } else {
            self.cycles / 2.0
        }
    }
}

/// How the loops walk over one operand.
struct Stream<'a> {
    operand: &'a Operand,
    /// In elements, for each loop.
    strides: Shape,
    is_read: bool,
    is_written: bool,
    /// How often it is accessed for one point: an accumulator rarely is.
    frequency: f32,
}

struct Model<'a> {
    module: &'a Module,
    nest: &'a Nest,
    target: &'a Target,
    streams: Vec<Stream<'a>>,
    /// How many of the nest's widest values fill a register.
    lanes: i64,
    /// Roughly how many instructions the main stage's arithmetic takes.
    instructions: i64,
    may_reorder: bool,
    has_running_total: bool,
}

pub fn choose(module: &Module, nest: &Nest, context: Context) -> Choice {
    choose_for(module, nest, None, context)
}

/// `output` is the type of the nest's one output, if that is a buffer that does not exist yet.
pub fn choose_for(module: &Module, nest: &Nest, output: Option<&Type>, context: Context) -> Choice {
    let model = Model::new(module, nest, output, context.target);
    let mut candidates = Vec::new();
    if context.options.vectorize {
        candidates.extend(nest.loops().rev().filter(|&dim| model.admits_lanes(dim)).map(Some));
    }
    candidates.push(None);
    let priced = candidates.into_iter().map(|along| (along, model.cycles(along)));
    let (along, cycles) =
        priced.min_by(|a, b| a.1.total_cmp(&b.1)).expect("scalar code is a candidate");
    let strips = along.map(|dim| model.strips(dim)).unwrap_or_default();
    let sums = if model.may_reorder { nest.accumulators().count().max(1) as i64 } else { 1 };
    let unroll = if model.instructions <= SHORT_BODY * sums { UNROLLED_STEPS } else { 1 };
    // A buffer that is yet to be made holds one block, and so stays in the cache.
    let prefetch = along.filter(|_| output.is_none()).and_then(|dim| model.prefetch_distance(dim));
    let order = model.order(&strips);
    let mut tiling = Tiling { unroll, prefetch, ..Tiling::new(order, strips) };
    if context.options.vectorize
        && output.is_none()
        && let Some(choice) = model.over_records(cycles)
    {
        return choice;
    }
    sliding::reshape(module, nest, &mut tiling, model.lanes, context.target);
    Choice { tiling, cycles }
}

impl<'a> Model<'a> {
    fn new(module: &'a Module, nest: &'a Nest, output: Option<&Type>, target: &'a Target) -> Self {
        let reductions: SmallVec<[usize; 4]> = nest.reduction_loops().collect();
        let rare = 1.0 / nest.points(reductions.iter().copied()).max(1) as f32;
        let mut operands: Vec<(&Operand, &Type, f32)> = Vec::new();
        for input in &nest.main.inputs {
            operands.push((input, module.ty(input.value), 1.0));
        }
        for access in &nest.main.outputs {
            let accumulates = reductions.iter().any(|&dim| !access.uses(dim));
            let ty = output.unwrap_or(module.ty(access.value));
            operands.push((access, ty, if accumulates { rare } else { 1.0 }));
        }
        for access in nest.prologues.iter().chain(&nest.epilogue).flat_map(Stage::operands) {
            operands.push((access, module.ty(access.value), rare));
        }
        let widest = widest_bytes(module, &nest.main, operands.iter().map(|operand| operand.1));
        let outputs = || nest.stages().flat_map(|stage| &stage.outputs);
        let streams = operands.iter().map(|&(access, ty, frequency)| Stream {
            operand: access,
            strides: access.indexing.strides(ty),
            is_read: access.element.is_some(),
            is_written: outputs().any(|output| std::ptr::eq(output, access)),
            frequency,
        });
        Self {
            module,
            nest,
            target,
            streams: streams.collect(),
            lanes: (target.vector_bytes() / widest) as i64,
            instructions: instructions(module, &nest.main),
            may_reorder: nest.combining_kinds(module).is_some(),
            has_running_total: RunningTotal::of(module, nest).is_some(),
        }
    }

    fn admits_lanes(&self, dim: usize) -> bool {
        let nest = self.nest;
        if !nest.admits_lanes(dim, [].into_iter()) {
            return nest.admits_reversed_lanes(self.module, dim);
        }
        if !nest.is_reduction(dim) || self.may_reorder || self.has_running_total {
            return true;
        }
        // What is left is a search, such as an argmax.
        nest.is_search(self.module, dim)
            && (self.key_lanes().is_some()
                || self.nest.steps(dim) >= SEARCHED_REGISTERS * self.lanes)
    }

    /// How many keys, each with a position, fill a register, if a search is for an extremum.
    fn key_lanes(&self) -> Option<i64> {
        let key = self.module.scalar(Extremum::of(self.module, &self.nest.main)?.key);
        Some(self.target.lanes(key).min(self.target.lanes(Scalar::I32)))
    }

    fn cycles(&self, along: Option<usize>) -> f32 {
        let costs = &self.target.costs;
        let arithmetic = costs.instruction * self.instructions as f32;
        let Some(dim) = along else {
            let overhead =
                if self.nest.has_reduction() { costs.scalar_reduction } else { costs.scalar_loop };
            let accesses: f32 = self.streams.iter().map(|s| costs.access * s.frequency).sum();
            return overhead + arithmetic + accesses;
        };
        let filled =
            self.nest.steps(dim) as f32 / div_ceil(self.nest.steps(dim), self.lanes) as f32;
        let partner = self.transposing_partner(dim).or_else(|| Some(self.ordered_rows(dim)?.dim));
        let mut accesses = 0.0;
        for stream in &self.streams {
            let cycles = match stream.strides[dim] {
                0 | 1 => costs.access,
                2 => costs.interleaved_access,
                _ if partner.is_some_and(|other| stream.strides[other] == 1) => {
                    costs.transposed_access
                }
                _ => self.strided_access(stream, dim, filled),
            };
            accesses += cycles * stream.frequency;
        }
        let mut cycles = arithmetic + accesses;
        if self.nest.is_reduction(dim) {
            let steps = self.nest.points(self.nest.reduction_loops()).max(1) as f32 / filled;
            cycles += if self.may_reorder {
                costs.horizontal / steps
            } else if self.has_running_total {
                // Each round moves lanes and combines them, and one more passes the total on.
                (costs.shuffle + costs.instruction) * (self.lanes.ilog2() + 1) as f32
            } else if self.key_lanes().is_some() {
                costs.extremum * filled / self.nest.steps(dim) as f32
            } else {
                costs.search
            };
        }
        cycles / filled + self.gather_cycles(dim)
    }

    /// The cycles for a register of `filled` elements that are not neighbours.
    fn strided_access(&self, stream: &Stream, dim: usize, filled: f32) -> f32 {
        let (costs, stride) = (&self.target.costs, stream.strides[dim]);
        // Only a masked store can skip the gaps.
        let takes_gaps = cost::has_short_gaps(stride, filled as i64)
            && stream.operand.has_static_stride(self.module, dim)
            && (!stream.is_written || self.target.vector_bytes() == 64);
        if takes_gaps {
            costs.interleaved_access * stride as f32 / 2.0
        } else {
            // Of two loops that both scatter, the one with the shorter steps suits the caches.
            let doublings = if stream.is_written { stride.max(1).ilog2().min(16) } else { 0 };
            costs.gathered_lane * filled * (1.0 + doublings as f32 / 128.0)
        }
    }

    fn gather_cycles(&self, dim: usize) -> f32 {
        body::gather_cycles(self.module, &self.nest.main, dim, self.target)
    }

    /// How many of the nest's widest values take `bytes`.
    fn lanes_in(&self, bytes: i64) -> i64 {
        bytes * self.lanes / self.target.vector_bytes() as i64
    }

    fn short_lanes(&self) -> i64 {
        self.lanes.min(self.lanes_in(SHORT_VECTOR_BYTES))
    }

    /// A parallel loop along which the operands lie that are strided along `dim`. A tile over both
    /// is transposed in registers.
    fn transposing_partner(&self, dim: usize) -> Option<usize> {
        if self.nest.is_reduction(dim) {
            return None;
        }
        for stream in self.streams.iter().filter(|s| s.strides[dim] > 2 && s.frequency > RARE) {
            for other in self.nest.parallel_loops().filter(|&other| stream.strides[other] == 1) {
                let fills_half =
                    self.nest.steps(other).min(self.nest.steps(dim)) * 2 >= self.short_lanes();
                if fills_half && self.nest.admits_lanes(other, [dim].into_iter()) {
                    return Some(other);
                }
            }
        }
        None
    }

    /// The steps of a reduction that keeps its order, if inputs lie along it and are strided along
    /// `dim`. A tile over both is transposed in registers, and its rows are taken in turn.
    fn ordered_rows(&self, dim: usize) -> Option<Strip> {
        let nest = self.nest;
        let only_accumulates = nest.accumulators().count() == nest.main.outputs.len();
        if self.may_reorder || nest.is_reduction(dim) || !only_accumulates {
            return None;
        }
        let inner = nest.reduction_loops().next_back()?;
        let is_crossed = |s: &&Stream| s.strides[dim] > 2 && s.strides[inner] == 1;
        // Whole cache lines, since so many rows may share one set. A longer body is repeated less.
        let steps = match self.streams.iter().filter(is_crossed).count() {
            0 => return None,
            1 if self.instructions <= SHORT_BODY => self.lanes.min(COPY_SIDE),
            _ if self.instructions <= 4 * SHORT_BODY => self.lanes.min(COMPUTED_SIDE),
            _ => self.lanes.min(COMPUTED_SIDE / 2),
        };
        self.rows(Some(inner), steps, dim).filter(|strip| strip.width > 1)
    }

    /// A transposed tile writes one line in each of many rows, which no prefetcher follows, and
    /// stores that miss wait in turn. So where the output may not fit L2, each asks for a later line.
    fn prefetch_distance(&self, dim: usize) -> Option<i64> {
        let nest = self.nest;
        self.transposing_partner(dim)?;
        let is_dynamic = nest.extents.iter().any(|extent| extent.in_type() < 0);
        let exceeds_l2 = nest.points(nest.loops()) > self.lanes_in(self.target.l2_bytes as i64 / 2);
        let writes_rows = nest.main.outputs.iter().all(|output| {
            self.module.ty(output.value).is_memref() && output.stride(self.module, dim) == 1
        });
        let is_worthwhile = (is_dynamic || exceeds_l2) && writes_rows && !nest.has_reduction();
        is_worthwhile.then(|| self.lanes_in(PREFETCHED_LINES * CACHE_LINE))
    }

    /// For each accumulator, enough independent work to hide latencies, and little enough to stay
    /// in registers.
    fn registers_per_tile(&self) -> i64 {
        let in_loops =
            body::registers_in_loops(self.module, &self.nest.main, self.lanes, self.target);
        let ops = self.nest.main.all_ops(self.module).into_iter();
        let mut registers = match ops.map(|op| cost::instructions(self.module, op)).sum() {
            0..=6 if self.nest.has_reduction() => self.target.vector_registers() as i64 / 2,
            0..=40 => 4,
            41..=80 => 2,
            _ => 1,
        };
        let tiles = self.nest.points(self.nest.loops()) / self.lanes;
        let runs_long = tiles.saturating_mul(self.instructions) >= LONG_RUN;
        if registers < 4 && runs_long {
            let chains = body::registers_for_latency(self.module, &self.nest.main, self.target);
            registers = registers.max(chains);
        }
        registers = in_loops.map_or(registers, |most| most.min(registers));
        if runs_long && body::chases_indices(self.module, &self.nest.main) {
            registers *= 2;
        }
        let accumulators = self.nest.accumulators().count().max(1) as i64;
        // Several accumulators may still be one chain, as those of an argmax are.
        let least = if registers >= 4 && accumulators <= registers { 2 } else { 1 };
        (registers / accumulators).max(least)
    }

    fn strips(&self, dim: usize) -> SmallVec<[Strip; 2]> {
        let lanes = self.lanes;
        let registers = self.registers_per_tile();
        let mut rows = None;
        let columns = if let Some(partner) = self.transposing_partner(dim) {
            // Whole cache lines on both sides, if the body is short enough to repeat that often.
            let is_copy = self.instructions <= COPYING_BODY && !self.nest.has_reduction();
            let side = if is_copy {
                self.lanes_in(CACHE_LINE).min(COPY_SIDE)
            } else {
                lanes.min(COMPUTED_SIDE)
            };
            rows = self.rows(Some(partner), side, dim);
            let width = side.max(lanes.min(COPY_SIDE)).max(self.short_lanes());
            self.strip(dim, width, Rest::Narrower(1))
        } else if self.nest.is_reduction(dim) && self.has_running_total {
            self.strip(dim, lanes, Rest::Masked)
        } else if self.nest.is_reduction(dim) && !self.may_reorder {
            let registers = self.target.vector_registers() as i64 / REGISTERS_PER_KEY;
            let width = self.key_lanes().map_or(2 * self.short_lanes(), |lanes| registers * lanes);
            self.strip(dim, width, Rest::Masked)
        } else if self.nest.is_reduction(dim) {
            // Where one register holds a whole row, only more rows give more accumulators.
            let least =
                if self.nest.steps(dim) <= lanes { registers.min(ROW_ACCUMULATORS) } else { 1 };
            rows = self.rows(self.innermost_parallel(dim), least.max(registers / 2), dim);
            let across = (registers / rows.map_or(1, |rows| rows.width)).min(ROW_ACCUMULATORS);
            let grouped = Groups::of(self.module, self.nest).and_then(|groups| {
                let strip = self.strip(dim, across.max(groups.size()) * lanes, Rest::Masked);
                groups.suit(self.nest, &strip).then_some(strip)
            });
            grouped.unwrap_or_else(|| self.strip(dim, across * lanes, Rest::Masked))
        } else if let Some(steps) = self.ordered_rows(dim) {
            rows = Some(steps);
            self.strip(dim, lanes.clamp(COMPUTED_SIDE, COPY_SIDE), Rest::Masked)
        } else if self.nest.has_reduction() {
            let sharing = self.sharing_partner(dim);
            let most = if sharing.is_some() { registers.min(2) } else { registers };
            let across = div_ceil(self.nest.steps(dim), lanes).min(most);
            rows = self.rows(sharing.or(self.innermost_parallel(dim)), registers / across, dim);
            self.strip(dim, across * lanes, Rest::Narrower(lanes))
        } else {
            self.strip(dim, registers * lanes, Rest::Narrower(lanes))
        };
        rows.into_iter().chain([columns]).collect()
    }

    /// A second dimension for vectors whose lanes run along `columns`.
    fn rows(&self, dim: Option<usize>, height: i64, columns: usize) -> Option<Strip> {
        let dim =
            dim.filter(|&dim| height > 1 && self.nest.admits_lanes(dim, [columns].into_iter()))?;
        Some(self.strip(dim, height, Rest::Narrower(1)))
    }

    fn strip(&self, dim: usize, width: i64, rest: Rest) -> Strip {
        let width = match self.module.known(self.nest.extents[dim]) {
            Some(extent @ 0..) => width.min(extent.max(1)),
            _ => width,
        };
        Strip { dim, width, rest }
    }

    /// How far apart in memory the steps of a loop are, over all operands, on a logarithmic scale.
    fn distance(&self, dim: usize) -> f32 {
        let mut distance = 0.0;
        for stream in &self.streams {
            let bits = stream.strides[dim].saturating_add(1).saturating_pow(2).ilog2() as f32;
            let weight = if stream.is_read { 1.0 } else { STORE_WEIGHT };
            distance += bits * weight * stream.frequency;
        }
        distance
    }

    fn innermost_parallel(&self, except: usize) -> Option<usize> {
        let others = self.nest.parallel_loops().filter(|&dim| dim != except);
        others.min_by(|&a, &b| self.distance(a).total_cmp(&self.distance(b)))
    }

    /// The innermost other loop, if its steps share an input's vectors along `dim`.
    fn sharing_partner(&self, dim: usize) -> Option<usize> {
        let other = self.innermost_parallel(dim)?;
        let inputs = &self.nest.main.inputs;
        inputs.iter().any(|input| input.uses(dim) && !input.uses(other)).then_some(other)
    }

    fn order(&self, strips: &[Strip]) -> Vec<usize> {
        let depth = |dim| strips.iter().position(|strip| strip.dim == dim);
        let outer_first = |a: &usize, b: &usize| {
            depth(*a).cmp(&depth(*b)).then(self.distance(*b).total_cmp(&self.distance(*a)))
        };
        let mut parallel: Vec<_> = self.nest.parallel_loops().collect();
        let mut reductions: Vec<_> = self.nest.reduction_loops().collect();
        parallel.sort_by(outer_first);
        if self.may_reorder {
            reductions.sort_by(outer_first);
        }
        [parallel, reductions].concat()
    }
}

/// The size of the widest number that is loaded or stored, or computed in up to 32 bits.
fn widest_bytes<'a>(
    module: &Module,
    stage: &Stage,
    operands: impl Iterator<Item = &'a Type>,
) -> usize {
    let stored = operands.filter(|ty| ty.rank() > 0).filter_map(Type::scalar);
    let results = stage.all_ops(module).into_iter().flat_map(|op| module.results(op));
    let computed = results.map(|&value| module.scalar(value)).filter(|scalar| scalar.bits() <= 32);
    // Half floats compute as `f32`.
    let bytes =
        |scalar: Scalar| if scalar.is_float() { scalar.bytes().max(4) } else { scalar.bytes() };
    stored.chain(computed).map(bytes).max().unwrap_or(4)
}

/// Roughly how many machine instructions a stage's ops take on one register.
pub fn instructions(module: &Module, stage: &Stage) -> i64 {
    stage.ops.iter().map(|&op| cost::total_instructions(module, op)).sum()
}
