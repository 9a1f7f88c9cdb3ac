//! The sizes in a plan: numbers where the extents are static, and else rules for computing them.

use std::ops::{Add, Div, Mul};
use std::rc::Rc;

use veclift_ir::{Mixed, Module, Value};

use crate::nest::Nest;
use crate::numbers::div_ceil;

/// Never negative. Arithmetic on fixed sizes gives a fixed size.
#[derive(Clone, PartialEq, Eq)]
pub enum Size {
    Fixed(i64),
    Rule(Rc<Rule>),
}

#[derive(PartialEq, Eq)]
pub enum Rule {
    Extent(Value),
    Binary(Operator, Size, Size),
    /// Prints once, and after that by its name.
    Named(&'static str, Size),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Add,
    Mul,
    Div,
    DivCeil,
    Min,
    Max,
}

impl Size {
    pub const ONE: Self = Self::Fixed(1);

    pub fn extent(module: &Module, nest: &Nest, dim: usize) -> Self {
        match module.folded(nest.extents[dim]) {
            Mixed::Static(extent) => Self::Fixed(extent),
            Mixed::Dynamic(value) => Self::Rule(Rule::Extent(value).into()),
        }
    }

    /// How many points some of the loops have together.
    pub fn points(module: &Module, nest: &Nest, loops: impl IntoIterator<Item = usize>) -> Self {
        let extents = loops.into_iter().map(|dim| Self::extent(module, nest, dim));
        extents.fold(Self::ONE, |points, extent| &points * extent)
    }

    pub fn fixed(&self) -> Option<i64> {
        if let Self::Fixed(size) = self { Some(*size) } else { None }
    }

    /// Whether each extent that the size is computed from passes `test`.
    pub fn needs_only(&self, test: &impl Fn(Value) -> bool) -> bool {
        let Self::Rule(rule) = self else { return true };
        match &**rule {
            Rule::Extent(value) => test(*value),
            Rule::Binary(_, a, b) => a.needs_only(test) && b.needs_only(test),
            Rule::Named(_, size) => size.needs_only(test),
        }
    }

    pub fn named(self, name: &'static str) -> Self {
        match &self {
            Self::Rule(rule) if matches!(**rule, Rule::Binary(..)) => {
                Self::Rule(Rule::Named(name, self).into())
            }
            _ => self,
        }
    }

    pub fn div_ceil(&self, divisor: impl Into<Self>) -> Self {
        self.apply(Operator::DivCeil, divisor.into())
    }

    pub fn at_most(&self, most: impl Into<Self>) -> Self {
        self.apply(Operator::Min, most.into())
    }

    pub fn at_least(&self, least: impl Into<Self>) -> Self {
        self.apply(Operator::Max, least.into())
    }

    /// How many blocks of `size` cover this extent, and one for nothing.
    pub fn blocks_of(&self, size: impl Into<Self>) -> Self {
        self.div_ceil(size).at_least(1)
    }

    /// The size of blocks, a positive multiple of `granule`, of which `count` cover this extent.
    pub fn share(&self, count: &Self, granule: i64) -> Self {
        &self.div_ceil(granule).blocks_of(count) * granule
    }

    fn apply(&self, operator: Operator, other: Self) -> Self {
        use Operator::*;
        match (operator, self.fixed(), other.fixed()) {
            (Add, Some(a), Some(b)) => a.wrapping_add(b).into(),
            (Mul, Some(a), Some(b)) => a.wrapping_mul(b).into(),
            (Div, Some(a), Some(b @ 1..)) => (a / b).into(),
            (DivCeil, Some(a), Some(b @ 1..)) => div_ceil(a, b).into(),
            (Min, Some(a), Some(b)) => a.min(b).into(),
            (Max, Some(a), Some(b)) => a.max(b).into(),
            (Mul | Div | DivCeil, Some(0), _) | (Mul, _, Some(0)) => 0.into(),
            (Add, _, Some(0)) | (Mul | Div | DivCeil, _, Some(1)) => self.clone(),
            (Mul, Some(1), _) => other,
            _ => Self::Rule(Rule::Binary(operator, self.clone(), other).into()),
        }
    }
}

impl From<i64> for Size {
    fn from(size: i64) -> Self {
        Self::Fixed(size)
    }
}

impl From<&Size> for Size {
    fn from(size: &Size) -> Self {
        size.clone()
    }
}

impl<T: Into<Size>> Add<T> for &Size {
    type Output = Size;
    fn add(self, other: T) -> Size {
        self.apply(Operator::Add, other.into())
    }
}

impl<T: Into<Size>> Mul<T> for &Size {
    type Output = Size;
    fn mul(self, other: T) -> Size {
        self.apply(Operator::Mul, other.into())
    }
}

impl<T: Into<Size>> Div<T> for &Size {
    type Output = Size;
    fn div(self, other: T) -> Size {
        self.apply(Operator::Div, other.into())
    }
}
