//! The operators and math functions of [`Expr`], as tables.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Rem, Shl, Shr, Sub};

use veclift_ir::dialect::FloatPredicate::{Oeq, Oge, Ogt, Ole, Olt, Une};
use veclift_ir::dialect::IntPredicate::{Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
use veclift_ir::dialect::arith::ArithOp;

use super::expr::IntoTerm;
use super::{Expr, IntoExpr};

macro_rules! op {
    (_) => {
        None
    };
    ($op:ident) => {
        Some(ArithOp::$op)
    };
}

macro_rules! operators {
    ($($trait:ident $method:ident: [$($op:tt)*];)*) => {$(
        impl<'b, T: IntoExpr<'b>> $trait<T> for Expr<'b> {
            type Output = Self;

            #[track_caller]
            fn $method(self, other: T) -> Self {
                self.apply(stringify!($method), [$(op!($op)),*], [other.term()])
            }
        }

        // One type of each kind, so that Rust knows the result of `2.0 * x` at once.
        operators!(@left f64, $trait $method);
        operators!(@left i64, $trait $method);
    )*};
    (@left $number:ty, $trait:ident $method:ident) => {
        impl<'b> $trait<Expr<'b>> for $number {
            type Output = Expr<'b>;

            #[track_caller]
            fn $method(self, other: Expr<'b>) -> Expr<'b> {
                other.constant(self).$method(other)
            }
        }
    };
}

// The columns are for floats, signed integers, unsigned integers and `bool`.
operators! {
    Add add: [AddF AddI AddI _];
    Sub sub: [SubF SubI SubI _];
    Mul mul: [MulF MulI MulI _];
    Div div: [DivF DivSI DivUI _];
    Rem rem: [RemF RemSI RemUI _];
    BitAnd bitand: [_ AndI AndI AndI];
    BitOr bitor: [_ OrI OrI OrI];
    BitXor bitxor: [_ XorI XorI XorI];
    Shl shl: [_ ShLI ShLI _];
    Shr shr: [_ ShRSI ShRUI _];
}

impl Neg for Expr<'_> {
    type Output = Self;

    #[track_caller]
    fn neg(self) -> Self {
        if self.element.is_signed() {
            0 - self
        } else {
            self.apply("neg", [op!(NegF), None, None, None], [])
        }
    }
}

impl Not for Expr<'_> {
    type Output = Self;

    #[track_caller]
    fn not(self) -> Self {
        let bits = super::scalar_type(self.element).bits();
        let ones = if self.element.is_signed() {
            self.constant(-1)
        } else {
            self.constant(u64::MAX >> (64 - bits))
        };
        self.apply("not", [None, op!(XorI), op!(XorI), op!(XorI)], [ones.term()])
    }
}

macro_rules! methods {
    ($($name:ident($($other:ident),*): [$($op:tt)*] $doc:literal;)*) => {
        impl<'b> Expr<'b> {$(
            #[doc = $doc]
            #[track_caller]
            pub fn $name(self, $($other: impl IntoExpr<'b>),*) -> Self {
                self.apply(stringify!($name), [$(op!($op)),*], [$($other.term()),*])
            }
        )*}
    };
}

methods! {
    max(other): [MaximumF MaxSI MaxUI OrI] "The larger of two, or NaN if either is.";
    min(other): [MinimumF MinSI MinUI AndI] "The smaller of two, or NaN if either is.";
    abs(): [AbsF AbsI _ _] "The absolute value.";
    copysign(sign): [CopySign _ _ _] "This magnitude with another's sign.";
    mul_add(factor, addend): [Fma _ _ _] "`self * factor + addend`, rounded once.";
    powf(exponent): [PowF _ _ _] "This to a power.";
    sqrt(): [Sqrt _ _ _] "The square root.";
    rsqrt(): [Rsqrt _ _ _] "One over the square root.";
    cbrt(): [Cbrt _ _ _] "The cube root.";
    exp(): [Exp _ _ _] "e to this power.";
    exp2(): [Exp2 _ _ _] "2 to this power.";
    exp_m1(): [ExpM1 _ _ _] "`exp(self) - 1`, accurate near zero.";
    ln(): [Log _ _ _] "The natural logarithm.";
    ln_1p(): [Log1p _ _ _] "`ln(1 + self)`, accurate near zero.";
    log2(): [Log2 _ _ _] "The logarithm to base 2.";
    log10(): [Log10 _ _ _] "The logarithm to base 10.";
    sin(): [Sin _ _ _] "The sine.";
    cos(): [Cos _ _ _] "The cosine.";
    tan(): [Tan _ _ _] "The tangent.";
    asin(): [Asin _ _ _] "The arcsine.";
    acos(): [Acos _ _ _] "The arccosine.";
    atan(): [Atan _ _ _] "The arctangent.";
    atan2(x): [Atan2 _ _ _] "The angle of the point (`x`, `self`).";
    sinh(): [Sinh _ _ _] "The hyperbolic sine.";
    cosh(): [Cosh _ _ _] "The hyperbolic cosine.";
    tanh(): [Tanh _ _ _] "The hyperbolic tangent.";
    erf(): [Erf _ _ _] "The error function.";
    floor(): [Floor _ _ _] "Rounded down.";
    ceil(): [Ceil _ _ _] "Rounded up.";
    trunc(): [Trunc _ _ _] "Rounded towards zero.";
    round(): [Round _ _ _] "Rounded to the nearest, a half away from zero.";
    round_ties_even(): [RoundEven _ _ _] "Rounded to the nearest, a half to the even one.";
    is_nan(): [IsNan _ _ _] "Whether this is NaN.";
    is_infinite(): [IsInf _ _ _] "Whether this is an infinity.";
    is_finite(): [IsFinite _ _ _] "Whether this is neither an infinity nor NaN.";
}

macro_rules! comparisons {
    ($($name:ident $symbol:literal: $float:ident $signed:ident $unsigned:ident;)*) => {
        impl<'b> Expr<'b> {$(
            #[doc = concat!("`self ", $symbol, " other`, as a `bool` element.")]
            #[track_caller]
            pub fn $name(self, other: impl IntoExpr<'b>) -> Self {
                self.compare($float, [$signed, $unsigned], other.term())
            }
        )*}
    };
}

comparisons! {
    eq "==": Oeq Eq Eq;
    ne "!=": Une Ne Ne;
    lt "<": Olt Slt Ult;
    le "<=": Ole Sle Ule;
    gt ">": Ogt Sgt Ugt;
    ge ">=": Oge Sge Uge;
}

impl<'b> Expr<'b> {
    /// Limited to a range.
    #[track_caller]
    pub fn clamp(self, low: impl IntoExpr<'b>, high: impl IntoExpr<'b>) -> Self {
        self.max(low).min(high)
    }

    /// This to a whole power, by repeated squaring. A negative one needs a float.
    #[track_caller]
    pub fn powi(self, exponent: i32) -> Self {
        match exponent {
            0 => self.constant(1),
            1 => self,
            ..0 if !self.element.is_float() => {
                self.refuse(format!("{} has no negative powers", self.element))
            }
            -1 => 1 / self,
            _ if exponent % 2 == 0 => (self * self).powi(exponent / 2),
            ..0 => self.powi(exponent + 1) / self,
            _ => self.powi(exponent - 1) * self,
        }
    }
}
