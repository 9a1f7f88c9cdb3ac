//! Allocation.

use crate::dialect::prelude::*;

op_struct! {
    /// A new buffer with unspecified contents.
    pub struct Alloc = "memref.alloc" {
        /// One for each dynamic size.
        pub sizes: Values,
        /// One for each dynamic part of the layout.
        pub symbols: Values,
    }
}

impl Definition for Alloc {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Allocate);
    }
}

op_struct! {
    /// A new buffer that lasts until the function or the enclosing scope ends.
    pub struct Alloca = "memref.alloca" {
        pub sizes: Values,
        pub symbols: Values,
    }
}

impl Definition for Alloca {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Allocate);
    }
}

op_struct! {
    /// A 1-D buffer of another size that starts with the same elements.
    pub struct Realloc = "memref.realloc" {
        pub source: Value,
        pub size: Option<Value>,
    }
}

impl Definition for Realloc {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Allocate);
        report(Effect::Read(self.source));
        report(Effect::Free(self.source));
    }
}

op_struct! {
    /// Lets the call use a buffer's memory again.
    pub struct Dealloc = "memref.dealloc" {
        pub memref: Value,
    }
}

impl Definition for Dealloc {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Free(self.memref));
    }
}

op_struct! {
    /// Runs its region, and ends the life of the allocas in it.
    pub struct AllocaScope = "memref.alloca_scope" {}
}

impl Definition for AllocaScope {}

op_struct! {
    /// Ends a scope.
    pub struct AllocaScopeReturn = "memref.alloca_scope.return" {
        pub values: Values,
    }
}

impl Definition for AllocaScopeReturn {
    fn is_terminator(&self) -> bool {
        true
    }
}
