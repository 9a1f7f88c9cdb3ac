//! The pool in every order of its threads, and with the stale values that its orderings allow.
//! Loom reports a data race, and a helper that sleeps for ever. Its `unpark` orders memory at
//! once, so it cannot tell whether `Mailbox::offers` has the orderings that it needs.
//!
//! ```sh
//! RUSTFLAGS='--cfg loom' cargo test -p veclift-runtime --lib under_loom
//! ```

use std::sync::Arc;

use loom::cell::Cell;
use loom::sync::Mutex;
use loom::thread;

use super::{DISMISSED, Pool};

/// Explores the runs in which at most this many threads are interrupted.
fn model(preemptions: usize, test: fn(Pool) -> Pool) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(preemptions);
    builder.check(move || {
        for helper in test(Pool::default()).helpers {
            helper.announce(DISMISSED);
        }
    });
}

/// How often each worker has run, in plain memory that only the pool puts in order.
struct Runs(Vec<Cell<u32>>);

// SAFETY: loom runs one thread at a time, and fails on the races that this permits.
unsafe impl Sync for Runs {}

impl Runs {
    fn add(&self, worker: usize) {
        self.0[worker].set(self.0[worker].get() + 1);
    }
}

/// Runs one loop, whose workers also call `work`, and tells how often each of them ran.
fn run_loop(pool: &mut Pool, workers: usize, work: impl Fn(usize) + Sync) -> Vec<u32> {
    let runs = Runs((0..workers).map(|_| Cell::new(0)).collect());
    pool.run(workers, &|worker| {
        work(worker);
        runs.add(worker);
    });
    // This writes, and so races with a helper that is late.
    let runs: Vec<u32> = runs.0.iter().map(Cell::take).collect();
    assert!(runs[0] == 1 && runs.iter().all(|&count| count <= 1), "{runs:?}");
    runs
}

#[test]
fn a_task_is_used_only_during_its_loop() {
    model(4, |mut pool| {
        run_loop(&mut pool, 2, |_| {});
        run_loop(&mut pool, 2, |_| {});
        pool
    });
}

#[test]
fn a_helper_wakes_for_each_offer() {
    model(3, |mut pool| {
        for _ in 0..2 {
            let (sender, receiver) = loom::sync::mpsc::channel();
            let receiver = std::sync::Mutex::new(receiver);
            let meet = |worker| match worker {
                0 => receiver.lock().unwrap().recv().unwrap(),
                _ => sender.send(()).unwrap(),
            };
            assert_eq!(run_loop(&mut pool, 2, meet), [1, 1]);
        }
        pool
    });
}

#[test]
fn a_loop_may_have_more_workers_or_fewer_than_the_last() {
    model(2, |mut pool| {
        for workers in [2, 3, 2] {
            run_loop(&mut pool, workers, |_| {});
        }
        pool
    });
}

#[test]
fn the_pool_passes_from_one_caller_to_another() {
    fn call(pool: &Mutex<Pool>) {
        if let Ok(mut pool) = pool.try_lock() {
            run_loop(&mut pool, 2, |_| {});
        }
    }
    model(2, |pool| {
        let pool = Arc::new(Mutex::new(pool));
        let shared = Arc::clone(&pool);
        let other = thread::spawn(move || call(&shared));
        call(&pool);
        other.join().unwrap();
        std::mem::take(&mut pool.lock().unwrap())
    });
}
