//! The allocator of one thread in one call.
//!
//! It is first fit over a list of chunks that only grows during a call, so a use after release
//! reads stale data but never unmapped memory. Its records lie outside the chunks, where a program
//! cannot overwrite them. The same requests on the same chunks get the same addresses, so a second
//! call touches only pages that the first one did. It keeps a bound on how many those are, and can
//! give the free ones back to the system.

use std::ops::Range;

use smallvec::SmallVec;

use super::{Buffer, discard_pages};
use crate::abi::BUFFER_ALIGNMENT;

/// Small requests share a chunk of at least this size.
const MIN_CHUNK: usize = 64 << 10;

/// Blocks are ranges of positions: the chunks are numbered one after the other, with a gap between
/// them. New blocks then sort last, wherever the system put their chunk.
type Blocks = SmallVec<[Range<usize>; 16]>;

struct Chunk {
    address: *mut u8,
    positions: Range<usize>,
    /// No page from this position on is resident on the arena's account.
    touched: usize,
    /// `None` if the memory is borrowed.
    owner: Option<Buffer>,
}

#[derive(Default)]
pub(crate) struct Arena {
    chunks: SmallVec<[Chunk; 4]>,
    /// Sorted, with no two adjacent.
    free: Blocks,
    /// Sorted.
    live: Blocks,
    /// A bound on the bytes that are resident or have been given out.
    resident: usize,
}

// SAFETY: the addresses are those of the arena's own buffers, or of memory that is lent to it alone.
unsafe impl Send for Arena {}

impl Arena {
    /// Starts with borrowed memory, aligned to [`BUFFER_ALIGNMENT`].
    pub fn over(address: *mut u8, len: usize) -> Arena {
        let mut arena = Arena::default();
        arena.add_chunk(address, len, None);
        arena
    }

    pub fn resident(&self) -> usize {
        self.resident
    }

    /// The bytes that a request takes up.
    pub fn footprint(bytes: usize, alignment: usize) -> Option<usize> {
        let padding = alignment.saturating_sub(BUFFER_ALIGNMENT);
        bytes.max(1).checked_add(padding)?.checked_next_multiple_of(BUFFER_ALIGNMENT)
    }

    /// Allocates a [footprint](Self::footprint), and gives its first address with this alignment.
    pub fn allocate(&mut self, footprint: usize, alignment: usize) -> Option<*mut u8> {
        let hole = match self.free.iter().position(|hole| hole.len() >= footprint) {
            Some(hole) => hole,
            None => self.grow(footprint)?,
        };
        let start = self.free[hole].start;
        self.free[hole].start += footprint;
        if self.free[hole].is_empty() {
            self.free.remove(hole);
        }
        let place = self.live.partition_point(|block| block.start < start);
        self.live.insert(place, start..start + footprint);

        let chunk = self.chunks.iter_mut().find(|chunk| chunk.positions.contains(&start))?;
        chunk.touched = chunk.touched.max(start + footprint);
        let address = chunk.address.wrapping_add(start - chunk.positions.start);
        let touched = self.chunks.iter().map(|chunk| chunk.touched - chunk.positions.start).sum();
        self.resident = (self.resident + footprint).min(touched);
        Some(address.map_addr(|address| address.next_multiple_of(alignment.max(1))))
    }

    /// Frees the block around `address`, if there is one, and returns its footprint.
    pub fn release(&mut self, address: *mut u8) -> Option<usize> {
        let position = self.chunks.iter().find_map(|chunk| {
            let offset = address.addr().checked_sub(chunk.address.addr())?;
            (offset < chunk.positions.len()).then(|| chunk.positions.start + offset)
        })?;
        let place = self.live.partition_point(|block| block.end <= position);
        self.live.get(place).filter(|block| block.start <= position)?;
        let mut hole = self.live.remove(place);
        let footprint = hole.len();

        let place = self.free.partition_point(|other| other.start < hole.start);
        if self.free.get(place).is_some_and(|next| next.start == hole.end) {
            hole.end = self.free.remove(place).end;
        }
        match self.free[..place].last_mut() {
            Some(previous) if previous.end == hole.start => previous.end = hole.end,
            _ => self.free.insert(place, hole),
        }
        Some(footprint)
    }

    /// Frees every block, and returns the sum of their footprints.
    pub fn release_all(&mut self) -> usize {
        self.free.clear();
        self.free.extend(self.chunks.iter().map(|chunk| chunk.positions.clone()));
        self.live.drain(..).map(|block| block.len()).sum()
    }

    /// Gives the free pages back to the system, unless they are borrowed.
    pub fn trim(&mut self) {
        for chunk in self.chunks.iter_mut().filter(|chunk| chunk.owner.is_some()) {
            for hole in self.free.iter().filter(|hole| chunk.positions.contains(&hole.start)) {
                let address = chunk.address.wrapping_add(hole.start - chunk.positions.start);
                // SAFETY: the hole lies in the arena's own buffer, and holds unspecified values.
                unsafe { discard_pages(address, hole.len()) };
                if hole.end == chunk.positions.end {
                    chunk.touched = hole.start;
                }
            }
        }
        self.resident = self.live.iter().map(Range::len).sum();
    }

    fn buffers(&self) -> impl Iterator<Item = &Buffer> {
        self.chunks.iter().filter_map(|chunk| chunk.owner.as_ref())
    }

    /// Adds a chunk, and returns the index of its hole. Doubling keeps the chunks few, and pages
    /// that are never touched cost nothing.
    fn grow(&mut self, footprint: usize) -> Option<usize> {
        let capacity = self.buffers().map(Buffer::len).sum::<usize>();
        let buffer = Buffer::zeroed(footprint.max(capacity).max(MIN_CHUNK))
            .or_else(|| Buffer::zeroed(footprint))?;
        self.add_chunk(buffer.as_ptr(), buffer.len(), Some(buffer));
        Some(self.free.len() - 1)
    }

    fn add_chunk(&mut self, address: *mut u8, len: usize, owner: Option<Buffer>) {
        let start = self.chunks.last().map_or(0, |chunk| chunk.positions.end + 1);
        self.chunks.push(Chunk { address, positions: start..start + len, touched: start, owner });
        self.free.push(start..start + len);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allocate(arena: &mut Arena, bytes: usize, alignment: usize) -> *mut u8 {
        arena.allocate(Arena::footprint(bytes, alignment).unwrap(), alignment).unwrap()
    }

    #[test]
    fn live_blocks_are_aligned_and_never_overlap() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut arena, mut live) = (Arena::default(), Vec::<(*mut u8, usize)>::new());
        for _ in 0..3000 {
            if live.len() > random.usize(..40) {
                let (address, _) = live.swap_remove(random.usize(..live.len()));
                assert!(arena.release(address).is_some());
                assert_eq!(arena.release(address), None, "a second release is ignored");
                continue;
            }
            let (bytes, alignment) = (random.usize(..50_000), 1 << random.usize(..10));
            let address = allocate(&mut arena, bytes, alignment);
            let (start, end) = (address.addr(), address.addr() + bytes);
            assert_eq!(start % alignment.max(BUFFER_ALIGNMENT), 0);
            assert!(live.iter().all(|(at, len)| end <= at.addr() || at.addr() + len <= start));
            let holds =
                |b: &Buffer| b.as_ptr().addr() <= start && end <= b.as_ptr().addr() + b.len();
            assert!(arena.buffers().any(holds));
            live.push((address, bytes));
        }
    }

    #[test]
    fn a_growing_buffer_reuses_what_it_leaves_behind() {
        let mut arena = Arena::default();
        let mut current = allocate(&mut arena, 1, 1);
        for kilobytes in 1..1000 {
            let larger = allocate(&mut arena, kilobytes << 10, 1);
            arena.release(std::mem::replace(&mut current, larger));
        }
        assert!(arena.buffers().map(Buffer::len).sum::<usize>() < 10 << 20);
    }

    #[test]
    fn a_second_call_gets_the_same_addresses() {
        let call = |arena: &mut Arena| [100, 1 << 20, 64, 3 << 20].map(|n| allocate(arena, n, 1));
        let mut arena = Arena::default();
        let addresses = call(&mut arena);
        let resident = arena.resident();
        assert_eq!(arena.release_all(), resident);
        assert_eq!((call(&mut arena), arena.resident()), (addresses, resident));
    }

    #[test]
    fn an_outgrown_chunk_counts_until_it_is_trimmed() {
        let mut arena = Arena::default();
        let small = allocate(&mut arena, 1 << 20, 1);
        arena.release(small);
        let large = allocate(&mut arena, 3 << 20, 1);
        // SAFETY: the block is live, and has this size.
        let large = unsafe { std::slice::from_raw_parts_mut(large, 3 << 20) };
        large.fill(7);
        assert_eq!(arena.resident(), 4 << 20);
        arena.trim();
        assert_eq!(arena.resident(), 3 << 20);
        assert!(large.iter().all(|&byte| byte == 7));
    }

    #[test]
    fn impossible_requests_fail() {
        assert_eq!(Arena::footprint(usize::MAX - 3, 1), None);
        assert_eq!(Arena::default().allocate(1 << 62, 1), None);
    }
}
