//! The ways to compute a value from narrower operands.

use veclift_ir::dialect::IntPredicate;
use veclift_ir::dialect::arith::ArithOp::{self, *};
use veclift_ir::dialect::arith::{Arith, Signature};
use veclift_ir::{Module, Number, OpId, Rewriter, Scalar, Value};

use super::facts::Facts;
use super::ranges::is_shift_amount;
use crate::analysis::Range;

#[derive(Clone, Copy)]
pub enum Form {
    /// One op on the operands.
    Plain(ArithOp),
    /// A saturating op, and what it leaves of a clamp. `MulQ15` is made to saturate.
    Saturating { op: ArithOp, negates_second: bool, min: Option<i64>, max: Option<i64> },
    /// `(a + b) >> 1`, unsigned.
    FloorAverage,
    /// The product of twice the width, shifted right.
    ShiftedProduct { signed: bool, shift: u32 },
    /// `abs(a - b)`.
    Distance { signed: bool },
}

impl Form {
    /// `op` itself on operands of fewer `bits`, if that is right.
    pub fn plain(module: &Module, facts: &Facts, op: OpId, bits: u32) -> Option<Form> {
        let (arith, result) = (module.get::<Arith>(op)?, module.result(op));
        let args = &arith.args[..];
        let are_signed = facts.all_within(args, Range::signed(bits));
        let are_unsigned = facts.all_within(args, Range::unsigned(bits));
        let amount = facts.range(args[args.len() - 1]);
        let narrow = match arith.op {
            ShLI | ShRSI | ShRUI if !is_shift_amount(amount, bits) => return None,
            AddI | SubI | MulI | AndI | OrI | XorI | ShLI | Select => {
                facts.needs_only(result, bits).then_some(arith.op)?
            }
            ShRSI | ShRUI if facts.demanded(result) + amount.max as u32 <= bits => ShRUI,
            SIToFP if are_signed && bits == 32 => SIToFP,
            UIToFP if are_signed && are_unsigned && bits == 32 => SIToFP,
            CmpI(IntPredicate::Eq | IntPredicate::Ne) if are_signed => arith.op,
            // x86-64 is better at signed comparisons, and at unsigned divisions.
            CmpI(_) | MinSI | MaxSI if are_signed && is_signed(arith.op) => arith.op,
            op if are_unsigned => without_sign(op)?,
            ShRSI | AbsI | RemSI if are_signed => arith.op,
            DivSI | CeilDivSI | FloorDivSI
                if are_signed && facts.all_within(&[result], Range::signed(bits)) =>
            {
                arith.op
            }
            _ => return None,
        };
        Some(Form::Plain(narrow))
    }

    /// Roughly how many instructions it takes for one register.
    pub fn instructions(self, bits: u32, has_constant: bool) -> u32 {
        match self {
            Form::Plain(op) => veclift_ir::cost::integer_instructions(op, bits, has_constant),
            Form::Saturating { min, max, .. } => 1 + min.iter().chain(&max).count() as u32,
            Form::ShiftedProduct { shift, .. } if shift >= bits => bits / 8,
            Form::ShiftedProduct { .. } => 5,
            Form::FloorAverage => 4,
            Form::Distance { .. } => 3,
        }
    }

    /// `result` is the type of the value that it stands for.
    pub fn build(self, rw: &mut Rewriter, args: &[Value], result: Scalar) -> Value {
        match self {
            Form::Plain(op) if op.signature() == Signature::Cast => rw.cast(op, args[0], result),
            Form::Plain(op) => rw.arith(op, args),
            Form::Saturating { op, negates_second, min, max } => {
                let second = if negates_second { with(rw, MulI, args[1], -1) } else { args[1] };
                let mut value = saturating(rw, op, args[0], second);
                let clamps = if is_signed(op) { [MaxSI, MinSI] } else { [MaxUI, MinUI] };
                for (clamp, limit) in clamps.into_iter().zip([min, max]) {
                    value = limit.map_or(value, |limit| with(rw, clamp, value, limit));
                }
                value
            }
            Form::FloorAverage => {
                let rounded_up = rw.arith(AverageUI, args);
                let different = rw.arith(XorI, args);
                let is_odd = with(rw, AndI, different, 1);
                rw.arith(SubI, &[rounded_up, is_odd])
            }
            Form::ShiftedProduct { signed, shift } => shifted_product(rw, args, signed, shift),
            Form::Distance { signed } => {
                let extremes = if signed { [MaxSI, MinSI] } else { [MaxUI, MinUI] };
                let extremes = extremes.map(|extreme| rw.arith(extreme, args));
                rw.arith(SubI, &extremes)
            }
        }
    }
}

fn with(rw: &mut Rewriter, op: ArithOp, value: Value, constant: i64) -> Value {
    let constant = rw.number(Number::int(rw.scalar(value), constant));
    rw.arith(op, &[value, constant])
}

fn saturating(rw: &mut Rewriter, op: ArithOp, a: Value, b: Value) -> Value {
    let value = rw.arith(op, &[a, b]);
    if op != MulQ15 {
        return value;
    }
    // Only the one product that wraps gives the least number, whose complement is the greatest.
    let has_wrapped = with(rw, CmpI(IntPredicate::Eq), value, i16::MIN.into());
    let ones = rw.cast(ExtSI, has_wrapped, Scalar::I16);
    rw.arith(XorI, &[value, ones])
}

fn shifted_product(rw: &mut Rewriter, factors: &[Value], signed: bool, shift: u32) -> Value {
    let scalar = rw.scalar(factors[0]);
    let (multiply, shift_right) =
        if signed { (MulSIExtended, ShRSI) } else { (MulUIExtended, ShRUI) };
    let halves = rw.create(Arith::new(multiply, factors), &[scalar.into(), scalar.into()]);
    let (low, high) = (rw.results(halves)[0], rw.results(halves)[1]);
    if let Some(rest) = shift.checked_sub(scalar.bits()) {
        return with(rw, shift_right, high, rest.into());
    }
    let high = with(rw, ShLI, high, (scalar.bits() - shift).into());
    let low = with(rw, ShRUI, low, shift.into());
    rw.arith(OrI, &[high, low])
}

pub fn is_signed(op: ArithOp) -> bool {
    use IntPredicate::*;
    matches!(op, MinSI | MaxSI | AddSatSI | SubSatSI | MulQ15 | CmpI(Slt | Sle | Sgt | Sge))
}

/// The op that gives the same for operands that are not negative, and may fill all their bits.
fn without_sign(op: ArithOp) -> Option<ArithOp> {
    use IntPredicate::*;
    Some(match op {
        DivSI | FloorDivSI | DivUI => DivUI,
        CeilDivSI | CeilDivUI => CeilDivUI,
        RemSI | RemUI => RemUI,
        ShRSI | ShRUI => ShRUI,
        MinSI | MinUI => MinUI,
        MaxSI | MaxUI => MaxUI,
        CmpI(Slt) => CmpI(Ult),
        CmpI(Sle) => CmpI(Ule),
        CmpI(Sgt) => CmpI(Ugt),
        CmpI(Sge) => CmpI(Uge),
        CmpI(_) | Ctpop => op,
        _ => return None,
    })
}
