//! Shares the iterations of one loop among workers.
//!
//! The iterations are cut into a few chunks for each worker. A worker runs its own consecutive
//! chunks, so that it meets the same data in every loop, and then helps with those of the others.
//! After a failure only earlier chunks still run, so the failure that is reported is the one that
//! a serial run would meet.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use smallvec::SmallVec;

use super::{Crew, lock};
use crate::abi::{Context, OK, ParallelBody, Status};
use crate::call::{Call, Failure, Thread};
use crate::caller::{float_mode, insulated};

const CHUNKS_PER_WORKER: usize = 16;

/// The scalar operations that make another worker worth its start.
const MIN_COST_PER_WORKER: u64 = 8192;

/// See [`Host::parallel_for`](crate::abi::Host::parallel_for).
pub(crate) unsafe extern "C" fn parallel_for(
    context: *mut Context,
    body: ParallelBody,
    captures: *const u8,
    count: u64,
    cost: u64,
    bytes: u64,
) -> Status {
    // SAFETY: generated code passes on the context that it was given.
    let thread = unsafe { Thread::of(context) };
    let worthwhile =
        if cost == 0 { count } else { count.saturating_mul(cost) / MIN_COST_PER_WORKER };
    let mut workers = (thread.call.threads() as u64).min(count).min(worthwhile) as usize;
    while workers > 1 && !thread.call.account.has_room_for(workers.saturating_mul(bytes as usize)) {
        workers -= 1;
    }
    if workers < 2 || thread.crew.is_some() {
        // SAFETY: the body belongs with these captures.
        return if count == 0 { OK } else { unsafe { body(context, captures, 0, count) } };
    }

    let (call, stack_limit) = (thread.call, thread.context.stack_limit);
    let crew = Crew::default();
    let job = Job::new(call, &crew, context, body, captures, count, workers);
    thread.crew = Some(&crew);
    if call.uses_shared_pool() {
        thread.holdings().has_used_pool = true;
    }
    let panic = catch_unwind(AssertUnwindSafe(|| call.executor().run(workers, &|w| job.join(w))));
    float_mode::reset();

    // SAFETY: the workers are done, so this thread has its context back. It finishes whatever the
    // executor left undone.
    let thread = unsafe {
        (*context).stack_limit = stack_limit;
        crew.take_part(|| job.work(context, 0));
        Thread::of(context)
    };
    thread.crew = None;
    let failure = lock(&job.failure).take();
    match (failure, panic) {
        (Some((_, failure)), _) => thread.adopt(failure),
        (None, Err(_)) => thread.adopt(Failure::of_call("the executor panicked")),
        (None, Ok(())) => OK,
    }
}

struct Job<'a> {
    call: &'a Call<'a>,
    /// The calling thread's context, which worker 0 borrows along with its arena.
    caller: *mut Context,
    body: ParallelBody,
    captures: *const u8,
    count: u64,
    chunks: usize,
    shares: SmallVec<[Share; 64]>,
    crew: &'a Crew,
    first_failed_chunk: AtomicUsize,
    failure: Mutex<Option<(usize, Failure)>>,
}

// SAFETY: only the worker that claims share 0 uses `caller`, and the captures are only read. Of the
// call, a worker changes only atomics, locked arenas and the lent scratch under its own number,
// which it has claimed. No parallel body asks for a result's buffer.
unsafe impl Sync for Job<'_> {}

/// The chunks that one worker starts with.
#[repr(align(64))]
struct Share {
    next: AtomicUsize,
    end: usize,
    claimed: AtomicBool,
}

impl<'a> Job<'a> {
    #[inline]
    fn new(
        call: &'a Call<'a>,
        crew: &'a Crew,
        caller: *mut Context,
        body: ParallelBody,
        captures: *const u8,
        count: u64,
        workers: usize,
    ) -> Self {
        let chunks = count.min((workers * CHUNKS_PER_WORKER) as u64) as usize;
        let share = |worker: usize| Share {
            next: AtomicUsize::new(worker * chunks / workers),
            end: (worker + 1) * chunks / workers,
            claimed: AtomicBool::new(false),
        };
        let shares = (0..workers).map(share).collect();
        Job {
            call,
            caller,
            body,
            captures,
            count,
            chunks,
            shares,
            crew,
            first_failed_chunk: AtomicUsize::new(usize::MAX),
            failure: Mutex::new(None),
        }
    }

    /// Takes part as this worker, on any thread. Without a stack it leaves the work to the others.
    fn join(&self, worker: usize) {
        let _ = insulated(self.call.stack(), || self.crew.take_part(|| self.claim(worker)));
    }

    /// An executor is safe code, so it may give any number, even twice.
    fn claim(&self, worker: usize) {
        let Some(stack_limit) = self.call.stack().limit() else { return };
        if self.shares.get(worker).is_none_or(|share| share.claimed.swap(true, Relaxed)) {
            return;
        }
        if worker == 0 {
            // SAFETY: claiming share 0 grants the caller's context.
            unsafe {
                (*self.caller).stack_limit = stack_limit;
                self.work(self.caller, 0);
            }
        } else {
            let mut thread = Thread::new(self.call, worker, stack_limit);
            thread.crew = Some(self.crew);
            // SAFETY: the context is this thread's own.
            unsafe { self.work(thread.context(), worker) };
        }
    }

    /// # Safety
    /// The context belongs to this call, and no other thread uses it.
    unsafe fn work(&self, context: *mut Context, worker: usize) {
        let (earlier, later) = self.shares.split_at(worker);
        for share in later.iter().chain(earlier) {
            while share.next.load(Relaxed) < share.end {
                let chunk = share.next.fetch_add(1, Relaxed);
                if chunk >= share.end || chunk > self.first_failed_chunk.load(Relaxed) {
                    break;
                }
                let (begin, end) = (self.start_of(chunk), self.start_of(chunk + 1));
                // SAFETY: the body belongs with these captures, and each chunk is run once.
                let status = unsafe { (self.body)(context, self.captures, begin, end) };
                if status != OK {
                    // SAFETY: the body has returned, and has stored its values.
                    self.record(chunk, unsafe { Thread::of(context) }.take_failure(status));
                }
            }
        }
    }

    fn start_of(&self, chunk: usize) -> u64 {
        let (chunk, chunks) = (chunk as u64, self.chunks as u64);
        self.count / chunks * chunk + self.count % chunks * chunk / chunks
    }

    #[cold]
    fn record(&self, chunk: usize, failure: Failure) {
        self.first_failed_chunk.fetch_min(chunk, Relaxed);
        let mut first = lock(&self.failure);
        if first.as_ref().is_none_or(|&(other, _)| chunk < other) {
            *first = Some((chunk, failure));
        }
    }
}
