//! Replacing a window.

use crate::dialect::prelude::*;
use crate::dialect::scf::InParallel;

op_struct! {
    /// `dest` with a window replaced.
    pub struct InsertSlice = "tensor.insert_slice" {
        pub source: Value,
        pub dest: Value,
        pub slice: Slice,
    }
    syntax "$source into $dest$slice $attrs : $type(source) into $type(dest) => $type(dest)"
}

impl Definition for InsertSlice {
    destination!(dest);

    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.source));
        report(Effect::Write(self.dest));
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        v.window(v.tensor(self.dest)?, &self.slice, v.tensor(self.source)?)?;
        v.expect_result(v.ty(self.dest))
    }

    simplify!(rewrites: [with_constants, onto_cast, over_insert], folds: [of_everything, of_nothing_new, of_transfer]);
}

op_struct! {
    /// One iteration's part of a forall's shared tensor. It has no result.
    pub struct ParallelInsertSlice = "tensor.parallel_insert_slice" {
        pub source: Value,
        pub dest: Value,
        pub slice: Slice,
    }
    syntax "$source into $dest$slice $attrs : $type(source) into $type(dest)"
}

impl Definition for ParallelInsertSlice {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.source));
        report(Effect::Write(self.dest));
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let is_placed = v.parent(v.op).is_some_and(|parent| v.is::<InParallel>(parent));
        ensure!(v, is_placed, "expected an `scf.forall.in_parallel` around it");
        v.window(v.tensor(self.dest)?, &self.slice, v.tensor(self.source)?).map(drop)
    }

    simplify!(rewrites: [with_constants]);
}
