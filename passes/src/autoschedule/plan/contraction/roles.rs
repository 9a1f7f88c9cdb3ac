//! Chooses which factor the lanes run along and what to pack, by estimated cycles.

use std::cmp::Reverse;

use veclift_ir::{AffineMap, Module, Target, static_product};

use super::blocks::{depth_in_l1, slab_columns};
use super::factors::{factors, fuses, own_loops, plain_operand};
use super::micro_kernel::{choose_tile, is_short, left_lanes};
use super::{Contraction, Dots, Instruction, Padding, RightSource, Slab, Weights};
use crate::autoschedule::plan::{Axis, Context, Size};
use crate::nest::vectorize::CACHE_LINE;
use crate::nest::{Nest, Operand, Stage, estimate};
use crate::numbers::div_ceil;

/// The most steps that the static inner loops of a panel's depth take together.
const MOST_INNER_STEPS: i64 = 1 << 20;

/// The bits of an address within a cache line, and within a page.
const LINE_BITS: u32 = 6;
const PAGE_BITS: u32 = 12;

/// A right factor is left in place if this many of it fit L2.
const SMALL_FACTORS_IN_L2: usize = 3;

/// A loop with fewer steps is not transposed in registers.
const LEAST_TRANSPOSED: i64 = 4;

/// The best roles, and their cycles for one point, if the nest is a contraction.
pub fn choose(module: &Module, nest: &Nest, context: Context) -> Option<(Contraction, f32)> {
    // Tiles and blocks divide by the extents.
    if nest.extents.iter().any(|&extent| module.known(extent) == Some(0)) {
        return None;
    }
    let factors = factors(module, nest)?;
    let mut candidates = Vec::new();
    for side in [1, 0] {
        for column in own_loops(nest, &factors, side) {
            if !nest.admits_lanes(column, [].into_iter()) {
                continue;
            }
            let mut contraction = with_column(module, nest, context, &factors, side, column);
            if !contraction.has_bounded_panels(nest) {
                continue;
            }
            contraction.order_rows(module, nest, context.target);
            let cycles = contraction.tune(module, nest, None, context);
            let mut slabs = Vec::new();
            if contraction.weights().is_none() {
                slabs = Slab::candidates(module, nest, &contraction);
            }
            let with_slab = |slab: Slab| {
                let mut contraction = contraction.clone();
                contraction.batch.retain(|dim| !slab.columns.contains(dim));
                let cycles = contraction.tune(module, &slab.flattened(nest), Some(slab), context);
                (contraction, cycles)
            };
            let others: Vec<_> = slabs.into_iter().map(with_slab).collect();
            if let Some(padding) = Padding::of(module, nest, &contraction, context) {
                let mut skipping = Contraction { padding: Some(padding), ..contraction.clone() };
                let cycles = skipping.tune(module, nest, None, context);
                candidates.push((skipping, cycles));
            }
            candidates.push((contraction, cycles));
            candidates.extend(others);
        }
    }
    candidates.into_iter().min_by(|a, b| a.1.total_cmp(&b.1))
}

/// The roles of the loops, if the lanes run along `column`, a loop of the factor at `side`.
fn with_column(
    module: &Module,
    nest: &Nest,
    context: Context,
    factors: &[Stage; 2],
    side: usize,
    column: usize,
) -> Contraction {
    let mut left = factors[1 - side].clone();
    let mut right = factors[side].clone();
    let mut rows: Axis = own_loops(nest, factors, 1 - side).collect();
    rows.sort_by_key(|&dim| Reverse(stride(module, &left, dim)));
    let mut depth: Vec<_> = nest.reduction_loops().collect();
    if nest.may_reassociate {
        depth.sort_by_key(|&dim| Reverse(stride(module, &left, dim)));
    }
    let scalar = module.scalar(nest.main.outputs[0].value);
    let (instruction, packed) =
        if let Some(dots) = Dots::choose(module, nest, [&left, &right], context.target) {
            left = left.computing(module, dots.left.value);
            right = right.computing(module, dots.right.value);
            (Instruction::Dot(dots), dots.kind.part())
        } else if fuses(module, nest, context) {
            (Instruction::Fma, scalar)
        } else {
            (Instruction::MultiplyThenAdd, scalar)
        };
    let sweeps = sweep_count(nest, &depth, depth_in_l1(context.target, packed));
    Contraction {
        left,
        right,
        batch: nest.parallel_loops().filter(|dim| *dim != column && !rows.contains(dim)).collect(),
        rows,
        column,
        sweeps: depth.drain(..sweeps).collect(),
        depth,
        scalar,
        instruction,
        tile_rows: 1,
        tile_columns: 1,
        packs_left: false,
        left_lanes: 1,
        right_source: RightSource::Packed,
        padding: None,
        panels: Size::ONE,
        partial_rows: Size::ONE,
        long: None,
    }
}

/// How many static outer loops of the `depth` have more than a `block` of steps inside them.
fn sweep_count(nest: &Nest, depth: &[usize], block: i64) -> usize {
    let extents: Vec<_> = depth.iter().map(|&dim| nest.extents[dim].in_type()).collect();
    let fills_blocks = |&level: &usize| {
        extents[level] > 0 && extents[level + 1..].iter().copied().fold(1, static_product) > block
    };
    (0..depth.len()).take_while(fills_blocks).count()
}

impl Contraction {
    pub(super) fn row_count(&self, nest: &Nest) -> i64 {
        nest.points(self.rows.iter().copied()).max(1)
    }

    pub(super) fn column_count(&self, nest: &Nest) -> i64 {
        nest.steps(self.column)
    }

    pub(super) fn depth_count(&self, nest: &Nest) -> i64 {
        nest.points(nest.reduction_loops()).max(1)
    }

    /// A panel spans the inner loops of the depth. Only an operand that does too bounds the product
    /// of the dynamic ones.
    fn has_bounded_panels(&self, nest: &Nest) -> bool {
        let (dynamic, fixed): (Vec<usize>, Vec<usize>) =
            self.depth.iter().skip(1).partition(|&&dim| nest.extents[dim].as_value().is_some());
        let spans = |map: &AffineMap| dynamic.iter().all(|&dim| map.position_of(dim).is_some());
        let mut maps = nest.main.inputs.iter().map(|input| &input.indexing.map);
        nest.points(fixed.into_iter()) <= MOST_INNER_STEPS
            && (dynamic.is_empty() || maps.any(spans))
    }

    /// Rows follow the left factor, so that a tile reads whole cache lines. Where it does so in any
    /// order, or the factor stays in L2, they follow the output.
    fn order_rows(&mut self, module: &Module, nest: &Nest, target: &Target) {
        let elements = self.row_count(nest).saturating_mul(self.depth_count(nest));
        let innermost = self.depth[self.depth.len() - 1];
        let reads_lines = stride(module, &self.left, innermost) == 1
            && estimate(nest.extents[innermost]) >= self.line();
        if reads_lines || self.is_small(elements, target) {
            let output = nest.last_output();
            self.rows.sort_by_key(|&dim| Reverse(output.stride(module, dim)));
        }
    }

    /// Whether L2 holds so many elements with ease.
    fn is_small(&self, elements: i64, target: &Target) -> bool {
        elements <= (target.l2_bytes / SMALL_FACTORS_IN_L2 / self.scalar.bytes()) as i64
    }

    /// Chooses the tile and what to pack, and returns the cycles for one point.
    fn tune(&mut self, module: &Module, nest: &Nest, slab: Option<Slab>, context: Context) -> f32 {
        self.left_lanes = left_lanes(module, nest, self, context.target);
        let weights = Weights::of(module, context.symbols, nest, self);
        let tile = choose_tile(nest, self, weights.is_some(), context.target);
        self.tile_rows = tile.rows;
        self.tile_columns = tile.columns;
        self.packs_left = self.should_pack_left(module, nest, context.target);
        self.right_source = match (slab, weights) {
            (Some(slab), _) => RightSource::Slab(slab),
            (None, Some(weights)) => self.source_for(module, nest, weights, context.target),
            (None, None) => self.choose_right_source(module, nest, context),
        };
        tile.cycles + self.movement_cycles(module, nest, context.target)
    }

    /// The left factor is read in place, one scalar at a time, unless it must be computed or each
    /// step would touch another cache line that other columns need again.
    fn should_pack_left(&self, module: &Module, nest: &Nest, target: &Target) -> bool {
        if plain_operand(&self.left).is_none() {
            return true;
        }
        if let Some(dots) = self.dots() {
            return !self.left_has_words(module, nest, dots);
        }
        self.rows.len() == 1
            && self.column_count(nest) > 2 * self.tile_columns
            && self.left_overflows_l1(module, nest, target)
    }

    /// Whether a tile that reads the left factor in place would touch more lines than L1 keeps.
    pub(super) fn left_overflows_l1(&self, module: &Module, nest: &Nest, target: &Target) -> bool {
        let innermost = self.depth[self.depth.len() - 1];
        let step = stride(module, &self.left, innermost).saturating_mul(self.scalar.bytes() as i64);
        // Lines that lie a power of two apart share few of L1's sets.
        let lines = target.l1_bytes as i64 >> step.trailing_zeros().clamp(LINE_BITS, PAGE_BITS);
        step >= CACHE_LINE && self.depth_count(nest) > lines / 2
    }

    /// Whether the right factor lies along the outer one of several loops of the depth.
    pub(super) fn right_lies_across_depth(&self, module: &Module) -> bool {
        let outermost = self.sweeps.first().unwrap_or(&self.depth[0]);
        self.sweeps.len() + self.depth.len() > 1 && stride(module, &self.right, *outermost) == 1
    }

    fn choose_right_source(&self, module: &Module, nest: &Nest, context: Context) -> RightSource {
        let Some(operand) = plain_operand(&self.right) else { return RightSource::Packed };
        if self.dots().is_some() {
            return RightSource::Packed;
        }
        // A dense block that L2 holds with ease is as good as a packed one.
        let step = operand.stride(module, self.depth[self.depth.len() - 1]);
        let span = self.depth_count(nest).saturating_mul(self.column_count(nest).max(step));
        let is_small = self.is_small(span, context.target);
        let is_read_once = self.row_count(nest) <= self.tile_rows;
        let is_one_panel = step == self.tile_columns && step == self.column_count(nest);
        let is_static = nest.extents[self.column].as_value().is_none();
        let is_dense = is_static && operand.stride(module, self.column) == 1;
        if is_dense && (is_small || is_read_once || is_one_panel) {
            RightSource::InPlace
        } else {
            RightSource::Packed
        }
    }

    /// The cycles for one point that go into packing and into the output.
    fn movement_cycles(&self, module: &Module, nest: &Nest, target: &Target) -> f32 {
        let costs = &target.costs;
        let lanes = target.lanes(self.scalar) as f32;
        let right = match self.right_source {
            RightSource::InPlace => 0.0,
            RightSource::Constant(_) => self.widening_cycles(module, nest, false, target),
            RightSource::Widened(_) => self.widening_cycles(module, nest, true, target),
            RightSource::Packed | RightSource::Slab(_) => self.packing_cycles(module, nest, target),
        };
        let left = if self.packs_left { costs.left_copy / lanes } else { 0.0 };
        let output = self.output_cycles(module, nest, target);
        right / self.row_count(nest) as f32
            + output / self.depth_count(nest) as f32
            + left / self.column_count(nest) as f32
    }

    /// For one element of the right factor.
    fn packing_cycles(&self, module: &Module, nest: &Nest, target: &Target) -> f32 {
        let costs = &target.costs;
        let lanes = target.lanes(self.scalar);
        let run = self.slab().and_then(|slab| slab.run.last().copied());
        let filled = filled(run.unwrap_or(self.column_count(nest)), lanes);
        let mut packed = self.depth.iter().copied().chain(self.layers());
        let dense = packed.find(|&dim| stride(module, &self.right, dim) == 1);
        let cycles = match (stride(module, &self.right, self.column), dense) {
            (0 | 1, _) => costs.copy / filled,
            (2, _) => (costs.copy + costs.interleaved_access) / filled,
            (_, Some(dim)) if estimate(nest.extents[dim]) >= LEAST_TRANSPOSED => {
                costs.transposing_copy / filled
            }
            (_, Some(_)) => costs.copy,
            (_, None) => costs.stray_copy,
        };
        let run = self.slab().map_or(1, Slab::run_length);
        if run == 1 {
            return cycles;
        }
        // Blocks are rounded out to whole runs, whose stores may straddle cache lines.
        let columns = slab_columns(nest, self, target);
        let excess = if columns % run == 0 { 0.0 } else { run as f32 / columns as f32 };
        let stores = if run % lanes == 0 { 0.0 } else { costs.copy / filled };
        (cycles + stores) * (1.0 + excess)
    }

    /// For one element of the output, and of whatever else the epilogue has across the lanes.
    fn output_cycles(&self, module: &Module, nest: &Nest, target: &Target) -> f32 {
        let costs = &target.costs;
        let is_even = self.rows.len() == 1 || self.has_aligned_tiles(nest);
        let is_whole = is_even && nest.epilogue.as_ref().is_none_or(|it| is_short(module, it));
        let cycles = |operand: &Operand| {
            if operand.stride(module, self.column) == 1 {
                costs.copy / filled(self.column_count(nest), target.lanes(self.scalar))
            } else if operand.stride(module, self.innermost_row()) != 1 {
                costs.stray_copy
            } else if is_whole {
                // The tile is transposed in registers.
                costs.copy.min(costs.transposing_copy / self.tile_rows as f32)
            } else {
                costs.copy
            }
        };
        let output = nest.last_output();
        let mut total = cycles(output);
        for other in nest.epilogue.iter().flat_map(Stage::operands) {
            let is_another = other.accumulator.is_none() && !other.is_same_place(output);
            if is_another && other.stride(module, self.column) > 1 {
                total += cycles(other);
            }
        }
        total
    }
}

/// How many lanes of a register a loop of `extent` steps fills on average.
fn filled(extent: i64, lanes: i64) -> f32 {
    extent as f32 / div_ceil(extent, lanes) as f32
}

pub(super) fn stride(module: &Module, factor: &Stage, dim: usize) -> i64 {
    factor.inputs.iter().map(|input| input.stride(module, dim)).max().unwrap_or(0)
}
