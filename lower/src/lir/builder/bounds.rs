//! What an integer's lanes may hold, from the instructions that made it. Many operations have a
//! cheaper form for small operands.

use super::Builder;
use super::convert::lane_of;
use crate::lir::{Binary, Convert, Lane, Op, Value};

/// How far one query follows operands. Answers are kept, so all queries together take linear time.
const MAX_DEPTH: u32 = 32;

/// The least and the greatest lane, read as signed. Unspecified lanes do not count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub min: i128,
    pub max: i128,
}

impl Bounds {
    pub fn signed(bits: u32) -> Bounds {
        Bounds { min: -(1 << (bits - 1)), max: (1 << (bits - 1)) - 1 }
    }

    pub fn unsigned(bits: u32) -> Bounds {
        Bounds { min: 0, max: (1 << bits) - 1 }
    }

    pub fn lies_in(self, limits: Bounds) -> bool {
        limits.min <= self.min && self.max <= limits.max
    }

    /// The bounds of the same lanes, read as unsigned.
    pub fn as_unsigned(self, lane: Lane) -> Bounds {
        if self.min >= 0 { self } else { Bounds::unsigned(lane.bits()) }
    }

    fn exactly(number: i64) -> Bounds {
        Bounds { min: number.into(), max: number.into() }
    }

    fn union(self, other: Bounds) -> Bounds {
        Bounds { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// For a function that is monotonic in each operand.
    fn at_corners(self, other: Bounds, function: impl Fn(i128, i128) -> i128) -> Bounds {
        let along = |a| {
            let [first, last] = [other.min, other.max].map(|b| function(a, b));
            Bounds { min: first.min(last), max: first.max(last) }
        };
        along(self.min).union(along(self.max))
    }
}

impl Builder {
    pub(super) fn bounds(&mut self, value: Value) -> Bounds {
        self.bounds_within(value, MAX_DEPTH)
    }

    /// Notes that `value` is a product of such factors, which its instruction does not show.
    pub(super) fn bounded_as_product(&mut self, value: Value, [a, b]: [Bounds; 2]) -> Value {
        let bounds = a.at_corners(b, |a, b| a * b);
        if bounds.lies_in(Bounds::signed(self.ty(value).lane().bits())) {
            self.bounded.insert(value, bounds);
        }
        value
    }

    fn bounds_within(&mut self, value: Value, depth: u32) -> Bounds {
        let any = Bounds::signed(self.ty(value).lane().bits());
        if depth == 0 {
            return any;
        }
        if let Some(&known) = self.bounded.get(&value) {
            return known;
        }
        let derived = self.derive_bounds(value, depth - 1);
        let bounds = derived.filter(|bounds| bounds.lies_in(any)).unwrap_or(any);
        self.bounded.insert(value, bounds);
        bounds
    }

    /// As if nothing wrapped.
    fn derive_bounds(&mut self, value: Value, depth: u32) -> Option<Bounds> {
        let (ty, lane) = (self.ty(value), self.ty(value).lane());
        let (op, a, b) = self.parts(value);
        Some(match op {
            Op::Const(bits) => Bounds::exactly(lane.signed(bits)),
            Op::ConstVector(id) => {
                let lanes = (0..ty.lanes()).map(|i| lane_of(&self.func.pool[id], lane, i));
                lanes.map(|bits| Bounds::exactly(lane.signed(bits))).reduce(Bounds::union)?
            }
            Op::Icmp(_) | Op::Fcmp(_) if ty.is_vector() => Bounds { min: -1, max: 0 },
            Op::Convert(Convert::Zext) => {
                self.bounds_within(a, depth).as_unsigned(self.ty(a).lane())
            }
            Op::Convert(Convert::Sext | Convert::Truncate)
            | Op::Splat
            | Op::Resize
            | Op::UpperHalf => self.bounds_within(a, depth),
            Op::Shuffle(_) | Op::Concat => {
                self.bounds_within(a, depth).union(self.bounds_within(b, depth))
            }
            Op::Select => {
                let no = self.func.insts[value].args[2];
                self.bounds_within(b, depth).union(self.bounds_within(no, depth))
            }
            Op::Binary(op) => {
                of_binary(op, lane, self.bounds_within(a, depth), self.bounds_within(b, depth))?
            }
            _ => return None,
        })
    }
}

fn of_binary(op: Binary, lane: Lane, a: Bounds, b: Bounds) -> Option<Bounds> {
    use Binary::*;
    let (unsigned_a, unsigned_b) = (a.as_unsigned(lane), b.as_unsigned(lane));
    Some(match op {
        Shl | Ushr | Sshr if b.min < 0 || b.max >= lane.bits().into() => return None,
        Add => a.at_corners(b, |a, b| a + b),
        Sub => a.at_corners(b, |a, b| a - b),
        Mul => a.at_corners(b, |a, b| a * b),
        SmulHigh => a.at_corners(b, |a, b| (a * b) >> lane.bits()),
        UmulHigh => unsigned_a
            .at_corners(unsigned_b, |a, b| ((a as u128 * b as u128) >> lane.bits()) as i128),
        Shl => a.at_corners(b, |a, b| a << b),
        Sshr => a.at_corners(b, |a, b| a >> b),
        Ushr => unsigned_a.at_corners(b, |a, b| a >> b),
        Smin => a.at_corners(b, i128::min),
        Smax => a.at_corners(b, i128::max),
        Umin => unsigned_a.at_corners(unsigned_b, i128::min),
        Umax => unsigned_a.at_corners(unsigned_b, i128::max),
        And if a.min >= 0 || b.min >= 0 => {
            Bounds { min: 0, max: unsigned_a.max.min(unsigned_b.max) }
        }
        And | Or | Xor => {
            let both = a.union(b);
            let bits = i128::BITS - both.max.max(!both.min).leading_zeros();
            if both.min >= 0 { Bounds::unsigned(bits) } else { Bounds::signed(bits + 1) }
        }
        _ => return None,
    })
}
