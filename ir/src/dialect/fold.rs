//! How an op lists its folds.
//!
//! A fold first decides, and builds only once it is sure to apply. It may run on a program whose
//! checks are bound to fail, so it must not trust a constant to be in range.

use crate::{OpId, OpStruct, Rewriter, Type, Value};

/// Finds or builds a value of the given type to stand for an op's only result.
pub(crate) type Fold<T> = fn(&T, &mut Rewriter, &Type) -> Option<Value>;

/// Changes, replaces or erases an op by itself, and gives `None` if it left all as it was.
pub(crate) type Rewrite<T> = fn(&T, &mut Rewriter, OpId) -> Option<()>;

/// The most elements that a fold computes for a constant that is not a splat.
pub(crate) const MAX_FOLDED_ELEMENTS: i64 = 1024;

/// How far a fold follows a chain of updates, so that many questions about a long one stay linear.
pub(crate) const MAX_CHAIN: usize = 256;

/// Implements `Definition::simplify` with the first of some methods that applies.
macro_rules! simplify {
    ($(rewrites: [$($rewrite:ident),*])? $(,)? $(folds: [$($fold:ident),*])?) => {
        fn simplify(rw: &mut Rewriter, op: OpId) -> bool {
            let (rewrites, folds) = (&[$($(Self::$rewrite as _),*)?], &[$($(Self::$fold as _),*)?]);
            $crate::dialect::fold::apply_first::<Self>(rw, op, rewrites, folds)
        }
    };
}

pub(crate) use simplify;

pub(crate) fn apply_first<T: OpStruct + Clone>(
    rw: &mut Rewriter,
    op: OpId,
    rewrites: &[Rewrite<T>],
    folds: &[Fold<T>],
) -> bool {
    let Some(fields) = rw.get::<T>(op).cloned() else { return false };
    if rewrites.iter().any(|rewrite| rewrite(&fields, rw, op).is_some()) {
        return true;
    }
    let &[result] = rw.results(op) else { return false };
    let ty = rw.ty(result).clone();
    // In a block that nothing reaches, an op may use its own result.
    let folded = folds.iter().find_map(|fold| fold(&fields, rw, &ty)).filter(|&new| new != result);
    let Some(new) = folded else { return false };
    debug_assert_eq!(*rw.ty(new), ty, "a fold of {} changed the type", rw.op(op).name());
    rw.replace(op, &[new]);
    true
}

/// `Some` if `condition` holds, so that `?` can leave a fold.
pub fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

/// Gives `op` other fields.
pub(crate) fn set_fields(rw: &mut Rewriter, op: OpId, fields: impl Into<crate::Op>) -> Option<()> {
    rw.update_op(op, |old| *old = fields.into());
    Some(())
}

/// Lets `values` stand for the results of `op`.
pub(crate) fn replace(rw: &mut Rewriter, op: OpId, values: &[Value]) -> Option<()> {
    rw.replace(op, values);
    Some(())
}

/// Turns the constants among `list` that pass `allowed` into numbers, and says whether any did.
pub(crate) fn make_static(
    module: &crate::Module,
    list: &mut [crate::Mixed],
    allowed: impl Fn(usize, i64) -> bool,
) -> bool {
    let mut changed = false;
    for (position, entry) in list.iter_mut().enumerate() {
        let constant = entry.as_value().and_then(|value| module.constant_int(value));
        if let Some(number) = constant.filter(|&n| n != crate::DYNAMIC && allowed(position, n)) {
            (*entry, changed) = (number.into(), true);
        }
    }
    changed
}

/// Whether two lists of indices are known to be equal.
pub(crate) fn same_indices<T: Copy + Into<crate::Mixed>>(rw: &Rewriter, a: &[T], b: &[T]) -> bool {
    a.iter().map(|&index| rw.folded(index)).eq(b.iter().map(|&index| rw.folded(index)))
}

/// Erases a check whose condition, its first operand, is known to hold.
pub(crate) fn erase_if_true(rw: &mut Rewriter, op: OpId) -> bool {
    let holds = rw.constant_splat(rw.operands(op)[0]).is_some_and(|truth| truth.bits() != 0);
    holds.then(|| rw.erase(op)).is_some()
}
