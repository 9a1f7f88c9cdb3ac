//! The folds of reshapes.

use super::{CollapseShape, ExpandShape};
use crate::dialect::prelude::*;

impl CollapseShape {
    pub(super) fn of_cast(&self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        let (source, result) = (before_forgetful_cast(rw, self.source)?, rw.result(op));
        let ty = rw.ty(result).with_shape(&collapsed(rw.ty(source).shape(), &self.groups));
        require(implies(&ty, rw.ty(result)))?;
        retype(rw, result, ty);
        set_fields(rw, op, Self { source, ..self.clone() })
    }

    pub(super) fn of_reshape(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        match rw.defining_op(self.source).map(|op| rw.op(op)) {
            Some(Op::TensorCollapseShape(inner)) => {
                let groups = nest(&self.groups, &inner.groups);
                Some(rw.value(Self { source: inner.source, groups }, ty.clone()))
            }
            Some(Op::TensorExpandShape(inner))
                if inner.groups == self.groups && rw.ty(inner.source) == ty =>
            {
                Some(inner.source)
            }
            _ => fold_reshape(rw, self.source, ty),
        }
    }
}

impl ExpandShape {
    pub(super) fn with_constants(&self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        let mut shape = self.shape.clone();
        require(make_static(rw, &mut shape, |_, size| size >= 0))?;
        let (result, sizes) =
            (rw.result(op), shape.iter().map(|size| size.in_type()).collect::<Shape>());
        let (from, to) = (
            rw.ty(result).with_shape(&collapsed(&sizes, &self.groups)),
            rw.ty(result).with_shape(&sizes),
        );
        let known = before_forgetful_cast(rw, self.source).unwrap_or(self.source);
        require(implies(&to, rw.ty(result)) && to.check_limits().is_ok())?;
        require(may_be_equal(from.shape(), rw.ty(known).shape()))?;
        let source = cast_to(rw, known, &from);
        retype(rw, result, to);
        set_fields(rw, op, Self { source, shape, groups: self.groups.clone() })
    }

    pub(super) fn of_reshape(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        let is_implied = |group: &Group| {
            let sizes = || group.iter().map(|&dim| ty.shape()[dim]);
            sizes().filter(|&size| size == DYNAMIC).count() <= 1 && sizes().all(|size| size != 0)
        };
        match rw.defining_op(self.source).map(|op| rw.op(op)) {
            Some(Op::TensorExpandShape(inner)) => {
                let (groups, shape) = (nest(&inner.groups, &self.groups), self.shape.clone());
                Some(rw.value(Self { source: inner.source, shape, groups }, ty.clone()))
            }
            Some(Op::TensorCollapseShape(inner))
                if inner.groups == self.groups
                    && rw.ty(inner.source) == ty
                    && self.groups.iter().all(is_implied) =>
            {
                Some(inner.source)
            }
            _ => fold_reshape(rw, self.source, ty),
        }
    }
}

fn collapsed(shape: &[i64], groups: &[Group]) -> Shape {
    groups.iter().map(|group| group.iter().map(|&dim| shape[dim]).fold(1, static_product)).collect()
}

/// The groups of two reshapes in one direction, as those of one.
fn nest(coarse: &[Group], fine: &[Group]) -> Vec<Group> {
    let members = |dim: &usize| fine[*dim].iter().copied();
    coarse.iter().map(|group| group.iter().flat_map(members).collect()).collect()
}

/// Folds a reshape that does nothing, one of a constant, and one of another between static shapes.
fn fold_reshape(rw: &mut Rewriter, source: Value, ty: &Type) -> Option<Value> {
    if rw.ty(source) == ty {
        return Some(source);
    }
    let count = ty.element_count().filter(|&count| count > 0)?;
    let first = match rw.op(rw.defining_op(source)?) {
        Op::Constant(_) => return Some(rw.dense(rw.constant_dense(source)?.reshaped(ty.clone()))),
        Op::TensorCollapseShape(inner) => inner.source,
        Op::TensorExpandShape(inner) => inner.source,
        _ => return None,
    };
    let (from, to) = (rw.ty(first).shape(), ty.shape());
    require(rw.ty(first).element_count() == Some(count))?;
    let reshape: Op = match from.len().cmp(&to.len()) {
        std::cmp::Ordering::Equal => return (rw.ty(first) == ty).then_some(first),
        std::cmp::Ordering::Greater => {
            CollapseShape { source: first, groups: grouping(from, to)? }.into()
        }
        std::cmp::Ordering::Less => {
            let shape = to.iter().map(|&size| size.into()).collect();
            ExpandShape { source: first, shape, groups: grouping(to, from)? }.into()
        }
    };
    Some(rw.value(reshape, ty.clone()))
}

/// The groups that merge the static shape `fine` into `coarse`, which has as many elements.
fn grouping(fine: &[i64], coarse: &[i64]) -> Option<Vec<Group>> {
    let (mut groups, mut next) = (Vec::<Group>::new(), 0);
    for &size in coarse {
        let (first, mut product) = (next, 1);
        while next == first || product < size {
            product *= fine.get(next)?;
            next += 1;
        }
        require(product == size)?;
        groups.push((first..next).collect());
    }
    groups.last_mut().into_iter().for_each(|last| last.extend(next..fine.len()));
    Some(groups)
}
