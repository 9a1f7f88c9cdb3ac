//! The meaning of each op on complex numbers, as real arithmetic without branches.
//!
//! Branch cuts, signed zeros and infinities follow Annex G of C99. Products and quotients follow
//! NumPy, which does not recover an infinity from NaNs. The square root, the hyperbolic tangent and
//! the inverse functions use the identities of Kahan's "Branch Cuts for Complex Elementary
//! Functions".

use std::f64::consts::{FRAC_PI_2, LN_2};
use std::ops;

use smallvec::{SmallVec, smallvec};

use super::ComplexOp;
use crate::dialect::arith::{ArithOp, Flags};
use crate::formula::{self, Real};
use crate::{Number, Rewriter, Scalar, Value, Values};

const INFINITY: f64 = f64::INFINITY;

impl ComplexOp {
    /// The result's parts, from those of each operand in turn. `result` is their type.
    pub fn evaluate(self, parts: &[Number], result: Scalar) -> SmallVec<[Number; 2]> {
        formula::evaluate(parts, |parts| apply(self, parts, result))
    }

    /// Like [`Self::evaluate`], with ops at the cursor.
    pub fn expand(
        self,
        rw: &mut Rewriter,
        parts: &[Value],
        result: Scalar,
        flags: Flags,
    ) -> Values {
        // Any other formula counts on its infinities, zeros and roundings.
        let is_plain = matches!(self, Self::Add | Self::Sub | Self::Mul);
        let flags = if is_plain { flags & Flags::FAST } else { Flags::NONE };
        formula::build(rw, parts, flags, |parts| apply(self, parts, result))
    }
}

/// The result's parts, which are of type `result`, from those of each operand in turn.
fn apply<'a>(op: ComplexOp, parts: &[Real<'a>], result: Scalar) -> SmallVec<[Real<'a>; 2]> {
    use ComplexOp::*;
    if let &[word] = parts {
        let z = from_word(word);
        return smallvec![z.re, z.im];
    }
    let z = pair(parts[0], parts[1]);
    let w = || pair(parts[2], parts[3]);
    let value = match op {
        Re => return smallvec![z.re],
        Im => return smallvec![z.im],
        Abs => return smallvec![z.abs()],
        Angle => return smallvec![z.im.atan2(z.re)],
        Eq => return smallvec![z.re.equals(w().re) & z.im.equals(w().im)],
        Neq => return smallvec![z.re.differs(w().re) | z.im.differs(w().im)],
        Bitcast => return smallvec![z.to_word().cast(ArithOp::Bitcast, result)],
        Create => z,
        Add => z + w(),
        Sub => pair(z.re - w().re, z.im - w().im),
        Mul => z * w(),
        Div => z / w(),
        Pow => z.widened().pow(w().widened()).narrowed(result),
        PowI => {
            let power = parts[2].cast(ArithOp::SIToFP, Scalar::F64);
            z.widened().pow(pair(power, power.constant(0.0))).narrowed(result)
        }
        Atan2 => ((w() + z.times_i()) / (z * z + w() * w()).sqrt()).log().over_i(),
        Neg => pair(-z.re, -z.im),
        Conj => pair(z.re, -z.im),
        Sign => z.sign(),
        Exp => z.exp(),
        ExpM1 => z.expm1(),
        Log => z.log(),
        Log1p => z.log1p(),
        Sqrt => z.sqrt(),
        Rsqrt => z.rsqrt(),
        Sinh => z.sinh(),
        Cosh => z.cosh(),
        Tanh => z.tanh(),
        Sin => z.times_i().sinh().over_i(),
        Cos => z.times_i().cosh(),
        Tan => z.times_i().tanh().over_i(),
        Asin => z.asin(),
        Acos => z.acos(),
        Atan => z.times_i().atanh().over_i(),
        Asinh => z.over_i().asin().times_i(),
        Acosh => z.acosh(),
        Atanh => z.atanh(),
    };
    smallvec![value.re, value.im]
}

#[derive(Clone, Copy)]
struct Pair<'a> {
    re: Real<'a>,
    im: Real<'a>,
}

fn pair<'a>(re: Real<'a>, im: Real<'a>) -> Pair<'a> {
    Pair { re, im }
}

/// The power of two at which numbers like `x` overflow.
fn max_exponent(x: Real) -> i32 {
    if x.ty == Scalar::F32 { f32::MAX_EXP } else { f64::MAX_EXP }
}

/// A little less than the argument at which the exponential of a number like `x` overflows.
fn exp_limit(x: Real) -> f64 {
    f64::from(max_exponent(x) - 1) * LN_2
}

fn is_infinite(x: Real) -> Real {
    x.abs().equals(INFINITY)
}

fn with_sign_of(magnitude: f64, sign: Real) -> Real {
    sign.constant(magnitude).copysign(sign)
}

/// A product in which a zero outweighs an infinity or a NaN.
fn absorbing<'a>(x: Real<'a>, y: Real<'a>) -> Real<'a> {
    x.unless(y.equals(0.0), with_sign_of(0.0, x)) * y.unless(x.equals(0.0), with_sign_of(0.0, y))
}

/// A number times a power of four, so that the squares of its parts stay in range.
struct Scaled<'a> {
    z: Pair<'a>,
    /// The square of the magnitude of `z`.
    norm: Real<'a>,
    is_large: Real<'a>,
    is_small: Real<'a>,
}

impl<'a> Scaled<'a> {
    fn new(z: Pair<'a>) -> Self {
        let size = z.re.abs() + z.im.abs();
        let bound = 2f64.powi(max_exponent(size) * 3 / 8);
        let (is_large, is_small) = (size.above(bound), size.below(bound.recip()));
        let unscaled = Self { z, norm: size, is_large, is_small };
        let factor = unscaled.of_factor(|factor| factor);
        let (re, im) = (z.re * factor, z.im * factor);
        let norm = (re * re + im * im).unless(z.is_infinite(), INFINITY);
        Self { z: pair(re, im), norm, ..unscaled }
    }

    /// A function of the factor by which the number was scaled.
    fn of_factor(&self, function: fn(f64) -> f64) -> Real<'a> {
        let factor = 2f64.powi(max_exponent(self.norm) * 3 / 4);
        let ordinary = self.norm.constant(function(1.0));
        ordinary
            .unless(self.is_large, function(factor.recip()))
            .unless(self.is_small, function(factor))
    }
}

impl ops::Add for Pair<'_> {
    type Output = Self;
    fn add(self, w: Self) -> Self {
        pair(self.re + w.re, self.im + w.im)
    }
}

impl ops::Mul for Pair<'_> {
    type Output = Self;
    fn mul(self, w: Self) -> Self {
        pair(self.re * w.re - self.im * w.im, self.re * w.im + self.im * w.re)
    }
}

/// Smith's quotient, which divides through by the divisor's greater part.
impl ops::Div for Pair<'_> {
    type Output = Self;
    fn div(self, w: Self) -> Self {
        // Halving both sides keeps the sums below from overflowing.
        let size = self.re.abs() + self.im.abs() + w.re.abs() + w.im.abs();
        let factor = size.constant(1.0).unless(size.equals(INFINITY), 0.5);
        let (z, w) = (self.times(factor), w.times(factor));
        let is_steep = w.re.abs().below(w.im.abs());
        let (z, w) = (z.unless(is_steep, z.over_i()), w.unless(is_steep, w.over_i()));
        // The ratio of two zeros or of two infinities must not be a NaN.
        let is_diagonal = w.re.abs().equals(w.im.abs());
        let ratio = (w.im / w.re)
            .unless(is_diagonal, with_sign_of(1.0, w.re * w.im))
            .unless(w.re.equals(0.0), w.im);
        let divisor = w.re + w.im * ratio;
        pair((z.re + z.im * ratio) / divisor, (z.im - z.re * ratio) / divisor)
    }
}

impl<'a> Pair<'a> {
    fn unless(self, condition: Real<'a>, other: Self) -> Self {
        pair(self.re.unless(condition, other.re), self.im.unless(condition, other.im))
    }

    fn times(self, factor: Real<'a>) -> Self {
        pair(self.re * factor, self.im * factor)
    }

    fn times_i(self) -> Self {
        pair(-self.im, self.re)
    }

    fn over_i(self) -> Self {
        pair(self.im, -self.re)
    }

    fn is_infinite(self) -> Real<'a> {
        is_infinite(self.re) | is_infinite(self.im)
    }

    fn widened(self) -> Self {
        pair(self.re.cast(ArithOp::ExtF, Scalar::F64), self.im.cast(ArithOp::ExtF, Scalar::F64))
    }

    fn narrowed(self, part: Scalar) -> Self {
        pair(self.re.cast(ArithOp::TruncF, part), self.im.cast(ArithOp::TruncF, part))
    }

    fn to_word(self) -> Real<'a> {
        let bits = |x: Real<'a>| x.cast(ArithOp::Bitcast, Scalar::I32);
        let [low, high] = [self.re, self.im].map(|x| bits(x).cast(ArithOp::ExtUI, Scalar::I64));
        low | high.binary(ArithOp::ShLI, 32.0)
    }

    fn abs(self) -> Real<'a> {
        let scaled = Scaled::new(self);
        scaled.norm.sqrt() * scaled.of_factor(f64::recip)
    }

    fn sign(self) -> Self {
        let Scaled { z, norm, .. } = Scaled::new(self);
        let length = norm.sqrt().unless(norm.equals(0.0), 1.0);
        // An infinite part points along its axis, unless the other is infinite too.
        let part = |x: Real<'a>, other: Real<'a>| {
            let is_alone = is_infinite(x) & other.abs().below(INFINITY);
            (x / length).unless(is_alone, with_sign_of(1.0, x))
        };
        pair(part(z.re, z.im), part(z.im, z.re))
    }

    fn sqrt(self) -> Self {
        self.sqrt_of(&Scaled::new(self))
    }

    fn sqrt_of(self, scaled: &Scaled<'a>) -> Self {
        let mean = (scaled.z.re.abs() + scaled.norm.sqrt()) * 0.5;
        let greater = mean.sqrt() * scaled.of_factor(|factor| factor.sqrt().recip());
        let lesser = (self.im.abs() / (greater + greater)).unless(greater.equals(0.0), 0.0);
        let root = pair(greater, lesser).unless(self.re.below(0.0), pair(lesser, greater));
        let infinity = self.re.constant(INFINITY);
        let root = root.unless(is_infinite(self.im), pair(infinity, infinity));
        pair(root.re, root.im.copysign(self.im))
    }

    fn rsqrt(self) -> Self {
        let scaled = Scaled::new(self);
        let (root, length) = (self.sqrt_of(&scaled), scaled.norm.sqrt());
        let z = pair(root.re / length, -root.im / length).times(scaled.of_factor(|factor| factor));
        let zero = pair(length.constant(0.0), with_sign_of(0.0, -self.im));
        pair(z.re.unless(length.equals(0.0), INFINITY), z.im).unless(is_infinite(length), zero)
    }

    /// The cosine and the sine of the imaginary part. Beside an infinite real part, the magnitude of
    /// a result is known even if its direction is not.
    fn direction(self) -> Self {
        let is_lost = is_infinite(self.re) & self.im.abs().not_below(INFINITY);
        pair(self.im.cos().unless(is_lost, 1.0), self.im.sin())
    }

    fn exp(self) -> Self {
        // Past the limit a part may still be finite, so the magnitude is applied in two halves.
        let is_large = self.re.above(exp_limit(self.re));
        let first = self.re.unless(is_large, self.re * 0.5).exp();
        let second = first.constant(1.0).unless(is_large, first);
        let z = self.direction().times(first).times(second);
        let is_real = self.im.equals(0.0) | self.re.equals(-INFINITY) & z.im.differs(z.im);
        pair(z.re, z.im.unless(is_real, with_sign_of(0.0, self.im)))
    }

    fn expm1(self) -> Self {
        let exp = self.exp();
        let half_sine = (self.im * 0.5).sin();
        let near = self.re.expm1() * self.im.cos() - half_sine * half_sine * 2.0;
        pair((exp.re - 1.0).unless(self.re.abs().below(1.0), near), exp.im)
    }

    fn log(self) -> Self {
        let (x, y) = (self.re.abs(), self.im.abs());
        let Pair { re: greater, im: lesser } = pair(x, y).unless(x.below(y), pair(y, x));
        self.log_with((greater - 1.0) * (greater + 1.0) + lesser * lesser)
    }

    fn log1p(self) -> Self {
        pair(self.re + 1.0, self.im).log_with(self.re * (self.re + 2.0) + self.im * self.im)
    }

    /// `excess` is the squared magnitude less 1, which keeps the digits near the unit circle.
    fn log_with(self, excess: Real<'a>) -> Self {
        let scaled = Scaled::new(self);
        let far = scaled.norm.log() * 0.5 - scaled.of_factor(f64::ln);
        pair(far.unless(excess.abs().below(0.5), excess.log1p() * 0.5), self.im.atan2(self.re))
    }

    fn pow(self, w: Self) -> Self {
        let log = self.log();
        let re = absorbing(w.re, log.re) - absorbing(w.im, log.im);
        let im = absorbing(w.re, log.im) + absorbing(w.im, log.re);
        pair(re, im).exp()
    }

    /// The hyperbolic cosine and sine of the real part, without a factor that would make them
    /// overflow, and that factor.
    fn hyperbolic(self) -> [Real<'a>; 3] {
        let is_large = self.re.abs().above(exp_limit(self.re));
        let x = self.re.unless(is_large, self.re * 0.5);
        let cosh = x.cosh();
        [cosh, x.sinh(), cosh.constant(1.0).unless(is_large, cosh * 2.0)]
    }

    fn sinh(self) -> Self {
        let ([cosh, sinh, factor], turn) = (self.hyperbolic(), self.direction());
        pair(
            absorbing(absorbing(sinh, turn.re), factor),
            absorbing(absorbing(cosh, turn.im), factor),
        )
    }

    fn cosh(self) -> Self {
        let ([cosh, sinh, factor], turn) = (self.hyperbolic(), self.direction());
        pair(cosh * turn.re * factor, absorbing(absorbing(sinh, turn.im), factor))
    }

    fn tanh(self) -> Self {
        let (tan, sinh) = (self.im.tan(), self.re.sinh());
        let secant_squared = tan * tan + 1.0;
        let divisor = secant_squared * sinh * sinh + 1.0;
        let cosh = (sinh * sinh + 1.0).sqrt();
        let near = pair(secant_squared * cosh * sinh / divisor, tan / divisor);
        // From here on the real tangent rounds to 1.
        let limit = if self.re.ty == Scalar::F32 { 10.0 } else { 20.0 };
        let is_far = self.re.abs().above(limit) & (tan.equals(tan) | is_infinite(self.re));
        let rest = absorbing(tan * 4.0 / secant_squared, (self.re.abs() * -2.0).exp());
        let z = near.unless(is_far, pair(with_sign_of(1.0, self.re), rest));
        pair(z.re.unless(self.re.equals(0.0), self.re), z.im.unless(self.im.equals(0.0), self.im))
    }

    /// The roots of `1 - z` and of `1 + z`.
    fn roots_around_one(self) -> [Self; 2] {
        [pair(-self.re + 1.0, -self.im).sqrt(), pair(self.re + 1.0, self.im).sqrt()]
    }

    fn asin(self) -> Self {
        let [s, t] = self.roots_around_one();
        let cosine = absorbing(s.re, t.re) - absorbing(s.im, t.im);
        pair(self.re.atan2(cosine), (absorbing(s.re, t.im) - absorbing(s.im, t.re)).asinh())
    }

    fn acos(self) -> Self {
        let [s, t] = self.roots_around_one();
        pair(s.re.atan2(t.re) * 2.0, (absorbing(t.re, s.im) - absorbing(t.im, s.re)).asinh())
    }

    fn acosh(self) -> Self {
        let acos = self.acos();
        pair(acos.im.abs(), acos.re.copysign(self.im))
    }

    fn atanh(self) -> Self {
        let (x, y) = (self.re.abs(), self.im);
        let gap = -x + 1.0;
        let distance = pair(gap, y).abs();
        let ratio = x / distance / distance * 4.0;
        let at_pole = (distance.log() - LN_2) * -0.5;
        let re = (ratio.log1p() * 0.25).unless(is_infinite(ratio), at_pole);
        let im = y.atan2((gap * (x + 1.0) - y * y) * 0.5) * 0.5;
        let re = re.unless(is_infinite(distance) | x.equals(0.0), 0.0);
        pair(re.copysign(self.re), im.unless(is_infinite(y), with_sign_of(FRAC_PI_2, y)))
    }
}

/// The real part is the low half, as in memory.
fn from_word(word: Real) -> Pair {
    let low = word.cast(ArithOp::Bitcast, Scalar::I64);
    let halves = [low, low.binary(ArithOp::ShRUI, 32.0)];
    let [re, im] =
        halves.map(|x| x.cast(ArithOp::TruncI, Scalar::I32).cast(ArithOp::Bitcast, Scalar::F32));
    pair(re, im)
}
