//! Traversal.

use std::iter;

use super::{Block, Module, OpId};
use crate::OpStruct;

/// The ops of one block.
#[derive(Clone)]
pub struct BlockOps<'a> {
    module: &'a Module,
    ends: Option<(OpId, OpId)>,
}

impl Iterator for BlockOps<'_> {
    type Item = OpId;
    #[inline]
    fn next(&mut self) -> Option<OpId> {
        let (first, last) = self.ends?;
        self.ends = self.module.next(first).filter(|_| first != last).map(|next| (next, last));
        Some(first)
    }
}

impl DoubleEndedIterator for BlockOps<'_> {
    fn next_back(&mut self) -> Option<OpId> {
        let (first, last) = self.ends?;
        self.ends = self.module.previous(last).filter(|_| first != last).map(|op| (first, op));
        Some(last)
    }
}

impl Module {
    /// The ops directly in `block`, its terminator included.
    #[inline]
    pub fn ops(&self, block: Block) -> BlockOps<'_> {
        BlockOps { module: self, ends: self.first_op(block).zip(self.last_op(block)) }
    }

    /// The blocks of all of `op`'s regions.
    pub fn blocks(&self, op: OpId) -> impl DoubleEndedIterator<Item = Block> + '_ {
        self.regions(op).iter().flatten().copied()
    }

    /// The ops directly in `op`'s regions.
    pub fn children(&self, op: OpId) -> impl DoubleEndedIterator<Item = OpId> + '_ {
        self.blocks(op).flat_map(|block| self.ops(block))
    }

    /// Visits every op nested in `op`, in the order of the text.
    pub fn walk(&self, op: OpId, visit: &mut impl FnMut(OpId)) {
        for child in self.children(op) {
            visit(child);
            if !self.regions(child).is_empty() {
                self.walk(child, visit);
            }
        }
    }

    /// Visits every op nested in `op`, each after those that it holds.
    pub fn walk_inner_first(&self, op: OpId, visit: &mut impl FnMut(OpId)) {
        for child in self.children(op) {
            if !self.regions(child).is_empty() {
                self.walk_inner_first(child, visit);
            }
            visit(child);
        }
    }

    /// Whether any op nested in `op` passes `test`.
    pub fn any_nested(&self, op: OpId, test: &mut impl FnMut(OpId) -> bool) -> bool {
        !self.regions(op).is_empty()
            && self.children(op).any(|child| test(child) || self.any_nested(child, test))
    }

    /// Every op nested in `op`, in the order of the text: a snapshot to rewrite from.
    pub fn nested(&self, op: OpId) -> Vec<OpId> {
        let mut found = Vec::new();
        self.walk(op, &mut |nested| found.push(nested));
        found
    }

    /// Every `T` nested in `op`, in the order of the text.
    pub fn nested_of<T: OpStruct>(&self, op: OpId) -> Vec<OpId> {
        let mut found = Vec::new();
        self.walk(op, &mut |nested| found.extend(self.is::<T>(nested).then_some(nested)));
        found
    }

    #[inline]
    pub fn parent(&self, op: OpId) -> Option<OpId> {
        self.owner(self.block_of(op)?)
    }

    /// `op`, its parent, and so on up to the root.
    pub fn ancestors(&self, op: OpId) -> impl Iterator<Item = OpId> + '_ {
        iter::successors(Some(op), |&op| self.parent(op))
    }

    /// The nearest `T` around `op`.
    pub fn enclosing<T: OpStruct>(&self, op: OpId) -> Option<OpId> {
        self.ancestors(op).skip(1).find(|&ancestor| self.is::<T>(ancestor))
    }

    /// Whether `inner` is `outer` or nested in it.
    pub fn contains(&self, outer: OpId, inner: OpId) -> bool {
        self.ancestors(inner).any(|ancestor| ancestor == outer)
    }

    /// The op directly in `block` that is or holds `op`.
    pub fn ancestor_in(&self, block: Block, op: OpId) -> Option<OpId> {
        self.ancestors(op).find(|&ancestor| self.block_of(ancestor) == Some(block))
    }

    /// Whether `a` comes before `b`, which is in the same block. Takes constant time.
    pub fn is_before(&self, a: OpId, b: OpId) -> bool {
        debug_assert_eq!(self.block_of(a), self.block_of(b));
        self.links[a].order < self.links[b].order
    }
}
