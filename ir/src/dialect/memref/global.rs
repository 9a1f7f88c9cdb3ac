//! Globals.

use crate::dialect::prelude::*;

op_struct! {
    /// A buffer that belongs to the program.
    pub struct Global = "memref.global" {
        pub name: Name,
        pub ty: Type,
        pub visibility: Option<Name>,
        pub constant: bool,
        /// Dense elements or unit for `uninitialized`. An external global has none.
        pub initial: Option<Attribute>,
    }
}

impl Definition for Global {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Output);
    }
}

op_struct! {
    /// A global's buffer.
    pub struct GetGlobal = "memref.get_global" {
        pub name: Name,
    }
}

impl Definition for GetGlobal {}
