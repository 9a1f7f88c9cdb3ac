//! CHLO's special functions, as formulas on the core math ops, so that they fuse and vectorize.

mod fits;

use std::f64::consts::PI;

use ArithOp::*;
use FloatPredicate::{Oeq, Oge, Ogt, Ole, Olt, Ult, Une};
use veclift_ir::dialect::arith::Flags;
use veclift_ir::formula::{self, Real};

use super::arithmetic::Formula::Built;
use super::arithmetic::Function;
use super::convert::at_least_single;
use crate::prelude::*;

macro_rules! functions {
    ($($name:ident = $formula:ident($($argument:literal),*);)*) => {$(
        pub const $name: Function = Function::of_floats(Built(|rw, args| {
            evaluate(rw, args, |x| $formula($(x[$argument]),*))
        }));
    )*};
}

functions! {
    BESSEL_I1E = bessel_i1e(0);
    DIGAMMA = digamma(0);
    ERF_INV = erf_inv(0);
    LGAMMA = lgamma(0);
    POLYGAMMA = polygamma(0, 1);
    ZETA = zeta(0, 1);
}

/// Builds a formula of `args`. Half floats go through it as `f32`.
fn evaluate(
    rw: &mut Rewriter,
    args: &[Value],
    function: for<'a> fn(&[Real<'a>]) -> Real<'a>,
) -> Value {
    let wide: Values = args.iter().map(|&arg| at_least_single(rw, arg)).collect();
    let result = formula::build(rw, &wide, Flags::NONE, |args| smallvec![function(args)])[0];
    rw.cast(TruncF, result, rw.scalar(args[0]))
}

impl fits::Polynomial {
    fn at<'a>(&self, x: Real<'a>) -> Real<'a> {
        x.horner(if x.ty == Scalar::F64 { self.double } else { self.single })
    }
}

/// From here on, log Γ and ψ follow their asymptotic forms.
const LARGE: f64 = 8.0;

/// The positive zero of ψ.
const DIGAMMA_ZERO: [f64; 2] = [1.4616321449683622, 9.549995429965697e-17];

/// B₂ₖ / (2k)! from k = 1, for the Bernoulli numbers B.
const BERNOULLI: [f64; 12] = [
    0.08333333333333333,
    -0.001388888888888889,
    3.306878306878307e-5,
    -8.267195767195768e-7,
    2.08767569878681e-8,
    -5.284190138687493e-10,
    1.3382536530684679e-11,
    -3.3896802963225827e-13,
    8.586062056277845e-15,
    -2.174868698558062e-16,
    5.5090028283602295e-18,
    -1.3954464685812522e-19,
];

/// The first number whose factorial no `f64` holds.
const OVERFLOWING_FACTORIAL: f64 = 171.0;

fn erf_inv(x: Real) -> Real {
    let w = -((1.0 - x) * (1.0 + x)).log();
    let ratio = fits::ERF_INV.at(w - 2.0).unless_rarely(w.is(Ogt, 6.0), || {
        let tail = fits::ERF_INV_TAIL.at(w.sqrt() - 4.0);
        tail.unless(w.is(Oeq, f64::INFINITY), w)
    });
    x * ratio
}

fn bessel_i1e(x: Real) -> Real {
    let size = x.abs();
    let finite = size.binary(MinimumF, f32::MAX as f64);
    let share = finite / (finite + 4.0);
    let near = fits::BESSEL_I1E.at(share - 0.5);
    let far = || fits::BESSEL_I1E_TAIL.at(share - 1.0);
    let factor = near.unless_rarely(size.is(Ogt, 12.0), far);
    (share * factor / (size + 4.0).sqrt()).copysign(x)
}

fn lgamma(x: Real) -> Real {
    let is_negative = x.is(Olt, 0.0);
    let positive = lgamma_of_positive(x.unless(is_negative, 1.0 - x));
    positive.unless_rarely(is_negative, || {
        // Γ(x) Γ(1 - x) = π / sin πx
        let sine = (PI * off_whole(x)).sin().abs();
        let reflected = PI.ln() - sine.log() - positive;
        reflected.unless(is_whole(x), f64::INFINITY)
    })
}

fn lgamma_of_positive(x: Real) -> Real {
    let (is_small, is_large) = (x.is(Olt, 1.0), x.is(Oge, LARGE));
    let log = x.log();
    // Γ(x) = Γ(x + 1) / x. The factors with the zeros at 1 and 2 come from `x`, which is exact.
    let shifted = x.unless(is_small, x + 1.0);
    let zeros = (x - 1.0) * (x - 2.0).unless(is_small, x);
    let reciprocal = 1.0 / (shifted + 3.0).unless(is_large, x);
    let fit = fits::LGAMMA.at((shifted - 3.0) * reciprocal);
    let near = zeros * reciprocal * fit + x.constant(0.0).unless(is_small, -log);
    let correction = reciprocal * fits::STIRLING.at(reciprocal * reciprocal);
    let far = (x - 0.5) * (log - 1.0) + (correction + ((2.0 * PI).ln() - 1.0) / 2.0);
    near.unless(is_large, far)
}

/// NaN at the poles, where the limits from both sides differ.
fn digamma(x: Real) -> Real {
    let is_reflected = x.is(Ole, 0.0);
    let positive = digamma_of_positive(x.unless(is_reflected, 1.0 - x));
    positive.unless_rarely(is_reflected, || {
        let reflected = positive - PI / (PI * off_whole(x)).tan();
        reflected.unless(is_whole(x), f64::NAN)
    })
}

fn digamma_of_positive(x: Real) -> Real {
    let is_small = x.is(Olt, 1.0);
    let reciprocal = 1.0 / x;
    // ψ(x) = ψ(x + 1) - 1 / x
    let shifted = x.unless(is_small, x + 1.0);
    let [zero, rest] = DIGAMMA_ZERO;
    let rounded = if x.ty == Scalar::F64 { zero } else { f64::from(zero as f32) };
    let from_zero = shifted - rounded - (zero - rounded + rest);
    let scale = 1.0 / (shifted + 3.0);
    let near = from_zero * scale * fits::DIGAMMA.at((shifted - 3.0) * scale);
    let correction = reciprocal * fits::DIGAMMA_TAIL.at(reciprocal * reciprocal);
    let far = x.log() - reciprocal * (correction + 0.5);
    near.unless(is_small, near - reciprocal).unless(x.is(Oge, LARGE), far)
}

/// The `n`th derivative of ψ, which is (-1)ⁿ⁺¹ n! ζ(n + 1, x).
fn polygamma<'a>(n: Real<'a>, x: Real<'a>) -> Real<'a> {
    let count = n.binary(MaxNumF, 0.0).binary(MinNumF, OVERFLOWING_FACTORIAL);
    let factor = n.constant(-1.0).repeat(count, |product, k| product * (-1.0 - k));
    let derivative = (factor * zeta(n + 1.0, x)).unless_rarely(n.is(Oeq, 0.0), || digamma(x));
    derivative.unless(n.is(Une, n.unary(Floor)), f64::NAN)
}

/// Hurwitz's ζ: the sum of (q + k)⁻ˢ over all k from 0.
fn zeta<'a>(s: Real<'a>, q: Real<'a>) -> Real<'a> {
    let is_reflected = q.is(Ole, 0.0);
    let whole = q.unary(Floor);
    let positive = zeta_of_positive(s, q.unless(is_reflected, q - whole));
    let sum = positive.unless_rarely(is_reflected, || {
        // The terms with a negative base are those from 1 - frac(q) up to -q, but for their sign.
        let negative = zeta_of_positive(s, whole + 1.0 - q) - zeta_of_positive(s, 1.0 - q);
        let is_even = is_whole(s * 0.5);
        let pole = s.constant(f64::NAN).unless(is_even, f64::INFINITY);
        let sum = (positive + (-negative).unless(is_even, negative)).unless(is_whole(q), pole);
        sum.unless(s.is(Une, s.unary(Floor)), f64::NAN)
    });
    sum.unless(s.is(Oeq, 1.0), f64::INFINITY).unless(s.is(Ult, 1.0), f64::NAN)
}

/// The first terms, and the formula of Euler and Maclaurin for the others.
fn zeta_of_positive<'a>(s: Real<'a>, q: Real<'a>) -> Real<'a> {
    let (terms, corrections) = if s.ty == Scalar::F64 { (9.0, BERNOULLI.len()) } else { (4.0, 6) };
    let start = q + terms;
    let reciprocal = 1.0 / start;
    let square = reciprocal * reciprocal;
    let mut series = s.constant(BERNOULLI[corrections - 1]);
    for k in (1..corrections).rev() {
        let order = 2.0 * k as f64;
        series = series * ((s + (order - 1.0)) * (s + order) * square) + BERNOULLI[k - 1];
    }
    let power = start.binary(PowF, 1.0 - s);
    let tail = power * (1.0 / (s - 1.0) + reciprocal * (s * reciprocal * series + 0.5));
    // The series overflows only where its factor has vanished.
    let tail = tail.unless(power.is(Oeq, 0.0), 0.0);
    tail.repeat(s.constant(terms), |sum, k| sum + (q + (terms - 1.0 - k)).binary(PowF, -s))
}

/// The exact distance from the nearest whole number.
fn off_whole(x: Real) -> Real {
    x - x.unary(RoundEven)
}

fn is_whole(x: Real) -> Real {
    x.is(Oeq, x.unary(Floor))
}
