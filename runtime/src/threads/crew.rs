//! The workers that are busy in one parallel loop, so that one can wait for the others' memory.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use super::lock;

/// Waiting is rare, so a worker that releases memory need not tell anyone.
const RETRY_INTERVAL: Duration = Duration::from_micros(100);

#[derive(Default)]
pub(crate) struct Crew {
    /// How many workers are in the loop, and not waiting.
    running: AtomicUsize,
    /// Held during an attempt, so that no other waiter starts to run meanwhile.
    attempt: Mutex<()>,
}

impl Crew {
    pub fn take_part(&self, work: impl FnOnce()) {
        self.running.fetch_add(1, SeqCst);
        work();
        self.running.fetch_sub(1, SeqCst);
    }

    /// Repeats a worker's `attempt` until it succeeds, or has failed while no other worker ran.
    #[cold]
    pub fn retry<E>(&self, attempt: impl Fn() -> Result<(), E>) -> Result<(), E> {
        self.running.fetch_sub(1, SeqCst);
        loop {
            let turn = lock(&self.attempt);
            let was_alone = self.running.load(SeqCst) == 0;
            let outcome = attempt();
            if outcome.is_ok() || (was_alone && self.running.load(SeqCst) == 0) {
                self.running.fetch_add(1, SeqCst);
                return outcome;
            }
            drop(turn);
            thread::sleep(RETRY_INTERVAL);
        }
    }
}
