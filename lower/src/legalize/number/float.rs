//! Floating-point arithmetic.

use smallvec::SmallVec;
use veclift_ir::dialect::FloatPredicate;
use veclift_ir::dialect::arith::ArithOp::{self, *};
use veclift_ir::dialect::arith::{Flags, Signature};

use super::Element;
use crate::legalize::emitter::Emitter;

use crate::legalize::vector::Vector;
use crate::lir::{Binary, FloatCond, Op, Unary, Value};

impl Emitter {
    pub(super) fn float_op(&mut self, op: ArithOp, flags: Flags, args: &[&Vector]) -> Vector {
        let element = args[0].element;
        if op == FPowI {
            let wide = if element.is_half() { Element::F32 } else { element };
            let base = self.resize_float(args[0], wide);
            let power = self.math(op, &base, args[1]);
            return self.resize_float(&power, element);
        }
        if element.is_half() {
            return self.half_op(op, flags, args);
        }
        let (a, b) = (args[0], args[args.len().min(2) - 1]);
        match (op, op.signature()) {
            (CmpF(predicate), _) => {
                self.map(Element::BOOL, [a, b], |e, [a, b]| e.compare_floats(predicate, a, b))
            }
            (_, Signature::FloatTest) => self.classify(op, a, element),
            (Fma, _) => self.map(element, [a, b, args[2]], |e, [a, b, c]| e.fma(a, b, c)),
            (ClampF, _) => self.map(element, [a, b, args[2]], |e, [x, low, high]| {
                let x = e.arithmetic(MinimumF, flags, x, high);
                e.arithmetic(MaximumF, flags, x, low)
            }),
            (SinCos, _) => self.math(Sin, a, a),
            (AddF | SubF | MulF | DivF | MinimumF | MaximumF | MinNumF | MaxNumF, _)
            | (NegF | AbsF | Sqrt | Floor | Ceil | Trunc | RoundEven, _) => {
                self.map(element, [a, b], |e, [a, b]| e.arithmetic(op, flags, a, b))
            }
            _ => self.math(op, a, b),
        }
    }

    /// `op` on registers of `f32` or `f64`. One of a single operand ignores `b`.
    pub fn arithmetic(&mut self, op: ArithOp, flags: Flags, a: Value, b: Value) -> Value {
        let fuses = flags.contains(Flags::CONTRACT);
        match op {
            AddF if fuses => self.fadd_fusing(a, b),
            SubF if fuses => self.fsub_fusing(a, b),
            // A product of two broadcasts serves many registers, or can leave the loop.
            MulF if fuses && !(self.is_uniform(a) && self.is_uniform(b)) => {
                self.binary(Binary::FmulFusing, a, b)
            }
            AddF => self.fadd(a, b),
            SubF => self.fsub(a, b),
            MulF => self.fmul(a, b),
            DivF if flags.contains(Flags::ARCP) && self.is_uniform(b) => {
                let ty = self.ty(b);
                let one = self.float(ty, 1.0);
                let reciprocal = self.fdiv(one, b);
                self.fmul(a, reciprocal)
            }
            DivF => self.fdiv(a, b),
            MinimumF | MinNumF | MaximumF | MaxNumF => self.extremum(op, flags, a, b),
            NegF => self.unary(Unary::Fneg, a),
            AbsF => self.unary(Unary::Fabs, a),
            Sqrt => self.unary(Unary::Sqrt, a),
            Floor => self.unary(Unary::Floor, a),
            Ceil => self.unary(Unary::Ceil, a),
            Trunc => self.unary(Unary::Trunc, a),
            RoundEven => self.unary(Unary::Nearest, a),
            _ => unreachable!("{op:?} takes more than one instruction"),
        }
    }

    /// x86-64 has one instruction only for the form that ignores NaNs and the signs of zeros.
    fn extremum(&mut self, op: ArithOp, flags: Flags, a: Value, b: Value) -> Value {
        let (exact, plain) = match op {
            MinimumF => (Binary::Minimum, Binary::FastMin),
            MaximumF => (Binary::Maximum, Binary::FastMax),
            MinNumF => (Binary::MinNum, Binary::FastMin),
            _ => (Binary::MaxNum, Binary::FastMax),
        };
        let keeps_nans = matches!(op, MinimumF | MaximumF);
        if self.isa().aarch64 || keeps_nans && !flags.contains(Flags::NSZ) {
            return self.binary(exact, a, b);
        }
        if flags.contains(Flags::NNAN) {
            // Only the second operand can stay in memory.
            let is_load = matches!(self.function().insts[a].op, Op::Memory { .. });
            return if is_load { self.binary(plain, b, a) } else { self.binary(plain, a, b) };
        }
        let ty = self.ty(a);
        if !keeps_nans || !ty.is_vector() || [a, b].iter().any(|&x| self.as_int(x).is_some()) {
            return self.binary(exact, a, b);
        }
        // The plain form gives `b` for a NaN in either, and a set mask is a NaN.
        let (result, is_nan) = (self.binary(plain, a, b), self.fcmp(FloatCond::Uno, a, a));
        let nan = self.bitcast(ty, is_nan);
        self.or(result, nan)
    }

    fn half_op(&mut self, op: ArithOp, flags: Flags, args: &[&Vector]) -> Vector {
        let (element, x) = (args[0].element, args[0]);
        let magnitude = |e: &mut Emitter, x| e.wrap(x, 15);
        match op {
            NegF => return self.map(element, [x], |e, [x]| e.binary_imm(Binary::Xor, x, 0x8000)),
            AbsF => return self.map(element, [x], |e, [x]| magnitude(e, x)),
            CopySign => {
                return self.map(element, [x, args[1]], |e, [x, sign]| {
                    let (x, sign) = (magnitude(e, x), e.binary_imm(Binary::And, sign, 0x8000));
                    e.or(x, sign)
                });
            }
            _ => {}
        }
        // Rounding a fused sum to `f32` and again to a half could differ from rounding it once.
        // In `f64` the product is exact, and only a `bf16` has the range to lose the addend.
        let wide = if op == Fma { Element::F64 } else { Element::F32 };
        let args: SmallVec<[Vector; 3]> = args.iter().map(|x| self.resize_float(x, wide)).collect();
        if op.signature() == Signature::FloatTest {
            return self.classify(op, &args[0], element);
        }
        if op == Fma && element == Element::Bf16 {
            let sum = self.formula(wide, [&args[0], &args[1], &args[2]], |formula, [a, b, c]| {
                let product = formula.mul(a, b);
                formula.sum_rounded_to_odd(product, c)
            });
            return self.resize_float(&sum, element);
        }
        let result = self.float_op(op, flags, &args.iter().collect::<SmallVec<[_; 3]>>());
        match op {
            CmpF(_) => result,
            AddF | SubF | MulF | DivF if element == Element::Bf16 => {
                self.round_arithmetic_to_bf16(&result)
            }
            _ => self.resize_float(&result, element),
        }
    }

    /// The tests of a number's class, where `x` holds a number of type `original`.
    fn classify(&mut self, op: ArithOp, x: &Vector, original: Element) -> Vector {
        let least_normal = match original {
            Element::F16 => half::f16::MIN_POSITIVE.into(),
            Element::F64 => f64::MIN_POSITIVE,
            _ => f32::MIN_POSITIVE.into(),
        };
        self.formula(Element::BOOL, [x], |formula, [x]| {
            let size = formula.unary(Unary::Fabs, x);
            match op {
                IsNan => formula.compare(x, FloatCond::Uno, x),
                IsInf => formula.compare(size, FloatCond::Oeq, f64::INFINITY),
                IsFinite => formula.compare(size, FloatCond::Olt, f64::INFINITY),
                _ => {
                    let is_finite = formula.compare(size, FloatCond::Olt, f64::INFINITY);
                    let is_large = formula.compare(size, FloatCond::Oge, least_normal);
                    formula.and(is_finite, is_large)
                }
            }
        })
    }

    fn compare_floats(&mut self, predicate: FloatPredicate, a: Value, b: Value) -> Value {
        let cond = match predicate {
            FloatPredicate::False | FloatPredicate::True => {
                let ty = self.ty(a).condition();
                let truth = if ty.is_vector() { -1 } else { 1 };
                return self.int(ty, if predicate == FloatPredicate::True { truth } else { 0 });
            }
            FloatPredicate::Oeq => FloatCond::Oeq,
            FloatPredicate::Ogt => FloatCond::Ogt,
            FloatPredicate::Oge => FloatCond::Oge,
            FloatPredicate::Olt => FloatCond::Olt,
            FloatPredicate::Ole => FloatCond::Ole,
            FloatPredicate::One => FloatCond::One,
            FloatPredicate::Ord => FloatCond::Ord,
            FloatPredicate::Ueq => FloatCond::Ueq,
            FloatPredicate::Ugt => FloatCond::Ugt,
            FloatPredicate::Uge => FloatCond::Uge,
            FloatPredicate::Ult => FloatCond::Ult,
            FloatPredicate::Ule => FloatCond::Ule,
            FloatPredicate::Une => FloatCond::Une,
            FloatPredicate::Uno => FloatCond::Uno,
        };
        self.fcmp(cond, a, b)
    }
}
