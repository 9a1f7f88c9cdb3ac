//! Where a memref's elements lie.

use super::{DYNAMIC, Shape};
use crate::AffineMap;

/// A memref type's layout, as it was written.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Layout {
    /// Row-major, without gaps or an offset.
    #[default]
    Identity,
    Strided(Strided),
    Map(AffineMap),
}

/// An offset and one stride for each dimension, in elements. Any of them may be [`DYNAMIC`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Strided {
    pub offset: i64,
    pub strides: Shape,
}

impl Layout {
    /// The layout as strides, unless it is a map that divides.
    pub fn strided(&self, shape: &[i64]) -> Option<Strided> {
        match self {
            Self::Identity => Some(Strided::row_major(shape)),
            Self::Strided(strided) => Some(strided.clone()),
            Self::Map(map) => Strided::of_map(map, shape),
        }
    }
}

impl Strided {
    pub fn row_major(shape: &[i64]) -> Self {
        let mut strides = Shape::from_elem(1, shape.len());
        for dim in (1..shape.len()).rev() {
            strides[dim - 1] = static_product(strides[dim], shape[dim]);
        }
        Self { offset: 0, strides }
    }

    /// The layout that every strided memref of this rank can be cast to.
    pub fn dynamic(rank: usize) -> Self {
        Self { offset: DYNAMIC, strides: Shape::from_elem(DYNAMIC, rank) }
    }

    fn of_map(map: &AffineMap, shape: &[i64]) -> Option<Self> {
        if map.is_identity() {
            return Some(Self::row_major(shape));
        }
        let [address] = map.results() else { return None };
        let mut strided = Self { offset: 0, strides: Shape::from_elem(0, shape.len()) };
        strided.add_term(address, 1)?;
        Some(strided)
    }

    fn add_term(&mut self, term: &crate::AffineExpr, factor: i64) -> Option<()> {
        use crate::{AffineExpr, AffineOperator};
        let coefficient = |expr: &AffineExpr| expr.as_constant().unwrap_or(DYNAMIC);
        match term {
            AffineExpr::Dim(dim) => {
                let stride = self.strides.get_mut(*dim as usize)?;
                *stride = static_sum(*stride, factor);
            }
            AffineExpr::Binary(operator, sides) if term.has_dims() => match (operator, &**sides) {
                (AffineOperator::Add, [lhs, rhs]) => {
                    self.add_term(lhs, factor)?;
                    self.add_term(rhs, factor)?;
                }
                (AffineOperator::Mul, [scaled, scale] | [scale, scaled]) if !scale.has_dims() => {
                    self.add_term(scaled, static_product(factor, coefficient(scale)))?;
                }
                _ => return None,
            },
            _ => self.offset = static_sum(self.offset, static_product(factor, coefficient(term))),
        }
        Some(())
    }
}

/// The sum of two sizes, or [`DYNAMIC`] if either is or the sum overflows.
pub fn static_sum(a: i64, b: i64) -> i64 {
    if a == DYNAMIC || b == DYNAMIC { DYNAMIC } else { a.checked_add(b).unwrap_or(DYNAMIC) }
}

/// The product of two sizes, or [`DYNAMIC`] if either is or the product overflows.
pub fn static_product(a: i64, b: i64) -> i64 {
    if a == DYNAMIC || b == DYNAMIC { DYNAMIC } else { a.checked_mul(b).unwrap_or(DYNAMIC) }
}
