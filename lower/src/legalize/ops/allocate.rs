//! New buffers: on the heap, in the frame, in globals and in the caller's results.

use veclift_ir::dialect::{memref, veclift};
use veclift_ir::{self as ir, Attribute, OpId, Result, Strided};
use veclift_runtime::abi::{self, Context, Host};

use crate::legalize::families::may_escape;
use crate::legalize::function::{Lowering, SLOT_BYTES};
use crate::legalize::value::{Descriptor, element_bytes, strided};
use crate::lir::{Address, Binary, IntCond, Type, Value, Values};

/// The most bytes of one frame that buffers may take. The rest go to the heap.
const MAX_FRAME_BYTES: usize = 32 << 10;

impl Lowering<'_, '_> {
    pub(super) fn alloc(&mut self, id: OpId, sizes: &[ir::Value]) {
        let result = self.module.result(id);
        let mut buffer = self.plan_buffer(id, sizes);
        buffer.root = self.allocate(id, buffer.extent);
        if self.is_tracked(result) {
            self.hold(result, &buffer);
        }
        self.define_memref(result, &buffer);
    }

    /// The frame is only for buffers that cannot be used after their block has run again or their
    /// function has returned. One that can is on the heap for as long as it can be reached.
    pub(super) fn alloca(&mut self, id: OpId, op: &memref::Alloca) {
        let result = self.module.result(id);
        let mut buffer = self.plan_buffer(id, &op.sizes);
        let is_local = !may_escape(self.module, result);
        let may_use_frame = is_local && self.alignment(id) <= abi::BUFFER_ALIGNMENT as i64;
        let bytes = self.e.as_int(buffer.extent).filter(|_| may_use_frame);
        if let Some(root) = bytes.and_then(|bytes| self.frame_memory(bytes as usize)) {
            buffer.root = root;
        } else {
            buffer.root = self.allocate(id, buffer.extent);
            if is_local || self.is_tracked(result) {
                self.hold(result, &buffer);
            }
        }
        self.define_memref(result, &buffer);
    }

    /// Memory for the descriptor, of at most this rank, of the unranked result of `id`.
    pub(super) fn descriptor_memory(&mut self, id: OpId, rank: usize) -> Value {
        let bytes = abi::descriptor::len(rank) * SLOT_BYTES as usize;
        let result = self.module.result(id);
        let is_local = !may_escape(self.module, result);
        if is_local && let Some(address) = self.frame_memory(bytes) {
            return address;
        }
        let bytes = self.e.i64(bytes as i64);
        let address = self.ask_host(Host::ALLOCATE_DESCRIPTOR, &[bytes], Type::I64);
        self.require_memory(id, address, bytes);
        if is_local || self.is_tracked(result) {
            self.hold_descriptor(result, address);
        }
        address
    }

    pub(super) fn result_buffer(&mut self, id: OpId, op: &veclift::ResultBuffer) {
        let mut buffer = self.plan_buffer(id, &op.sizes);
        let position = self.e.i64(op.position as i64);
        let (ask, done) = (self.e.block(&[]), self.e.block(&[Type::I64]));
        let given = self.e.load(Type::I64, Address::new(self.context, Context::RESULTS.into()));
        let given = self.load_field(given.into(), op.position);
        self.e.branch(given, done, &[given], ask, &[]);
        self.e.enter(ask);
        let sizes = self.e.scratch(buffer.sizes.len() * SLOT_BYTES as usize);
        self.store_fields(sizes.into(), buffer.sizes.iter().copied());
        let root = self.ask_host(Host::RESULT, &[position, sizes], Type::I64);
        self.require(root, id, "there is no buffer for this result", |_| Values::new());
        self.e.jump(done, &[root]);
        self.e.enter(done);
        buffer.root = self.e.params(done)[0];
        self.define_memref(self.module.result(id), &buffer);
    }

    pub(super) fn get_global(&mut self, id: OpId, op: &memref::GetGlobal) -> Result<()> {
        let global = self.program.symbol(&op.name, id)?;
        let result = self.module.result(id);
        if strided(self.module.ty(result)) != Strided::row_major(self.module.ty(result).shape()) {
            return Err(self.fault(global, "a global must have the row-major layout"));
        }
        let buffer = self.program.global(global)?;
        let fields = [buffer.address, buffer.bytes, buffer.is_writable.into()];
        self.define_fields(result, |this, field| {
            this.e.i64(fields.get(field).map_or(0, |&n| n as i64))
        });
        Ok(())
    }

    /// The descriptor of the new buffer that `id` gives, but for its root. The guards ensure that
    /// a layout is static, has no negative part, and keeps the size from overflowing.
    fn plan_buffer(&mut self, id: OpId, sizes: &[ir::Value]) -> Descriptor {
        let result = self.module.result(id);
        let (ty, sizes) = (self.module.ty(result), self.sizes_of(result, sizes));
        let (layout, zero, one) = (strided(ty), self.e.i64(0), self.e.i64(1));
        let offset = self.e.i64(layout.offset);
        let mut count = sizes.iter().fold(one, |count, &size| self.e.mul(count, size));
        let mut strides = self.dense_strides(&sizes);
        if layout != Strided::row_major(ty.shape()) {
            strides = layout.strides.iter().map(|&stride| self.e.i64(stride)).collect();
            let last = sizes.iter().zip(&strides).fold(offset, |last, (&size, &stride)| {
                let steps = self.e.sub(size, one);
                self.e.step(last, steps, stride)
            });
            let (reach, is_empty) = (self.e.add(last, one), self.e.icmp(IntCond::Eq, count, zero));
            count = self.e.select(is_empty, zero, reach);
        }
        let element = self.e.i64(element_bytes(ty) as i64);
        let mut extent = self.e.mul(count, element);
        if ty.element_count().is_none() {
            extent = self.unless_overflowing(extent, element, &sizes);
        }
        Descriptor { root: zero, extent, writable: one, offset, sizes, strides }
    }

    /// `bytes`, or more than can be allocated if the product of the sizes wraps. The guards have
    /// not seen the buffers that passes add.
    fn unless_overflowing(&mut self, bytes: Value, element: Value, sizes: &[Value]) -> Value {
        let (mut product, mut lost) = (element, self.e.i64(0));
        for &size in sizes {
            let high = self.e.binary(Binary::UmulHigh, product, size);
            (product, lost) = (self.e.mul(product, size), self.e.binary(Binary::Or, lost, high));
        }
        let (is_exact, too_many) = (self.e.icmp_imm(IntCond::Eq, lost, 0), self.e.i64(i64::MAX));
        self.e.select(is_exact, bytes, too_many)
    }

    fn allocate(&mut self, id: OpId, bytes: Value) -> Value {
        let alignment = self.alignment(id);
        let alignment = self.e.i64(alignment);
        let root = self.ask_host(Host::ALLOCATE, &[bytes, alignment], Type::I64);
        self.require_memory(id, root, bytes);
        root
    }

    fn require_memory(&mut self, id: OpId, address: Value, bytes: Value) {
        self.require(address, id, "{0} bytes cannot be allocated", |_| {
            Values::from_slice(&[bytes])
        });
    }

    fn alignment(&self, id: OpId) -> i64 {
        match self.module.attributes(id).get("alignment") {
            Some(Attribute::Number(n)) if n.signed() > 0 && n.bits().is_power_of_two() => {
                n.signed()
            }
            _ => 1,
        }
    }

    fn frame_memory(&mut self, bytes: usize) -> Option<Value> {
        let bytes = bytes.max(1).checked_next_multiple_of(abi::BUFFER_ALIGNMENT)?;
        self.frame_bytes =
            self.frame_bytes.checked_add(bytes).filter(|&sum| sum <= MAX_FRAME_BYTES)?;
        let slot = self.e.slot(bytes as u32, abi::BUFFER_ALIGNMENT as u32);
        Some(self.e.slot_address(slot))
    }
}
