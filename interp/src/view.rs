//! Strided views of buffers: the one form of vectors, tensors and memrefs.
//!
//! An *index* has one number for each dimension. A *position* counts elements from the root.
//! Every element of a view lies in its buffer: whatever makes a view checks that.

use std::rc::Rc;

use veclift_ir::{DYNAMIC, Number, Rows, Shape, Strided, Type};

use crate::fault::{Outcome, ensure};
use crate::machine::Datum;
use crate::memory::{Buffer, Element};

#[derive(Clone)]
pub(crate) struct View {
    pub buffer: Rc<Buffer>,
    /// The byte of the buffer from which positions count.
    pub root: usize,
    pub element: Element,
    pub offset: i64,
    pub shape: Shape,
    pub strides: Shape,
    pub lanes: Lanes,
}

/// Where the numbers of a view lie.
#[derive(Clone, Copy)]
pub(crate) enum Lanes {
    /// Each in its own bytes.
    Apart,
    /// The same, but a vector of them moves as one packed row, within so many bytes from the root.
    MovedPacked(usize),
    /// In the packed or padded rows of the vectors that an array holds.
    InRows(Rows),
}

/// Visits every index below `shape` in row-major order.
pub(crate) fn for_each_index(shape: &[i64], mut visit: impl FnMut(&[i64]) -> Outcome) -> Outcome {
    if shape.iter().any(|&size| size <= 0) {
        return Ok(());
    }
    let index = &mut Shape::from_elem(0, shape.len())[..];
    loop {
        visit(index)?;
        let mut dim = shape.len();
        loop {
            if dim == 0 {
                return Ok(());
            }
            dim -= 1;
            index[dim] += 1;
            if index[dim] < shape[dim] {
                break;
            }
            index[dim] = 0;
        }
    }
}

pub(crate) fn ensure_index(index: i64, dim: usize, size: i64) -> Outcome {
    ensure!(
        0 <= index && index < size,
        "index {index} is out of bounds for dimension {dim} of size {size}"
    );
    Ok(())
}

/// Elements.
impl View {
    /// The position of an index that is known to be in bounds.
    pub fn position(&self, index: &[i64]) -> i64 {
        let (strides, mut position) = (&self.strides[..], self.offset);
        for dim in 0..index.len() {
            position = position.wrapping_add(index[dim].wrapping_mul(strides[dim]));
        }
        position
    }

    /// The position of an index that the program computed.
    pub fn locate(&self, index: &[i64]) -> Outcome<i64> {
        for (dim, &at) in index.iter().enumerate() {
            ensure_index(at, dim, self.shape[dim])?;
        }
        Ok(self.position(index))
    }

    pub fn for_each_position(&self, mut visit: impl FnMut(i64)) {
        let infallible = for_each_index(&self.shape, |index| {
            visit(self.position(index));
            Ok(())
        });
        debug_assert!(infallible.is_ok());
    }

    pub fn number(&self, position: i64) -> Number {
        if let Lanes::InRows(rows) = self.lanes {
            return rows.read(&self.buffer.bytes.borrow()[self.root..], position as usize);
        }
        let (size, mut bits) = (self.element.bytes, [0; 8]);
        let start = self.root + position as usize * size;
        bits[..size].copy_from_slice(&self.buffer.bytes.borrow()[start..start + size]);
        Number::from_bits(self.element.scalar, u64::from_le_bytes(bits))
    }

    pub fn set_number(&self, position: i64, number: Number) {
        if let Lanes::InRows(rows) = self.lanes {
            let memory = &mut self.buffer.bytes.borrow_mut()[self.root..];
            return rows.write(memory, position as usize, number);
        }
        let size = self.element.bytes;
        let start = self.root + position as usize * size;
        let bytes = &mut self.buffer.bytes.borrow_mut()[start..start + size];
        bytes.copy_from_slice(&number.bits().to_le_bytes()[..size]);
    }

    pub fn at(&self, index: &[i64]) -> Number {
        self.number(self.position(index))
    }

    pub fn is_set(&self, index: &[i64]) -> bool {
        self.at(index).bits() != 0
    }

    /// Every number, in row-major order.
    pub fn numbers(&self) -> Vec<Number> {
        let mut numbers = Vec::new();
        self.for_each_position(|position| numbers.push(self.number(position)));
        numbers
    }

    pub fn set_element(&self, position: i64, element: &Datum) {
        match element {
            Datum::Number(number) => self.set_number(position, *number),
            Datum::Array(lanes) => self.lanes_at(position).assign(lanes),
        }
    }

    /// Copies the elements of a view of the same shape, in row-major order.
    pub fn assign(&self, source: &Self) {
        let (dest, source) = (self.scalars(), source.scalars());
        let infallible = for_each_index(&dest.shape, |index| {
            dest.set_number(dest.position(index), source.at(index));
            Ok(())
        });
        debug_assert!(infallible.is_ok());
    }
}

/// Other views of the same buffer.
impl View {
    pub fn with_layout(&self, offset: i64, shape: Shape, strides: Shape) -> Self {
        let (buffer, element) = (self.buffer.clone(), self.element.clone());
        Self { buffer, root: self.root, element, offset, shape, strides, lanes: self.lanes }
    }

    /// A contiguous view under a shape with as many elements.
    pub fn reshaped(&self, shape: &[i64]) -> Self {
        self.with_layout(self.offset, shape.into(), Strided::row_major(shape).strides)
    }

    /// A row-major view of other elements, whose root is `shift` bytes past the first element.
    pub fn retyped(&self, shift: usize, shape: &[i64], element: Element) -> Self {
        let first = if self.is_empty() { 0 } else { self.offset as usize * self.element.bytes };
        let root = self.root + first + shift;
        Self { root, element, offset: 0, lanes: Lanes::Apart, ..self.reshaped(shape) }
    }

    /// The given dimensions in the given order. The others stay at index 0.
    pub fn select_dims(&self, dims: impl IntoIterator<Item = usize>) -> Self {
        let (shape, strides) = dims.into_iter().map(|d| (self.shape[d], self.strides[d])).unzip();
        self.with_layout(self.offset, shape, strides)
    }

    /// What lies at leading indices.
    pub fn inner(&self, leading: &[i64]) -> Self {
        Self { offset: self.position(leading), ..self.select_dims(leading.len()..self.shape.len()) }
    }

    /// A window without gaps that is known to be in bounds.
    pub fn window(&self, offsets: &[i64], sizes: &[i64]) -> Self {
        self.with_layout(self.position(offsets), sizes.into(), self.strides.clone())
    }

    /// The numbers, with the dimensions of a vector element after the view's own.
    pub fn scalars(&self) -> Self {
        let Some(vector) = &self.element.vector else { return self.clone() };
        let lanes: i64 = vector.shape.iter().product();
        let outer = self.strides.iter().map(|stride| stride.wrapping_mul(lanes));
        let strides = outer.chain(Strided::row_major(&vector.shape).strides).collect();
        let shape = self.shape.iter().chain(&vector.shape).copied().collect();
        let view = self.with_layout(self.offset.wrapping_mul(lanes), shape, strides);
        let rows = vector.rows();
        let lanes = if rows.is_plain() { Lanes::Apart } else { Lanes::InRows(rows) };
        Self { element: vector.element.into(), lanes, ..view }
    }

    /// The numbers of the element at a position.
    pub fn lanes_at(&self, position: i64) -> Self {
        self.with_layout(position, Shape::new(), Shape::new()).scalars()
    }
}

/// Questions and checks.
impl View {
    pub fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    pub fn count(&self) -> i64 {
        self.shape.iter().product()
    }

    /// Whether the elements follow each other in row-major order.
    pub fn is_contiguous(&self) -> bool {
        let mut expected = 1;
        let follows = |(&size, &stride): (&i64, &i64)| {
            let wanted = expected;
            expected *= size;
            size == 1 || stride == wanted
        };
        self.is_empty() || self.shape.iter().zip(&self.strides).rev().all(follows)
    }

    /// The lowest and the highest position of a view that is not empty.
    pub fn span(&self) -> (i128, i128) {
        let (mut low, mut high) = (i128::from(self.offset), i128::from(self.offset));
        for (&size, &stride) in self.shape.iter().zip(&self.strides) {
            let reach = i128::from(size - 1) * i128::from(stride);
            *(if reach < 0 { &mut low } else { &mut high }) += reach;
        }
        (low, high)
    }

    /// The bytes from the root on that a reinterpreting view may reach.
    pub fn extent(&self) -> usize {
        if self.buffer.has_gaps { 0 } else { self.buffer.bytes.borrow().len() - self.root }
    }

    pub fn ensure_within_root(&self) -> Outcome {
        if self.element.array_bytes(&self.shape)? == 0 {
            return Ok(());
        }
        let bytes = self.buffer.bytes.borrow().len() - self.root;
        let available = (bytes + self.element.padding()) / self.element.bytes;
        let (low, high) = self.span();
        ensure!(
            low >= 0 && high < available as i128,
            "the view reaches elements {low} to {high}, but its buffer has {available}"
        );
        Ok(())
    }

    pub fn ensure_writable(&self) -> Outcome {
        ensure!(self.buffer.writable, "cannot write to a constant or to a shared view");
        Ok(())
    }

    pub fn ensure_shape(&self, shape: &[i64]) -> Outcome {
        let (rank, expected) = (self.shape.len(), shape.len());
        ensure!(rank == expected, "expected rank {expected}, found rank {rank}");
        for (dim, (&size, &expected)) in self.shape.iter().zip(shape).enumerate() {
            ensure!(
                expected == DYNAMIC || size == expected,
                "dimension {dim} has size {size}, but must have size {expected}"
            );
        }
        Ok(())
    }

    /// Checks all that a type claims. The stride of a dimension of size 1 means nothing.
    pub fn ensure_type(&self, ty: &Type) -> Outcome {
        if ty.is_ranked() {
            self.ensure_shape(ty.shape())?;
        }
        let Some(memref) = ty.as_memref().filter(|_| !self.is_empty()) else { return Ok(()) };
        let Some(claimed) = memref.layout.strided(&self.shape) else {
            ensure!(
                self.is_contiguous(),
                "a memref whose layout is not strided has no other views"
            );
            return Ok(());
        };
        let (offset, expected) = (self.offset, claimed.offset);
        ensure!(
            expected == DYNAMIC || offset == expected,
            "the view has offset {offset}, but must have offset {expected}"
        );
        for (dim, (&stride, &expected)) in self.strides.iter().zip(&claimed.strides).enumerate() {
            ensure!(
                expected == DYNAMIC || stride == expected || self.shape[dim] == 1,
                "dimension {dim} has stride {stride}, but must have stride {expected}"
            );
        }
        Ok(())
    }
}
