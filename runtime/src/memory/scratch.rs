//! Where the arenas of a call get their first memory: from the kernel, or from the caller.

use std::marker::PhantomData;
use std::sync::{Mutex, MutexGuard};

use super::{Arena, Buffer};
use crate::abi::BUFFER_ALIGNMENT;
use crate::threads::lock;

/// The chunks of finished calls, kept so that the next call finds its pages mapped and in cache.
/// There is one shelf for each worker, with one set of chunks for each call that ran at once.
pub(crate) struct KeptScratch(Box<[Mutex<Vec<Vec<Buffer>>>]>);

impl KeptScratch {
    pub fn new(workers: usize) -> Self {
        KeptScratch((0..workers.max(1)).map(|_| Mutex::default()).collect())
    }

    pub fn take(&self, worker: usize) -> Arena {
        Arena::with_buffers(self.shelf(worker).pop().unwrap_or_default())
    }

    pub fn keep(&self, worker: usize, arena: &mut Arena) {
        let buffers = arena.take_buffers();
        if !buffers.is_empty() {
            self.shelf(worker).push(buffers);
        }
    }

    fn shelf(&self, worker: usize) -> MutexGuard<'_, Vec<Vec<Buffer>>> {
        lock(&self.0[worker % self.0.len()])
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
