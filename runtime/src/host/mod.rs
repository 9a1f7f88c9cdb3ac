//! Functions that a program declares and its host provides, and where its printing goes.

mod builtin;
mod host_call;
mod output;
mod print_memref;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use smallvec::SmallVec;

pub use builtin::builtin;
pub use host_call::HostCall;
pub use output::Output;

use crate::abi::Slot;
use crate::caller::float_mode;
use crate::{Operand, Signature};

/// Why a host function failed. The kernel's call then fails with this message.
pub type HostError = Box<dyn std::error::Error + Send + Sync>;

pub type HostFunction = Arc<dyn Fn(&HostCall) -> Result<(), HostError> + Send + Sync>;

/// A declared function, bound to its implementation. Its results are scalars.
#[derive(Clone)]
pub struct External {
    pub name: String,
    pub signature: Signature,
    pub function: HostFunction,
}

impl External {
    /// Calls the function on arrays, each with its offset in its root. Returns the results' bits.
    pub fn call(
        &self,
        arguments: &mut [(Operand, isize)],
        output: &Output,
    ) -> Result<SmallVec<[u64; 8]>, String> {
        let call = HostCall::new(&self.signature, arguments, output);
        let outcome =
            catch_unwind(AssertUnwindSafe(|| (self.function)(&call).map_err(|e| e.to_string())));
        float_mode::reset();
        match outcome {
            Ok(Ok(())) => {
                call.into_results().map_err(|index| format!("did not set result {index}"))
            }
            Ok(Err(message)) => Err(format!("failed: {message}")),
            Err(panic) => {
                let text = panic.downcast_ref::<String>().map(String::as_str);
                let text = text.or(panic.downcast_ref::<&str>().copied());
                Err(format!("panicked: {}", text.unwrap_or("no message")))
            }
        }
        .map_err(|what| format!("the host function @{} {what}", self.name))
    }

    /// # Safety
    /// The slots hold arguments by the signature, and have room for the results.
    pub(crate) unsafe fn call_on_slots(
        &self,
        mut slots: *mut Slot,
        output: &Output,
    ) -> Result<(), String> {
        let mut arguments = SmallVec::<[_; 8]>::new();
        for parameter in &self.signature.arguments {
            // SAFETY: the caller vouches for the slots. `HostCall` keeps aliases apart.
            arguments.push(unsafe { parameter.read(slots) });
            slots = slots.wrapping_add(parameter.slot_count());
        }
        for (index, bits) in self.call(&mut arguments, output)?.into_iter().enumerate() {
            // SAFETY: each result is a scalar, with one slot.
            unsafe { slots.add(index).write(bits) };
        }
        Ok(())
    }
}
