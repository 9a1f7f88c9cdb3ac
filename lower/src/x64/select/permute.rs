//! Selects permutations whose indices are data.

use super::Selector;
use crate::lir::{Lane, Type, Value};
use crate::x64::inst::{Inst, Reg};
use crate::x64::opcodes::{self as op, for_lanes};

impl Selector<'_> {
    pub(super) fn permute_by(&mut self, ty: Type, indices: Value, table: &[Value]) -> Reg {
        let indices = self.reg(indices);
        let inst = match *table {
            [low, high] => {
                let op = for_lanes([op::VPERMI2B, op::VPERMI2D], ty);
                Inst::new(op).src(indices).src(self.reg(low)).rm(self.rm(high))
            }
            [bytes] if ty.lane() == Lane::I8 && self.out.isa.permutes_bytes_in_blocks() => {
                Inst::new(op::VPSHUFB.sized(ty)).src(self.reg(bytes)).rm(indices)
            }
            _ => {
                let op = for_lanes([op::VPERMB, op::VPERMPS], ty);
                Inst::new(op).src(indices).rm(self.rm(table[0]))
            }
        };
        self.def(ty, inst)
    }
}
