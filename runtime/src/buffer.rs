//! Owned, aligned, initialised bytes.

use std::alloc::{self, Layout};
use std::ptr::NonNull;

use crate::abi::BUFFER_ALIGNMENT;

/// Bytes at an address that never changes and is a multiple of [`BUFFER_ALIGNMENT`].
pub struct Buffer {
    allocation: NonNull<u8>,
    layout: Layout,
    len: usize,
}

// SAFETY: a buffer owns its bytes, like a `Vec<u8>`.
unsafe impl Send for Buffer {}
// SAFETY: safe code cannot write through a shared reference.
unsafe impl Sync for Buffer {}

impl Buffer {
    /// Allocates `len` zeros, or gives `None` if the memory is not to be had.
    pub fn zeroed(len: usize) -> Option<Buffer> {
        // Aligning by hand lets the allocator use `calloc`, which leaves fresh pages untouched.
        let layout = Layout::from_size_align(len.checked_add(BUFFER_ALIGNMENT)?, 1).ok()?;
        // SAFETY: the layout is not empty.
        let allocation = NonNull::new(unsafe { alloc::alloc_zeroed(layout) })?;
        Some(Buffer { allocation, layout, len })
    }

    /// Allocates a copy of `bytes`.
    pub fn copy_of(bytes: &[u8]) -> Option<Buffer> {
        let mut buffer = Buffer::zeroed(bytes.len())?;
        buffer.bytes_mut().copy_from_slice(bytes);
        Some(buffer)
    }

    /// The first byte. It may be written through while no slice of the buffer is alive.
    pub fn as_ptr(&self) -> *mut u8 {
        self.allocation.as_ptr().map_addr(|address| address.next_multiple_of(BUFFER_ALIGNMENT))
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: `len` initialised bytes follow the aligned address.
        unsafe { std::slice::from_raw_parts(self.as_ptr(), self.len) }
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: as in `bytes`, and the borrow is exclusive.
        unsafe { std::slice::from_raw_parts_mut(self.as_ptr(), self.len) }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: this is the allocation that `zeroed` made, with its layout.
        unsafe { alloc::dealloc(self.allocation.as_ptr(), self.layout) }
    }
}
