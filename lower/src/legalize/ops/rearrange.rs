//! The vector ops that only move elements.

use veclift_ir::dialect::vector;
use veclift_ir::{self as ir, Mixed, OpId};

use crate::legalize::function::Lowering;
use crate::legalize::vector::{Dims, Vector, Window, row_major};
use crate::lir::{Address, Binary, Value};

impl Lowering<'_, '_> {
    pub(super) fn broadcast(&mut self, source: ir::Value, shape: &[usize]) -> Vector {
        let (from, source) = (self.shape(source), self.vector(source));
        let mut strides = Dims::from_elem(0, shape.len() - from.len());
        let own = from.iter().zip(row_major(&from));
        strides.extend(own.map(|(&size, stride)| if size == 1 { 0 } else { stride }));
        self.e.view(&source, shape, 0, &strides)
    }

    pub(super) fn shape_cast(&mut self, result: ir::Value, op: &vector::ShapeCast) -> Vector {
        let (source, shape) = (self.vector(op.source), self.shape(result));
        self.e.view(&source, &shape, 0, &row_major(&shape))
    }

    pub(super) fn bitcast(&mut self, result: ir::Value, op: &vector::BitCast) -> Vector {
        let source = self.vector(op.source);
        self.e.reinterpret(&source, self.element(result), &self.shape(result))
    }

    pub(super) fn transpose(&mut self, result: ir::Value, op: &vector::Transpose) -> Vector {
        let own = row_major(&self.shape(op.source));
        let strides: Dims = op.permutation.iter().map(|&dim| own[dim as usize]).collect();
        let source = self.vector(op.source);
        self.e.view(&source, &self.shape(result), 0, &strides)
    }

    pub(super) fn extract(&mut self, result: ir::Value, op: &vector::Extract) -> Vector {
        let (source, whole, part) =
            (self.vector(op.source), self.shape(op.source), self.shape(result));
        let offset = self.offset_of(&whole, &op.position);
        if let Some(offset) = self.e.as_int(offset) {
            return self.e.view(&source, &part, offset as usize, &row_major(&part));
        }
        let [_, window] = self.spill(&source, &whole, offset, &part);
        self.reload(&window)
    }

    pub(super) fn insert(&mut self, op: &vector::Insert) -> Vector {
        let (dest, value) = (self.vector(op.dest), self.vector(op.value));
        let (whole, part) = (self.shape(op.dest), self.shape(op.value));
        let offset = self.offset_of(&whole, &op.position);
        if let Some(offset) = self.e.as_int(offset) {
            return self.e.replace_view(&dest, &value, &part, offset as usize, &row_major(&part));
        }
        let [all, window] = self.spill(&dest, &whole, offset, &part);
        self.e.write(&window, &value);
        self.reload(&all)
    }

    /// A position out of bounds gives poison, for which the last one will do.
    fn offset_of(&mut self, shape: &[usize], position: &[Mixed]) -> Value {
        let mut offset = self.e.i64(0);
        for ((&index, &size), stride) in position.iter().zip(shape).zip(row_major(shape)) {
            let index = self.mixed(index);
            let index = self.e.binary_imm(Binary::Umin, index, size as i64 - 1);
            offset = self.e.step_imm(offset, index, stride as i64);
        }
        offset
    }

    /// Stores `vector` in the frame. Gives the windows of all of it and of the part at `offset`.
    fn spill(
        &mut self,
        vector: &Vector,
        whole: &[usize],
        offset: Value,
        part: &[usize],
    ) -> [Window; 2] {
        let start = self.e.spill(vector, whole);
        let inner = self.e.step_imm(start, offset, vector.element.bytes() as i64);
        [(start, whole), (inner, part)]
            .map(|(at, shape)| Window::dense(&mut self.e, Address::from(at), vector.element, shape))
    }

    /// Reads from the scratch memory, which its next user will overwrite without notice.
    fn reload(&mut self, window: &Window) -> Vector {
        let mut vector = self.e.read(window, None);
        vector.forget_memory();
        vector
    }

    pub(super) fn extract_slice(
        &mut self,
        result: ir::Value,
        op: &vector::ExtractStridedSlice,
    ) -> Vector {
        let strides = row_major(&self.shape(op.source));
        let source = self.vector(op.source);
        self.e.view(&source, &self.shape(result), dot(&op.offsets, &strides), &strides)
    }

    pub(super) fn insert_slice(&mut self, op: &vector::InsertStridedSlice) -> Vector {
        let (dest, value) = (self.vector(op.dest), self.vector(op.value));
        let (strides, shape) = (row_major(&self.shape(op.dest)), self.shape(op.value));
        let inner = &strides[strides.len() - shape.len()..];
        self.e.replace_view(&dest, &value, &shape, dot(&op.offsets, &strides), inner)
    }

    pub(super) fn join_elements(&mut self, result: ir::Value, op: &vector::FromElements) -> Vector {
        let elements: Vec<Vector> =
            op.elements.iter().map(|&element| self.vector(element)).collect();
        self.e.pick(&elements, &self.shape(result), |index| (index, 0))
    }

    pub(super) fn split_into_elements(&mut self, id: OpId, op: &vector::ToElements) {
        let source = self.vector(op.source);
        for (index, &result) in self.module.results(id).iter().enumerate() {
            let element = self.e.view(&source, &[], index, &[]);
            self.define_vector(result, element);
        }
    }

    pub(super) fn shuffle(&mut self, result: ir::Value, op: &vector::Shuffle) -> Vector {
        let (sources, shape) =
            ([self.vector(op.first), self.vector(op.second)], self.shape(result));
        let inner: usize = shape[1..].iter().product();
        let in_first = sources[0].grid.elements();
        self.e.pick(&sources, &shape, |index| {
            let picked = op.picks[index / inner].max(0) as usize * inner + index % inner;
            if picked < in_first { (0, picked) } else { (1, picked - in_first) }
        })
    }

    pub(super) fn interleave(&mut self, result: ir::Value, op: &vector::Interleave) -> Vector {
        let sources = [self.vector(op.even), self.vector(op.odd)];
        self.e.pick(&sources, &self.shape(result), |index| (index % 2, index / 2))
    }

    pub(super) fn deinterleave(&mut self, id: OpId, op: &vector::Deinterleave) {
        let source = self.vector(op.source);
        for (first, &result) in self.module.results(id).iter().enumerate() {
            let shape = self.shape(result);
            let strides: Dims = row_major(&shape).iter().map(|stride| 2 * stride).collect();
            let half = self.e.view(&source, &shape, first, &strides);
            self.define_vector(result, half);
        }
    }
}

fn dot(offsets: &[i64], strides: &[usize]) -> usize {
    offsets.iter().zip(strides).map(|(&offset, stride)| offset as usize * stride).sum()
}
