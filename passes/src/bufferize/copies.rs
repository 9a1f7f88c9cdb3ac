//! The copies that bufferization adds. Each tells `explain` why it is there.

use veclift_ir::*;

use super::timeline::runs_once;
use super::views::blank;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    ReadOnly,
    /// The tensor comes from outside a loop.
    Repeats,
    /// This op needs what a write would change.
    ReadLater(OpId),
    /// This op changes the buffer while the tensor is needed.
    Overwritten(OpId),
    Borrowed,
    Overlap,
    Insertion,
    Unranked,
    Layout,
    Requested,
}

impl Reason {
    fn in_words(self) -> &'static str {
        match self {
            Self::ReadOnly => "its buffer must not change",
            Self::Repeats => "the next iteration needs the old value",
            Self::ReadLater(_) => "the old value is still needed",
            Self::Overwritten(_) => "its buffer changes while it is needed",
            Self::Borrowed => "only a whole buffer of this block's own can be passed on",
            Self::Overlap => "it may overlap the window that it goes to",
            Self::Insertion => "it was not computed in the window that it goes to",
            Self::Unranked => "it is passed on without its rank",
            Self::Layout => "another layout is needed",
            Self::Requested => "the program asks for it",
        }
    }
}

/// A new row-major buffer with the elements of `source`.
pub fn copied(rw: &mut Rewriter, source: Value, reason: Reason) -> Value {
    let buffer = blank(rw, source);
    copy(rw, source, buffer, reason);
    buffer
}

pub fn copy(rw: &mut Rewriter, source: Value, dest: Value, reason: Reason) {
    let op = rw.copy(source, dest);
    rw.remark(|| remark(rw, op, reason));
}

fn remark(module: &Module, copy: OpId, reason: Reason) -> Remark {
    let source = module.ty(module.operands(copy)[0]);
    let tensor = Type::tensor(source.shape(), source.element());
    let when = if may_repeat(module, copy) { " in each iteration" } else { "" };
    let message = format!("copies a {tensor}{when}: {}", reason.in_words());
    let remark = Remark::missed("bufferize", module.span(copy), message);
    match reason {
        Reason::ReadLater(op) => remark.note(module.span(op), "it is needed here"),
        Reason::Overwritten(op) => remark.note(module.span(op), "it changes here"),
        _ => remark,
    }
}

/// Whether `op` is in a loop of its function, structured or not.
fn may_repeat(module: &Module, op: OpId) -> bool {
    module.ancestors(op).any(|inner| match module.parent(inner).map(|op| (op, module.op(op))) {
        None | Some((_, Op::Module(_))) => false,
        Some((_, Op::Func(_) | Op::ExecuteRegion(_))) => {
            module.block_of(inner).is_some_and(|block| is_in_cycle(module, block))
        }
        Some((parent, _)) => !runs_once(module, parent),
    })
}

fn is_in_cycle(module: &Module, block: Block) -> bool {
    let reached = module.reverse_postorder(block);
    reached.into_iter().any(|from| module.successors(from).contains(&block))
}
