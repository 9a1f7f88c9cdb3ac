//! Buffers and views of them.

mod access;
mod allocation;
mod cast;
mod folds;
mod global;
mod layout;
mod query;
mod reshape;
mod subview;

pub use access::*;
pub use allocation::*;
pub use cast::*;
pub use global::*;
pub use query::*;
pub use reshape::*;
pub use subview::*;
