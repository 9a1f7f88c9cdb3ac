//! Integer ops, at any width up to 64 bits.

use crate::Number;
use crate::dialect::IntPredicate;
use crate::dialect::arith::ArithOp::{self, *};

pub(super) fn unary(op: ArithOp, x: Number) -> Number {
    let (bits, width) = (x.bits(), x.ty().bits());
    let result = match op {
        Ctlz => (bits.leading_zeros() - (64 - width)).into(),
        Cttz => bits.trailing_zeros().min(width).into(),
        Ctpop => bits.count_ones().into(),
        AbsI => x.signed().unsigned_abs(),
        _ => unreachable!("{op:?} is not a unary integer op"),
    };
    Number::from_bits(x.ty(), result)
}

pub(super) fn binary(op: ArithOp, lhs: Number, rhs: Number) -> Option<Number> {
    let (a, b) = (lhs.bits(), rhs.bits());
    let result = match op {
        AddI => a.wrapping_add(b),
        SubI => a.wrapping_sub(b),
        MulI => a.wrapping_mul(b),
        DivUI => a.checked_div(b)?,
        RemUI => a.checked_rem(b)?,
        CeilDivUI => a.checked_div(b)? + u64::from(a % b != 0),
        DivSI | CeilDivSI | FloorDivSI => signed_quotient(op, lhs, rhs)? as u64,
        RemSI if b == 0 => return None,
        RemSI => lhs.signed().wrapping_rem(rhs.signed()) as u64,
        AndI => a & b,
        OrI => a | b,
        XorI => a ^ b,
        ShLI => a.unbounded_shl(b.min(64) as u32),
        ShRUI => a.unbounded_shr(b.min(64) as u32),
        ShRSI => (lhs.signed() >> b.min(63)) as u64,
        MinUI => a.min(b),
        MaxUI => a.max(b),
        MinSI => lhs.signed().min(rhs.signed()) as u64,
        MaxSI => lhs.signed().max(rhs.signed()) as u64,
        AddSatSI => saturated(lhs.signed() + rhs.signed(), lhs.ty().bits()) as u64,
        SubSatSI => saturated(lhs.signed() - rhs.signed(), lhs.ty().bits()) as u64,
        AddSatUI => (a + b).min((1 << lhs.ty().bits()) - 1),
        SubSatUI => a.saturating_sub(b),
        AverageUI => (a + b).div_ceil(2),
        MulQ15 => ((lhs.signed() * rhs.signed() + (1 << 14)) >> 15) as u64,
        SumDistances => {
            let bytes = a.to_le_bytes().into_iter().zip(b.to_le_bytes());
            bytes.map(|(a, b)| u64::from(a.abs_diff(b))).sum()
        }
        IPowI => power(lhs.signed(), rhs.signed()) as u64,
        _ => unreachable!("{op:?} is not a binary integer op"),
    };
    Some(Number::from_bits(lhs.ty(), result))
}

pub(super) fn compare(predicate: IntPredicate, a: Number, b: Number) -> bool {
    match predicate {
        IntPredicate::Eq => a.bits() == b.bits(),
        IntPredicate::Ne => a.bits() != b.bits(),
        IntPredicate::Slt => a.signed() < b.signed(),
        IntPredicate::Sle => a.signed() <= b.signed(),
        IntPredicate::Sgt => a.signed() > b.signed(),
        IntPredicate::Sge => a.signed() >= b.signed(),
        IntPredicate::Ult => a.bits() < b.bits(),
        IntPredicate::Ule => a.bits() <= b.bits(),
        IntPredicate::Ugt => a.bits() > b.bits(),
        IntPredicate::Uge => a.bits() >= b.bits(),
    }
}

fn saturated(number: i64, bits: u32) -> i64 {
    number.clamp(-1 << (bits - 1), (1 << (bits - 1)) - 1)
}

fn signed_quotient(op: ArithOp, lhs: Number, rhs: Number) -> Option<i64> {
    let (a, b) = (lhs.signed(), rhs.signed());
    let quotient = a.checked_div(b).filter(|&q| Number::int(lhs.ty(), q).signed() == q)?;
    let (inexact, negative) = (a % b != 0, (a < 0) != (b < 0));
    Some(match op {
        CeilDivSI if inexact && !negative => quotient + 1,
        FloorDivSI if inexact && negative => quotient - 1,
        _ => quotient,
    })
}

/// A negative exponent gives the reciprocal rounded toward zero, and 0 for a base of 0.
fn power(mut base: i64, exponent: i64) -> i64 {
    if exponent < 0 && base.unsigned_abs() != 1 {
        return 0;
    }
    let (mut result, mut remaining) = (1_i64, exponent.unsigned_abs());
    while remaining != 0 {
        if remaining & 1 == 1 {
            result = result.wrapping_mul(base);
        }
        (base, remaining) = (base.wrapping_mul(base), remaining >> 1);
    }
    result
}
