//! The program's own assertions.

use crate::dialect::prelude::*;

op_struct! {
    /// Ends the call with an error unless the condition holds.
    pub struct Assert = "cf.assert" {
        pub condition: Value,
        pub message: Name = "msg",
    }
    syntax "$condition, $message $attrs"
}

impl Definition for Assert {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Check);
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        v.same("the condition", v.ty(self.condition), &Type::I1)
    }

    fn simplify(rw: &mut Rewriter, op: OpId) -> bool {
        erase_if_true(rw, op)
    }
}
