//! What raised code takes for granted, and the test of it before the loops.

use veclift_ir::dialect::IntPredicate;
use veclift_ir::dialect::arith::ArithOp;
use veclift_ir::{Rewriter, Value, Values};

use super::affine::Within;
use super::space::Space;
use crate::analysis::{Indices, Linear, build_disjointness_test};

/// With fewer steps in each loop, and slopes below the other limit, no subscript's range overflows.
const MOST_STEPS: i64 = 1 << 31;
const STEEPEST: i64 = 1 << 27;

/// The forms are invariants, and are computed modulo 2^64.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Premise {
    /// With signs.
    Less(Linear, Linear),
    /// `0 <= first < second`.
    Below(Linear, Linear),
    /// At least one of them is not negative.
    AnyNatural(Vec<Linear>),
    Disjoint(Value, Value),
}

/// What can be said of a [`Within`] before the program runs.
pub enum Verdict {
    Holds,
    Fails,
    HoldsIf(Vec<Premise>),
}

impl Premise {
    pub fn build(&self, rw: &mut Rewriter, indices: &Indices) -> Value {
        let mut compare = |predicate, a: &Linear, b: &Linear| {
            let [a, b] = [a, b].map(|form| indices.build(rw, form));
            rw.compare_indices(predicate, a, b)
        };
        match self {
            Self::Less(a, b) => compare(IntPredicate::Slt, a, b),
            Self::Below(a, b) => compare(IntPredicate::Ult, a, b),
            Self::AnyNatural(forms) => {
                let is_natural = |form| compare(IntPredicate::Sge, form, &0.into());
                let tests: Values = forms.iter().map(is_natural).collect();
                let any = tests.into_iter().reduce(|a, b| rw.arith(ArithOp::OrI, &[a, b]));
                any.expect("a premise can hold")
            }
            Self::Disjoint(a, b) => build_disjointness_test(rw, *a, *b),
        }
    }
}

impl Space<'_> {
    pub fn assume(&mut self, premise: Premise) {
        if !self.premises.contains(&premise) {
            self.premises.push(premise);
        }
    }

    /// Assumes that one of `forms` is not negative, unless that is known to be so or not to be so.
    /// Says whether it now holds.
    pub fn assume_any(&mut self, mut forms: Vec<Linear>) -> bool {
        if forms.iter().any(|form| self.proves_gap(form)) {
            return true;
        }
        forms.retain(|form| self.is_invariant(form) && !self.proves(&(-form - 1)));
        let may_hold = !forms.is_empty();
        if may_hold {
            self.assume(Premise::AnyNatural(forms));
        }
        may_hold
    }

    /// Whether a distance between valid subscripts is not negative, and too short to wrap around.
    pub fn proves_gap(&mut self, form: &Linear) -> bool {
        const LONGEST: i128 = 3 << 62;
        self.indices.range(form).max <= LONGEST && self.proves(form)
    }

    pub fn judge(&mut self, Within { index, size }: &Within) -> Verdict {
        if !self.is_invariant(size) {
            return Verdict::Fails;
        }
        let mut ends = [index.start.clone(), index.start.clone()];
        let mut premises = Vec::new();
        let mut is_exact = true;
        for (&level, slope) in &index.slopes {
            let last = self.levels[level].last.clone();
            let Some(reach) = self.times(slope, &last) else { return Verdict::Fails };
            let constant = slope.as_constant();
            let end = &mut ends[usize::from(constant.is_none_or(|slope| slope > 0))];
            *end = &*end + &reach;
            let steepness = constant.map_or(slope.clone(), |slope| slope.abs().into());
            premises.push(Premise::Below(steepness, STEEPEST.into()));
            premises.push(Premise::Below(last, MOST_STEPS.into()));
            is_exact &= constant.is_some();
        }
        let [least, most] = ends;
        if is_exact && self.proves(&least) && self.proves(&(size - &most - 1)) {
            return Verdict::Holds;
        }
        if !self.is_invariant(&least)
            || !self.is_invariant(&most)
            || self.proves(&(-&least - 1))
            || self.proves(&(&most - size))
        {
            return Verdict::Fails;
        }
        premises.extend([least, most].map(|end| Premise::Below(end, size.clone())));
        premises.retain(|premise| !self.is_evident(premise));
        Verdict::HoldsIf(premises)
    }

    fn is_evident(&mut self, premise: &Premise) -> bool {
        matches!(premise, Premise::Below(a, b) if self.proves(a) && self.proves(&(b - a - 1)))
    }
}
