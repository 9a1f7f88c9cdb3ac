//! Conversions between types.

use super::Builder;
use crate::lir::{Convert, Lane, Op, Type, Value};

impl Builder {
    /// Converts between any two lane types; see [`Convert`]. Extending a load is one instruction.
    pub fn convert(&mut self, kind: Convert, to: Type, value: Value) -> Value {
        self.pure(Op::Convert(kind), to, &[value])
    }

    /// Truncates the lanes of `low` and then of `high` to half their width, into one vector.
    pub fn truncate_pair(&mut self, low: Value, high: Value) -> Value {
        let ty = self.ty(low).with_lane(Lane::int(self.ty(low).lane().bytes() / 2));
        let (low, high) = (self.bitcast(ty, low), self.bitcast(ty, high));
        self.shuffle_with(low, high, |i| 2 * i)
    }

    /// Sign-extends the low `I8` or `I16` of an integer scalar in place.
    pub fn sext_low(&mut self, from: Lane, value: Value) -> Value {
        self.pure(Op::SextLow(from), self.ty(value), &[value])
    }

    /// The same bits as a type of the same size. Free between vectors.
    pub fn bitcast(&mut self, to: Type, value: Value) -> Value {
        self.pure(Op::Bitcast, to, &[value])
    }
}
