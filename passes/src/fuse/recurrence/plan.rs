//! Finds the products of a loop that need nothing from its earlier steps, and all that they take.
//!
//! The search ends at the body's first check that differs from step to step. Whatever comes before
//! that is valid in every step, and so may run early, behind the other checks, if the loop runs at all.

use rustc_hash::{FxHashMap, FxHashSet};
use veclift_ir::dialect::tensor::ExtractSlice;
use veclift_ir::dialect::{require, scf};
use veclift_ir::*;

use super::{MOST_ROWS, has_numbers};
use crate::analysis::Indices;
use crate::fuse::classify::{is_elementwise, reuses_inputs};
use crate::fuse::is_on_tensors;
use crate::query::*;

/// The most memory for the steps that are computed together. Tuned: they stay in L2 or near it, and
/// the weights are changed over rarely.
const BATCH_BYTES: i64 = 2 << 20;

pub struct Plan {
    pub op: OpId,
    /// The ops that leave the loop, in order.
    pub ops: Vec<OpId>,
    pub kinds: FxHashMap<OpId, Kind>,
    /// The most steps in one batch, which is yet to be divided by each of the dynamic `sizes`.
    pub steps: i64,
    pub sizes: Values,
}

/// How an op's results change from step to step.
#[derive(Clone, Copy)]
pub enum Kind {
    Invariant,
    /// A slice that moves along an invariant tensor.
    Row(Walk),
    /// Computed from such slices, which all move the same way.
    Derived {
        is_backward: bool,
    },
}

/// The offset `shift + counter` along `dim`, or `shift - counter`.
#[derive(Clone, Copy)]
pub struct Walk {
    pub dim: usize,
    pub shift: i64,
    pub is_backward: bool,
    /// Whether the loop's upper bound is added.
    pub is_from_end: bool,
}

impl Kind {
    /// None for what stands still.
    pub fn is_backward(self) -> Option<bool> {
        match self {
            Self::Invariant => None,
            Self::Row(Walk { is_backward, .. }) | Self::Derived { is_backward } => {
                Some(is_backward)
            }
        }
    }
}

impl Plan {
    pub fn of(module: &Module, op: OpId) -> Option<Self> {
        let bounds: &scf::For = module.get(op)?;
        require(!bounds.unsigned && module.constant_int(bounds.step) == Some(1))?;
        require(bounds.constant_trips(module).is_none_or(|trips| trips > 1))?;
        let mut plan = Self {
            op,
            ops: Vec::new(),
            kinds: FxHashMap::default(),
            steps: 0,
            sizes: Values::new(),
        };
        let is_barrier =
            |effect| matches!(effect, Effect::Check | Effect::Output | Effect::Unknown);
        let mut start = Vec::new();
        let mut indices = Indices::default();
        for inner in module.ops(module.body(op)) {
            if let Some(kind) = plan.classify(module, &mut indices, inner) {
                plan.kinds.insert(inner, kind);
                start.push(inner);
            } else if module.has_effect(inner, is_barrier) {
                break;
            }
        }

        let mut needed = FxHashSet::default();
        for &inner in start.iter().rev() {
            let is_needed = module.results(inner).iter().any(|result| needed.contains(result));
            let may_cover = is_check(module, inner) && !plan.ops.is_empty();
            if is_needed || may_cover || plan.gains(module, inner) {
                needed.extend(module.operands(inner).iter().copied());
                needed.extend(module.captures(inner));
                plan.ops.push(inner);
            }
        }
        plan.ops.reverse();
        for &inner in plan.ops.iter().filter(|inner| matches!(plan.kinds[inner], Kind::Row(_))) {
            let sizes = &module.get::<ExtractSlice>(inner)?.slice.sizes;
            let new = sizes
                .iter()
                .filter_map(|size| size.as_value())
                .filter(|it| !plan.sizes.contains(it));
            let new: Values = new.collect();
            plan.sizes.extend(new);
        }
        plan.steps = BATCH_BYTES / plan.bytes_per_step(module).max(1);
        (!plan.ops.is_empty() && plan.steps > 1).then_some(plan)
    }

    /// None if the value depends on what the loop carries, or on its counter in any other way.
    pub fn kind_of(&self, module: &Module, value: Value) -> Option<Kind> {
        if module.defining_block(value) != Some(module.body(self.op)) {
            return Some(Kind::Invariant);
        }
        self.kinds.get(&module.defining_op(value)?).copied()
    }

    pub fn is_invariant(&self, module: &Module, value: Value) -> bool {
        matches!(self.kind_of(module, value), Some(Kind::Invariant))
    }

    fn classify(&self, module: &Module, indices: &mut Indices, op: OpId) -> Option<Kind> {
        let is_invariant = |&value: &Value| self.is_invariant(module, value);
        require(module.is_pure(op) || is_check(module, op))?;
        require(module.captures(op).iter().all(is_invariant))?;
        let mut operands = module.operands(op).iter().copied();
        let Some(moving) = operands.find(|value| !is_invariant(value)) else {
            return Some(Kind::Invariant);
        };
        require(has_numbers(module, op))?;
        let can_batch = match module.op(op) {
            Op::ExtractSlice(extract) if is_invariant(&extract.source) => {
                return self.walk(module, indices, extract).map(Kind::Row);
            }
            Op::ExtractSlice(_) => has_fixed_window(module, op),
            Op::TensorCollapseShape(reshape) => !reshape.groups.is_empty(),
            Op::TensorExpandShape(reshape) => !reshape.groups.is_empty(),
            _ => is_on_tensors(module, op) && self.has_sizes_of_rows(module, op),
        };
        let is_backward = self.kind_of(module, moving)?.is_backward();
        let is_in_step = |value| {
            let kind = self.kind_of(module, value);
            is_invariant(&value) || kind.and_then(Kind::is_backward) == is_backward
        };
        require(can_batch && operands.all(is_in_step))?;
        Some(Kind::Derived { is_backward: is_backward? })
    }

    /// Whether each dynamic loop runs along an input that moves, so that the slices bound its memory.
    fn has_sizes_of_rows(&self, module: &Module, op: OpId) -> bool {
        let fields = structured(module, op);
        let extents = fields.static_extents(module);
        let is_bounded = |dim| {
            let mut inputs = fields.inputs.iter().zip(&fields.maps);
            inputs.any(|(&input, map)| map.uses_dim(dim) && !self.is_invariant(module, input))
        };
        (0..extents.len()).filter(|&dim| extents[dim] == DYNAMIC).all(is_bounded)
    }

    /// How a slice moves, if it takes the next row or the one before in each step.
    fn walk(&self, module: &Module, indices: &mut Indices, extract: &ExtractSlice) -> Option<Walk> {
        let Slice { offsets, sizes, strides } = &extract.slice;
        let moves = |&dim: &usize| {
            offsets[dim].as_value().is_some_and(|offset| !self.is_invariant(module, offset))
        };
        let mut moving = (0..offsets.len()).filter(moves);
        let dim = moving.next().filter(|_| moving.next().is_none())?;
        let mut given = sizes.iter().chain(strides).filter_map(|entry| entry.as_value());
        require(given.all(|value| !module.is_defined_inside(value, self.op)))?;
        require(sizes[dim] == Mixed::Static(1))?;

        let offset = indices.of(module, offsets[dim]);
        let counter = indices.of(module, module.arguments(module.body(self.op))[0]);
        let upper = indices.of(module, module.get::<scf::For>(self.op)?.upper);
        let walk = |shift, is_backward, is_from_end| Walk { dim, shift, is_backward, is_from_end };
        if let Some(shift) = (&offset - &counter).as_constant() {
            return Some(walk(shift, false, false));
        }
        let start = &offset + &counter;
        if let Some(shift) = start.as_constant() {
            return Some(walk(shift, true, false));
        }
        Some(walk((start - &upper).as_constant()?, true, true))
    }

    /// Whether the op multiplies a few rows with invariant weights, or computes such weights.
    fn gains(&self, module: &Module, op: OpId) -> bool {
        if !is_on_tensors(module, op) || !has_numbers(module, op) {
            return false;
        }
        let fields = structured(module, op);
        if matches!(self.kinds[&op], Kind::Invariant) {
            let is_factor = |user| {
                let result = module.result(op);
                reuses_inputs(module, user) && structured(module, user).inputs.contains(&result)
            };
            return reuses_inputs(module, op)
                || is_elementwise(module, op) && module.users(module.result(op)).any(is_factor);
        }
        let extents = fields.static_extents(module);
        let is_weight = |position: usize| {
            let others = (0..extents.len()).filter(|&dim| !fields.maps[position].uses_dim(dim));
            let rows = least_count(others.map(|dim| extents[dim]));
            self.is_invariant(module, fields.inputs[position])
                && reads(module, op, position)
                && (1..=MOST_ROWS).contains(&rows)
        };
        reuses_inputs(module, op) && (0..fields.inputs.len()).any(is_weight)
    }

    fn bytes_per_step(&self, module: &Module) -> i64 {
        let is_stored =
            |op: &&OpId| is_on_tensors(module, **op) && self.kinds[*op].is_backward().is_some();
        let results = self.ops.iter().filter(is_stored).flat_map(|&op| module.results(op));
        let bytes = |&result: &Value| {
            let count = least_count(module.ty(result).shape().iter().copied());
            count.saturating_mul(module.scalar(result).bytes() as i64)
        };
        results.map(bytes).fold(0, i64::saturating_add)
    }
}

fn is_check(module: &Module, op: OpId) -> bool {
    matches!(module.op(op), Op::Check(_) | Op::Assert(_))
}

/// The product of the static ones among some sizes.
fn least_count(sizes: impl Iterator<Item = i64>) -> i64 {
    sizes.filter(|&size| size != DYNAMIC).fold(1, i64::saturating_mul)
}
