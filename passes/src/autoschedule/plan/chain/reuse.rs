//! Packs a factor once for all blocks of rows that share it, as the keys of one head are shared.
//!
//! The buffer then has room for each of the contraction's own blocks, and not just for one.

use veclift_ir::{Module, Value};

use crate::autoschedule::plan::contraction::{Packing, RightSource, Side};
use crate::autoschedule::plan::{LoopPlan, Plan, Size, Split, Temporary};
use crate::nest::{Nest, Operand};

/// A packed right factor that outlives a block of rows.
#[derive(Clone)]
pub struct Kept {
    /// The blocks that are packed apart, and how many each split has.
    pub splits: Vec<(Split, Size)>,
    /// The shape of one of them.
    pub sizes: Vec<Size>,
}

impl Kept {
    pub fn sizes(&self) -> impl Iterator<Item = &Size> {
        self.splits.iter().flat_map(|(split, count)| [&split.size, count]).chain(&self.sizes)
    }
}

/// Changes the `plan` for a block of the nest `whole`, if its right factor stands still in `row`.
pub fn keep_right_factor(module: &Module, plan: &mut Plan, whole: &Nest, row: usize) -> Option<()> {
    let LoopPlan::Contraction { contraction, body } = &mut plan.root else { return None };
    let LoopPlan::Parallel { grid, temporaries, body } = &mut **body else { return None };
    let stands_still = |input: &Operand| {
        whole.main.inputs.iter().any(|own| own.element == input.element && !own.uses(row))
    };
    if !matches!(contraction.right_source, RightSource::Packed)
        || !contraction.right.inputs.iter().all(stands_still)
        || !contraction.batch.is_empty()
        || !contraction.sweeps.is_empty()
        || contraction.dots().is_some()
    {
        return None;
    }

    let mut splits = vec![grid.splits.last()?.clone()];
    let mut node = &mut **body;
    while let LoopPlan::Block { split, body, .. } = node {
        splits.push(split.clone());
        node = &mut **body;
    }
    let LoopPlan::Sequence(steps) = node else { return None };
    let [LoopPlan::Pack(Packing::Right { .. }), ..] = steps[..] else { return None };
    let (position, sizes) = temporaries.iter().enumerate().find_map(|(position, it)| match it {
        Temporary::Packed { side: Side::Right, sizes } => Some((position, sizes.clone())),
        _ => None,
    })?;
    let counted = |split: Split| {
        let steps = Size::points(module, &plan.nests[0], split.axis.iter().copied());
        let split = Split { size: split.size.at_least(1), ..split };
        let count = steps.blocks_of(&split.size);
        (split, count)
    };
    let kept = Kept { splits: splits.into_iter().map(counted).collect(), sizes };
    // The buffer is made ahead of the blocks.
    let is_known = |extent: Value| whole.extents.contains(&extent.into());
    if !kept.sizes().all(|size| size.needs_only(&is_known)) {
        return None;
    }
    temporaries.remove(position);
    let steps = std::mem::take(steps);
    *node = LoopPlan::Reuse { kept, steps };
    Some(())
}
