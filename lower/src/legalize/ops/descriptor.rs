//! Questions about a memref, and the descriptor in memory that an unranked one has.

use veclift_ir::dialect::{memref, veclift};
use veclift_ir::{self as ir, OpId};
use veclift_runtime::abi::descriptor;

use crate::legalize::function::{Lowering, SLOT_BYTES};
use crate::legalize::value::{Descriptor, Lowered};
use crate::lir::{Address, Convert, IntCond, Type, Value, Values};

impl Lowering<'_, '_> {
    pub(super) fn dim(&mut self, id: OpId, op: &memref::Dim) {
        let index = self.scalar(op.index);
        let size = match self.lowered(op.source).clone() {
            Lowered::Unranked { rank, descriptor } => {
                // The op may have been moved above its check, so it stays within the descriptor.
                let (exists, before) = (self.e.icmp(IntCond::Ult, index, rank), self.e.i64(-1));
                let index = self.e.select(exists, index, before);
                let at = self.dimension_field(descriptor, index);
                self.e.load(Type::I64, at)
            }
            _ => {
                let (source, none) = (self.descriptor(op.source), self.e.i64(0));
                (0..).zip(&source.sizes).fold(none, |others, (dim, &size)| {
                    let is_wanted = self.e.icmp_imm(IntCond::Eq, index, dim);
                    self.e.select(is_wanted, size, others)
                })
            }
        };
        self.define(self.module.result(id), Lowered::Scalar(size));
    }

    pub(super) fn rank(&mut self, id: OpId, op: &memref::Rank) {
        let rank = match *self.lowered(op.source) {
            Lowered::Unranked { rank, .. } => rank,
            _ => self.e.i64(self.module.ty(op.source).rank() as i64),
        };
        self.define(self.module.result(id), Lowered::Scalar(rank));
    }

    pub(super) fn strided_metadata(&mut self, id: OpId, op: &memref::ExtractStridedMetadata) {
        let (results, base) = (self.module.results(id), self.root_of(op.source));
        self.define_memref(results[0], &base);
        let source = self.descriptor(op.source);
        for (&result, field) in results[1..].iter().zip(source.fields().skip(descriptor::OFFSET)) {
            self.define(result, Lowered::Scalar(field));
        }
    }

    pub(super) fn root(&mut self, id: OpId, op: &veclift::Root) {
        let (results, root) = (self.module.results(id), self.root_of(op.source));
        let writable = self.e.convert(Convert::Truncate, Type::I32, root.writable);
        self.define(results[0], Lowered::Scalar(root.extent));
        self.define(results[1], Lowered::Scalar(writable));
    }

    pub(super) fn cast_memref(&mut self, id: OpId, source: ir::Value) {
        let result = self.module.result(id);
        match (self.lowered(source).clone(), self.module.ty(result).is_ranked()) {
            (Lowered::MemRef(source), true) => self.define_memref(result, &source),
            (Lowered::MemRef(source), false) => {
                let descriptor = self.descriptor_memory(id, source.sizes.len());
                self.store_fields(descriptor.into(), source.fields());
                let rank = self.e.i64(source.sizes.len() as i64);
                self.define(result, Lowered::Unranked { rank, descriptor });
            }
            (Lowered::Unranked { descriptor, .. }, true) => {
                self.define_fields(result, |this, field| this.load_field(descriptor.into(), field));
            }
            (unranked, _) => self.define(result, unranked),
        }
    }

    /// The fields that a memref has at any rank.
    pub(super) fn root_of(&mut self, memref: ir::Value) -> Descriptor {
        let fields: Values = match *self.lowered(memref) {
            Lowered::Unranked { descriptor, .. } => (0..descriptor::SIZES)
                .map(|field| self.load_field(descriptor.into(), field))
                .collect(),
            _ => self.descriptor(memref).fields().take(descriptor::SIZES).collect(),
        };
        Descriptor::from_fields(&fields)
    }

    pub(super) fn load_field(&mut self, slots: Address, field: usize) -> Value {
        self.e.load(Type::I64, slots.plus(field as i64 * SLOT_BYTES))
    }

    pub(super) fn store_fields(&mut self, slots: Address, fields: impl IntoIterator<Item = Value>) {
        for (field, value) in (0..).zip(fields) {
            self.e.store(slots.plus(field * SLOT_BYTES), value);
        }
    }

    /// The address of a size or, from the rank on, of a stride.
    pub(super) fn dimension_field(&mut self, descriptor: Value, index: Value) -> Address {
        let base = self.e.step_imm(descriptor, index, SLOT_BYTES);
        Address::new(base, descriptor::SIZES as i64 * SLOT_BYTES)
    }
}
