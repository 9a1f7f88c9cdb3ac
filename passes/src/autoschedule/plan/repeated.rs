//! A reduction that reads the same large operand in each step of a loop, as a recurrence its weights.
//!
//! What it gains from is that operand staying in L2. So threads pay sooner, as each keeps its own
//! part. And where a part is too large, every other step walks it backwards, which starts with the
//! lines that the last step left there instead of evicting each just before its use.

use veclift_ir::dialect::{require, scf};
use veclift_ir::{Module, Op, OpId, Target, Value};

use super::{LoopPlan, Split};
use crate::nest::vectorize::Tiling;
use crate::nest::{Nest, Operand};

/// Into how many blocks an L2 full of the operand is cut, at least.
const BLOCKS_PER_L2: i64 = 16;

#[derive(Clone, Copy)]
pub struct Repetition {
    /// It grows by one in each step.
    counter: Value,
    /// The position of the large input.
    input: usize,
}

impl Repetition {
    pub fn of(module: &Module, nest: &Nest, op: OpId, target: &Target) -> Option<Self> {
        let parent = module.parent(op).filter(|_| nest.has_reduction())?;
        require(module.constant_int(module.get::<scf::For>(parent)?.step) == Some(1))?;
        let is_weights = |input: &Operand| {
            bytes(module, nest, input) > target.l1_bytes as i64
                && is_invariant(module, input.value, parent)
        };
        let input = nest.main.inputs.iter().position(is_weights)?;
        Some(Self { counter: module.arguments(module.body(parent))[0], input })
    }

    /// The plan of a task's `nest`, given what makes that of any part of it.
    pub fn alternate(
        self,
        module: &Module,
        nest: &Nest,
        tiling: &Tiling,
        target: &Target,
        plan: impl Fn(&Nest) -> LoopPlan,
    ) -> Option<LoopPlan> {
        let (input, l2_bytes) = (&nest.main.inputs[self.input], target.l2_bytes as i64);
        let (dim, all) = (*tiling.order.first()?, bytes(module, nest, input));
        require(!nest.is_reduction(dim) && nest.is_linear_in(dim) && input.uses(dim))?;
        require(all > l2_bytes / 2)?;
        // Whole tiles in equal blocks, so that the code is the same as without them.
        let (extent, width) = (nest.extents[dim].in_type(), tiling.width(dim));
        let wanted = l2_bytes / BLOCKS_PER_L2 / (all / extent) / width;
        let sizes = (1..=wanted.max(1)).rev().map(|tiles| tiles * width);
        let size = sizes.filter(|&size| size < extent).find(|size| extent % size == 0)?;
        let mut block = nest.clone();
        block.extents[dim] = size.into();
        let split = Split::of_loop(dim, size);
        Some(LoopPlan::Alternating { split, counter: self.counter, body: plan(&block).into() })
    }
}

/// How much of an operand the nest reads, or 0 if that is dynamic.
fn bytes(module: &Module, nest: &Nest, operand: &Operand) -> i64 {
    let own = nest.loops().filter(|&dim| operand.uses(dim));
    let extents = own.map(|dim| nest.extents[dim].in_type().max(0));
    extents.fold(module.scalar(operand.value).bytes() as i64, i64::saturating_mul)
}

/// Whether `view` shows the same memory in each step of a loop.
fn is_invariant(module: &Module, mut view: Value, parent: OpId) -> bool {
    while module.is_defined_inside(view, parent) {
        let Some(op) = module.defining_op(view) else { return false };
        match (module.op(op), module.operands(op)) {
            (Op::GetGlobal(_), _) => return true,
            (_, &[source]) if module.ty(source).is_memref() => view = source,
            _ => return false,
        }
    }
    true
}
