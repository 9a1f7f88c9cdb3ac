//! Chooses the loops that a nest's vectors run along, their widths, and the order of all loops.
//!
//! Each loop is priced by the cycles that a point would take with the lanes along it, from how the
//! operands lie in memory and how well its extent fills a register.

use smallvec::SmallVec;
use veclift_ir::dialect::arith::{Arith, ArithOp};
use veclift_ir::dialect::memref;
use veclift_ir::{Module, Remark, Rewriter, Scalar, Target};

use crate::linalg::nest::{Access, Nest, Stage, estimate};
use crate::linalg::vectorize::{Rest, Strip, Tiling};
use crate::numbers::div_ceil;

const CACHE_LINE: i64 = 64;

/// The cycles that combining one register's lanes takes.
const HORIZONTAL_CYCLES: f32 = 5.0;

/// A window such as 3x3 is unrolled, if the body is short.
const UNROLLED_STEPS: i64 = 9;

pub struct Choice {
    pub tiling: Tiling,
    /// The estimated cycles for one point.
    pub cycles: f32,
}

struct Model<'a> {
    module: &'a Module,
    nest: &'a Nest,
    target: &'a Target,
    /// How many of the nest's widest values fill a register.
    lanes: i64,
    /// Roughly how many instructions the main stage's arithmetic takes.
    instructions: i64,
    may_reorder: bool,
}

pub fn choose(module: &Module, nest: &Nest, target: &Target) -> Choice {
    let model = Model {
        module,
        nest,
        target,
        lanes: (target.vector_bytes / widest_bytes(module, nest)) as i64,
        instructions: instructions(module, &nest.main),
        may_reorder: nest.combining_kinds(module).is_some(),
    };
    let candidates = nest.loops().rev().filter(|&dim| model.admits_lanes(dim)).map(Some);
    let priced = candidates.chain([None]).map(|along| (along, model.cycles(along)));
    let (along, cycles) =
        priced.min_by(|a, b| a.1.total_cmp(&b.1)).expect("scalar code is a candidate");
    let strips = along.map(|dim| model.strips(dim)).unwrap_or_default();
    let unroll = if model.instructions <= 4 { UNROLLED_STEPS } else { 1 };
    Choice { tiling: Tiling { order: model.order(&strips), strips, unroll }, cycles }
}

impl Choice {
    pub fn remark(&self, rw: &Rewriter, nest: &Nest) {
        let (span, strips) = (nest.main.span, &self.tiling.strips);
        rw.remark(|| {
            let widths: Vec<_> = strips.iter().map(|strip| strip.width.to_string()).collect();
            let how = match strips.last() {
                None => {
                    return Remark::missed(
                        "vectorize",
                        span,
                        "runs as scalar code: no loop is worth lanes",
                    );
                }
                Some(strip) if nest.is_reduction(strip.dim) => {
                    ", with one accumulator for each lane"
                }
                Some(_) => "",
            };
            Remark::applied(
                "vectorize",
                span,
                format!("vectorized in tiles of {}{how}", widths.join("x")),
            )
        });
    }
}

impl Model<'_> {
    fn extent(&self, dim: usize) -> i64 {
        estimate(self.nest.extents[dim]).max(1)
    }

    fn pace(&self, access: &Access, dim: usize) -> i64 {
        access.pace(self.module, dim)
    }

    fn admits_lanes(&self, dim: usize) -> bool {
        let searches = || {
            self.nest.reduction_loops().next_back() == Some(dim)
                && self.nest.accumulators().count() == self.nest.main.outputs.len()
                && self.nest.main.is_selecting(self.module)
                && self.extent(dim) >= 4 * self.lanes
        };
        self.nest.admits_lanes(dim, [].into_iter())
            && (!self.nest.is_reduction(dim) || self.may_reorder || searches())
    }

    /// Each access with how often it happens for one point: an accumulator's is rare.
    fn weighted_accesses(&self) -> impl Iterator<Item = (&Access, f32)> {
        let nest = self.nest;
        let rare = 1.0 / nest.points(nest.reduction_loops()).max(1) as f32;
        let accumulates = |output: &Access| nest.reduction_loops().any(|dim| !output.uses(dim));
        let outputs =
            nest.main.outputs.iter().map(move |a| (a, if accumulates(a) { rare } else { 1.0 }));
        let around =
            nest.before.iter().chain(&nest.after).flat_map(Stage::accesses).map(move |a| (a, rare));
        nest.main.inputs.iter().map(|input| (input, 1.0)).chain(outputs).chain(around)
    }

    fn cycles(&self, along: Option<usize>) -> f32 {
        let arithmetic = 0.4 * self.instructions as f32;
        let Some(dim) = along else {
            let latency = if self.nest.has_reduction() { 2.0 } else { 0.5 };
            return latency
                + arithmetic
                + self.weighted_accesses().map(|(_, often)| 0.5 * often).sum::<f32>();
        };
        let filled = self.extent(dim) as f32 / div_ceil(self.extent(dim), self.lanes) as f32;
        let partner = self.transposing_partner(dim);
        let transfer = |(access, often): (&Access, f32)| {
            let cycles = match self.pace(access, dim) {
                0 | 1 => 0.5,
                2 => 2.0,
                _ if partner.is_some_and(|other| self.pace(access, other) == 1) => 2.5,
                _ => filled,
            };
            cycles * often
        };
        let mut cycles = arithmetic + self.weighted_accesses().map(transfer).sum::<f32>();
        if self.nest.is_reduction(dim) {
            let steps = self.nest.points(self.nest.reduction_loops()).max(1) as f32 / filled;
            cycles += if self.may_reorder { HORIZONTAL_CYCLES / steps } else { 4.0 };
        }
        cycles / filled + self.lookup_cycles(dim)
    }

    /// Lanes along a loop that feeds a lookup's outer index make that lookup a gather.
    fn lookup_cycles(&self, dim: usize) -> f32 {
        let stage = &self.nest.main;
        let loads = stage.ops.iter().filter_map(|&op| self.module.get::<memref::Load>(op));
        let gathers = loads.filter(|load| {
            let outer = &load.indices[..load.indices.len().saturating_sub(1)];
            outer.iter().any(|&index| stage.computing(self.module, index).uses(dim))
        });
        gathers.count() as f32
    }

    /// How many of the nest's widest values take `bytes`.
    fn lanes_in(&self, bytes: i64) -> i64 {
        bytes * self.lanes / self.target.vector_bytes as i64
    }

    /// The lanes for work that grows faster than they do, such as the shuffles of a transposition.
    fn short_lanes(&self) -> i64 {
        self.lanes.min(self.lanes_in(32))
    }

    /// A parallel loop along which the operands lie that are strided along `dim`. A tile over both
    /// is transposed in registers.
    fn transposing_partner(&self, dim: usize) -> Option<usize> {
        let strided = self
            .weighted_accesses()
            .filter(|(access, often)| self.pace(access, dim) > 2 && *often > 0.1);
        let mut partners = strided.flat_map(|(access, _)| {
            self.nest.parallel_loops().filter(move |&other| self.pace(access, other) == 1)
        });
        partners.find(|&other| {
            self.extent(other).min(self.extent(dim)) * 2 >= self.short_lanes()
                && self.nest.admits_lanes(other, [dim].into_iter())
                && !self.nest.is_reduction(dim)
        })
    }

    fn strips(&self, dim: usize) -> SmallVec<[Strip; 2]> {
        let (nest, lanes) = (self.nest, self.lanes);
        let strip = |dim, width: i64, rest| Strip { dim, width: self.clamped(dim, width), rest };
        let row_of = |other: Option<usize>, rows: i64| {
            let other =
                other.filter(|&other| rows > 1 && nest.admits_lanes(other, [dim].into_iter()));
            other.map(|other| strip(other, rows, Rest::Narrower(1)))
        };
        // Enough independent work to hide latencies, and little enough to stay in registers.
        let registers = match self.instructions {
            0..=6 if nest.has_reduction() => self.target.vector_registers as i64 / 2,
            0..=40 => 4,
            41..=80 => 2,
            _ => 1,
        };
        let registers = (registers / nest.accumulators().count().max(1) as i64).max(1);

        let (row, columns) = if let Some(partner) = self.transposing_partner(dim) {
            // Whole cache lines on both sides, if the body is short enough to repeat that often.
            let is_plain = self.instructions <= 2 && !nest.has_reduction();
            let side = if is_plain { self.lanes_in(CACHE_LINE).min(16) } else { lanes.min(8) };
            let width = side.max(lanes.min(16)).max(self.short_lanes());
            (row_of(Some(partner), side), strip(dim, width, Rest::Narrower(1)))
        } else if nest.is_reduction(dim) && !self.may_reorder {
            // A strip that changes the result is repeated in scalar code.
            (None, strip(dim, 2 * self.short_lanes(), Rest::Masked))
        } else if nest.is_reduction(dim) {
            let row = row_of(self.innermost_parallel(dim), registers / 2);
            let across = (registers / row.map_or(1, |row| row.width)).min(4);
            (row, strip(dim, across * lanes, Rest::Masked))
        } else if nest.has_reduction() {
            let sharing = self.sharing_partner(dim);
            let needed = div_ceil(self.extent(dim), lanes);
            let across = needed.min(if sharing.is_some() { 2 } else { registers }).min(registers);
            let row = row_of(sharing.or(self.innermost_parallel(dim)), registers / across);
            (row, strip(dim, across * lanes, Rest::Narrower(lanes)))
        } else {
            (None, strip(dim, registers * lanes, Rest::Narrower(lanes)))
        };
        row.into_iter().chain([columns]).collect()
    }

    fn clamped(&self, dim: usize, width: i64) -> i64 {
        self.module.known(self.nest.extents[dim]).map_or(width, |extent| width.min(extent.max(1)))
    }

    /// How far apart in memory the steps of a loop are, over all operands.
    fn distance(&self, dim: usize) -> f32 {
        // A load waits for its line, and a store does not.
        let is_read = |access: &Access| access.element.is_some();
        let weight = |access: &Access| if is_read(access) { 1.0 } else { 0.25 };
        let bits = |access: &Access| {
            self.pace(access, dim).saturating_add(1).saturating_pow(2).ilog2() as f32
        };
        self.weighted_accesses().map(|(access, often)| bits(access) * weight(access) * often).sum()
    }

    fn innermost_parallel(&self, except: usize) -> Option<usize> {
        let others = self.nest.parallel_loops().filter(|&dim| dim != except);
        others.min_by(|&a, &b| self.distance(a).total_cmp(&self.distance(b)))
    }

    /// The innermost other loop, if its steps share an input's vectors along `dim`.
    fn sharing_partner(&self, dim: usize) -> Option<usize> {
        let inputs = &self.nest.main.inputs;
        self.innermost_parallel(dim)
            .filter(|&other| inputs.iter().any(|a| a.uses(dim) && !a.uses(other)))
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

/// The size of the widest number that is loaded, stored or computed in floating point.
fn widest_bytes(module: &Module, nest: &Nest) -> usize {
    let stored =
        nest.accesses().filter(|a| module.ty(a.value).rank() > 0).map(|a| module.scalar(a.value));
    let results =
        nest.main.ops.iter().flat_map(|&op| module.results(op)).map(|&value| module.scalar(value));
    let bytes =
        |scalar: Scalar| if scalar.is_float() { scalar.bytes().max(4) } else { scalar.bytes() };
    stored.chain(results.filter(|scalar| scalar.bits() <= 32)).map(bytes).max().unwrap_or(4)
}

/// Roughly how many machine instructions a stage's ops take on one register.
pub fn instructions(module: &Module, stage: &Stage) -> i64 {
    use ArithOp::*;
    let cost = |&op| match module.get::<Arith>(op).map(|arith| arith.op) {
        Some(DivF | Sqrt | Rsqrt) => 4,
        Some(AbsF | AbsI | Fma | Floor | Ceil | Trunc | RoundEven | CopySign) => 1,
        Some(op) if op.is_integer_division() || op == RemF || op.name().starts_with("math.") => 18,
        Some(_) => 1,
        None => i64::from(!module.operands(op).is_empty()),
    };
    stage.ops.iter().map(cost).sum()
}
