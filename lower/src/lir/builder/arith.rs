//! Lane-wise arithmetic, comparisons and selection.

use super::Builder;
use crate::lir::{Binary, FloatCond, IntCond, Lane, Op, Unary, Value};

macro_rules! shorthands {
    ($($name:ident $op:ident),*) => {$(
        pub fn $name(&mut self, a: Value, b: Value) -> Value {
            self.binary(Binary::$op, a, b)
        }
    )*};
}

impl Builder {
    shorthands!(add Add, sub Sub, mul Mul, and And, or Or, xor Xor);
    shorthands!(fadd Fadd, fsub Fsub, fmul Fmul, fdiv Fdiv);

    pub fn unary(&mut self, op: Unary, a: Value) -> Value {
        self.pure(Op::Unary(op), self.ty(a), &[a])
    }

    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.pure(Op::Binary(op), self.ty(a), &[a, b])
    }

    /// [`Builder::binary`] with the bits of `b` in every lane.
    pub fn binary_imm(&mut self, op: Binary, a: Value, b: i64) -> Value {
        let b = self.int(self.ty(a), b);
        self.binary(op, a, b)
    }

    /// Flips every bit. To negate a flag, take its `Xor` with 1.
    pub fn not(&mut self, a: Value) -> Value {
        self.binary_imm(Binary::Xor, a, -1)
    }

    /// `a * b + c` with one rounding on every target. An `Fneg` of an operand is absorbed.
    pub fn fma(&mut self, a: Value, b: Value, c: Value) -> Value {
        self.pure(Op::Fma { negate_product: false, negate_addend: false }, self.ty(a), &[a, b, c])
    }

    /// `a * b + c`, fused if the target has an instruction for it.
    pub fn mul_add(&mut self, a: Value, b: Value, c: Value) -> Value {
        if self.isa.fma {
            return self.fma(a, b, c);
        }
        let product = self.fmul(a, b);
        self.fadd(product, c)
    }

    /// `a + b`, fused with an operand that is a `Binary::FmulFusing`.
    pub fn fadd_fusing(&mut self, a: Value, b: Value) -> Value {
        self.fadd(a, b)
    }

    /// `a - b`, fused with an operand that is a `Binary::FmulFusing`.
    pub fn fsub_fusing(&mut self, a: Value, b: Value) -> Value {
        self.fsub(a, b)
    }

    /// See [`Op::DotPairs`].
    pub fn dot_pairs(&mut self, a: Value, b: Value) -> Value {
        self.pure(Op::DotPairs, self.ty(a).with_lane(Lane::I32), &[a, b])
    }

    /// A flag for scalars, a mask for vectors.
    pub fn icmp(&mut self, cond: IntCond, a: Value, b: Value) -> Value {
        self.pure(Op::Icmp(cond), self.ty(a).condition(), &[a, b])
    }

    /// A flag for scalars, a mask for vectors.
    pub fn fcmp(&mut self, cond: FloatCond, a: Value, b: Value) -> Value {
        self.pure(Op::Fcmp(cond), self.ty(a).condition(), &[a, b])
    }

    /// `condition` is a flag, for operands of any type, or a mask with their lane width and count.
    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.pure(Op::Select, self.ty(yes), &[condition, yes, no])
    }
}
