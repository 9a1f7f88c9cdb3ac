//! Branches.

use crate::dialect::prelude::*;

op_struct! {
    /// Jumps.
    pub struct Branch = "cf.br" {
        pub target: Successor,
    }
}

impl Definition for Branch {
    fn is_terminator(&self) -> bool {
        true
    }
}

op_struct! {
    /// Jumps one of two ways.
    pub struct CondBranch = "cf.cond_br" {
        pub condition: Value,
        pub then: Successor,
        pub otherwise: Successor,
    }
}

impl Definition for CondBranch {
    fn is_terminator(&self) -> bool {
        true
    }
}

op_struct! {
    /// Jumps to the target of the case that equals `flag`.
    pub struct Switch = "cf.switch" {
        pub flag: Value,
        pub default: Successor,
        pub targets: Vec<Successor>,
        pub cases: Shape,
    }
}

impl Definition for Switch {
    fn is_terminator(&self) -> bool {
        true
    }
}
