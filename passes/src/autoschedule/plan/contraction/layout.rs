//! Decides when a left factor is worth transposing as a whole, ahead of its contraction.
//!
//! Tiles read the left factor along the depth. Where it lies another way, packing mends that, but
//! anew for each block of columns, and each time with a few lines from each of many pages.

use std::cmp::Reverse;

use veclift_ir::{Layout, Module, Target, Value};

use super::Contraction;
use super::blocks::depth_in_l1;
use super::roles::stride;
use crate::nest::Nest;

/// The copy goes through memory, and pays if each element then meets this many panels.
const PANELS_TO_REPAY: i64 = 4;

/// A better order for the dimensions of an input.
pub struct Transposition {
    /// The body's argument for that input.
    pub element: Value,
    /// The loops that index it, outermost first.
    pub loops: Vec<usize>,
}

impl Contraction {
    pub fn transposition(
        &self,
        module: &Module,
        nest: &Nest,
        target: &Target,
    ) -> Option<Transposition> {
        let [operand] = &self.left.inputs[..] else { return None };
        // A view that repeats its elements may be far larger than its memory.
        let is_dense = module.ty(operand.value).as_memref()?.layout == Layout::Identity;
        let reuse = nest.points(nest.loops().filter(|&dim| !operand.uses(dim)));
        if !is_dense || self.dots().is_some() || reuse < PANELS_TO_REPAY * self.tile_columns {
            return None;
        }
        // Blocks of the depth follow the left factor, and would cut the right one's cache lines.
        // That costs less than a left factor's bad strides do.
        let is_at_odds = nest.may_reassociate
            && reuse >= 2 * PANELS_TO_REPAY * self.tile_columns
            && self.right_lies_across_depth(module)
            && self.depth_count(nest) > depth_in_l1(target, self.scalar);
        if !is_at_odds && !self.left_overflows_l1(module, nest, target) {
            return None;
        }
        let mut rows = self.rows.to_vec();
        rows.sort_by_key(|&dim| Reverse(nest.last_output().stride(module, dim)));
        let mut depth: Vec<_> = nest.reduction_loops().collect();
        if nest.may_reassociate {
            depth.sort_by_key(|&dim| Reverse(stride(module, &self.right, dim)));
        }
        let mut loops = [&self.batch[..], &rows, &depth].concat();
        loops.retain(|&dim| operand.uses(dim));
        let map = &operand.indexing.map;
        let is_plain = map.results().len() == loops.len()
            && loops.iter().all(|&dim| map.position_of(dim).is_some());
        let is_new = !loops.iter().map(|&dim| map.position_of(dim)).is_sorted();
        let element = operand.element?;
        (operand.is_whole && is_plain && is_new).then_some(Transposition { element, loops })
    }
}
