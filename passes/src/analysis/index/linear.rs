//! Weighted sums of symbols, and ranges of integers.

use std::ops::{Add, Mul, Neg, Sub};

use smallvec::SmallVec;

use crate::numbers::gcd;

/// An unknown integer. What is known about it mentions only symbols that are less than it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(pub(super) u32);

/// `constant + sum of coefficient * symbol`, in unbounded integers.
///
/// Arithmetic that outgrows the representation gives a form about which nothing can be proved.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Linear {
    /// Sorted by symbol, without zeros.
    terms: SmallVec<[(Symbol, i64); 3]>,
    constant: i128,
    overflowed: bool,
}

/// The integers from `min` to `max`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub min: i128,
    pub max: i128,
}

impl Range {
    pub const ANY: Self = Self { min: i128::MIN, max: i128::MAX };
    pub const INDEX: Self = Self::signed(64);

    pub const fn signed(bits: u32) -> Self {
        Self { min: -(1 << (bits - 1)), max: (1 << (bits - 1)) - 1 }
    }

    pub const fn unsigned(bits: u32) -> Self {
        Self { min: 0, max: (1 << bits) - 1 }
    }

    pub fn new(min: impl Into<i128>, max: impl Into<i128>) -> Self {
        Self { min: min.into(), max: max.into() }
    }

    pub fn contains(self, other: Self) -> bool {
        self.min <= other.min && other.max <= self.max
    }

    /// Both ends moved into `limits`.
    pub(super) fn clamped(self, limits: Self) -> Self {
        Self::new(self.min.clamp(limits.min, limits.max), self.max.clamp(limits.min, limits.max))
    }
}

impl Linear {
    pub fn number(constant: impl Into<i128>) -> Self {
        Self { constant: constant.into(), ..Self::default() }
    }

    pub fn terms(&self) -> &[(Symbol, i64)] {
        &self.terms
    }

    pub fn constant(&self) -> i128 {
        self.constant
    }

    pub fn has_overflowed(&self) -> bool {
        self.overflowed
    }

    pub fn as_constant(&self) -> Option<i64> {
        i64::try_from(self.constant).ok().filter(|_| self.terms.is_empty() && !self.overflowed)
    }

    pub fn coefficient(&self, symbol: Symbol) -> i64 {
        self.terms.iter().find(|term| term.0 == symbol).map_or(0, |term| term.1)
    }

    /// `self - other`, if that is a number.
    pub fn distance_from(&self, other: &Self) -> Option<i128> {
        let comparable = self.terms == other.terms && !self.overflowed && !other.overflowed;
        self.constant.checked_sub(other.constant).filter(|_| comparable)
    }

    /// `self + factor * other`.
    pub fn plus(mut self, factor: i64, other: &Self) -> Self {
        self.overflowed |= other.overflowed || self.accumulate(factor, other).is_none();
        self
    }

    fn accumulate(&mut self, factor: i64, other: &Self) -> Option<()> {
        self.constant = self.constant.checked_add(other.constant.checked_mul(factor.into())?)?;
        for &(symbol, coefficient) in &other.terms {
            // Every coefficient can be negated.
            let negatable = |sum: &i64| *sum != i64::MIN;
            let added = coefficient.checked_mul(factor).filter(negatable)?;
            match self.terms.binary_search_by_key(&symbol, |term| term.0) {
                Ok(at) => match self.terms[at].1.checked_add(added).filter(negatable)? {
                    0 => drop(self.terms.remove(at)),
                    sum => self.terms[at].1 = sum,
                },
                Err(at) if added != 0 => self.terms.insert(at, (symbol, added)),
                Err(_) => {}
            }
        }
        Some(())
    }

    /// The form with `value` in the place of `symbol`.
    pub fn substitute(&self, symbol: Symbol, value: &Self) -> Self {
        let mut rest = self.clone();
        rest.terms.retain(|term| term.0 != symbol);
        rest.plus(self.coefficient(symbol), value)
    }

    /// The greatest common divisor of the coefficients: 0 for a number.
    pub fn common_factor(&self) -> i64 {
        self.terms.iter().fold(0, |factor, term| gcd(factor, term.1))
    }

    /// The quotient, rounded down, by a positive number that divides every coefficient.
    pub fn floor_div(&self, divisor: i64) -> Option<Self> {
        (self.common_factor() % divisor == 0).then(|| Self {
            terms: self.terms.iter().map(|&(symbol, factor)| (symbol, factor / divisor)).collect(),
            constant: self.constant.div_euclid(divisor.into()),
            overflowed: self.overflowed,
        })
    }
}

impl From<i64> for Linear {
    fn from(constant: i64) -> Self {
        Self::number(constant)
    }
}

impl From<Symbol> for Linear {
    fn from(symbol: Symbol) -> Self {
        Self { terms: SmallVec::from_slice(&[(symbol, 1)]), ..Self::default() }
    }
}

macro_rules! operators {
    ($($left:ty),*) => {$(
        impl Add<&Linear> for $left {
            type Output = Linear;
            fn add(self, other: &Linear) -> Linear {
                self.to_owned().plus(1, other)
            }
        }

        impl Sub<&Linear> for $left {
            type Output = Linear;
            fn sub(self, other: &Linear) -> Linear {
                self.to_owned().plus(-1, other)
            }
        }

        impl Add<i64> for $left {
            type Output = Linear;
            fn add(self, number: i64) -> Linear {
                self.to_owned().plus(1, &number.into())
            }
        }

        impl Sub<i64> for $left {
            type Output = Linear;
            fn sub(self, number: i64) -> Linear {
                self.to_owned().plus(-1, &number.into())
            }
        }

        impl Mul<i64> for $left {
            type Output = Linear;
            fn mul(self, factor: i64) -> Linear {
                Linear::default().plus(factor, std::borrow::Borrow::borrow(&self))
            }
        }

        impl Neg for $left {
            type Output = Linear;
            fn neg(self) -> Linear {
                self * -1
            }
        }
    )*};
}

operators!(Linear, &Linear);
