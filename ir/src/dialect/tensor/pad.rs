//! Padding.

use crate::dialect::prelude::*;

op_struct! {
    /// The body computes the padding at its arguments.
    pub struct Pad = "tensor.pad" {
        pub source: Value,
        pub low: Vec<Mixed> = "static_low",
        pub high: Vec<Mixed> = "static_high",
        pub nofold: bool,
    }
    syntax "$source $nofold low[$low] high[$high] $region $attrs : $type(source) to $result"
}

impl Definition for Pad {
    sizes!(Padded(source, low, high));

    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Partial);
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let (source, result) = (v.tensor(self.source)?, v.tensor(v.result_value()?)?);
        for amounts in [&self.low, &self.high] {
            v.count("amounts of padding", amounts.len(), source.rank())?;
            v.mixed(amounts)?;
        }
        let padded = |dim: usize| {
            [self.low[dim], self.high[dim]]
                .map(Mixed::in_type)
                .into_iter()
                .fold(source.shape()[dim], static_sum)
        };
        v.compatible(
            &source.with_shape(&(0..source.rank()).map(padded).collect::<Shape>()),
            result,
        )?;
        super::create::verify_generator(v, result)
    }

    simplify!(rewrites: [with_constants], folds: [by_nothing]);
}
