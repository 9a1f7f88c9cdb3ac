//! Where the arenas of a call get their first memory: from the kernel, or from the caller.

use std::marker::PhantomData;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use super::Arena;
use crate::Lock;
use crate::abi::BUFFER_ALIGNMENT;
use crate::threads::lock;

/// Scratch up to this size is kept whatever the calls need.
const ALWAYS_KEPT: usize = 64 << 20;

/// Larger scratch is kept while it is within this factor of what two calls in a row needed.
const MAX_EXCESS: usize = 4;

/// The arenas of one call at a time, one for each worker.
pub(crate) struct Scratch {
    /// Only trimming takes the lock of another worker.
    arenas: Box<[Mutex<Arena>]>,
    /// The sum over the arenas.
    resident: AtomicUsize,
    /// The most bytes that the call has had in use.
    demand: AtomicUsize,
    is_spoilt: AtomicBool,
}

impl Scratch {
    fn new(workers: usize) -> Scratch {
        Scratch {
            arenas: (0..workers).map(|_| Mutex::default()).collect(),
            resident: AtomicUsize::new(0),
            demand: AtomicUsize::new(0),
            is_spoilt: AtomicBool::new(false),
        }
    }

    pub fn with_arena<T>(&self, worker: usize, change: impl FnOnce(&mut Arena) -> T) -> T {
        let mut arena = lock(&self.arenas[worker]);
        let before = arena.resident();
        let outcome = change(&mut arena);
        if arena.resident() != before {
            self.resident.fetch_add(arena.resident().wrapping_sub(before), Relaxed);
        }
        outcome
    }

    pub fn resident(&self) -> usize {
        self.resident.load(Relaxed)
    }

    /// Gives the free pages of every arena back to the system.
    #[cold]
    pub fn trim(&self) {
        for worker in 0..self.arenas.len() {
            self.with_arena(worker, Arena::trim);
        }
    }

    pub fn note_demand(&self, bytes: usize) {
        if bytes > self.demand.load(Relaxed) {
            self.demand.fetch_max(bytes, Relaxed);
        }
    }

    /// Keeps this scratch from being used by another call.
    pub fn spoil(&self) {
        self.is_spoilt.store(true, Relaxed);
    }
}

/// The scratch of finished calls, kept so that the next call finds its pages mapped and in cache.
pub(crate) struct KeptScratch {
    workers: usize,
    shelf: Lock<Shelf>,
    /// What is resident of the scratch that the next call would take.
    resident: AtomicUsize,
}

#[derive(Default)]
struct Shelf {
    /// One for each call that ran at once.
    #[expect(clippy::vec_box, reason = "a call holds only the pointer")]
    idle: Vec<Box<Scratch>>,
    last_demand: usize,
}

impl KeptScratch {
    pub fn new(workers: usize) -> Self {
        KeptScratch { workers: workers.max(1), shelf: Lock::default(), resident: 0.into() }
    }

    pub fn resident(&self) -> usize {
        self.resident.load(Relaxed)
    }

    pub fn take(&self) -> Box<Scratch> {
        let mut shelf = self.shelf.lock();
        let scratch = shelf.idle.pop();
        self.resident.store(shelf.idle.last().map_or(0, |next| next.resident()), Relaxed);
        drop(shelf);
        scratch.unwrap_or_else(|| Box::new(Scratch::new(self.workers)))
    }

    /// Keeps the scratch of a call that has ended, if it is likely to be needed again.
    pub fn keep(&self, mut scratch: Box<Scratch>) {
        if *scratch.is_spoilt.get_mut() {
            return;
        }
        let demand = std::mem::take(scratch.demand.get_mut());
        let mut shelf = self.shelf.lock();
        let lasting_demand = demand.min(shelf.last_demand);
        shelf.last_demand = demand;
        if scratch.resident() <= ALWAYS_KEPT.max(lasting_demand.saturating_mul(MAX_EXCESS)) {
            self.resident.store(scratch.resident(), Relaxed);
            shelf.idle.push(scratch);
        }
    }
}

/// How much scratch memory a call needs.
#[derive(Clone, Copy, Debug, Default)]
pub struct ScratchSize {
    /// Bytes for the calling thread, which also takes part in parallel loops.
    caller: usize,
    /// Bytes for each other thread.
    worker: usize,
}

impl ScratchSize {
    /// Counts one allocation, which every thread makes if it is inside a parallel loop.
    pub fn add(&mut self, bytes: usize, alignment: usize, in_parallel: bool) {
        let footprint = Arena::footprint(bytes, alignment).unwrap_or(usize::MAX);
        self.caller = self.caller.saturating_add(footprint);
        if in_parallel {
            self.worker = self.worker.saturating_add(footprint);
        }
    }

    /// The bytes that a call on this many threads needs, however they are aligned.
    pub fn total(self, threads: usize) -> usize {
        let bytes =
            self.worker.saturating_mul(threads.saturating_sub(1)).saturating_add(self.caller);
        if bytes == 0 { 0 } else { bytes.saturating_add(BUFFER_ALIGNMENT) }
    }
}

/// The caller's memory, divided among the threads. The calling thread gets all that is left over.
pub(crate) struct LentScratch<'a> {
    start: *mut u8,
    len: usize,
    worker_len: usize,
    threads: usize,
    borrow: PhantomData<&'a mut [u8]>,
}

impl<'a> LentScratch<'a> {
    /// Gives `None` if there are too few bytes.
    pub fn new(bytes: &'a mut [u8], size: ScratchSize, threads: usize) -> Option<Self> {
        if bytes.len() < size.total(threads) {
            return None;
        }
        let padding = (bytes.as_ptr().addr().wrapping_neg() % BUFFER_ALIGNMENT).min(bytes.len());
        let bytes = &mut bytes[padding..];
        let (start, len) = (bytes.as_mut_ptr(), bytes.len());
        Some(LentScratch { start, len, worker_len: size.worker, threads, borrow: PhantomData })
    }

    pub fn take(&self, worker: usize) -> Arena {
        assert!(worker < self.threads);
        let (offset, len) = match worker.checked_sub(1) {
            Some(other) => (other * self.worker_len, self.worker_len),
            None => {
                let offset = (self.threads - 1) * self.worker_len;
                (offset, self.len - offset)
            }
        };
        Arena::over(self.start.wrapping_add(offset), len)
    }
}
