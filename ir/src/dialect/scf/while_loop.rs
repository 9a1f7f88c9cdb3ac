//! The loop with a computed condition.

use crate::dialect::prelude::*;

op_struct! {
    /// Runs its first region, and its second for as long as the first's condition holds.
    pub struct While = "scf.while" {
        pub inits: Values,
    }
}

impl Definition for While {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Output);
    }
}

op_struct! {
    /// Passes `values` to the loop's second region or to its results.
    pub struct Condition = "scf.condition" {
        pub condition: Value,
        pub values: Values,
    }
}

impl Definition for Condition {
    fn is_terminator(&self) -> bool {
        true
    }
}
