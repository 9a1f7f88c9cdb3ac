//! Copies blocks of the factors into the order in which tiles read them.

use veclift_ir::dialect::{IntPredicate, memref, vector};
use veclift_ir::*;

use super::task::Task;
use crate::autoschedule::plan::LoopPlan;
use crate::autoschedule::plan::contraction::pack::{in_panels, left_map, panel_map, zeros};
use crate::autoschedule::plan::contraction::{Contraction, Instruction, Packing};
use crate::build::collapse;
use crate::nest::vectorize::{State, repeat};
use crate::nest::{Nest, Operand, Stage};

/// A buffer as packing fills it, and as tiles read it. They differ only for pairs, where the
/// `i16`s of two steps are read as one `i32`.
#[derive(Clone, Copy)]
pub struct Packed {
    pub elements: Value,
    pub words: Value,
}

impl Packed {
    /// The dimensions of the depth follow the first.
    pub fn allocate(rw: &mut Rewriter, plan: &Contraction, sizes: &[Mixed]) -> Self {
        if plan.instruction != Instruction::Pairs {
            let buffer = rw.alloc(sizes, plan.scalar.into());
            return Self { elements: buffer, words: buffer };
        }
        let paired = plan.depth.len();
        let mut word_sizes = sizes.to_vec();
        let mut element_sizes = sizes.to_vec();
        word_sizes[paired] = rw.div_ceil(sizes[paired], 2);
        element_sizes[paired] = rw.mul(word_sizes[paired], 2);
        // The allocation multiplies the sizes, since it fails where their product would wrap.
        let bytes = rw.alloc(&[&word_sizes[..], &[4.into()]].concat(), Scalar::I8.into());
        let source = collapse(rw, bytes, vec![(0..=sizes.len()).collect()]);
        let byte_shift = rw.index(0);
        let mut view = |sizes: &[Mixed], scalar: Scalar| {
            let shape: Shape = sizes.iter().map(|size| size.in_type()).collect();
            let sizes = sizes.iter().filter_map(|size| size.as_value()).collect();
            rw.value(memref::View { source, byte_shift, sizes }, Type::memref(&shape, scalar))
        };
        Self { elements: view(&element_sizes, Scalar::I16), words: view(&word_sizes, Scalar::I32) }
    }
}

impl Task<'_> {
    pub fn pack(&self, rw: &mut Rewriter, packing: &Packing) {
        let (full_panels, clearing, last_panel) = match packing {
            Packing::Left { rows, clearing } => {
                return self.pack_left(rw, rows, clearing.as_deref());
            }
            Packing::Right { full_panels, clearing, last_panel } => {
                (full_panels, clearing, last_panel)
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
        if plan.instruction == Instruction::Pairs {
            let mut extents = vec![rw.div_ceil(self.columns, plan.tile_columns)];
            extents.extend(plan.depth.iter().map(|&dim| block.extents[dim]));
            interleave_steps(rw, packed, plan.tile_columns, &extents, &mut Vec::new());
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

    fn clear(&self, rw: &mut Rewriter, mut fill: Nest, plan: &LoopPlan) {
        fill.main.yields[0] = rw.number(Number::zero(self.plan.packed_scalar()));
        self.scope.emit_alone(rw, fill, plan);
    }

    /// A factor alone from `point`, over the block of the depth and some `steps` of the loop `dim`.
    fn factor_block(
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

/// Turns each two rows of a panel into one row of pairs, in place. An odd depth ends in zeros.
fn interleave_steps(
    rw: &mut Rewriter,
    packed: Packed,
    width: i64,
    extents: &[Mixed],
    outer: &mut Vec<Mixed>,
) {
    let (&extent, inner) = extents.split_first().expect("a loop over the depth");
    let steps = if inner.is_empty() { rw.div_ceil(extent, 2) } else { extent };
    repeat(rw, [0.into(), steps], 1, &mut State::new(), |rw, step, _| {
        if !inner.is_empty() {
            outer.push(step);
            return interleave_steps(rw, packed, width, inner, outer);
        }
        let at = |row: Mixed| [&outer[..], &[row, 0.into()]].concat();
        let along_row = AffineMap::minor_identity(outer.len() + 2, 1);
        let first = rw.mul(step, 2);
        let second = rw.add(first, 1);
        let [even, mut odd] = [first, second]
            .map(|row| rw.read(packed.elements, &at(row), along_row.clone(), &[width]));
        if extent.in_type() % 2 != 0 || extent.as_value().is_some() {
            let exists = rw.compare_indices(IntPredicate::Slt, second, extent);
            let zeros = rw.splat(&Type::vector(&[width], Scalar::I16), Number::zero(Scalar::I16));
            odd = rw.select(exists, odd, zeros);
        }
        let source =
            rw.value(vector::Interleave { even, odd }, Type::vector(&[2 * width], Scalar::I16));
        let words = rw.value(vector::BitCast { source }, Type::vector(&[width], Scalar::I32));
        rw.write(words, packed.words, &at(step), along_row);
    });
}
