//! The lowering of each op.

mod allocate;
mod branch;
mod call;
mod check;
mod control;
mod descriptor;
mod elementwise;
mod holdings;
mod memory;
mod parallel;
mod print;
mod rearrange;
mod reduce;
mod reshape;
mod view;

use veclift_ir::dialect::arith::Signature;
use veclift_ir::{self as ir, Op, OpId, Result};

pub use holdings::Holding;

use super::function::Lowering;
use super::number::Element;
use super::value::Lowered;
use super::vector::Vector;
use crate::lir::{Binary, Type, Value};

impl Lowering<'_, '_> {
    /// Translates all of `block` but its terminator, which it returns.
    pub fn block(&mut self, block: ir::Block) -> Result<OpId> {
        let terminator = self.module.terminator(block);
        self.e.memory_may_change();
        for op in self.module.ops(block).take_while(|&op| op != terminator) {
            self.check_types(op, self.module.results(op))?;
            self.op(op)?;
        }
        self.check_growth(terminator, 0)?;
        Ok(terminator)
    }

    fn op(&mut self, id: OpId) -> Result<()> {
        let module = self.module;
        if let Some(scalar) = self.plain_scalar_op(id) {
            self.define(module.result(id), Lowered::Scalar(scalar));
            return Ok(());
        }
        if let Some(vector) = self.number_op(id)? {
            self.define_vector(module.result(id), vector);
            return Ok(());
        }
        if let Some(view) = self.view_op(id) {
            self.define_memref(module.result(id), &view);
            return Ok(());
        }
        match module.op(id) {
            Op::Arith(op) => self.arith(id, op),
            Op::AffineApply(op) => self.affine(id, &op.map, &op.operands, Binary::Add),
            Op::AffineMin(op) => self.affine(id, &op.map, &op.operands, Binary::Smin),
            Op::AffineMax(op) => self.affine(id, &op.map, &op.operands, Binary::Smax),

            Op::For(op) => self.for_loop(id, op)?,
            Op::While(op) => self.while_loop(id, op)?,
            Op::If(op) => self.conditional(id, op)?,
            Op::IndexSwitch(op) => self.index_switch(id, op)?,
            Op::ExecuteRegion(_) | Op::AllocaScope(_) => self.inline_region(id)?,
            Op::Forall(op) => self.forall(id, op)?,
            Op::Call(op) => {
                self.call(id, op)?;
                self.adopt_results(id, op);
            }
            Op::Check(op) => self.check(id, op.condition, &op.message, &op.values),
            Op::Assert(op) => self.check(id, op.condition, &op.message, &[]),
            Op::Print(op) => self.print(op),

            Op::Alloc(op) => self.alloc(id, &op.sizes),
            Op::Alloca(op) => self.alloca(id, op),
            Op::Dealloc(op) => self.dealloc(id, op),
            Op::ResultBuffer(op) => self.result_buffer(id, op),
            Op::GetGlobal(op) => self.get_global(id, op)?,
            Op::MemRefCast(op) => self.cast_memref(id, op.source),
            Op::MemorySpaceCast(op) => self.cast_memref(id, op.source),
            Op::AssumeAlignment(op) => self.cast_memref(id, op.source),
            Op::MemRefReshape(op) => self.reshape(id, op),
            Op::MemRefDim(op) => self.dim(id, op),
            Op::MemRefRank(op) => self.rank(id, op),
            Op::ExtractStridedMetadata(op) => self.strided_metadata(id, op),
            Op::ExtractAlignedPointer(op) => {
                let root = self.root_of(op.source).root;
                self.define(module.result(id), Lowered::Scalar(root));
            }
            Op::Root(op) => self.root(id, op),

            Op::MemRefStore(op) => self.store(op.value, op.memref, &op.indices, None),
            Op::VectorStore(op) => self.store(op.value, op.base, &op.indices, None),
            Op::MaskedStore(op) => self.store(op.value, op.base, &op.indices, Some(op.mask)),
            Op::TransferWrite(op) => self.transfer_write(op),
            Op::VectorScatter(op) => {
                self.scatter(op.base, &op.indices, Some(op.offsets), op.mask, op.value)
            }
            Op::CompressStore(op) => self.scatter(op.base, &op.indices, None, op.mask, op.value),
            Op::Prefetch(op) => self.prefetch(op),

            Op::CreateMask(op) => self.rectangle(id, self.scalars(&op.bounds)),
            Op::ConstantMask(op) => {
                let bounds = op.bounds.iter().map(|&bound| self.e.i64(bound)).collect();
                self.rectangle(id, bounds);
            }
            Op::ToElements(op) => self.split_into_elements(id, op),
            Op::Deinterleave(op) => self.deinterleave(id, op),
            Op::Scan(op) => self.scan(id, op),
            Op::Poison(_) => return Err(self.fault(id, "a memref cannot be poison")),
            op => return Err(self.fault(id, format!("`{}` cannot be compiled", op.name()))),
        }
        Ok(())
    }

    /// Half of a kernel's ops are index arithmetic or scalar loads, and are quicker to translate
    /// without a [`Vector`] around each value.
    fn plain_scalar_op(&mut self, id: OpId) -> Option<Value> {
        let &[result] = self.module.results(id) else { return None };
        let element = Element::from(self.module.ty(result).as_scalar()?);
        let ty = Type::scalar(element.lane());
        Some(match self.module.op(id) {
            Op::Constant(_) => self.e.constant(ty, self.module.constant(result)?.bits()),
            Op::Arith(op) if op.op.signature() == Signature::IntBinary => {
                let (a, b) = (self.scalar(op.args[0]), self.scalar(op.args[1]));
                self.e.integer(op.op, element.bits(), a, b)
            }
            Op::MemRefLoad(op) if element == element.in_memory() => {
                let at = self.address(op.memref, &self.scalars(&op.indices));
                self.e.load_bytes(ty, at, element.bytes())
            }
            _ => return None,
        })
    }

    /// The result of an op that gives one vector or scalar.
    fn number_op(&mut self, id: OpId) -> Result<Option<Vector>> {
        let &[result] = self.module.results(id) else { return Ok(None) };
        Ok(Some(match self.module.op(id) {
            Op::Constant(op) => self.constant(result, op),
            Op::Poison(_) if !self.module.ty(result).is_memref() => self.tabulate(result, |_| 0),
            Op::Step(_) => self.tabulate(result, |index| index as u64),
            Op::Dot(op) => self.dot(op),

            Op::MemRefLoad(op) => self.load(result, op.memref, &op.indices, None),
            Op::VectorLoad(op) => self.load(result, op.base, &op.indices, None),
            Op::MaskedLoad(op) => {
                self.load(result, op.base, &op.indices, Some([op.mask, op.pass_thru]))
            }
            Op::TransferRead(op) => self.transfer_read(result, op),
            Op::VectorGather(op) => {
                self.gather(op.base, &op.indices, Some(op.offsets), op.mask, op.pass_thru)
            }
            Op::ExpandLoad(op) => self.gather(op.base, &op.indices, None, op.mask, op.pass_thru),

            Op::Broadcast(op) => self.broadcast(op.source, &self.shape(result)),
            Op::ShapeCast(op) => self.shape_cast(result, op),
            Op::VectorTranspose(op) => self.transpose(result, op),
            Op::VectorExtract(op) => self.extract(result, op),
            Op::VectorInsert(op) => self.insert(op),
            Op::ExtractStridedSlice(op) => self.extract_slice(result, op),
            Op::InsertStridedSlice(op) => self.insert_slice(op),
            Op::VectorFromElements(op) => self.join_elements(result, op),
            Op::Shuffle(op) => self.shuffle(result, op),
            Op::Interleave(op) => self.interleave(result, op),
            Op::VectorBitCast(op) => self.bitcast(result, op),

            Op::Reduction(op) => self.reduction(op),
            Op::MultiReduction(op) => self.multi_reduction(op),
            Op::OuterProduct(op) => self.outer_product(result, op),
            Op::Contract(op) => self.contraction(id, op)?,
            _ => return Ok(None),
        }))
    }
}
