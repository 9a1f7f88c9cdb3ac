//! Proofs of inequalities, by eliminating one symbol at a time.

use veclift_ir::{Mixed, Module, OpId};

use super::{Indices, Linear, Range, Symbol};

/// How many goals one proof may look at.
const STEPS: usize = 96;

/// How many of the latest assumptions about a symbol a proof uses.
const RECENT_ASSUMPTIONS: usize = 8;

impl Indices {
    /// Whether `form` is never negative.
    pub fn always(&self, form: &Linear) -> bool {
        self.follows_from(&[], form)
    }

    /// Whether `form` is not negative where none of at most 64 `facts` is.
    pub(super) fn follows_from(&self, facts: &[Linear], form: &Linear) -> bool {
        Proof { indices: self, facts, steps: STEPS }.holds(form, 0)
    }

    /// Whether `form` is not negative when `at` runs, given the conditions and loops around it.
    pub fn proves(&mut self, module: &Module, at: OpId, form: &Linear) -> bool {
        self.proves_given(module, at, &[], form)
    }

    /// [`Self::proves`] where the `premises` are not negative.
    pub fn proves_given(
        &mut self,
        module: &Module,
        at: OpId,
        premises: &[Linear],
        form: &Linear,
    ) -> bool {
        if self.always(form) {
            return true;
        }
        if form.terms().is_empty() {
            return false;
        }
        let mut facts = self.conditions_around(module, at);
        facts.extend_from_slice(premises);
        self.add_assumptions(module, at, form, &mut facts);
        facts.truncate(u64::BITS as usize);
        !facts.is_empty() && self.follows_from(&facts, form)
    }

    /// Whether `a <= b` when `at` runs.
    pub fn proves_le(&mut self, module: &Module, at: OpId, a: &Linear, b: &Linear) -> bool {
        self.proves(module, at, &(b - a))
    }

    pub fn proves_equal(&mut self, module: &Module, at: OpId, a: &Linear, b: &Linear) -> bool {
        self.proves_le(module, at, a, b) && self.proves_le(module, at, b, a)
    }

    /// Whether `0 <= index` and `index + extent <= size` when `at` runs. `extent` is not negative.
    pub fn proves_within(
        &mut self,
        module: &Module,
        at: OpId,
        index: impl Into<Mixed>,
        extent: &Linear,
        size: &Linear,
    ) -> bool {
        // A form that lies within a size has not wrapped.
        let index = index.into();
        let wrapped = self.wrapped(module, index);
        if self.form_is_within(module, at, &wrapped, extent, size) {
            return true;
        }
        let exact = self.of(module, index);
        exact != wrapped && self.form_is_within(module, at, &exact, extent, size)
    }

    /// [`Self::proves_within`] for an index that is a form already.
    pub fn form_is_within(
        &mut self,
        module: &Module,
        at: OpId,
        index: &Linear,
        extent: &Linear,
        size: &Linear,
    ) -> bool {
        self.proves(module, at, index) && self.proves(module, at, &(size - index - extent))
    }

    /// Lets later proofs use that `form` is not negative once `after` has run, as after a check.
    pub fn assume(&mut self, after: OpId, form: Linear) {
        for &(symbol, _) in form.terms() {
            self.symbols[symbol.0 as usize].assumed.push((after, form.clone()));
        }
    }

    /// Narrows the ranges of the symbols in `form` to where it is not negative. Unlike an assumption
    /// this shows that later sums do not wrap, but it applies to every later query.
    pub fn narrow(&mut self, form: &Linear) {
        for &(symbol, factor) in form.terms() {
            let slack = self.range(&form.substitute(symbol, &0.into())).max;
            let limits = match factor {
                1 => Range { min: slack.saturating_neg(), ..Range::ANY },
                -1 => Range { max: slack, ..Range::ANY },
                _ => continue,
            };
            let range = &mut self.symbols[symbol.0 as usize].range;
            *range = range.clamped(limits).clamped(Range::INDEX);
        }
    }

    /// Adds the assumptions about the symbols in `goal`, and about those that these depend on.
    fn add_assumptions(&self, module: &Module, at: OpId, goal: &Linear, facts: &mut Vec<Linear>) {
        let has_run = |op| {
            let user = module.block_of(op).and_then(|block| module.ancestor_in(block, at));
            user.is_some_and(|user| module.is_before(op, user))
        };
        let mut symbols: Vec<Symbol> = goal.terms().iter().map(|term| term.0).collect();
        for next in 0..2 * RECENT_ASSUMPTIONS {
            let Some(&symbol) = symbols.get(next) else { break };
            let known = self.knowledge(symbol);
            for (op, fact) in known.assumed.iter().rev().take(RECENT_ASSUMPTIONS) {
                if has_run(*op) && !facts.contains(fact) {
                    facts.push(fact.clone());
                }
            }
            for &(related, _) in known.constraints.iter().flat_map(Linear::terms) {
                if !symbols.contains(&related) {
                    symbols.push(related);
                }
            }
        }
    }
}

struct Proof<'a> {
    indices: &'a Indices,
    /// Not negative at the place in question. A chain of steps uses each at most once.
    facts: &'a [Linear],
    steps: usize,
}

impl Proof<'_> {
    /// Whether `goal >= 0`. `used` has a bit for each fact that led here.
    fn holds(&mut self, goal: &Linear, used: u64) -> bool {
        let range = self.indices.range(goal);
        if range.min >= 0 {
            return true;
        }
        let Some(&(symbol, factor)) = goal.terms().last() else { return false };
        if range.max < 0 || self.steps == 0 || goal.has_overflowed() {
            return false;
        }
        self.steps -= 1;
        let known = self.indices.knowledge(symbol);
        for (position, fact) in self.facts.iter().enumerate() {
            let bit = 1 << position;
            if used & bit == 0 && self.follows(goal, symbol, fact, used | bit) {
                return true;
            }
        }
        if known.constraints.iter().any(|constraint| self.follows(goal, symbol, constraint, used)) {
            return true;
        }
        // A lower bound of all its cases bounds a minimum. Its constraints did the other side.
        let bounded_by_cases = !known.cases.is_empty()
            && known.constraints.iter().all(|c| c.coefficient(symbol).signum() != factor.signum());
        if bounded_by_cases {
            return known.cases.iter().all(|case| self.holds(&goal.substitute(symbol, case), used));
        }
        let worst = if factor > 0 { known.range.min } else { known.range.max };
        self.holds(&goal.substitute(symbol, &Linear::number(worst)), used)
    }

    /// Whether `goal >= 0` follows from `fact >= 0`, once the two are combined to cancel `symbol`.
    fn follows(&mut self, goal: &Linear, symbol: Symbol, fact: &Linear, used: u64) -> bool {
        let (in_goal, in_fact) = (goal.coefficient(symbol), fact.coefficient(symbol));
        if in_goal.signum() != in_fact.signum() {
            return false;
        }
        // A multiple of an integer is not negative as soon as it exceeds minus the multiplier.
        let scale = in_fact.abs();
        let rest = (goal * scale).plus(-in_goal.abs(), fact) + (scale - 1);
        let rest = match rest.common_factor() {
            0 | 1 => rest,
            factor => rest.floor_div(factor).unwrap_or(rest),
        };
        self.holds(&rest, used)
    }
}
