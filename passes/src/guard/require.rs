//! The relations that can be required, and the checks that they become.
//!
//! In a message, `{0}`, `{1}` and so on stand for the values that the relation is about.

use std::fmt::Arguments;

use veclift_ir::dialect::arith::ArithOp;
use veclift_ir::dialect::{IntPredicate, veclift};
use veclift_ir::*;

use super::Guard;
use super::placement::{Premise, Site, Sweep};
use crate::analysis::{Linear, Range};

impl Guard<'_, '_> {
    /// Requires `a == b`, which may be forms that wrap.
    pub(super) fn equal(&mut self, a: &Linear, b: &Linear, message: Arguments) {
        if a == b || self.indices.proves_equal(self.rw, self.at, a, b) {
            return;
        }
        let after = self.check(&[a, b], message, |rw, v| rw.compare(IntPredicate::Eq, v[0], v[1]));
        self.learn(after, [a, b], [a - b, b - a]);
    }

    /// Requires `a <= b`.
    pub(super) fn at_most(&mut self, a: &Linear, b: &Linear, message: Arguments) {
        if self.indices.proves_le(self.rw, self.at, a, b) {
            return;
        }
        let after = self.check(&[a, b], message, |rw, v| rw.compare(IntPredicate::Sle, v[0], v[1]));
        self.learn(after, [a, b], [b - a]);
    }

    /// Requires `1 <= value`, which the message knows as `{1}`.
    pub(super) fn positive(&mut self, value: &Linear, message: Arguments) {
        self.at_most(&1.into(), value, message);
    }

    /// Requires that every position of a sweep is at least 0 and at most `size - extent`.
    /// The message knows the position as `{0}`, the size as `{1}` and the extent as `{2}`.
    pub(super) fn within(
        &mut self,
        sweep: Sweep,
        extent: &Linear,
        size: &Linear,
        message: Arguments,
    ) {
        if self.proves_sweep(self.at, &sweep, extent, size) {
            return;
        }
        let single = sweep.single().cloned();
        let (site, sweep) = self.place(sweep, &[extent, size]);
        if site.before != self.at && self.proves_sweep(site.before, &sweep, extent, size) {
            return;
        }
        self.rw.before(site.before).set_span(self.span);
        let [extent_value, size_value] =
            [extent, size].map(|form| self.indices.build(self.rw, form));
        let (mut condition, worst) =
            sweep.build_test(self.rw, &self.indices, extent_value, size_value);
        if single.as_ref().is_some_and(|index| self.is_clamped(site.before, index, extent, size)) {
            condition = self.rw.compare_indices(IntPredicate::Sle, extent_value, size_value);
        }
        let values = self.rw.indices(&[worst, size_value, extent_value]);
        let is_exact =
            !extent.has_overflowed() && !size.has_overflowed() && !sweep.has_overflowed();
        self.emit(&site.premises, condition, is_exact, values, message);
        if let Some(index) = single {
            let after = self.learning_point(&site, None);
            self.learn(after, [&index, extent], [index.clone(), size - &index - extent]);
        }
    }

    /// Requires that `extent` elements from each position of a sweep lie in one dimension.
    pub(super) fn in_dimension(
        &mut self,
        sweep: Sweep,
        extent: &Linear,
        shaped: Value,
        dim: usize,
    ) {
        let size = self.size(shaped, dim);
        let subject = match extent.as_constant() {
            Some(1) => "index {0} is",
            _ => "{2} elements from index {0} are",
        };
        self.within(
            sweep,
            extent,
            &size,
            format_args!("{subject} out of bounds for dimension {dim} of size {{1}}"),
        );
    }

    /// Whether `index` leaves room for `extent` wherever any does, as after a clamp to a size that
    /// may be 0. The test of that is the same for every element.
    fn is_clamped(&mut self, at: OpId, index: &Linear, extent: &Linear, size: &Linear) -> bool {
        let room = [size - extent];
        !room[0].terms().is_empty()
            && self.indices.proves_given(self.rw, at, &room, index)
            && self.indices.proves_given(self.rw, at, &room, &(&room[0] - index))
    }

    fn proves_sweep(&mut self, at: OpId, sweep: &Sweep, extent: &Linear, size: &Linear) -> bool {
        sweep.bounds().is_some_and(|[least, most]| {
            self.indices.proves(self.rw, at, &least)
                && self.indices.proves(self.rw, at, &(size - &most - extent))
        })
    }

    /// Ends the call if the op is reached.
    pub(super) fn refuse(&mut self, message: Arguments) {
        self.check(&[], message, |rw, _| rw.number(Number::bool(false)));
    }

    /// Checks a condition on the values of some forms, outside the loops in which they do not vary.
    /// Returns the op after which the condition is known to hold, if there is one.
    pub(super) fn check(
        &mut self,
        forms: &[&Linear],
        message: Arguments,
        condition: impl FnOnce(&mut Rewriter, &[Value]) -> Value,
    ) -> Option<OpId> {
        let (site, _) = self.place(Sweep::default(), forms);
        self.rw.before(site.before).set_span(self.span);
        let built: Vec<Mixed> =
            forms.iter().map(|form| self.indices.build(self.rw, form)).collect();
        let values = self.rw.indices(&built);
        let condition = condition(self.rw, &values);
        let is_exact = forms.iter().all(|form| !form.has_overflowed());
        let check = self.emit(&site.premises, condition, is_exact, values, message);
        self.learning_point(&site, Some(check))
    }

    /// Checks a condition that was built just before the op.
    pub(super) fn check_here(&mut self, condition: Value, values: &[Value], message: Arguments) {
        self.here();
        self.emit(&[], condition, true, values.into(), message);
    }

    fn emit(
        &mut self,
        premises: &[Premise],
        condition: Value,
        is_exact: bool,
        mut values: Values,
        message: Arguments,
    ) -> OpId {
        let mut condition = if is_exact { condition } else { self.rw.number(Number::bool(false)) };
        for premise in premises {
            let [lesser, greater] =
                premise.each_ref().map(|form| self.indices.build(self.rw, form));
            let is_void = self.rw.compare_indices(IntPredicate::Sge, lesser, greater);
            condition = self.rw.arith(ArithOp::OrI, &[is_void, condition]);
        }
        let message = message.to_string();
        let shown = (0..values.len()).rfind(|hole| message.contains(&format!("{{{hole}}}")));
        values.truncate(shown.map_or(0, |last| last + 1));
        self.rw.create(veclift::Check { condition, values, message: message.into() }, &[])
    }

    /// The op after which a requirement holds. `check` is given if that tests it as it stands.
    fn learning_point(&self, site: &Site, check: Option<OpId>) -> Option<OpId> {
        let in_place = || self.rw.previous(self.at).unwrap_or(self.at);
        let after = check.filter(|_| site.premises.is_empty()).unwrap_or_else(in_place);
        (!site.is_conditional).then_some(after)
    }

    /// Lets later proofs use `facts`, unless the forms that they relate may have wrapped.
    pub(super) fn learn<const N: usize>(
        &mut self,
        after: Option<OpId>,
        forms: [&Linear; 2],
        facts: [Linear; N],
    ) {
        if let Some(after) = after
            && forms.iter().all(|form| self.indices.fits(form, Range::INDEX))
        {
            facts.into_iter().for_each(|fact| self.indices.assume(after, fact));
        }
    }

    /// Makes the requirements of `state` apply only where each of `counts` is positive.
    pub(super) fn unless_empty(&mut self, counts: &[Linear], state: impl FnOnce(&mut Self)) {
        if counts.iter().any(|count| count.as_constant().is_some_and(|count| count <= 0)) {
            return;
        }
        let outer = self.premises.len();
        let dynamic = counts.iter().filter(|count| count.as_constant().is_none());
        self.premises.extend(dynamic.map(|count| [0.into(), count.clone()]));
        state(self);
        self.premises.truncate(outer);
    }

    /// States requirements at every index below `counts`, in loops that stay only if a check does.
    pub(super) fn at_every_index(
        &mut self,
        counts: &[Linear],
        state: impl FnOnce(&mut Self, &[Value]),
    ) {
        let (outer, mut loops, mut index) = (self.at, Vec::new(), Values::new());
        for count in counts {
            let count = self.build(count);
            let op =
                self.rw.for_loop([0.into(), count.into(), 1.into()], &[], |_, _, _| Values::new());
            index.push(self.rw.arguments(self.rw.body(op))[0]);
            self.at = self.rw.terminator(self.rw.body(op));
            loops.push(op);
        }
        state(self, &index);
        self.at = outer;
        if let Some(&nest) = loops.first()
            && !self.rw.has_effect(nest, |effect| effect == Effect::Check)
        {
            self.rw.erase(nest);
        }
    }
}
