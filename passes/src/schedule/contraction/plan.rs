//! Chooses a contraction's roles, its register tile and what to pack, by estimated cycles.

use veclift_ir::dialect::arith::Flags;
use veclift_ir::{AffineMap, Arch, Mixed, Module, Scalar, Target, static_product};

use super::blocks::most_depth;
use super::constant::Weights;
use super::factors::{factors, fuses, own_loops, plain_operand, short_extension};
use crate::linalg::nest::{Nest, Stage, estimate};
use crate::numbers::div_ceil;
use crate::schedule::Context;

/// Each row of a tile may need a general register for its address.
const MOST_ROWS: i64 = 8;

/// The most steps that the static inner loops of a panel's depth take together.
const MOST_INNER_STEPS: i64 = 1 << 20;

/// The cycles from one multiply-add to the next on the same accumulator.
const LATENCY: f32 = 4.0;

/// `out[batch, rows, column] += left[batch, rows, depth] * right[batch, depth, column]`, with
/// lanes along the column and the left factor broadcast.
pub struct Plan {
    pub left: Stage,
    pub right: Stage,
    pub batch: Vec<usize>,
    /// These loops are counted as one, so tiles stay full however short each is.
    pub rows: Vec<usize>,
    pub column: usize,
    /// Outer reduction loops, each step of which is a block of the depth by itself.
    pub sweeps: Vec<usize>,
    pub depth: Vec<usize>,
    pub scalar: Scalar,
    /// Whether the factors are `i16`s, multiplied and added two steps at a time.
    pub in_pairs: bool,
    /// Whether a product is added without being rounded.
    pub fuses: bool,
    pub tile_rows: i64,
    pub tile_columns: i64,
    pub packs_left: bool,
    pub right_source: RightSource,
    /// The estimated cycles for one point.
    pub cycles: f32,
}

pub enum RightSource {
    InPlace,
    /// Copied block by block into panels of one tile's width.
    Packed,
    /// Packed once, by the compiler.
    Constant(Weights),
}

impl Plan {
    /// The best plan, if the nest is a contraction and that beats `rival_cycles` for a point.
    pub fn choose(
        module: &Module,
        nest: &Nest,
        context: Context,
        rival_cycles: f32,
    ) -> Option<Self> {
        // Tiles and blocks divide by the extents.
        let is_empty = nest.extents.iter().any(|&extent| module.known(extent) == Some(0));
        let factors = factors(module, nest).filter(|_| !is_empty)?;
        let roles = [1, 0]
            .into_iter()
            .flat_map(|side| own_loops(nest, &factors, side).map(move |dim| (side, dim)));
        let roles = roles.filter(|&(_, column)| nest.admits_lanes(column, [].into_iter()));
        let plans = roles
            .map(|(side, column)| Self::with_roles(module, nest, context, &factors, side, column));
        let plans = plans.filter(|plan| plan.has_bounded_panels(nest));
        plans.min_by(|a, b| a.cycles.total_cmp(&b.cycles)).filter(|plan| plan.cycles < rival_cycles)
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

    fn with_roles(
        module: &Module,
        nest: &Nest,
        context: Context,
        factors: &[Stage; 2],
        side: usize,
        column: usize,
    ) -> Self {
        let (left, right) = (factors[1 - side].clone(), factors[side].clone());
        let outer_first = |dim: &usize| std::cmp::Reverse(pace(module, &left, *dim));
        let mut rows: Vec<_> = own_loops(nest, factors, 1 - side).collect();
        let mut depth: Vec<_> = nest.reduction_loops().collect();
        rows.sort_by_key(outer_first);
        if nest.freedom.contains(Flags::REASSOC) {
            depth.sort_by_key(outer_first);
        }
        let in_pairs = factors.iter().all(|factor| short_extension(module, factor).is_some());
        let scalar = module.scalar(nest.main.outputs[0].value);
        let block = most_depth(context.target, if in_pairs { Scalar::I16 } else { scalar });
        let fills_blocks = |level: &usize| {
            let inner = depth[level + 1..].iter().map(|&dim| nest.extents[dim].in_type());
            nest.extents[depth[*level]].in_type() > 0 && inner.fold(1, static_product) > block
        };
        let outer = (0..depth.len()).take_while(fills_blocks).count();
        let mut plan = Self {
            sweeps: depth.drain(..outer).collect(),
            batch: nest
                .parallel_loops()
                .filter(|dim| *dim != column && !rows.contains(dim))
                .collect(),
            scalar,
            left,
            right,
            rows,
            column,
            depth,
            in_pairs,
            fuses: fuses(module, nest, context),
            tile_rows: 1,
            tile_columns: 1,
            packs_left: false,
            right_source: RightSource::Packed,
            cycles: 0.0,
        };
        let arithmetic = plan.choose_tile(nest, context.target);
        plan.packs_left = plan.should_pack_left(module, nest, context.target);
        plan.right_source = plan.choose_right_source(module, nest, context);
        plan.cycles = arithmetic + plan.movement_cycles(module, nest, context.target);
        plan
    }

    pub fn row_count(&self, nest: &Nest) -> i64 {
        nest.points(self.rows.iter().copied()).max(1)
    }

    fn column_count(&self, nest: &Nest) -> i64 {
        estimate(nest.extents[self.column]).max(1)
    }

    fn depth_count(&self, nest: &Nest) -> i64 {
        nest.points(nest.reduction_loops()).max(1)
    }

    /// Picks the register tile, and returns the cycles of arithmetic for one point.
    fn choose_tile(&mut self, nest: &Nest, target: &Target) -> f32 {
        let lanes = target.lanes(self.scalar);
        let registers = target.vector_registers as i64 - 1 - i64::from(!self.fuses);
        // Cranelift's multiply-add on x86-64 overwrites a factor, so it needs room for copies.
        let most_sums = if is_cranelift_x86(target) { 8 } else { registers };
        let has_static_rows = self.rows.iter().all(|&dim| nest.extents[dim].as_value().is_none());
        let (rows, vectors) = (self.row_count(nest), div_ceil(self.column_count(nest), lanes));
        let is_static = matches!(nest.extents[self.column], Mixed::Static(_));

        let total = |(tile_rows, across): (i64, i64)| {
            let lower = lower_tiles(rows, tile_rows).filter(|_| has_static_rows).unwrap_or(0);
            let strip = |across| {
                (div_ceil(rows, tile_rows) - lower) as f32 * step_cycles(target, tile_rows, across)
                    + lower as f32 * step_cycles(target, tile_rows - 1, across)
            };
            match vectors % across {
                rest if rest > 0 && is_static => {
                    (vectors / across) as f32 * strip(across) + strip(rest)
                }
                _ if is_static => (vectors / across) as f32 * strip(across),
                // On average a dynamic extent leaves half of the last panel empty.
                _ => (vectors as f32 / across as f32 + 0.5) * strip(across),
            }
        };
        let tiles = (1..=MOST_ROWS.min(rows))
            .flat_map(|r| (1..=vectors.min(8)).map(move |across| (r, across)));
        let fitting = tiles.filter(|(tall, across)| {
            (tall + 1) * across <= registers && tall * across <= most_sums
        });
        let best = fitting
            .min_by(|&a, &b| total(a).total_cmp(&total(b)))
            .expect("a tile of one register fits");
        (self.tile_rows, self.tile_columns) = (best.0, best.1 * lanes);
        let slowdown = if self.fuses || self.in_pairs { 1.0 } else { 2.0 };
        let per_step = if self.in_pairs { 2.0 } else { 1.0 };
        slowdown * total(best) / per_step / rows as f32 / self.column_count(nest) as f32
    }

    /// The left factor is read in place, one scalar at a time, unless it must be computed or each
    /// step would touch another cache line that other columns need again.
    fn should_pack_left(&self, module: &Module, nest: &Nest, target: &Target) -> bool {
        let Some(operand) = plain_operand(&self.left).filter(|_| !self.in_pairs) else {
            return true;
        };
        let bytes = self.scalar.bytes() as i64;
        let step = operand.pace(module, self.depth[self.depth.len() - 1]).saturating_mul(bytes);
        // Lines that lie a power of two apart share few of the first cache's sets.
        let reach = target.l1_bytes as i64 >> step.trailing_zeros().clamp(6, 12);
        step >= 64
            && self.rows.len() == 1
            && self.depth_count(nest) > reach / 2
            && self.column_count(nest) > 2 * self.tile_columns
    }

    fn choose_right_source(&self, module: &Module, nest: &Nest, context: Context) -> RightSource {
        let Some(operand) = plain_operand(&self.right).filter(|_| !self.in_pairs) else {
            return RightSource::Packed;
        };
        if let Some(weights) = Weights::of(module, context.symbols, nest, operand) {
            return RightSource::Constant(weights);
        }
        // A dense block that the second cache holds with ease is as good as a packed one.
        let step = operand.pace(module, self.depth[self.depth.len() - 1]);
        let span = self.depth_count(nest).saturating_mul(self.column_count(nest).max(step));
        let is_small = span <= (context.target.l2_bytes / 3 / self.scalar.bytes()) as i64;
        let is_read_once = self.row_count(nest) <= self.tile_rows;
        let is_static = matches!(nest.extents[self.column], Mixed::Static(_));
        if is_static && operand.pace(module, self.column) == 1 && (is_small || is_read_once) {
            RightSource::InPlace
        } else {
            RightSource::Packed
        }
    }

    /// The cycles for one point that go into packing and into the output.
    fn movement_cycles(&self, module: &Module, nest: &Nest, target: &Target) -> f32 {
        let contiguous = 1.5 / target.lanes(self.scalar) as f32;
        let packing = match self.right_source {
            RightSource::InPlace | RightSource::Constant(_) => 0.0,
            RightSource::Packed if pace(module, &self.right, self.column) <= 1 => contiguous,
            RightSource::Packed
                if self.depth.iter().any(|&dim| pace(module, &self.right, dim) == 1) =>
            {
                3.0 * contiguous
            }
            RightSource::Packed => 1.5,
        };
        let finish = nest.after.as_ref().map_or(&nest.main.outputs[..], |stage| &stage.outputs[..]);
        let storing = if finish[0].pace(module, self.column) == 1 { contiguous } else { 1.5 };
        let left = if self.packs_left { 2.0 * contiguous } else { 0.0 };
        packing / self.row_count(nest) as f32
            + storing / self.depth_count(nest) as f32
            + left / self.column_count(nest) as f32
    }
}

/// How many tiles should be one row lower than `tall`, so that none repeats a row, if that saves
/// enough to be worth a second copy of the code.
pub fn lower_tiles(rows: i64, tall: i64) -> Option<i64> {
    let tiles = div_ceil(rows, tall);
    let lower = tiles * tall - rows;
    (lower <= tiles && lower > rows / 64).then_some(lower)
}

/// The cycles of one step of a tile, on two multiply-add units and two load ports.
fn step_cycles(target: &Target, rows: i64, across: i64) -> f32 {
    let (products, loads) = ((rows * across) as f32, (rows + across) as f32);
    // Loads are never quite free. Those of the right factor come from the second cache, but with
    // Cranelift on x86-64 a broadcast costs more still.
    let (left, right) = if is_cranelift_x86(target) { (0.2, 0.05) } else { (0.05, 0.17) };
    (products / 2.0).max(loads / 2.0).max(LATENCY * 1.1)
        + left * rows as f32
        + right * across as f32
}

fn is_cranelift_x86(target: &Target) -> bool {
    target.arch == Arch::X86_64 && target.vector_bytes == 16
}

fn pace(module: &Module, factor: &Stage, dim: usize) -> i64 {
    factor.inputs.iter().map(|input| input.pace(module, dim)).max().unwrap_or(0)
}
