//! Parallel loops: who runs them, and how their iterations are shared out.

mod crew;
mod parallel_for;
mod pool;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use crew::Crew;
pub(crate) use parallel_for::parallel_for;
pub(crate) use pool::SharedPool;

/// Threads for a kernel's parallel loops to run on.
///
/// ```
/// # use veclift_runtime::Executor;
/// struct Scoped;
///
/// impl Executor for Scoped {
///     fn run(&self, workers: usize, task: &(dyn Fn(usize) + Sync)) {
///         std::thread::scope(|scope| {
///             for worker in 1..workers {
///                 scope.spawn(move || task(worker));
///             }
///             task(0);
///         });
///     }
/// }
/// ```
pub trait Executor: Sync {
    /// Calls `task` with each number below `workers`, on as many threads as are free, and returns
    /// when those calls have.
    ///
    /// Each call works until nothing is left to do, so a busy pool may leave calls out, or make
    /// them one after the other. Giving a number to the same thread each time keeps caches warm.
    fn run(&self, workers: usize, task: &(dyn Fn(usize) + Sync));
}

/// Runs everything on the calling thread.
impl Executor for () {
    fn run(&self, _workers: usize, task: &(dyn Fn(usize) + Sync)) {
        task(0);
    }
}

/// Locks a mutex that only one call uses, even after a panic. Others are [`Lock`](crate::Lock)s.
pub(crate) fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
