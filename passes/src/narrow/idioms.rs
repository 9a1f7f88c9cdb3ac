//! Several ops that need wide numbers only between them, and that narrow lanes do at once.

use veclift_ir::dialect::arith::Arith;
use veclift_ir::dialect::arith::ArithOp::{self, *};
use veclift_ir::{Module, OpId, Value, Values};

use super::facts::{Facts, integer_bits};
use super::form::{Form, is_signed};
use super::plan::Step;
use super::ranges;
use crate::analysis::Range;

/// The idiom that ends with `op`, in lanes of `bits`.
pub fn find(module: &Module, facts: &Facts, op: OpId, bits: u32) -> Option<Step> {
    let root = module.result(op);
    // With twice the width, no sum or product of the narrow operands has wrapped.
    let wide = integer_bits(module, root).filter(|&wide| wide >= 2 * bits)?;
    let matcher = Matcher { module, facts, bits, wide };
    let (form, args) = match module.get::<Arith>(op)?.op {
        MinSI | MaxSI | MinUI | MaxUI => matcher.saturation(root),
        ShRSI | ShRUI => matcher.shift(root),
        AbsI => matcher.distance(root),
        _ => None,
    }?;
    let are_whole = args.iter().all(|&arg| facts.demanded(arg) >= bits);
    are_whole.then(|| Step { op, form, args: Values::from_slice(&args), bits })
}

struct Matcher<'a> {
    module: &'a Module,
    facts: &'a Facts,
    bits: u32,
    wide: u32,
}

type Match = Option<(Form, [Value; 2])>;

impl Matcher<'_> {
    /// `clamp(a + b)`, `clamp(a - b)`, or the clamp of a rounded product.
    fn saturation(&self, root: Value) -> Match {
        let inner = self.unclamped(root);
        let (op, negates_second, args) = self.saturating_op(inner)?;
        let limits = self.limits(is_signed(op));
        let (before, after) = (self.facts.range(inner), self.facts.range(root));
        if !op.has_width(self.bits) || limits.contains(before) || !limits.contains(after) {
            return None;
        }
        let min = (after.min > before.min.max(limits.min)).then_some(after.min as i64);
        let max = (after.max < before.max.min(limits.max)).then_some(after.max as i64);
        Some((Form::Saturating { op, negates_second, min, max }, args))
    }

    /// What is left of `value` without a lower and an upper limit.
    fn unclamped(&self, mut value: Value) -> Value {
        for _ in 0..2 {
            let signed = self.operands(value, MinSI).or(self.operands(value, MaxSI));
            let unsigned = self.operands(value, MinUI).or(self.operands(value, MaxUI));
            let natural = Range::unsigned(self.wide - 1);
            match signed.or(unsigned.filter(|args| self.facts.all_within(args, natural))) {
                Some([inner, limit]) if self.module.constant(limit).is_some() => value = inner,
                _ => break,
            }
        }
        value
    }

    fn saturating_op(&self, value: Value) -> Option<(ArithOp, bool, [Value; 2])> {
        if let Some(args) = self.operands(value, SubI) {
            return Some((if self.sign_of(args)? { SubSatSI } else { SubSatUI }, false, args));
        }
        if let Some(args @ [a, b]) = self.operands(value, AddI) {
            let unsigned = self.limits(false);
            let subtracts = self.facts.all_within(&[a], unsigned)
                && self.facts.all_within(&[b], Range::new(-unsigned.max, -1));
            if subtracts {
                return Some((SubSatUI, true, args));
            }
            return Some((if self.sign_of(args)? { AddSatSI } else { AddSatUI }, false, args));
        }
        let [shifted, amount] = self.operands(value, ShRSI)?;
        Some((MulQ15, false, self.rounded_product(shifted, self.module.constant_int(amount)?)?))
    }

    fn shift(&self, root: Value) -> Match {
        let arith = self.module.defined_by::<Arith>(root)?;
        let shift = self.module.constant_int(arith.args[1])?;
        if !(1..2 * i64::from(self.bits)).contains(&shift) {
            return None;
        }
        let shifted = arith.args[0];
        let (form, args) = (self.average(shifted, shift))
            .or_else(|| Some((Form::Plain(MulQ15), self.rounded_product(shifted, shift)?)))
            .or_else(|| self.product(shifted, shift as u32))?;
        // The forms divide the true number, whose sign the shift may read otherwise. A sum is
        // safe wherever a product is.
        let [a, b] = args.map(|arg| self.facts.range(arg));
        let products = ranges::product(a, b)?;
        let reads_right = match arith.op {
            ShRSI => Range::signed(self.wide).contains(products),
            _ => products.min >= 0,
        };
        let demanded = self.facts.demanded(root);
        let hides_sign = demanded <= self.bits && demanded + shift as u32 <= self.wide;
        let is_right = hides_sign || reads_right && self.facts.needs_only(root, self.bits);
        is_right.then_some((form, args))
    }

    /// `(a + b + 1) >> 1` in any order, or `(a + b) >> 1`.
    fn average(&self, sum: Value, shift: i64) -> Match {
        let (pair, outer) = self.split_constant(sum);
        let [(a, left), (b, right)] = self.operands(pair, AddI)?.map(|x| self.split_constant(x));
        let form = match outer + left + right {
            0 => Form::FloorAverage,
            1 => Form::Plain(AverageUI),
            _ => return None,
        };
        let is_average = shift == 1 && AverageUI.has_width(self.bits) && !self.sign_of([a, b])?;
        is_average.then_some((form, [a, b]))
    }

    /// The factors in `(a * b + 2^14) >> 15`.
    fn rounded_product(&self, sum: Value, shift: i64) -> Option<[Value; 2]> {
        let (product, half) = self.split_constant(sum);
        let factors = self.operands(product, MulI)?;
        let is_q15 = self.bits == 16 && shift == 15 && half == 1 << 14;
        (is_q15 && self.facts.all_within(&factors, self.limits(true))).then_some(factors)
    }

    /// `a * b >> shift`, where the product is too wide.
    fn product(&self, product: Value, shift: u32) -> Match {
        let factors = self.operands(product, MulI)?;
        let signed = self.sign_of(factors)?;
        let is_cheap = self.bits == 16 || self.bits == 32 && shift >= 32;
        let is_needed = !self.facts.needs_only(product, self.bits);
        (is_cheap && is_needed).then_some((Form::ShiftedProduct { signed, shift }, factors))
    }

    /// `abs(a - b)`.
    fn distance(&self, root: Value) -> Match {
        let args = self.operands(self.module.defined_by::<Arith>(root)?.args[0], SubI)?;
        Some((Form::Distance { signed: self.sign_of(args)? }, args))
    }

    fn operands(&self, value: Value, op: ArithOp) -> Option<[Value; 2]> {
        // There are no facts about the operands of what stands outside the body.
        let arith = self.module.defined_by::<Arith>(value).filter(|_| self.facts.varies(value))?;
        (arith.op == op).then(|| [arith.args[0], arith.args[1]])
    }

    /// `value` as another plus a constant, which may be 0.
    fn split_constant(&self, value: Value) -> (Value, i128) {
        let split = |[term, constant]: [Value; 2]| {
            Some((term, i128::from(self.module.constant_int(constant)?)))
        };
        self.operands(value, AddI).and_then(split).unwrap_or((value, 0))
    }

    /// Whether narrow lanes hold both values only as signed ones, if they hold them at all.
    fn sign_of(&self, values: [Value; 2]) -> Option<bool> {
        [false, true].into_iter().find(|&sign| self.facts.all_within(&values, self.limits(sign)))
    }

    fn limits(&self, signed: bool) -> Range {
        if signed { Range::signed(self.bits) } else { Range::unsigned(self.bits) }
    }
}
