//! What conditions say about indices.

use veclift_ir::dialect::IntPredicate;
use veclift_ir::dialect::arith::{Arith, ArithOp};
use veclift_ir::{Module, Op, OpId, Value};

use super::{Indices, Linear};
use crate::analysis::Loop;

/// How many parts of one condition are looked at.
const MAX_PARTS: usize = 16;

impl Indices {
    /// Whether an `i1` is true when `at` runs and the `premises` are not negative.
    pub fn proves_true(
        &mut self,
        module: &Module,
        at: OpId,
        premises: &[Linear],
        condition: Value,
    ) -> bool {
        let mut parts = vec![condition];
        for _ in 0..MAX_PARTS {
            let Some(part) = parts.pop() else { break };
            if let Some(Arith { op: ArithOp::AndI, args, .. }) = module.defined_by(part) {
                parts.extend(args);
                continue;
            }
            let if_false = self.implied(module, part, false);
            if !if_false.iter().any(|fact| self.proves_given(module, at, premises, &(-fact - 1))) {
                return false;
            }
        }
        parts.is_empty()
    }

    /// Forms that are not negative because `at` runs, the innermost reasons first.
    pub(super) fn conditions_around(&mut self, module: &Module, at: OpId) -> Vec<Linear> {
        let mut facts = Vec::new();
        for block in module.ancestors(at).filter_map(|op| module.block_of(op)) {
            let Some(owner) = module.owner(block) else { break };
            let is_then = module.entry_block(owner, 0) == Some(block);
            match module.op(owner) {
                Op::If(fields) => facts.extend(self.implied(module, fields.condition, is_then)),
                Op::AffineIf(fields) if is_then => {
                    let forms = self.results(module, &fields.set.constraints, &fields.operands);
                    for (form, &equal) in forms.into_iter().flatten().zip(&fields.set.is_equality) {
                        facts.extend(equal.then(|| -&form));
                        facts.push(form);
                    }
                }
                Op::Func(_) => break,
                _ => {
                    for around in Loop::all_of(module, owner) {
                        facts.extend(around.bounds(module, self).map(|(from, to)| to - &from - 1));
                    }
                }
            }
        }
        facts.retain(|fact| !fact.terms().is_empty());
        facts
    }

    /// Forms that are not negative where an `i1` has the value `truth`.
    pub fn implied(&mut self, module: &Module, condition: Value, truth: bool) -> Vec<Linear> {
        let (mut facts, mut parts) = (Vec::new(), vec![(condition, truth)]);
        for _ in 0..MAX_PARTS {
            let Some((part, truth)) = parts.pop() else { break };
            let Some(Arith { op, args, .. }) = module.defined_by(part) else { continue };
            match (*op, &args[..]) {
                (ArithOp::AndI, &[a, b]) if truth => parts.extend([(a, true), (b, true)]),
                (ArithOp::OrI, &[a, b]) if !truth => parts.extend([(a, false), (b, false)]),
                (ArithOp::XorI, &[a, b]) if module.constant_int(b) == Some(-1) => {
                    parts.push((a, !truth));
                }
                (ArithOp::CmpI(predicate), &[a, b]) if module.ty(a).is_scalar() => {
                    let (a, b) = (self.of(module, a), self.of(module, b));
                    let predicate = if truth { predicate } else { negation(predicate) };
                    self.comparison(predicate, a, b, &mut facts);
                }
                _ => {}
            }
        }
        facts
    }

    /// Whether `form` is at least 0 where an `i1` is true, and at most 0 where it is false.
    pub(super) fn tells_sign(&mut self, module: &Module, condition: Value, form: &Linear) -> bool {
        [(true, 1), (false, -1)].into_iter().all(|(truth, sign)| {
            let facts = self.implied(module, condition, truth);
            !facts.is_empty() && self.follows_from(&facts, &(form * sign))
        })
    }

    fn comparison(&self, predicate: IntPredicate, a: Linear, b: Linear, facts: &mut Vec<Linear>) {
        use IntPredicate::*;
        match predicate {
            Eq => facts.extend([&a - &b, b - &a]),
            Ne if self.always(&(&b - &a)) => facts.push(b - &a - 1),
            Ne if self.always(&(&a - &b)) => facts.push(a - &b - 1),
            Slt => facts.push(b - &a - 1),
            Sle => facts.push(b - &a),
            Ult if self.always(&b) => facts.extend([b - &a - 1, a]),
            Ule if self.always(&b) => facts.extend([b - &a, a]),
            Sgt => self.comparison(Slt, b, a, facts),
            Sge => self.comparison(Sle, b, a, facts),
            Ugt => self.comparison(Ult, b, a, facts),
            Uge => self.comparison(Ule, b, a, facts),
            Ne | Ult | Ule => {}
        }
    }
}

fn negation(predicate: IntPredicate) -> IntPredicate {
    use IntPredicate::*;
    match predicate {
        Eq => Ne,
        Ne => Eq,
        Slt => Sge,
        Sle => Sgt,
        Sgt => Sle,
        Sge => Slt,
        Ult => Uge,
        Ule => Ugt,
        Ugt => Ule,
        Uge => Ult,
    }
}
