//! Conditional regions.

use crate::dialect::prelude::*;

op_struct! {
    /// Always has two regions. The second is empty when there is no `else`.
    pub struct If = "scf.if" {
        pub condition: Value,
    }
}

impl Definition for If {}

op_struct! {
    /// The first region is the default, and one follows for each case.
    pub struct IndexSwitch = "scf.index_switch" {
        pub index: Value,
        pub cases: Shape,
    }
}

impl Definition for IndexSwitch {}

op_struct! {
    /// Runs its region, which may have several blocks, once.
    pub struct ExecuteRegion = "scf.execute_region" {}
}

impl Definition for ExecuteRegion {}
