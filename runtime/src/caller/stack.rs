//! Room on the stack.
//!
//! Work stays on the thread's own stack if that is known to have room. Nothing tells the size of a
//! coroutine's, and musl reports only the part of the main thread's that has been used. There, and
//! where too little is left, the same thread goes on on a stack of ours.

use std::cell::Cell;
use std::io;

use corosensei::stack::{DefaultStack, Stack};

/// Room left below generated code, for host functions and signal handlers.
const RESERVE: usize = 40 << 10;

/// Room for the runtime's own frames above generated code, even in a debug build.
const RUNTIME_FRAMES: usize = 64 << 10;

/// The least that a program which recurses starts with.
const RECURSION_ROOM: usize = 4 << 20;

/// What recursion leaves, so that a program cannot choose to call a host function with next to none.
const HOST_SHARE: usize = 1 << 20;

/// The most that is used of a stack without a limit.
const MAX_STACK: usize = 256 << 20;

/// The usual size of a stack of ours. Only the pages that are touched cost memory.
const OWN_STACK: usize = 16 << 20;

/// A host function that calls its kernel for ever must not go on to new stacks for ever.
const MAX_NESTED_STACKS: usize = 16;

thread_local! {
    /// The stack that this thread was last seen on. It is never one that has been freed.
    static CURRENT: Cell<Bounds> = const { Cell::new(Bounds::EMPTY) };
    /// The thread's own stack, once the system has been asked.
    static NATIVE: Cell<Option<Bounds>> = const { Cell::new(None) };
    /// A stack of the usual size, kept for the next time.
    static SPARE: Cell<Option<DefaultStack>> = const { Cell::new(None) };
}

/// How much stack some work takes.
#[derive(Clone, Copy, Debug)]
pub struct StackNeed {
    /// The bytes that must be left at its start.
    room: usize,
    /// The bytes that must be left before each round of a recursion.
    floor: usize,
}

/// Why there is no stack to run on.
#[derive(Debug, thiserror::Error)]
pub enum NoStack {
    #[error("the system cannot allocate a stack: {0}")]
    Refused(#[from] io::Error),
    #[error("calls from host functions nest too deep for the stack")]
    TooDeep,
}

impl StackNeed {
    /// For work that takes at most `bytes`.
    pub const fn bounded(bytes: usize) -> StackNeed {
        StackNeed { room: RESERVE + bytes, floor: 0 }
    }

    /// For code that checks [`stack_limit`](crate::abi::Context::stack_limit) at least once in
    /// every `bytes`.
    pub const fn recursive(bytes: usize) -> StackNeed {
        StackNeed { room: RECURSION_ROOM + bytes, floor: HOST_SHARE + bytes }
    }

    /// The lowest address from which the code may recurse, if it is known to have room to start.
    #[inline(always)]
    pub(crate) fn limit(&self) -> Option<usize> {
        let bounds = CURRENT.get();
        (bounds.left()? >= self.room).then(|| bounds.low + self.floor)
    }
}

#[derive(Clone, Copy)]
struct Bounds {
    low: usize,
    size: usize,
    /// How many stacks of ours the thread has entered to get here.
    depth: usize,
}

impl Bounds {
    const EMPTY: Bounds = Bounds { low: 0, size: 0, depth: 0 };

    /// The bytes below the caller's frame, if that is on this stack.
    #[inline(always)]
    fn left(self) -> Option<usize> {
        let marker = std::mem::MaybeUninit::<u8>::uninit();
        let left = marker.as_ptr().addr().wrapping_sub(self.low);
        (left < self.size).then_some(left)
    }
}

/// Runs `work` where [`StackNeed::limit`] finds room.
#[inline]
pub(super) fn with_room<T>(need: StackNeed, work: impl FnOnce() -> T) -> Result<T, NoStack> {
    let room = need.room + RUNTIME_FRAMES;
    let left = CURRENT.get().left().or_else(left_of_native_stack);
    if left.is_some_and(|left| left >= room) { Ok(work()) } else { on_own_stack(room, work) }
}

#[cold]
fn on_own_stack<T>(room: usize, work: impl FnOnce() -> T) -> Result<T, NoStack> {
    // This is the thread's own stack or the one that we are on, so it outlives the work.
    let outer = CURRENT.get();
    if outer.depth == MAX_NESTED_STACKS {
        return Err(NoStack::TooDeep);
    }
    let size = (room + RUNTIME_FRAMES).max(OWN_STACK);
    let is_usual = size == OWN_STACK;
    // A thread that is ending has no spare any more.
    let spare = if is_usual { SPARE.try_with(Cell::take).unwrap_or(None) } else { None };
    let mut stack = spare.map_or_else(|| DefaultStack::new(size), Ok)?;

    let restore = Restore(outer);
    CURRENT.set(Bounds { low: stack.base().get() - size, size, depth: outer.depth + 1 });
    let outcome = corosensei::on_stack(&mut stack, work);
    drop(restore);
    if is_usual {
        let _ = SPARE.try_with(|spare| spare.set(Some(stack)));
    }
    Ok(outcome)
}

struct Restore(Bounds);

impl Drop for Restore {
    fn drop(&mut self) {
        CURRENT.set(self.0);
    }
}

/// Makes the thread's own stack the current one, and measures it.
#[cold]
fn left_of_native_stack() -> Option<usize> {
    let native = NATIVE.get().unwrap_or_else(|| {
        let (low, size) = thread_bounds().unwrap_or_default();
        let used = size.min(MAX_STACK);
        Bounds { low: low + size - used, size: used, depth: 0 }
    });
    NATIVE.set(Some(native));
    CURRENT.set(native);
    native.left()
}

#[cfg(any(target_os = "linux", target_os = "android"))]
fn thread_bounds() -> Option<(usize, usize)> {
    let mut attributes = std::mem::MaybeUninit::uninit();
    let (mut low, mut size) = (std::ptr::null_mut(), 0);
    // SAFETY: the attributes are read and destroyed only after they have been initialised.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) != 0 {
            return None;
        }
        let status = libc::pthread_attr_getstack(attributes.as_ptr(), &mut low, &mut size);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
        (status == 0).then_some((low.addr(), size))
    }
}

#[cfg(target_vendor = "apple")]
fn thread_bounds() -> Option<(usize, usize)> {
    // SAFETY: both functions only describe the current thread.
    let (high, size) = unsafe {
        let thread = libc::pthread_self();
        (libc::pthread_get_stackaddr_np(thread), libc::pthread_get_stacksize_np(thread))
    };
    Some((high.addr().checked_sub(size)?, size))
}

#[cfg(not(any(target_os = "linux", target_os = "android", target_vendor = "apple")))]
fn thread_bounds() -> Option<(usize, usize)> {
    None
}
