//! The memory that a kernel's globals take, which counts against the limit of each call.

use indexmap::IndexSet;
use veclift_ir::dialect::{func, memref};
use veclift_ir::{Attribute, Diagnostic, Module, OpId};
use veclift_runtime::MemoryLimit;

/// Adds up the globals that `entry` and its callees use. It is an error if they pass the limit.
pub(super) fn resident_bytes(
    module: &Module,
    entry: OpId,
    limit: MemoryLimit,
) -> veclift_ir::Result<usize> {
    let mut globals = module.children(module.root()).filter_map(|op| module.get(op));
    if globals.all(|global| own_bytes(global) == 0) {
        return Ok(0);
    }
    let mut total = 0usize;
    for op in symbols_reached(module, entry) {
        let Some(global) = module.get::<memref::Global>(op) else { continue };
        total = total.saturating_add(own_bytes(global));
        if !limit.admits(total) {
            let (name, limit) = (&global.name, limit.bytes());
            let message = format!(
                "with `@{name}` the globals take {total} bytes, which exceeds the memory limit of {limit} bytes for a call"
            );
            return Err(Diagnostic::new(module.span(op), message));
        }
    }
    Ok(total)
}

/// The functions and globals that a call of `entry` may use, itself included.
pub(super) fn symbols_reached(module: &Module, entry: OpId) -> IndexSet<OpId> {
    let symbols = module.symbols();
    let symbol_of = |op| {
        let callee = module.get::<func::Call>(op).map(|call| &call.callee);
        let name = callee.or_else(|| module.get::<memref::GetGlobal>(op).map(|get| &get.name));
        symbols.get(name?).copied()
    };
    let mut reached = IndexSet::from([entry]);
    let mut next = 0;
    while let Some(&symbol) = reached.get_index(next) {
        module.walk(symbol, &mut |op| reached.extend(symbol_of(op)));
        next += 1;
    }
    reached
}

/// A constant takes nothing if the program holds its elements anyway, or if they are zeros.
fn own_bytes(global: &memref::Global) -> usize {
    let count = |ty: &veclift_ir::Type| ty.element_count().map_or(1, |count| count as usize);
    let scalar_bytes = global.ty.scalar().map_or(0, |scalar| scalar.bytes());
    let bytes = count(&global.ty).saturating_mul(count(&global.ty.element()) * scalar_bytes);
    let is_written_out = match &global.initial {
        Some(Attribute::Dense(dense)) => {
            dense.bytes().len() < bytes && dense.bytes().iter().any(|&byte| byte != 0)
        }
        _ => false,
    };
    if !global.constant || is_written_out { bytes } else { 0 }
}
