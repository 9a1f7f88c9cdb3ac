//! Packs and addresses a [`Slab`] of the right factor.

use veclift_ir::dialect::{Group, memref};
use veclift_ir::*;

use super::task::Task;
use crate::autoschedule::plan::LoopPlan;
use crate::autoschedule::plan::contraction::Slab;
use crate::autoschedule::plan::contraction::pack::zeros;
use crate::nest::Operand;

impl Task<'_> {
    pub fn pack_slab(&self, rw: &mut Rewriter, copy: &LoopPlan, clearing: Option<&LoopPlan>) {
        let plan = self.plan;
        let slab = plan.slab().expect("a slab to pack");
        let buffer = self.buffers.right.expect("a buffer for the right factor").elements;
        let run = slab.run_length();
        let start = self.point[plan.column];
        let first_run = rw.div(start, run);
        let cut = if slab.margin == 0 { 0.into() } else { rw.rem(start, run) };
        let reach = rw.add(cut, self.columns);
        let runs = rw.div_ceil(reach, run);

        let mut point = self.point.clone();
        point[plan.column] = 0.into();
        point[slab.columns[0]] = first_run;
        let mut block =
            self.factor_block(rw, &self.buffers.stages[1], &point, slab.columns[0], runs);
        slab.unflatten(&mut block);
        if let Some(dim) = slab.layers {
            block.extents[dim] = self.scope.range(rw, &[dim]).extent;
        }
        let map = slab.map(plan, block.extents.len());

        if let Some(clearing) = clearing {
            let last = rw.sub(self.columns, 1);
            let panel = rw.div(last, plan.tile_columns);
            let mut dest = Operand::new(buffer, map.clone());
            dest.indexing.origin[map.results().len() - 1] = rw.mul(panel, plan.tile_columns);
            let mut fill = zeros(&block, plan.column, plan.tile_columns.into());
            fill.main.outputs.push(dest);
            self.clear(rw, fill, clearing);
        }
        let first_column = rw.sub(slab.margin, cut);
        let dest = in_runs(rw, buffer, slab, first_column, runs);
        block.main.outputs.push(Operand::new(dest, map));
        self.scope.emit_alone(rw, block, copy);
    }

    /// The step of the loop over a slab's layers, counted in the slab.
    pub fn layer(&self, rw: &mut Rewriter) -> Option<Mixed> {
        let dim = self.plan.slab()?.layers?;
        Some(self.scope.range(rw, &[dim]).offset)
    }

    /// Where a tile's `panel` starts, at a position in the block of the depth.
    pub fn slab_indices(
        &self,
        rw: &mut Rewriter,
        slab: &Slab,
        panel: Mixed,
        position: &[Mixed],
    ) -> Vec<Mixed> {
        let shift = rw.mul(panel, self.plan.tile_columns);
        let column = rw.add(shift, slab.margin);
        self.layer(rw).into_iter().chain(position.iter().copied()).chain([column]).collect()
    }
}

/// A view of some `runs` of the buffer from a column on, with a dimension for each of their loops.
fn in_runs(rw: &mut Rewriter, buffer: Value, slab: &Slab, start: Mixed, runs: Mixed) -> Value {
    if slab.run.is_empty() {
        return buffer;
    }
    let mut sizes = rw.sizes(buffer).to_vec();
    let last = sizes.len() - 1;
    let mut offsets = vec![Mixed::Static(0); sizes.len()];
    offsets[last] = start;
    sizes[last] = rw.mul(runs, slab.run_length());
    let source = rw.window(buffer, Slice::new(offsets, sizes.clone()));

    sizes[last] = runs;
    sizes.extend(slab.run.iter().map(|&extent| Mixed::Static(extent)));
    let mut groups: Vec<Group> = (0..=last).map(|dim| Group::from_slice(&[dim])).collect();
    groups[last].extend(last + 1..sizes.len());
    let ty = slab.in_runs(rw.ty(source), runs.in_type());
    rw.value(memref::ExpandShape { source, shape: sizes[..].into(), groups }, ty)
}
