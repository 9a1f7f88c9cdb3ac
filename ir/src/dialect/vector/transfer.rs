//! Transfers between vectors and memrefs or tensors.

use crate::dialect::prelude::*;

op_struct! {
    /// Reads a vector. Lanes that are masked off or out of bounds get the padding.
    pub struct TransferRead = "vector.transfer_read" {
        pub source: Value,
        pub indices: Values,
        pub padding: Value,
        /// Over the source dimensions that `map` uses and in their order.
        pub mask: Option<Value>,
        /// For each vector dimension a source dimension or 0 to broadcast.
        pub map: AffineMap,
        pub in_bounds: InBounds,
    }
}

impl Definition for TransferRead {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.source));
    }
}

op_struct! {
    /// Writes a vector. On a tensor, the result is the new tensor.
    pub struct TransferWrite = "vector.transfer_write" {
        pub vector: Value,
        pub dest: Value,
        pub indices: Values,
        pub mask: Option<Value>,
        pub map: AffineMap,
        pub in_bounds: InBounds,
    }
}

impl Definition for TransferWrite {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Write(self.dest));
    }
}
