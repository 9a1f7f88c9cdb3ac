//! The state behind a [`Context`], and the [`Host`] functions that work on it.

use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{CallError, Delivery, Executable, Failure, Lent, results};
use crate::abi::{Context, Host, MAX_FAILURE_VALUES, Number, Slot, Status};
use crate::memory::Arena;
use crate::threads::{SharedPool, parallel_for};
use crate::{Buffer, Executor, Tensor};

/// The status of a failure that belongs to no site.
const NO_SITE: Status = Status::MAX;

/// What all the threads of one call share.
pub(crate) struct Call<'a> {
    pub(super) executable: &'a Executable,
    pub(super) delivery: &'a Delivery<'a, 'a>,
    lent: Option<&'a Lent<'a>>,
    allocated: AtomicUsize,
}

impl<'a> Call<'a> {
    #[inline]
    pub(super) fn new(
        executable: &'a Executable,
        delivery: &'a Delivery<'_, '_>,
        lent: Option<&'a Lent<'a>>,
    ) -> Self {
        // SAFETY: this only shortens lifetimes, behind a reference that cannot store anything.
        let delivery = unsafe { &*std::ptr::from_ref(delivery).cast() };
        Call { executable, delivery, lent, allocated: AtomicUsize::new(0) }
    }

    pub fn threads(&self) -> usize {
        self.lent.map_or(self.executable.environment.threads, |lent| lent.threads)
    }

    pub fn executor(&self) -> &dyn Executor {
        self.lent.map_or(&SharedPool, |lent| lent.executor)
    }

    pub fn stack_bytes(&self) -> usize {
        self.executable.environment.stack_bytes
    }

    /// Counts bytes against the call's limit.
    pub(super) fn charge(&self, bytes: usize) -> Result<(), String> {
        let limit = self.executable.environment.memory_limit;
        let add = |total: usize| total.checked_add(bytes).filter(|&total| total <= limit);
        self.allocated.fetch_update(Relaxed, Relaxed, add).map(drop).map_err(|_| {
            format!("allocating {bytes} bytes exceeds the memory limit of {limit} bytes for a call")
        })
    }
}

/// One thread's part in a call.
#[repr(C)]
pub(crate) struct Thread<'a> {
    pub context: Context,
    pub call: &'a Call<'a>,
    pub in_parallel_loop: bool,
    worker: usize,
    /// Made when it is first needed, so that a small kernel pays for none of it.
    holdings: ManuallyDrop<Option<Holdings>>,
}

#[derive(Default)]
pub(super) struct Holdings {
    arena: Option<Arena>,
    /// Why a host function failed.
    cause: Option<String>,
    /// The result whose destination turned out to have another shape.
    pub unfit_destination: Option<usize>,
    /// A failed call may have taken all the memory there is, so the kernel does not keep it.
    has_failed: bool,
    /// The buffers made for results, with their indices.
    pub new_results: Vec<(usize, Tensor)>,
}

impl<'a> Thread<'a> {
    #[inline(always)]
    pub fn new(call: &'a Call<'a>, worker: usize, stack_limit: usize) -> Self {
        let values = [0; MAX_FAILURE_VALUES];
        let context = Context { host: &HOST, results: std::ptr::null(), stack_limit, values };
        Thread { context, call, in_parallel_loop: false, worker, holdings: ManuallyDrop::new(None) }
    }

    #[inline]
    pub fn context(&mut self) -> *mut Context {
        std::ptr::from_mut(self).cast()
    }

    /// # Safety
    /// The context came from [`context`](Self::context), and nothing else uses it for `'a`.
    pub unsafe fn of(context: *mut Context) -> &'a mut Thread<'a> {
        // SAFETY: the context is the first field of a thread.
        unsafe { &mut *context.cast() }
    }

    #[cold]
    pub fn take_failure(&mut self, status: Status) -> Failure {
        self.holdings().has_failed = true;
        let site = (status != NO_SITE).then(|| status as usize - 1);
        Failure { site, values: self.context.values, cause: self.holdings().cause.take() }
    }

    /// Why the whole call failed.
    #[cold]
    pub(super) fn take_error(&mut self, status: Status) -> Box<CallError> {
        let failure = self.take_failure(status);
        match self.holdings().unfit_destination {
            Some(index) => CallError::Destination(index, failure.cause.unwrap_or_default()).into(),
            None => failure.into(),
        }
    }

    /// Makes another thread's failure this one's.
    pub fn adopt(&mut self, failure: Failure) -> Status {
        self.context.values = failure.values;
        self.holdings().cause = failure.cause;
        failure.site.map_or(NO_SITE, |site| site as Status + 1)
    }

    pub(super) fn allocate(&mut self, bytes: u64, alignment: u64) -> Result<*mut u8, String> {
        let refused = || format!("the system cannot allocate {bytes} bytes");
        let footprint = Arena::footprint(bytes as usize, alignment as usize).ok_or_else(refused)?;
        self.call.charge(footprint)?;
        self.arena().allocate(footprint, alignment as usize).ok_or_else(refused)
    }

    pub(super) fn holdings(&mut self) -> &mut Holdings {
        self.holdings.get_or_insert_with(Holdings::default)
    }

    fn arena(&mut self) -> &mut Arena {
        let (call, worker) = (self.call, self.worker);
        self.holdings().arena.get_or_insert_with(|| match call.lent {
            Some(lent) => lent.scratch.take(worker),
            None => call.executable.scratch.take(worker),
        })
    }

    #[inline(never)]
    fn release_holdings(&mut self) {
        if let Some(Holdings { arena: Some(arena), has_failed: false, .. }) = &mut *self.holdings
            && self.call.lent.is_none()
        {
            self.call.executable.scratch.keep(self.worker, arena);
        }
        *self.holdings = None;
    }

    fn or_null(&mut self, address: Result<*mut u8, String>) -> *mut u8 {
        address.unwrap_or_else(|cause| {
            self.holdings().cause = Some(cause);
            std::ptr::null_mut()
        })
    }
}

impl Drop for Thread<'_> {
    #[inline]
    fn drop(&mut self) {
        if self.holdings.is_some() {
            self.release_holdings();
        }
    }
}

static HOST: Host = Host {
    allocate,
    release,
    allocate_descriptor,
    result,
    parallel_for,
    print_number,
    print_text,
    external,
};

unsafe extern "C" fn allocate(context: *mut Context, bytes: u64, alignment: u64) -> *mut u8 {
    // SAFETY: generated code passes on the context that it was given.
    let thread = unsafe { Thread::of(context) };
    let address = thread.allocate(bytes, alignment);
    thread.or_null(address)
}

unsafe extern "C" fn release(context: *mut Context, root: *mut u8) {
    // SAFETY: generated code passes on the context that it was given.
    let thread = unsafe { Thread::of(context) };
    if let Some(footprint) = thread.holdings().arena.as_mut().and_then(|arena| arena.release(root))
    {
        thread.call.allocated.fetch_sub(footprint, Relaxed);
    }
}

unsafe extern "C" fn allocate_descriptor(context: *mut Context, bytes: u64) -> *mut u8 {
    // SAFETY: generated code passes on the context that it was given.
    let thread = unsafe { Thread::of(context) };
    let address = thread.call.charge(bytes as usize + 2 * size_of::<Buffer>()).and_then(|()| {
        let buffer = Buffer::zeroed(bytes as usize).ok_or("the system is out of memory")?;
        Ok(thread.arena().apart.push_mut(buffer).as_ptr())
    });
    thread.or_null(address)
}

unsafe extern "C" fn result(context: *mut Context, index: u64, sizes: *const u64) -> *mut u8 {
    // SAFETY: generated code passes on the context that it was given.
    let thread = unsafe { Thread::of(context) };
    let shape = match thread.call.executable.results()[index as usize].sizes.len() {
        0 => &[],
        // SAFETY: there is one size for each dimension of the result.
        rank => unsafe { std::slice::from_raw_parts(sizes.cast(), rank) },
    };
    let address = results::buffer(thread, index as usize, shape);
    thread.or_null(address)
}

unsafe extern "C" fn print_number(context: *mut Context, kind: u64, bits: u64) {
    // SAFETY: generated code passes on its context, and a `Number`.
    let (thread, kind) = unsafe { (Thread::of(context), std::mem::transmute::<u64, Number>(kind)) };
    thread.call.executable.environment.output.number(kind, bits);
}

unsafe extern "C" fn print_text(context: *mut Context, text: *const u8, len: u64) {
    if len != 0 {
        // SAFETY: generated code passes on its context, and `len` constant bytes.
        let (thread, text) =
            unsafe { (Thread::of(context), std::slice::from_raw_parts(text, len as usize)) };
        thread.call.executable.environment.output.text(text);
    }
}

unsafe extern "C" fn external(context: *mut Context, index: u64, slots: *mut Slot) -> u32 {
    // SAFETY: generated code passes on the context that it was given.
    let thread = unsafe { Thread::of(context) };
    let environment = &thread.call.executable.environment;
    let function = &environment.externals[index as usize];
    // SAFETY: generated code has filled the slots by the function's signature.
    let outcome = unsafe { function.call_on_slots(slots, &environment.output) };
    outcome.map_err(|cause| thread.holdings().cause = Some(cause)).is_err().into()
}
