//! Loads, stores and copies.

use crate::dialect::prelude::*;

op_struct! {
    /// Loads one element.
    pub struct Load = "memref.load" {
        pub memref: Value,
        pub indices: Values,
    }
}

impl Definition for Load {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.memref));
    }
}

op_struct! {
    /// Stores one element.
    pub struct Store = "memref.store" {
        pub value: Value,
        pub memref: Value,
        pub indices: Values,
    }
}

impl Definition for Store {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Write(self.memref));
    }
}

op_struct! {
    /// Copies between buffers of one shape.
    pub struct Copy = "memref.copy" {
        pub source: Value,
        pub dest: Value,
    }
}

impl Definition for Copy {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.source));
        report(Effect::Write(self.dest));
    }
}

op_struct! {
    /// Combines a value into an element, and gives the old one.
    pub struct AtomicRmw = "memref.atomic_rmw" {
        pub value: Value,
        pub memref: Value,
        pub indices: Values,
        pub kind: AtomicKind,
    }
}

impl Definition for AtomicRmw {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.memref));
        report(Effect::Write(self.memref));
    }
}

op_struct! {
    /// A hint. The indices may be out of bounds.
    pub struct Prefetch = "memref.prefetch" {
        pub memref: Value,
        pub indices: Values,
        pub write: bool,
        pub locality: i64,
        pub data: bool,
    }
}

impl Definition for Prefetch {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Output);
    }
}
