//! Which memref arguments a function may write.
//!
//! It follows each argument through views, loops, branches and calls, and visits a value once.
//! Calls are followed by position; through other control flow, any memref may become any other.

use rustc_hash::FxHashSet;
use veclift_ir::dialect::{bufferization, func};
use veclift_ir::{Effect, Module, OpId, Use, Value};

/// `host_writes` tells whether a function without a body may write its arguments.
pub(super) fn may_write(
    module: &Module,
    argument: Value,
    host_writes: &dyn Fn(&str) -> bool,
) -> bool {
    let mut seen = FxHashSet::from_iter([argument]);
    let mut pending = vec![argument];
    while let Some(value) = pending.pop() {
        for &used in module.uses(value) {
            let mut aliases = Vec::new();
            if follow(module, value, used, host_writes, &mut aliases) {
                return true;
            }
            pending.extend(
                aliases.into_iter().filter(|&v| module.ty(v).is_memref() && seen.insert(v)),
            );
        }
    }
    false
}

/// Whether this use writes the value. If not, collects the values that may now refer to its memory.
fn follow(
    module: &Module,
    value: Value,
    Use { op, position }: Use,
    host_writes: &dyn Fn(&str) -> bool,
    aliases: &mut Vec<Value>,
) -> bool {
    let position = position as usize;
    if let Some(call) = module.get::<func::Call>(op) {
        match module.symbol(&call.callee).and_then(|callee| module.entry_block(callee, 0)) {
            Some(body) => aliases.push(module.arguments(body)[position]),
            None => return host_writes(&call.callee),
        }
        return false;
    }
    if module.is::<func::Return>(op) {
        let calls = module.enclosing::<func::Func>(op).map(|function| calls_of(module, function));
        aliases.extend(calls.into_iter().flatten().map(|call| module.results(call)[position]));
        return false;
    }

    let definition = module.op(op).definition();
    let (mut writes, mut allocates) = (false, false);
    definition.effects(&mut |effect| {
        writes |= effect == Effect::Write(value) || effect == Effect::Unknown;
        allocates |= effect == Effect::Allocate;
    });
    let holder = if definition.is_terminator() { module.parent(op).unwrap_or(op) } else { op };
    if !allocates {
        // Nothing branches to a function's entry block, whose arguments are the other parameters.
        let blocks = module.blocks(holder).skip(module.is::<func::Func>(holder).into());
        aliases
            .extend(blocks.flat_map(|block| module.arguments(block)).chain(module.results(holder)));
    }
    writes || module.get::<bufferization::ToTensor>(op).is_some_and(|cast| cast.writable)
}

pub(super) fn calls_of(module: &Module, function: OpId) -> Vec<OpId> {
    let name = module.symbol_name(function);
    let mut calls = module.nested_of::<func::Call>(module.root());
    calls.retain(|&call| module.get::<func::Call>(call).map(|call| &call.callee) == name);
    calls
}
