//! Finds which way each choice in a body goes for nearly all points, and where it may not.
//!
//! A choice is settled by an inequality that is linear in the position of one parallel loop. The
//! interior is where all those that were taken hold, so a wrong guess can only cost time.

use veclift_ir::dialect::arith::{Arith, ArithOp};
use veclift_ir::dialect::{IntPredicate, memref};
use veclift_ir::limits::MAX_BUFFER_BYTES;
use veclift_ir::{AffineExpr, AffineMap, AffineOperator, Module, Op, OpId, Value};

use super::{Edges, Fact, Known, Lookup, Loops};
use crate::analysis::{Indices, Linear, Range, Symbol};
use crate::nest::{Nest, estimate};

/// An edge goes one step at a time, so it may take at most this share of its loop.
const EDGES_IN_LOOP: i64 = 3;

/// Every dynamic size is guessed to be this one: alike, and far more than any offset.
const GUESSED_SIZE: i128 = 1 << 24;

/// No sum of a few numbers in this range wraps.
const MODEST: Range = Range::signed(60);

struct Chooser<'a> {
    module: &'a Module,
    nest: &'a Nest,
    at: OpId,
    edges: Edges,
    extents: Vec<Linear>,
    /// The loops whose interior makes a look-up, a branch or a check simpler.
    useful: Loops,
}

/// What it takes for an inequality to hold.
enum Price {
    Free,
    /// Leaving out `width` steps at the start (`side` 0) or the end of a loop, or about `guess`.
    Edge {
        dim: usize,
        side: usize,
        width: Linear,
        guess: i64,
    },
}

pub fn decide(module: &Module, nest: &Nest, at: OpId) -> Edges {
    let mut indices = Indices::default();
    let extents: Vec<_> = nest.extents.iter().map(|&extent| indices.of(module, extent)).collect();
    for extent in &extents {
        indices.narrow(extent);
        indices.narrow(&(-extent + MAX_BUFFER_BYTES));
    }
    let edges = Edges {
        indices,
        counters: vec![None; extents.len()],
        facts: Default::default(),
        widths: vec![Default::default(); extents.len()],
        lookups: Vec::new(),
        split: Default::default(),
    };
    let mut chooser = Chooser { module, nest, at, edges, extents, useful: 0 };
    for &op in &nest.main.ops {
        chooser.visit(op);
    }
    let Chooser { mut edges, useful, .. } = chooser;
    edges.split = nest.loops().rev().filter(|dim| useful >> dim & 1 == 1).collect();
    edges.split.sort_by_key(|&dim| nest.main.outputs[0].stride(module, dim));
    edges
}

impl Chooser<'_> {
    fn visit(&mut self, op: OpId) {
        let module = self.module;
        let fact = match module.op(op) {
            Op::LinalgIndex(index) => self.position(op, index.dim),
            Op::Arith(arith) if module.results(op).len() == 1 => self.arith(op, arith),
            Op::AffineApply(apply) => self.extreme(&apply.map, &apply.operands, 1),
            Op::AffineMax(max) => self.extreme(&max.map, &max.operands, 1),
            Op::AffineMin(min) => self.extreme(&min.map, &min.operands, -1),
            Op::MemRefLoad(load) => return self.lookup(load),
            Op::If(fields) => return self.branch(op, fields.condition),
            Op::Check(check) => return self.make_use_of(check.condition),
            Op::Assert(assert) => return self.make_use_of(assert.condition),
            _ => return self.lookups_in(op),
        };
        let result = module.result(op);
        // A form stands for the value only if no op on the way has wrapped.
        let is_exact = |fact: &Fact| match &fact.value {
            Known::Form(form) => {
                let range = Range::signed(module.scalar(result).bits().min(60));
                self.edges.indices.fits(form, range)
            }
            Known::Truth(_) => true,
        };
        if let Some(fact) = fact.filter(is_exact) {
            self.edges.facts.insert(result, fact);
        }
    }

    fn position(&mut self, op: OpId, own: usize) -> Option<Fact> {
        let index = &self.nest.main.positions.map.results()[own];
        let Some(dim) = index.as_dim() else {
            return Some((index.as_constant()?.into(), 0).into());
        };
        if self.edges.counters[dim].is_none() {
            let form = self.edges.indices.of(self.module, self.module.result(op));
            let &[(symbol, 1)] = form.terms() else { return None };
            self.edges.counters[dim] = Some((symbol, own));
        }
        self.edges.counters[dim].map(|(symbol, _)| (symbol.into(), 0).into())
    }

    fn lookup(&mut self, load: &memref::Load) {
        let mut indices = smallvec::SmallVec::new();
        for &index in &load.indices {
            if let Some(known) = self.form(index) {
                self.edges.facts.insert(index, known.into());
            }
            self.make_use_of(index);
            indices.push((index, self.edges.indices.of(self.module, index)));
        }
        self.edges.lookups.push(Lookup { table: load.memref, indices });
    }

    fn lookups_in(&mut self, op: OpId) {
        for nested in self.module.nested_of::<memref::Load>(op) {
            self.lookup(self.module.get(nested).expect("a load"));
        }
    }

    fn branch(&mut self, op: OpId, condition: Value) {
        let module = self.module;
        let Some((truth, needs)) = self.truth(condition) else { return self.lookups_in(op) };
        self.make_use_of(condition);
        for (region, is_taken) in [(0, truth), (1, !truth)] {
            let Some(block) = module.entry_block(op, region) else { continue };
            for inner in module.ops(block) {
                match module.get::<memref::Load>(inner) {
                    _ if is_taken => self.visit(inner),
                    Some(load) => self.lookup(load),
                    None => self.lookups_in(inner),
                }
            }
            for (&result, yielded) in module.results(op).iter().zip(module.yielded(block)) {
                if let Some(fact) = self.edges.facts.get(yielded).filter(|_| is_taken) {
                    let fact = Fact { needs: fact.needs | needs, ..fact.clone() };
                    self.edges.facts.insert(result, fact);
                }
            }
        }
    }

    fn make_use_of(&mut self, value: Value) {
        self.useful |= self.edges.facts.get(&value).map_or(0, |fact| fact.needs);
    }

    /// The form of an integer, and the loops that must be in their interior for that.
    fn form(&mut self, value: Value) -> Option<(Linear, Loops)> {
        match self.edges.facts.get(&value) {
            Some(Fact { value: Known::Form(form), needs }) => Some((form.clone(), *needs)),
            Some(_) => None,
            None => {
                let indices = &mut self.edges.indices;
                let form = indices.of(self.module, value);
                let is_invariant = indices.is_available(self.module, self.at, &form);
                (is_invariant && MODEST.contains(indices.range(&form))).then_some((form, 0))
            }
        }
    }

    fn truth(&self, value: Value) -> Option<(bool, Loops)> {
        match self.edges.facts.get(&value) {
            Some(&Fact { value: Known::Truth(truth), needs }) => Some((truth, needs)),
            _ => self.module.constant_int(value).map(|number| (number != 0, 0)),
        }
    }

    fn arith(&mut self, op: OpId, arith: &Arith) -> Option<Fact> {
        let (module, args) = (self.module, &arith.args[..]);
        let scalar = module.scalar(module.result(op));
        if !scalar.is_integer() || !args.iter().any(|arg| self.edges.facts.contains_key(arg)) {
            return None;
        }
        let (truth, needs) = match arith.op {
            ArithOp::CmpI(predicate) if module.scalar(args[0]).bits() > 1 => {
                self.comparison(predicate, args[0], args[1])?
            }
            _ if scalar.bits() == 1 => self.logic(arith)?,
            ArithOp::Select => {
                let (truth, needs) = self.truth(args[0])?;
                let (form, own) = self.form(args[if truth { 1 } else { 2 }])?;
                return Some((form, needs | own).into());
            }
            _ => return self.integer(arith).map(Fact::from),
        };
        Some(Fact { value: Known::Truth(truth), needs })
    }

    fn logic(&self, arith: &Arith) -> Option<(bool, Loops)> {
        let &[a, b] = &arith.args[..] else { return None };
        let settling = match arith.op {
            ArithOp::AndI => Some(false),
            ArithOp::OrI => Some(true),
            ArithOp::XorI => None,
            _ => return None,
        };
        match [self.truth(a), self.truth(b)] {
            [Some(known), _] | [_, Some(known)] if Some(known.0) == settling => Some(known),
            [Some((a, first)), Some((b, second))] => {
                Some((if settling.is_some() { a } else { a != b }, first | second))
            }
            _ => None,
        }
    }

    fn integer(&mut self, arith: &Arith) -> Option<(Linear, Loops)> {
        use ArithOp::*;
        let (a, mut needs) = self.form(arith.args[0])?;
        let &[_, second] = &arith.args[..] else {
            return match arith.op {
                IndexCast | ExtSI | TruncI => Some((a, needs)),
                IndexCastUI | ExtUI => Some((a.clone(), needs | self.require(&[a])?)),
                AbsI => self.greater_of(-&a, a).map(|(form, own)| (form, needs | own)),
                _ => None,
            };
        };
        let (b, other) = self.form(second)?;
        needs |= other;
        if matches!(arith.op, MinUI | MaxUI) {
            needs |= self.require(&[a.clone(), b.clone()])?;
        }
        let (form, own) = match arith.op {
            AddI => (a + &b, 0),
            SubI => (a - &b, 0),
            MulI => (product(a, b)?, 0),
            ShLI => (a * (1 << b.as_constant().filter(|shift| (0..7).contains(shift))?), 0),
            MaxSI | MaxUI => self.greater_of(a, b)?,
            MinSI | MinUI => self.greater_of(-a, -b).map(|(form, own)| (-form, own))?,
            RemSI | RemUI => self.remainder(a, b)?,
            // The remainder by a power of two.
            AndI if b.as_constant().is_some_and(|mask| (mask + 1).count_ones() == 1) => {
                self.remainder(a, b + 1)?
            }
            _ => return None,
        };
        Some((form, needs | own))
    }

    /// The greatest result of a map for `sign` 1, and the least for -1.
    fn extreme(&mut self, map: &AffineMap, operands: &[Value], sign: i64) -> Option<Fact> {
        let (first, others) = map.results().split_first()?;
        let (mut best, mut needs) = self.affine(first, map, operands)?;
        for expr in others {
            let (form, own) = self.affine(expr, map, operands)?;
            let (greater, choice) = self.greater_of(best * sign, form * sign)?;
            best = greater * sign;
            needs |= own | choice;
        }
        Some((best, needs).into())
    }

    fn affine(
        &mut self,
        expr: &AffineExpr,
        map: &AffineMap,
        operands: &[Value],
    ) -> Option<(Linear, Loops)> {
        let (operator, sides) = match expr {
            AffineExpr::Constant(constant) => return Some(((*constant).into(), 0)),
            AffineExpr::Dim(dim) => return self.form(operands[*dim as usize]),
            AffineExpr::Symbol(symbol) => {
                return self.form(operands[map.dims() + *symbol as usize]);
            }
            AffineExpr::Binary(operator, sides) => (operator, sides),
        };
        let (a, first) = self.affine(&sides[0], map, operands)?;
        let (b, second) = self.affine(&sides[1], map, operands)?;
        let (form, own) = match operator {
            AffineOperator::Add => (a + &b, 0),
            AffineOperator::Mul => (product(a, b)?, 0),
            AffineOperator::Mod => self.remainder(a, b)?,
            _ => return None,
        };
        MODEST.contains(self.edges.indices.range(&form)).then_some((form, first | second | own))
    }

    fn comparison(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Option<(bool, Loops)> {
        use IntPredicate::*;
        let (a, first) = self.form(a)?;
        let (b, second) = self.form(b)?;
        let mut needs = first | second;
        if matches!(predicate, Ult | Ule | Ugt | Uge) {
            needs |= self.require(&[a.clone(), b.clone()])?;
        }
        let (less, greater) = (&b - &a - 1, &a - &b - 1);
        let (outcomes, truths) = match predicate {
            Slt | Ult => ([less, greater + 1], [true, false]),
            Sle | Ule => ([less + 1, greater], [true, false]),
            Sgt | Ugt => ([less + 1, greater], [false, true]),
            Sge | Uge => ([less, greater + 1], [false, true]),
            Eq | Ne => ([less, greater], [predicate == Ne; 2]),
        };
        let (outcome, own) = self.likelier(&outcomes)?;
        Some((truths[outcome], needs | own))
    }

    fn greater_of(&mut self, a: Linear, b: Linear) -> Option<(Linear, Loops)> {
        let (outcome, needs) = self.likelier(&[&a - &b, &b - &a])?;
        Some((if outcome == 0 { a } else { b }, needs))
    }

    /// A position wraps around as `i % n`, or as `(i + n) % n` if it may be negative.
    fn remainder(&mut self, dividend: Linear, divisor: Linear) -> Option<(Linear, Loops)> {
        [&dividend - &divisor, dividend].into_iter().find_map(|rest| {
            let needs = self.require(&[&divisor - &rest - 1, rest.clone()])?;
            Some((rest, needs))
        })
    }

    /// Which of two forms is not negative on the larger part of the loop. Makes that the interior.
    fn likelier(&mut self, outcomes: &[Linear; 2]) -> Option<(usize, Loops)> {
        let priced = (0..2).filter_map(|outcome| Some((outcome, self.price(&outcomes[outcome])?)));
        let (outcome, price) = priced.min_by_key(|(_, price)| match price {
            Price::Free => -1,
            Price::Edge { guess, .. } => *guess,
        })?;
        Some((outcome, self.pay(price)))
    }

    /// Narrows the interior to where none of the forms is negative, if that takes only edges.
    fn require(&mut self, forms: &[Linear]) -> Option<Loops> {
        let prices: Vec<_> = forms.iter().map(|form| self.price(form)).collect::<Option<_>>()?;
        Some(prices.into_iter().fold(0, |needs, price| needs | self.pay(price)))
    }

    fn pay(&mut self, price: Price) -> Loops {
        let Price::Edge { dim, side, width, .. } = price else { return 0 };
        let widest = &mut self.edges.widths[dim][side];
        *widest = self.edges.indices.max(vec![widest.clone(), width]);
        1 << dim
    }

    /// What it takes for `form` not to be negative, unless that is too much.
    fn price(&mut self, form: &Linear) -> Option<Price> {
        if self.edges.indices.always(form) {
            return Some(Price::Free);
        }
        let mut least = self.edges.start(form);
        let mut moving = None;
        for dim in self.nest.loops() {
            let step = self.edges.step(form, dim);
            if step < 0 {
                least = least.plus(step, &(&self.extents[dim] - 1));
            }
            if step != 0 && !self.nest.is_reduction(dim) && moving.replace((dim, step)).is_some() {
                return None;
            }
        }
        let (dim, step) = moving.filter(|&(dim, _)| self.nest.can_start_anywhere(dim))?;
        let shortfall = -least + (step.abs() - 1);
        if !MODEST.contains(self.edges.indices.range(&shortfall)) {
            return None;
        }
        let guess = self.guess(&shortfall)? / i128::from(step.abs());
        if guess > i128::from(estimate(self.nest.extents[dim]) / EDGES_IN_LOOP) {
            return None;
        }
        let width = self.edges.indices.quotient(shortfall, step.abs());
        Some(Price::Edge { dim, side: usize::from(step < 0), width, guess: guess.max(0) as i64 })
    }

    /// The likely value of a form, if it is made of sizes alone.
    fn guess(&self, form: &Linear) -> Option<i128> {
        let mut sum = form.constant();
        for &(symbol, factor) in form.terms() {
            sum = sum.checked_add(self.guess_symbol(symbol)?.checked_mul(factor.into())?)?;
        }
        Some(sum)
    }

    fn guess_symbol(&self, symbol: Symbol) -> Option<i128> {
        let indices = &self.edges.indices;
        if let Some((dividend, divisor)) = indices.division_behind(symbol) {
            return Some(self.guess(dividend)? / i128::from(divisor));
        }
        if self.nest.reduction_loops().any(|dim| self.extents[dim].coefficient(symbol) != 0) {
            // A window is short.
            return Some(1);
        }
        let range = indices.range(&symbol.into());
        (range.min >= 0 && range.max > u32::MAX.into()).then_some(GUESSED_SIZE)
    }
}

impl From<(Linear, Loops)> for Fact {
    fn from((form, needs): (Linear, Loops)) -> Self {
        Self { value: Known::Form(form), needs }
    }
}

fn product(a: Linear, b: Linear) -> Option<Linear> {
    match (a.as_constant(), b.as_constant()) {
        (Some(factor), _) => Some(b * factor),
        (_, factor) => Some(a * factor?),
    }
}
