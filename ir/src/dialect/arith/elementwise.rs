//! The one struct behind every row of the table of scalar ops.

use super::ArithOp;
use crate::dialect::prelude::*;

op_struct! {
    /// A scalar op, applied to scalars, or lane by lane to vectors or tensors of one shape.
    /// Only the condition of a `select` may be a scalar beside shaped operands.
    pub struct Arith {
        pub op: ArithOp,
        pub args: Values,
        pub flags: Flags,
        /// The name as written where that is not the row's own, such as `index.add` or `vector.fma`.
        pub alias: Option<&'static str>,
    }
}

plain_fields!(ArithOp, Flags, &'static str);

impl Arith {
    pub fn new(op: ArithOp, args: &[Value]) -> Self {
        Self { op, args: args.into(), flags: Flags::NONE, alias: None }
    }
}

impl OpName for Arith {
    fn name(&self) -> &str {
        self.alias.unwrap_or(self.op.name())
    }
}

impl Definition for Arith {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        if self.op.is_integer_division() {
            report(Effect::Partial);
        }
    }
}

impl TextField for ArithOp {
    fn blank() -> Self {
        Self::AddI
    }
}

impl TextField for Option<&'static str> {
    fn blank() -> Self {
        None
    }
}
