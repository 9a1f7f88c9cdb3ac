//! Copies blocks of the factors into the order in which tiles read them.

use veclift_ir::*;

use super::task::Task;
use crate::autoschedule::plan::LoopPlan;
use crate::autoschedule::plan::contraction::pack::{in_panels, left_map, panel_map, zeros};
use crate::autoschedule::plan::contraction::{Contraction, Direct, Packing, Side};
use crate::nest::vectorize::{State, repeat};
use crate::nest::{Nest, Operand, Stage};

/// A buffer as packing fills it, and as tiles read it. They differ only for narrow integers, where
/// several steps are read as one `i32`.
#[derive(Clone, Copy)]
pub struct Packed {
    pub elements: Value,
    pub words: Value,
    /// The sums along the depth, if a zero point needs them.
    pub sums: Option<Value>,
}

impl Packed {
    pub fn allocate(rw: &mut Rewriter, plan: &Contraction, side: Side, sizes: &[Mixed]) -> Self {
        if let Some(dots) = plan.dots() {
            return Self::of_words(rw, plan, dots, side, sizes);
        }
        let buffer = rw.alloc(sizes, plan.scalar.into());
        Self { elements: buffer, words: buffer, sums: None }
    }
}

impl Task<'_> {
    pub fn pack(&self, rw: &mut Rewriter, packing: &Packing) {
        let (direct, full_panels, clearing, last_panel) = match packing {
            Packing::Left { rows, clearing } => {
                self.pack_left(rw, rows, clearing.as_deref());
                return self.sum_rows(rw, clearing.is_some());
            }
            Packing::Widening => return self.widen_block(rw),
            Packing::Slab { copy, clearing } => {
                return self.pack_slab(rw, copy, clearing.as_deref());
            }
            Packing::Right { direct, full_panels, clearing, last_panel } => {
                (*direct, full_panels, clearing, last_panel)
            }
        };
        let plan = self.plan;
        let packed = self.buffers.right.expect("a buffer for the right factor");
        let block =
            self.factor_block(rw, &self.buffers.stages[1], &self.point, plan.column, self.columns);
        let full_count = rw.div(self.columns, plan.tile_columns);
        if let Some(copy) = full_panels {
            let (mut panels, map) = in_panels(&block, plan, full_count);
            panels.main.outputs.push(Operand::new(packed.elements, map));
            self.scope.emit_alone(rw, panels, copy);
        }
        if let Some(copy) = last_panel {
            let mut panel =
                Operand::new(packed.elements, panel_map(plan, 0.into(), block.extents.len()));
            panel.indexing.origin[0] = full_count;
            let start = rw.mul(full_count, plan.tile_columns);
            repeat(
                rw,
                [start, self.columns],
                plan.tile_columns,
                &mut State::new(),
                |rw, start, _| {
                    let rest = rw.sub(self.columns, start);
                    let mut last = block.window(rw, plan.column, start, rest);
                    last.main.outputs.push(panel);
                    if let Some(clearing) = clearing {
                        self.clear(
                            rw,
                            zeros(&last, plan.column, plan.tile_columns.into()),
                            clearing,
                        );
                    }
                    self.scope.emit_alone(rw, last, copy);
                },
            );
        }
        if let Some(dots) = plan.dots() {
            let border = if direct.is_some() { full_count } else { 0.into() };
            match direct {
                Some(Direct::Interleaved) => {
                    self.interleave_panels(rw, dots, [0.into(), border], Some(&block.main));
                }
                Some(Direct::Transposed) => self.transpose_panels(rw, dots, border, &block.main),
                None => {}
            }
            if direct.is_none() || last_panel.is_some() {
                let panels = rw.div_ceil(self.columns, plan.tile_columns);
                self.interleave_panels(rw, dots, [border, panels], None);
            }
        }
    }

    /// Rows from several loops are not evenly spaced, so they are packed one by one.
    fn pack_left(&self, rw: &mut Rewriter, copy: &LoopPlan, clearing: Option<&LoopPlan>) {
        let plan = self.plan;
        let packed = self.buffers.left.expect("a buffer for the left factor");
        let (rounds, rows) =
            if plan.rows.len() == 1 { (1.into(), self.rows) } else { (self.rows, 1.into()) };
        repeat(rw, [0.into(), rounds], 1, &mut State::new(), |rw, round, _| {
            let row = rw.add(self.row_offset, round);
            let point = self.row_point(rw, row);
            let mut block =
                self.factor_block(rw, &self.buffers.stages[0], &point, plan.innermost_row(), rows);
            let mut dest = Operand::new(packed.elements, left_map(plan, block.extents.len()));
            dest.indexing.origin[0] = round;
            block.main.outputs.push(dest);
            self.scope.emit_alone(rw, block, copy);
        });
        let Some(clearing) = clearing else { return };
        let dim = plan.innermost_row();
        let room = rw.sub(plan.packed_rows(), self.rows);
        let spare_rows = rw.min(room, plan.tile_rows - 1);
        let block = self.factor_block(rw, &self.buffers.stages[0], &self.point, dim, spare_rows);
        let mut fill = zeros(&block, dim, spare_rows);
        let mut dest = Operand::new(packed.elements, left_map(plan, fill.extents.len()));
        dest.indexing.origin[0] = self.rows;
        fill.main.outputs.push(dest);
        self.clear(rw, fill, clearing);
    }

    pub fn clear(&self, rw: &mut Rewriter, mut fill: Nest, plan: &LoopPlan) {
        fill.main.yields[0] = rw.number(Number::zero(self.plan.packed_scalar()));
        self.scope.emit_alone(rw, fill, plan);
    }

    /// A factor alone from `point`, over the block of the depth and some `steps` of the loop `dim`.
    pub fn factor_block(
        &self,
        rw: &mut Rewriter,
        factor: &Stage,
        point: &[Mixed],
        dim: usize,
        steps: Mixed,
    ) -> Nest {
        let depth = &self.plan.depth;
        let mut block =
            Nest::around(self.nest.extents.clone(), factor.clone(), self.nest.may_reassociate);
        block.narrow(rw, depth[0], self.depth.start, self.depth.extent);
        for other in self.nest.loops().filter(|other| !depth.contains(other)) {
            block.narrow(rw, other, point[other], if other == dim { steps } else { 1.into() });
        }
        block
    }
}
