//! One view of the ops that read or write a fixed set of elements, and when two name the same set.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use veclift_ir::dialect::vector::{Mask, TransferRead, TransferWrite};
use veclift_ir::*;

use super::Context;
use crate::analysis::Linear;

/// How many ops deep two values are compared.
const MAX_DEPTH: usize = 8;

/// A read or a write of a scalar, a vector, or a slice of a tensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub op: OpId,
    pub writes: bool,
}

/// What only a transfer has.
#[derive(Clone, Copy)]
pub struct Lanes<'a> {
    pub indices: &'a [Value],
    pub mask: Option<Value>,
    pub map: &'a AffineMap,
    pub in_bounds: &'a [bool],
}

impl Access {
    pub fn of(module: &Module, op: OpId) -> Option<Self> {
        let writes = match module.op(op) {
            Op::TransferRead(_)
            | Op::VectorLoad(_)
            | Op::MemRefLoad(_)
            | Op::AffineLoad(_)
            | Op::AffineVectorLoad(_)
            | Op::TensorExtract(_)
            | Op::ExtractSlice(_) => false,
            Op::TransferWrite(_)
            | Op::VectorStore(_)
            | Op::MemRefStore(_)
            | Op::AffineStore(_)
            | Op::AffineVectorStore(_)
            | Op::TensorInsert(_)
            | Op::InsertSlice(_) => true,
            _ => return None,
        };
        // Its own fields would not tell which lanes it touches.
        let is_masked = module.parent(op).is_some_and(|parent| module.is::<Mask>(parent));
        (!is_masked).then_some(Self { op, writes })
    }

    /// Where the memref or the tensor stands among the operands. A write's value comes before it.
    pub fn base_position(self) -> usize {
        self.writes.into()
    }

    pub fn base(self, module: &Module) -> Value {
        module.operands(self.op)[self.base_position()]
    }

    /// What is read or written.
    pub fn value(self, module: &Module) -> Value {
        if self.writes { module.operands(self.op)[0] } else { module.result(self.op) }
    }

    /// The indices, the slice's parameters, the padding and the mask.
    pub fn parameters(self, module: &Module) -> &[Value] {
        &module.operands(self.op)[self.base_position() + 1..]
    }

    pub fn slice(self, module: &Module) -> Option<&Slice> {
        match module.op(self.op) {
            Op::ExtractSlice(op) => Some(&op.slice),
            Op::InsertSlice(op) => Some(&op.slice),
            _ => None,
        }
    }

    pub fn lanes(self, module: &Module) -> Option<Lanes<'_>> {
        match module.op(self.op) {
            Op::TransferRead(TransferRead { indices, mask, map, in_bounds, .. })
            | Op::TransferWrite(TransferWrite { indices, mask, map, in_bounds, .. }) => {
                Some(Lanes { indices, mask: *mask, map, in_bounds })
            }
            _ => None,
        }
    }
}

/// Accesses with equal places put the same element into the same lane.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    base: Value,
    /// The indices, or a slice's offsets, sizes and strides.
    position: SmallVec<[Linear; 2]>,
    ty: Type,
    /// None for the last dimensions in their order.
    map: Option<AffineMap>,
    pub mask: Option<Value>,
    /// Past the end of a row a load or a store runs on, where a transfer stops.
    may_leave_row: bool,
}

impl Context {
    /// The place of `access`, whose base is `base` or a version of that tensor.
    pub fn place(&mut self, module: &Module, access: Access, base: Value) -> Option<Location> {
        let position = match access.slice(module) {
            Some(Slice { offsets, sizes, strides }) => {
                let parameters = offsets.iter().chain(sizes).chain(strides);
                parameters.map(|&index| self.memory.indices.wrapped(module, index)).collect()
            }
            None => self.memory.start(module, access.op)?,
        };
        let lanes = access.lanes(module);
        (!position.iter().any(Linear::has_overflowed)).then(|| Location {
            base: self.places.representative(module, base, MAX_DEPTH),
            position,
            ty: module.ty(access.value(module)).clone(),
            map: lanes.map(|lanes| lanes.map).filter(|map| !map.is_minor_identity()).cloned(),
            mask: lanes
                .and_then(|lanes| lanes.mask)
                .map(|mask| self.places.representative(module, mask, MAX_DEPTH)),
            may_leave_row: self.memory.may_leave_row(module, access.op, access.base(module)),
        })
    }
}

/// Finds views and masks that are computed twice, so that nothing depends on an earlier clean-up.
#[derive(Default)]
pub struct Places {
    representatives: FxHashMap<Value, Value>,
    by_definition: FxHashMap<(Op, Type), Value>,
}

impl Places {
    fn representative(&mut self, module: &Module, value: Value, depth: usize) -> Value {
        let repeatable = |&op: &OpId| {
            module.results(op).len() == 1 && module.regions(op).is_empty() && module.is_pure(op)
        };
        let op = module.defining_op(value).filter(|_| depth > 0 && !module.ty(value).is_tensor());
        let Some(op) = op.filter(repeatable) else { return value };
        if let Some(&known) = self.representatives.get(&value) {
            return known;
        }
        let mut definition = module.op(op).clone();
        if matches!(definition, Op::LinalgIndex(_) | Op::Poison(_)) {
            return value;
        }
        definition.for_each_operand(&mut |operand| {
            *operand = self.representative(module, *operand, depth - 1);
        });
        let first =
            *self.by_definition.entry((definition, module.ty(value).clone())).or_insert(value);
        self.representatives.insert(value, first);
        first
    }
}

pub fn sorted_ops<'a>(accesses: impl Iterator<Item = &'a Access>) -> Vec<OpId> {
    let mut ops: Vec<OpId> = accesses.map(|access| access.op).collect();
    ops.sort_unstable();
    ops
}
