//! The forms of tensors' sizes.

use veclift_ir::*;

use super::Shapes;
use super::product::{Product, Range, Source};

use crate::build::mixed_sizes;
use crate::query::destination;

/// How many ops that the walk has not seen a query looks through.
const REACH: usize = 6;

impl Shapes {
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
        let shape = module.ty(tensor).shape();
        let sizes = match module.op(module.defining_op(tensor)?) {
            Op::Empty(empty) => mixed_sizes(shape, &empty.sizes),
            Op::TensorExpandShape(expand) => expand.shape.clone(),
            Op::ExtractSlice(extract) => {
                let kept = extract.slice.kept_dims(shape)?;
                kept.into_iter().map(|dim| extract.slice.sizes[dim]).collect()
            }
            Op::TensorCollapseShape(collapse) => {
                let parts = self.sizes_within(module, collapse.source, reach);
                let groups = collapse.groups.iter();
                return groups
                    .map(|group| Product::of_all(group.iter().map(|&at| &parts[at])))
                    .collect();
            }
            Op::TensorCast(cast) if module.ty(cast.source).is_ranked() => {
                return Some(self.sizes_within(module, cast.source, reach));
            }
            _ => return Some(self.sizes_within(module, destination(module, tensor)?, reach)),
        };
        Some(sizes.into_iter().map(|size| self.mixed_form(module, size)).collect())
    }
}
