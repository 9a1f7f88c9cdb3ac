//! How far the current thread's stack may still grow.

use std::cell::Cell;

/// Room left below generated code, for host functions and signal handlers.
const RESERVE: usize = 40 << 10;

/// Recursion also leaves a quarter of the stack, up to this much, so that a program cannot choose
/// to call a host function with next to none.
const MAX_HOST_SHARE: usize = 1 << 20;

/// The room assumed on a stack of unknown size, such as a coroutine's.
const ASSUMED_ROOM: usize = 128 << 10;

/// The most that is used of a stack without a limit.
const MAX_STACK: usize = 256 << 20;

thread_local! {
    /// The lowest address of this thread's stack and its size, once they have been asked for.
    static BOUNDS: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
}

/// Whether the current thread is known to have this many bytes of stack left.
pub fn has_stack_for(bytes: usize) -> bool {
    limit(bytes).is_some()
}

/// The lowest address from which code that uses `frames` bytes may recurse, or `None` if there is
/// no room even to start it.
#[inline]
pub(crate) fn limit(frames: usize) -> Option<usize> {
    let marker = std::mem::MaybeUninit::<u8>::uninit();
    let here = marker.as_ptr().addr();
    let (low, size) = BOUNDS.get();
    let (low, size) = if here.wrapping_sub(low) < size { (low, size) } else { find_bounds(here) };
    let lowest_start = (low + RESERVE).saturating_add(frames);
    (lowest_start <= here).then(|| lowest_start + (size / 4).min(MAX_HOST_SHARE))
}

#[cold]
fn find_bounds(here: usize) -> (usize, usize) {
    if BOUNDS.get() == (0, 0) {
        let (low, size) = thread_bounds().unwrap_or((1, 0));
        BOUNDS.set((low + size.saturating_sub(MAX_STACK), size.min(MAX_STACK)));
    }
    let (low, size) = BOUNDS.get();
    let assumed = (here.saturating_sub(ASSUMED_ROOM), ASSUMED_ROOM);
    if here.wrapping_sub(low) < size { (low, size) } else { assumed }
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
