//! The forms of integers, the truth of conditions, and what checks teach about both.

use veclift_ir::dialect::IntPredicate::{self, *};
use veclift_ir::dialect::arith::{Arith, ArithOp};
use veclift_ir::*;

use super::Shapes;
use super::product::{Product, Range, Source};

/// How many `and`s deep a check is taken apart.
const MAX_CONJUNCTION_DEPTH: usize = 6;

pub fn is_wide(module: &Module, value: Value) -> bool {
    matches!(module.ty(value).as_scalar(), Some(Scalar::Index | Scalar::I64))
}

impl Shapes {
    /// The form of a 64-bit integer.
    pub(super) fn form(&mut self, module: &Module, value: Value) -> Product {
        if let Some(number) = module.constant_int(value) {
            return Product::number(number);
        }
        if let Some(form) = self.integers.get(&value) {
            return self.unknowns.resolve(form);
        }
        let form = match module.defining_op(value).map(|op| module.op(op)) {
            Some(Op::TensorDim(dim)) => module
                .constant_int(dim.index)
                .and_then(|at| self.sizes_of(module, dim.source).get(at as usize).cloned()),
            _ => None,
        };
        let form = form.unwrap_or_else(|| self.unknowns.add(Source::Integer(value), Range::ANY));
        self.integers.insert(value, form.clone());
        form
    }

    pub(super) fn mixed_form(&mut self, module: &Module, index: Mixed) -> Product {
        match index {
            Mixed::Static(number) => Product::number(number),
            Mixed::Dynamic(value) => self.form(module, value),
        }
    }

    pub(super) fn truth(&self, module: &Module, condition: Value) -> Option<bool> {
        let constant = module.constant(condition).map(|number| number.bits() != 0);
        constant.or_else(|| self.truths.get(&condition).copied())
    }

    pub(super) fn define_integer(&mut self, module: &Module, op: OpId) {
        let &[result] = module.results(op) else { return };
        match module.op(op) {
            _ if self.integers.contains_key(&result) => {}
            Op::Arith(arith) if *module.ty(result) == Type::I1 => {
                let truth = self.decide(module, arith);
                self.truths.extend(truth.map(|truth| (result, truth)));
            }
            Op::Arith(arith) if is_wide(module, result) => {
                let form = self.exact(module, arith).unwrap_or_else(|| {
                    let range = self.estimate(module, arith).unwrap_or(Range::ANY);
                    self.unknowns.add(Source::Integer(result), range)
                });
                self.integers.insert(result, form);
            }
            Op::AffineApply(apply) => {
                let form =
                    self.applied(module, &apply.map.results()[0], &apply.map, &apply.operands);
                self.integers.extend(form.map(|form| (result, form)));
            }
            _ => {}
        }
    }

    fn applied(
        &mut self,
        module: &Module,
        expr: &AffineExpr,
        map: &AffineMap,
        operands: &[Value],
    ) -> Option<Product> {
        match expr {
            AffineExpr::Dim(at) => Some(self.form(module, operands[*at as usize])),
            AffineExpr::Symbol(at) => Some(self.form(module, operands[map.dims() + *at as usize])),
            AffineExpr::Constant(number) => Some(Product::number(*number)),
            AffineExpr::Binary(operator, sides) => {
                let [a, b] = sides.each_ref().map(|side| self.applied(module, side, map, operands));
                match operator {
                    AffineOperator::Mul => a?.times(&b?),
                    AffineOperator::FloorDiv | AffineOperator::CeilDiv => self.quotient(&a?, &b?),
                    AffineOperator::Add | AffineOperator::Mod => None,
                }
            }
        }
    }

    fn quotient(&self, a: &Product, b: &Product) -> Option<Product> {
        a.over(b).filter(|_| self.unknowns.is_natural(a) && self.unknowns.is_natural(b))
    }

    /// The result as a product of what is known already.
    fn exact(&mut self, module: &Module, arith: &Arith) -> Option<Product> {
        use ArithOp::*;
        let first = arith.args[0];
        match (arith.op, &arith.args[..]) {
            (IndexCast | IndexCastUI, _) if is_wide(module, first) => {
                Some(self.form(module, first))
            }
            (ExtUI, _) if *module.ty(first) == Type::I1 => {
                Some(Product::number(self.truth(module, first)?.into()))
            }
            (Select, &[condition, a, b]) => {
                let (a, b) = (self.form(module, a), self.form(module, b));
                let holds = self.truth(module, condition).or((a == b).then_some(true))?;
                Some(if holds { a } else { b })
            }
            (op, &[a, b]) => {
                let (a, b) = (self.form(module, a), self.form(module, b));
                self.binary(op, a, b)
            }
            _ => None,
        }
    }

    fn binary(&self, op: ArithOp, a: Product, b: Product) -> Option<Product> {
        use ArithOp::*;
        let choose = |predicate| match self.compare(predicate, &a, &b) {
            Some(true) => Some(a.clone()),
            _ => self.compare(predicate, &b, &a)?.then(|| b.clone()),
        };
        match op {
            MulI => a.times(&b),
            AddI | SubI if b.coefficient == 0 => Some(a),
            AddI if a.coefficient == 0 => Some(b),
            AddI | SubI if a.factors == b.factors => {
                let combine = if op == AddI { i64::checked_add } else { i64::checked_sub };
                let coefficient = Product::number(combine(a.coefficient, b.coefficient)?);
                coefficient.times(&Product { coefficient: 1, ..a })
            }
            DivSI | DivUI | CeilDivSI | CeilDivUI | FloorDivSI => self.quotient(&a, &b),
            RemSI | RemUI => self.quotient(&a, &b).map(|_| Product::number(0)),
            MinSI => choose(Sle),
            MaxSI => choose(Sge),
            MinUI => choose(Ule),
            MaxUI => choose(Uge),
            _ => None,
        }
    }

    /// Bounds of a result that is no product.
    fn estimate(&mut self, module: &Module, arith: &Arith) -> Option<Range> {
        let &[.., a, b] = &arith.args[..] else { return None };
        let [a, b] = [a, b].map(|side| {
            let form = self.form(module, side);
            self.unknowns.bounds(&form)
        });
        let (min, max) = match arith.op {
            ArithOp::AddI => (a.min.checked_add(b.min)?, a.max.checked_add(b.max)?),
            ArithOp::SubI => (a.min.checked_sub(b.max)?, a.max.checked_sub(b.min)?),
            ArithOp::MinSI => (a.min.min(b.min), a.max.min(b.max)),
            ArithOp::MaxSI => (a.min.max(b.min), a.max.max(b.max)),
            ArithOp::Select => (a.min.min(b.min), a.max.max(b.max)),
            _ => return None,
        };
        Some(Range { min, max })
    }

    pub(super) fn decide(&mut self, module: &Module, arith: &Arith) -> Option<bool> {
        let &[a, b] = &arith.args[..] else { return None };
        if let (ArithOp::CmpI(predicate), true) = (arith.op, is_wide(module, a)) {
            let (a, b) = (self.form(module, a), self.form(module, b));
            return self.compare(predicate, &a, &b);
        }
        match (arith.op, self.truth(module, a), self.truth(module, b)) {
            (ArithOp::AndI, Some(false), _) | (ArithOp::AndI, _, Some(false)) => Some(false),
            (ArithOp::OrI, Some(true), _) | (ArithOp::OrI, _, Some(true)) => Some(true),
            (ArithOp::AndI | ArithOp::OrI, Some(a), Some(_)) => Some(a),
            (ArithOp::XorI, Some(a), Some(b)) => Some(a != b),
            _ => None,
        }
    }

    fn compare(&self, predicate: IntPredicate, a: &Product, b: &Product) -> Option<bool> {
        if a == b {
            return Some(matches!(predicate, Eq | Sle | Sge | Ule | Uge));
        }
        let (left, right) = (self.unknowns.bounds(a), self.unknowns.bounds(b));
        let is_less =
            |a: Range, b: Range| (a.max < b.min || a.min >= b.max).then_some(a.max < b.min);
        match predicate {
            Eq | Ne => (left.max < right.min || right.max < left.min).then_some(predicate == Ne),
            Ult | Ule | Ugt | Uge if left.min < 0 || right.min < 0 => None,
            Slt | Ult => is_less(left, right),
            Sgt | Ugt => is_less(right, left),
            Sge | Uge => is_less(left, right).map(|less| !less),
            Sle | Ule => is_less(right, left).map(|less| !less),
        }
    }

    /// Erases a check that is proved, and learns from any other.
    pub(super) fn check(&mut self, rw: &mut Rewriter, op: OpId) {
        let condition = rw.operands(op)[0];
        match rw.ty(condition).is_scalar().then(|| self.truth(rw, condition)) {
            Some(Some(true)) => rw.erase(op),
            Some(None) => self.assume(rw, condition, MAX_CONJUNCTION_DEPTH),
            _ => {}
        }
    }

    fn assume(&mut self, module: &Module, condition: Value, depth: usize) {
        self.truths.insert(condition, true);
        let Some(arith) = module.defined_by::<Arith>(condition) else { return };
        match (arith.op, &arith.args[..]) {
            (ArithOp::AndI, &[a, b]) if depth > 0 => {
                [a, b].into_iter().for_each(|side| self.assume(module, side, depth - 1));
            }
            (ArithOp::CmpI(predicate), &[a, b]) if is_wide(module, a) => {
                let (a, b) = (self.form(module, a), self.form(module, b));
                match predicate {
                    Eq => self.unknowns.assume_equal(&a, &b),
                    Slt | Sle | Ult | Ule => self.assume_ordered(predicate, &a, &b),
                    Sgt | Sge | Ugt | Uge => self.assume_ordered(predicate, &b, &a),
                    Ne => {}
                }
            }
            _ => {}
        }
    }

    fn assume_ordered(&mut self, predicate: IntPredicate, low: &Product, high: &Product) {
        let gap = i64::from(matches!(predicate, Slt | Sgt | Ult | Ugt));
        if matches!(predicate, Ult | Ule | Ugt | Uge) {
            if !self.unknowns.is_natural(high) {
                return;
            }
            self.unknowns.assume_within(low, Range { min: 0, ..Range::ANY });
        }
        let max = self.unknowns.bounds(high).max.saturating_sub(gap);
        let min = self.unknowns.bounds(low).min.saturating_add(gap);
        self.unknowns.assume_within(low, Range { max, ..Range::ANY });
        self.unknowns.assume_within(high, Range { min, ..Range::ANY });
    }
}
