//! Concatenation.

use crate::dialect::prelude::*;

op_struct! {
    /// The inputs side by side along `dim`.
    pub struct Concat = "tensor.concat" {
        pub inputs: Values,
        pub dim: usize,
    }
    syntax "dim($dim) $inputs $attrs : $signature"
}

impl Definition for Concat {
    sizes!(Joined(inputs, dim));

    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Partial);
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let result = v.tensor(v.result_value()?)?;
        ensure!(v, !self.inputs.is_empty(), "expected at least one input");
        ensure!(v, self.dim < result.rank(), "`{result}` has no dimension {}", self.dim);
        let mut shape = Shape::from_slice(result.shape());
        shape[self.dim] = 0;
        for &input in &self.inputs {
            let input = v.tensor(input)?;
            v.same_element(input, result)?;
            v.count("dimensions in each input", input.rank(), result.rank())?;
            for (dim, (total, &size)) in shape.iter_mut().zip(input.shape()).enumerate() {
                ensure!(
                    v,
                    dim == self.dim || may_agree(*total, size),
                    "`{input}` disagrees in dimension {dim}"
                );
                *total = if dim == self.dim { static_sum(*total, size) } else { size.max(*total) };
            }
        }
        v.compatible(&result.with_shape(&shape), result)
    }

    simplify!(folds: [of_one_input]);
}
