//! Locks that a child of `fork` can take.
//!
//! A child has only the thread that forked, so a lock that another one held is never released, and
//! what it guards may be half changed. The child gets a default value in its place. For the same
//! reason, whatever is computed once sits in a cell of `once_cell::race`, where nobody waits.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};

use once_cell::race::OnceBox;

/// 0 until forks are counted, then [`FIRST`], and one more in each child.
static GENERATION: AtomicU32 = AtomicU32::new(0);

const FIRST: u32 = 1;

/// Marks a generation in [`Lock::checked`] while a thread of it checks the lock.
const CHECKING: u32 = 1 << 31;

/// A number that differs between a process and its children.
#[inline]
pub(crate) fn generation() -> u32 {
    match GENERATION.load(Acquire) {
        0 => start_counting(),
        generation => generation,
    }
}

/// Whether this process was forked from one that had asked for its generation.
pub(crate) fn is_child() -> bool {
    generation() != FIRST
}

/// Threads that race here each register the handler, which only makes the steps larger.
#[cold]
fn start_counting() -> u32 {
    #[cfg(unix)]
    {
        extern "C" fn count() {
            GENERATION.fetch_add(1, Relaxed);
        }
        // SAFETY: the handler only changes an atomic, which is allowed in any child.
        unsafe { libc::pthread_atfork(None, None, Some(count)) };
    }
    GENERATION.fetch_max(FIRST, Release).max(FIRST)
}

/// A mutex that survives `fork`, and panics too: one failed call must not fail all later ones.
#[derive(Default)]
pub struct Lock<T> {
    mutex: Mutex<T>,
    /// The last generation that has made sure that the mutex is free or replaced.
    checked: AtomicU32,
    replacement: OnceBox<Lock<T>>,
}

impl<T: Default> Lock<T> {
    pub const fn new(value: T) -> Self {
        Lock { mutex: Mutex::new(value), checked: AtomicU32::new(0), replacement: OnceBox::new() }
    }

    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.usable().lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
        try_lock(self.usable())
    }

    fn usable(&self) -> &Mutex<T> {
        let generation = generation();
        if self.checked.load(Acquire) != generation {
            self.check(generation);
        }
        self.replacement.get().map_or(&self.mutex, Lock::usable)
    }

    /// No thread of this process takes the mutex before the check, so any holder is gone.
    #[cold]
    fn check(&self, generation: u32) {
        let claim = |last: u32| (last & !CHECKING != generation).then_some(generation | CHECKING);
        if self.checked.fetch_update(Acquire, Acquire, claim).is_ok() {
            if try_lock(&self.mutex).is_none() {
                self.replacement.get_or_init(Box::default);
            }
            self.checked.store(generation, Release);
        }
        while self.checked.load(Acquire) != generation {
            std::thread::yield_now();
        }
    }
}

fn try_lock<T>(mutex: &Mutex<T>) -> Option<MutexGuard<'_, T>> {
    match mutex.try_lock() {
        Ok(guard) => Some(guard),
        Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => None,
    }
}
