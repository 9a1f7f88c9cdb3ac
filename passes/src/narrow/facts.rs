//! What is known about each scalar of one body.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use veclift_ir::dialect::arith::{Arith, ArithOp};
use veclift_ir::{Module, Op, OpId, Value};

use super::ranges;
use crate::analysis::{Indices, Range};
use crate::query::structured;

pub struct Facts {
    /// Everything in the body, in the order of the text.
    pub ops: Vec<OpId>,
    known: FxHashMap<Value, Fact>,
}

#[derive(Clone, Copy)]
struct Fact {
    range: Range,
    /// How many of the low bits can reach a result.
    demanded: u32,
    variation: Variation,
    /// Whether the schedule recognises the way in which it is computed, which must then stay.
    is_pinned: bool,
}

/// How a value differs between the lanes of a vector.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Variation {
    Uniform,
    /// A loop's position plus something uniform. The vectorizer makes that in any width.
    Position,
    Varying,
}

impl Facts {
    pub fn of(module: &Module, indices: &mut Indices, op: OpId) -> Self {
        let mut facts = Self { ops: module.nested(op), known: FxHashMap::default() };
        for position in 0..facts.ops.len() {
            facts.note_operands(module, indices, op, facts.ops[position]);
            facts.note_result(module, indices, facts.ops[position]);
        }
        facts.pin_products(module, op);
        for position in (0..facts.ops.len()).rev() {
            facts.demand_operands(module, facts.ops[position]);
        }
        facts
    }

    pub fn range(&self, value: Value) -> Range {
        self.known[&value].range
    }

    pub fn demanded(&self, value: Value) -> u32 {
        self.known[&value].demanded
    }

    pub fn variation(&self, value: Value) -> Variation {
        self.known[&value].variation
    }

    pub fn varies(&self, value: Value) -> bool {
        self.known.get(&value).is_some_and(|fact| fact.variation != Variation::Uniform)
    }

    pub fn is_pinned(&self, value: Value) -> bool {
        self.known[&value].is_pinned
    }

    pub fn all_within(&self, values: &[Value], limits: Range) -> bool {
        values.iter().all(|&value| limits.contains(self.range(value)))
    }

    /// Whether the low `bits` of `value` give all that is demanded of it.
    pub fn needs_only(&self, value: Value, bits: u32) -> bool {
        self.demanded(value) <= bits
            || Range::unsigned(bits).contains(self.range(value))
            || Range::signed(bits).contains(self.range(value))
    }

    /// Notes what `op` uses that no scalar op of the body has computed.
    fn note_operands(&mut self, module: &Module, indices: &mut Indices, body: OpId, op: OpId) {
        for &value in module.operands(op) {
            if self.known.contains_key(&value) {
                continue;
            }
            if module.is_defined_inside(value, body) {
                self.note(module, value, None, Variation::Varying);
            } else {
                self.note(module, value, index_range(module, indices, value), Variation::Uniform);
            }
        }
    }

    fn note_result(&mut self, module: &Module, indices: &mut Indices, op: OpId) {
        let &[result] = module.results(op) else { return };
        let (range, variation) = match module.op(op) {
            Op::Constant(_) => (index_range(module, indices, result), Variation::Uniform),
            Op::LinalgIndex(_) => (index_range(module, indices, result), Variation::Position),
            Op::Arith(arith) => {
                let args: SmallVec<[_; 3]> = arith.args.iter().map(|&v| self.range(v)).collect();
                let bits = integer_bits(module, arith.args[args.len() - 1]);
                let range = bits.and_then(|bits| ranges::of_op(arith.op, &args, bits));
                let range = self.blend_range(module, arith).or(range);
                (range, self.variation_of(module, arith, result))
            }
            _ => (None, Variation::Varying),
        };
        self.note(module, result, range, variation);
    }

    fn note(&mut self, module: &Module, value: Value, range: Option<Range>, variation: Variation) {
        let bits = integer_bits(module, value).unwrap_or(64);
        let range = range.map_or(Range::signed(bits), |range| ranges::wrapped(range, bits));
        self.known.insert(value, Fact { range, demanded: 0, variation, is_pinned: false });
    }

    /// The range of `x * weight + y * (whole - weight)`, where intervals alone would let both terms
    /// be at their greatest.
    fn blend_range(&self, module: &Module, sum: &Arith) -> Option<Range> {
        let operands = |value, op| {
            let arith = module.defined_by::<Arith>(value).filter(|_| self.varies(value))?;
            (arith.op == op).then(|| [arith.args[0], arith.args[1]])
        };
        let (ArithOp::AddI, &[first, second]) = (sum.op, &sum.args[..]) else { return None };
        let ([a, b], [c, d]) = (operands(first, ArithOp::MulI)?, operands(second, ArithOp::MulI)?);
        let orders = [[a, b, c, d], [a, b, d, c], [b, a, c, d], [b, a, d, c]];
        let exchanged = orders.map(|[a, b, c, d]| [c, d, a, b]);
        orders.into_iter().chain(exchanged).find_map(|[x, weight, y, rest]| {
            let [whole, taken] = operands(rest, ArithOp::SubI)?;
            let whole = module.constant_int(whole).filter(|_| taken == weight)?;
            let ends = ranges::union(self.range(x), self.range(y));
            let is_share = Range::new(0, whole).contains(self.range(weight));
            ranges::product(ends, Range::new(whole, whole)).filter(|_| is_share)
        })
    }

    fn variation_of(&self, module: &Module, arith: &Arith, result: Value) -> Variation {
        use ArithOp::*;
        use Variation::*;
        let args: SmallVec<[_; 3]> = arith.args.iter().map(|&arg| self.variation(arg)).collect();
        match (arith.op, &args[..]) {
            (AddI | SubI, [Position, Uniform]) | (AddI, [Uniform, Position]) => Position,
            (IndexCast | IndexCastUI | TruncI, [Position])
                if extended(module, result).is_none() =>
            {
                Position
            }
            _ if args.iter().all(|&arg| arg == Uniform) => Uniform,
            _ => Varying,
        }
    }

    /// Contractions are recognised as `sum += left * right`, with the extensions of their factors.
    fn pin_products(&mut self, module: &Module, op: OpId) {
        if structured(module, op).is_all_parallel() {
            return;
        }
        for &yielded in module.yielded(module.body(op)) {
            let sum = module.defined_by::<Arith>(yielded).filter(|sum| sum.op == ArithOp::AddI);
            for &term in sum.iter().flat_map(|sum| &sum.args) {
                let Some(product) = module.defined_by::<Arith>(term) else { continue };
                if product.op == ArithOp::MulI && product.args.iter().all(|&x| self.varies(x)) {
                    self.known.entry(term).and_modify(|fact| fact.is_pinned = true);
                }
            }
        }
    }

    fn demand_operands(&mut self, module: &Module, op: OpId) {
        let is_pinned = |result| self.known.get(result).is_some_and(|fact| fact.is_pinned);
        // Whatever else computes from integers is a lookup, or the index of one.
        let is_address = !module.is::<Arith>(op)
            && module.regions(op).is_empty()
            && !module.results(op).is_empty();
        let pins = is_address || module.results(op).iter().any(is_pinned);
        for (position, &operand) in module.operands(op).iter().enumerate() {
            let Some(bits) = integer_bits(module, operand) else { continue };
            let demanded = self.demand_on(module, op, position).map_or(bits, |low| low.min(bits));
            self.known.entry(operand).and_modify(|fact| {
                fact.demanded = fact.demanded.max(demanded);
                fact.is_pinned |= pins;
            });
        }
    }

    /// How many low bits of an operand decide the demanded ones of the result, if not all.
    fn demand_on(&self, module: &Module, op: OpId, position: usize) -> Option<u32> {
        use ArithOp::*;
        let (arith, &[result]) = (module.get::<Arith>(op)?, module.results(op)) else {
            return None;
        };
        let bits = integer_bits(module, result)?;
        let demanded = self.demanded(result);
        let last = arith.args[arith.args.len() - 1];
        let is_shifted = position == 0 && ranges::is_shift_amount(self.range(last), bits);
        Some(match arith.op {
            AndI if position == 0 => {
                let mask = module.constant(last).map_or(u64::MAX, |mask| mask.bits());
                demanded.min(u64::BITS - mask.leading_zeros())
            }
            AddI | SubI | MulI | AndI | OrI | XorI => demanded,
            TruncI | ExtSI | ExtUI | IndexCast | IndexCastUI => demanded,
            Select if position > 0 => demanded,
            ShLI if is_shifted => demanded.saturating_sub(self.range(last).min as u32),
            ShRSI | ShRUI if is_shifted => demanded + self.range(last).max as u32,
            _ => return None,
        })
    }
}

fn index_range(module: &Module, indices: &mut Indices, value: Value) -> Option<Range> {
    integer_bits(module, value)?;
    let form = indices.of(module, value);
    Some(indices.range(&form))
}

/// The width of a scalar integer.
pub fn integer_bits(module: &Module, value: Value) -> Option<u32> {
    module.ty(value).as_scalar().filter(|scalar| scalar.is_integer()).map(|scalar| scalar.bits())
}

/// The narrower integer of which `value` is an extension.
pub fn extended(module: &Module, value: Value) -> Option<Value> {
    use ArithOp::*;
    let cast = module.defined_by::<Arith>(value)?;
    let widens = integer_bits(module, cast.args[0])? < integer_bits(module, value)?;
    (matches!(cast.op, ExtSI | ExtUI | IndexCast | IndexCastUI) && widens).then_some(cast.args[0])
}
