//! The memory of one call, against its limit.
//!
//! A request fails if what the call uses would pass the limit. Pages that it has released, or that
//! an earlier call left, are resident too: they go back to the system before they would pass it.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::Executable;
use crate::memory::Scratch;

pub(crate) struct Account<'a> {
    pub(super) executable: &'a Executable,
    /// The bytes in use, in arenas and apart from them.
    used: AtomicUsize,
    /// The bytes in use apart from the arenas: results and descriptors.
    apart: AtomicUsize,
    /// Taken from the kernel when it is first needed.
    scratch: OnceLock<Box<Scratch>>,
}

impl<'a> Account<'a> {
    #[inline(always)]
    pub fn new(executable: &'a Executable) -> Self {
        let (used, apart) = (AtomicUsize::new(0), AtomicUsize::new(0));
        Account { executable, used, apart, scratch: OnceLock::new() }
    }

    /// Whether the call could use this many bytes more.
    pub fn has_room_for(&self, bytes: usize) -> bool {
        self.admits(self.used.load(Relaxed).saturating_add(bytes))
    }

    /// Counts bytes that an arena is about to give out.
    pub fn charge(&self, bytes: usize) -> Result<(), String> {
        let add = |used: usize| used.checked_add(bytes).filter(|&used| self.admits(used));
        self.used.fetch_update(Relaxed, Relaxed, add).map(drop).map_err(|_| {
            let limit = self.executable.environment.memory_limit.bytes();
            format!("allocating {bytes} bytes exceeds the memory limit of {limit} bytes for a call")
        })
    }

    pub fn refund(&self, bytes: usize) {
        self.used.fetch_sub(bytes, Relaxed);
    }

    /// Counts bytes that are about to be allocated apart from the arenas.
    pub fn charge_apart(&self, bytes: usize) -> Result<(), String> {
        self.charge(bytes)?;
        self.apart.fetch_add(bytes, Relaxed);
        let kept = &self.executable.scratch;
        if self.is_exceeded_by(self.scratch.get().map_or(kept.resident(), |own| own.resident())) {
            self.scratch().trim();
        }
        Ok(())
    }

    pub fn refund_apart(&self, bytes: usize) {
        self.apart.fetch_sub(bytes, Relaxed);
        self.refund(bytes);
    }

    /// Whether the call would pass its limit with this many bytes resident in arenas.
    pub fn is_exceeded_by(&self, resident: usize) -> bool {
        !self.admits(self.apart.load(Relaxed).saturating_add(resident))
    }

    pub fn scratch(&self) -> &Scratch {
        self.scratch.get_or_init(|| self.executable.scratch.take())
    }

    /// Notes how much scratch the call has a use for, which decides how much of it is kept.
    pub fn note_demand(&self) {
        let in_arenas = self.used.load(Relaxed).saturating_sub(self.apart.load(Relaxed));
        self.scratch().note_demand(in_arenas);
    }

    /// A failed call may have taken all the memory there is, so the kernel does not keep it.
    pub fn note_failure(&self) {
        if let Some(scratch) = self.scratch.get() {
            scratch.spoil();
        }
    }

    fn admits(&self, bytes: usize) -> bool {
        let environment = &self.executable.environment;
        environment.memory_limit.admits(bytes.saturating_add(environment.global_bytes))
    }

    #[inline(never)]
    fn return_scratch(&mut self) {
        if let Some(scratch) = self.scratch.take() {
            self.executable.scratch.keep(scratch);
        }
    }
}

impl Drop for Account<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.scratch.get().is_some() {
            self.return_scratch();
        }
    }
}
