//! Ops that cross the border.

use crate::dialect::prelude::*;

op_struct! {
    /// A tensor that gets a buffer of its own.
    pub struct AllocTensor = "bufferization.alloc_tensor" {
        pub sizes: Values,
        pub copy: Option<Value>,
        pub size_hint: Option<Value>,
    }
    syntax "($sizes){ copy($copy)}{ size_hint=$size_hint} $attrs : $result"
}

impl Definition for AllocTensor {
    fn sizes(&self, _: &Module, _: OpId, _: usize) -> Option<Sizes<'_>> {
        Some(self.copy.map_or(Sizes::Requested(&self.sizes), Sizes::Like))
    }

    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Allocate);
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let result = v.tensor(v.result_value()?)?;
        v.index(self.size_hint.as_slice())?;
        let Some(copy) = self.copy else { return v.dynamic_sizes(result, &self.sizes) };
        ensure!(v, self.sizes.is_empty(), "expected no sizes beside a copy");
        v.same("the copied tensor", v.ty(copy), result)
    }
}

op_struct! {
    /// Says that a tensor is no longer needed.
    pub struct DeallocTensor = "bufferization.dealloc_tensor" {
        pub tensor: Value,
    }
    syntax "$tensor $attrs : $type(tensor)"
}

impl Definition for DeallocTensor {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Free(self.tensor));
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        v.any_tensor(self.tensor).map(drop)
    }
}

op_struct! {
    /// A buffer's present contents.
    pub struct ToTensor = "bufferization.to_tensor" {
        pub buffer: Value,
        pub restrict: bool,
        pub writable: bool,
    }
    syntax "$buffer $restrict $writable $attrs : $type(buffer) to $result"
}

impl Definition for ToTensor {
    sizes!(Like(buffer));

    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.buffer));
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        verify_twins(v, v.result_value()?, self.buffer)
    }
}

op_struct! {
    /// A buffer that holds a tensor.
    pub struct ToBuffer = "bufferization.to_buffer" {
        pub tensor: Value,
        pub read_only: bool,
    }
    syntax "$tensor $read_only $attrs : $type(tensor) to $result"
}

impl Definition for ToBuffer {
    sizes!(Like(tensor));

    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Allocate);
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        verify_twins(v, self.tensor, v.result_value()?)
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
    syntax "$source in $restrict $writable $dest $attrs : $signature"
}

impl Definition for MaterializeInDestination {
    destination!(dest);

    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.source));
        report(Effect::Write(self.dest));
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let dest = v.ranked(self.dest)?;
        v.compatible(v.tensor(self.source)?, dest)?;
        if dest.is_tensor() { v.expect_result(dest) } else { Ok(()) }
    }
}

op_struct! {
    /// A new buffer with the same contents.
    pub struct Clone = "bufferization.clone" {
        pub source: Value,
    }
    syntax "$source $attrs : $type(source) to $result"
}

impl Definition for Clone {
    sizes!(Like(source));

    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Allocate);
        report(Effect::Read(self.source));
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        v.compatible(v.any_memref(self.source)?, v.any_memref(v.result_value()?)?)
    }
}

fn verify_twins(v: &Verifier, tensor: Value, buffer: Value) -> Result<()> {
    let (tensor, buffer) = (v.any_tensor(tensor)?, v.any_memref(buffer)?);
    let agree = tensor.is_ranked() == buffer.is_ranked() && tensor.shape() == buffer.shape();
    ensure!(v, agree, "the shapes of `{tensor}` and `{buffer}` disagree");
    v.same_element(tensor, buffer)
}
