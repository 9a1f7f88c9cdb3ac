//! The storage of constants.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, Range};
use std::sync::Arc;

use memmap2::MmapMut;

const CACHE_LINE: usize = 64;
const HUGE_PAGE: usize = 2 << 20;

/// Immutable shared bytes, aligned so that compiled code reads them in place.
#[derive(Clone)]
pub struct Bytes {
    storage: Arc<Storage>,
    range: Range<usize>,
}

enum Storage {
    Heap(Vec<u8>),
    Pages(MmapMut),
}

impl Bytes {
    /// Lets `fill` write `len` bytes, which start as zeros.
    pub fn build(len: usize, fill: impl FnOnce(&mut [u8])) -> Self {
        let (mut storage, range) = huge_pages(len).unwrap_or_else(|| {
            let alignment = len.next_power_of_two().min(CACHE_LINE);
            let bytes = vec![0; len + alignment - 1];
            let range = aligned(&bytes, alignment, len);
            (Storage::Heap(bytes), range)
        });
        fill(match &mut storage {
            Storage::Heap(bytes) => &mut bytes[range.clone()],
            Storage::Pages(bytes) => &mut bytes[range.clone()],
        });
        Self { storage: Arc::new(storage), range }
    }
}

/// A model's weights fill and stream much faster from huge pages.
fn huge_pages(len: usize) -> Option<(Storage, Range<usize>)> {
    if len < HUGE_PAGE || !cfg!(target_os = "linux") {
        return None;
    }
    let pages = MmapMut::map_anon(len + HUGE_PAGE).ok()?;
    let range = aligned(&pages, HUGE_PAGE, len);
    // Only a hint. The last part is left out, since it would take a whole huge page.
    #[cfg(target_os = "linux")]
    pages.advise_range(memmap2::Advice::HugePage, range.start, len - len % HUGE_PAGE).ok();
    Some((Storage::Pages(pages), range))
}

fn aligned(bytes: &[u8], alignment: usize, len: usize) -> Range<usize> {
    let start = bytes.as_ptr().addr().wrapping_neg() % alignment;
    start..start + len
}

impl From<&[u8]> for Bytes {
    fn from(bytes: &[u8]) -> Self {
        Self::build(bytes.len(), |copy| copy.copy_from_slice(bytes))
    }
}

impl Deref for Bytes {
    type Target = [u8];
    fn deref(&self) -> &[u8] {
        match &*self.storage {
            Storage::Heap(bytes) => &bytes[self.range.clone()],
            Storage::Pages(bytes) => &bytes[self.range.clone()],
        }
    }
}

impl PartialEq for Bytes {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.storage, &other.storage) || **self == **other
    }
}

impl Eq for Bytes {}

impl Hash for Bytes {
    /// Hashes only a prefix, so that looking up a model's weights does not read them.
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.len(), &self[..self.len().min(256)]).hash(state);
    }
}

impl fmt::Debug for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes", self.len())
    }
}
