//! A structured op taken apart, so that its loops can be cut, merged and shared with its
//! neighbours without building IR for each step; and what becomes of one: collapsed loops, vector
//! code or plain loops. Both the user's schedule and the default one build on this.

pub mod collapse;
mod combine;
mod divergence;
pub mod edges;
pub mod extremum;
mod loops;
mod operand;
pub mod overlap;
mod records;
pub mod slices;
mod stage;
pub mod sums;
pub mod vectorize;
mod views;

use veclift_ir::dialect::CombiningKind;
use veclift_ir::dialect::memref::SubView;
use veclift_ir::{AffineExpr, AffineMap, DYNAMIC, Mixed, Module, Op, OpId, Remark, Rewriter};

use crate::analysis::may_reassociate;
use crate::query::structured;
pub use divergence::Divergence;
pub use loops::{build_loops, to_loops};
pub use operand::{Indexing, Motion, Operand, Section, estimate};
pub use records::{MOST_FIELDS, Records};
pub use stage::Stage;

/// Why a transformation does not apply, as a clause for a remark or an error.
pub type Reason = &'static str;

/// Whether only branches and sequential loops have regions in the body. Only such an op is worth
/// several versions: others get no vectors, and nested ones would multiply.
pub fn has_flat_body(module: &Module, op: OpId) -> bool {
    !module.any_nested(op, &mut |op| !module.regions(op).is_empty() && !runs_on_lanes(module, op))
}

/// Whether `op` is a branch or a loop that each lane can take in its own way.
fn runs_on_lanes(module: &Module, op: OpId) -> bool {
    matches!(module.op(op), Op::If(_) | Op::IndexSwitch(_) | Op::For(_) | Op::While(_))
}

/// Loops that all start at 0, and what happens in them.
///
/// A *reduction loop* is one that some output does not move along, whatever the op calls it, and
/// such an output is an *accumulator*.
#[derive(Clone, Debug)]
pub struct Nest {
    pub extents: Vec<Mixed>,
    pub main: Stage,
    /// Stages that give accumulators their first values, which then need not be read.
    pub prologues: Vec<Stage>,
    /// A stage that takes the only accumulator's last value, which then need not be written.
    pub epilogue: Option<Stage>,
    /// Whether sums and products of floats may be reordered.
    pub may_reassociate: bool,
}

impl Nest {
    /// Builds the ops that compute dynamic extents at the cursor.
    pub fn of(rw: &mut Rewriter, op: OpId, strict_fp: bool) -> Self {
        let fields = structured(rw, op).clone();
        let extents = rw.extents(&fields);
        Self::around(extents, Stage::of(rw, op), may_reassociate(&fields, strict_fp))
    }

    /// The same for questions only, with the extents that the types spell.
    pub fn typed(module: &Module, op: OpId, strict_fp: bool) -> Self {
        let fields = structured(module, op);
        let extents = fields.static_extents(module).into_iter().map(Mixed::Static).collect();
        Self::around(extents, Stage::of(module, op), may_reassociate(fields, strict_fp))
    }

    /// Loops around one stage.
    pub fn around(extents: Vec<Mixed>, main: Stage, may_reassociate: bool) -> Self {
        Self { extents, main, prologues: Vec::new(), epilogue: None, may_reassociate }
    }

    pub fn loops(&self) -> std::ops::Range<usize> {
        0..self.extents.len()
    }

    pub fn is_reduction(&self, dim: usize) -> bool {
        self.main.outputs.iter().any(|output| !output.uses(dim))
    }

    pub fn reduction_loops(&self) -> impl DoubleEndedIterator<Item = usize> + '_ {
        self.loops().filter(|&dim| self.is_reduction(dim))
    }

    pub fn parallel_loops(&self) -> impl DoubleEndedIterator<Item = usize> + '_ {
        self.loops().filter(|&dim| !self.is_reduction(dim))
    }

    pub fn has_reduction(&self) -> bool {
        self.reduction_loops().next().is_some()
    }

    /// The positions of the outputs that are accumulators.
    pub fn accumulators(&self) -> impl Iterator<Item = usize> + '_ {
        let stands_still =
            |&output: &usize| self.loops().any(|dim| !self.main.outputs[output].uses(dim));
        (0..self.main.outputs.len()).filter(stands_still)
    }

    /// How each accumulator combines, if the reduction's steps may be taken in any order.
    pub fn combining_kinds(&self, module: &Module) -> Option<Vec<CombiningKind>> {
        let kind = |output: usize| {
            let kind = self.main.combining_kind(module, output)?;
            let rounds = module.scalar(self.main.yields[output]).is_float()
                && matches!(kind, CombiningKind::Add | CombiningKind::Mul);
            (!rounds || self.may_reassociate).then_some(kind)
        };
        self.accumulators().map(kind).collect()
    }

    /// The positions of the accumulators that are sums of floats, if those may be reordered.
    pub fn float_sums(&self, module: &Module) -> Vec<usize> {
        let is_sum = |&output: &usize| {
            self.may_reassociate
                && module.scalar(self.main.yields[output]).is_float()
                && self.main.combining_kind(module, output) == Some(CombiningKind::Add)
        };
        self.accumulators().filter(is_sum).collect()
    }

    /// The estimated steps of a loop, as a divisor: at least 1.
    pub fn steps(&self, dim: usize) -> i64 {
        estimate(self.extents[dim]).max(1)
    }

    /// The estimated number of points in some of the loops.
    pub fn points(&self, loops: impl Iterator<Item = usize>) -> i64 {
        loops.map(|dim| estimate(self.extents[dim])).fold(1, i64::saturating_mul)
    }

    /// A bound on the steps of a loop, if that is static or runs through a window of a static size.
    pub fn most_steps(&self, module: &Module, dim: usize) -> Option<i64> {
        let bound = |operand: &Operand| {
            let position = operand.indexing.map.position_of(dim)?;
            let window = module.defined_by::<SubView>(operand.value)?;
            let position = window.slice.kept_dims(module.ty(operand.value).shape())?[position];
            let size = module.ty(window.source).shape()[position];
            (size != DYNAMIC && window.slice.strides[position] == 1.into()).then_some(size)
        };
        module.known(self.extents[dim]).or_else(|| self.main.operands().filter_map(bound).min())
    }

    /// Whether some of the loops surely have at most `limit` points together.
    pub fn has_at_most(
        &self,
        module: &Module,
        loops: impl IntoIterator<Item = usize>,
        limit: i64,
    ) -> bool {
        let times = |points: i64, dim| points.checked_mul(self.most_steps(module, dim)?);
        loops.into_iter().try_fold(1, times).is_some_and(|points| points <= limit)
    }

    /// The first output of the last stage.
    pub fn last_output(&self) -> &Operand {
        &self.epilogue.as_ref().unwrap_or(&self.main).outputs[0]
    }

    pub fn stages(&self) -> impl Iterator<Item = &Stage> {
        self.prologues.iter().chain([&self.main]).chain(&self.epilogue)
    }

    pub fn stages_mut(&mut self) -> impl Iterator<Item = &mut Stage> {
        self.prologues.iter_mut().chain([&mut self.main]).chain(&mut self.epilogue)
    }

    pub fn operands(&self) -> impl Iterator<Item = &Operand> {
        self.stages().flat_map(Stage::operands)
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        self.stages_mut().flat_map(Stage::operands_mut)
    }

    /// Whether [`Self::window`] applies to `dim`.
    pub fn is_linear_in(&self, dim: usize) -> bool {
        self.stages().flat_map(Stage::indexings).all(|indexing| indexing.is_linear_in(dim))
    }

    /// The part of the nest in which loop `dim` takes `extent` steps from `start`.
    pub fn window(&self, rw: &mut Rewriter, dim: usize, start: Mixed, extent: Mixed) -> Self {
        let mut part = self.clone();
        part.narrow(rw, dim, start, extent);
        part
    }

    pub fn narrow(&mut self, rw: &mut Rewriter, dim: usize, start: Mixed, extent: Mixed) {
        self.extents[dim] = extent;
        for indexing in self.stages_mut().flat_map(Stage::indexings_mut) {
            indexing.shift(rw, dim, start);
        }
        self.operands_mut().for_each(|access| access.is_whole &= !access.uses(dim));
    }

    /// Keeps only some loops, in the given order. The others stay at their first step.
    pub fn keep_loops(&mut self, kept: &[usize]) {
        if kept.iter().copied().eq(self.loops()) {
            return;
        }
        let renamed = |dim| kept.iter().position(|&k| k == dim).map_or(0.into(), AffineExpr::dim);
        let loops = AffineMap::new(kept.len(), 0, self.loops().map(renamed));
        self.stages_mut().for_each(|stage| stage.substitute(&loops));
        self.extents = kept.iter().map(|&dim| self.extents[dim]).collect();
    }

    /// All loops but those of one step. One of those stays if it makes an output an accumulator
    /// and other stages count on that.
    pub fn needed_loops(&self) -> Vec<usize> {
        let mut kept: Vec<_> =
            self.loops().filter(|&d| self.extents[d] != Mixed::Static(1)).collect();
        let has_stages = !self.prologues.is_empty() || self.epilogue.is_some();
        if has_stages && !kept.iter().any(|&dim| self.is_reduction(dim)) {
            kept.extend(self.reduction_loops().next());
        }
        kept
    }

    pub fn remark_scalar(&self, reason: &str) -> Remark {
        Remark::missed("vectorize", self.main.span, format!("runs as scalar loops: {reason}"))
    }
}
