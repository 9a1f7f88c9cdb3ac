//! The sizes of tensors and memrefs, traced back to where they were given.

use veclift_ir::*;

use super::{Indices, Linear, Meaning, Range, SIZES};

impl Indices {
    /// A form that equals one size of a ranked tensor or memref. It takes for granted that the op
    /// which gave `shaped` has passed its checks, so it cannot serve to prove those.
    pub fn size(&mut self, module: &Module, shaped: Value, dim: usize) -> Linear {
        let mut source = shaped;
        let mut traced = Values::new();
        let form = loop {
            match module.ty(source).shape()[dim] {
                DYNAMIC => {}
                size => break size.into(),
            }
            if let Some(form) = self.sizes.get(&(source, dim)) {
                break form.clone();
            }
            traced.push(source);
            let stated = module.stated_sizes(source);
            if let Some(Sizes::Like(earlier)) = stated {
                source = earlier;
                continue;
            }
            let shape = module.ty(source).shape();
            let form = self.deeper(|this| this.stated_size(module, stated?, shape, dim));
            let unknown = Meaning::Size(source, dim);
            break form.unwrap_or_else(|| self.symbol(unknown, SIZES, |_, _| {}));
        };
        for value in traced {
            self.sizes.insert((value, dim), form.clone());
        }
        form
    }

    /// A sum or a product that may have wrapped has no form.
    fn stated_size(
        &mut self,
        module: &Module,
        sizes: Sizes,
        shape: &[i64],
        dim: usize,
    ) -> Option<Linear> {
        let computed = match sizes {
            Sizes::Merged(&source, groups) => self.merged(module, source, &groups[dim])?,
            Sizes::Permuted(&source, order) => {
                return Some(self.size(module, source, order.results()[dim].as_dim()?));
            }
            Sizes::Padded(&source, low, high) => {
                let margins = self.of(module, low[dim]) + &self.of(module, high[dim]);
                self.size(module, source, dim) + &margins
            }
            Sizes::Joined(inputs, &along) if along != dim => {
                return Some(self.size(module, inputs[0], dim));
            }
            Sizes::Joined(inputs, _) => inputs
                .iter()
                .fold(Linear::from(0), |sum, &input| sum + &self.size(module, input, dim)),
            _ => return Some(self.of(module, sizes.given(shape, dim)?)),
        };
        self.fits(&computed, Range::INDEX).then_some(computed)
    }

    /// The product of a group of sizes, if only one of them is dynamic.
    fn merged(&mut self, module: &Module, source: Value, group: &[usize]) -> Option<Linear> {
        group.iter().try_fold(Linear::from(1), |product, &dim| {
            let size = self.size(module, source, dim);
            let scaled = product.as_constant().map(|factor| &size * factor);
            scaled.or_else(|| Some(product * size.as_constant()?))
        })
    }
}
