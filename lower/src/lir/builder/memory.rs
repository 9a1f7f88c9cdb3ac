//! Loads and stores. Nothing needs alignment, and no byte of an inactive lane is touched.

use super::Builder;
use crate::lir::{Access, Op, Type, Value, Values};

/// A pointer and a constant offset in bytes. The clean-up finds the addressing mode, so the pointer
/// may be any naive sum of products.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub base: Value,
    pub offset: i64,
}

impl Address {
    pub fn new(base: Value, offset: i64) -> Address {
        Address { base, offset }
    }

    pub fn plus(self, bytes: i64) -> Address {
        Address { offset: self.offset.wrapping_add(bytes), ..self }
    }
}

impl From<Value> for Address {
    fn from(base: Value) -> Address {
        Address { base, offset: 0 }
    }
}

impl Builder {
    pub fn load(&mut self, ty: Type, at: impl Into<Address>) -> Value {
        self.load_bytes(ty, at, ty.bytes())
    }

    /// Reads `bytes` into the low end of a `ty` and zeroes the rest. For an integer scalar `bytes`
    /// is a power of two, for a vector any whole number of lanes.
    pub fn load_bytes(&mut self, ty: Type, at: impl Into<Address>, bytes: usize) -> Value {
        self.access(Access::Load(bytes as u8), ty, at.into(), &[])
    }

    /// Reads one lane into every lane.
    pub fn load_splat(&mut self, ty: Type, at: impl Into<Address>) -> Value {
        self.access(Access::LoadSplat, ty, at.into(), &[])
    }

    /// Reads the lanes below the signed `I64` `count`, which may be any number, and zeroes the rest.
    pub fn load_first(&mut self, ty: Type, at: impl Into<Address>, count: Value) -> Value {
        self.access(Access::LoadFirst, ty, at.into(), &[count])
    }

    /// Reads the lanes that `mask` selects and zeroes the rest. Prefer [`Builder::load_first`].
    pub fn load_masked(&mut self, ty: Type, at: impl Into<Address>, mask: Value) -> Value {
        self.access(Access::LoadMasked, ty, at.into(), &[mask])
    }

    pub fn store(&mut self, at: impl Into<Address>, value: Value) {
        self.store_bytes(at, value, self.ty(value).bytes());
    }

    /// Writes the low `bytes` of `value`, restricted as in [`Builder::load_bytes`].
    pub fn store_bytes(&mut self, at: impl Into<Address>, value: Value, bytes: usize) {
        self.access(Access::Store(bytes as u8), Type::VOID, at.into(), &[value]);
    }

    /// Writes the lanes below the signed `I64` `count`, which may be any number.
    pub fn store_first(&mut self, at: impl Into<Address>, value: Value, count: Value) {
        self.access(Access::StoreFirst, Type::VOID, at.into(), &[value, count]);
    }

    /// Writes the lanes that `mask` selects. Slow: prefer [`Builder::store_first`].
    pub fn store_masked(&mut self, at: impl Into<Address>, value: Value, mask: Value) {
        self.access(Access::StoreMasked, Type::VOID, at.into(), &[value, mask]);
    }

    /// Lane `i` is read from `base + indices[i] * lane size` if `mask` selects it, and is otherwise
    /// that of `otherwise`. The indices are signed, with the result's lane width and count.
    pub fn gather(&mut self, base: Value, indices: Value, mask: Value, otherwise: Value) -> Value {
        let ty = self.ty(otherwise);
        let scale = ty.lane().bytes() as u8;
        self.reading(Op::Gather { scale }, ty, &[base, indices, mask, otherwise])
    }

    /// `pointer` if the flag `active` is set, else the address of 64 bytes that may be freely read
    /// and written: the way to make a scalar access conditional without a branch.
    pub fn pointer_or_dummy(&mut self, active: Value, pointer: Value) -> Value {
        let slot = self.slot(64, 16);
        let dummy = self.slot_address(slot);
        self.select(active, pointer, dummy)
    }

    pub fn prefetch(&mut self, at: impl Into<Address>) {
        self.access(Access::Prefetch, Type::VOID, at.into(), &[]);
    }

    fn access(&mut self, access: Access, ty: Type, at: Address, operands: &[Value]) -> Value {
        let op = Op::Memory { access, scale: 1, offset: at.offset as i32 };
        let mut args = Values::from_slice(&[at.base, self.i64(0)]);
        args.extend_from_slice(operands);
        if ty == Type::VOID { self.effectful(op, ty, &args) } else { self.reading(op, ty, &args) }
    }
}
