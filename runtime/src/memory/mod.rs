//! Memory for calls: buffers, the allocator of one thread, and what is kept between calls.

mod arena;
mod buffer;
mod limit;
mod scratch;

pub(crate) use arena::Arena;
pub use buffer::{Buffer, discard_pages};
pub use limit::MemoryLimit;
pub use scratch::ScratchSize;
pub(crate) use scratch::{KeptScratch, LentScratch, Scratch};
