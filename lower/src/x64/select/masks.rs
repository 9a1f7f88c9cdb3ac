//! Selects what AVX-512 does through a mask register: comparisons, blends and masked accesses.
//!
//! Masks live in vector registers, as on every other target. `k1` is treated like the flags: it is
//! set just before the instruction that reads it, so nothing has to allocate it. A comparison with
//! one use goes straight there. Operands come first, since computing them may change `k1`.

use super::Selector;
use super::vector::float_predicate;
use crate::lir::{FloatCond, IntCond, Op, Type, Value};
use crate::x64::inst::{Inst, Reg, Rm};
use crate::x64::opcodes::{self as op, for_lanes};

impl Selector<'_> {
    /// Puts the top bits of a vector's lanes, or a flag, into the mask register.
    pub(super) fn set_mask(&mut self, mask: Value) {
        if self.in_mask_register == Some(mask) {
            return;
        }
        let ty = self.func.ty(mask);
        match self.absorbable(mask).map(|inst| inst.op) {
            Some(Op::Fcmp(_)) => self.compare_into_mask(mask),
            Some(Op::Icmp(_)) if ty.is_vector() => self.compare_into_mask(mask),
            _ => {
                let from_vector = || for_lanes([op::VPMOVB2M, op::VPMOVD2M], ty);
                let op = if ty.is_vector() { from_vector() } else { op::KMOVW_IN };
                let source = self.reg(mask);
                self.emit(Inst::new(op).rm(source));
                self.in_mask_register = Some(mask);
            }
        }
    }

    /// The mask register as a vector.
    pub(super) fn spread_mask(&mut self, ty: Type) -> Reg {
        self.def(ty, Inst::new(for_lanes([op::VPMOVM2B, op::VPMOVM2D], ty)).rm(Rm::Mask))
    }

    pub(super) fn compare_into_mask(&mut self, comparison: Value) {
        let inst = &self.func.insts[comparison];
        match inst.op {
            Op::Icmp(cond) => self.compare_ints_into_mask(cond, inst.args[0], inst.args[1]),
            Op::Fcmp(cond) => self.compare_floats_into_mask(cond, inst.args[0], inst.args[1]),
            _ => unreachable!("not a comparison"),
        }
        self.in_mask_register = Some(comparison);
    }

    pub(super) fn compare_floats_into_mask(&mut self, cond: FloatCond, a: Value, b: Value) {
        let ty = self.func.ty(a);
        let compare = self.two_sources(op::VCMPPS_MASK.float(ty), a, b, ty.bytes());
        self.emit(compare.imm(float_predicate(cond)));
        self.in_mask_register = None;
    }

    fn compare_ints_into_mask(&mut self, cond: IntCond, a: Value, b: Value) {
        use IntCond::*;
        let predicate = match cond {
            Eq => 0,
            Slt | Ult => 1,
            Sle | Ule => 2,
            Ne => 4,
            Sge | Uge => 5,
            Sgt | Ugt => 6,
        };
        let is_unsigned = matches!(cond, Ult | Ule | Ugt | Uge);
        let ops = if is_unsigned { [op::VPCMPUB, op::VPCMPUD] } else { [op::VPCMPB, op::VPCMPD] };
        let ty = self.func.ty(a);
        let compare = self.two_sources(for_lanes(ops, ty), a, b, ty.bytes());
        self.emit(compare.imm(predicate));
    }

    pub(super) fn masked_blend(&mut self, ty: Type, args: &[Value]) -> Reg {
        let op = for_lanes([op::VPBLENDMB, op::VPBLENDMD], ty);
        let blend = self.two_sources(op, args[2], args[1], op.vector_bytes());
        self.set_mask(args[0]);
        self.def(ty, blend)
    }

    /// The caller adds the address, which it has computed before.
    pub(super) fn load_under_mask(&mut self, ty: Type, mask: Value) -> Inst {
        self.set_mask(mask);
        Inst::new(for_lanes([op::VMOVDQU8_LOAD, op::VMOVDQU32_LOAD], ty))
    }

    pub(super) fn store_under_mask(&mut self, value: Value, mask: Value) -> Inst {
        let op = for_lanes([op::VMOVDQU8_STORE, op::VMOVDQU32_STORE], self.func.ty(value));
        let store = Inst::new(op).src(self.reg(value));
        self.set_mask(mask);
        store
    }
}
