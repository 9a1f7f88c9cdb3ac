//! Complex numbers: their ops, and the real arithmetic that each stands for.

mod formulas;
mod ops;
mod table;

pub use ops::*;
pub use table::*;
