//! The reference interpreter: what a program means, before and after any pass.
//!
//! It runs verified IR op by op and makes its own checks, so it needs no guards and shares only
//! the meaning of scalar ops with the compiler. Fresh memory and poison hold zeros.
//!
//! This crate is internal to `veclift` and has no stable interface.

#![forbid(unsafe_code)]

mod boundary;

pub use boundary::{Array, Data, Host};
use rustc_hash::FxHashMap;
use veclift_ir::{Diagnostic, Module, Name, OpId};

/// What lasts between the calls of one program.
#[derive(Clone, Debug)]
pub struct Interpreter {
    /// The most bytes that one call may hold at a time.
    pub memory_limit: usize,
    globals: FxHashMap<Name, Vec<u8>>,
}

impl Default for Interpreter {
    fn default() -> Self {
        Self { memory_limit: 1 << 32, globals: FxHashMap::default() }
    }
}

impl Interpreter {
    /// Calls a function of a verified module with arguments of its types.
    ///
    /// Afterwards each memref argument holds what the function left in it. Results are row-major.
    pub fn call(
        &mut self,
        module: &Module,
        function: OpId,
        arguments: &mut [Data],
        host: &mut dyn Host,
    ) -> Result<Vec<Data>, Diagnostic> {
        let _ = (arguments, host, &self.globals);
        Err(Diagnostic::new(module.span(function), "the interpreter cannot run this function"))
    }
}
