//! What an op does besides computing its results.

use super::{Module, OpId, Value};
use crate::dialect::tensor;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Reads elements of a memref or a tensor.
    Read(Value),
    /// Writes elements of a memref, or of a copy of a tensor.
    Write(Value),
    Free(Value),
    /// The result is a buffer of its own, so two such ops are never the same.
    Allocate,
    /// Is valid only for some operands (a divisor, a slice, a cast), which earlier checks and
    /// enclosing conditions may be what ensures.
    Partial,
    /// May end the call with an error.
    Check,
    /// Prints, or must stay for another reason, and touches no buffer.
    Output,
    /// May do anything to whatever it can reach.
    Unknown,
}

impl Module {
    /// Whether any effect of `op`, or of an op that it holds, passes `test`.
    pub fn has_effect(&self, op: OpId, mut test: impl FnMut(Effect) -> bool) -> bool {
        let mut own = |op| {
            let mut found = false;
            self.op(op).definition().effects(&mut |effect| found |= test(effect));
            found
        };
        own(op) || self.any_nested(op, &mut own)
    }

    /// Whether the results depend on the operands alone, and nothing else happens.
    pub fn is_pure(&self, op: OpId) -> bool {
        !self.serves_its_parent(op)
            && !self.has_effect(op, |effect| match effect {
                Effect::Read(value) | Effect::Write(value) => self.ty(value).is_memref(),
                Effect::Partial => false,
                _ => true,
            })
    }

    /// Whether `op` is pure and valid for any operands, so that it may run where it would not have.
    pub fn is_speculatable(&self, op: OpId) -> bool {
        !self.serves_its_parent(op) && !self.has_effect(op, |_| true)
    }

    /// Whether erasing `op` would change nothing.
    pub fn is_dead(&self, op: OpId) -> bool {
        self.results(op).iter().all(|&result| !self.is_used(result))
            && !self.serves_its_parent(op)
            && !self.has_effect(op, |effect| match effect {
                Effect::Write(value) => self.ty(value).is_memref(),
                Effect::Read(_) | Effect::Allocate | Effect::Partial => false,
                Effect::Free(_) | Effect::Check | Effect::Output | Effect::Unknown => true,
            })
    }

    fn serves_its_parent(&self, op: OpId) -> bool {
        self.op(op).definition().is_terminator() || self.is::<tensor::ParallelInsertSlice>(op)
    }
}
