//! Arithmetic on a few registers in step, with literals as operands, so formulas read as such.
//!
//! A formula is one long chain of dependent instructions, and a core's scheduler sees too few of
//! them at once to overlap one register's chain with the next. So the chains are interleaved here.

use rustc_hash::FxHashMap;

use crate::legalize::emitter::Emitter;
use crate::legalize::number::Element;
use crate::legalize::vector::{Registers, Vector};
use crate::lir::{Binary, FloatCond, IntCond, Lane, Type, Unary, Value};

/// More chains would not fit in 16 registers.
pub const MAX_CHAINS: usize = 4;

/// From this many coefficients on, a polynomial waits for its own results more than for a free unit.
const LONG_POLYNOMIAL: usize = 11;

/// One register of each chain.
pub type Group = [Value; MAX_CHAINS];

/// Emits operations on floats, and on integers of the same width.
pub struct Formula<'a> {
    pub e: &'a mut Emitter,
    /// The float type of each chain.
    types: [Type; MAX_CHAINS],
    chains: usize,
}

/// A group, a float literal, or an integer literal.
pub trait Term: Copy {
    fn value(self, e: &mut Emitter, ty: Type, chain: usize) -> Value;
}

impl Term for Group {
    fn value(self, _: &mut Emitter, _: Type, chain: usize) -> Value {
        self[chain]
    }
}

impl Term for f64 {
    fn value(self, e: &mut Emitter, ty: Type, _: usize) -> Value {
        e.float(ty, self)
    }
}

impl Term for i64 {
    fn value(self, e: &mut Emitter, ty: Type, _: usize) -> Value {
        e.int(ty.as_int(), self)
    }
}

impl Emitter {
    /// Like [`Emitter::map`], for operands with lanes of 32 or 64 bits.
    pub fn formula<const N: usize>(
        &mut self,
        result: Element,
        operands: [&Vector; N],
        mut formula: impl FnMut(&mut Formula, [Group; N]) -> Group,
    ) -> Vector {
        let mut places = FxHashMap::default();
        let mut distinct = Vec::new();
        for index in 0..operands[0].registers.len() {
            let inputs = operands.map(|operand| operand.registers[index]);
            places.entry(inputs).or_insert_with(|| {
                distinct.push(inputs);
                distinct.len() - 1
            });
        }
        let mut results = Registers::new();
        let even_share = distinct.len().div_ceil(distinct.len().div_ceil(MAX_CHAINS));
        for chains in distinct.chunks(even_share) {
            let groups: [Group; N] = std::array::from_fn(|operand| {
                std::array::from_fn(|chain| chains[chain.min(chains.len() - 1)][operand])
            });
            let types = groups[0]
                .map(|value| self.ty(value))
                .map(|ty| ty.with_lane(if ty.lane().bytes() == 4 { Lane::F32 } else { Lane::F64 }));
            let group = formula(&mut Formula { e: self, types, chains: chains.len() }, groups);
            results.extend_from_slice(&group[..chains.len()]);
        }
        self.map(result, operands, |_, inputs| results[places[&inputs]])
    }

    /// An `I32` that is not zero if any lane of these integers is negative.
    fn any_negative(&mut self, registers: &[Value]) -> Value {
        let mut any = self.int(Type::I32, 0);
        let mut merged = registers[0];
        for index in 1..=registers.len() {
            let next = registers.get(index).copied();
            if let Some(next) = next.filter(|&next| self.ty(next) == self.ty(merged)) {
                merged = self.or(merged, next);
                continue;
            }
            let signs = if self.ty(merged).is_vector() {
                self.mask_bits(merged)
            } else {
                self.icmp_imm(IntCond::Slt, merged, 0)
            };
            any = self.or(any, signs);
            merged = next.unwrap_or(merged);
        }
        any
    }
}

macro_rules! binary_ops {
    ($($name:ident $op:ident),*) => {$(
        pub fn $name(&mut self, a: impl Term, b: impl Term) -> Group {
            self.binary(Binary::$op, a, b)
        }
    )*};
}

impl Formula<'_> {
    binary_ops!(add Fadd, sub Fsub, mul Fmul, div Fdiv, and And, or Or, xor Xor);
    binary_ops!(int_add Add, int_sub Sub, int_min Smin, shl Shl, ushr Ushr);
    // Both give their second operand if either is a NaN.
    binary_ops!(min FastMin, max FastMax);

    /// Emits `step` for each chain, given its float type and its number.
    pub fn each(&mut self, mut step: impl FnMut(&mut Emitter, Type, usize) -> Value) -> Group {
        let mut group = [step(self.e, self.types[0], 0); MAX_CHAINS];
        for (chain, value) in group.iter_mut().enumerate().take(self.chains).skip(1) {
            *value = step(self.e, self.types[chain], chain);
        }
        group
    }

    pub fn chains(&self) -> usize {
        self.chains
    }

    pub fn term(&mut self, term: impl Term) -> Group {
        self.each(|e, ty, chain| term.value(e, ty, chain))
    }

    /// `usual`, unless a lane of the integers `margins` is negative: then what `rare` computes, out
    /// of line. That must agree with `usual` in the other lanes.
    pub fn unless_any_negative(
        &mut self,
        margins: Group,
        usual: Group,
        rare: impl FnOnce(&mut Self) -> Group,
    ) -> Group {
        let chains = self.chains;
        let any = self.e.any_negative(&margins[..chains]);
        let (cold, join) = (self.e.cold_block(&[]), self.e.block(&self.types[..chains]));
        self.e.branch(any, cold, &[], join, &usual[..chains]);
        self.e.enter(cold);
        let results = rare(self);
        self.e.jump(join, &results[..chains]);
        self.e.enter(join);
        self.each(|e, _, chain| e.params(join)[chain])
    }

    pub fn is_single(&self) -> bool {
        self.types[0].lane() == Lane::F32
    }

    /// Whether one instruction takes a float apart, or scales it. The results are the same without.
    pub fn has_exponent_ops(&self) -> bool {
        self.e.isa().is_avx512()
    }

    pub fn by_type<T>(&self, single: T, double: T) -> T {
        if self.is_single() { single } else { double }
    }

    pub fn width(&self) -> i64 {
        self.by_type(32, 64)
    }

    pub fn fraction_bits(&self) -> i64 {
        self.by_type(23, 52)
    }

    /// What is added to an exponent in a float's bits.
    pub fn bias(&self) -> i64 {
        self.by_type(127, 1023)
    }

    /// The greatest finite float.
    pub fn greatest(&self) -> f64 {
        self.by_type(f32::MAX.into(), f64::MAX)
    }

    pub fn bits_of_number(&self, number: f64) -> i64 {
        self.by_type((number as f32).to_bits().into(), number.to_bits() as i64)
    }

    /// Around this number, floats are consecutive integers: adding it rounds to an integer and
    /// leaves that in the low bits.
    pub fn rounder(&self) -> f64 {
        (3i64 << (self.fraction_bits() - 1)) as f64
    }

    pub fn unary(&mut self, op: Unary, x: Group) -> Group {
        self.each(|e, _, chain| e.unary(op, x[chain]))
    }

    pub fn abs(&mut self, x: Group) -> Group {
        self.unary(Unary::Fabs, x)
    }

    pub fn binary(&mut self, op: Binary, a: impl Term, b: impl Term) -> Group {
        self.each(|e, ty, chain| {
            let (a, b) = (a.value(e, ty, chain), b.value(e, ty, chain));
            e.binary(op, a, b)
        })
    }

    /// `a * b + c`, fused where that is an instruction.
    pub fn mul_add(&mut self, a: impl Term, b: impl Term, c: impl Term) -> Group {
        self.each(|e, ty, chain| {
            let (a, b, c) = (a.value(e, ty, chain), b.value(e, ty, chain), c.value(e, ty, chain));
            e.mul_add(a, b, c)
        })
    }

    /// `a * b - c`, fused where that is an instruction.
    pub fn mul_sub(&mut self, a: Group, b: Group, c: Group) -> Group {
        let c = self.unary(Unary::Fneg, c);
        self.mul_add(a, b, c)
    }

    /// The coefficients, two or more, start with the constant term.
    pub fn polynomial(&mut self, x: Group, coefficients: &[f64]) -> Group {
        if coefficients.len() < LONG_POLYNOMIAL {
            let (rest, &[next, last]) = coefficients.split_last_chunk().expect("two coefficients");
            let start = self.mul_add(x, last, next);
            return self.horner(start, x, rest);
        }
        // The even and the odd terms are two chains, but for the first few, which decide the error.
        let (first, rest) = coefficients.split_at(2 + coefficients.len() % 2);
        let square = self.mul(x, x);
        let (pairs, &[even, odd]) = rest.split_last_chunk().expect("a long polynomial");
        let (mut even, mut odd) = (self.term(even), self.term(odd));
        for pair in pairs.rchunks(2) {
            odd = self.mul_add(odd, square, pair[1]);
            even = self.mul_add(even, square, pair[0]);
        }
        let sum = self.mul_add(odd, x, even);
        self.horner(sum, x, first)
    }

    fn horner(&mut self, start: Group, x: Group, coefficients: &[f64]) -> Group {
        coefficients.iter().rev().fold(start, |sum, &coefficient| self.mul_add(sum, x, coefficient))
    }

    /// `x + x^3 p(x^2)`, given the square.
    pub fn odd_polynomial(&mut self, x: Group, square: Group, coefficients: &[f64]) -> Group {
        let quotient = self.polynomial(square, coefficients);
        let cube = self.mul(square, x);
        self.mul_add(quotient, cube, x)
    }

    /// Keeps a NaN.
    pub fn clamp(&mut self, x: Group, low: f64, high: f64) -> Group {
        let x = self.max(low, x);
        self.min(high, x)
    }

    pub fn compare(&mut self, a: Group, cond: FloatCond, b: impl Term) -> Group {
        self.each(|e, ty, chain| {
            let b = b.value(e, ty, chain);
            e.fcmp(cond, a[chain], b)
        })
    }

    pub fn int_compare(&mut self, a: Group, cond: IntCond, b: i64) -> Group {
        self.each(|e, _, chain| e.icmp_imm(cond, a[chain], b))
    }

    pub fn select(&mut self, condition: Group, yes: impl Term, no: impl Term) -> Group {
        self.each(|e, ty, chain| {
            let (yes, no) = (yes.value(e, ty, chain), no.value(e, ty, chain));
            e.select(condition[chain], yes, no)
        })
    }

    pub fn bits(&mut self, x: Group) -> Group {
        self.each(|e, _, chain| e.bits_of(x[chain]))
    }

    pub fn float(&mut self, bits: Group) -> Group {
        self.each(|e, ty, chain| e.bitcast(ty, bits[chain]))
    }

    /// The zero with the sign of `x`.
    pub fn sign(&mut self, x: Group) -> Group {
        self.and(x, -0.0)
    }

    /// Sets the sign bit of `magnitude` where `x` has it.
    pub fn with_sign_of(&mut self, magnitude: Group, x: Group) -> Group {
        let sign = self.sign(x);
        self.or(magnitude, sign)
    }

    pub fn copysign(&mut self, magnitude: Group, sign: Group) -> Group {
        let magnitude = self.abs(magnitude);
        self.with_sign_of(magnitude, sign)
    }

    pub fn rsqrt(&mut self, x: Group) -> Group {
        let root = self.unary(Unary::Sqrt, x);
        self.div(1.0, root)
    }

    /// To the nearest integer, ties away from zero.
    pub fn round(&mut self, x: Group) -> Group {
        // A whole half would carry the float just below it up to 1.
        let almost_half =
            if self.is_single() { 0.5f32.next_down().into() } else { 0.5f64.next_down() };
        let sign = self.sign(x);
        let nudge = self.or(sign, almost_half);
        let nudged = self.add(x, nudge);
        self.unary(Unary::Trunc, nudged)
    }
}
