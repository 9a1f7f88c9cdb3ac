//! What passes need to know about indices and memory.
//!
//! Nothing is computed ahead: each query looks only at the ops that it needs, and remembers what it
//! found. What is remembered holds while ops are added, moved or replaced by equal values. After a
//! change to a loop's bounds or to a function's arguments, start afresh.

mod alias;
mod calls;
mod disjointness;
mod footprint;
mod index;
mod joins;
mod known;
mod loops;
mod overlap;
mod races;
mod reorder;
mod views;
mod writes;
mod zeros;

pub use alias::{Aliases, Origin};
pub use calls::{CallGraph, calls_by_callee};
pub use disjointness::build_disjointness_test;
pub use footprint::{Extent, Footprint, Memory};
pub use index::{Indices, Linear, Range, Symbol};
pub use joins::{incoming, is_control, value_of};
pub use known::known_shape;
pub use loops::{Loop, is_scalar_loop};
pub use overlap::Overlap;
pub use races::check_independence;
pub use reorder::{DISJOINT, has_ordered_effects, may_reassociate, revisits};
pub use views::{parted_whole, root_of};
pub use writes::Writes;
pub use zeros::ZeroBorders;
