//! What a call or a compilation cannot take for granted of the thread that it finds itself on: its
//! floating-point mode, and its stack.

pub(crate) mod float_mode;
mod stack;

pub use float_mode::in_default_float_mode;
pub use stack::{NoStack, StackNeed};

/// Runs `work` in the default floating-point mode, and with the stack that it needs.
#[inline]
pub fn insulated<T>(need: StackNeed, work: impl FnOnce() -> T) -> Result<T, NoStack> {
    stack::with_room(need, || in_default_float_mode(work))
}
