//! Memory for calls: buffers, the allocator of one thread, and what is kept between calls.

mod arena;
mod buffer;
mod scratch;
pub(crate) mod stack;

pub(crate) use arena::Arena;
pub use buffer::Buffer;
pub use scratch::ScratchSize;
pub(crate) use scratch::{KeptScratch, LentScratch};
pub use stack::has_stack_for;

/// The machine's memory in bytes, or `usize::MAX` if that is unknown.
pub fn physical_memory() -> usize {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    {
        // SAFETY: `sysconf` only reads settings.
        let facts =
            unsafe { [libc::sysconf(libc::_SC_PHYS_PAGES), libc::sysconf(libc::_SC_PAGESIZE)] };
        if let [Ok(pages @ 1..), Ok(page_size)] = facts.map(usize::try_from) {
            return pages.saturating_mul(page_size);
        }
    }
    usize::MAX
}
