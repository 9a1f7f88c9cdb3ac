//! Constants, and the elementwise ops of `arith`, `math` and `index`.

mod constant;
mod elementwise;
mod flags;
mod folds;
mod spelling;
mod table;

pub use constant::*;
pub use elementwise::*;
pub use flags::*;
pub use table::*;
