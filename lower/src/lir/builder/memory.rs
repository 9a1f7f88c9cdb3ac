//! Loads and stores. Nothing needs alignment, and no byte of an inactive lane is touched.

use cranelift_entity::EntityRef;

use super::Builder;
use crate::lir::{Access, Binary, Op, Type, Value, Values};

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
        debug_assert!(bytes <= ty.bytes());
        if ty.is_vector() && !is_one_access(bytes) {
            return self.load_pieces(ty, at.into(), bytes);
        }
        self.access(Access::Load(bytes as u8), ty, at.into(), &[])
    }

    /// Reads one lane into every lane.
    pub fn load_splat(&mut self, ty: Type, at: impl Into<Address>) -> Value {
        self.access(Access::LoadSplat, ty, at.into(), &[])
    }

    pub fn store(&mut self, at: impl Into<Address>, value: Value) {
        self.store_bytes(at, value, self.ty(value).bytes());
    }

    /// Writes the low `bytes` of `value`, restricted as in [`Builder::load_bytes`].
    pub fn store_bytes(&mut self, at: impl Into<Address>, value: Value, bytes: usize) {
        debug_assert!(bytes <= self.ty(value).bytes());
        if self.ty(value).is_vector() && !is_one_access(bytes) {
            return self.store_pieces(at.into(), value, bytes);
        }
        self.access(Access::Store(bytes as u8), Type::VOID, at.into(), &[value]);
    }

    pub fn prefetch(&mut self, access: Access, at: impl Into<Address>) {
        if self.is_wide() {
            let stable_since = self.memory_stable_since;
            self.access(access, Type::VOID, at.into(), &[]);
            self.memory_stable_since = stable_since;
        }
    }

    /// Makes all uses of `value` see the same lanes, even if another thread writes its memory.
    pub fn forbid_reload(&mut self, value: Value) {
        if matches!(self.func.insts[value].op, Op::Memory { .. }) {
            self.read_once.insert(value);
        }
    }

    /// Where `bytes` of `value`, from byte `start` on, were loaded from, if they are still there.
    pub(super) fn still_in_memory(
        &self,
        value: Value,
        start: usize,
        bytes: usize,
    ) -> Option<Address> {
        let inst = &self.func.insts[value];
        let Op::Memory { access, offset, .. } = inst.op else { return None };
        let start =
            if access == Access::LoadSplat { start % inst.ty.lane().bytes() } else { start };
        let loaded = match access {
            Access::LoadSplat => start + bytes <= inst.ty.lane().bytes(),
            Access::Load(size) => start + bytes <= size.into(),
            Access::LoadMasked => (self.func.constant_bytes(inst.args[2]))
                .is_some_and(|mask| !mask[start..start + bytes].contains(&0)),
            _ => false,
        };
        (loaded && value.index() >= self.memory_stable_since && !self.read_once.contains(&value))
            .then(|| Address::new(inst.args[0], i64::from(offset) + start as i64))
    }

    pub fn pointer(&mut self, at: Address) -> Value {
        self.binary_imm(Binary::Add, at.base, at.offset)
    }

    pub(super) fn access(
        &mut self,
        access: Access,
        ty: Type,
        mut at: Address,
        operands: &[Value],
    ) -> Value {
        debug_assert_eq!(self.ty(at.base), Type::I64);
        if let (Op::Binary(Binary::Add), base, addend) = self.parts(at.base)
            && let Some(addend) = self.as_int(addend)
        {
            at = Address { base, ..at.plus(addend) };
        }
        let (base, offset) = match i32::try_from(at.offset) {
            Ok(offset) => (at.base, offset),
            Err(_) => (self.pointer(at), 0),
        };
        let op = Op::Memory { access, scale: 1, offset };
        let mut args = Values::from_slice(&[base, self.i64(0)]);
        args.extend_from_slice(operands);
        if ty == Type::VOID { self.effectful(op, ty, &args) } else { self.reading(op, ty, &args) }
    }
}

/// Whether a vector register can be loaded or stored with this size.
fn is_one_access(bytes: usize) -> bool {
    bytes >= 4 && bytes.is_power_of_two()
}
