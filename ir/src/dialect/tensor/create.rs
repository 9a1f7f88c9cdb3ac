//! New tensors.

use crate::dialect::prelude::*;

op_struct! {
    /// A tensor whose elements are yet to be written. Until then they read as zero.
    pub struct Empty = "tensor.empty" {
        /// One for each dynamic size.
        pub sizes: Values,
    }
    syntax "($sizes) $attrs : $result"
}

impl Definition for Empty {
    sizes!(Requested(sizes));

    fn verify(&self, v: &Verifier) -> Result<()> {
        v.dynamic_sizes(v.tensor(v.result_value()?)?, &self.sizes)
    }

    simplify!(rewrites: [with_constants]);
}

op_struct! {
    /// One value everywhere.
    pub struct Splat = "tensor.splat" {
        pub value: Value,
        pub sizes: Values,
    }
    syntax "$value{[$sizes]} $attrs : $result"
}

impl Definition for Splat {
    sizes!(Requested(sizes));

    fn verify(&self, v: &Verifier) -> Result<()> {
        let result = v.tensor(v.result_value()?)?;
        v.same("the value", v.ty(self.value), &result.element())?;
        v.dynamic_sizes(result, &self.sizes)
    }
}

op_struct! {
    /// The given elements in row-major order.
    pub struct FromElements = "tensor.from_elements" {
        pub elements: Values,
    }
    syntax "$elements $attrs : $result"
}

impl Definition for FromElements {
    fn verify(&self, v: &Verifier) -> Result<()> {
        let result = v.tensor(v.result_value()?)?;
        let (count, element) = (self.elements.len(), result.element());
        ensure!(
            v,
            result.element_count() == Some(count as i64),
            "{count} elements do not fill `{result}`"
        );
        self.elements.iter().try_for_each(|&value| v.same("each element", v.ty(value), &element))
    }

    simplify!(folds: [of_constants]);
}

op_struct! {
    /// The body computes the element at its arguments.
    pub struct Generate = "tensor.generate" {
        pub sizes: Values,
    }
    syntax "$sizes $region $attrs : $result"
}

impl Definition for Generate {
    sizes!(Requested(sizes));

    fn verify(&self, v: &Verifier) -> Result<()> {
        let result = v.tensor(v.result_value()?)?;
        v.dynamic_sizes(result, &self.sizes)?;
        verify_generator(v, result)
    }
}

op_struct! {
    /// Ends a region.
    pub struct Yield = "tensor.yield" {
        pub value: Value,
    }
    syntax "$value $attrs : $type(value)"
}

impl Definition for Yield {
    fn is_terminator(&self) -> bool {
        true
    }

    fn verify(&self, _: &Verifier) -> Result<()> {
        Ok(())
    }
}

/// Checks a body that computes an element of `tensor` from its position.
pub(super) fn verify_generator(v: &Verifier, tensor: &Type) -> Result<()> {
    v.yields::<Yield>(v.only_block(&vec![Type::INDEX; tensor.rank()])?, &[tensor.element()])
}
