//! Executable memory: the one place where bytes become functions.
#![allow(unsafe_code)]

use cranelift_jit::{BranchProtection, JITMemoryKind, JITMemoryProvider, SystemMemoryProvider};
use veclift_runtime::abi;

use crate::image::{FUNCTION_ALIGNMENT, Image};

/// An installed image, which is never writable and executable at once. Dropping it frees it.
pub struct Code {
    memory: SystemMemoryProvider,
    start: *const u8,
    len: usize,
}

// SAFETY: The memory belongs to this value alone, and is immutable until it is dropped.
unsafe impl Send for Code {}
// SAFETY: As above.
unsafe impl Sync for Code {}

impl Code {
    pub fn install(image: &Image) -> Result<Code, String> {
        let mut memory = SystemMemoryProvider::new();
        // The margin is for a vector instruction that reads past a short last constant.
        let len = image.bytes + FUNCTION_ALIGNMENT;
        let start = (memory.allocate(len, FUNCTION_ALIGNMENT as u64, JITMemoryKind::Executable))
            .map_err(|error| error.to_string())?;
        let mut code = Code { memory, start, len };
        // SAFETY: These are `len` fresh, zeroed and writable bytes that nothing else refers to.
        image.link(unsafe { std::slice::from_raw_parts_mut(start, len) });
        code.memory.finalize(BranchProtection::None).map_err(|error| error.to_string())?;
        Ok(code)
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: The memory is initialised, readable and unchanging as long as `self` lives.
        unsafe { std::slice::from_raw_parts(self.start, self.len) }
    }

    /// The function that starts at `offset`. Whoever calls it vouches that there is one with this
    /// signature, for this machine, and that `self` still lives.
    pub fn function(&self, offset: usize) -> abi::Entry {
        let address = self.bytes()[offset..].as_ptr();
        // SAFETY: The address is not null, and calling the result is unsafe in its turn.
        unsafe { std::mem::transmute::<*const u8, abi::Entry>(address) }
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        // SAFETY: No borrow of the bytes outlives `self`, and callers keep it alive while it runs.
        unsafe { self.memory.free_memory() }
    }
}
