//! Loads, stores and transfers.

use smallvec::SmallVec;
use veclift_ir::dialect::arith::{Arith, ArithOp};
use veclift_ir::dialect::{memref, vector};
use veclift_ir::{self as ir, AffineMap};

use crate::legalize::function::Lowering;
use crate::legalize::number::Element;
use crate::legalize::value::{Descriptor, Lowered, dims, element_bytes};
use crate::legalize::vector::{
    Axis, Dims, Indexed, Offsets, Positions, Registers, Vector, Window, row_major,
};
use crate::lir::{Access, Address, Binary, IntCond, Value};

const BYTE: Element = Element::Int(8);

/// For each leading dimension of a vector, the memref's dimension that it runs along, if any.
type Along = SmallVec<[Option<usize>; 4]>;

impl Lowering<'_, '_> {
    pub(super) fn load(
        &mut self,
        result: ir::Value,
        base: ir::Value,
        indices: &[ir::Value],
        mask_and_padding: Option<[ir::Value; 2]>,
    ) -> Vector {
        let window = self.minor_window(result, base, indices, mask_and_padding.map(|pair| pair[0]));
        let padding = mask_and_padding.map(|pair| self.vector(pair[1]));
        self.read(result, base, window, padding.as_ref())
    }

    pub(super) fn store(
        &mut self,
        value: ir::Value,
        base: ir::Value,
        indices: &[ir::Value],
        mask: Option<ir::Value>,
    ) {
        let window = self.minor_window(value, base, indices, mask);
        let vector = self.vector(value);
        self.write(base, window, &vector);
    }

    pub(super) fn transfer_read(&mut self, result: ir::Value, op: &vector::TransferRead) -> Vector {
        let window =
            self.transfer_window(result, op.source, &op.indices, &op.map, &op.in_bounds, op.mask);
        let padding = match self.module.ty(op.padding).is_vector() {
            true => self.broadcast(op.padding, &self.shape(result)),
            false => self.vector(op.padding),
        };
        self.read(result, op.source, window, Some(&padding))
    }

    pub(super) fn transfer_write(&mut self, op: &vector::TransferWrite) {
        let window =
            self.transfer_window(op.vector, op.dest, &op.indices, &op.map, &op.in_bounds, op.mask);
        let vector = self.vector(op.vector);
        self.write(op.dest, window, &vector);
    }

    /// Reads `result`. The window of packed vectors is one of bytes.
    fn read(
        &mut self,
        result: ir::Value,
        base: ir::Value,
        window: Window,
        padding: Option<&Vector>,
    ) -> Vector {
        let element = self.element(result);
        if window.element == element {
            return self.read_window(base, window, padding);
        }
        let padding = padding.map(|padding| self.e.reinterpret(padding, BYTE, &window.shape()));
        let bytes = self.read_window(base, window, padding.as_ref());
        self.e.reinterpret(&bytes, element, &self.shape(result))
    }

    fn read_window(&mut self, base: ir::Value, window: Window, padding: Option<&Vector>) -> Vector {
        let Some((is_dense, dense)) = self.dense_guess(base, &window) else {
            return self.e.read(&window, padding);
        };
        let mut grid = None;
        let registers = self.e.either(is_dense, |e, is_dense| {
            let vector = e.read(if is_dense { &dense } else { &window }, padding);
            grid = Some(vector.grid);
            vector.registers
        });
        Vector::new(window.element, grid.expect("both arms were built"), registers)
    }

    fn write(&mut self, base: ir::Value, window: Window, vector: &Vector) {
        if window.element != vector.element {
            let bytes = self.e.reinterpret(vector, BYTE, &window.shape());
            return self.write(base, window, &bytes);
        }
        let Some((is_dense, dense)) = self.dense_guess(base, &window) else {
            return self.e.write(&window, vector);
        };
        self.e.either(is_dense, |e, is_dense| {
            e.write(if is_dense { &dense } else { &window }, vector);
            Registers::new()
        });
    }

    /// A last stride that is only known at run time is most often 1. If the lanes run along such a
    /// stride, gives the flag that it is 1, and the window for that case.
    fn dense_guess(&mut self, base: ir::Value, window: &Window) -> Option<(Value, Window)> {
        let (lanes, descriptor) = (window.lane_axis()?, self.descriptor(base));
        let last = descriptor.strides.len().checked_sub(1)?;
        if self.e.as_int(descriptor.strides[last]).is_some()
            || self.stride(base, &descriptor, Some(last)) != window.axes[lanes].stride
        {
            return None;
        }
        let mut dense = window.clone();
        dense.axes[lanes].stride = self.e.i64(element_bytes(self.module.ty(base)) as i64);
        Some((self.e.icmp_imm(IntCond::Eq, descriptor.strides[last], 1), dense))
    }

    /// Without `offsets`, an expanding load.
    pub(super) fn gather(
        &mut self,
        base: ir::Value,
        indices: &[ir::Value],
        offsets: Option<ir::Value>,
        mask: ir::Value,
        otherwise: ir::Value,
    ) -> Vector {
        let (shape, otherwise) = (self.shape(otherwise), self.vector(otherwise));
        let (offsets, mask) = (offsets.map(|offsets| self.offsets(offsets)), self.vector(mask));
        let access = self.indexed(base, indices, offsets.as_ref(), &mask);
        self.e.read_indexed(access, &otherwise, &shape)
    }

    /// Without `offsets`, a compressing store.
    pub(super) fn scatter(
        &mut self,
        base: ir::Value,
        indices: &[ir::Value],
        offsets: Option<ir::Value>,
        mask: ir::Value,
        value: ir::Value,
    ) {
        let (offsets, mask) = (offsets.map(|offsets| self.offsets(offsets)), self.vector(mask));
        let (access, value) =
            (self.indexed(base, indices, offsets.as_ref(), &mask), self.vector(value));
        self.e.write_indexed(access, &value);
    }

    pub(super) fn prefetch(&mut self, op: &memref::Prefetch) {
        if op.data {
            let at = self.address(op.memref, &self.scalars(&op.indices));
            let access = if op.locality == 3 { Access::Prefetch } else { Access::PrefetchL2 };
            self.e.prefetch(access, at);
        }
    }

    /// The address of an element. Missing indices are 0.
    pub(super) fn address(&mut self, memref: ir::Value, indices: &[Value]) -> Address {
        let descriptor = self.descriptor(memref);
        let bytes = element_bytes(self.module.ty(memref)) as i64;
        let mut at = self.e.advance_by(descriptor.root.into(), descriptor.offset, bytes);
        for (&index, &stride) in indices.iter().zip(&descriptor.strides) {
            if let Some(stride) = self.e.as_int(stride) {
                at = self.e.advance_by(at, index, stride.wrapping_mul(bytes));
            } else {
                let stride = self.e.binary_imm(Binary::Mul, stride, bytes);
                at.base = self.e.step(at.base, index, stride);
            }
        }
        at
    }

    /// In bytes.
    fn stride(&mut self, memref: ir::Value, descriptor: &Descriptor, dim: Option<usize>) -> Value {
        let bytes = element_bytes(self.module.ty(memref)) as i64;
        match dim {
            Some(dim) => match self.e.as_int(descriptor.strides[dim]) {
                Some(stride) => self.e.i64(stride.wrapping_mul(bytes)),
                None => self.e.binary_imm(Binary::Mul, descriptor.strides[dim], bytes),
            },
            None => self.e.i64(0),
        }
    }

    /// Looks through a zero extension, since narrow offsets may be all that an access needs.
    fn offsets(&mut self, offsets: ir::Value) -> Offsets {
        let module = self.module;
        // With another user, such as a check, both must see the same lanes and not read them again.
        let extension = module
            .defined_by::<Arith>(offsets)
            .filter(|arith| arith.op == ArithOp::ExtUI && module.sole_user(offsets).is_some());
        let source = extension.map_or(offsets, |arith| arith.args[0]);
        Offsets { vector: self.vector(source), is_signed: extension.is_none() }
    }

    fn indexed<'v>(
        &mut self,
        base: ir::Value,
        indices: &[ir::Value],
        offsets: Option<&'v Offsets>,
        mask: &'v Vector,
    ) -> Indexed<'v> {
        let start = self.address(base, &self.scalars(indices));
        let is_first = indices.iter().all(|&index| self.module.constant_int(index) == Some(0));
        Indexed {
            start: self.e.pointer(start),
            stride: self.stride(base, &self.descriptor(base), indices.len().checked_sub(1)),
            positions: offsets.map_or(Positions::Packed, Positions::Given),
            mask,
            entries: dense_entries(self.module.ty(base)).filter(|_| is_first),
        }
    }

    /// The window of a value that runs along the last dimensions of `base`.
    fn minor_window(
        &mut self,
        value: ir::Value,
        base: ir::Value,
        indices: &[ir::Value],
        mask: Option<ir::Value>,
    ) -> Window {
        let outer =
            self.module.ty(value).rank().saturating_sub(self.module.ty(base).element().rank());
        let along: Along = (0..outer).map(|dim| (indices.len() + dim).checked_sub(outer)).collect();
        let mut window = self.window(value, base, indices, &along);
        if let Some(mask) = mask {
            self.restrict(&mut window, mask, &(0..outer).map(Some).collect());
        }
        window
    }

    fn transfer_window(
        &mut self,
        value: ir::Value,
        base: ir::Value,
        indices: &[ir::Value],
        map: &AffineMap,
        in_bounds: &[bool],
        mask: Option<ir::Value>,
    ) -> Window {
        let along: Along = map.results().iter().map(|result| result.as_dim()).collect();
        let mut window = self.window(value, base, indices, &along);
        let descriptor = self.descriptor(base);
        for ((axis, &dim), &in_bounds) in window.axes.iter_mut().zip(&along).zip(in_bounds) {
            if let Some(dim) = dim.filter(|_| !in_bounds) {
                let index = self.scalar(indices[dim]);
                axis.bound = Some(self.e.sub(descriptor.sizes[dim], index));
            }
        }
        if let Some(mask) = mask {
            let place = |dim: usize| along.iter().flatten().filter(|&&other| other < dim).count();
            self.restrict(&mut window, mask, &along.iter().map(|dim| dim.map(place)).collect());
        }
        window
    }

    /// The dimensions after those in `along` are the element's own, if that is a vector.
    fn window(
        &mut self,
        value: ir::Value,
        base: ir::Value,
        indices: &[ir::Value],
        along: &Along,
    ) -> Window {
        let start = self.address(base, &self.scalars(indices));
        let (shape, element, descriptor) =
            (self.shape(value), self.element(value), self.descriptor(base));
        let mut window = match self.module.ty(base).element_rows() {
            Some(rows) => self.rows_window(start, element, &shape[along.len()..], rows),
            None => Window::dense(&mut self.e, start, element, &shape[along.len()..]),
        };
        for (place, (&size, &dim)) in shape.iter().zip(along).enumerate() {
            let stride = self.stride(base, &descriptor, dim);
            window.axes.insert(place, Axis { size, stride, bound: None });
        }
        window
    }

    /// The window of one vector whose rows are padded, or packed and so taken as bytes.
    fn rows_window(
        &mut self,
        start: Address,
        element: Element,
        shape: &[usize],
        rows: ir::Rows,
    ) -> Window {
        let element = if element.in_memory() == element { element } else { BYTE };
        let outer = &shape[..shape.len().saturating_sub(1)];
        let padded = [outer, &[rows.stride() / element.bytes()]].concat();
        let mut window = Window::dense(&mut self.e, start, element, &padded);
        window.axes[outer.len()].size = rows.bytes() / element.bytes();
        window
    }

    /// Applies `mask`, whose dimension `mask_dims[i]` belongs to the window's axis `i`.
    fn restrict(&mut self, window: &mut Window, mask: ir::Value, mask_dims: &Along) {
        if let Lowered::Rectangle(bounds) = &self.program.values[mask] {
            for (axis, &dim) in window.axes.iter_mut().zip(mask_dims) {
                let Some(bound) = dim.map(|dim| bounds[dim]) else { continue };
                let tighter = axis.bound.map(|other| self.e.binary(Binary::Smin, bound, other));
                axis.bound = tighter.or(Some(bound));
            }
            return;
        }
        let own = row_major(&dims(self.module.ty(mask).shape()));
        let shape: Dims = window.axes.iter().map(|axis| axis.size).collect();
        let mut strides: Dims = mask_dims.iter().map(|dim| dim.map_or(0, |dim| own[dim])).collect();
        strides.resize(shape.len(), 0);
        let mask = self.vector(mask);
        window.mask = Some(self.e.view(&mask, &shape, 0, &strides));
    }
}

/// The number of elements of a memref, if it has some, its type says how many, and they are row-major.
fn dense_entries(ty: &ir::Type) -> Option<usize> {
    let count = ty.element_count().filter(|&count| count > 0)?;
    let (strides, dense) = (ty.strided()?.strides, ir::Strided::row_major(ty.shape()).strides);
    let is_dense = (0..ty.rank()).all(|dim| ty.shape()[dim] == 1 || strides[dim] == dense[dim]);
    is_dense.then_some(count as usize)
}
