//! Marks the arguments that overlap no other, no global and not themselves.
//!
//! At a call from Rust, the borrow rules say so of every argument. Elsewhere it holds if each call
//! passes a buffer that is the caller's own, and no other argument may lie in it.

use rustc_hash::FxHashMap;
use veclift_ir::dialect::func::Func;
use veclift_ir::*;

use super::CallGraph;
use crate::analysis::{Aliases, root_of};
use crate::query::argument_of;

pub fn mark(rw: &mut Rewriter, graph: &CallGraph) {
    let mut aliases = Aliases::default();
    for function in graph.callers_first() {
        let Some(fields) = rw.get::<Func>(function) else { continue };
        let Some(body) = rw.entry_block(function, 0) else { continue };
        let mut marks: Vec<bool> = fields.ty.inputs.iter().map(Type::is_memref).collect();
        for &call in graph.references(function) {
            let arguments = rw.operands(call);
            for (position, is_alone) in alone_among(rw, arguments).into_iter().enumerate() {
                marks[position] =
                    marks[position] && is_alone && aliases.is_one_to_one(rw, arguments[position]);
            }
        }
        for (mark, ty) in marks.iter_mut().zip(&fields.ty.inputs) {
            *mark |= ty.is_tensor();
        }
        if marks.contains(&true) {
            let count = rw.arguments(body).len();
            rw.update(function, |fields: &mut Func| {
                fields.argument_attributes.resize(count, Attributes::default());
                for (attributes, _) in
                    fields.argument_attributes.iter_mut().zip(marks).filter(|m| m.1)
                {
                    attributes.set(Func::EXCLUSIVE, Attribute::Unit);
                }
            });
        }
    }
}

/// For each of a call's arguments, whether it is a memref in whose buffer no other may lie.
fn alone_among(module: &Module, arguments: &[Value]) -> Vec<bool> {
    let mut counts = FxHashMap::<Value, usize>::default();
    for &memref in arguments.iter().filter(|&&argument| module.ty(argument).is_memref()) {
        let Some(root) = private_root(module, memref) else { return vec![false; arguments.len()] };
        *counts.entry(root).or_default() += 1;
    }
    arguments.iter().map(|&argument| counts.get(&root_of(module, argument)) == Some(&1)).collect()
}

/// The allocation or the exclusive argument that `memref` is a view of.
fn private_root(module: &Module, memref: Value) -> Option<Value> {
    let root = root_of(module, memref);
    let is_private = match module.defining_op(root) {
        Some(op) => matches!(module.op(op), Op::Alloc(_) | Op::Alloca(_)),
        None => argument_of(module, root).is_some_and(|(function, at)| function.is_exclusive(at)),
    };
    is_private.then_some(root)
}
