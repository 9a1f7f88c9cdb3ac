//! The forms of tensors' sizes.

use veclift_ir::*;

use super::Shapes;
use super::product::{Product, Range, Source};

/// How many ops that the walk has not seen a query looks through.
const REACH: usize = 6;

impl Shapes {
    /// Learns that the sizes of the results are valid. The walk must have passed the checks of
    /// `op`, which this would prove.
    pub(super) fn define_tensors(&mut self, module: &Module, op: OpId) {
        for &result in module.results(op) {
            if module.ty(result).as_tensor().is_some_and(|ty| ty.shape.contains(&DYNAMIC)) {
                let sizes = self.sizes_of(module, result);
                self.unknowns.assume_tensor(&sizes);
            }
        }
    }

    pub(super) fn sizes_of(&mut self, module: &Module, tensor: Value) -> Vec<Product> {
        self.sizes_within(module, tensor, REACH)
    }

    fn sizes_within(&mut self, module: &Module, tensor: Value, reach: usize) -> Vec<Product> {
        let shape = module.ty(tensor).shape();
        if let Some(sizes) = self.sizes.get(&tensor).filter(|sizes| sizes.len() == shape.len()) {
            return sizes.iter().map(|size| self.unknowns.resolve(size)).collect();
        }
        if !shape.contains(&DYNAMIC) {
            return shape.iter().map(|&size| Product::number(size)).collect();
        }
        let given = reach.checked_sub(1).and_then(|reach| self.given_sizes(module, tensor, reach));
        let size = |dim: usize| match (shape[dim], &given) {
            (DYNAMIC, Some(given)) => given[dim].clone(),
            (DYNAMIC, None) => self.unknowns.add(Source::Size(tensor, dim), Range::SIZE),
            (size, _) => Product::number(size),
        };
        let sizes: Vec<_> = (0..shape.len()).map(size).collect();
        if matches!(module.def(tensor), Def::Argument(..)) {
            self.unknowns.assume_tensor(&sizes);
        }
        self.sizes.insert(tensor, sizes.clone());
        sizes
    }

    /// The sizes that follow from the op that defines `tensor`.
    fn given_sizes(
        &mut self,
        module: &Module,
        tensor: Value,
        reach: usize,
    ) -> Option<Vec<Product>> {
        match module.stated_sizes(tensor)? {
            Sizes::Like(earlier) => Some(self.sizes_within(module, earlier, reach)),
            Sizes::Merged(&source, groups) => {
                let parts = self.sizes_within(module, source, reach);
                groups
                    .iter()
                    .map(|group| Product::of_all(group.iter().map(|&at| &parts[at])))
                    .collect()
            }
            sizes => {
                let shape = module.ty(tensor).shape();
                (0..shape.len())
                    .map(|dim| Some(self.mixed_form(module, sizes.given(shape, dim)?)))
                    .collect()
            }
        }
    }
}
