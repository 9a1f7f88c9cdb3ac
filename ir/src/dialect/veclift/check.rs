//! Run-time checks.

use crate::dialect::prelude::*;

op_struct! {
    /// Ends the call with an error at its span unless the condition holds.
    pub struct Check = "veclift.check" {
        /// An `i1` or a vector of them that must all hold.
        pub condition: Value,
        /// Integers. Of a vector the first failing lane is shown.
        pub values: Values,
        /// `{0}` stands for the first value and so on.
        pub message: Name,
    }
}

impl Definition for Check {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Check);
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let condition = v.ty(self.condition);
        let is_lanes = |ty: &Type| ty.is_scalar() || ty.is_vector();
        ensure!(v, is_lanes(condition), "expected a scalar or a vector, found `{condition}`");
        v.same("the condition", &condition.element(), &Type::I1)?;
        for ty in self.values.iter().map(|&value| v.ty(value)) {
            let fits = ty.is_scalar()
                || (condition.is_vector() && ty.is_vector() && ty.shape() == condition.shape());
            ensure!(v, fits && ty.scalar().is_some_and(Scalar::is_integer), "cannot show a `{ty}`");
        }
        Ok(())
    }

    fn simplify(rw: &mut Rewriter, op: OpId) -> bool {
        erase_if_true(rw, op)
    }
}

op_struct! {
    /// For a memref, the size in bytes of its root buffer (an index) and whether it may be written.
    pub struct Root = "veclift.root" {
        pub source: Value,
    }
}

impl Definition for Root {
    fn verify(&self, v: &Verifier) -> Result<()> {
        v.any_memref(self.source)?;
        v.expect_results(&[Type::INDEX, Type::I1])
    }

    fn simplify(rw: &mut Rewriter, op: OpId) -> bool {
        absorb_memref_casts(rw, op)
    }
}
