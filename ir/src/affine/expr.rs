//! Affine expressions. They keep their terms in the order in which they were written.

use std::ops::{Add, Mul, Neg, Sub};
use std::sync::Arc;

use crate::Shape;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AffineExpr {
    Dim(u32),
    Symbol(u32),
    Constant(i64),
    Binary(AffineOperator, Arc<[AffineExpr; 2]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AffineOperator {
    Add,
    Mul,
    FloorDiv,
    CeilDiv,
    Mod,
}

/// `constant + sum of coefficients[d] * d`, over dimensions alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LinearForm {
    pub coefficients: Shape,
    pub constant: i64,
}

impl AffineOperator {
    /// How the operator is written.
    pub fn token(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Mul => "*",
            Self::FloorDiv => "floordiv",
            Self::CeilDiv => "ceildiv",
            Self::Mod => "mod",
        }
    }

    /// Sums and products wrap, as index arithmetic does. A divisor must be positive.
    pub fn apply(self, lhs: i64, rhs: i64) -> Option<i64> {
        match self {
            Self::Add => Some(lhs.wrapping_add(rhs)),
            Self::Mul => Some(lhs.wrapping_mul(rhs)),
            _ if rhs <= 0 => None,
            Self::FloorDiv => Some(lhs.div_euclid(rhs)),
            Self::CeilDiv => Some(lhs.div_euclid(rhs) + i64::from(lhs % rhs != 0)),
            Self::Mod => Some(lhs.rem_euclid(rhs)),
        }
    }
}

impl AffineExpr {
    pub fn dim(position: usize) -> Self {
        Self::Dim(position as u32)
    }

    pub fn symbol(position: usize) -> Self {
        Self::Symbol(position as u32)
    }

    /// Combines two expressions, folding constants and identities.
    pub fn binary(operator: AffineOperator, lhs: Self, rhs: Self) -> Self {
        use AffineOperator::{Add, CeilDiv, FloorDiv, Mod, Mul};
        if let (Self::Constant(a), Self::Constant(b)) = (&lhs, &rhs)
            && let Some(folded) = operator.apply(*a, *b)
        {
            return Self::Constant(folded);
        }
        match (operator, lhs, rhs) {
            (Add | Mul, lhs @ Self::Constant(_), rhs) => Self::binary(operator, rhs, lhs),
            (Mul, Self::Binary(Mul, inner), rhs @ Self::Constant(_))
                if inner[1].as_constant().is_some() =>
            {
                inner[0].clone() * (inner[1].clone() * rhs)
            }
            (Add, lhs, Self::Constant(0)) | (Mul | FloorDiv | CeilDiv, lhs, Self::Constant(1)) => {
                lhs
            }
            (Mul, _, Self::Constant(0)) | (Mod, _, Self::Constant(1)) => Self::Constant(0),
            (_, lhs, rhs) => Self::Binary(operator, Arc::new([lhs, rhs])),
        }
    }

    pub fn as_dim(&self) -> Option<usize> {
        if let Self::Dim(dim) = self { Some(*dim as usize) } else { None }
    }

    pub fn as_constant(&self) -> Option<i64> {
        if let Self::Constant(constant) = self { Some(*constant) } else { None }
    }

    /// Whether any dimension, symbol or constant in the expression passes `test`.
    fn any_leaf(&self, test: &mut impl FnMut(&Self) -> bool) -> bool {
        match self {
            Self::Binary(_, sides) => sides.iter().any(|side| side.any_leaf(test)),
            leaf => test(leaf),
        }
    }

    pub fn uses_dim(&self, dim: usize) -> bool {
        self.any_leaf(&mut |leaf| leaf.as_dim() == Some(dim))
    }

    pub fn has_dims(&self) -> bool {
        self.any_leaf(&mut |leaf| matches!(leaf, Self::Dim(_)))
    }

    /// The value at a point, unless a divisor is not positive there.
    pub fn evaluate(&self, dims: &[i64], symbols: &[i64]) -> Option<i64> {
        match self {
            Self::Dim(dim) => dims.get(*dim as usize).copied(),
            Self::Symbol(symbol) => symbols.get(*symbol as usize).copied(),
            Self::Constant(constant) => Some(*constant),
            Self::Binary(operator, sides) => {
                operator.apply(sides[0].evaluate(dims, symbols)?, sides[1].evaluate(dims, symbols)?)
            }
        }
    }

    /// Replaces dimensions and symbols. Those past the end of their list stay.
    pub fn substitute(&self, dims: &[Self], symbols: &[Self]) -> Self {
        match self {
            Self::Dim(dim) => dims.get(*dim as usize).unwrap_or(self).clone(),
            Self::Symbol(symbol) => symbols.get(*symbol as usize).unwrap_or(self).clone(),
            Self::Constant(_) => self.clone(),
            Self::Binary(operator, sides) => {
                let [lhs, rhs] = sides.each_ref().map(|side| side.substitute(dims, symbols));
                Self::binary(*operator, lhs, rhs)
            }
        }
    }

    /// The expression as a weighted sum of `dims` dimensions, if it is one.
    pub fn linear(&self, dims: usize) -> Option<LinearForm> {
        let mut form = LinearForm { coefficients: Shape::from_elem(0, dims), constant: 0 };
        self.add_to(&mut form, 1)?;
        Some(form)
    }

    fn add_to(&self, form: &mut LinearForm, factor: i64) -> Option<()> {
        match self {
            Self::Dim(dim) => {
                let coefficient = form.coefficients.get_mut(*dim as usize)?;
                *coefficient = coefficient.checked_add(factor)?;
            }
            Self::Constant(constant) => {
                form.constant = form.constant.checked_add(constant.checked_mul(factor)?)?;
            }
            Self::Binary(AffineOperator::Add, sides) => {
                sides.iter().try_for_each(|side| side.add_to(form, factor))?;
            }
            Self::Binary(AffineOperator::Mul, sides) => {
                sides[0].add_to(form, factor.checked_mul(sides[1].as_constant()?)?)?;
            }
            Self::Symbol(_) | Self::Binary(..) => return None,
        }
        Some(())
    }
}

impl From<i64> for AffineExpr {
    fn from(constant: i64) -> Self {
        Self::Constant(constant)
    }
}

impl<T: Into<AffineExpr>> Add<T> for AffineExpr {
    type Output = Self;
    fn add(self, rhs: T) -> Self {
        Self::binary(AffineOperator::Add, self, rhs.into())
    }
}

impl<T: Into<AffineExpr>> Mul<T> for AffineExpr {
    type Output = Self;
    fn mul(self, rhs: T) -> Self {
        Self::binary(AffineOperator::Mul, self, rhs.into())
    }
}

impl Neg for AffineExpr {
    type Output = Self;
    fn neg(self) -> Self {
        self * -1
    }
}

impl<T: Into<AffineExpr>> Sub<T> for AffineExpr {
    type Output = Self;
    fn sub(self, rhs: T) -> Self {
        Self::binary(AffineOperator::Add, self, -rhs.into())
    }
}
