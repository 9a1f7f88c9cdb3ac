//! Arithmetic on one register that takes literals as operands, so that formulas read as such.

use crate::legalize::emitter::Emitter;
use crate::lir::{Binary, FloatCond, IntCond, Type, Unary, Value};

/// Emits operations on a float type and on the integer type of the same shape.
pub struct Formula<'a> {
    pub e: &'a mut Emitter,
    pub ty: Type,
}

/// A value, a float literal, or an integer literal.
pub trait Term: Copy {
    fn value(self, formula: &mut Formula) -> Value;
}

impl Term for Value {
    fn value(self, _: &mut Formula) -> Value {
        self
    }
}

impl Term for f64 {
    fn value(self, formula: &mut Formula) -> Value {
        formula.e.float(formula.ty, self)
    }
}

impl Term for i64 {
    fn value(self, formula: &mut Formula) -> Value {
        formula.e.int(formula.ty.as_int(), self)
    }
}

macro_rules! binary_ops {
    ($($name:ident $op:ident),*) => {$(
        pub fn $name(&mut self, a: impl Term, b: impl Term) -> Value {
            let (a, b) = (a.value(self), b.value(self));
            self.e.binary(Binary::$op, a, b)
        }
    )*};
}

impl<'a> Formula<'a> {
    /// For values of the type of the float `like`.
    pub fn on(e: &'a mut Emitter, like: Value) -> Self {
        Formula { ty: e.ty(like), e }
    }

    binary_ops!(add Fadd, sub Fsub, mul Fmul, div Fdiv, and And, or Or, xor Xor);
    binary_ops!(int_add Add, int_sub Sub, int_min Smin, shl Shl, ushr Ushr, sshr Sshr);

    pub fn unary(&mut self, op: Unary, x: Value) -> Value {
        self.e.unary(op, x)
    }

    /// `a * b + c`, fused where that is an instruction.
    pub fn mul_add(&mut self, a: impl Term, b: impl Term, c: impl Term) -> Value {
        let (a, b, c) = (a.value(self), b.value(self), c.value(self));
        self.e.mul_add(a, b, c)
    }

    /// `a * b - c`, fused where that is an instruction.
    pub fn mul_sub(&mut self, a: Value, b: Value, c: Value) -> Value {
        let c = self.unary(Unary::Fneg, c);
        self.mul_add(a, b, c)
    }

    /// The coefficients start with the constant term.
    pub fn polynomial(&mut self, x: Value, coefficients: &[f64]) -> Value {
        let (last, rest) = coefficients.split_last().expect("a polynomial has a coefficient");
        let last = last.value(self);
        rest.iter().rev().fold(last, |sum, &coefficient| self.mul_add(sum, x, coefficient))
    }

    /// Keeps a NaN.
    pub fn clamp(&mut self, x: Value, low: f64, high: f64) -> Value {
        let (low, high) = (low.value(self), high.value(self));
        let x = self.e.binary(Binary::FastMax, low, x);
        self.e.binary(Binary::FastMin, high, x)
    }

    pub fn compare(&mut self, a: Value, cond: FloatCond, b: impl Term) -> Value {
        let b = b.value(self);
        self.e.fcmp(cond, a, b)
    }

    pub fn int_compare(&mut self, a: Value, cond: IntCond, b: i64) -> Value {
        self.e.icmp_imm(cond, a, b)
    }

    pub fn select(&mut self, condition: Value, yes: impl Term, no: impl Term) -> Value {
        let (yes, no) = (yes.value(self), no.value(self));
        self.e.select(condition, yes, no)
    }

    pub fn bits(&mut self, x: Value) -> Value {
        self.e.bits_of(x)
    }

    pub fn float(&mut self, bits: Value) -> Value {
        self.e.bitcast(self.ty, bits)
    }

    /// The zero with the sign of `x`.
    pub fn sign(&mut self, x: Value) -> Value {
        self.and(x, -0.0)
    }

    pub fn copysign(&mut self, magnitude: impl Term, sign: Value) -> Value {
        let magnitude = magnitude.value(self);
        let (magnitude, sign) = (self.unary(Unary::Fabs, magnitude), self.sign(sign));
        self.or(magnitude, sign)
    }
}
