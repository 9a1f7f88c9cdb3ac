//! What every op provides, and the list of all ops.

mod field;
mod list;
mod results;

use crate::text::{Fields, Generic, Parser, Printer};
use crate::verify::Verifier;
use crate::{Effect, Module, OpId, Result, Rewriter, Value};
pub(crate) use field::{Field, op_struct, plain_fields};
pub use field::{Mixed, Slice, Successor};
pub use list::{Op, OpKind};
pub use results::Sizes;
pub(crate) use results::{destination, sizes, view_source};

/// The behaviour of one kind of op. The defaults describe a pure op that accepts any operands.
#[allow(unused_variables)]
pub trait Definition: Fields {
    /// Reports the op's own effects, without those of the ops that it holds.
    fn effects(&self, report: &mut dyn FnMut(Effect)) {}

    /// The tensor that the result at `position` is an updated version of.
    fn destination(&self, module: &Module, op: OpId, position: usize) -> Option<Value> {
        None
    }

    /// The memref that the first result is a view of.
    fn view_source(&self) -> Option<Value> {
        None
    }

    /// Where the sizes of the result at `position` come from.
    fn sizes(&self, module: &Module, op: OpId, position: usize) -> Option<Sizes<'_>> {
        self.destination(module, op, position).map(Sizes::Like)
    }

    fn is_terminator(&self) -> bool {
        false
    }

    /// Whether the op's regions cannot use the values around it.
    fn is_isolated(&self) -> bool {
        false
    }

    /// The name that the op defines in its module.
    fn symbol(&self) -> Option<&str> {
        None
    }

    /// Reads the custom form, from after the op's name.
    fn parse(&mut self, p: &mut Parser) -> Result<()>
    where
        Self: Sized,
    {
        match self.format() {
            Some(format) => p.format(self, format),
            None => Err(p.op_error("this op has only the generic form")),
        }
    }

    /// Takes the fields from the generic form.
    fn read_generic(&mut self, p: &mut Parser, generic: &mut Generic) -> Result<()>
    where
        Self: Sized,
    {
        generic.read_fields(p, self)
    }

    /// Supplies what the text may leave out, after either form. The op is not verified yet.
    fn finish(&mut self, p: &mut Parser) -> Result<()> {
        Ok(())
    }

    /// Prints the custom form, from after the op's name and a space.
    fn print(&self, p: &mut Printer)
    where
        Self: Sized,
    {
        p.default_form(self);
    }

    /// Checks the rules that are particular to this op.
    fn verify(&self, v: &Verifier) -> Result<()> {
        v.accept_all();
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
#[allow(unused_variables)]
pub trait OpName {
    fn name(&self) -> &str;

    /// The blank op that the text calls `name`, if this struct stands for it.
    fn named(name: &str) -> Option<Self>
    where
        Self: Sized,
    {
        None
    }

    /// Adds the names of all the ops that this struct stands for.
    fn names(all: &mut Vec<&'static str>)
    where
        Self: Sized,
    {
    }
}

/// The struct of one variant of [`Op`].
pub trait OpStruct: Into<Op> {
    const KIND: OpKind;

    fn of(op: &Op) -> Option<&Self>;
    fn of_mut(op: &mut Op) -> Option<&mut Self>;
}
