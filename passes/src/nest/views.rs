//! Makes a part of a nest look like a whole one.

use veclift_ir::{AffineExpr, AffineMap, DYNAMIC, Mixed, Rewriter, Slice, Value, static_product};

use super::{Indexing, Motion, Nest, Operand, Section};

impl Nest {
    /// Whether a part of a parallel loop can have [views](Self::take_views) of its own: no index
    /// falls along it.
    pub fn can_start_anywhere(&self, dim: usize) -> bool {
        let mut steps = self.operands().flat_map(|operand| operand.indexing.steps(dim));
        !self.is_reduction(dim) && steps.all(|step| step.is_some_and(|step| step >= 0))
    }

    /// Tells the inputs that move along none of the `others` that `dim` is about to be narrowed to `size`
    /// steps from `start`, which is a multiple of that size.
    pub fn mark_sections(
        &mut self,
        rw: &mut Rewriter,
        dim: usize,
        start: Mixed,
        size: i64,
        others: &[usize],
    ) {
        let Some(count) = rw.known(self.extents[dim]).map(|extent| extent / size) else { return };
        let index = rw.div(start, size);
        for input in self.main.inputs.iter_mut().filter(|input| input.is_whole && input.uses(dim)) {
            let Some(layout) = rw.ty(input.value).strided() else { continue };
            let Some(position) = input.indexing.map.position_of(dim) else { continue };
            let is_plain = input.indexing.map.projected_permutation().is_some()
                && !others.iter().any(|&other| input.uses(other));
            let stride = static_product(layout.strides[position], size);
            input.section = Some(Section { offset: layout.offset, stride, index, count })
                .filter(|_| is_plain && stride != DYNAMIC);
        }
    }

    /// Replaces each memref with a view that starts at the operand's origin, and that is as long as
    /// the loops which are its indices. A vector is written without gaps, so where an output skips
    /// elements, its view does that instead.
    pub fn take_views(&mut self, rw: &mut Rewriter) {
        let extents = self.extents.clone();
        let outputs: Vec<_> = self.stages().flat_map(|stage| &stage.outputs).cloned().collect();
        let mut taken: Vec<(Operand, Value)> = Vec::new();
        for operand in self.operands_mut().filter(|operand| !operand.is_whole) {
            let mut indexing = operand.indexing.clone();
            let mut strides = vec![1.into(); indexing.origin.len()];
            if outputs.iter().any(|output| output.is_same_place(operand)) {
                take_steps(&mut indexing, &mut strides);
            }
            let twin = taken.iter().find(|(other, _)| other.is_same_place(operand));
            let view = twin.map(|&(_, view)| view).unwrap_or_else(|| {
                let view = view_of(rw, operand.value, &indexing, strides, &extents);
                taken.push((operand.clone(), view));
                view
            });
            let Operand { element, accumulator, section, .. } = *operand;
            let whole = Operand::new(view, indexing.map);
            *operand = Operand { element, accumulator, section, ..whole };
        }
    }
}

/// Moves the factor of each index that is a multiple of one loop to `strides`.
fn take_steps(indexing: &mut Indexing, strides: &mut [Mixed]) {
    let loops = indexing.map.dims();
    let mut indices = indexing.map.results().to_vec();
    for dim in 0..loops {
        if let Motion::Along { position, step: step @ 2.. } = indexing.motion(dim)
            && (0..loops).all(|other| other == dim || !indices[position].uses_dim(other))
            && indices[position].linear(loops).is_some_and(|index| index.constant == 0)
        {
            (indices[position], strides[position]) = (AffineExpr::dim(dim), step.into());
        }
    }
    indexing.map = AffineMap::new(loops, 0, indices);
}

fn view_of(
    rw: &mut Rewriter,
    memref: Value,
    indexing: &Indexing,
    strides: Vec<Mixed>,
    extents: &[Mixed],
) -> Value {
    let mut sizes = Vec::new();
    for (position, index) in indexing.map.results().iter().enumerate() {
        sizes.push(match index {
            AffineExpr::Dim(dim) => extents[*dim as usize],
            AffineExpr::Constant(0) => 1.into(),
            _ => {
                let size = rw.size(memref, position);
                rw.sub(size, indexing.origin[position])
            }
        });
    }
    let shape = rw.ty(memref).shape();
    let is_all = shape.iter().zip(&sizes).all(|(&whole, &size)| size == whole.into());
    if is_all && indexing.origin.iter().all(|&origin| origin == 0.into()) {
        return memref;
    }
    rw.window(memref, Slice { strides, ..Slice::new(indexing.origin.clone(), sizes) })
}
