//! Sizes, windows and accesses of tensors and memrefs.

use crate::dialect::linalg::{Named, Structured};
use crate::dialect::{InBounds, IteratorKind, memref, tensor, vector};
use crate::*;

impl Rewriter<'_> {
    /// The size of one dimension of a ranked tensor or memref.
    pub fn size(&mut self, source: Value, dim: usize) -> Mixed {
        let size = self.ty(source).shape()[dim];
        if size != DYNAMIC {
            return Mixed::Static(size);
        }
        if let Some(sizes @ Sizes::Requested(_)) = self.stated_sizes(source)
            && let Some(size) = sizes.given(self.ty(source).shape(), dim)
        {
            return self.folded(size);
        }
        let index = self.index(dim as i64);
        Mixed::Dynamic(if self.ty(source).is_tensor() {
            self.value(tensor::Dim { source, index }, Type::INDEX)
        } else {
            self.value(memref::Dim { source, index }, Type::INDEX)
        })
    }

    pub fn sizes(&mut self, source: Value) -> Vec<Mixed> {
        (0..self.ty(source).rank()).map(|dim| self.size(source, dim)).collect()
    }

    /// The strides of a strided memref, in elements.
    pub fn strides(&mut self, source: Value) -> Vec<Mixed> {
        let ty = self.ty(source).clone();
        let strides = ty.strided().expect("a strided memref").strides;
        if !strides.contains(&DYNAMIC) {
            return strides.into_iter().map(Mixed::Static).collect();
        }
        let mut types = vec![Type::INDEX; 2 + 2 * ty.rank()];
        types[0] = ty.with_shape(&[]);
        let metadata = self.create(memref::ExtractStridedMetadata { source }, &types);
        let values = &self.results(metadata)[2 + ty.rank()..];
        let mixed = |(stride, &value): (i64, _)| {
            if stride == DYNAMIC { Mixed::Dynamic(value) } else { stride.into() }
        };
        strides.into_iter().zip(values).map(mixed).collect()
    }

    /// The extent of each loop of a structured op.
    pub fn extents(&mut self, fields: &Structured) -> Vec<Mixed> {
        let known = fields.static_extents(self);
        let extent = |(dim, extent)| match fields.extent_sources(dim).next() {
            Some((operand, position)) if extent == DYNAMIC => self.size(operand, position),
            _ => Mixed::Static(extent),
        };
        known.into_iter().enumerate().map(extent).collect()
    }

    /// No type can spell a negative size. Code behind a check that fails may still have one.
    fn spellable(&mut self, sizes: &[Mixed]) -> Vec<Mixed> {
        let spell = |&size: &Mixed| match size {
            Mixed::Static(negative @ ..0) => Mixed::Dynamic(self.index(negative)),
            _ => size,
        };
        sizes.iter().map(spell).collect()
    }

    pub fn empty(&mut self, sizes: &[Mixed], element: Type) -> Value {
        let (shape, sizes) = split_sizes(&self.spellable(sizes));
        self.value(tensor::Empty { sizes }, Type::tensor(&shape, element))
    }

    /// A new row-major buffer.
    pub fn alloc(&mut self, sizes: &[Mixed], element: Type) -> Value {
        let (shape, sizes) = split_sizes(&self.spellable(sizes));
        self.value(memref::Alloc { sizes, symbols: Values::new() }, Type::memref(&shape, element))
    }

    /// A `tensor.extract_slice` or a `memref.subview` that keeps every dimension.
    pub fn window(&mut self, source: Value, mut slice: Slice) -> Value {
        slice.sizes = self.spellable(&slice.sizes);
        let (ty, (shape, _)) = (self.ty(source), split_sizes(&slice.sizes));
        let Some(memref) = ty.as_memref() else {
            let ty = ty.with_shape(&shape);
            return self.value(tensor::ExtractSlice { source, slice }, ty);
        };
        let mut strided = ty.strided().expect("only a strided memref has windows");
        for (dim, stride) in strided.strides.iter_mut().enumerate() {
            let shift = slice.offsets[dim].in_type();
            strided.offset = static_sum(strided.offset, static_product(*stride, shift));
            *stride = static_product(*stride, slice.strides[dim].in_type());
        }
        let ty = MemRefType { shape, layout: Layout::Strided(strided), ..memref.clone() };
        self.value(memref::SubView { source, slice }, Type::MemRef(ty.into()))
    }

    /// A `tensor.extract` or a `memref.load`.
    pub fn load(&mut self, source: Value, indices: Values) -> Value {
        let element = self.ty(source).element();
        if self.ty(source).is_tensor() {
            self.value(tensor::Extract { source, indices }, element)
        } else {
            self.value(memref::Load { memref: source, indices }, element)
        }
    }

    /// Reads a vector that lies in bounds, along the dimensions that `map` gives.
    pub fn read(
        &mut self,
        source: Value,
        indices: &[Mixed],
        map: AffineMap,
        shape: &[i64],
    ) -> Value {
        let (indices, scalar) = (self.indices(indices), self.scalar(source));
        let padding = self.number(Number::zero(scalar));
        let in_bounds = InBounds::from_elem(true, shape.len());
        let read = vector::TransferRead { source, indices, padding, mask: None, map, in_bounds };
        self.value(read, Type::vector(shape, scalar))
    }

    /// Writes a vector that lies in bounds. Returns the new tensor, or `dest` if it is a memref.
    pub fn write(
        &mut self,
        vector: Value,
        dest: Value,
        indices: &[Mixed],
        map: AffineMap,
    ) -> Value {
        let in_bounds = InBounds::from_elem(true, self.ty(vector).rank());
        let indices = self.indices(indices);
        let write = vector::TransferWrite { vector, dest, indices, mask: None, map, in_bounds };
        self.updated(write, dest)
    }

    /// Creates an op that writes `dest`. Returns the new tensor, or `dest` if it is a memref.
    pub fn updated(&mut self, op: impl Into<Op>, dest: Value) -> Value {
        if self.ty(dest).is_tensor() {
            return self.value(op, self.ty(dest).clone());
        }
        self.create(op, &[]);
        dest
    }

    /// A `linalg.fill` with a scalar of the element type.
    pub fn fill(&mut self, value: Value, dest: Value) -> OpId {
        self.assignment("linalg.fill", value, 0, dest)
    }

    /// A `linalg.copy` between operands of one element type.
    pub fn copy(&mut self, source: Value, dest: Value) -> OpId {
        self.assignment("linalg.copy", source, self.ty(dest).rank(), dest)
    }

    fn assignment(
        &mut self,
        name: &'static str,
        input: Value,
        input_rank: usize,
        dest: Value,
    ) -> OpId {
        let rank = self.ty(dest).rank();
        let fields = Structured {
            inputs: Values::from_slice(&[input]),
            outputs: Values::from_slice(&[dest]),
            maps: vec![AffineMap::projection(rank, 0..input_rank), AffineMap::identity(rank)],
            iterators: vec![IteratorKind::Parallel; rank],
            named: Some(Named { name, attributes: Attributes::default() }),
        };
        self.structured(fields, |_, elements| elements[..1].into())
    }
}

/// Sizes as a type spells them, and the values of the dynamic ones.
fn split_sizes(sizes: &[Mixed]) -> (Shape, Values) {
    let dynamic = sizes.iter().filter_map(|size| size.as_value()).collect();
    (sizes.iter().map(|size| size.in_type()).collect(), dynamic)
}
