//! Loads and stores.

use crate::dialect::prelude::*;

op_struct! {
    /// Loads the element at the map's results.
    pub struct Load = "affine.load" {
        pub memref: Value,
        pub operands: Values,
        pub map: AffineMap,
    }
}

impl Definition for Load {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.memref));
    }
}

op_struct! {
    /// Stores an element at the map's results.
    pub struct Store = "affine.store" {
        pub value: Value,
        pub memref: Value,
        pub operands: Values,
        pub map: AffineMap,
    }
}

impl Definition for Store {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Write(self.memref));
    }
}

op_struct! {
    /// Loads a vector at the map's results.
    pub struct VectorLoad = "affine.vector_load" {
        pub memref: Value,
        pub operands: Values,
        pub map: AffineMap,
    }
}

impl Definition for VectorLoad {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.memref));
    }
}

op_struct! {
    /// Stores a vector at the map's results.
    pub struct VectorStore = "affine.vector_store" {
        pub value: Value,
        pub memref: Value,
        pub operands: Values,
        pub map: AffineMap,
    }
}

impl Definition for VectorStore {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Write(self.memref));
    }
}
