//! Calls, and values in the slots of [`veclift_runtime::abi`].

use veclift_ir::dialect::func;
use veclift_ir::{self as ir, DYNAMIC, OpId, Result};
use veclift_runtime::abi::{self, Host};

use crate::legalize::function::{Lowering, SLOT_BYTES};
use crate::legalize::program::Callee;
use crate::legalize::value::{Lowered, static_fields};
use crate::legalize::vector::Window;
use crate::lir::{Address, IntCond, Type, Values};

fn slot_count(ty: &ir::Type) -> i64 {
    match ty {
        ir::Type::MemRef(_) => abi::descriptor::len(ty.rank()) as i64,
        ir::Type::UnrankedMemRef(_) => 2,
        _ => 1,
    }
}

impl Lowering<'_, '_> {
    pub(super) fn call(&mut self, id: OpId, op: &func::Call) -> Result<()> {
        let (module, results) = (self.module, self.module.results(id));
        let function = self.program.symbol(&op.callee, id)?;
        let callee = self.program.callee(function);
        let values = || op.arguments.iter().chain(results).copied();

        // The slots, and after them the elements of each vector.
        let slot_bytes = values().map(|value| slot_count(module.ty(value)) * SLOT_BYTES).sum();
        let vector_bytes: i64 = values().map(|value| self.bytes_beside_slots(value)).sum();
        let slots = Address::from(self.e.scratch((slot_bytes + vector_bytes) as usize));
        let (mut slot, mut elements) = (slots, slots.plus(slot_bytes));
        for value in values() {
            if module.ty(value).is_vector() {
                let address = self.e.pointer(elements);
                self.e.store(slot, address);
                elements = elements.plus(self.bytes_beside_slots(value));
            }
            slot = slot.plus(slot_count(module.ty(value)) * SLOT_BYTES);
        }
        let result_slots =
            self.write_slots(slots, &op.arguments, matches!(callee, Callee::External(_)));

        match callee {
            Callee::Internal(callee) => {
                // Every cycle of calls has one that does not lead to a later function.
                if callee <= self.id {
                    self.check_stack(id);
                }
                let status = self.e.call(callee, &[self.context, slots.base], Some(Type::I32));
                self.propagate(status.expect("the call has a result"));
            }
            Callee::External(index) => {
                let index = self.e.i64(index as i64);
                let failed = self.ask_host(Host::EXTERNAL, &[index, slots.base], Type::I32);
                let succeeded = self.e.icmp_imm(IntCond::Eq, failed, 0);
                self.require(succeeded, id, format!("`@{}` failed", op.callee), |_| Values::new());
            }
        }
        self.read_slots(result_slots, results);
        self.e.memory_may_change();
        Ok(())
    }

    fn bytes_beside_slots(&self, value: ir::Value) -> i64 {
        if !self.module.ty(value).is_vector() {
            return 0;
        }
        (self.grid(value).elements() * self.element(value).bytes()).next_multiple_of(16) as i64
    }

    /// Defines `values` from their slots, and gives the address after those.
    pub fn read_slots(&mut self, mut slot: Address, values: &[ir::Value]) -> Address {
        for &value in values {
            let ty = self.module.ty(value);
            match ty {
                ir::Type::MemRef(_) => {
                    self.define_fields(value, |this, field| this.load_field(slot, field))
                }
                ir::Type::UnrankedMemRef(_) => {
                    let [rank, descriptor] = [0, 1].map(|field| self.load_field(slot, field));
                    self.define(value, Lowered::Unranked { rank, descriptor });
                }
                _ => {
                    let window = self.slot_window(slot, value);
                    let vector = self.e.read(&window, None);
                    self.define_vector(value, vector);
                }
            }
            slot = slot.plus(slot_count(ty) * SLOT_BYTES);
        }
        slot
    }

    pub fn write_results(&mut self, slots: Address, values: &[ir::Value]) {
        self.write_slots(slots, values, true);
    }

    /// Only the host reads the fields that a memref's type fixes.
    fn write_slots(&mut self, mut slot: Address, values: &[ir::Value], for_host: bool) -> Address {
        for &value in values {
            let ty = self.module.ty(value);
            match self.lowered(value).clone() {
                Lowered::Unranked { rank, descriptor } => {
                    self.store_fields(slot, [rank, descriptor])
                }
                Lowered::MemRef(descriptor) => {
                    for ((place, field), known) in
                        (0..).zip(descriptor.fields()).zip(static_fields(ty))
                    {
                        if for_host || known == DYNAMIC {
                            self.e.store(slot.plus(place * SLOT_BYTES), field);
                        }
                    }
                }
                _ => {
                    let (window, vector) = (self.slot_window(slot, value), self.vector(value));
                    self.e.write(&window, &vector);
                }
            }
            slot = slot.plus(slot_count(ty) * SLOT_BYTES);
        }
        slot
    }

    /// A scalar is in its slot, and a vector where its slot points.
    fn slot_window(&mut self, slot: Address, value: ir::Value) -> Window {
        let is_vector = self.module.ty(value).is_vector();
        let start = if is_vector { self.load_field(slot, 0).into() } else { slot };
        let (element, shape) = (self.element(value), self.shape(value));
        Window::dense(&mut self.e, start, element, &shape)
    }
}
