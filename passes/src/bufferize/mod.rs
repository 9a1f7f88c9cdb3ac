//! From tensors to buffers.
//!
//! 1. [`expand_sugar`] leaves structured ops, slices, reshapes, single accesses and control flow.
//! 2. [`destinations`] says where each result had best be computed.
//! 3. [`analysis`] decides, without changing anything, which writes can happen in place.
//! 4. [`convert`] turns each op into its form on buffers, and copies where it was told to.
//!
//! Each step is one walk. Before all passes, [`place_snapshots`] makes each `to_tensor` a value.

mod analysis;
mod boundary;
mod concats;
mod convert;
mod copies;
mod destinations;
mod places;
mod races;
mod snapshots;
mod timeline;
mod views;

use veclift_ir::dialect::builtin::ModuleOp;
use veclift_ir::dialect::func::{Call, Func};
use veclift_ir::*;

use crate::expand::expand_sugar;
pub use races::serialize_races;
pub use snapshots::place_snapshots;

/// Replaces every tensor in `scope` with a buffer.
///
/// In a module, functions take and return row-major memrefs in place of tensors: they only read
/// those arguments, and the caller owns those results. The `entry` computes its results in
/// `veclift.result` buffers. A `scope` that is one function keeps tensors at its boundaries.
pub fn run(rw: &mut Rewriter, scope: OpId, entry: Option<OpId>) -> Result<()> {
    let whole_module = rw.is::<ModuleOp>(scope);
    if !whole_module && !rw.is::<Func>(scope) {
        let message =
            format!("expected a module or a function to bufferize, found {}", rw.op(scope).name());
        return Err(Diagnostic::new(rw.span(scope), message));
    }
    expand_sugar(rw, scope);
    let mut functions = vec![scope];
    if whole_module {
        let is_stray = |&op: &OpId| rw.is::<Call>(op) && touches_tensors(rw, op);
        let loose = rw.children(scope).filter(|&op| !rw.is::<Func>(op) && !rw.is::<ModuleOp>(op));
        if let Some(call) = loose.flat_map(|op| [vec![op], rw.nested(op)].concat()).find(is_stray) {
            return Err(Diagnostic::new(
                rw.span(call),
                "a call with tensors must be in a function",
            ));
        }
        functions = rw.children(scope).filter(|&op| rw.is::<Func>(op)).collect();
        for inner in rw.children(scope).filter(|&op| rw.is::<ModuleOp>(op)).collect::<Vec<_>>() {
            run(rw, inner, None)?;
        }
    }
    let entry = entry.filter(|&entry| whole_module && !is_called(rw, scope, entry));
    if let Some(entry) = entry.filter(|&entry| !has_tensors(rw, entry)) {
        boundary::return_in_place(rw, entry);
    }
    functions.retain(|&function| has_tensors(rw, function));
    if functions.is_empty() {
        return Ok(());
    }
    let holder = if whole_module { scope } else { rw.parent(scope).unwrap_or(rw.root()) };
    let declarations = functions.iter().filter(|&&function| rw.entry_block(function, 0).is_none());
    let declared = declarations.filter_map(|&function| rw.symbol_name(function).cloned()).collect();
    let mut constants = boundary::Constants::new(rw, holder);
    for function in functions {
        let edge = match whole_module {
            true if entry == Some(function) => Edge::Entry,
            true => Edge::Buffers,
            false => Edge::Tensors,
        };
        timeline::sort_blocks(rw, function);
        destinations::choose(rw, function);
        let plan = analysis::analyze(rw, function, edge, &declared);
        convert::function(rw, function, edge, &plan, &mut constants)?;
    }
    Ok(())
}

/// What crosses a function's boundary in place of a tensor.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Edge {
    Tensors,
    Buffers,
    /// Buffers, and the results are the caller's.
    Entry,
}

fn has_tensors(module: &Module, function: OpId) -> bool {
    let ty = &module.get::<Func>(function).expect("a function").ty;
    ty.inputs.iter().chain(&ty.results).any(Type::is_tensor)
        || module.any_nested(function, &mut |op| {
            touches_tensors(module, op) || module.is::<dialect::bufferization::Clone>(op)
        })
}

fn touches_tensors(module: &Module, op: OpId) -> bool {
    module.results(op).iter().chain(module.operands(op)).any(|&value| module.ty(value).is_tensor())
}

fn is_called(module: &Module, scope: OpId, function: OpId) -> bool {
    let name = module.symbol_name(function);
    module.any_nested(scope, &mut |op| {
        module.get::<Call>(op).is_some_and(|c| Some(&c.callee) == name)
    })
}
