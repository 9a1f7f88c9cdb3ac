//! The allocator of one thread in one call.
//!
//! It is first fit over a list of chunks that only grows during a call, so a use after release
//! reads stale data but never unmapped memory. Its records lie outside the chunks, where a program
//! cannot overwrite them. The same requests on the same chunks get the same addresses, so a second
//! call touches only pages that the first one did.

use std::ops::Range;

use smallvec::SmallVec;

use super::Buffer;
use crate::abi::BUFFER_ALIGNMENT;

/// Small requests share a chunk of at least this size.
const MIN_CHUNK: usize = 64 << 10;

/// Blocks are ranges of positions: the chunks are numbered one after the other, with a gap between
/// them. New blocks then sort last, wherever the system put their chunk.
type Blocks = SmallVec<[Range<usize>; 16]>;

struct Chunk {
    address: *mut u8,
    positions: Range<usize>,
}

#[derive(Default)]
pub(crate) struct Arena {
    chunks: SmallVec<[Chunk; 4]>,
    owned: Vec<Buffer>,
    /// Sorted, with no two adjacent.
    free: Blocks,
    /// Sorted.
    live: Blocks,
    /// Allocations outside the chunks, which are never reused.
    pub apart: Vec<Buffer>,
}

impl Arena {
    /// Starts with the chunks that an earlier call left.
    pub fn with_buffers(owned: Vec<Buffer>) -> Arena {
        let mut arena = Arena::default();
        owned.iter().for_each(|buffer| arena.add_chunk(buffer.as_ptr(), buffer.len()));
        arena.owned = owned;
        arena
    }

    /// Starts with borrowed memory, aligned to [`BUFFER_ALIGNMENT`].
    pub fn over(address: *mut u8, len: usize) -> Arena {
        let mut arena = Arena::default();
        arena.add_chunk(address, len);
        arena
    }

    pub fn take_buffers(&mut self) -> Vec<Buffer> {
        std::mem::take(&mut self.owned)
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

        let chunk = self.chunks.iter().find(|chunk| chunk.positions.contains(&start))?;
        let address = chunk.address.wrapping_add(start - chunk.positions.start);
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

    /// Adds a chunk, and returns the index of its hole. Doubling keeps the chunks few, and pages
    /// that are never touched cost nothing.
    fn grow(&mut self, footprint: usize) -> Option<usize> {
        let capacity = self.owned.iter().map(Buffer::len).sum::<usize>();
        let buffer = Buffer::zeroed(footprint.max(capacity).max(MIN_CHUNK))
            .or_else(|| Buffer::zeroed(footprint))?;
        self.add_chunk(buffer.as_ptr(), buffer.len());
        self.owned.push(buffer);
        Some(self.free.len() - 1)
    }

    fn add_chunk(&mut self, address: *mut u8, len: usize) {
        let start = self.chunks.last().map_or(0, |chunk| chunk.positions.end + 1);
        self.chunks.push(Chunk { address, positions: start..start + len });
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
            assert!(arena.owned.iter().any(holds));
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
        assert!(arena.owned.iter().map(Buffer::len).sum::<usize>() < 10 << 20);
    }

    #[test]
    fn a_second_call_gets_the_same_addresses() {
        let call = |arena: &mut Arena| [100, 1 << 20, 64, 3 << 20].map(|n| allocate(arena, n, 1));
        let mut first = Arena::default();
        let addresses = call(&mut first);
        assert_eq!(call(&mut Arena::with_buffers(first.take_buffers())), addresses);
    }

    #[test]
    fn impossible_requests_fail() {
        assert_eq!(Arena::footprint(usize::MAX - 3, 1), None);
        assert_eq!(Arena::default().allocate(1 << 62, 1), None);
    }
}
