//! Powers whose exponent is a small constant, whole or half, as products with a root or a division.

use super::{Formula, Group};
use crate::lir::{FloatCond, Unary};

/// Each rounding but the last adds up to 1 ULP, so this many keep within 3.5.
const MAX_ROUNDINGS: u32 = 4;

/// Up to here, products that carry their errors along are shorter than the general power.
const MAX_EXPONENT: f64 = 32.0;

/// Brings the reciprocal of any subnormal `f32` or `f64` into range.
const RESCALE: f64 = (1i64 << 60) as f64;

/// An exponent of `whole`, or with `has_half` of 1/2 more, negated if `is_negative`.
#[derive(Clone, Copy)]
pub struct SmallExponent {
    whole: u32,
    has_half: bool,
    is_negative: bool,
}

impl SmallExponent {
    pub fn new(y: f64) -> Option<SmallExponent> {
        let is_small = y.abs() <= MAX_EXPONENT && (2.0 * y).fract() == 0.0;
        is_small.then_some(SmallExponent {
            whole: y.abs() as u32,
            has_half: y.fract() != 0.0,
            is_negative: y < 0.0,
        })
    }

    fn roundings(self) -> u32 {
        let factors = self.whole + u32::from(self.has_half);
        factors.saturating_sub(1) + u32::from(self.has_half) + u32::from(self.is_negative)
    }
}

impl Formula<'_> {
    pub fn small_power(&mut self, x: Group, y: SmallExponent) -> Group {
        let x = if y.has_half { self.base_of_root(x) } else { x };
        let root = y.has_half.then(|| self.unary(Unary::Sqrt, x));
        if y.roundings() > MAX_ROUNDINGS {
            let power = self.compensated_power(x, y);
            return match root {
                Some(root) if y.is_negative => self.div(power, root),
                Some(root) => self.mul(power, root),
                None => power,
            };
        }
        let mut factors = std::iter::repeat_n(x, y.whole as usize).chain(root);
        let Some(mut first) = factors.next() else { return self.term(1.0) };
        let mut numerator = self.term(1.0);
        if y.is_negative && y.roundings() > 1 && y.whole > 0 {
            // The product by itself could overflow or be subnormal where its reciprocal does neither.
            let size = self.abs(x);
            let is_large = self.compare(size, FloatCond::Ogt, 1.0);
            numerator = self.select(is_large, 1.0 / RESCALE, RESCALE);
            first = self.mul(first, numerator);
        }
        let product = factors.fold(first, |product, factor| self.mul(product, factor));
        if y.is_negative { self.div(numerator, product) } else { product }
    }

    /// Unlike `sqrt`, `pow` ignores the signs of -0 and of -infinity.
    fn base_of_root(&mut self, x: Group) -> Group {
        let is_endless = self.compare(x, FloatCond::Oeq, f64::NEG_INFINITY);
        let x = self.add(x, 0.0);
        self.select(is_endless, f64::INFINITY, x)
    }

    /// The whole part of the power, by squaring a float and its error.
    fn compensated_power(&mut self, x: Group, y: SmallExponent) -> Group {
        let mut base = (x, None);
        if y.is_negative {
            let reciprocal = self.div(1.0, x);
            let (minus_x, one) = (self.unary(Unary::Fneg, x), self.term(1.0));
            let missed = self.residual(minus_x, reciprocal, one);
            base = (reciprocal, Some(self.mul(missed, reciprocal)));
        }
        let mut power = base;
        for bit in (0..y.whole.ilog2()).rev() {
            power = self.compensated_product(power, power);
            if y.whole >> bit & 1 == 1 {
                power = self.compensated_product(power, base);
            }
        }
        let (power, Some(error)) = power else { return power.0 };
        // The error of an infinity is no number, and that of a zero has no sign.
        let sum = self.add(power, error);
        let is_ordinary = self.compare(sum, FloatCond::One, 0.0);
        self.select(is_ordinary, sum, power)
    }

    fn compensated_product(&mut self, (a, a_error): Rounded, (b, b_error): Rounded) -> Rounded {
        let product = self.mul(a, b);
        let negated = self.unary(Unary::Fneg, product);
        let mut error = self.residual(a, b, negated);
        for (factor, other_error) in [(a, b_error), (b, a_error)] {
            if let Some(other_error) = other_error {
                error = self.mul_add(factor, other_error, error);
            }
        }
        (product, Some(error))
    }
}

/// A float, and unless it is exact, what it lacks.
type Rounded = (Group, Option<Group>);
