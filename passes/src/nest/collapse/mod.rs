//! Collapsing: loops that every operand runs through as one become one loop.
//!
//! A short innermost loop leaves vector lanes empty, and a collapsed one fills them. The cost is
//! quadratic in the number of loops.
//!
//! ```text
//! linalg.generic {(h, w, c) -> (h, w, c)} ins(%x : tensor<64x64x3xf32>)
//!   =>
//! %flat = tensor.collapse_shape %x [[0, 1, 2]]
//! %r = linalg.generic {(i) -> (i)} ins(%flat : tensor<12288xf32>)
//! tensor.expand_shape %r [[0, 1, 2]]
//! ```

mod groups;
mod views;

use veclift_ir::dialect::linalg::{Index, Structured};
use veclift_ir::dialect::{Group, tensor};
use veclift_ir::*;

use super::{Reason, has_flat_body};
use crate::analysis::{has_ordered_effects, revisits};
use crate::build::collapsed_sizes;
use crate::nest::{Nest, Operand, Records, Stage, estimate};
pub(super) use groups::is_dense;
use groups::{Contiguity, Loops};
pub(super) use views::collapsed_type;
use views::{collapse_access, contiguity_test, merged_dims, renaming};

/// A loop this long fills vectors well enough without being collapsed.
pub const LONG_ENOUGH: i64 = 64;

/// Collapses the largest legal groups of the structured ops in `scope` that hold no regions.
pub fn run(rw: &mut Rewriter, scope: OpId) {
    for op in rw.nested_of::<Structured>(scope) {
        let groups = largest_groups(rw, op);
        if groups.iter().any(|group| group.len() > 1) && has_flat_body(rw, op) {
            remark(rw, rw.span(op), &groups);
            apply(rw, op, &groups);
        }
    }
}

/// Collapses the chosen groups of loops, and returns the new op. Where dynamic strides leave
/// contiguity open, that op stands in an `scf.if` with the old one as the fallback.
pub fn collapse(rw: &mut Rewriter, op: OpId, chosen: &[Group]) -> Result<OpId, Reason> {
    let fields = rw.get::<Structured>(op).ok_or("it is not a structured op")?;
    let members = || chosen.iter().flatten().copied();
    let is_once =
        |dim| dim < fields.loop_count() && members().filter(|&other| other == dim).count() == 1;
    if !members().all(is_once) || chosen.iter().any(Group::is_empty) {
        return Err("the groups must be disjoint lists of the op's loops");
    }
    let (accesses, extents) = (accesses(fields), fields.static_extents(rw));
    let loops =
        Loops { module: rw, extents: &extents, accesses: &accesses.iter().collect::<Vec<_>>() };
    for group in chosen.iter().filter(|group| group.len() > 1) {
        if !group.windows(2).all(|pair| may_join(fields, pair[0], pair[1])) {
            return Err("a group mixes kinds of loop, or would change the order of a reduction");
        }
        if loops.contiguity(group) == Contiguity::No {
            return Err(
                "an operand has only a part of a group, or has it out of order or with gaps",
            );
        }
    }
    let rest = (0..fields.loop_count()).filter(|&dim| !members().any(|member| member == dim));
    let mut groups: Vec<Group> =
        rest.map(|dim| Group::from_slice(&[dim])).chain(chosen.to_vec()).collect();
    groups.sort_by_key(|group| group[0]);
    if !groups.iter().flatten().is_sorted() && !may_reorder(rw, op, fields) {
        return Err("that would reorder the loops of an op that writes memory or has effects");
    }
    Ok(apply(rw, op, &groups))
}

/// All loops of a structured op, in the largest groups that may be legal.
pub fn largest_groups(module: &Module, op: OpId) -> Vec<Group> {
    let fields = module.get::<Structured>(op).expect("a structured op");
    let (accesses, extents) = (accesses(fields), fields.static_extents(module));
    let loops = Loops { module, extents: &extents, accesses: &accesses.iter().collect::<Vec<_>>() };
    let may_reorder = may_reorder(module, op, fields);
    let keeps_order = |outer: usize, inner| inner == outer + 1 || may_reorder;
    loops.largest_groups(Contiguity::Maybe, |a, b| keeps_order(a, b) && may_join(fields, a, b))
}

/// Reordering the loops is sound only for independent points, which a memref op merely claims.
fn may_reorder(module: &Module, op: OpId, fields: &Structured) -> bool {
    fields.outputs.iter().all(|&output| module.ty(output).is_tensor())
        && !has_ordered_effects(module, op)
}

fn accesses(fields: &Structured) -> Vec<Operand> {
    fields.operands().map(|(value, map)| Operand::new(value, map.clone())).collect()
}

fn may_join(fields: &Structured, outer: usize, inner: usize) -> bool {
    let next_revisiting = (outer + 1..fields.loop_count()).find(|&dim| revisits(fields, dim));
    let keeps_order = !revisits(fields, outer) || next_revisiting == Some(inner);
    fields.iterators[outer] == fields.iterators[inner] && keeps_order
}

fn apply(rw: &mut Rewriter, op: OpId, groups: &[Group]) -> OpId {
    let fields = rw.get::<Structured>(op).expect("a structured op").clone();
    let Some(is_contiguous) = contiguity_test(rw.before(op), &accesses(&fields), groups) else {
        let collapsed = build_collapsed(rw, op, &fields, groups);
        let results = expand_results(rw, &fields, collapsed, groups);
        if results.is_empty() {
            rw.replace_with(op, collapsed)
        } else {
            rw.replace(op, &results)
        }
        return collapsed;
    };
    let mut collapsed = op;
    let branch = rw.if_else(is_contiguous, |rw, is_contiguous| {
        if is_contiguous {
            collapsed = build_collapsed(rw, op, &fields, groups);
            return expand_results(rw, &fields, collapsed, groups);
        }
        let fallback = rw.clone_op(op, &mut ValueMap::default());
        rw.results(fallback).into()
    });
    rw.replace(op, &Values::from_slice(rw.results(branch)));
    collapsed
}

fn build_collapsed(rw: &mut Rewriter, op: OpId, fields: &Structured, groups: &[Group]) -> OpId {
    let (mut operands, renaming) = (accesses(fields), renaming(groups, fields.loop_count()));
    operands.iter_mut().for_each(|access| collapse_access(rw, access, groups, &renaming));
    let (inputs, outputs) = operands.split_at(fields.inputs.len());
    let collapsed = Structured {
        inputs: inputs.iter().map(|access| access.value).collect(),
        outputs: outputs.iter().map(|access| access.value).collect(),
        maps: operands.iter().map(|access| access.indexing.map.clone()).collect(),
        iterators: groups.iter().map(|group| fields.iterators[group[0]]).collect(),
        named: None,
    };
    let collapsed = rw.structured(collapsed, |rw, elements| {
        let mut values = ValueMap::default();
        values.insert_all(rw.arguments(rw.body(op)), elements);
        rw.clone_body(rw.body(op), &mut values)
    });
    *rw.attributes_mut(collapsed) = rw.attributes(op).clone();
    rebuild_indices(rw, collapsed, fields, groups);
    collapsed
}

/// Recovers each `linalg.index` of the old loops from the position in its group.
fn rebuild_indices(rw: &mut Rewriter, collapsed: OpId, old: &Structured, groups: &[Group]) {
    let mut indices = rw.nested_of::<Index>(collapsed);
    indices.retain(|&index| rw.enclosing::<Structured>(index) == Some(collapsed));
    if indices.is_empty() {
        return;
    }
    // With an empty loop the body never runs, but a division by its extent might be hoisted.
    let extents: Vec<_> = rw.at(Cursor::Before(collapsed), |rw| {
        rw.extents(old).into_iter().map(|extent| rw.max(extent, 1)).collect()
    });
    for index in indices {
        let dim = rw.get::<Index>(index).expect("an index op").dim;
        let new_dim = groups.iter().position(|group| group.contains(&dim)).expect("a partition");
        let position = rw.at(Cursor::Before(index), |rw| {
            let mut position = Mixed::from(rw.value(Index { dim: new_dim }, Type::INDEX));
            for &inner in groups[new_dim].iter().rev().take_while(|&&inner| inner != dim) {
                position = rw.div(position, extents[inner]);
            }
            if groups[new_dim][0] != dim {
                position = rw.rem(position, extents[dim]);
            }
            rw.index(position)
        });
        rw.replace(index, &[position]);
    }
}

fn expand_results(
    rw: &mut Rewriter,
    old: &Structured,
    collapsed: OpId,
    groups: &[Group],
) -> Values {
    let mut outputs = accesses(old).split_off(old.inputs.len());
    outputs.retain(|output| rw.ty(output.value).is_tensor());
    let expand = |(position, output): (usize, &Operand)| {
        let (source, ty) = (rw.results(collapsed)[position], rw.ty(output.value).clone());
        if *rw.ty(source) == ty {
            return source;
        }
        let shape = rw.sizes(output.value);
        rw.value(tensor::ExpandShape { source, shape, groups: merged_dims(output, groups) }, ty)
    };
    outputs.iter().enumerate().map(expand).collect()
}

impl Nest {
    /// Collapses the loops that `may_move` allows and that all stages run through as one.
    /// Loops that `linalg.index` asks for stay: a division for each lane costs more than it saves.
    pub fn collapse(&mut self, rw: &mut Rewriter, may_move: impl Fn(usize) -> bool) {
        if self.extents.len() < 2 {
            return;
        }
        let groups = self.largest_groups(rw, may_move);
        if groups.len() == self.extents.len() {
            return;
        }
        remark(rw, self.main.span, &groups);
        let renaming = renaming(&groups, self.extents.len());
        for stage in self.stages_mut() {
            stage.operands_mut().for_each(|access| collapse_access(rw, access, &groups, &renaming));
            stage.positions.map = stage.positions.map.after(&renaming);
        }
        self.extents = collapsed_sizes(rw, &self.extents, &groups);
    }

    /// Whether every operand surely runs through some loops, outermost first, as through one.
    pub fn runs_as_one(&self, module: &Module, group: &[usize]) -> bool {
        let extents: Shape = self.extents.iter().map(|extent| extent.in_type()).collect();
        let accesses: Vec<_> = self.operands().collect();
        let is_asked = |&dim: &usize| self.stages().any(|stage| stage.positions.uses(dim));
        let loops = Loops { module, extents: &extents, accesses: &accesses };
        !group.iter().any(is_asked) && loops.contiguity(group) == Contiguity::Yes
    }

    /// Lets the last loop of such a group reach the elements of all. Loops keep their numbers.
    pub fn merge_operands(&mut self, rw: &mut Rewriter, group: &[usize]) {
        let last = group[group.len() - 1];
        let renamed = |dim| AffineExpr::dim(if dim == group[0] { last } else { dim });
        let renaming = AffineMap::new(self.extents.len(), 0, self.loops().map(renamed));
        for access in self.operands_mut() {
            collapse_access(rw, access, &[Group::from_slice(group)], &renaming);
        }
    }

    fn largest_groups(&self, module: &Module, may_move: impl Fn(usize) -> bool) -> Vec<Group> {
        let extents: Shape = self.extents.iter().map(|extent| extent.in_type()).collect();
        let accesses: Vec<_> = self.operands().collect();
        let needs_subview = |dim| {
            estimate(self.extents[dim]) >= LONG_ENOUGH
                && self.operands().any(|operand| Records::are_behind_subview(module, operand, dim))
        };
        let is_asked = |dim| self.stages().any(|stage: &Stage| stage.positions.uses(dim));
        let is_free: Vec<_> = self
            .loops()
            .map(|dim| may_move(dim) && !is_asked(dim) && !needs_subview(dim))
            .collect();
        let keeps_order = |outer: usize, inner| {
            !self.is_reduction(outer)
                || self.reduction_loops().find(|&dim| dim > outer) == Some(inner)
        };
        Loops { module, extents: &extents, accesses: &accesses }
            .largest_groups(Contiguity::Yes, |a, b| is_free[a] && is_free[b] && keeps_order(a, b))
    }
}

fn remark(rw: &Rewriter, span: Span, groups: &[Group]) {
    rw.remark(|| {
        let before: usize = groups.iter().map(Group::len).sum();
        Remark::applied("collapse", span, format!("collapsed {before} loops into {}", groups.len()))
    });
}
