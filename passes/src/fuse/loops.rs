//! Changes to an op's loops that let the reshapes around it cancel.
//!
//! Every loop of extent 1 is dropped, and a loop is split wherever a neighbour sees that dimension
//! in parts. The reshapes that remain stand next to arguments, results and constants, where they
//! cost nothing. The schedule merges loops again, as it finds best.

use veclift_ir::dialect::linalg::{Index, Structured};
use veclift_ir::dialect::{Group, tensor};
use veclift_ir::*;

use super::classify::*;
use super::edit::{change, misleads, restriction, substitute_indices};
use super::{is_on_tensors, remark};
use crate::build::*;
use crate::query::*;

/// No op gets more loops than this by splitting.
const MAX_LOOPS: usize = 10;

pub fn drop_units(rw: &mut Rewriter, op: OpId) -> bool {
    let fields = structured(rw, op).clone();
    let extents = fields.static_extents(rw);
    let has_unit = fields.operands().any(|(operand, _)| rw.ty(operand).shape().contains(&1));
    if !has_unit || !is_detached(rw, op) {
        return false;
    }
    let kept: Vec<_> = (0..extents.len()).filter(|&dim| extents[dim] != 1).collect();
    let kept_extents: Shape = kept.iter().map(|&dim| extents[dim]).collect();
    let renaming = restriction(extents.len(), &kept);
    let mut maps = Vec::new();
    let mut groupings = Vec::new();
    for (operand, map) in fields.operands() {
        let (old, map, shape) = (map, map.after(&renaming), rw.ty(operand).shape());
        let is_fixed = |at: usize| map.results()[at].as_constant() == Some(0);
        if (0..shape.len()).any(|at| is_fixed(at) && shape[at] == DYNAMIC)
            || misleads(old, &map, shape, &kept_extents)
        {
            return false;
        }
        let stays: Vec<_> =
            (0..shape.len()).filter(|&at| shape[at] != 1 || !is_fixed(at)).collect();
        maps.push(AffineMap::new(kept.len(), 0, stays.iter().map(|&at| map.results()[at].clone())));
        groupings.push(groups_around(&stays, shape.len()));
    }
    if maps == fields.maps {
        return false;
    }
    let sizes: Vec<_> = fields.outputs.iter().map(|&output| sizes_of(rw, output)).collect();
    let operands = (fields.operands().zip(&groupings))
        .map(|((operand, _), groups)| collapsed(rw, operand, groups.clone()))
        .collect();
    substitute_indices(rw, &index_ops(rw, op), &renaming);
    let iterators = kept.iter().map(|&dim| fields.iterators[dim]).collect();
    reshape_op(
        rw,
        op,
        Structured { maps, iterators, ..fields.clone() },
        operands,
        |rw, at, result| {
            expand(rw, result, groupings[fields.inputs.len() + at].clone(), &sizes[at])
        },
    );
    true
}

/// Groups `rank` dimensions so that each group has one of those that stay.
pub fn groups_around(stays: &[usize], rank: usize) -> Vec<Group> {
    let start = |at: usize| if at == 0 { 0 } else { stays.get(at).copied().unwrap_or(rank) };
    (0..stays.len()).map(|at| (start(at)..start(at + 1)).collect()).collect()
}

/// Splits each producer whose result is expanded for another structured op. Says if any was.
pub fn push_expansions_up(rw: &mut Rewriter, block: Block) -> bool {
    let (mut changed, mut next) = (false, rw.last_op(block));
    while let Some(op) = next {
        next = rw.previous(op);
        changed |= push_up(rw, op).is_some();
    }
    changed
}

fn push_up(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let expansion = rw.get::<tensor::ExpandShape>(op)?.clone();
    let Def::Result(producer, output) = rw.def(expansion.source) else { return None };
    let is_wanted = rw.users(rw.result(op)).any(|user| is_on_tensors(rw, user));
    if !is_wanted || !is_on_tensors(rw, producer) || rw.block_of(producer) != rw.block_of(op) {
        return None;
    }
    let position = structured(rw, producer).inputs.len() + output;
    let split = Split::new(rw, producer, position, &expansion.groups, &expansion.shape)?;
    let claimed = Values::from_slice(&rw.operands(op)[1..]);
    let is_static = claimed.is_empty() && rw.ty(expansion.source).element_count().is_some();
    if !is_static && may_check_between(rw, rw.next(producer)?, op)
        || !make_available(rw, &claimed, producer, Module::is_speculatable)
    {
        return None;
    }
    split.apply(rw.before(producer), producer);
    let (result, ty) = (rw.results(producer)[output], rw.ty(rw.result(op)).clone());
    let result = cast_to(rw.before(op), result, &ty);
    rw.replace(op, &[result]);
    Some(())
}

/// For each loop of an op, the extents of its parts, or nothing if it stays whole.
pub struct Split(Vec<Vec<Mixed>>);

impl Split {
    /// The split after which the operand at `position` has the dimensions `sizes`, if there is one.
    pub fn new(
        module: &Module,
        op: OpId,
        position: usize,
        groups: &[Group],
        sizes: &[Mixed],
    ) -> Option<Self> {
        let fields = structured(module, op);
        let added = sizes.len().checked_sub(groups.len())?;
        let is_fine =
            !sizes.contains(&Mixed::Static(1)) && fields.loop_count() + added <= MAX_LOOPS;
        if !is_fine || !is_detached(module, op) {
            return None;
        }
        let indices = index_ops(module, op);
        let mut parts = vec![Vec::new(); fields.loop_count()];
        for (group, expr) in groups.iter().zip(fields.maps[position].results()) {
            if group.len() > 1 {
                let dim = expr.as_dim()?;
                let is_counted = indices.iter().any(|&op| module.get(op) == Some(&Index { dim }));
                if is_counted || !fields.maps.iter().all(|map| map.is_plain_in(dim)) {
                    return None;
                }
                parts[dim] = group.iter().map(|&at| sizes[at]).collect();
            }
        }
        Some(Self(parts))
    }

    /// Expands the operands, at the cursor, and collapses the results.
    pub fn apply(&self, rw: &mut Rewriter, op: OpId) {
        let fields = structured(rw, op).clone();
        let loops = groups_of(self.0.iter().map(Vec::len));
        let count = loops.last().map_or(0, |last| last[last.len() - 1] + 1);
        let renaming = AffineMap::projection(count, loops.iter().map(|parts| parts[0]));
        let (mut maps, mut operands, mut groupings) = (Vec::new(), Values::new(), Vec::new());
        for (operand, map) in fields.operands() {
            let parts = |expr: &AffineExpr| expr.as_dim().map_or(&[][..], |dim| &self.0[dim]);
            let groups = groups_of(map.results().iter().map(|expr| parts(expr).len()));
            let results = map.results().iter().flat_map(|expr| match expr.as_dim() {
                Some(dim) => loops[dim].iter().map(|&part| AffineExpr::dim(part)).collect(),
                None => vec![expr.substitute(renaming.results(), &[])],
            });
            maps.push(AffineMap::new(count, 0, results));
            if groups.iter().all(|group| group.len() == 1) {
                operands.push(operand);
            } else {
                let whole = sizes_of(rw, operand);
                let sizes = map.results().iter().zip(&whole).flat_map(|(expr, size)| {
                    if parts(expr).is_empty() { std::slice::from_ref(size) } else { parts(expr) }
                });
                let sizes: Vec<_> = sizes.copied().collect();
                operands.push(expanded(rw, operand, groups.clone(), &sizes));
            }
            groupings.push(groups);
        }
        substitute_indices(rw, &index_ops(rw, op), &renaming);
        let kinds = loops.iter().zip(&fields.iterators);
        let iterators = kinds.flat_map(|(parts, &kind)| parts.iter().map(move |_| kind)).collect();
        reshape_op(
            rw,
            op,
            Structured { maps, iterators, ..fields.clone() },
            operands,
            |rw, at, result| collapse(rw, result, groupings[fields.inputs.len() + at].clone()),
        );
        remark(rw, op, true, || format!("took in a reshape, and now has {count} loops"));
    }
}

/// Consecutive groups of these lengths, where none is shorter than 1.
pub fn groups_of(lengths: impl Iterator<Item = usize>) -> Vec<Group> {
    let mut next = 0..;
    lengths.map(|length| next.by_ref().take(length.max(1)).collect()).collect()
}

/// Gives `op` new loops and operands. `restore` turns each new result into what the old one was.
fn reshape_op(
    rw: &mut Rewriter,
    op: OpId,
    loops: Structured,
    operands: Values,
    restore: impl Fn(&mut Rewriter, usize, Value) -> Value,
) {
    change(rw, op, |fields| (fields.maps, fields.iterators) = (loops.maps, loops.iterators));
    rw.map_operands(op, |position, _| operands[position]);
    for (at, &output) in operands[loops.inputs.len()..].iter().enumerate() {
        let result = rw.results(op)[at];
        let (ty, uses) = (rw.ty(result).clone(), rw.uses(result).to_vec());
        rw.set_type(result, rw.ty(output).clone());
        let restored = restore(rw.after(op), at, result);
        let restored = cast_to(rw, restored, &ty);
        uses.into_iter().for_each(|used| rw.set_operand(used.op, used.position as usize, restored));
    }
}

fn collapsed(rw: &mut Rewriter, source: Value, groups: Vec<Group>) -> Value {
    if groups.len() == rw.ty(source).rank() {
        return source;
    }
    let sizes = |rw: &mut Rewriter| {
        let parts = sizes_of(rw, source);
        collapsed_sizes(rw, &parts, &groups)
    };
    let shape = collapsed_shape(rw.ty(source).shape(), &groups);
    remade(rw, source, &shape, sizes).unwrap_or_else(|| collapse(rw, source, groups))
}

fn expanded(rw: &mut Rewriter, source: Value, groups: Vec<Group>, sizes: &[Mixed]) -> Value {
    let shape: Shape = sizes.iter().map(|size| size.in_type()).collect();
    remade(rw, source, &shape, |_| sizes.into())
        .unwrap_or_else(|| expand(rw, source, groups, sizes))
}

/// An empty, uniform or constant tensor under another shape, without a reshape.
pub fn remade(
    rw: &mut Rewriter,
    source: Value,
    shape: &[i64],
    sizes: impl FnOnce(&mut Rewriter) -> Vec<Mixed>,
) -> Option<Value> {
    let ty = rw.ty(source).with_shape(shape);
    if let Some(dense) = rw.constant_dense(source) {
        let is_same_count = ty.element_count() == dense.ty().element_count();
        let dense = is_same_count.then(|| dense.reshaped(ty))?;
        return Some(rw.dense(dense));
    }
    let uniform = filled_with(rw, source);
    if uniform.is_none() {
        rw.defined_by::<tensor::Empty>(source)?;
    }
    let sizes = sizes(rw);
    let empty = empty_of(rw, &ty, &sizes);
    let fill = uniform.map(|value| rw.fill(value, empty));
    Some(fill.map_or(empty, |fill| rw.result(fill)))
}
