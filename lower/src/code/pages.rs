//! Pages for code, from a few large mappings.
//!
//! A process may have only so many mappings, and each gap or change of protection among its pages
//! starts another. So pages are never unmapped. Those that are dropped give up their memory, stay
//! executable like their neighbours, and wait for the next code of their size.

use region::Protection;
use veclift_runtime::{Lock, discard_pages};

/// The least that is mapped at a time.
const MIN_MAPPING: usize = 1 << 20;

const SIZES: usize = usize::BITS as usize;

/// The addresses of unused pages, by the logarithm of their size.
static UNUSED: [Lock<Vec<usize>>; SIZES] = [const { Lock::new(Vec::new()) }; SIZES];

/// Consecutive pages, whose size is a power of two.
pub struct Pages {
    address: usize,
    size: usize,
}

impl Pages {
    /// Takes writable pages for at least `bytes`.
    pub fn writable(bytes: usize) -> region::Result<Pages> {
        let size = bytes.next_power_of_two().max(region::page::size());
        let mut unused = UNUSED[size.ilog2() as usize].lock();
        if unused.is_empty() {
            let mut mapping = region::alloc(size.max(MIN_MAPPING), Protection::READ_WRITE)?;
            let start = mapping.as_mut_ptr::<u8>().expose_provenance();
            unused.extend((start..start + mapping.len()).step_by(size).rev());
            std::mem::forget(mapping);
        }
        let address = unused.pop().expect("a mapping has room for one");
        drop(unused);
        let mut pages = Pages { address, size };
        pages.protect(Protection::READ_WRITE)?;
        Ok(pages)
    }

    pub fn as_ptr(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.address)
    }

    pub fn protect(&mut self, protection: Protection) -> region::Result<()> {
        // SAFETY: The pages belong to this value alone, which nothing borrows.
        unsafe { region::protect(self.as_ptr(), self.size, protection) }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: The pages belong to this value alone.
        unsafe { discard_pages(self.as_ptr(), self.size) };
        UNUSED[self.size.ilog2() as usize].lock().push(self.address);
    }
}
