//! Selects loads, stores and memory operands.

use super::Selector;
use crate::lir::{Access, Op, Type, Value};
use crate::x64::inst::{Inst, Origin, Pinned, Reg, Rm};
use crate::x64::opcodes::{self as op, COMMUTES, Form, MASKED, Opcode, W};

impl Selector<'_> {
    /// A value as an operand that is read whole.
    pub(super) fn rm(&mut self, value: Value) -> Rm {
        self.rm_reading(value, self.func.ty(value).bytes())
    }

    /// A value as an operand of which the low `bytes` are read.
    pub(super) fn rm_reading(&mut self, value: Value, bytes: usize) -> Rm {
        match self.absorbable_load(value, bytes) {
            Some(load) => self.address(load),
            None => self.reg(value).into(),
        }
    }

    /// The deferred load, of at least `bytes`, that gives `value`.
    pub(super) fn absorbable_load(&self, value: Value, bytes: usize) -> Option<Value> {
        let inst = self.absorbable(value)?;
        match inst.op {
            Op::Memory { access: Access::Load(size), .. } if bytes <= size.into() => Some(value),
            Op::Bitcast => self.absorbable_load(inst.args[0], bytes),
            _ => None,
        }
    }

    /// `op` with two sources, exchanged if that lets it absorb a load.
    pub(super) fn two_sources(&mut self, op: Opcode, a: Value, b: Value, bytes: usize) -> Inst {
        let swap = op.has(COMMUTES)
            && self.absorbable_load(b, bytes).is_none()
            && self.absorbable_load(a, bytes).is_some();
        let (a, b) = if swap { (b, a) } else { (a, b) };
        Inst::new(op).src(self.reg(a)).rm(self.rm_reading(b, bytes))
    }

    pub(super) fn three_operand(&mut self, op: Opcode, ty: Type, a: Value, b: Value) -> Reg {
        let inst = self.two_sources(op, a, b, ty.bytes());
        self.def(ty, inst)
    }

    fn address(&mut self, access: Value) -> Rm {
        let inst = &self.func.insts[access];
        let Op::Memory { scale, mut offset, .. } = inst.op else { unreachable!("not an access") };
        let mut base = self.reg(inst.args[0]);
        if let Origin::Frame(start) = self.out.virtuals[base.index()].origin
            && let Some(total) = offset.checked_add(start)
        {
            (base, offset) = (Reg::RSP, total);
        }
        let has_index = self.func.constant(inst.args[1]) != Some(0);
        let index = if has_index { self.reg(inst.args[1]) } else { Reg::NONE };
        Rm::Memory { base, index, scale, offset }
    }

    pub(super) fn memory(&mut self, access: Access, value: Value) -> Reg {
        let inst = &self.func.insts[value];
        let (ty, operands, address) = (inst.ty, &inst.args[2..], self.address(value));
        let inst = match access {
            Access::Load(bytes) => Inst::new(load(ty, bytes.into())),
            Access::LoadSplat => Inst::new(broadcast(ty)),
            Access::LoadMasked if self.is_avx512() => self.load_under_mask(ty, operands[0]),
            Access::StoreMasked if self.is_avx512() => {
                self.store_under_mask(operands[0], operands[1])
            }
            Access::LoadMasked => {
                Inst::new(op::VMASKMOVPS_LOAD.sized(ty)).src(self.reg(operands[0]))
            }
            Access::Store(bytes) => self.store(operands[0], bytes.into()),
            Access::StoreMasked => self.masked_store(Form::Use, operands),
            Access::StoreFirst => {
                let store = self.masked_store(Form::StoreFirst, operands);
                self.compare_imm(operands[2], self.func.ty(operands[0]).lanes() as i32);
                store
            }
            Access::Prefetch => Inst::new(op::PREFETCHT0),
            Access::PrefetchL2 => Inst::new(op::PREFETCHT1),
        };
        if ty == Type::VOID { self.emit(inst.rm(address)) } else { self.def(ty, inst.rm(address)) }
    }

    fn store(&mut self, value: Value, bytes: usize) -> Inst {
        let op = match (self.func.ty(value).is_scalar_int(), bytes) {
            (true, 1) => op::MOV_STORE8,
            (true, 2) => op::MOV_STORE16,
            (true, _) => match self.imm32(value) {
                Some(imm) => return Inst::new(op::MOV_STORE_IMM.with_if(bytes == 8, W)).imm(imm),
                None => op::MOV_STORE.with_if(bytes == 8, W),
            },
            (false, 4) => op::VMOVSS_STORE,
            (false, 8) => op::VMOVSD_STORE,
            (false, _) => op::VMOVUPS_STORE.bytes(bytes),
        };
        Inst::new(op).src(self.reg(value))
    }

    /// The lanes of a mask are all ones or zeros, so the `ps` form serves wider lanes too.
    fn masked_store(&mut self, form: Form, operands: &[Value]) -> Inst {
        let op = op::VMASKMOVPS_STORE.form(form).sized(self.func.ty(operands[0]));
        Inst::new(op).src(self.reg(operands[0])).src(self.reg(operands[1]))
    }

    /// A gather needs three distinct registers, and destroys its mask.
    pub(super) fn gather(&mut self, ty: Type, args: &[Value]) -> Reg {
        let [base, index, mask, result] =
            [Reg::RAX, Reg::vector(13), Reg::vector(14), Reg::vector(15)];
        let scale = ty.lane().bytes() as u8;
        let indices = self.func.ty(args[1]);
        let op = match (indices.lane().bytes(), scale) {
            (4, _) => op::VGATHERDPS,
            (_, 4) => op::VGATHERQPS,
            _ => op::VGATHERQPD,
        };
        let gather = Inst::new(op.sized(indices)).dst(result).src(result);
        let mut inputs = [(0, base), (1, index), (3, result)]
            .map(|(arg, pin)| (self.reg(args[arg]), pin))
            .to_vec();
        let gather = if self.is_avx512() {
            self.set_mask(args[2]);
            self.in_mask_register = None;
            Inst { op: gather.op.with(MASKED), ..gather }
        } else {
            inputs.push((self.reg(args[2]), mask));
            gather.src(mask)
        };
        let pinned = Pinned {
            inputs,
            output: Some((self.fresh(ty), result)),
            clobbers: 0,
            body: vec![gather.rm(Rm::Memory { base, index, scale, offset: 0 })],
        };
        self.pinned(pinned)
    }
}

fn load(ty: Type, bytes: usize) -> Opcode {
    match (ty.is_scalar_int(), bytes) {
        (true, 1) => op::MOVZX_8,
        (true, 2) => op::MOVZX_16,
        (true, _) => op::MOV.with_if(bytes == 8, W),
        (false, 4) => op::VMOVSS_LOAD,
        (false, 8) => op::VMOVSD_LOAD,
        (false, _) => op::VMOVUPS.bytes(bytes),
    }
}

pub(super) fn broadcast(ty: Type) -> Opcode {
    match (ty.lane().bytes(), ty.bytes()) {
        (4, _) => op::VBROADCASTSS.sized(ty),
        (8, 16) => op::VMOVDDUP,
        (8, _) => op::VBROADCASTSD.sized(ty),
        _ => op::VPBROADCAST.of(ty),
    }
}
