//! What the walks of all buffers share: facts about indices, and what callees do with arguments.

use rustc_hash::FxHashMap;
use veclift_ir::dialect::veclift::Check;
use veclift_ir::limits::MAX_BUFFER_BYTES;
use veclift_ir::{Module, Name, OpId, Value};

use super::access::Access;
use super::layout_with_gaps;
use super::region::Prover;
use super::walk::follow;
use crate::analysis::Memory;

/// Through how many nested calls a buffer is followed.
const MAX_CALL_DEPTH: usize = 4;

/// How many earlier ops are searched for checks, and how many of those are used.
const SEARCHED_OPS: usize = 1024;
const MAX_CHECKS: usize = 32;

pub struct Analysis<'m> {
    pub module: &'m Module,
    pub memory: Memory,
    symbols: Option<FxHashMap<Name, OpId>>,
    /// For the arguments of functions: whether all is written, if nothing is read before that.
    arguments: FxHashMap<Value, Option<bool>>,
    call_depth: usize,
}

impl<'m> Analysis<'m> {
    pub fn new(module: &'m Module) -> Self {
        let (memory, symbols, arguments) = Default::default();
        Self { module, memory, symbols, arguments, call_depth: 0 }
    }

    /// An op that may read an element of the new buffer before it is written.
    pub fn unwritten_read(&mut self, allocation: OpId) -> Option<OpId> {
        let buffer = self.module.result(allocation);
        let is_all_memory = layout_with_gaps(self.module.ty(buffer)).is_none();
        let read = follow(self, buffer, is_all_memory).err()?;
        // Few buffers need what only the guard's checks say, and it holds only where they have run.
        let shared = std::mem::take(&mut self.memory);
        self.learn_about(allocation, read);
        let outcome = follow(self, buffer, is_all_memory);
        self.memory = shared;
        outcome.err()
    }

    fn learn_about(&mut self, allocation: OpId, read: OpId) {
        let (module, indices) = (self.module, &mut self.memory.indices);
        for (_, condition) in checks_before(module, allocation) {
            for fact in indices.implied(module, condition, true) {
                indices.narrow(&fact);
            }
        }
        for &size in module.operands(allocation) {
            let size = indices.of(module, size);
            indices.narrow(&size);
            indices.narrow(&(-size + MAX_BUFFER_BYTES));
        }
        for (check, condition) in checks_before(module, read) {
            for fact in indices.implied(module, condition, true) {
                indices.assume(check, fact);
            }
        }
    }

    /// What a call does with its argument at `position`.
    pub fn call(&mut self, callee: &Name, position: usize) -> Access {
        let module = self.module;
        let function = self.symbols.get_or_insert_with(|| module.symbols()).get(callee);
        let Some(entry) = function.and_then(|&function| module.entry_block(function, 0)) else {
            return Access::Escape;
        };
        let argument = module.arguments(entry)[position];
        if self.call_depth < MAX_CALL_DEPTH && !self.arguments.contains_key(&argument) {
            // A recursion finds this.
            self.arguments.insert(argument, None);
            let callers = std::mem::take(&mut self.memory);
            self.call_depth += 1;
            let outcome = follow(self, argument, false);
            self.call_depth -= 1;
            self.memory = callers;
            self.arguments.insert(argument, outcome.ok());
        }
        match self.arguments.get(&argument) {
            Some(Some(true)) => Access::Overwrite,
            Some(Some(false)) => Access::None,
            _ => Access::Escape,
        }
    }

    pub fn prover(&mut self, at: OpId) -> Prover<'_> {
        Prover { module: self.module, indices: &mut self.memory.indices, at }
    }
}

/// The latest checks that have passed when `op` runs, in order and with their conditions.
fn checks_before(module: &Module, op: OpId) -> Vec<(OpId, Value)> {
    let before = |&op: &OpId| module.previous(op).or_else(|| module.parent(op));
    let earlier = std::iter::successors(Some(op), before).take(SEARCHED_OPS);
    let checks = earlier.filter_map(|op| Some((op, module.get::<Check>(op)?.condition)));
    let mut checks: Vec<_> = checks.take(MAX_CHECKS).collect();
    checks.reverse();
    checks
}
