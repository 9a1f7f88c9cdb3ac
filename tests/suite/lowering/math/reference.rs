//! The math functions to 70 bits or more, from their series, on unevaluated sums of two `f64`s.

use std::f64::consts::{FRAC_PI_2, LN_2};
use std::ops::{Add, Div, Mul, Neg, Sub};

/// A float, and the rest of the number.
#[derive(Clone, Copy)]
pub struct Wide(pub f64, pub f64);

const ONE: Wide = Wide(1.0, 0.0);
const WIDE_LN_2: Wide = Wide(LN_2, 2.3190468138462996e-17);
const HALF_PI: [f64; 3] = [FRAC_PI_2, 6.123233995736766e-17, -1.4973849048591698e-33];

/// `None` where the arithmetic below would leave the range of floats, or run out of bits of pi.
pub fn exact(function: &str, x: f64, y: f64) -> Option<Wide> {
    let most = if matches!(function, "sin" | "cos" | "tan") { 1e13 } else { 1e150 };
    if ![x, y].iter().all(|operand| (1e-150..most).contains(&operand.abs())) {
        return None;
    }
    let (size, sign) = (Wide::from(x.abs()), x.signum());
    let (x, y) = (Wide::from(x), Wide::from(y));
    let leg = || ((ONE - x) * (ONE + x)).sqrt();
    let result = match function {
        "exp" => x.exp(),
        "exp2" => (x * WIDE_LN_2).exp(),
        "expm1" => x.expm1(),
        "log" => x.log(),
        "log2" => x.log() / WIDE_LN_2,
        "log10" => x.log() / Wide::from(10.0).log(),
        "log1p" => x.log1p(),
        "powf" => (size.log() * y).exp() * sign.powf(y.0),
        "sin" => x.sin_cos().0,
        "cos" => x.sin_cos().1,
        "tan" => x.sin_cos().0 / x.sin_cos().1,
        "asin" => x.atan2(leg()),
        "acos" => leg().atan2(x),
        "atan" => x.atan2(ONE),
        "atan2" => x.atan2(y),
        "sinh" => (x.expm1() - (-x).expm1()) * 0.5,
        "cosh" => (x.exp() + (-x).exp()) * 0.5,
        "tanh" => (x * 2.0).expm1() / ((x * 2.0).expm1() + 2.0),
        "asinh" => (size + x * x / ((x * x + 1.0).sqrt() + 1.0)).log1p() * sign,
        "acosh" => (x + (x * x - 1.0).sqrt()).log(),
        "atanh" => (x.log1p() - (-x).log1p()) * 0.5,
        "erf" => size.erf_erfc().0 * sign,
        "erfc" if sign < 0.0 => size.erf_erfc().0 + 1.0,
        "erfc" => x.erf_erfc().1,
        "cbrt" => (size.log() / 3.0).exp() * sign,
        "rsqrt" => ONE / x.sqrt(),
        _ => unreachable!("{function} has no reference"),
    };
    (1e-290..1e305).contains(&result.0.abs()).then_some(result)
}

impl Wide {
    fn sum(a: f64, b: f64) -> Wide {
        let sum = a + b;
        let part = sum - a;
        Wide(sum, (a - (sum - part)) + (b - part))
    }

    /// The sum of `self` and of the terms that follow it, each `ratio(k)` times the one before.
    fn series(self, ratio: impl Fn(f64) -> Wide) -> Wide {
        let (mut sum, mut term, mut k) = (self, self, 1.0);
        while term.0.abs() > 1e-28 * sum.0.abs() {
            term = term * ratio(k);
            sum = sum + term;
            k += 1.0;
        }
        sum
    }

    fn sqrt(self) -> Wide {
        let root = Wide::from(self.0.sqrt());
        root + (self - root * root) / (root * 2.0)
    }

    fn expm1(self) -> Wide {
        if self.0.abs() < 0.5 { self.series(|k| self / (k + 1.0)) } else { self.exp() - 1.0 }
    }

    fn exp(self) -> Wide {
        let n = (self.0 / LN_2).round();
        if n.abs() > 1100.0 {
            return n.exp2().into();
        }
        let r = self - WIDE_LN_2 * n;
        ONE.series(|k| r / k) * n.exp2()
    }

    /// Like the next two, one step of Newton's method from the standard library's result.
    fn log(self) -> Wide {
        let guess = Wide::from(self.0.ln());
        guess + (self / guess.exp() - 1.0)
    }

    fn log1p(self) -> Wide {
        let guess = Wide::from((self + 1.0).0.ln());
        let guess = if self.0.abs() < 0.5 { self.0.ln_1p().into() } else { guess };
        guess + (self - guess.expm1()) / guess.exp()
    }

    fn atan2(self, x: Wide) -> Wide {
        let guess = Wide::from(self.0.atan2(x.0));
        let (sin, cos) = guess.sin_cos();
        guess + (self * cos - x * sin) / (x * cos + self * sin)
    }

    fn sin_cos(self) -> (Wide, Wide) {
        let n = (self.0 / FRAC_PI_2).round();
        let r = HALF_PI.iter().fold(self, |r, &part| r - Wide::from(n) * part);
        let sin = r.series(|k| -r * r / (2.0 * k * (2.0 * k + 1.0)));
        let cos = ONE.series(|k| -r * r / (2.0 * k * (2.0 * k - 1.0)));
        [(sin, cos), (cos, -sin), (-sin, -cos), (-cos, sin)][n.rem_euclid(4.0) as usize]
    }

    /// Of a positive number: by a series if it is small, and otherwise by a continued fraction.
    fn erf_erfc(self) -> (Wide, Wide) {
        let root_pi = (Wide(HALF_PI[0], HALF_PI[1]) * 2.0).sqrt();
        let bell = (-self * self).exp() / root_pi;
        if self.0 < 3.5 {
            let erf = self.series(|k| self * self / (k + 0.5)) * bell * 2.0;
            return (erf, ONE - erf);
        }
        let mut denominator = self;
        for k in (1..50).rev() {
            denominator = self + Wide::from(f64::from(k) / 2.0) / denominator;
        }
        let erfc = bell / denominator;
        (ONE - erfc, erfc)
    }
}

impl From<f64> for Wide {
    fn from(number: f64) -> Wide {
        Wide(number, 0.0)
    }
}

impl Neg for Wide {
    type Output = Wide;

    fn neg(self) -> Wide {
        Wide(-self.0, -self.1)
    }
}

impl<T: Into<Wide>> Add<T> for Wide {
    type Output = Wide;

    fn add(self, other: T) -> Wide {
        let other = other.into();
        let (high, low) = (Wide::sum(self.0, other.0), Wide::sum(self.1, other.1));
        let sum = Wide::sum(high.0, high.1 + low.0);
        Wide::sum(sum.0, sum.1 + low.1)
    }
}

impl<T: Into<Wide>> Sub<T> for Wide {
    type Output = Wide;

    fn sub(self, other: T) -> Wide {
        self.add(-other.into())
    }
}

impl<T: Into<Wide>> Mul<T> for Wide {
    type Output = Wide;

    fn mul(self, other: T) -> Wide {
        let other = other.into();
        let product = self.0 * other.0;
        let error = self.0.mul_add(other.0, -product);
        Wide::sum(product, error + self.0 * other.1 + self.1 * other.0)
    }
}

impl<T: Into<Wide>> Div<T> for Wide {
    type Output = Wide;

    fn div(self, other: T) -> Wide {
        let other = other.into();
        let quotient = self.0 / other.0;
        Wide::sum(quotient, (self - other * quotient).0 / other.0)
    }
}
