//! Keeps the compiler's recursion and its bugs from ending the embedder's process.

use std::panic::{AssertUnwindSafe, catch_unwind};

use veclift_runtime::{StackNeed, insulated};

use crate::{Error, ErrorKind, Result};

/// What a program at the limits of nesting may take, even in a debug build. A thread of Rust's
/// default size has it.
const STACK: StackNeed = StackNeed::bounded(1536 << 10);

/// Runs a part of the compiler, whatever the caller's stack and floating-point mode.
pub(crate) fn contained<T>(compile: impl FnOnce() -> Result<T>) -> Result<T> {
    insulated(STACK, || catching_bugs(compile))
        .unwrap_or_else(|why| Err(Error::new(ErrorKind::Runtime, why.to_string())))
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
