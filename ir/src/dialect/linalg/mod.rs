//! Structured ops: a loop nest given by maps, and a scalar body.

mod body;
mod pack;
mod softmax;
mod structured;

pub use body::*;
pub use pack::*;
pub use softmax::*;
pub use structured::*;
