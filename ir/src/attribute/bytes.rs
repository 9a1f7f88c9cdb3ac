//! The storage of constants.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, Range};
use std::sync::{Arc, Weak};

use memmap2::MmapMut;

const CACHE_LINE: usize = 64;
const HUGE_PAGE: usize = 2 << 20;

/// From this size on, bytes have pages of their own, which go back to the system with them.
const OWN_PAGES: usize = 64 << 10;

/// Up to this size, a debug build tries each way back from a rearrangement.
const MOST_CHECKED: usize = 1 << 20;

/// Immutable shared bytes, aligned so that compiled code reads them in place.
#[derive(Clone)]
pub struct Bytes(Arc<Storage>);

struct Storage {
    memory: Memory,
    range: Range<usize>,
    originals: Vec<Original>,
}

enum Memory {
    Heap(Vec<u8>),
    Pages(MmapMut),
}

/// A part of other bytes, which these hold in another order.
struct Original {
    source: Weak<Storage>,
    part: Range<usize>,
    restore: Box<Restore>,
}

/// Writes the part from the rearranged bytes into its place in the whole source.
type Restore = dyn Fn(&[u8], &mut [u8]) + Send + Sync;

impl Bytes {
    /// Lets `fill` write `len` bytes, which start as zeros.
    pub fn build(len: usize, fill: impl FnOnce(&mut [u8])) -> Self {
        let (mut memory, range) = pages(len).unwrap_or_else(|| {
            let alignment = len.next_power_of_two().min(CACHE_LINE);
            let bytes = vec![0; len + alignment - 1];
            let range = aligned(&bytes, alignment, len);
            (Memory::Heap(bytes), range)
        });
        fill(match &mut memory {
            Memory::Heap(bytes) => &mut bytes[range.clone()],
            Memory::Pages(bytes) => &mut bytes[range.clone()],
        });
        Self(Arc::new(Storage { memory, range, originals: Vec::new() }))
    }

    /// Notes that these new bytes hold all of `source[part]`, so that nobody has to keep both.
    /// `restore` is given them, and writes that part into a whole `source`.
    pub fn holding(
        mut self,
        source: &Bytes,
        part: Range<usize>,
        restore: impl Fn(&[u8], &mut [u8]) + Send + Sync + 'static,
    ) -> Self {
        if cfg!(debug_assertions) && source.len() <= MOST_CHECKED {
            let restored = Bytes::build(source.len(), |whole| restore(&self, whole));
            assert!(restored[part.clone()] == source[part.clone()], "a packing is not undone");
        }
        let original =
            Original { source: Arc::downgrade(&source.0), part, restore: Box::new(restore) };
        Arc::get_mut(&mut self.0).expect("new bytes").originals.push(original);
        self
    }
}

/// A way to have bytes back that are not kept.
pub struct Recipe {
    source: Weak<Storage>,
    len: usize,
    /// The bytes that hold each part, and which of their originals it is.
    parts: Vec<(Bytes, usize)>,
}

impl Recipe {
    /// How to make `source` from `holders`, if they have all of it between them.
    pub fn of(source: &Bytes, holders: &[Bytes]) -> Option<Recipe> {
        let weak = Arc::downgrade(&source.0);
        let mut parts = Vec::new();
        for holder in holders {
            for (index, original) in holder.0.originals.iter().enumerate() {
                if original.source.ptr_eq(&weak) {
                    parts.push((holder.clone(), index));
                }
            }
        }
        let range = |(holder, index): &(Bytes, usize)| holder.0.originals[*index].part.clone();
        parts.sort_by_key(|part| range(part).start);
        let mut covered = 0;
        for part in parts.iter().map(range) {
            if part.start <= covered {
                covered = covered.max(part.end);
            }
        }
        (covered > 0 && covered == source.len()).then_some(Recipe {
            source: weak,
            len: covered,
            parts,
        })
    }

    /// The source itself while somebody keeps it, and else a copy.
    pub fn bytes(&self) -> Bytes {
        if let Some(storage) = self.source.upgrade() {
            return Bytes(storage);
        }
        Bytes::build(self.len, |whole| {
            for (holder, index) in &self.parts {
                (holder.0.originals[*index].restore)(holder, whole);
            }
        })
    }
}

fn pages(len: usize) -> Option<(Memory, Range<usize>)> {
    if len < OWN_PAGES {
        return None;
    }
    if len < HUGE_PAGE || !cfg!(target_os = "linux") {
        return Some((Memory::Pages(MmapMut::map_anon(len).ok()?), 0..len));
    }
    // A model's weights fill and stream much faster from huge pages.
    let pages = MmapMut::map_anon(len + HUGE_PAGE).ok()?;
    let range = aligned(&pages, HUGE_PAGE, len);
    // Only a hint. The last part is left out, since it would take a whole huge page.
    #[cfg(target_os = "linux")]
    pages.advise_range(memmap2::Advice::HugePage, range.start, len - len % HUGE_PAGE).ok();
    Some((Memory::Pages(pages), range))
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
        match &self.0.memory {
            Memory::Heap(bytes) => &bytes[self.0.range.clone()],
            Memory::Pages(bytes) => &bytes[self.0.range.clone()],
        }
    }
}

impl PartialEq for Bytes {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || **self == **other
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
