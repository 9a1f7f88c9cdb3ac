//! Values of fixed shape that live in registers.

mod access;
pub mod build;
mod cast;
mod contract;
mod elements;
mod extract;
mod gather;
mod insert;
mod lanes;
mod mask;
mod packed;
mod print;
mod reduction;
mod rules;
mod shuffle;
mod transfer;
mod transfer_folds;
mod window;

pub use access::*;
pub use cast::*;
pub use contract::*;
pub use elements::*;
pub use extract::*;
pub use gather::*;
pub use insert::*;
pub use lanes::*;
pub use mask::*;
pub use packed::*;
pub use print::*;
pub use reduction::*;
pub use shuffle::*;
pub use transfer::*;
pub use transfer_folds::through_slice;
pub use window::*;
