//! The form of a value, from the op that defines it.

use veclift_ir::dialect::arith::{Arith, ArithOp};
use veclift_ir::dialect::{affine, linalg};
use veclift_ir::*;

use super::{Indices, Linear, Meaning, Range};
use crate::analysis::Loop;

/// A longer sum becomes a symbol, which bounds the cost of each step of a proof.
const MAX_TERMS: usize = 12;

impl Indices {
    /// Equal to `value` modulo 2^64, and exactly equal if that is a narrower integer.
    pub(super) fn derive(&mut self, module: &Module, value: Value) -> Option<Linear> {
        let bits = module.ty(value).as_scalar().filter(|ty| ty.is_integer())?.bits();
        let form = match module.def(value) {
            Def::Argument(block, position) => self.induction(module, block, position)?,
            Def::Result(op, position) => self.result(module, op, position)?,
        };
        let small = form.terms().len() <= MAX_TERMS && i64::try_from(form.constant()).is_ok();
        let faithful = bits == 64 || self.fits(&form, Range::signed(bits));
        (small && faithful && !form.has_overflowed()).then_some(form)
    }

    fn result(&mut self, module: &Module, op: OpId, position: usize) -> Option<Linear> {
        let value = module.results(op)[position];
        match module.op(op) {
            Op::Arith(arith) => self.arith(module, value, arith),
            Op::AffineApply(affine::Apply { map, operands }) => {
                self.apply(module, map, &map.results()[0], operands)
            }
            Op::AffineMin(affine::Min { map, operands }) => {
                self.results(module, map, operands).map(|forms| self.min(forms))
            }
            Op::AffineMax(affine::Max { map, operands }) => {
                self.results(module, map, operands).map(|forms| self.max(forms))
            }
            Op::MemRefDim(_) | Op::TensorDim(_) => {
                let &[source, dim] = module.operands(op) else { return None };
                let dim = usize::try_from(module.constant_int(dim)?).ok()?;
                (dim < module.ty(source).rank()).then(|| self.size(module, source, dim))
            }
            Op::ExtractStridedMetadata(metadata) => {
                let rank = module.ty(metadata.source).rank();
                let dim = position.checked_sub(2).filter(|&dim| dim < rank)?;
                Some(self.size(module, metadata.source, dim))
            }
            Op::LinalgIndex(linalg::Index { dim }) => {
                let structured = module.enclosing::<linalg::Structured>(op)?;
                let fields = module.get::<linalg::Structured>(structured)?;
                let (operand, dim) = fields.extent_sources(*dim).next()?;
                let last = self.size(module, operand, dim) - 1;
                Some(self.between(module, value, 0.into(), last))
            }
            _ => None,
        }
    }

    fn arith(&mut self, module: &Module, value: Value, arith: &Arith) -> Option<Linear> {
        use ArithOp::*;
        match (arith.op, &arith.args[..]) {
            (AddI, &[a, b]) => Some(self.wrapped(module, a) + &self.wrapped(module, b)),
            (SubI, &[a, b]) => Some(self.wrapped(module, a) - &self.wrapped(module, b)),
            (MulI, &[a, b]) => {
                let (a, b) = (self.wrapped(module, a), self.wrapped(module, b));
                self.product(a, b)
            }
            (ShLI, &[a, b]) => Some(self.wrapped(module, a) * power_of_two(module, b)?),
            (IndexCast | ExtSI | TruncI, &[a]) => Some(self.wrapped(module, a)),
            (IndexCastUI | ExtUI, &[a]) => {
                let (form, bits) = (self.of(module, a), module.scalar(a).bits());
                if bits >= module.scalar(value).bits() || self.always(&form) {
                    return Some(form);
                }
                Some(self.between(module, value, 0.into(), Linear::number((1i128 << bits) - 1)))
            }
            (MinSI | MaxSI | MinUI | MaxUI | AndI, &[a, b]) => {
                let (a, b) = (self.of(module, a), self.of(module, b));
                match (arith.op, self.always(&a), self.always(&b)) {
                    (MinSI, ..) | (MinUI, true, true) => Some(self.min(vec![a, b])),
                    (MaxSI, ..) | (MaxUI, true, true) => Some(self.max(vec![a, b])),
                    (MinUI | AndI, _, true) => Some(self.between(module, value, 0.into(), b)),
                    (MinUI | AndI, true, _) => Some(self.between(module, value, 0.into(), a)),
                    _ => None,
                }
            }
            (AbsI, &[a]) => {
                let form = self.of(module, a);
                self.fits(&-&form, Range::INDEX).then(|| self.max(vec![-&form, form]))
            }
            (OrI | XorI, &[a, b]) => {
                let (a, b) = (self.of(module, a), self.of(module, b));
                let most = self.range(&a).max.max(self.range(&b).max).clamp(0, i64::MAX.into());
                let ones = (1i128 << (i128::BITS - most.leading_zeros())) - 1;
                let is_natural = self.always(&a) && self.always(&b);
                is_natural.then(|| self.between(module, value, 0.into(), Linear::number(ones)))
            }
            (Ctpop | Ctlz | Cttz, _) if module.scalar(value).bits() >= 8 => {
                let bits = Linear::number(module.scalar(value).bits());
                Some(self.between(module, value, 0.into(), bits))
            }
            (Select, &[condition, a, b]) => Some(self.selection(module, value, condition, [a, b])),
            (op, &[a, b]) if op.is_integer_division() || matches!(op, ShRSI | ShRUI) => {
                self.division(module, value, op, [a, b])
            }
            _ => None,
        }
    }

    /// Each side counts only where the condition chooses it.
    fn selection(
        &mut self,
        module: &Module,
        value: Value,
        condition: Value,
        sides: [Value; 2],
    ) -> Linear {
        let cases = sides.map(|side| self.of(module, side));
        // A clamp or a reflection is often spelt as a choice.
        let excess = &cases[0] - &cases[1];
        if self.tells_sign(module, condition, &excess) {
            return self.max(cases.into());
        }
        if self.tells_sign(module, condition, &-excess) {
            return self.min(cases.into());
        }
        let facts = [true, false].map(|truth| self.implied(module, condition, truth));
        let [a, b] = [0, 1].map(|side| self.range_given(&facts[side], &cases[side]));
        let range = Range::new(a.min.min(b.min), a.max.max(b.max));
        self.symbol(Meaning::Value(value), range, |_, known| known.cases = cases.into())
    }

    /// The range of `form` where the `facts` are not negative.
    fn range_given(&self, facts: &[Linear], form: &Linear) -> Range {
        let mut range = self.range(form);
        for fact in facts {
            range.min = range.min.max(self.range(&(form - fact)).min);
            range.max = range.max.min(self.range(&(form + fact)).max);
        }
        if range.min < 0 && !facts.is_empty() && self.follows_from(facts, form) {
            range.min = 0;
        }
        // Facts that never hold may have left nothing.
        if range.min <= range.max { range } else { self.range(form) }
    }

    fn division(
        &mut self,
        module: &Module,
        value: Value,
        op: ArithOp,
        [a, b]: [Value; 2],
    ) -> Option<Linear> {
        use ArithOp::*;
        let dividend = self.of(module, a);
        let divisor = match op {
            ShRSI | ShRUI => power_of_two(module, b)?.into(),
            _ => self.of(module, b),
        };
        let natural = self.always(&dividend);
        let may_divide = self.range(&divisor).max > 0;
        match (op, divisor.as_constant().filter(|&divisor| divisor > 0)) {
            (FloorDivSI | ShRSI, Some(by)) => Some(self.quotient(dividend, by)),
            (DivSI | DivUI | ShRUI, Some(by)) if natural => Some(self.quotient(dividend, by)),
            (CeilDivSI, Some(by)) => self.ceil_quotient(dividend, by),
            (CeilDivUI, Some(by)) if natural => self.ceil_quotient(dividend, by),
            (RemSI | RemUI, Some(by)) if natural => Some(self.remainder(dividend, by)),
            (RemSI, Some(by)) => {
                Some(self.between(module, value, (1 - by).into(), (by - 1).into()))
            }
            (DivUI | ShRUI, Some(by @ 2..)) => {
                let most = Range::unsigned(module.scalar(value).bits()).max / i128::from(by);
                Some(self.between(module, value, 0.into(), Linear::number(most)))
            }
            // Where there is a remainder, the divisor was not 0.
            (RemSI | RemUI, _)
                if (natural || op == RemUI) && may_divide && self.always(&divisor) =>
            {
                Some(self.between(module, value, 0.into(), divisor - 1))
            }
            (DivSI | DivUI, _) if natural && self.always(&(&divisor - 1)) => {
                Some(self.between(module, value, 0.into(), dividend))
            }
            _ => None,
        }
    }

    /// A form that equals one result of `map` modulo 2^64.
    pub fn apply(
        &mut self,
        module: &Module,
        map: &AffineMap,
        expr: &AffineExpr,
        operands: &[Value],
    ) -> Option<Linear> {
        let (operator, sides) = match expr {
            AffineExpr::Constant(constant) => return Some((*constant).into()),
            AffineExpr::Dim(dim) => return Some(self.wrapped(module, operands[*dim as usize])),
            AffineExpr::Symbol(symbol) => {
                return Some(self.wrapped(module, operands[map.dims() + *symbol as usize]));
            }
            AffineExpr::Binary(operator, sides) => (operator, sides),
        };
        let lhs = self.deeper(|this| this.apply(module, map, &sides[0], operands))?;
        let rhs = self.deeper(|this| this.apply(module, map, &sides[1], operands))?;
        let divisor = || rhs.as_constant().filter(|&by| by > 0 && self.fits(&lhs, Range::INDEX));
        match operator {
            AffineOperator::Add => Some(lhs + &rhs),
            AffineOperator::Mul => self.product(lhs, rhs),
            AffineOperator::FloorDiv => divisor().map(|by| self.quotient(lhs, by)),
            AffineOperator::CeilDiv => divisor().and_then(|by| self.ceil_quotient(lhs, by)),
            AffineOperator::Mod => divisor().map(|by| self.remainder(lhs, by)),
        }
    }

    /// Forms that equal the results of `map`, unless one may wrap.
    pub fn results(
        &mut self,
        module: &Module,
        map: &AffineMap,
        operands: &[Value],
    ) -> Option<Vec<Linear>> {
        let exact =
            |expr| self.apply(module, map, expr, operands).filter(|f| self.fits(f, Range::INDEX));
        map.results().iter().map(exact).collect()
    }

    /// The first and the last value that an induction variable may take, in the order of the loop.
    fn induction(&mut self, module: &Module, block: Block, position: usize) -> Option<Linear> {
        let induction = Loop::of_variable(module, block, position)?;
        let (lower, upper) = induction.bounds(module, self)?;
        let span = upper - &lower - 1;
        let whole_steps = induction.step(module, self).as_constant().filter(|&step| step > 0);
        let whole_steps = whole_steps.and_then(|step| Some(span.floor_div(step)? * step));
        let last = whole_steps.unwrap_or(span) + &lower;
        Some(self.between(module, induction.variable(module), lower, last))
    }

    fn between(&mut self, module: &Module, value: Value, least: Linear, most: Linear) -> Linear {
        let range = Range::new(self.range(&least).min, self.range(&most).max);
        let range = range.clamped(Range::signed(module.scalar(value).bits()));
        self.symbol(Meaning::Value(value), range, |symbol, known| {
            let bounds = [(symbol - &least, &least), (&most - symbol, &most)].into_iter();
            let symbolic = bounds.filter(|(_, bound)| !bound.terms().is_empty());
            known.constraints.extend(symbolic.map(|(constraint, _)| constraint));
        })
    }

    /// The least of some forms that fit an index.
    pub fn min(&mut self, mut forms: Vec<Linear>) -> Linear {
        self.drop_beaten(&mut forms, 1);
        if forms.len() == 1 {
            return forms.remove(0);
        }
        let ranges = forms.iter().map(|form| self.range(form));
        let range = ranges.reduce(|a, b| Range::new(a.min.min(b.min), a.max.min(b.max)));
        self.symbol(Meaning::Min(forms.clone()), range.unwrap_or(Range::INDEX), |min, known| {
            known.constraints = forms.iter().map(|form| form - min).collect();
            known.cases = forms;
        })
    }

    /// The greatest of some forms that fit an index.
    pub fn max(&mut self, mut forms: Vec<Linear>) -> Linear {
        self.drop_beaten(&mut forms, -1);
        if forms.len() == 1 {
            return forms.remove(0);
        }
        let ranges = forms.iter().map(|form| self.range(form));
        let range = ranges.reduce(|a, b| Range::new(a.min.max(b.min), a.max.max(b.max)));
        self.symbol(Meaning::Max(forms.clone()), range.unwrap_or(Range::INDEX), |max, known| {
            known.constraints = forms.iter().map(|form| max - form).collect();
            known.cases = forms;
        })
    }

    /// Drops each form that is never less (for `sign` 1) or never greater than its neighbour.
    fn drop_beaten(&self, forms: &mut Vec<Linear>, sign: i64) {
        forms.sort();
        forms.dedup_by(|next, kept| {
            let excess = (&*next - &*kept) * sign;
            let kept_is_beaten = self.always(&-&excess);
            if kept_is_beaten {
                std::mem::swap(next, kept);
            }
            kept_is_beaten || self.always(&excess)
        });
    }

    /// A form that fits an index, divided by a positive number and rounded down.
    pub fn quotient(&mut self, dividend: Linear, divisor: i64) -> Linear {
        if let Some(exact) = dividend.floor_div(divisor) {
            return exact;
        }
        let Range { min, max } = self.range(&dividend).clamped(Range::INDEX);
        let range = Range::new(min.div_euclid(divisor.into()), max.div_euclid(divisor.into()));
        self.symbol(Meaning::Quotient(dividend.clone(), divisor), range, |quotient, known| {
            let remainder = dividend.plus(-divisor, quotient);
            known.constraints = vec![-&remainder + (divisor - 1), remainder];
        })
    }

    fn ceil_quotient(&mut self, dividend: Linear, divisor: i64) -> Option<Linear> {
        let less = dividend - 1;
        self.fits(&less, Range::INDEX).then(|| self.quotient(less, divisor) + 1)
    }

    fn remainder(&mut self, dividend: Linear, divisor: i64) -> Linear {
        let quotient = self.quotient(dividend.clone(), divisor);
        dividend.plus(-divisor, &quotient)
    }

    /// Equal to the product modulo 2^64.
    pub fn product(&mut self, a: Linear, b: Linear) -> Option<Linear> {
        match (a.as_constant(), b.as_constant()) {
            (Some(factor), _) => return Some(b * factor),
            (_, Some(factor)) => return Some(a * factor),
            _ => {}
        }
        let mut factors = [a, b];
        factors.sort();
        let [a, b] = factors.each_ref().map(|factor| self.range(factor));
        if !Range::INDEX.contains(a) || !Range::INDEX.contains(b) {
            return None;
        }
        let mut corners = [a.min * b.min, a.min * b.max, a.max * b.min, a.max * b.max];
        corners.sort();
        let range = Range::new(corners[0], corners[3]);
        let range = if Range::INDEX.contains(range) { range } else { Range::INDEX };
        Some(self.symbol(Meaning::Product(factors.into()), range, |_, _| {}))
    }
}

fn power_of_two(module: &Module, exponent: Value) -> Option<i64> {
    let limit = i64::from(module.scalar(exponent).bits()) - 1;
    module.constant_int(exponent).filter(|shift| (0..limit).contains(shift)).map(|shift| 1 << shift)
}
