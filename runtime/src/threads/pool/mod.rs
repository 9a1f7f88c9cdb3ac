//! The default threads, tuned for many short parallel loops in a row.
//!
//! Waking a sleeping thread takes tens of microseconds, as long as a small loop runs. So a helper
//! polls its own mailbox for [a while](patience) before it sleeps, and the caller never waits for
//! one that has not started: it takes the offer back. Helpers start at the first parallel loop. One
//! loop has the pool at a time; a loop that finds it busy runs on its calling thread.

mod patience;
mod sync;
#[cfg(all(test, loom))]
mod under_loom;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use patience::Patience;
use sync::{AtomicU8, AtomicUsize, Instant, UnsafeCell, hint, thread};

use super::Executor;
use crate::{Lock, fork};

/// Polls between two offers of the core to other threads.
const POLLS_PER_YIELD: u32 = if cfg!(loom) { 1 } else { 256 };

const HELPER_STACK: usize = 8 << 20;

static POOL: Lock<Pool> = Lock::new(Pool { helpers: Vec::new(), generation: 0 });

/// Whether the call that last had the pool still runs, and so may come with another loop. It is
/// only a hint.
static IS_IN_CALL: AtomicBool = AtomicBool::new(false);

#[derive(Default)]
struct Pool {
    helpers: Vec<Helper>,
    /// The process whose threads they are.
    generation: u32,
}

/// The process's pool of helper threads.
pub(crate) struct SharedPool;

impl SharedPool {
    /// Tells the helpers that no more loops of this call will come.
    pub fn end_call() {
        IS_IN_CALL.store(false, Relaxed);
    }
}

impl Executor for SharedPool {
    fn run(&self, workers: usize, task: &(dyn Fn(usize) + Sync)) {
        let Some(mut pool) = POOL.try_lock() else { return task(0) };
        if pool.generation != fork::generation() {
            *pool = Pool { helpers: Vec::new(), generation: fork::generation() };
        }
        if !IS_IN_CALL.load(Relaxed) {
            IS_IN_CALL.store(true, Relaxed);
        }
        pool.run(workers, task);
    }
}

impl Pool {
    fn run(&mut self, workers: usize, task: &(dyn Fn(usize) + Sync)) {
        let helpers = &mut self.helpers;
        while helpers.len() + 1 < workers {
            let Some(helper) = Helper::start(helpers.len() + 1) else { break };
            helpers.push(helper);
        }
        let engaged = Engaged(&helpers[..helpers.len().min(workers.saturating_sub(1))]);
        // SAFETY: dropping `engaged` ends every use of the task, also when this thread unwinds.
        let lasting: Task = unsafe { std::mem::transmute(task) };
        engaged.0.iter().for_each(|helper| helper.offer(lasting));
        task(0);
    }
}

struct Engaged<'a>(&'a [Helper]);

impl Drop for Engaged<'_> {
    fn drop(&mut self) {
        self.0.iter().for_each(Helper::finish);
    }
}

type Task = &'static (dyn Fn(usize) + Sync);

const IDLE: u8 = 0;
const OFFERED: u8 = 1;
const RUNNING: u8 = 2;
/// A helper lasts as long as its process, but loom needs every thread to end.
#[cfg(loom)]
const DISMISSED: u8 = 3;

/// On cache lines of its own, so that polling disturbs nobody.
#[repr(align(128))]
struct Mailbox {
    state: AtomicU8,
    /// Counts the offers, so that the helper also learns of those that were taken back.
    offers: AtomicUsize,
    task: UnsafeCell<*const (dyn Fn(usize) + Sync)>,
}

// SAFETY: the pool's holder writes `task` only while idle, and the helper reads it only while
// running. The task itself is `Sync`.
unsafe impl Sync for Mailbox {}
// SAFETY: as above.
unsafe impl Send for Mailbox {}

struct Helper {
    mailbox: Arc<Mailbox>,
    thread: thread::Thread,
}

impl Helper {
    fn start(worker: usize) -> Option<Helper> {
        let nothing: Task = &|_| {};
        let mailbox = Arc::new(Mailbox {
            state: AtomicU8::new(IDLE),
            offers: AtomicUsize::new(0),
            task: UnsafeCell::new(nothing),
        });
        let own = Arc::clone(&mailbox);
        let builder = thread::Builder::new().name(format!("veclift-{worker}"));
        let handle = builder.stack_size(HELPER_STACK).spawn(move || own.serve(worker)).ok()?;
        Some(Helper { mailbox, thread: handle.thread().clone() })
    }

    fn offer(&self, task: Task) {
        // SAFETY: the helper is idle, and only the pool's holder gets here.
        self.mailbox.task.with_mut(|slot| unsafe { *slot = task });
        self.announce(OFFERED);
    }

    fn announce(&self, state: u8) {
        self.mailbox.state.store(state, Release);
        self.mailbox.offers.store(self.mailbox.offers.load(Relaxed) + 1, Release);
        self.thread.unpark();
    }

    /// Takes the offer back, or waits until the helper is done with it.
    fn finish(&self) {
        let state = &self.mailbox.state;
        if state.compare_exchange(OFFERED, IDLE, Relaxed, Relaxed).is_err() {
            while !poll(|| state.load(Acquire) == IDLE) {
                thread::yield_now();
            }
        }
    }
}

impl Mailbox {
    fn serve(&self, worker: usize) {
        let mut patience = Patience::default();
        loop {
            let began = Instant::now();
            let offers = self.offers.load(Acquire);
            if self.state.compare_exchange(OFFERED, RUNNING, Acquire, Relaxed).is_ok() {
                // SAFETY: the offering thread keeps the task alive until the state is idle again.
                self.task.with(|task| unsafe { (**task)(worker) });
                self.state.store(IDLE, Release);
            }
            #[cfg(loom)]
            if self.state.load(Relaxed) == DISMISSED {
                return;
            }
            patience.earn(began.elapsed());
            wait_until(|| self.offers.load(Relaxed) != offers, &mut patience);
        }
    }
}

/// Polls during a call and for as long after it as the patience lasts, and then sleeps.
fn wait_until(has_offer: impl Fn() -> bool, patience: &mut Patience) {
    let idle_since = Instant::now();
    let mut last_look = idle_since;
    while !poll(&has_offer) {
        let now = Instant::now();
        if IS_IN_CALL.load(Relaxed) {
            patience.earn(now - last_look);
        } else {
            patience.spend(now - last_look);
        }
        last_look = now;
        if patience.is_spent() || now - idle_since > patience::MAX {
            *patience = Patience::default();
            while !has_offer() {
                thread::park();
            }
            return;
        }
        thread::yield_now();
    }
}

/// Spins for a few microseconds at most, and tells whether the condition came true.
fn poll(condition: impl Fn() -> bool) -> bool {
    (0..POLLS_PER_YIELD).any(|_| {
        let met = condition();
        if !met {
            hint::spin_loop();
        }
        met
    })
}
