//! Makes the least of chains of reshapes, and takes collapses into the ops that use them.

use veclift_ir::dialect::linalg::Structured;
use veclift_ir::dialect::{Group, may_be_equal, tensor};
use veclift_ir::*;

use super::Shapes;
use super::product::{Product, Source};
use crate::build::{cast_to, collapse, expand};
use crate::fuse::loops::{Split, groups_around, groups_of, remade};

/// The longest chain that is merged at once. Chains are short, as each link was merged before.
const MAX_CHAIN: usize = 8;

impl Shapes {
    /// Replaces a reshape or a cast with at most one expansion and collapse of the chain's start.
    pub(super) fn merge_reshapes(&mut self, rw: &mut Rewriter, op: OpId) {
        let result = rw.result(op);
        let chain = std::iter::successors(Some(result), |&value| reshaped(rw, value));
        let Some((length @ 1.., start)) = chain.take(MAX_CHAIN).enumerate().last() else { return };
        let (ty, to) = (rw.ty(result).clone(), self.sizes_of(rw.before(op), result));
        let is_own = |&factor: &_| matches!(self.unknowns.source(factor), Source::Size(of, _) if of == result);
        if to.iter().flat_map(|size| &size.factors).any(is_own) {
            return;
        }
        let remade = remade(rw, start, ty.shape(), |rw| self.build_sizes(rw, &to));
        let merged =
            remade.or_else(|| if length > 1 { self.reshape(rw, start, &to) } else { None });
        if let Some(merged) =
            merged.filter(|&merged| may_be_equal(rw.ty(merged).shape(), ty.shape()))
        {
            let merged = cast_to(rw, merged, &ty);
            rw.replace(op, &[merged]);
        }
    }

    fn reshape(&mut self, rw: &mut Rewriter, source: Value, to: &[Product]) -> Option<Value> {
        let from = self.sizes_of(rw, source);
        let is_sound = |size: &Product| size.coefficient > 0 && self.unknowns.is_natural(size);
        if from == to {
            return Some(source);
        } else if !from.iter().chain(to).all(is_sound) {
            return None;
        }
        let is_unit = |size: &&Product| size.as_number() == Some(1);
        let [long_from, long_to] = [&from[..], to]
            .map(|sizes| Vec::from_iter(sizes.iter().filter(|s| !is_unit(s)).cloned()));
        let (parts, splits, merges) = common_refinement(&long_from, &long_to)?;
        // Unit dimensions go first and come back last, so that the steps between are free of them.
        let shape = rw.ty(source).shape().iter().zip(&from);
        let shape = shape.map(|(&spelt, size)| size.as_number().unwrap_or(spelt));
        let ty = rw.ty(source).with_shape(&shape.collect::<Shape>());
        let source = cast_to(rw, source, &ty);
        let squeezed = collapse(rw, source, unit_groups(&from));
        let split = self.expand_to(rw, squeezed, splits, &parts);
        let merged = collapse(rw, split, merges);
        Some(self.expand_to(rw, merged, unit_groups(to), to))
    }

    fn expand_to(
        &mut self,
        rw: &mut Rewriter,
        source: Value,
        groups: Vec<Group>,
        to: &[Product],
    ) -> Value {
        if groups.len() == to.len() {
            return source;
        }
        let sizes = self.build_sizes(rw, to);
        expand(rw, source, groups, &sizes)
    }

    /// Splits the loops of `op` until none of its operands is a collapse of another op's result.
    pub(super) fn absorb_collapses(&mut self, rw: &mut Rewriter, op: OpId) {
        for position in 0..rw.operands(op).len() {
            let operand = rw.operands(op)[position];
            let uncast = rw.defined_by::<tensor::Cast>(operand).map_or(operand, |cast| cast.source);
            let Some(collapse) = rw.defined_by::<tensor::CollapseShape>(uncast).cloned() else {
                continue;
            };
            let start = rw.defined_by::<tensor::ExpandShape>(collapse.source).map(|e| e.source);
            if rw.defined_by::<Structured>(start.unwrap_or(collapse.source)).is_none() {
                continue;
            }
            let parts = self.sizes_of(rw, collapse.source);
            let sizes = self.build_sizes(rw.before(op), &parts);
            let Some(split) = Split::new(rw, op, position, &collapse.groups, &sizes) else {
                continue;
            };
            rw.results(op).iter().for_each(|result| _ = self.sizes.remove(result));
            let old = Values::from_slice(rw.operands(op));
            split.apply(rw, op);
            for (old, new) in old.into_iter().zip(Values::from_slice(rw.operands(op))) {
                if let Some(reshape) =
                    rw.defining_op(new).filter(|_| new != old && reshaped(rw, new).is_some())
                {
                    self.merge_reshapes(rw, reshape);
                }
            }
        }
    }
}

/// The ranked tensor whose elements `value` is in the same order.
fn reshaped(module: &Module, value: Value) -> Option<Value> {
    let op = module.defining_op(value).filter(|_| module.ty(value).is_ranked())?;
    let is_reshape = matches!(
        module.op(op),
        Op::TensorCollapseShape(_) | Op::TensorExpandShape(_) | Op::TensorCast(_)
    );
    is_reshape.then(|| module.operands(op)[0]).filter(|&source| module.ty(source).is_ranked())
}

fn unit_groups(sizes: &[Product]) -> Vec<Group> {
    let stays: Vec<_> = (0..sizes.len()).filter(|&at| sizes[at].as_number() != Some(1)).collect();
    groups_around(&stays, sizes.len())
}

/// The fewest sizes that both lists are groupings of, with those groupings.
fn common_refinement(
    a: &[Product],
    b: &[Product],
) -> Option<(Vec<Product>, Vec<Group>, Vec<Group>)> {
    let mut rests = [a.to_vec(), b.to_vec()];
    let mut lengths = [vec![0; a.len()], vec![0; b.len()]];
    let (mut parts, mut at) = (Vec::new(), [0, 0]);
    while let (Some(first), Some(second)) = (rests[0].get(at[0]), rests[1].get(at[1])) {
        let part = if first.over(second).is_some() { second.clone() } else { first.clone() };
        for side in 0..2 {
            let rest = &mut rests[side][at[side]];
            *rest = rest.over(&part)?;
            lengths[side][at[side]] += 1;
            at[side] += usize::from(rest.as_number() == Some(1));
        }
        parts.push(part);
    }
    let [splits, merges] = lengths.map(|lengths| groups_of(lengths.into_iter()));
    (at == [a.len(), b.len()]).then_some((parts, splits, merges))
}

/// An insertion adds dimensions of size 1 by itself.
pub fn insert_without_units(rw: &mut Rewriter, op: OpId) {
    let source = rw.operands(op)[0];
    let Some(expansion) = rw.defined_by::<tensor::ExpandShape>(source) else { return };
    let long = rw.ty(source).shape().iter().filter(|&&size| size != 1);
    if long.eq(rw.ty(expansion.source).shape()) {
        rw.set_operand(op, 0, expansion.source);
    }
}
