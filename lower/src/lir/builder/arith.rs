//! Lane-wise arithmetic, comparisons and selection.

use veclift_ir::dialect::DotKind;

use super::Builder;
use crate::lir::{Binary, Convert, FloatCond, IntCond, Lane, Op, Type, Unary, Value};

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
        self.fold_unary(op, a)
            .or_else(|| self.expand_unary(op, a))
            .unwrap_or_else(|| self.pure(Op::Unary(op), self.ty(a), &[a]))
    }

    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        debug_assert_eq!(self.ty(a), self.ty(b), "the operands of {op:?} differ in type");
        let swap = op.is_commutative() && self.func.insts[a].op.is_constant();
        let (a, b) = if swap { (b, a) } else { (a, b) };
        self.fold_binary(op, a, b)
            .or_else(|| self.expand_binary(op, a, b))
            .unwrap_or_else(|| self.pure(Op::Binary(op), self.ty(a), &[a, b]))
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
        let ty = self.ty(a);
        debug_assert!(ty == self.ty(b) && ty == self.ty(c));
        if ty.is_vector() && !self.isa.fma {
            return self.scalarize(ty, [a, b, c], |this, [a, b, c]| this.fma(a, b, c));
        }
        let [(a, minus_a), (b, minus_b), (c, negate_addend)] =
            [a, b, c].map(|value| match self.parts(value) {
                (Op::Unary(Unary::Fneg), inner, _) => (inner, true),
                _ => (value, false),
            });
        self.pure(Op::Fma { negate_product: minus_a != minus_b, negate_addend }, ty, &[a, b, c])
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
        match (self.fusing_factors(a), self.fusing_factors(b)) {
            (_, Some((x, y))) => self.fma(x, y, a),
            (Some((x, y)), _) => self.fma(x, y, b),
            _ => self.fadd(a, b),
        }
    }

    /// `a - b`, fused with an operand that is a `Binary::FmulFusing`.
    pub fn fsub_fusing(&mut self, a: Value, b: Value) -> Value {
        match (self.fusing_factors(a), self.fusing_factors(b)) {
            (_, Some((x, y))) => {
                let minus_x = self.unary(Unary::Fneg, x);
                self.fma(minus_x, y, a)
            }
            (Some((x, y)), _) => {
                let minus_b = self.unary(Unary::Fneg, b);
                self.fma(x, y, minus_b)
            }
            _ => self.fsub(a, b),
        }
    }

    fn fusing_factors(&self, product: Value) -> Option<(Value, Value)> {
        let (op, x, y) = self.parts(product);
        // A product from before a loop is better left there.
        let is_near = product.as_u32() as usize >= self.block_start;
        (self.isa.fma && is_near && op == Op::Binary(Binary::FmulFusing)).then_some((x, y))
    }

    /// See [`Op::Dot`].
    pub fn dot(&mut self, kind: DotKind, a: Value, b: Value, sums: Value) -> Value {
        let ty = self.ty(sums);
        debug_assert!(ty.is_vector() && ty.lane() == Lane::I32);
        debug_assert!(self.ty(a) == ty && self.ty(b) == ty);
        let (has_own, other, has_other) = match kind {
            DotKind::Pairs => return self.pure(Op::Dot(kind), ty, &[a, b, sums]),
            DotKind::SignedQuads => {
                (self.isa.dot_signed_quads, DotKind::MixedQuads, self.isa.dot_mixed_quads)
            }
            DotKind::MixedQuads => {
                (self.isa.dot_mixed_quads, DotKind::SignedQuads, self.isa.dot_signed_quads)
            }
        };
        if has_own {
            return self.pure(Op::Dot(kind), ty, &[a, b, sums]);
        }
        if has_other {
            // With its top bit flipped and read with the other sign, a byte is off by that bit.
            let top_bits = self.constant(ty, 0x8080_8080);
            let flipped = self.binary(Binary::Xor, a, top_bits);
            let sums = self.dot(other, flipped, b, sums);
            let zero = self.int(ty, 0);
            let excess = self.dot(other, top_bits, b, zero);
            return self.sub(sums, excess);
        }
        let a = self.bytes_as_pairs(a, kind == DotKind::SignedQuads);
        let b = self.bytes_as_pairs(b, true);
        let sums = self.dot(DotKind::Pairs, a[0], b[0], sums);
        self.dot(DotKind::Pairs, a[1], b[1], sums)
    }

    /// The even and the odd bytes of each word, extended to 16 bits.
    fn bytes_as_pairs(&mut self, words: Value, is_signed: bool) -> [Value; 2] {
        let ty = self.ty(words);
        let odd_on_top = self.bitcast(ty.with_lane(Lane::I16), words);
        let even_on_top = self.binary_imm(Binary::Shl, odd_on_top, 8);
        [even_on_top, odd_on_top].map(|pairs| {
            let shift = if is_signed { Binary::Sshr } else { Binary::Ushr };
            let extended = self.binary_imm(shift, pairs, 8);
            self.bitcast(ty, extended)
        })
    }

    /// A flag for scalars, a mask for vectors.
    pub fn icmp(&mut self, cond: IntCond, a: Value, b: Value) -> Value {
        debug_assert_eq!(self.ty(a), self.ty(b), "the operands of a comparison differ in type");
        let swap = !self.ty(a).is_vector() && self.func.constant(a).is_some();
        let (cond, a, b) = if swap { (cond.swapped(), b, a) } else { (cond, a, b) };
        self.fold_icmp(cond, a, b)
            .or_else(|| self.expand_icmp(cond, a, b))
            .unwrap_or_else(|| self.pure(Op::Icmp(cond), self.ty(a).condition(), &[a, b]))
    }

    /// [`Builder::icmp`] with the bits of `b` in every lane.
    pub fn icmp_imm(&mut self, cond: IntCond, a: Value, b: i64) -> Value {
        let b = self.int(self.ty(a), b);
        self.icmp(cond, a, b)
    }

    /// A flag for scalars, a mask for vectors.
    pub fn fcmp(&mut self, cond: FloatCond, a: Value, b: Value) -> Value {
        debug_assert_eq!(self.ty(a), self.ty(b), "the operands of a comparison differ in type");
        self.expand_fcmp(cond, a, b)
            .unwrap_or_else(|| self.pure(Op::Fcmp(cond), self.ty(a).condition(), &[a, b]))
    }

    /// `condition` is a flag, for operands of any type, or a mask with their lane width and count.
    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        let (ty, by_lane) = (self.ty(yes), self.ty(condition).is_vector());
        debug_assert_eq!(ty, self.ty(no), "the arms of a selection differ in type");
        debug_assert_eq!(self.ty(condition), if by_lane { ty.as_int() } else { Type::I32 });
        if let Some(folded) = self.fold_select(condition, yes, no) {
            return folded;
        }
        if ty.is_vector() && !by_lane {
            let mask = self.flag_to_mask(ty.as_int(), condition);
            return self.select(mask, yes, no);
        }
        self.pure(Op::Select, ty, &[condition, yes, no])
    }

    fn flag_to_mask(&mut self, ty: Type, flag: Value) -> Value {
        let flag = self.convert(Convert::Zext, Type::scalar(ty.lane()), flag);
        let ones = self.negate(flag);
        self.splat(ty, ones)
    }

    pub fn negate(&mut self, a: Value) -> Value {
        let zero = self.int(self.ty(a), 0);
        self.sub(zero, a)
    }
}
