//! Softmax.

use crate::dialect::prelude::*;

op_struct! {
    /// Normalized exponentials along `dim`.
    pub struct Softmax = "linalg.softmax" {
        pub input: Value,
        pub output: Value,
        pub dim: usize = "dimension",
    }
    syntax "$attrs dimension($dim) ins($input : $type(input)) outs($output : $type(output))$arrow"
}

impl Definition for Softmax {
    destination!(output);

    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.input));
        report(Effect::Write(self.output));
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let (input, output) = (v.ty(self.input), v.ty(self.output));
        for ty in [input, output] {
            let holds_floats = ty.element().as_scalar().is_some_and(Scalar::is_float);
            let is_array = ty.is_ranked() && !ty.is_vector();
            ensure!(
                v,
                is_array && holds_floats,
                "expected a tensor or memref of floats, found `{ty}`"
            );
        }
        ensure!(
            v,
            input.element() == output.element() && may_be_equal(input.shape(), output.shape()),
            "expected one shape and element type, found `{input}` and `{output}`"
        );
        ensure!(v, self.dim < input.rank(), "`{input}` has no dimension {}", self.dim);
        v.expect_results(&v.types(&[self.output])[..usize::from(output.is_tensor())])
    }
}
