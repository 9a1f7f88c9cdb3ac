//! Keeps the compiler's recursion and its bugs from ending the embedder's process.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::thread;

use crate::{Error, ErrorKind, Result};

/// What a program at the limits of nesting may take, even in a debug build. A thread of Rust's
/// default size has it.
const STACK_NEEDED: usize = 1536 << 10;

/// Runs a part of the compiler: on a thread of its own if this one is short of stack.
pub(crate) fn contained<T: Send>(compile: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    if veclift_runtime::has_stack_for(STACK_NEEDED) {
        return catching_bugs(compile);
    }
    thread::scope(|scope| {
        let builder = thread::Builder::new().stack_size(4 * STACK_NEEDED);
        let running = builder.spawn_scoped(scope, || catching_bugs(compile)).map_err(|error| {
            Error::new(ErrorKind::Runtime, format!("cannot start a thread to compile on: {error}"))
        })?;
        running.join().unwrap_or_else(|panic| resume_unwind(panic))
    })
}

/// Debug builds let a panic through, so that no test takes it for a refusal.
fn catching_bugs<T>(compile: impl FnOnce() -> Result<T>) -> Result<T> {
    if cfg!(debug_assertions) {
        return compile();
    }
    catch_unwind(AssertUnwindSafe(compile)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(Error::new(
            ErrorKind::Internal,
            format!("a bug in veclift stopped compilation: {text}"),
        ))
    })
}
