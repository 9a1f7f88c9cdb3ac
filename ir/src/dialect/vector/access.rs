//! Contiguous loads and stores.

use crate::dialect::prelude::*;

op_struct! {
    /// Loads along the last dimensions.
    pub struct Load = "vector.load" {
        pub base: Value,
        pub indices: Values,
    }
}

impl Definition for Load {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.base));
    }
}

op_struct! {
    /// Stores along the last dimensions.
    pub struct Store = "vector.store" {
        pub value: Value,
        pub base: Value,
        pub indices: Values,
    }
}

impl Definition for Store {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Write(self.base));
    }
}

op_struct! {
    /// Loads the active lanes.
    pub struct MaskedLoad = "vector.maskedload" {
        pub base: Value,
        pub indices: Values,
        pub mask: Value,
        pub pass_thru: Value,
    }
}

impl Definition for MaskedLoad {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.base));
    }
}

op_struct! {
    /// Stores the active lanes.
    pub struct MaskedStore = "vector.maskedstore" {
        pub base: Value,
        pub indices: Values,
        pub mask: Value,
        pub value: Value,
    }
}

impl Definition for MaskedStore {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Write(self.base));
    }
}

op_struct! {
    /// Loads consecutive elements into the active lanes.
    pub struct ExpandLoad = "vector.expandload" {
        pub base: Value,
        pub indices: Values,
        pub mask: Value,
        pub pass_thru: Value,
    }
}

impl Definition for ExpandLoad {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.base));
    }
}

op_struct! {
    /// Stores the active lanes consecutively.
    pub struct CompressStore = "vector.compressstore" {
        pub base: Value,
        pub indices: Values,
        pub mask: Value,
        pub value: Value,
    }
}

impl Definition for CompressStore {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Write(self.base));
    }
}

op_struct! {
    /// Views a whole memref as one element of vector type.
    pub struct TypeCast = "vector.type_cast" {
        pub source: Value,
    }
}

impl Definition for TypeCast {}
