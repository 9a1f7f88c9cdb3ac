//! Comparisons.

use super::complex;
use crate::prelude::*;

/// A comparison's predicate for each kind of element.
#[derive(Clone, Copy)]
pub struct Direction {
    signed: IntPredicate,
    unsigned: IntPredicate,
    float: FloatPredicate,
}

impl Direction {
    pub fn named(name: &str) -> Option<Self> {
        use {FloatPredicate as F, IntPredicate as I};
        let (signed, unsigned, float) = match name {
            "EQ" => (I::Eq, I::Eq, F::Oeq),
            "NE" => (I::Ne, I::Ne, F::Une),
            "LT" => (I::Slt, I::Ult, F::Olt),
            "LE" => (I::Sle, I::Ule, F::Ole),
            "GT" => (I::Sgt, I::Ugt, F::Ogt),
            "GE" => (I::Sge, I::Uge, F::Oge),
            _ => return None,
        };
        Some(Self { signed, unsigned, float })
    }

    pub fn apply(self, rw: &mut Rewriter, kind: Kind, lhs: Value, rhs: Value) -> Value {
        match kind {
            Kind::Signed => rw.compare(self.signed, lhs, rhs),
            Kind::Unsigned | Kind::Bool => rw.compare(self.unsigned, lhs, rhs),
            Kind::Float => rw.arith(ArithOp::CmpF(self.float), &[lhs, rhs]),
            Kind::Complex => complex::compare(rw, self.float, lhs, rhs),
        }
    }
}
