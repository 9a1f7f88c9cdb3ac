//! Replacing a window.

use crate::dialect::prelude::*;

op_struct! {
    /// `dest` with a window replaced.
    pub struct InsertSlice = "tensor.insert_slice" {
        pub source: Value,
        pub dest: Value,
        pub slice: Slice,
    }
}

impl Definition for InsertSlice {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.source));
        report(Effect::Write(self.dest));
    }
}

op_struct! {
    /// One iteration's part of a forall's shared tensor. It has no result.
    pub struct ParallelInsertSlice = "tensor.parallel_insert_slice" {
        pub source: Value,
        pub dest: Value,
        pub slice: Slice,
    }
}

impl Definition for ParallelInsertSlice {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.source));
        report(Effect::Write(self.dest));
    }
}
