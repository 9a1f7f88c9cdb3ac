//! Memory that ends at an inaccessible page, so that one byte too many is a fault.

use std::ptr;

/// Which end of the bytes touches the inaccessible page.
#[derive(Clone, Copy, Debug)]
pub enum Side {
    Start,
    End,
}

pub struct Fenced {
    mapping: *mut u8,
    mapped: usize,
    start: usize,
    len: usize,
}

impl Fenced {
    pub fn new(bytes: &[u8], side: Side) -> Fenced {
        // SAFETY: this only asks a question.
        let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        let (len, usable) = (bytes.len(), bytes.len().next_multiple_of(page));
        let (mapped, flags) = (usable + 2 * page, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: the mapping is new, and the part that is opened lies within it.
        let mapping = unsafe {
            let mapping = libc::mmap(ptr::null_mut(), mapped, libc::PROT_NONE, flags, -1, 0);
            assert_ne!(mapping, libc::MAP_FAILED);
            let open = libc::PROT_READ | libc::PROT_WRITE;
            // qemu refuses an empty range.
            assert!(usable == 0 || libc::mprotect(mapping.byte_add(page), usable, open) == 0);
            mapping.cast()
        };
        let start = page + if matches!(side, Side::End) { usable - len } else { 0 };
        let mut fenced = Fenced { mapping, mapped, start, len };
        fenced.bytes().copy_from_slice(bytes);
        fenced
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: these bytes are accessible, initialised and borrowed from their only owner.
        unsafe { std::slice::from_raw_parts_mut(self.mapping.add(self.start), self.len) }
    }
}

impl Drop for Fenced {
    fn drop(&mut self) {
        // SAFETY: nothing borrows the mapping any more.
        unsafe { libc::munmap(self.mapping.cast(), self.mapped) };
    }
}
