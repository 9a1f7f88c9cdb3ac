//! Marks the arguments that overlap no other, no global and not themselves.
//!
//! At a call from Rust, the borrow rules say so of every argument. Elsewhere it holds if each call
//! passes a buffer that is the caller's own, and no other argument may lie in it.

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
        let is_exclusive = |(position, ty): (usize, &Type)| {
            let mut calls = graph.references(function).iter();
            let passes_own = |&call: &OpId| {
                is_alone(rw, call, position)
                    && aliases.is_one_to_one(rw, rw.operands(call)[position])
            };
            ty.is_tensor() || ty.is_memref() && calls.all(passes_own)
        };
        let marks: Vec<bool> = fields.ty.inputs.iter().enumerate().map(is_exclusive).collect();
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

fn is_alone(module: &Module, call: OpId, position: usize) -> bool {
    let arguments = module.operands(call);
    let Some(own) = private_root(module, arguments[position]) else { return false };
    arguments.iter().enumerate().all(|(other, &argument)| {
        other == position
            || !module.ty(argument).is_memref()
            || private_root(module, argument).is_some_and(|root| root != own)
    })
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
