//! Chooses the width of each op.
//!
//! An op works as wide as its operands come, and no wider than it must. So a chain widens late, and
//! narrows where one value is left that will never be wide again. Whether even that pays depends on
//! what is at the chain's ends: a load extends for free. So each least width is tried, and priced.

use rustc_hash::{FxHashMap, FxHashSet};
use veclift_ir::dialect::arith::{Arith, ArithOp, Signature};
use veclift_ir::{Module, OpId, Value, Values, cost};

use super::facts::{Facts, Variation, extended, integer_bits};
use super::form::Form;
use super::idioms;

const WIDTHS: [u32; 3] = [8, 16, 32];

/// One op of the body, as `form` of `args` in lanes of `bits`.
pub struct Step {
    pub op: OpId,
    pub form: Form,
    pub args: Values,
    pub bits: u32,
}

/// The ops to change, in the order of the text.
pub fn choose(module: &Module, facts: &Facts) -> Vec<Step> {
    // The first changes nothing, and wins a tie.
    let plans = [64, 32, 16, 8].map(|floor| Planner::new(module, facts, floor).plan());
    plans.into_iter().min_by_key(|plan| plan.1).map(|plan| plan.0).unwrap_or_default()
}

struct Planner<'a> {
    module: &'a Module,
    facts: &'a Facts,
    /// No op is made narrower than this.
    floor: u32,
    /// For each value that is used, the widest lanes that anything computed from it needs.
    needed: FxHashMap<Value, u32>,
    /// The lanes that each value is computed in. A mask has those of what was compared.
    widths: FxHashMap<Value, u32>,
    conversions: FxHashSet<(Value, u32)>,
    /// Instructions times the bits of their lanes, which is in proportion to those for one element.
    price: u64,
}

impl<'a> Planner<'a> {
    fn new(module: &'a Module, facts: &'a Facts, floor: u32) -> Self {
        let (needed, widths, conversions) = Default::default();
        Self { module, facts, floor, needed, widths, conversions, price: 0 }
    }

    fn plan(mut self) -> (Vec<Step>, u64) {
        let mut live = Vec::new();
        for &op in self.facts.ops.iter().rev() {
            let is_needed = |result| self.needed.contains_key(result);
            if self.module.is::<Arith>(op) && !self.module.results(op).iter().any(is_needed) {
                continue;
            }
            let narrowest = self.narrowest(op);
            self.note_needs(op, narrowest.as_ref());
            live.push((op, narrowest));
        }
        let mut steps = Vec::new();
        for (op, narrowest) in live.into_iter().rev() {
            match narrowest.and_then(|step| self.as_wide_as_operands(step)) {
                Some(step) => {
                    self.charge(op, step.form, &step.args, step.bits);
                    steps.push(step);
                }
                None => self.charge_unchanged(op),
            }
        }
        (steps, self.price)
    }

    fn narrowest(&self, op: OpId) -> Option<Step> {
        let (module, facts) = (self.module, self.facts);
        let (arith, &[result]) = (module.get::<Arith>(op)?, module.results(op)) else {
            return None;
        };
        let present = integer_bits(module, arith.args[arith.args.len() - 1])?;
        // The schedule splits loops at a comparison of positions.
        let compares_positions = arith.op.signature() == Signature::IntCompare
            && arith.args.iter().all(|&arg| facts.variation(arg) != Variation::Varying);
        if facts.variation(result) != Variation::Varying
            || facts.is_pinned(result)
            || compares_positions
        {
            return None;
        }
        let mut widths = WIDTHS.into_iter().filter(|bits| (self.floor..present).contains(bits));
        widths.find_map(|bits| idioms::find(module, facts, op, bits).or(self.plain(op, bits)))
    }

    fn plain(&self, op: OpId, bits: u32) -> Option<Step> {
        let form = Form::plain(self.module, self.facts, op, bits)?;
        Some(Step { op, form, args: self.module.operands(op).into(), bits })
    }

    fn note_needs(&mut self, op: OpId, step: Option<&Step>) {
        let module = self.module;
        let later = module.results(op).first().and_then(|result| self.needed.get(result));
        let later = later.copied().unwrap_or(0);
        for &arg in step.map_or(module.operands(op), |step| &step.args) {
            let bits = match step {
                Some(step) => step.bits.max(later),
                None if self.is_extension(op) => later,
                None => self.width_as_operand(op, arg),
            };
            let needed = self.needed.entry(arg).or_default();
            *needed = bits.max(*needed);
        }
    }

    fn as_wide_as_operands(&self, step: Step) -> Option<Step> {
        let module = self.module;
        let op = module.get::<Arith>(step.op)?.op;
        let is_idiom = step.args[..] != *module.operands(step.op);
        if is_idiom || op.is_integer_division() {
            return Some(step);
        }
        let mut wider = step.args.iter().map(|&arg| self.width(arg)).filter(|&w| w > step.bits);
        let bits = match (wider.next(), wider.max()) {
            (None, _) => return Some(step),
            (Some(only), None) => only.min(self.needed[&module.result(step.op)].max(step.bits)),
            (Some(first), Some(other)) => first.max(other),
        };
        let present = integer_bits(module, step.args[step.args.len() - 1])?;
        self.plain(step.op, bits).filter(|_| bits < present && WIDTHS.contains(&bits))
    }

    fn charge_unchanged(&mut self, op: OpId) {
        let module = self.module;
        if self.is_extension(op) {
            return;
        }
        let args = module.operands(op);
        let bits = args.iter().map(|&arg| self.width_as_operand(op, arg)).max().unwrap_or(0);
        match module.get::<Arith>(op) {
            Some(arith) => self.charge(op, Form::Plain(arith.op), args, bits),
            None => args.iter().for_each(|&arg| self.convert(arg, self.width_as_operand(op, arg))),
        }
    }

    fn charge(&mut self, op: OpId, form: Form, args: &[Value], bits: u32) {
        let module = self.module;
        let result = module.results(op)[0];
        if !self.facts.varies(result) {
            return;
        }
        args.iter().for_each(|&arg| self.convert(arg, bits));
        let has_constant = module.constant(args[args.len() - 1]).is_some();
        self.price += u64::from(form.instructions(bits, has_constant) * bits);
        let is_cast = matches!(form, Form::Plain(op) if op.signature() == Signature::Cast);
        if !is_cast {
            self.widths.insert(result, bits);
        }
    }

    /// Charges for having `value` in lanes of `bits`, once.
    fn convert(&mut self, value: Value, bits: u32) {
        let (source, from) = (self.source(value), self.width(value));
        if from == 0 || from == bits || !self.conversions.insert((source, bits)) {
            return;
        }
        let is_loaded = self.module.defining_op(source).is_none();
        let instructions = if from < bits && !is_loaded { cost::EXTENSION } else { 1 };
        self.price += u64::from(instructions * from.max(bits));
    }

    /// The lanes that `value` comes in. It has none if it is as cheap in any.
    fn width(&self, value: Value) -> u32 {
        let source = self.source(value);
        if self.facts.variation(source) != Variation::Varying {
            return 0;
        }
        self.widths.get(&source).copied().unwrap_or_else(|| self.own_width(source))
    }

    /// The lanes in which an op that stays as it is takes `operand`.
    fn width_as_operand(&self, op: OpId, operand: Value) -> u32 {
        use ArithOp::*;
        let own = self.own_width(operand);
        match self.module.get::<Arith>(op).map(|arith| arith.op) {
            Some(TruncI | IndexCast | IndexCastUI) => self.own_width(self.module.result(op)),
            Some(SIToFP | UIToFP) => own.max(32),
            _ => own,
        }
    }

    fn own_width(&self, value: Value) -> u32 {
        self.module.ty(value).as_scalar().map_or(0, |scalar| 8 * scalar.bytes() as u32)
    }

    /// What `value` is an extension of. Extensions are priced where they are used.
    fn source(&self, value: Value) -> Value {
        if self.facts.varies(value) { extended(self.module, value).unwrap_or(value) } else { value }
    }

    fn is_extension(&self, op: OpId) -> bool {
        matches!(self.module.results(op), &[result] if extended(self.module, result).is_some())
    }
}
