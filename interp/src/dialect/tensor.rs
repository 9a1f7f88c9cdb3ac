//! The ops that only tensors have.

use super::prelude::*;
use crate::view::ensure_index;

impl Machine<'_> {
    pub(super) fn empty(&self, op: OpId, sizes: &[Value]) -> Outcome<Datum> {
        let element = Element::of(self.result_type(op))?;
        Ok(self.memory.repeated(&self.result_shape(op, sizes)?, element)?.into())
    }

    pub(super) fn splat(&self, op: OpId, fields: &tensor::Splat) -> Outcome<Datum> {
        let splat = self.empty(op, &fields.sizes)?;
        splat.array()?.set_element(0, self.get(fields.value)?);
        Ok(splat)
    }

    /// A tensor or a vector of the given elements.
    pub(super) fn collect_elements(&self, op: OpId, elements: &[Value]) -> Outcome<Datum> {
        let ty = self.result_type(op);
        let result = self.memory.zeros(ty.shape(), Element::of(ty)?)?;
        for (position, &element) in (0..).zip(elements) {
            result.set_element(position, self.get(element)?);
        }
        Ok(result.into())
    }

    pub(super) fn generate(&mut self, op: OpId, fields: &tensor::Generate) -> Outcome<Datum> {
        let shape = self.result_shape(op, &fields.sizes)?;
        Ok(self.computed_by_body(op, &shape, |_| true)?.into())
    }

    /// A new tensor whose elements at the `wanted` indices are what the body of `op` yields there.
    fn computed_by_body(
        &mut self,
        op: OpId,
        shape: &[i64],
        wanted: impl Fn(&[i64]) -> bool,
    ) -> Outcome<View> {
        let result = self.memory.zeros(shape, Element::of(self.result_type(op))?)?;
        result.ensure_type(self.result_type(op))?;
        for_each_index(shape, |index| {
            if wanted(index) {
                let yielded =
                    self.run_region(op, 0, index.iter().map(|&at| at.into()).collect())?;
                result.set_element(result.position(index), &yielded[0]);
            }
            Ok(())
        })?;
        Ok(result)
    }

    pub(super) fn pad(&mut self, op: OpId, fields: &tensor::Pad) -> Outcome<Datum> {
        let source = self.array(fields.source)?;
        let (low, high) = (self.indices(&fields.low)?, self.indices(&fields.high)?);
        if let Some(amount) = low.iter().chain(&high).find(|&&amount| amount < 0) {
            fail!("the padding {amount} must not be negative");
        }
        let padded =
            |dim: usize| source.shape[dim].saturating_add(low[dim]).saturating_add(high[dim]);
        let shape: Shape = (0..low.len()).map(padded).collect();
        let is_padding = |index: &[i64]| {
            (0..index.len()).any(|dim| !(0..source.shape[dim]).contains(&(index[dim] - low[dim])))
        };
        let result = self.computed_by_body(op, &shape, is_padding)?;
        result.window(&low, &source.shape).assign(&source);
        Ok(result.into())
    }

    pub(super) fn insert_slice(
        &mut self,
        op: OpId,
        fields: &tensor::InsertSlice,
    ) -> Outcome<Datum> {
        let dest = self.destination(op, fields.dest)?;
        self.fill_slice(&dest, &fields.slice, fields.source)?;
        Ok(dest.into())
    }

    pub(super) fn bitcast_tensor(&self, op: OpId, source: Value) -> Outcome<Datum> {
        let ty = self.result_type(op);
        let view = View { element: Element::of(ty)?, ..(*self.array(source)?).clone() };
        view.ensure_type(ty)?;
        Ok(view.into())
    }

    pub(super) fn concat(&self, op: OpId, fields: &tensor::Concat) -> Outcome<Datum> {
        let inputs = fields.inputs.iter().map(|&input| self.array(input));
        let (inputs, dim) = (inputs.collect::<Outcome<Vec<_>>>()?, fields.dim);
        let mut shape = inputs[0].shape.clone();
        shape[dim] = DYNAMIC;
        inputs.iter().try_for_each(|input| input.ensure_shape(&shape))?;
        shape[dim] = inputs.iter().fold(0, |sum, input| input.shape[dim].saturating_add(sum));
        let result = self.memory.zeros(&shape, inputs[0].element.clone())?;
        result.ensure_type(self.result_type(op))?;
        let mut offsets = Shape::from_elem(0, shape.len());
        for input in &inputs {
            result.window(&offsets, &input.shape).assign(input);
            offsets[dim] += input.shape[dim];
        }
        Ok(result.into())
    }

    pub(super) fn gather_windows(&self, op: OpId, fields: &tensor::Gather) -> Outcome<Datum> {
        let (source, indices) = (self.array(fields.source)?, self.array(fields.indices)?);
        let ty = self.result_type(op);
        let windows = Windows::new(&source, &indices, &fields.dims, ty.rank());
        let result = self.memory.zeros(&windows.listed_shape(), source.element.clone())?;
        result.ensure_type(ty)?;
        windows.for_each(|entry, window| result.inner(entry).assign(window))?;
        Ok(result.into())
    }

    pub(super) fn scatter_windows(&mut self, op: OpId, fields: &tensor::Scatter) -> Outcome<Datum> {
        let (source, indices) = (self.array(fields.source)?, self.array(fields.indices)?);
        let dest = self.destination(op, fields.dest)?;
        let windows = Windows::new(&dest, &indices, &fields.dims, source.shape.len());
        source.ensure_shape(&windows.listed_shape())?;
        windows.for_each(|entry, window| window.assign(&source.inner(entry)))?;
        Ok(dest.into())
    }
}

/// The windows of `whole` whose coordinates along `dims` the last dimension of `indices` lists.
struct Windows<'a> {
    whole: &'a View,
    indices: &'a View,
    dims: &'a [i64],
    /// The shape of the list.
    entries: &'a [i64],
    /// The window at coordinates 0.
    first: View,
}

impl<'a> Windows<'a> {
    /// The rank of the tensor that lists the windows says whether they keep their unit dimensions.
    fn new(whole: &'a View, indices: &'a View, dims: &'a [i64], listed_rank: usize) -> Self {
        let (entries, rank) = (&indices.shape[..indices.shape.len() - 1], whole.shape.len());
        let mut first = whole.clone();
        dims.iter().for_each(|&dim| first.shape[dim as usize] = 1);
        if listed_rank != entries.len() + rank {
            first = first.select_dims((0..rank).filter(|&dim| !dims.contains(&(dim as i64))));
        }
        Self { whole, indices, dims, entries, first }
    }

    fn listed_shape(&self) -> Shape {
        self.entries.iter().chain(&self.first.shape).copied().collect()
    }

    fn for_each(&self, mut visit: impl FnMut(&[i64], &View)) -> Outcome {
        for_each_index(self.entries, |entry| {
            let mut start = Shape::from_elem(0, self.whole.shape.len());
            for (&dim, coordinate) in self.dims.iter().zip(self.indices.inner(entry).numbers()) {
                let dim = dim as usize;
                start[dim] = coordinate.signed();
                ensure_index(start[dim], dim, self.whole.shape[dim])?;
            }
            visit(entry, &View { offset: self.whole.position(&start), ..self.first.clone() });
            Ok(())
        })
    }
}
