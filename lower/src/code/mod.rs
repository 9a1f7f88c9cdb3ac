//! Executable memory: the one place where bytes become functions.
#![allow(unsafe_code)]

mod pages;

use std::error::Error;

use region::Protection;
use veclift_runtime::abi;
use wasmtime_jit_icache_coherence::{clear_cache, pipeline_flush_mt};

use crate::image::{FUNCTION_ALIGNMENT, Image};
use pages::Pages;

/// An installed image, which is never writable and executable at once. Dropping it frees it.
pub struct Code {
    pages: Pages,
    len: usize,
}

impl Code {
    pub fn install(image: &Image) -> Result<Code, Box<dyn Error>> {
        // The margin is for a vector instruction that reads past a short last constant.
        let len = image.bytes + FUNCTION_ALIGNMENT;
        let mut pages = Pages::writable(len)?;
        // SAFETY: These are `len` initialised and writable bytes that nothing else refers to.
        unsafe {
            image.link(std::slice::from_raw_parts_mut(pages.as_ptr(), len));
            clear_cache(pages.as_ptr().cast(), len)?;
        }
        pages.protect(Protection::READ_EXECUTE)?;
        pipeline_flush_mt()?;
        Ok(Code { pages, len })
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: The memory is initialised, readable and unchanging as long as `self` lives.
        unsafe { std::slice::from_raw_parts(self.pages.as_ptr(), self.len) }
    }

    /// The function that starts at `offset`. Whoever calls it vouches that there is one with this
    /// signature, for this machine, and that `self` still lives.
    pub fn function(&self, offset: usize) -> abi::Entry {
        let address = self.bytes()[offset..].as_ptr();
        // SAFETY: The address is not null, and calling the result is unsafe in its turn.
        unsafe { std::mem::transmute::<*const u8, abi::Entry>(address) }
    }
}
