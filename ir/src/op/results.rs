//! What an op states about its results: the tensor that one updates, the memref that one views, and
//! where its sizes come from. Folds and analyses ask this, and keep no lists of ops.

use crate::dialect::Group;
use crate::{AffineMap, DYNAMIC, Def, Mixed, Module, Op, Slice, Value};

/// Where the sizes of a tensor or a memref come from.
///
/// They hold once the op has passed its checks. Before that, its operands and its result's type are
/// only claims: a size may be negative, or differ from the one that the type spells. So the check of
/// an op reads that op's operands, and never asks for the sizes of its result.
#[derive(Clone, Copy)]
pub enum Sizes<'a> {
    /// Those of an earlier value.
    Like(Value),
    /// One operand for each dynamic size.
    Requested(&'a [Value]),
    /// One entry for each size.
    Listed(&'a [Mixed]),
    /// Those of a slice, perhaps without some that are 1.
    Window(&'a Slice),
    /// The product of each group of the source's.
    Merged(&'a Value, &'a [Group]),
    /// The source's, in the order of the map's results.
    Permuted(&'a Value, &'a AffineMap),
    /// The source's, with a low and a high margin.
    Padded(&'a Value, &'a [Mixed], &'a [Mixed]),
    /// The first input's, but for the sum of all along one dimension.
    Joined(&'a [Value], &'a usize),
}

impl Sizes<'_> {
    /// One size of a result of `shape`, if the op is given it and does not compute it.
    pub fn given(self, shape: &[i64], dim: usize) -> Option<Mixed> {
        match self {
            _ if shape[dim] != DYNAMIC => Some(shape[dim].into()),
            Self::Requested(dynamic) => {
                let earlier = shape[..dim].iter().filter(|&&size| size == DYNAMIC).count();
                dynamic.get(earlier).map(|&size| size.into())
            }
            Self::Listed(sizes) => Some(sizes[dim]),
            Self::Window(slice) => Some(slice.sizes[slice.kept_dims(shape)?[dim]]),
            _ => None,
        }
    }
}

impl Module {
    /// The tensor that `result` is an updated version of.
    pub fn destination(&self, result: Value) -> Option<Value> {
        let Def::Result(op, position) = self.def(result) else { return None };
        self.op(op).definition().destination(self, op, position)
    }

    /// The memref that `view` is a view of.
    pub fn view_source(&self, view: Value) -> Option<Value> {
        let Def::Result(op, 0) = self.def(view) else { return None };
        self.op(op).definition().view_source()
    }

    /// Where the sizes of `value` come from. Those of a carried value are those of its loop's result.
    pub fn stated_sizes(&self, value: Value) -> Option<Sizes<'_>> {
        let (op, position) = match self.def(value) {
            Def::Result(op, position) => (op, position),
            Def::Argument(block, position) => {
                let op = self.owner(block)?;
                let counters = match self.op(op) {
                    Op::For(_) => 1,
                    Op::Forall(forall) => forall.lower.len(),
                    _ => return None,
                };
                (op, position.checked_sub(counters)?)
            }
        };
        match self.op(op).definition().sizes(self, op, position)? {
            Sizes::Like(earlier) if !self.ty(earlier).is_ranked() => None,
            sizes => Some(sizes),
        }
    }
}

/// Implements `Definition::destination` with a field.
macro_rules! destination {
    ($field:ident) => {
        fn destination(&self, _: &Module, _: OpId, _: usize) -> Option<Value> {
            Some(self.$field)
        }
    };
}

/// Implements `Definition::view_source` with a field.
macro_rules! view_source {
    ($field:ident) => {
        fn view_source(&self) -> Option<Value> {
            Some(self.$field)
        }
    };
}

/// Implements `Definition::sizes` with a variant of [`Sizes`] and its fields.
macro_rules! sizes {
    (Like($field:ident)) => {
        fn sizes(&self, _: &Module, _: OpId, _: usize) -> Option<Sizes<'_>> {
            Some(Sizes::Like(self.$field))
        }
    };
    ($variant:ident($($($field:ident).+),+)) => {
        fn sizes(&self, _: &Module, _: OpId, _: usize) -> Option<Sizes<'_>> {
            Some(Sizes::$variant($(&self$(.$field)+),+))
        }
    };
}

pub(crate) use {destination, sizes, view_source};
