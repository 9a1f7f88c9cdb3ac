//! The reference interpreter: what a program means, before and after any pass.
//!
//! It runs verified IR op by op and makes its own checks, so it needs no guards and shares only
//! the meaning of scalar ops with the compiler. Fresh memory and poison hold zeros.
//!
//! This crate is internal to `veclift` and has no stable interface.

#![forbid(unsafe_code)]

mod boundary;
mod dialect;
mod fault;
mod host;
mod liveness;
mod machine;
mod memory;
mod view;

use rustc_hash::FxHashMap;
use veclift_ir::{Diagnostic, Module, Name, OpId};

pub use boundary::{Array, Data};
pub use host::Host;
use machine::Machine;

/// What lasts between the calls of one program.
#[derive(Clone, Debug)]
pub struct Interpreter {
    /// The most bytes that one call may hold at a time, beside its arguments.
    pub memory_limit: usize,
    /// The most bytes of the caller's stack that nested calls may take.
    pub stack_limit: usize,
    /// Whether every sum runs in its written type.
    pub strict_fp: bool,
    globals: FxHashMap<Name, Vec<u8>>,
}

impl Default for Interpreter {
    fn default() -> Self {
        Self {
            memory_limit: 1 << 32,
            stack_limit: 1 << 20,
            strict_fp: false,
            globals: FxHashMap::default(),
        }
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
        let mut machine = Machine::new(module, self.memory_limit, self.stack_limit, host);
        machine.strict_fp = self.strict_fp;
        machine.restore_globals(std::mem::take(&mut self.globals));
        let results = machine.call_from_outside(function, arguments);
        self.globals = machine.saved_globals();
        results.map_err(|fault| fault.at(module.span(function)).into())
    }
}
