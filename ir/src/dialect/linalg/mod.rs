//! Structured ops: a loop nest given by maps, and a scalar body.

mod body;
mod folds;
mod named;
mod pack;
mod reduction;
mod softmax;
mod structured;
mod syntax;
mod verify;

pub use body::*;
pub use pack::*;
pub use reduction::*;
pub use softmax::*;
pub use structured::*;
