//! What every op provides, and the list of all ops.

mod field;
mod list;

use crate::{Effect, Module, OpId, Result, Rewriter};
pub(crate) use field::{Field, op_struct, plain_fields};
pub use field::{Mixed, Slice, Successor};
pub use list::Op;

/// The behaviour of one kind of op. The defaults describe a pure op that accepts any operands.
#[allow(unused_variables)]
pub trait Definition {
    /// Reports the op's own effects, without those of the ops that it holds.
    fn effects(&self, report: &mut dyn FnMut(Effect)) {}

    fn is_terminator(&self) -> bool {
        false
    }

    /// Checks the rules that are particular to this op.
    fn verify(&self, module: &Module, op: OpId) -> Result<()> {
        Ok(())
    }

    /// Folds or simplifies `op`, building before it. Says whether anything changed.
    fn simplify(rw: &mut Rewriter, op: OpId) -> bool
    where
        Self: Sized,
    {
        false
    }
}

/// An op's name in MLIR, such as `scf.for`.
pub trait OpName {
    fn name(&self) -> &str;
}

/// The struct of one variant of [`Op`].
pub trait OpStruct: Into<Op> {
    fn of(op: &Op) -> Option<&Self>;
    fn of_mut(op: &mut Op) -> Option<&mut Self>;
}
