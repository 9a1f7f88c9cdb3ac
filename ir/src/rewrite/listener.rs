//! Who hears of changes.

use std::cell::RefCell;

use crate::{Module, OpId, Span, Value};

/// Follows a rewriter's changes. Several listen at once, so each keeps its state in a cell.
#[allow(unused_variables)]
pub trait Listener {
    /// `op` was created or moved. The ops in a created op's regions are announced separately.
    fn inserted(&self, module: &Module, op: OpId) {}

    /// The operands, fields or types of `op` changed.
    fn modified(&self, module: &Module, op: OpId) {}

    /// `values` are about to stand for the results of `op`.
    fn replacing_op(&self, module: &Module, op: OpId, values: &[Value]) {}

    /// `new` is about to stand for `op` itself, which may have no results.
    fn replacing_op_with(&self, module: &Module, op: OpId, new: OpId) {}

    /// Every use of `old` is about to become one of `new`.
    fn replacing_value(&self, module: &Module, old: Value, new: Value) {}

    /// `op` is about to be erased. The ops that it holds come first.
    fn erasing(&self, module: &Module, op: OpId) {}

    /// A pass explains a decision. The text is made only if a listener asks for it.
    fn remarked(&self, remark: &dyn Fn() -> Remark) {}
}

/// One line of `explain`: what a pass did at a place in the source, or why it did not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    pub pass: &'static str,
    pub applied: bool,
    pub span: Span,
    pub message: String,
    /// Other places involved, such as the loop or the access that stood in the way.
    pub notes: Vec<(Span, String)>,
}

impl Remark {
    pub fn applied(pass: &'static str, span: Span, message: impl Into<String>) -> Self {
        Self { pass, applied: true, span, message: message.into(), notes: Vec::new() }
    }

    pub fn missed(pass: &'static str, span: Span, message: impl Into<String>) -> Self {
        Self { applied: false, ..Self::applied(pass, span, message) }
    }

    pub fn note(mut self, span: Span, message: impl Into<String>) -> Self {
        self.notes.push((span, message.into()));
        self
    }
}

/// A listener that keeps every remark.
#[derive(Default)]
pub struct Remarks(RefCell<Vec<Remark>>);

impl Remarks {
    pub fn into_vec(self) -> Vec<Remark> {
        self.0.into_inner()
    }
}

impl Listener for Remarks {
    fn remarked(&self, remark: &dyn Fn() -> Remark) {
        self.0.borrow_mut().push(remark());
    }
}
