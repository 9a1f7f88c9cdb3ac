//! A reshape to sizes that are read from memory.
//!
//! The guards checked an earlier read. A write through a released buffer may have come between, so
//! the sizes are checked again, as they are used.

use veclift_ir::dialect::memref;
use veclift_ir::limits::{MAX_BUFFER_BYTES, MAX_RANK};
use veclift_ir::{self as ir, DYNAMIC, OpId};

use crate::legalize::function::Lowering;
use crate::legalize::value::{Descriptor, Lowered, element_bytes};
use crate::legalize::vector::Window;
use crate::lir::{Binary, IntCond, Type, Value, Values};

const CHANGED: &str = "the sizes of the reshape changed after they were checked";

/// The sizes so far.
#[derive(Clone, Copy)]
struct Product {
    count: Value,
    /// The most that the next size may be, with 0 counted as 1.
    room: Value,
}

impl Lowering<'_, '_> {
    pub(super) fn reshape(&mut self, id: OpId, op: &memref::Reshape) {
        let ty = self.module.ty(self.module.result(id));
        let most = MAX_BUFFER_BYTES / element_bytes(ty) as i64;
        let none = Product { count: self.e.i64(1), room: self.e.i64(most) };
        let count = match ty.is_ranked() {
            true => self.reshape_to_ranked(id, op, none),
            false => self.reshape_to_unranked(id, op, none),
        };
        // The guards refuse a source whose rank is unknown.
        if let Lowered::MemRef(source) = self.lowered(op.source).clone() {
            let before = source.sizes.iter().fold(none.count, |n, &size| self.e.mul(n, size));
            let agrees = self.e.icmp(IntCond::Eq, count, before);
            self.require(agrees, id, CHANGED, |_| Values::new());
        }
    }

    /// Returns the number of elements.
    fn reshape_to_ranked(&mut self, id: OpId, op: &memref::Reshape, mut product: Product) -> Value {
        let (result, source) = (self.module.result(id), self.root_of(op.source));
        let mut sizes = Values::new();
        for (dim, &spelt) in (0..).zip(self.module.ty(result).shape()) {
            let dim = self.e.i64(dim);
            let size =
                if spelt == DYNAMIC { self.size_at(op.shape, dim) } else { self.e.i64(spelt) };
            product = self.times(id, product, size);
            sizes.push(size);
        }
        // The result's layout has no offset, so that moves into the root.
        let bytes = element_bytes(self.module.ty(result)) as i64;
        let skipped = self.e.binary_imm(Binary::Mul, source.offset, bytes);
        let (start, strides) = (self.moved_root(source, skipped), self.dense_strides(&sizes));
        self.define_memref(result, &Descriptor { sizes, strides, ..start });
        product.count
    }

    /// Fills a descriptor from its last dimension to its first, and returns the number of elements.
    /// The guards limit the rank.
    fn reshape_to_unranked(&mut self, id: OpId, op: &memref::Reshape, none: Product) -> Value {
        let (rank, source) = (self.descriptor(op.shape).sizes[0], self.root_of(op.source));
        let descriptor = self.descriptor_memory(id, MAX_RANK);
        self.store_fields(descriptor.into(), source.fields());
        let (body, done) = (self.e.block(&[Type::I64; 3]), self.e.block(&[Type::I64]));
        self.e.branch(rank, body, &[rank, none.count, none.room], done, &[none.count]);
        self.e.enter(body);
        let [after, count, room] = [0, 1, 2].map(|at| self.e.params(body)[at]);
        let dim = self.e.binary_imm(Binary::Sub, after, 1);
        let (size, stride_field) = (self.size_at(op.shape, dim), self.e.add(rank, dim));
        for (field, value) in [(dim, size), (stride_field, count)] {
            let at = self.dimension_field(descriptor, field);
            self.e.store(at, value);
        }
        let Product { count, room } = self.times(id, Product { count, room }, size);
        self.e.branch(dim, body, &[dim, count, room], done, &[count]);
        self.e.enter(done);
        self.define(self.module.result(id), Lowered::Unranked { rank, descriptor });
        self.e.params(done)[0]
    }

    fn size_at(&mut self, shape: ir::Value, index: Value) -> Value {
        let (at, element) = (self.address(shape, &[index]), self.element(shape));
        let window = Window::dense(&mut self.e, at, element, &[]);
        let size = self.e.read(&window, None).registers[0];
        self.e.widen(size, element, true)
    }

    fn times(&mut self, id: OpId, Product { count, room }: Product, size: Value) -> Product {
        let fits = self.e.icmp(IntCond::Ule, size, room);
        self.require(fits, id, CHANGED, |_| Values::new());
        let divisor = self.e.binary_imm(Binary::Umax, size, 1);
        Product { count: self.e.mul(count, size), room: self.e.binary(Binary::Udiv, room, divisor) }
    }
}
