//! The ops that only a structured op's body holds.

use super::Structured;
use crate::dialect::prelude::*;

op_struct! {
    /// The new element of each output.
    pub struct Yield = "linalg.yield" {
        pub values: Values,
    }
    syntax "{$values} $attrs{ : $type(values)}"
}

impl Definition for Yield {
    fn is_terminator(&self) -> bool {
        true
    }
}

op_struct! {
    /// The position along one loop.
    pub struct Index = "linalg.index" {
        pub dim: usize,
    }
    syntax "$dim $attrs : $result"
}

impl Definition for Index {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Partial);
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let holder = v.parent(v.op).and_then(|parent| v.get::<Structured>(parent));
        let loops =
            holder.ok_or_else(|| v.error("expected a linalg op as the parent"))?.loop_count();
        ensure!(v, self.dim < loops, "expected one of the {loops} loops, found {}", self.dim);
        v.expect_results(&[Type::INDEX])
    }

    simplify!(rewrites: [of_unit_loop]);
}

impl Index {
    fn of_unit_loop(&self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        require(rw.get::<Structured>(rw.parent(op)?)?.static_extents(rw)[self.dim] == 1)?;
        let zero = rw.index(0);
        replace(rw, op, &[zero])
    }
}
