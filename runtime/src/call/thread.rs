//! The state behind a [`Context`], and the [`Host`] functions that work on it.

use std::mem::ManuallyDrop;

use super::{Account, CallError, Delivery, Executable, Failure, Lent, results};
use crate::abi::{Context, Host, MAX_FAILURE_VALUES, Number, Slot, Status};
use crate::memory::Arena;
use crate::threads::{Crew, SharedPool, parallel_for};
use crate::{Buffer, Executor, StackNeed, Tensor};

/// The status of a failure that belongs to no site.
const NO_SITE: Status = Status::MAX;

/// What all the threads of one call share.
pub(crate) struct Call<'a> {
    pub(super) executable: &'a Executable,
    pub(super) delivery: &'a Delivery<'a, 'a>,
    lent: Option<&'a Lent<'a>>,
    pub account: &'a Account<'a>,
}

impl<'a> Call<'a> {
    #[inline]
    pub(super) fn new(
        account: &'a Account<'a>,
        delivery: &'a Delivery<'_, '_>,
        lent: Option<&'a Lent<'a>>,
    ) -> Self {
        // SAFETY: this only shortens lifetimes, behind a reference that cannot store anything.
        let delivery = unsafe { &*std::ptr::from_ref(delivery).cast() };
        Call { executable: account.executable, delivery, lent, account }
    }

    pub fn threads(&self) -> usize {
        self.lent.map_or(self.executable.environment.threads, |lent| lent.threads)
    }

    pub fn executor(&self) -> &dyn Executor {
        self.lent.map_or(&SharedPool, |lent| lent.executor)
    }

    pub fn uses_shared_pool(&self) -> bool {
        self.lent.is_none()
    }

    pub fn stack(&self) -> StackNeed {
        self.executable.environment.stack
    }
}

/// One thread's part in a call.
#[repr(C)]
pub(crate) struct Thread<'a> {
    pub context: Context,
    pub call: &'a Call<'a>,
    /// The workers of the parallel loop that this thread is in, for as long as it is.
    pub crew: Option<&'a Crew>,
    worker: usize,
    /// Made when it is first needed, so that a small kernel pays for none of it.
    holdings: ManuallyDrop<Option<Holdings>>,
}

#[derive(Default)]
pub(crate) struct Holdings {
    /// The thread's arena if the caller has lent the scratch memory. Else the account has it.
    lent_arena: Option<Arena>,
    has_used_arena: bool,
    /// Whether the call has had loops on the shared pool, which then expects more.
    pub has_used_pool: bool,
    /// Outside the arena, where no memref can cover them.
    descriptors: Vec<Buffer>,
    /// Why a host function failed.
    cause: Option<String>,
    /// The result whose destination turned out to have another shape.
    pub unfit_destination: Option<usize>,
    /// The buffers made for results, with their indices.
    pub new_results: Vec<(usize, Tensor)>,
}

impl<'a> Thread<'a> {
    #[inline(always)]
    pub fn new(call: &'a Call<'a>, worker: usize, stack_limit: usize) -> Self {
        let values = [0; MAX_FAILURE_VALUES];
        let context = Context { host: &HOST, results: std::ptr::null(), stack_limit, values };
        Thread { context, call, crew: None, worker, holdings: ManuallyDrop::new(None) }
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
        self.call.account.note_failure();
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
        let account = self.call.account;
        self.charge(|| account.charge(footprint))?;
        let Some(address) = self.with_arena(|arena| arena.allocate(footprint, alignment as usize))
        else {
            account.refund(footprint);
            return Err(refused());
        };
        if let Some(arena) = &mut self.holdings().lent_arena {
            if account.is_exceeded_by(arena.resident()) {
                arena.trim();
            }
        } else {
            account.note_demand();
            if account.is_exceeded_by(account.scratch().resident()) {
                account.scratch().trim();
            }
        }
        Ok(address)
    }

    fn allocate_descriptor(&mut self, bytes: usize) -> Result<*mut u8, String> {
        self.charge(|| self.call.account.charge_apart(descriptor_footprint(bytes)))?;
        let buffer = Buffer::zeroed(bytes).ok_or("the system is out of memory")?;
        Ok(self.holdings().descriptors.push_mut(buffer).as_ptr())
    }

    /// In a parallel loop, the memory that is lacking may be released by another worker.
    fn charge(&self, attempt: impl Fn() -> Result<(), String>) -> Result<(), String> {
        match (attempt(), self.crew) {
            (Err(_), Some(crew)) => crew.retry(attempt),
            (outcome, _) => outcome,
        }
    }

    /// Releases all that the thread has allocated, which nothing may use any more.
    fn release_all(&mut self) {
        let account = self.call.account;
        let Some(holdings) = &mut *self.holdings else { return };
        for descriptor in holdings.descriptors.drain(..) {
            account.refund_apart(descriptor_footprint(descriptor.len()));
        }
        if holdings.has_used_arena {
            let bytes = self.with_arena(Arena::release_all);
            self.holdings().has_used_arena = false;
            if bytes > 0 {
                account.refund(bytes);
            }
        }
    }

    pub fn holdings(&mut self) -> &mut Holdings {
        self.holdings.get_or_insert_with(Holdings::default)
    }

    fn with_arena<T>(&mut self, change: impl FnOnce(&mut Arena) -> T) -> T {
        let (call, worker) = (self.call, self.worker);
        let holdings = self.holdings();
        holdings.has_used_arena = true;
        match call.lent {
            Some(lent) => {
                change(holdings.lent_arena.get_or_insert_with(|| lent.scratch.take(worker)))
            }
            None => call.account.scratch().with_arena(worker, change),
        }
    }

    #[inline(never)]
    fn release_holdings(&mut self) {
        self.release_all();
        if self.holdings().has_used_pool {
            SharedPool::end_call();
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

fn descriptor_footprint(bytes: usize) -> usize {
    bytes + 2 * size_of::<Buffer>()
}

static HOST: Host = Host {
    allocate,
    release,
    allocate_descriptor,
    release_descriptor,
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
    if let Some(footprint) = thread.with_arena(|arena| arena.release(root)) {
        thread.call.account.refund(footprint);
    }
}

unsafe extern "C" fn allocate_descriptor(context: *mut Context, bytes: u64) -> *mut u8 {
    // SAFETY: generated code passes on the context that it was given.
    let thread = unsafe { Thread::of(context) };
    let address = thread.allocate_descriptor(bytes as usize);
    thread.or_null(address)
}

unsafe extern "C" fn release_descriptor(context: *mut Context, address: *mut u8) {
    // SAFETY: generated code passes on the context that it was given.
    let thread = unsafe { Thread::of(context) };
    let descriptors = &mut thread.holdings().descriptors;
    if let Some(position) = descriptors.iter().rposition(|buffer| buffer.as_ptr() == address) {
        let bytes = descriptors.swap_remove(position).len();
        thread.call.account.refund_apart(descriptor_footprint(bytes));
    }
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
