//! The packing and the micro-kernel of a contraction.

mod constant;
mod dots;
mod pack;
mod padding;
mod panels;
mod prefetch;
mod reuse;
mod slab;
mod steps;
mod task;
mod tile;
mod weights;

use veclift_ir::{Mixed, Rewriter, Value};

use super::scope::Scope;
use super::sizes::Sizes;
use crate::autoschedule::plan::contraction::factors::plain_operand;
use crate::autoschedule::plan::contraction::slab::without_factors;
use crate::autoschedule::plan::contraction::{Contraction, Side};
use crate::autoschedule::plan::{LoopPlan, Temporary};
use crate::nest::vectorize::summation::LongSum;
use crate::nest::{Operand, Stage};
use pack::Packed;
use padding::RowOrder;

/// A contraction, with the buffers that have been made for it.
#[derive(Clone)]
pub struct Factors<'a> {
    plan: &'a Contraction,
    /// The stages that compute each factor as it is packed.
    stages: &'a [Stage; 2],
    long: Option<LongSum>,
    left: Option<Packed>,
    /// The left factor if it is not packed. Bytes are viewed as words.
    left_in_place: Option<&'a Operand>,
    right: Option<Packed>,
    /// The packed constants of the right factor.
    tables: Vec<Value>,
    row_order: Option<RowOrder>,
    partial_sums: Option<Value>,
    /// The row of that buffer from which the totals of long sums follow, in the same order.
    first_total: Mixed,
}

impl Scope<'_> {
    pub(super) fn contraction(&self, rw: &mut Rewriter, plan: &Contraction, body: &LoopPlan) {
        let factors = [(&plan.left, Side::Left), (&plan.right, Side::Right)];
        let stages = factors.map(|(factor, side)| match plan.dots() {
            Some(dots) => dots::as_parts(rw, &self.nests[0], factor, dots, side),
            None => factor.clone(),
        });
        let mut left_in_place = plain_operand(&plan.left).filter(|_| !plan.packs_left).cloned();
        if let (Some(operand), Some(dots)) = (&mut left_in_place, plan.dots()) {
            operand.value = dots::as_words(rw, operand.value, dots);
        }
        let long = plan
            .long
            .as_ref()
            .map(|long| LongSum::new(rw, self.sizes.get(&long.terms), long.limit));
        let tables = plan.weights().into_iter().flat_map(|weights| &weights.tables);
        let tables: Vec<_> = tables.map(|table| constant::pack(rw, plan, table)).collect();
        let flat = plan.slab().filter(|slab| !slab.run.is_empty()).map(|slab| {
            let mut nest = without_factors(&self.nests[0]);
            nest.merge_operands(rw, &slab.columns);
            [slab.flattened(&nest)]
        });
        let mut scope = Scope::new(flat.as_ref().map_or(self.nests, |flat| flat), self.sizes);
        scope.blocks = self.blocks.clone();
        scope.row_block = self.row_block;
        scope.factors = Some(Factors {
            plan,
            stages: &stages,
            long,
            left: None,
            left_in_place: left_in_place.as_ref(),
            right: tables.first().copied(),
            tables: tables.iter().map(|packed| packed.words).collect(),
            row_order: plan.padding.as_ref().map(|it| RowOrder::define(rw, it, plan.tile_rows)),
            partial_sums: None,
            first_total: 0.into(),
        });
        scope.emit(rw, body);
    }
}

impl Factors<'_> {
    pub(super) fn allocate(&mut self, rw: &mut Rewriter, temporary: &Temporary, known: &Sizes) {
        let plan = self.plan;
        match temporary {
            Temporary::Packed { side, sizes } => {
                let sizes: Vec<_> = sizes.iter().map(|size| known.get(size)).collect();
                let slot = if *side == Side::Left { &mut self.left } else { &mut self.right };
                *slot = Some(Packed::allocate(rw, plan, *side, &sizes));
            }
            Temporary::PartialSums { rows } => {
                let rows = known.get(rows);
                let totals = self.long.map_or(0.into(), |long| long.or_zero(rw, rows));
                let sizes = [rw.add(rows, totals), plan.tile_columns.into()];
                self.partial_sums = Some(rw.alloc(&sizes, plan.scalar.into()));
                self.first_total = rows;
            }
            Temporary::Shrunk { .. } => unreachable!("not a contraction's"),
        }
    }
}
