//! Copying the small side of a conflict.
//!
//! A write that would spoil only some slices of its destination stays in place, and those slices
//! are copied where they are taken. To swap two rows then costs a row, and not the whole tensor.

use veclift_ir::*;

use super::Analysis;
use crate::bufferize::copies::Reason;
use crate::bufferize::places::Place;
use crate::query::overwrites;

impl Analysis<'_> {
    /// Clears the way for `op` to change `written` through its operand at `position`, if that
    /// takes smaller copies than one of that operand.
    pub(super) fn detach_slices(&mut self, op: OpId, position: usize, written: Place) -> bool {
        if !self.is_trial || overwrites(self.module, op, position) {
            return false;
        }
        let Some(slices) = self.spoilt_slices(op, position, written) else { return false };
        if !self.are_smaller(&slices, self.module.operands(op)[position]) {
            return false;
        }
        self.state(written).pending.retain(|read| read.slice.is_none_or(|s| !slices.contains(&s)));
        for slice in slices {
            self.plan.detached.insert(slice, Reason::Overwritten(op));
        }
        true
    }

    fn are_smaller(&self, slices: &[OpId], dest: Value) -> bool {
        let module = self.module;
        let parts = || slices.iter().map(|&slice| module.result(slice));
        let total: Option<i128> =
            parts().map(|v| module.ty(v).element_count().map(i128::from)).sum();
        if let (Some(total), Some(whole)) = (total, module.ty(dest).element_count()) {
            return total < whole.into();
        }
        let unknowns = |value| module.ty(value).shape().iter().filter(|&&n| n == DYNAMIC).count();
        parts().all(|part| {
            self.places.is_part_of(self.place(part), self.place(dest))
                && (slices.len() == 1 || unknowns(part) < unknowns(dest))
        })
    }
}
