//! What a form depends on, bounds that depend on less, and the way from forms back to ops.

use veclift_ir::dialect::arith::ArithOp;
use veclift_ir::{Mixed, Module, OpId, Rewriter, Scalar, Value};

use super::{Indices, Linear, Meaning, Symbol};

/// How many symbols one query may visit.
const STEPS: usize = 64;

impl Indices {
    /// Whether every value behind `form` passes `test`.
    pub fn depends_only_on(&self, form: &Linear, test: impl Fn(Value) -> bool) -> bool {
        let mut pending: Vec<Symbol> = form.terms().iter().map(|term| term.0).collect();
        for _ in 0..STEPS {
            let Some(symbol) = pending.pop() else { return !form.has_overflowed() };
            let meaning = &self.knowledge(symbol).meaning;
            if matches!(*meaning, Meaning::Value(value) | Meaning::Size(value, _) if !test(value)) {
                return false;
            }
            pending.extend(meaning.parts().iter().flat_map(Linear::terms).map(|term| term.0));
        }
        false
    }

    /// Whether `form` can be built before `op`.
    pub fn is_available(&self, module: &Module, op: OpId, form: &Linear) -> bool {
        self.depends_only_on(form, |value| module.dominates(value, op))
    }

    /// The integer that a symbol stands for, if nothing more is known of how it is computed.
    pub fn value_behind(&self, symbol: Symbol) -> Option<Value> {
        if let Meaning::Value(value) = self.knowledge(symbol).meaning { Some(value) } else { None }
    }

    /// The two factors of a symbol that stands for a product.
    pub fn factors(&self, symbol: Symbol) -> Option<&[Linear; 2]> {
        if let Meaning::Product(pair) = &self.knowledge(symbol).meaning { Some(pair) } else { None }
    }

    /// The dividend and the divisor of a symbol that stands for a quotient.
    pub fn division_behind(&self, symbol: Symbol) -> Option<(&Linear, i64)> {
        match &self.knowledge(symbol).meaning {
            Meaning::Quotient(dividend, divisor) => Some((dividend, *divisor)),
            _ => None,
        }
    }

    /// A form that is at most `form`, and depends only on values that pass `test`.
    /// For an upper bound, negate before and after.
    pub fn lower_bound(&self, form: &Linear, test: impl Fn(Value) -> bool) -> Option<Linear> {
        let mut form = form.clone();
        for _ in 0..STEPS {
            let varies = |term: &&(Symbol, i64)| !self.depends_only_on(&term.0.into(), &test);
            let Some(&(symbol, factor)) = form.terms().iter().rfind(varies) else {
                return (!form.has_overflowed()).then_some(form);
            };
            let known = self.knowledge(symbol);
            let bound = known.constraints.iter().find(|c| c.coefficient(symbol) == factor.signum());
            let worst = if factor > 0 { known.range.min } else { known.range.max };
            form = match bound {
                Some(constraint) => form.plus(-factor.abs(), constraint),
                None => form.substitute(symbol, &Linear::number(worst)),
            };
        }
        None
    }

    /// Forms of which one is at most `form`: its cases, for each minimum or choice in it that
    /// depends on a value that fails `test`.
    pub fn lower_cases(&self, form: &Linear, test: impl Fn(Value) -> bool) -> Vec<Linear> {
        let (mut pending, mut cases) = (vec![form.clone()], Vec::new());
        for _ in 0..STEPS {
            let Some(form) = pending.pop() else { break };
            let splits = |&&(symbol, _): &&(Symbol, i64)| {
                !self.knowledge(symbol).cases.is_empty()
                    && !self.depends_only_on(&symbol.into(), &test)
            };
            let Some(&(symbol, factor)) = form.terms().iter().rfind(splits) else {
                cases.push(form);
                continue;
            };
            let known = self.knowledge(symbol);
            // Any one case bounds a maximum. It is mostly a size that is kept from being negative.
            let is_maximum = match known.meaning {
                Meaning::Max(_) => factor > 0,
                Meaning::Min(_) => factor < 0,
                _ => false,
            };
            let skipped = if is_maximum { known.cases.len() - 1 } else { 0 };
            pending.extend(known.cases[skipped..].iter().map(|case| form.substitute(symbol, case)));
        }
        cases.extend(pending);
        cases
    }

    /// Computes a form at the cursor, modulo 2^64. It must be [available](Self::is_available).
    pub fn build(&self, rw: &mut Rewriter, form: &Linear) -> Mixed {
        let mut sum = Mixed::Static(0);
        for &(symbol, factor) in form.terms() {
            let value = self.build_symbol(rw, symbol);
            let term = rw.mul(value, factor);
            sum = rw.add(sum, term);
        }
        rw.add(sum, form.constant() as i64)
    }

    fn build_symbol(&self, rw: &mut Rewriter, symbol: Symbol) -> Mixed {
        let mut fold = |forms: &[Linear], combine: fn(&mut Rewriter, Mixed, Mixed) -> Mixed| {
            let first = self.build(rw, &forms[0]);
            forms[1..].iter().fold(first, |so_far, form| {
                let next = self.build(rw, form);
                combine(rw, so_far, next)
            })
        };
        match &self.knowledge(symbol).meaning {
            Meaning::Product(factors) => fold(&factors[..], |rw, a, b| rw.mul(a, b)),
            Meaning::Min(forms) => fold(forms, |rw, a, b| rw.min(a, b)),
            Meaning::Max(forms) => fold(forms, |rw, a, b| rw.max(a, b)),
            Meaning::Value(value) => rw.cast(ArithOp::IndexCast, *value, Scalar::Index).into(),
            Meaning::Size(shaped, dim) => rw.size(*shaped, *dim),
            Meaning::Quotient(dividend, divisor) => {
                let dividend = self.build(rw, dividend);
                let (op, by) = match divisor.count_ones() {
                    1 => (ArithOp::ShRSI, divisor.trailing_zeros().into()),
                    _ => (ArithOp::FloorDivSI, *divisor),
                };
                let args = rw.indices(&[dividend, by.into()]);
                rw.arith(op, &args).into()
            }
        }
    }
}
