//! Which loops can become one.

use std::ops::RangeInclusive;

use veclift_ir::dialect::Group;
use veclift_ir::{AffineExpr, DYNAMIC, Layout, Module, Type, static_product};

use crate::nest::Operand;

/// What a type says about whether some dimensions lie in memory without gaps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Contiguity {
    No,
    /// It depends on dynamic strides or sizes.
    Maybe,
    Yes,
}

/// The loops of one or more ops, and how their operands follow them.
pub struct Loops<'a> {
    pub module: &'a Module,
    /// Static extents, or [`DYNAMIC`].
    pub extents: &'a [i64],
    pub accesses: &'a [&'a Operand],
}

impl Loops<'_> {
    /// Parts all loops into the largest groups that are at least as contiguous as `least`.
    /// `may_join` says whether a loop may directly follow another in a group.
    pub fn largest_groups(
        &self,
        least: Contiguity,
        may_join: impl Fn(usize, usize) -> bool,
    ) -> Vec<Group> {
        let count = self.extents.len();
        let joins = |group: &[usize]| {
            may_join(group[group.len() - 2], group[group.len() - 1])
                && self.contiguity(group) >= least
        };
        let follower = |outer| (0..count).find(|&inner| inner != outer && joins(&[outer, inner]));
        let followers: Vec<_> = (0..count).map(follower).collect();
        let mut groups = Vec::new();
        for first in (0..count).filter(|&dim| !followers.contains(&Some(dim))) {
            let mut group = Group::from_slice(&[first]);
            while let Some(next) = followers[group[group.len() - 1]] {
                group.push(next);
                // Past a dimension of size 1, each pair can be contiguous while the whole is not.
                if !joins(&group) {
                    group.pop();
                    groups.push(std::mem::replace(&mut group, Group::from_slice(&[next])));
                }
            }
            groups.push(group);
        }
        groups.sort_by_key(|group| group[0]);
        groups
    }

    /// Whether every operand has all of `group` or none of it, and how contiguous those are.
    pub fn contiguity(&self, group: &[usize]) -> Contiguity {
        let users = self.accesses.iter().filter(|access| group.iter().any(|&dim| access.uses(dim)));
        let of_operand = |access: &&Operand| {
            let ty = self.module.ty(access.value);
            self.span_of(access, group).map_or(Contiguity::No, |span| contiguity(ty, span))
        };
        users.map(of_operand).min().unwrap_or(Contiguity::No)
    }

    /// The operand's dimensions that `group` runs over, in order and with nothing between them
    /// but dimensions of size 1 that no loop moves along.
    fn span_of(&self, access: &Operand, group: &[usize]) -> Option<RangeInclusive<usize>> {
        let (map, shape) = (&access.indexing.map, self.module.ty(access.value).shape());
        let span = map.position_of(group[0])?..=map.position_of(group[group.len() - 1])?;
        let mut members = group.iter().copied().peekable();
        for (position, index) in map.results().iter().enumerate() {
            let fits = if !span.contains(&position) {
                !group.iter().any(|&dim| index.uses_dim(dim))
            } else if let Some(dim) = members.next_if(|&dim| index.as_dim() == Some(dim)) {
                let is_covered = shape[position] != DYNAMIC && shape[position] == self.extents[dim];
                access.is_whole || is_covered
            } else {
                shape[position] == 1 && *index == AffineExpr::Constant(0)
            };
            if !fits {
                return None;
            }
        }
        Some(span)
    }
}

/// Whether a memref's dimensions from `first` on are known to lie in row-major order without gaps.
pub fn is_dense(ty: &Type, first: usize) -> bool {
    let innermost = ty.shape().iter().rposition(|&size| size != 1);
    let has_unit_stride = innermost.zip(ty.strided()).is_some_and(|(dim, s)| s.strides[dim] == 1);
    has_unit_stride && contiguity(ty, first..=ty.rank() - 1) == Contiguity::Yes
}

pub fn contiguity(ty: &Type, span: RangeInclusive<usize>) -> Contiguity {
    if ty.is_tensor() || ty.as_memref().is_some_and(|memref| memref.layout == Layout::Identity) {
        return Contiguity::Yes;
    }
    let Some(strided) = ty.strided() else { return Contiguity::No };
    let (mut contiguity, mut needed) = (Contiguity::Yes, DYNAMIC);
    for (outer, inner) in neighbours(ty, span).into_iter().rev() {
        let [outer_stride, inner_stride] = [outer, inner].map(|dim| strided.strides[dim]);
        // A dynamic stride can only be what the dimensions inside it need.
        let filled = if inner_stride == DYNAMIC { needed } else { inner_stride };
        needed = static_product(filled, ty.shape()[inner]);
        if outer_stride == DYNAMIC || needed == DYNAMIC {
            contiguity = Contiguity::Maybe;
        } else if outer_stride != needed {
            return Contiguity::No;
        }
    }
    contiguity
}

/// The pairs of dimensions whose strides must fit. That of a dimension of size 1 means nothing.
pub fn neighbours(ty: &Type, span: RangeInclusive<usize>) -> Vec<(usize, usize)> {
    let dims: Vec<_> = span.filter(|&dim| ty.shape()[dim] != 1).collect();
    dims.windows(2).map(|pair| (pair[0], pair[1])).collect()
}
