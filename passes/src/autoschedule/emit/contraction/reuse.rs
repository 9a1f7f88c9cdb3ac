//! Keeps a packed factor from one block of a chain's rows to the next.

use veclift_ir::{Mixed, Rewriter, Slice};

use super::pack::Packed;
use crate::autoschedule::emit::scope::Scope;
use crate::autoschedule::emit::sizes::Sizes;
use crate::autoschedule::plan::LoopPlan;
use crate::autoschedule::plan::chain::Kept;

impl Scope<'_> {
    /// The first of the `steps` packs the factor, and only the first block of rows takes it.
    pub(in crate::autoschedule::emit) fn reuse(
        &self,
        rw: &mut Rewriter,
        kept: &Kept,
        steps: &[LoopPlan],
    ) {
        let rows = self.row_block.expect("a chain around this node");
        let mut scope = self.clone();
        let factors = scope.factors.as_mut().expect("a contraction around this node");
        let whole = rw.at(rows.ahead, |rw| {
            let mut known = Sizes::default();
            let mut sizes: Vec<_> = kept.sizes.iter().map(|size| known.build(rw, size)).collect();
            for (_, count) in &kept.splits {
                let count = known.build(rw, count);
                sizes[0] = rw.mul(sizes[0], count);
            }
            rw.alloc(&sizes, factors.plan.scalar.into())
        });

        let mut block = Mixed::Static(0);
        for (split, count) in &kept.splits {
            let start = self.range(rw, &split.axis).start;
            let own = rw.div(start, self.sizes.get(&split.size));
            let earlier = rw.mul(block, self.sizes.get(count));
            block = rw.add(earlier, own);
        }
        let sizes: Vec<_> = kept.sizes.iter().map(|size| self.sizes.get(size)).collect();
        let [mut offsets, strides] = [0, 1].map(|step| vec![Mixed::Static(step); sizes.len()]);
        offsets[0] = rw.mul(block, sizes[0]);
        let part = rw.window(whole, Slice { offsets, sizes, strides });
        factors.right = Some(Packed { elements: part, words: part, sums: None });

        rw.if_then(rows.is_first, |rw| scope.emit(rw, &steps[0]));
        steps[1..].iter().for_each(|step| scope.emit(rw, step));
    }
}
