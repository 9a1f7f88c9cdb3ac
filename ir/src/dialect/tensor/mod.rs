//! Arrays as immutable values.

mod cast;
mod concat;
mod create;
mod element;
mod extract_slice;
mod folds;
mod gather;
mod insert_slice;
mod pad;
mod reshape;
mod reshape_folds;
mod slice_folds;

pub use cast::*;
pub use concat::*;
pub use create::*;
pub use element::*;
pub use extract_slice::*;
pub use gather::*;
pub use insert_slice::*;
pub use pad::*;
pub use reshape::*;
