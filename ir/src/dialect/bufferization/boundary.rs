//! Ops that cross the border.

use crate::dialect::prelude::*;

op_struct! {
    /// A tensor that gets a buffer of its own.
    pub struct AllocTensor = "bufferization.alloc_tensor" {
        pub sizes: Values,
        pub copy: Option<Value>,
        pub size_hint: Option<Value>,
    }
}

impl Definition for AllocTensor {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Allocate);
    }
}

op_struct! {
    /// Says that a tensor is no longer needed.
    pub struct DeallocTensor = "bufferization.dealloc_tensor" {
        pub tensor: Value,
    }
}

impl Definition for DeallocTensor {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Free(self.tensor));
    }
}

op_struct! {
    /// A buffer's present contents.
    pub struct ToTensor = "bufferization.to_tensor" {
        pub buffer: Value,
        pub restrict: bool,
        pub writable: bool,
    }
}

impl Definition for ToTensor {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.buffer));
    }
}

op_struct! {
    /// A buffer that holds a tensor.
    pub struct ToBuffer = "bufferization.to_buffer" {
        pub tensor: Value,
        pub read_only: bool,
    }
}

impl Definition for ToBuffer {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Allocate);
    }
}

op_struct! {
    /// Puts a tensor into a given tensor or buffer.
    pub struct MaterializeInDestination = "bufferization.materialize_in_destination" {
        pub source: Value,
        pub dest: Value,
        pub restrict: bool,
        pub writable: bool,
    }
}

impl Definition for MaterializeInDestination {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.source));
        report(Effect::Write(self.dest));
    }
}

op_struct! {
    /// A new buffer with the same contents.
    pub struct Clone = "bufferization.clone" {
        pub source: Value,
    }
}

impl Definition for Clone {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Allocate);
        report(Effect::Read(self.source));
    }
}
