//! Plans the copies of a factor's block into the order in which tiles read it.
//!
//! A copy is a nest like any other, so it is vectorized, transposed in registers where the operand
//! lies the other way, and evaluates the elementwise ops that make the factor.

use std::cmp::Reverse;

use veclift_ir::{AffineExpr, AffineMap, DYNAMIC, Mixed, Module, Shape, Type};

use super::blocks::Blocks;
use super::prefetch::{exceeds_l2, read_ahead};
use super::roles::stride;
use super::{Contraction, Direct, Heights, MicroKernel, Side, Slab};
use crate::autoschedule::plan::{Context, LoopPlan, Part, Size, VARYING, block_extent, tiling};
use crate::nest::{Nest, Operand, Stage};

/// Rows and lanes past the last ones are computed and dropped. They get zeros, since what an earlier
/// call left there must reach no other buffer, and subnormals in it would be slow.
pub enum Packing {
    Left {
        rows: Box<LoopPlan>,
        clearing: Option<Box<LoopPlan>>,
    },
    Right {
        /// How full panels of words are made, unless from a copy.
        direct: Option<Direct>,
        full_panels: Option<Box<LoopPlan>>,
        clearing: Option<Box<LoopPlan>>,
        last_panel: Option<Box<LoopPlan>>,
    },
    /// Of narrow weights, which the compiler has put in order.
    Widening,
    Slab {
        copy: Box<LoopPlan>,
        clearing: Option<Box<LoopPlan>>,
    },
}

/// `block` has one row, and the micro-kernel takes `rows`.
pub(super) fn left(
    module: &Module,
    block: &Nest,
    contraction: &Contraction,
    rows: i64,
    kernel: &MicroKernel,
    blocks: &Blocks,
    context: Context,
) -> LoopPlan {
    let mut copy = factor_alone(block, &contraction.left);
    copy.extents[contraction.column] = 1.into();
    // Rows from several loops are not evenly spaced, so they are packed one by one.
    if contraction.rows.len() == 1 {
        copy.extents[contraction.innermost_row()] = rows.into();
    }
    let planner = Planner::new(module, block, contraction, Side::Left, blocks, context);
    let map = left_map(contraction, copy.extents.len());
    let is_exact = matches!(kernel.heights, Heights::LowerFrom(_) | Heights::Aligned)
        || rows > 0 && rows % contraction.tile_rows == 0;
    let mut clearing = None;
    if !is_exact && contraction.tile_rows > 1 {
        clearing =
            Some(planner.plan(zeros(&copy, contraction.innermost_row(), VARYING), map.clone()));
    }
    LoopPlan::Pack(Packing::Left { rows: planner.plan(copy, map), clearing })
}

pub(super) fn right(
    module: &Module,
    nest: &Nest,
    block: &Nest,
    contraction: &Contraction,
    blocks: &Blocks,
    context: Context,
) -> LoopPlan {
    let planner = Planner::new(module, block, contraction, Side::Right, blocks, context);
    let mut copy = factor_alone(block, &contraction.right);
    let width = contraction.tile_columns;
    let columns = Some(block.extents[contraction.column].in_type()).filter(|&columns| columns >= 0);

    let has_full_panels = columns.is_none_or(|columns| columns >= width);
    let direct = Direct::choose(module, nest, contraction).filter(|_| has_full_panels);
    let mut full_panels = None;
    if has_full_panels && direct.is_none() {
        let count = columns.map_or(VARYING, |columns| (columns / width).into());
        let (panels, map) = in_panels(&copy, contraction, count);
        full_panels = Some(planner.plan(panels, map));
    }
    let (mut clearing, mut last_panel) = (None, None);
    if module.known(nest.extents[contraction.column]).is_none_or(|all| all % width != 0) {
        let map = panel_map(contraction, 0.into(), copy.extents.len());
        if columns.is_none() || contraction.dots().is_some() {
            clearing =
                Some(planner.plan(zeros(&copy, contraction.column, width.into()), map.clone()));
        }
        copy.extents[contraction.column] =
            columns.map_or(VARYING, |columns| (columns % width).into());
        last_panel = Some(planner.plan(copy, map));
    }
    LoopPlan::Pack(Packing::Right { direct, full_panels, clearing, last_panel })
}

pub(super) fn slab(
    module: &Module,
    nest: &Nest,
    block: &Nest,
    contraction: &Contraction,
    slab: &Slab,
    blocks: &Blocks,
    context: Context,
) -> LoopPlan {
    let mut planner = Planner::new(module, block, contraction, Side::Right, blocks, context);
    let mut copy = factor_alone(block, &contraction.right);
    let map = slab.map(contraction, copy.extents.len());
    if let Some(dim) = slab.layers {
        copy.extents[dim] = block_extent(&Size::extent(module, nest, dim), &blocks.layers);
    }
    let mut clearing = None;
    if module.known(nest.extents[contraction.column]).is_none() {
        let last_panel = zeros(&copy, contraction.column, contraction.tile_columns.into());
        clearing = Some(planner.plan(last_panel, map.clone()));
    }
    let columns = block.extents[contraction.column].in_type();
    let runs = if columns > 0 && slab.margin == 0 { columns / slab.run_length() } else { DYNAMIC };
    copy.extents[slab.columns[0]] = runs.into();
    slab.unflatten(&mut copy);
    planner.ty = slab.in_runs(&planner.ty, runs);
    LoopPlan::Pack(Packing::Slab { copy: planner.plan(copy, map), clearing })
}

fn factor_alone(block: &Nest, factor: &Stage) -> Nest {
    Nest::around(block.extents.clone(), factor.clone(), block.may_reassociate)
}

/// From the loops of a copy to `[row, depth..]`.
pub fn left_map(contraction: &Contraction, loops: usize) -> AffineMap {
    let depth = contraction.depth.iter().copied();
    AffineMap::projection(loops, [contraction.innermost_row()].into_iter().chain(depth))
}

/// From the loops of a copy to `[panel, depth.., column]`.
pub fn panel_map(contraction: &Contraction, panel: AffineExpr, loops: usize) -> AffineMap {
    let inner = contraction.depth.iter().chain([&contraction.column]).copied().map(AffineExpr::dim);
    AffineMap::new(loops, 0, [panel].into_iter().chain(inner))
}

/// The copy of `count` full panels, which a new last loop counts, and its map to them.
pub fn in_panels(copy: &Nest, contraction: &Contraction, count: Mixed) -> (Nest, AffineMap) {
    let panel = copy.extents.len();
    let mut loops: Vec<_> = (0..panel).map(AffineExpr::dim).collect();
    loops[contraction.column] =
        AffineExpr::dim(panel) * contraction.tile_columns + AffineExpr::dim(contraction.column);
    let mut panels = copy.clone();
    panels.main.substitute(&AffineMap::new(panel + 1, 0, loops));
    panels.extents[contraction.column] = contraction.tile_columns.into();
    panels.extents.push(count);
    (panels, panel_map(contraction, AffineExpr::dim(panel), panel + 1))
}

/// The loops of a copy with another `extent` for one, and without a body.
pub fn zeros(copy: &Nest, dim: usize, extent: Mixed) -> Nest {
    let mut zeros = copy.clone();
    zeros.extents[dim] = extent;
    zeros.main.inputs.clear();
    zeros.main.ops.clear();
    zeros
}

/// Plans copies into one buffer, which does not exist yet.
struct Planner<'a> {
    module: &'a Module,
    context: Context<'a>,
    ty: Type,
    /// Any output, to take the buffer's place in a nest.
    stand_in: &'a Operand,
}

impl<'a> Planner<'a> {
    fn new(
        module: &'a Module,
        block: &'a Nest,
        contraction: &Contraction,
        side: Side,
        blocks: &Blocks,
        context: Context<'a>,
    ) -> Self {
        let sizes = contraction.packed_sizes(side, blocks);
        let shape: Shape = sizes.iter().map(|size| size.fixed().unwrap_or(DYNAMIC)).collect();
        let ty = Type::memref(&shape, contraction.packed_scalar());
        Self { module, context, ty, stand_in: &block.main.outputs[0] }
    }

    fn plan(&self, mut copy: Nest, map: AffineMap) -> Box<LoopPlan> {
        copy.main.outputs.push(Operand::new(self.stand_in.value, map));
        let loops = copy.needed_loops();
        copy.keep_loops(&loops);
        let mut tiling =
            tiling::choose_for(self.module, &copy, Some(&self.ty), self.context).tiling;
        // The buffer stays in the cache, so only the factor has a say in the order.
        let distance = |dim| stride(self.module, &copy.main, dim).saturating_mul(tiling.width(dim));
        let mut order = tiling.order.clone();
        order.sort_by_key(|&dim| Reverse(distance(dim)));
        tiling.order = order;
        if copy.main.inputs.iter().any(|input| exceeds_l2(self.module, input, self.context.target))
        {
            tiling.read_ahead = read_ahead(self.module, &copy, &tiling);
        }
        LoopPlan::Select { part: Part::Nest(0), loops, body: LoopPlan::Vector(tiling).into() }
            .into()
    }
}
