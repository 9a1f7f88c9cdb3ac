//! Translates loads, stores and the addresses of stack slots.

use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData, types};

use super::translate::{Translator, clif_type, lane_type};
use crate::lir::{Access, Lane, Op, Slot, SlotData, Type, Value};

/// The most that Cranelift aligns a slot to.
const STACK_ALIGNMENT: u32 = 16;

/// A slot that needs more alignment than Cranelift gives has room to round its address up.
pub fn stack_slot_data(slot: &SlotData) -> clif::StackSlotData {
    let bytes = slot.bytes + slot.align.saturating_sub(STACK_ALIGNMENT);
    let align_shift = slot.align.min(STACK_ALIGNMENT).ilog2() as u8;
    clif::StackSlotData::new(clif::StackSlotKind::ExplicitSlot, bytes, align_shift)
}

impl Translator<'_> {
    pub fn slot_address(&mut self, slot: Slot) -> clif::Value {
        let align = self.func.slots[slot].align;
        let slot = self.slots[slot].expect("every slot is declared");
        let start = self.builder.ins().stack_addr(types::I64, slot, 0);
        if align <= STACK_ALIGNMENT {
            return start;
        }
        let end = self.builder.ins().iadd_imm_s(start, i64::from(align - STACK_ALIGNMENT));
        self.builder.ins().band_imm_s(end, -i64::from(align))
    }

    /// Returns what was loaded, if anything.
    pub fn access(&mut self, value: Value) -> Option<clif::Value> {
        let inst = &self.func.insts[value];
        let Op::Memory { access, scale, offset } = inst.op else { unreachable!("not an access") };
        let address = self.address(inst.args[0], inst.args[1], scale);
        match access {
            Access::Load(bytes) => Some(self.load(inst.ty, bytes.into(), address, offset)),
            Access::LoadSplat => Some(self.load_splat(inst.ty, address, offset)),
            Access::Store(bytes) => {
                self.store(inst.args[2], bytes.into(), address, offset);
                None
            }
            _ => unreachable!("LIR's builder expands {access:?}"),
        }
    }

    /// In the shape that Cranelift folds into an addressing mode.
    fn address(&mut self, base: Value, index: Value, scale: u8) -> clif::Value {
        let base = self.value(base);
        if self.func.constant(index) == Some(0) {
            return base;
        }
        let mut index = self.value(index);
        if scale > 1 {
            index = self.builder.ins().ishl_imm_u(index, i64::from(scale.ilog2()));
        }
        self.builder.ins().iadd(base, index)
    }

    fn load(&mut self, ty: Type, bytes: usize, address: clif::Value, offset: i32) -> clif::Value {
        if bytes == ty.bytes() {
            return self.builder.ins().load(clif_type(ty), NO_TRAP, address, offset);
        }
        let piece = if ty.is_vector() { float_lane(bytes) } else { Lane::int(bytes) };
        let low = self.builder.ins().load(lane_type(piece), NO_TRAP, address, offset);
        if !ty.is_vector() {
            return self.builder.ins().uextend(clif_type(ty), low);
        }
        let vector = self.builder.ins().scalar_to_vector(clif_type(ty.with_lane(piece)), low);
        self.cast(clif_type(ty), vector)
    }

    fn load_splat(&mut self, ty: Type, address: clif::Value, offset: i32) -> clif::Value {
        let size = ty.lane().bytes();
        let lane = if size >= 4 { float_lane(size) } else { ty.lane() };
        let scalar = self.builder.ins().load(lane_type(lane), NO_TRAP, address, offset);
        let vector = self.builder.ins().splat(clif_type(ty.with_lane(lane)), scalar);
        self.cast(clif_type(ty), vector)
    }

    fn store(&mut self, value: Value, bytes: usize, address: clif::Value, offset: i32) {
        let ty = self.func.ty(value);
        let mut value = self.value(value);
        if bytes < ty.bytes() && ty.is_vector() {
            let pieces = self.cast(clif_type(ty.with_lane(float_lane(bytes))), value);
            value = self.builder.ins().extractlane(pieces, 0);
        } else if bytes < ty.bytes() {
            value = self.builder.ins().ireduce(lane_type(Lane::int(bytes)), value);
        }
        self.builder.ins().store(NO_TRAP, value, address, offset);
    }
}

const NO_TRAP: MemFlagsData = MemFlagsData::new().with_notrap();

/// A piece of a vector moves as a float, and so stays out of the general registers.
fn float_lane(bytes: usize) -> Lane {
    if bytes == 4 { Lane::F32 } else { Lane::F64 }
}
