//! A bounded store of compiled kernels.

use std::fmt;
use std::hash::Hash;

use indexmap::IndexMap;
use veclift_runtime::Lock;

use crate::{Kernel, Result};

/// Keeps the most recently used kernels, under keys of your choice: a program's text, a list of
/// shapes, an expression. Threads can share one.
///
/// ```
/// use veclift::{Cache, Jit};
///
/// let text = "func.func @main() { return }";
/// let cache = Cache::new(100);
/// let first = cache.get_or_compile(text, || Jit::new().compile(text)?.function("main"))?;
/// let second = cache.get_or_compile(text, || unreachable!("it is in the cache"))?;
/// assert_eq!((first.name(), second.name(), cache.len()), ("main", "main", 1));
/// # Ok::<(), veclift::Error>(())
/// ```
pub struct Cache<K> {
    capacity: usize,
    state: Lock<State<K>>,
}

struct State<K> {
    /// Each kernel, with the time of its last use.
    kernels: IndexMap<K, (Kernel, u64)>,
    clock: u64,
}

impl<K: Hash + Eq> Cache<K> {
    /// An empty cache that holds at most `capacity` kernels.
    pub fn new(capacity: usize) -> Self {
        Cache { capacity, state: Lock::default() }
    }

    /// Returns the kernel for `key`, or else compiles and keeps one. An error is not kept.
    ///
    /// Other threads use the cache meanwhile. If two compile for one key, both get the first's.
    pub fn get_or_compile(
        &self,
        key: K,
        compile: impl FnOnce() -> Result<Kernel>,
    ) -> Result<Kernel> {
        if let Some(kernel) = self.state.lock().touch(&key) {
            return Ok(kernel);
        }
        let kernel = compile()?;
        let mut state = self.state.lock();
        if let Some(kernel) = state.touch(&key) {
            return Ok(kernel);
        }
        let State { kernels, clock } = &mut *state;
        kernels.insert(key, (kernel.clone(), *clock));
        if kernels.len() > self.capacity {
            let oldest = (0..kernels.len()).min_by_key(|&index| kernels[index].1);
            kernels.swap_remove_index(oldest.unwrap_or(0));
        }
        Ok(kernel)
    }

    /// The number of kernels held.
    pub fn len(&self) -> usize {
        self.state.lock().kernels.len()
    }

    /// Whether no kernel is held.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Drops every kernel. Clones that were handed out stay usable.
    pub fn clear(&self) {
        self.state.lock().kernels.clear();
    }
}

impl<K> Default for State<K> {
    fn default() -> Self {
        State { kernels: IndexMap::new(), clock: 0 }
    }
}

impl<K: Hash + Eq> State<K> {
    fn touch(&mut self, key: &K) -> Option<Kernel> {
        self.clock += 1;
        let (kernel, last_use) = self.kernels.get_mut(key)?;
        *last_use = self.clock;
        Some(kernel.clone())
    }
}

impl<K: Hash + Eq> fmt::Debug for Cache<K> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Cache({} of {} kernels)", self.len(), self.capacity)
    }
}
