//! What the pool is built from: the standard library, or under `cfg(loom)` its counterparts.

#[cfg(loom)]
pub(super) use modelled::*;
#[cfg(not(loom))]
pub(super) use real::*;

#[cfg(not(loom))]
mod real {
    pub use std::sync::atomic::{AtomicU8, AtomicUsize};
    pub use std::time::Instant;
    pub use std::{hint, thread};

    /// Has the methods of loom's, which must see where each access ends.
    pub struct UnsafeCell<T>(std::cell::UnsafeCell<T>);

    impl<T> UnsafeCell<T> {
        pub fn new(value: T) -> Self {
            UnsafeCell(value.into())
        }

        pub fn with(&self, read: impl FnOnce(*const T)) {
            read(self.0.get());
        }

        pub fn with_mut(&self, write: impl FnOnce(*mut T)) {
            write(self.0.get());
        }
    }
}

#[cfg(loom)]
mod modelled {
    use std::time::Duration;

    pub use loom::cell::UnsafeCell;
    pub use loom::sync::atomic::{AtomicU8, AtomicUsize};
    pub use loom::{hint, thread};

    /// Loom replays each run, so the clock must not vary: any two readings are this far apart. A
    /// helper's patience then lasts for two polls.
    const INTERVAL: Duration = Duration::from_micros(30);

    #[derive(Clone, Copy)]
    pub struct Instant;

    impl Instant {
        pub fn now() -> Instant {
            Instant
        }

        pub fn elapsed(&self) -> Duration {
            INTERVAL
        }
    }

    impl std::ops::Sub for Instant {
        type Output = Duration;

        fn sub(self, _: Instant) -> Duration {
            INTERVAL
        }
    }
}
