//! The time and the memory of one iteration of a parallel loop, estimated before it starts. They
//! decide only how many threads it gets.

use veclift_ir::cost::ASSUMED_TRIPS;
use veclift_ir::dialect::arith::ArithOp;
use veclift_ir::dialect::memref::{Alloc, Alloca};
use veclift_ir::{self as ir, DYNAMIC, Op, OpId};
use veclift_runtime::abi::BUFFER_ALIGNMENT;

use crate::legalize::function::Lowering;
use crate::legalize::value::element_bytes;
use crate::lir::{Binary, Value};

/// The cost assumed of a call, in scalar operations.
const CALL_COST: i64 = 1 << 12;
/// How many ops deep the computation of a size is followed.
const SIZE_DEPTH: u32 = 6;

impl Lowering<'_, '_> {
    /// Adds up the buffers in `forall` whose sizes can be told outside it.
    pub(super) fn allocated_bytes(&mut self, forall: OpId) -> Value {
        let module = self.module;
        let mut total = self.e.i64(0);
        for op in module.nested(forall) {
            if let Op::Alloc(Alloc { sizes, .. }) | Op::Alloca(Alloca { sizes, .. }) = module.op(op)
                && let Some(bytes) = self.buffer_bytes(forall, module.result(op), sizes)
            {
                let padded = self.e.binary_imm(Binary::Add, bytes, BUFFER_ALIGNMENT as i64);
                total = self.e.add(total, padded);
            }
        }
        total
    }

    fn buffer_bytes(
        &mut self,
        forall: OpId,
        buffer: ir::Value,
        sizes: &[ir::Value],
    ) -> Option<Value> {
        let ty = self.module.ty(buffer);
        let fixed = ty.shape().iter().filter(|&&size| size != DYNAMIC);
        let fixed = fixed.fold(element_bytes(ty) as i64, |bytes, &size| bytes.wrapping_mul(size));
        let mut bytes = self.e.i64(fixed);
        for &size in sizes {
            let size = self.estimated_size(forall, size, SIZE_DEPTH)?;
            bytes = self.e.mul(bytes, size);
        }
        Some(bytes)
    }

    /// Repeats the computation of an index outside `forall`. A tile counts with its full size.
    fn estimated_size(&mut self, forall: OpId, size: ir::Value, depth: u32) -> Option<Value> {
        let module = self.module;
        if let Some(number) = module.constant_int(size) {
            return Some(self.e.i64(number));
        }
        if !module.is_defined_inside(size, forall) {
            return Some(self.word(size, true));
        }
        let Op::Arith(arith) = module.op(module.defining_op(size)?) else { return None };
        let op = match arith.op {
            ArithOp::AddI => Binary::Add,
            ArithOp::SubI => Binary::Sub,
            ArithOp::MulI => Binary::Mul,
            ArithOp::DivSI | ArithOp::DivUI => Binary::Udiv,
            ArithOp::RemSI | ArithOp::RemUI => Binary::Urem,
            ArithOp::MinSI | ArithOp::MinUI => Binary::Smin,
            ArithOp::MaxSI | ArithOp::MaxUI => Binary::Smax,
            _ => return None,
        };
        let depth = depth.checked_sub(1)?;
        let left = self.estimated_size(forall, arith.args[0], depth);
        let right = self.estimated_size(forall, arith.args[1], depth);
        match (left, right) {
            (Some(left), Some(right)) => Some(self.e.binary(op, left, right)),
            _ if op == Binary::Smin => left.or(right),
            _ => None,
        }
    }

    /// Estimates the scalar operations of one run of `block`, from values outside `forall`.
    pub(super) fn cost(&mut self, forall: OpId, block: ir::Block) -> Value {
        let module = self.module;
        let (mut own, mut nested) = (0, self.e.i64(0));
        for op in module.ops(block) {
            own += own_cost(module, op);
            for inner in module.blocks(op) {
                let (cost, trips) = (self.cost(forall, inner), self.estimated_trips(forall, op));
                nested = self.e.step(nested, cost, trips);
            }
        }
        self.e.binary_imm(Binary::Add, nested, own)
    }

    fn estimated_trips(&mut self, forall: OpId, op: OpId) -> Value {
        let module = self.module;
        let bounds = match module.op(op) {
            Op::For(op) => [op.lower, op.upper, op.step],
            Op::While(_) | Op::Forall(_) => return self.e.i64(ASSUMED_TRIPS),
            _ => return self.e.i64(1),
        };
        match bounds.map(|bound| self.estimated_size(forall, bound, SIZE_DEPTH)) {
            [Some(lower), Some(upper), Some(step)] => self.trip_count(lower, upper, step),
            _ => self.e.i64(ASSUMED_TRIPS),
        }
    }
}

/// The scalar operations of `op`, without those of its regions.
fn own_cost(module: &ir::Module, op: OpId) -> i64 {
    if matches!(module.op(op), Op::Call(_)) {
        return CALL_COST;
    }
    let types = module.results(op).iter().chain(module.operands(op)).map(|&value| module.ty(value));
    let lanes = types.filter(|ty| ty.is_vector()).filter_map(ir::Type::element_count).max();
    lanes.unwrap_or(1) * ir::cost::instructions(module, op)
}
