//! Affine expressions, maps and sets.

mod expr;
mod map;

pub use expr::{AffineExpr, AffineOperator, LinearForm};
pub use map::{AffineMap, AffineSet};
