//! The listener that lets handles follow what they stand for.

use std::cell::RefCell;
use std::rc::Rc;

use veclift_ir::*;

use super::handles::{Handles, Item, Loss, defined_values};

/// Follows the changes that one transform makes.
pub struct Tracker<'a> {
    pub handles: &'a RefCell<Handles>,
    pub transform: Span,
}

impl Listener for Tracker<'_> {
    fn replacing_op_with(&self, module: &Module, op: OpId, new: OpId) {
        if is_same_kind(module, op, new) {
            self.handles.borrow_mut().replace(&Item::Op(op), Some(Item::Op(new)));
        }
    }

    fn replacing_op(&self, module: &Module, op: OpId, values: &[Value]) {
        let (mut handles, old) = (self.handles.borrow_mut(), Item::Op(op));
        if values.is_empty() || !handles.is_held(&old) {
            return;
        }
        match replacement(module, op, values) {
            Some(new) => handles.replace(&old, Some(Item::Op(new))),
            None => handles.lose(&old, &Rc::new(Loss::Replaced(self.report(module, op, values)))),
        }
    }

    fn replacing_value(&self, _: &Module, old: Value, new: Value) {
        self.handles.borrow_mut().replace(&Item::Value(old), Some(Item::Value(new)));
    }

    fn erasing(&self, module: &Module, op: OpId) {
        let mut handles = self.handles.borrow_mut();
        handles.replace(&Item::Op(op), None);
        defined_values(module, op).for_each(|value| handles.replace(&Item::Value(value), None));
    }
}

impl Tracker<'_> {
    fn report(&self, module: &Module, op: OpId, values: &[Value]) -> Diagnostic {
        let name = module.op(op).name();
        let message =
            format!("this `{name}` was replaced, and its handle has no such op to follow");
        let report =
            Diagnostic::new(module.span(op), message).note(self.transform, "by this transform");
        values.iter().enumerate().fold(report, |report, (result, &value)| {
            let (definer, what) = match module.def(value) {
                Def::Result(op, position) => (Some(op), format!("result {position}")),
                Def::Argument(block, position) => {
                    (module.owner(block), format!("argument {position}"))
                }
            };
            let Some(definer) = definer else { return report };
            let name = module.op(definer).name();
            report.note(
                module.span(definer),
                format!("its result {result} became {what} of this `{name}`"),
            )
        })
    }
}

/// The op of the same kind, or the constant, that defines all of `values`, maybe behind casts.
fn replacement(module: &Module, op: OpId, values: &[Value]) -> Option<OpId> {
    let behind_casts = |&value: &Value| {
        let mut definers = std::iter::successors(module.defining_op(value), |&definer| {
            module.defining_op(cast_source(module, definer)?)
        });
        definers.find(|&new| {
            new != op
                && (is_same_kind(module, op, new) || matches!(module.op(new), Op::Constant(_)))
        })
    };
    let first = behind_casts(values.first()?)?;
    values.iter().all(|value| behind_casts(value) == Some(first)).then_some(first)
}

/// A pass may drop a structured op's name, so all of those are of one kind.
fn is_same_kind(module: &Module, a: OpId, b: OpId) -> bool {
    match (module.op(a), module.op(b)) {
        (Op::Structured(_), Op::Structured(_)) => true,
        (a, b) => a.name() == b.name(),
    }
}

/// The operand of an op that only gives the same elements another type.
fn cast_source(module: &Module, op: OpId) -> Option<Value> {
    let source = *module.operands(op).first()?;
    let keeps_all = |whole: Value, part: Value| {
        let count = module.ty(whole).element_count();
        count.is_some() && count == module.ty(part).element_count()
    };
    let is_cast = match module.op(op) {
        Op::TensorCast(_)
        | Op::TensorCollapseShape(_)
        | Op::TensorExpandShape(_)
        | Op::TensorReshape(_) => true,
        Op::MemRefCast(_) | Op::MemRefCollapseShape(_) | Op::MemRefExpandShape(_) => true,
        Op::ShapeCast(_) | Op::UnrealizedCast(_) => true,
        Op::ExtractSlice(_) => keeps_all(source, module.result(op)),
        Op::InsertSlice(insert) => keeps_all(insert.dest, source),
        _ => false,
    };
    is_cast.then_some(source)
}
