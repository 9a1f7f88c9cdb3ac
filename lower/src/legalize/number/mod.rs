//! The scalar ops, on every element type, lane by lane.
//!
//! An integer lives zero-extended in the next wider lane, and is sign-extended where an op needs
//! it. In a vector an `i1` is a mask lane instead. A half float lives as its 16 bits, and each op
//! on it computes in `f32` and rounds.

mod cast;
mod float;
mod half;
mod integer;

use veclift_ir::Scalar;
use veclift_ir::dialect::arith::{ArithOp, Flags, Signature};

use super::emitter::Emitter;
use super::vector::Vector;
use crate::lir::Lane;

/// A number type, without the distinctions that its bits do not make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    Int(u32),
    F16,
    Bf16,
    F32,
    F64,
}

impl From<Scalar> for Element {
    fn from(scalar: Scalar) -> Element {
        match scalar {
            Scalar::Int(..) | Scalar::Index => Element::Int(scalar.bits()),
            Scalar::F16 => Element::F16,
            Scalar::BF16 => Element::Bf16,
            Scalar::F32 => Element::F32,
            Scalar::F64 => Element::F64,
        }
    }
}

impl Element {
    pub const BOOL: Element = Element::Int(1);
    pub const INDEX: Element = Element::Int(64);

    pub fn bits(self) -> u32 {
        match self {
            Element::Int(bits) => bits,
            Element::F16 | Element::Bf16 => 16,
            Element::F32 => 32,
            Element::F64 => 64,
        }
    }

    /// The size in memory.
    pub fn bytes(self) -> usize {
        self.bits().div_ceil(8).next_power_of_two() as usize
    }

    pub fn ones(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// The lane that holds it. For a mask that is only the default.
    pub fn lane(self) -> Lane {
        match self {
            Element::F32 => Lane::F32,
            Element::F64 => Lane::F64,
            Element::BOOL => Lane::I32,
            _ => Lane::int(self.bytes()),
        }
    }

    /// The type that fills its bytes in memory.
    pub fn in_memory(self) -> Element {
        if self.is_float() { self } else { Element::Int(8 * self.bytes() as u32) }
    }

    pub fn is_float(self) -> bool {
        !matches!(self, Element::Int(_))
    }

    pub fn is_half(self) -> bool {
        matches!(self, Element::F16 | Element::Bf16)
    }
}

impl Emitter {
    /// The first result of `op`, whose element type is `result`.
    pub fn apply(
        &mut self,
        op: ArithOp,
        flags: Flags,
        args: &[&Vector],
        result: Element,
    ) -> Vector {
        use Signature::*;
        match op.signature() {
            IntUnary | IntBinary | IntExtended | IntCarry | IntCompare => self.integer_op(op, args),
            Select => self.choose(args[0], args[1], args[2]),
            Cast => self.cast(op, args[0], result),
            _ => self.float_op(op, flags, args),
        }
    }

    /// The second result of an op that has two.
    pub fn apply_second(&mut self, op: ArithOp, args: &[&Vector]) -> Vector {
        match op {
            ArithOp::SinCos => self.float_op(ArithOp::Cos, Flags::NONE, args),
            ArithOp::AddUIExtended => self.carry(args[0], args[1]),
            _ => self.high_product(op == ArithOp::MulSIExtended, args[0], args[1]),
        }
    }

    /// An op whose operands and result have one type.
    pub fn combine(&mut self, op: ArithOp, flags: Flags, a: &Vector, b: &Vector) -> Vector {
        self.apply(op, flags, &[a, b], a.element)
    }

    /// `condition` is a scalar, or has the operands' shape.
    pub fn choose(&mut self, condition: &Vector, yes: &Vector, no: &Vector) -> Vector {
        let no = self.with_mask_lane(no, yes.grid.lane);
        if condition.grid.is_scalar() {
            let flag = condition.registers[0];
            return self.map(yes.element, [yes, &no], |e, [yes, no]| e.select(flag, yes, no));
        }
        let mask = self.with_mask_lane(condition, yes.grid.lane);
        self.map(yes.element, [yes, &no, &mask], |e, [yes, no, mask]| e.select(mask, yes, no))
    }
}
