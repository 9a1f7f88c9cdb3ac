//! Calls.

use crate::dialect::prelude::*;

op_struct! {
    /// Calls a function of the module.
    pub struct Call = "func.call" {
        pub callee: Name,
        pub arguments: Values,
    }
    syntax "$symbol(callee)($arguments) $attrs : $signature"
}

impl Definition for Call {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Unknown);
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let callee = v.lookup::<super::Func>(&self.callee, "function")?;
        v.expect_types("the arguments", &self.arguments, &callee.ty.inputs)?;
        v.expect_results(&callee.ty.results)
    }
}
