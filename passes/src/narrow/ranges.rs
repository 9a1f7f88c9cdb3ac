//! Interval arithmetic on integers that wrap.
//!
//! The range of a value holds a number that equals it modulo 2^bits. So `0..=65025` describes a
//! product of two bytes in an `i16` as well, and only an op that cares about signs must choose one.

use veclift_ir::dialect::arith::ArithOp::{self, *};

use crate::analysis::Range;

/// The range of the result of `op`, whose last operand has `bits`, before it is [`wrapped`].
pub fn of_op(op: ArithOp, args: &[Range], bits: u32) -> Option<Range> {
    let (a, b) = (args[0], args[args.len() - 1]);
    let [signed_a, signed_b] = [a, b].map(|range| as_signed(range, bits));
    let [unsigned_a, unsigned_b] = [a, b].map(|range| as_unsigned(range, bits));
    Some(match op {
        AddI => Range::new(a.min + b.min, a.max + b.max),
        SubI => Range::new(a.min - b.max, a.max - b.min),
        MulI => product(a, b)?,
        ShLI | ShRSI | ShRUI if !is_shift_amount(b, bits) => return None,
        ShLI => at_corners(a, b, |a, b| a.checked_mul(1 << b))?,
        ShRSI => at_corners(signed_a, b, |a, b| Some(a >> b))?,
        ShRUI => at_corners(unsigned_a, b, |a, b| Some(a >> b))?,
        MinSI => at_corners(signed_a, signed_b, |a, b| Some(a.min(b)))?,
        MaxSI => at_corners(signed_a, signed_b, |a, b| Some(a.max(b)))?,
        MinUI => at_corners(unsigned_a, unsigned_b, |a, b| Some(a.min(b)))?,
        MaxUI => at_corners(unsigned_a, unsigned_b, |a, b| Some(a.max(b)))?,
        DivUI | CeilDivUI => {
            let divisors = Range::new(unsigned_b.min.max(1), unsigned_b.max.max(1));
            at_corners(unsigned_a, divisors, |a, b| Some(quotient(op, a, b)))?
        }
        DivSI | CeilDivSI | FloorDivSI if signed_b.min >= 0 => {
            let divisors = Range::new(signed_b.min.max(1), signed_b.max.max(1));
            at_corners(signed_a, divisors, |a, b| Some(quotient(op, a, b)))?
        }
        DivSI | CeilDivSI | FloorDivSI => Range::new(-magnitude(signed_a), magnitude(signed_a)),
        RemUI => remainders(unsigned_a, unsigned_b),
        RemSI => remainders(signed_a, signed_b),
        AndI if signed_a.min >= 0 || signed_b.min >= 0 => {
            Range::new(0, unsigned_a.max.min(unsigned_b.max))
        }
        AndI | OrI | XorI => {
            let both = union(signed_a, signed_b);
            let digits = i128::BITS - both.max.max(!both.min).leading_zeros();
            if both.min >= 0 { Range::unsigned(digits) } else { Range::signed(digits + 1) }
        }
        AbsI => Range::new(0, magnitude(signed_a)),
        Ctlz | Cttz | Ctpop => Range::new(0, bits),
        Select => union(args[1], b),
        ExtSI | IndexCast => signed_a,
        ExtUI | IndexCastUI => unsigned_a,
        TruncI => a,
        _ => return None,
    })
}

/// The same numbers modulo 2^`bits`, starting within the signed range.
pub fn wrapped(range: Range, bits: u32) -> Range {
    let any = Range::signed(bits);
    let Some(span) = range.max.checked_sub(range.min).filter(|&span| span < (1 << bits) - 1) else {
        return any;
    };
    let unused = i128::BITS - bits;
    let min = range.min << unused >> unused;
    Range::new(min, min + span)
}

/// Whether the machine shifts by each of these as the interpreter does.
pub fn is_shift_amount(range: Range, bits: u32) -> bool {
    Range::new(0, bits - 1).contains(range)
}

fn as_signed(range: Range, bits: u32) -> Range {
    if Range::signed(bits).contains(range) { range } else { Range::signed(bits) }
}

fn as_unsigned(range: Range, bits: u32) -> Range {
    let shift = if range.max < 0 { 1 << bits } else { 0 };
    let range = Range::new(range.min + shift, range.max + shift);
    if Range::unsigned(bits).contains(range) { range } else { Range::unsigned(bits) }
}

pub fn product(a: Range, b: Range) -> Option<Range> {
    at_corners(a, b, i128::checked_mul)
}

pub fn union(a: Range, b: Range) -> Range {
    Range::new(a.min.min(b.min), a.max.max(b.max))
}

fn magnitude(range: Range) -> i128 {
    range.max.max(-range.min)
}

/// For a function that is monotonic in each operand.
fn at_corners(a: Range, b: Range, function: impl Fn(i128, i128) -> Option<i128>) -> Option<Range> {
    let along = |a| {
        let (first, last) = (function(a, b.min)?, function(a, b.max)?);
        Some(Range::new(first.min(last), first.max(last)))
    };
    Some(union(along(a.min)?, along(a.max)?))
}

/// For a positive divisor.
fn quotient(op: ArithOp, a: i128, b: i128) -> i128 {
    match op {
        CeilDivSI | CeilDivUI => -(-a).div_euclid(b),
        FloorDivSI => a.div_euclid(b),
        _ => a / b,
    }
}

fn remainders(dividends: Range, divisors: Range) -> Range {
    let most = (magnitude(divisors) - 1).max(0);
    Range::new(dividends.min.clamp(-most, 0), dividends.max.clamp(0, most))
}
