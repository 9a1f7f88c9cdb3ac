//! Schedules: ops whose values are handles to the ops, values and parameters of a program.

mod op;
mod option;
mod sequence;
mod syntax;
mod table;

pub use op::*;
pub use option::choices;
pub use sequence::*;
pub use table::*;
