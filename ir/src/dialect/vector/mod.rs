//! Values of fixed shape that live in registers.

mod access;
mod cast;
mod contract;
mod elements;
mod extract;
mod gather;
mod insert;
mod mask;
mod print;
mod reduction;
mod shuffle;
mod transfer;

pub use access::*;
pub use cast::*;
pub use contract::*;
pub use elements::*;
pub use extract::*;
pub use gather::*;
pub use insert::*;
pub use mask::*;
pub use print::*;
pub use reduction::*;
pub use shuffle::*;
pub use transfer::*;
