//! Structured control flow.

mod branch;
mod folds;
mod for_loop;
mod forall;
mod parallel;
mod while_loop;

pub use branch::*;
pub use for_loop::*;
pub use forall::*;
pub use parallel::*;
pub use while_loop::*;
