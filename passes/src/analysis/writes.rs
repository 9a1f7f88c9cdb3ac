//! Which memref arguments a function may write. Read-only arrays are safe only if none is missed.
//!
//! It follows each argument through views, loops, branches and calls, and visits a value once.
//! Calls are followed by position; through other control flow, any memref may become any other.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};
use veclift_ir::dialect::{bufferization, builtin, func};
use veclift_ir::{Effect, Module, Name, OpId, Use, Value};

use super::calls_by_callee;

pub struct Writes<'a> {
    module: &'a Module,
    /// Whether a function that is only declared may write its arguments.
    external_writes: &'a dyn Fn(&Name) -> bool,
    symbols: OnceCell<FxHashMap<Name, OpId>>,
    calls: OnceCell<FxHashMap<Name, Vec<OpId>>>,
}

impl<'a> Writes<'a> {
    pub fn new(module: &'a Module, external_writes: &'a dyn Fn(&Name) -> bool) -> Self {
        Writes { module, external_writes, symbols: OnceCell::new(), calls: OnceCell::new() }
    }

    pub fn reach(&self, argument: Value) -> bool {
        let mut seen = FxHashSet::default();
        let mut pending = vec![argument];
        while let Some(value) = pending.pop() {
            if self.module.ty(value).is_memref()
                && seen.insert(value)
                && self
                    .module
                    .uses(value)
                    .iter()
                    .any(|&used| self.follow(value, used, &mut pending))
            {
                return true;
            }
        }
        false
    }

    /// Whether this use writes the value. Adds the values that may now refer to its memory.
    fn follow(&self, value: Value, Use { op, position }: Use, aliases: &mut Vec<Value>) -> bool {
        let (module, position) = (self.module, position as usize);
        if let Some(func::Call { callee, .. }) = module.get(op) {
            let function = self.symbols.get_or_init(|| module.symbols()).get(callee);
            let body = function.and_then(|&function| module.entry_block(function, 0));
            aliases.extend(body.map(|body| module.arguments(body)[position]));
            return body.is_none() && (self.external_writes)(callee);
        }
        if module.is::<func::Return>(op) {
            let name = module
                .enclosing::<func::Func>(op)
                .and_then(|function| module.symbol_name(function));
            let calls =
                name.and_then(|name| self.calls.get_or_init(|| calls_by_callee(module)).get(name));
            aliases.extend(
                calls.into_iter().flatten().filter_map(|&call| module.results(call).get(position)),
            );
            return false;
        }

        let (mut writes, mut allocates) = (false, false);
        module.op(op).definition().effects(&mut |effect| {
            writes |= effect == Effect::Write(value) || effect == Effect::Unknown;
            allocates |= effect == Effect::Allocate;
        });
        let holder = module.ancestors(op).find(|&op| !module.op(op).definition().is_terminator());
        if let Some(holder) = holder.filter(|_| !allocates) {
            aliases.extend(module.results(holder));
            // Nothing branches to a function's entry block, whose arguments are other parameters.
            for block in module.blocks(holder).skip(module.is::<func::Func>(holder).into()) {
                // The regions of a terminator, such as `scf.reduce`, take part in its op's flow.
                let inner = module.last_op(block).into_iter().flat_map(|last| module.blocks(last));
                aliases.extend(inner.chain([block]).flat_map(|block| module.arguments(block)));
            }
        }
        // It may come back from any type, where it cannot be followed.
        writes |= module.is::<builtin::UnrealizedCast>(op);
        writes || module.get::<bufferization::ToTensor>(op).is_some_and(|cast| cast.writable)
    }
}
