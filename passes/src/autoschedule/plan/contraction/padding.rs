//! Spares a convolution the taps that fall on the zeros around its image.
//!
//! A tile leaves out a tap if it is outside the image for all the tile's rows. So the pixels along
//! each edge are gathered into tiles of their own. With 7x7 pixels and tiles of 6 rows:
//!
//! ```text
//! a a a a a a d
//! b . . . . . d        tile a skips the top row of the window, b its left column, and so on
//! b . . . . . d
//! b . . . . . d
//! b . . . . . d
//! b . . . . . d
//! b c c c c c c
//! ```
//!
//! The products that are left out are zeros, since the weights are finite. They could only turn a
//! sum of -0 into +0, so there must be no such sum, or nothing that tells the two apart.

use std::ops::Range;

use veclift_ir::dialect::arith::{Arith, ArithOp};
use veclift_ir::{Module, Name, Value};

use super::Contraction;
use super::factors::plain_operand;
use super::weights::constant_behind;
use crate::autoschedule::plan::Context;
use crate::autoschedule::plan::tiling::UNROLLED_STEPS;
use crate::elements::{are_finite, have_negative_zero, is_negative_zero};
use crate::nest::{Nest, Stage};
use crate::numbers::{div_ceil, gcd};

/// A smaller share of the products does not repay looking up each row. Tuned.
const LEAST_SHARE: f32 = 0.015;

/// Bounds the table of rows, and the steps of a window.
const MOST_PIXELS: i64 = 1 << 14;

#[derive(Clone)]
pub struct Padding {
    pub windows: Vec<Window>,
    /// The rows of one image: those of the outermost window's loop and of all loops inside it.
    pixels: i64,
    /// How many images there are, if that is static.
    images: Option<i64>,
    /// A name for the table of rows, which no symbol has.
    pub table_name: Name,
}

/// An index `stride * row + dilation * tap` of the left factor, which is zero unless `inside`.
#[derive(Clone)]
pub struct Window {
    pub row: usize,
    pub tap: usize,
    pub stride: i64,
    pub dilation: i64,
    pub inside: Range<i64>,
    /// The extents of both loops.
    steps: i64,
    taps: i64,
    /// How many pixels apart two steps are.
    pitch: i64,
}

impl Padding {
    pub fn of(module: &Module, nest: &Nest, plan: &Contraction, context: Context) -> Option<Self> {
        let [table] = &plan.weights()?.tables[..] else { return None };
        if plan.packs_left || plan.rows.len() == 1 || !plan.scalar.is_float() {
            return None;
        }
        let rank = plain_operand(&plan.left)?.indexing.origin.len();
        let windows = (0..rank).filter_map(|dim| Window::of(module, nest, plan, dim, context));
        let windows: Vec<_> = windows.collect();
        let pixels = windows.iter().map(|window| window.pitch * window.steps).max()?;
        let is_static = plan.rows.iter().all(|&dim| nest.extents[dim].in_type() > 0);
        let images = is_static.then(|| plan.row_count(nest) / pixels);
        let mut table_name: Name = format!("rows{}", module.op_count()).into();
        while context.symbols.contains_key(&table_name) {
            table_name = format!("{table_name}_").into();
        }
        let padding = Self { windows, pixels, images, table_name };
        let only_widens =
            |&op: &_| module.get::<Arith>(op).is_some_and(|it| it.op == ArithOp::ExtF);
        let applies = padding.skipped_share(1) >= LEAST_SHARE
            && hides_sign_of_zero(module, nest, context)
            && plan.right.ops.iter().all(only_widens)
            && are_finite(&table.elements);
        applies.then_some(padding)
    }

    /// Roughly what share of the products tiles of this height leave out.
    pub fn skipped_share(&self, height: i64) -> f32 {
        let mut kept = 1.0;
        for window in &self.windows {
            // One corner goes to the neighbouring edge.
            let line = (self.pixels / window.steps - 1).max(1);
            let lost: i64 = (0..window.steps).flat_map(|step| window.lost_taps(step)).sum();
            let in_tiles = line / height * height;
            kept *= 1.0 - (lost * in_tiles) as f32 / (window.taps * self.pixels) as f32;
        }
        1.0 - kept
    }

    /// The order in which tiles of this height take the rows. It repeats once an image ends where
    /// a tile does.
    pub fn order(&self, height: i64) -> Vec<i64> {
        let period = height / gcd(self.pixels, height);
        let mut order = Vec::new();
        for image in 0..period.min(self.images.unwrap_or(period)) {
            let rows = image * self.pixels..(image + 1) * self.pixels;
            // If this is the last image, lower tiles end it.
            let lower = -rows.end % height;
            let end = rows.end - lower.rem_euclid(height) * (height - 1);
            let first = div_ceil(rows.start, height);
            let slots = (end / height - first).max(0);
            let (edges, mut rest) = self.edge_tiles(height as usize, slots as usize);
            // Spread evenly, they make all blocks of rows equally cheap.
            for (count, tile) in (0..).zip(&edges) {
                let slot = first + count * slots / edges.len() as i64;
                let gap = (slot * height) as usize - order.len();
                let pixels = rest.by_ref().take(gap).chain(tile.iter().copied());
                order.extend(pixels.map(|pixel| rows.start + pixel));
            }
            order.extend(rest.map(|pixel| rows.start + pixel));
        }
        order
    }

    /// At `most` so many full tiles of pixels that lie along one edge, and all other pixels.
    fn edge_tiles(&self, height: usize, most: usize) -> (Vec<Vec<i64>>, impl Iterator<Item = i64>) {
        let mut is_taken = vec![false; self.pixels as usize];
        let mut tiles = Vec::new();
        for side in [0, 1] {
            for window in &self.windows {
                let lost: Vec<_> = (0..window.steps).map(|s| window.lost_taps(s)[side]).collect();
                let lost = |pixel: i64| lost[(pixel / window.pitch % window.steps) as usize];
                let is_wanted = |&pixel: &i64| !is_taken[pixel as usize] && lost(pixel) > 0;
                let mut edge: Vec<_> = (0..self.pixels).filter(is_wanted).collect();
                edge.sort_by_key(|&pixel| -lost(pixel));
                for tile in edge.chunks_exact(height).take(most - tiles.len()) {
                    tile.iter().for_each(|&pixel| is_taken[pixel as usize] = true);
                    tiles.push(tile.to_vec());
                }
            }
        }
        tiles.sort_by_key(|tile| tile[0]);
        (tiles, (0..self.pixels).filter(move |&pixel| !is_taken[pixel as usize]))
    }
}

impl Window {
    /// The window along one dimension of the left factor, if it has one that reaches the zeros.
    fn of(
        module: &Module,
        nest: &Nest,
        plan: &Contraction,
        dim: usize,
        context: Context,
    ) -> Option<Self> {
        let operand = plain_operand(&plan.left)?;
        let index = operand.indexing.map.results()[dim].linear(nest.extents.len())?;
        let mut moving = nest.loops().filter(|&dim| index.coefficients[dim] != 0);
        let mut loops = [moving.next()?, moving.next()?];
        loops.sort_by_key(|&dim| nest.is_reduction(dim));
        let [row, tap] = loops;
        let small = |number: i64| (1..=MOST_PIXELS).contains(&number).then_some(number);
        let level = plan.rows.iter().position(|&dim| dim == row)?;
        let mut inner_rows = plan.rows[level + 1..].iter().map(|&dim| nest.extents[dim].in_type());
        let pitch = inner_rows.try_fold(1, |pitch, extent| small(pitch * small(extent)?))?;
        let steps = small(nest.extents[row].in_type())?;
        small(pitch * steps)?;

        // Short loops are unrolled whole.
        let inner_depth = plan.sweeps.iter().chain(&plan.depth).skip_while(|&&dim| dim != tap);
        let is_loop = nest.points(inner_depth.skip(1).copied()) > UNROLLED_STEPS;
        if moving.next().is_some() || !nest.is_reduction(tap) || !is_loop {
            return None;
        }
        let start = module.known(operand.indexing.origin[dim])?.checked_add(index.constant)?;
        let inside = context.zeros.inside(module, operand.value, dim)?;
        let (stride, dilation) = (small(index.coefficients[row])?, small(index.coefficients[tap])?);
        let taps = small(nest.extents[tap].in_type())?;
        let span = stride * (steps - 1) + dilation * (taps - 1) + 1;
        let [low, high] =
            [inside.start, inside.end].map(|i| i.saturating_sub(start).clamp(0, span));
        let window = Self { row, tap, stride, dilation, inside: low..high, steps, taps, pitch };
        (window.inside != (0..span)).then_some(window)
    }

    /// How many taps lie before the image at one step, and how many behind it.
    fn lost_taps(&self, step: i64) -> [i64; 2] {
        let before = |limit: i64| {
            div_ceil((limit - self.stride * step).max(0), self.dilation).min(self.taps)
        };
        [before(self.inside.start), self.taps - before(self.inside.end)]
    }
}

/// Whether the sums start from other than -0, or are only ever added to such a number.
fn hides_sign_of_zero(module: &Module, nest: &Nest, context: Context) -> bool {
    let is_safe = |stage, value| is_never_negative_zero(module, stage, value, context);
    // A fused product that underflows makes a -0 from any start, which must stay if it is written so.
    let is_fma =
        module.defined_by::<Arith>(nest.main.yields[0]).is_some_and(|it| it.op == ArithOp::Fma);
    if !is_fma && nest.prologues.first().is_some_and(|start| is_safe(start, start.yields[0])) {
        return true;
    }
    let Some(epilogue) = &nest.epilogue else { return false };
    let is_added = |user| match module.get::<Arith>(user) {
        Some(Arith { op: ArithOp::AddF, args, .. }) => {
            args.iter().any(|&arg| is_safe(epilogue, arg))
        }
        _ => false,
    };
    let sums = epilogue.operands().filter(|operand| operand.accumulator.is_some());
    sums.filter_map(|sum| sum.element).all(|sum| module.users(sum).all(is_added))
}

fn is_never_negative_zero(module: &Module, stage: &Stage, value: Value, context: Context) -> bool {
    if let Some(Arith { op: ArithOp::ExtF, args, .. }) = module.defined_by(value) {
        return is_never_negative_zero(module, stage, args[0], context);
    }
    let input = stage.inputs.iter().find(|input| input.element == Some(value));
    let value = input.map_or(value, |input| input.value);
    module.constant(value).is_some_and(|number| !is_negative_zero(number))
        || constant_behind(module, context.symbols, value)
            .is_some_and(|(_, elements)| !have_negative_zero(elements))
}
