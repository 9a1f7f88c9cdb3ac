//! The affine dialect's loops, conditions and accesses.

use veclift_ir::dialect::arith::ArithOp;
use veclift_ir::dialect::{IntPredicate, affine, memref, scf, vector};
use veclift_ir::*;

use super::memory::to_transfer;

pub fn for_loop(rw: &mut Rewriter, op: OpId) {
    let Op::AffineFor(fields) = rw.op(op).clone() else { return };
    let lower = bound(rw, &fields.lower, &fields.lower_operands, true);
    let upper = bound(rw, &fields.upper, &fields.upper_operands, false);
    let step = rw.index(fields.step);
    let core = scf::For { lower, upper, step, inits: fields.inits, unsigned: false };
    become_structured(rw, op, core.into());
}

pub fn condition(rw: &mut Rewriter, op: OpId) {
    let Op::AffineIf(affine::If { operands, set }) = rw.op(op).clone() else { return };
    let mut all = None;
    for (value, &equal) in results(rw, &set.constraints, &operands).iter().zip(&set.is_equality) {
        let predicate = if equal { IntPredicate::Eq } else { IntPredicate::Sge };
        let holds = rw.compare_indices(predicate, *value, 0);
        all = Some(all.map_or(holds, |all| rw.arith(ArithOp::AndI, &[all, holds])));
    }
    let condition = all.unwrap_or_else(|| rw.number(Number::bool(true)));
    become_structured(rw, op, scf::If { condition }.into());
}

/// Changes `op` into an op of `scf` with the same regions.
fn become_structured(rw: &mut Rewriter, op: OpId, core: Op) {
    rw.update_op(op, |op| *op = core);
    for block in rw.blocks(op).collect::<Vec<_>>() {
        let values = rw.yielded(block).into();
        rw.update_op(rw.terminator(block), |end| *end = scf::Yield { values }.into());
    }
}

pub fn access(rw: &mut Rewriter, op: OpId) {
    let core: Op = match rw.op(op).clone() {
        Op::AffineLoad(affine::Load { memref, operands, map }) => {
            memref::Load { memref, indices: results(rw, &map, &operands) }.into()
        }
        Op::AffineStore(affine::Store { value, memref, operands, map }) => {
            memref::Store { value, memref, indices: results(rw, &map, &operands) }.into()
        }
        Op::AffinePrefetch(affine::Prefetch { memref, operands, map, write, locality, data }) => {
            memref::Prefetch {
                memref,
                indices: results(rw, &map, &operands),
                write,
                locality,
                data,
            }
            .into()
        }
        Op::AffineVectorLoad(affine::VectorLoad { memref, operands, map }) => {
            vector::Load { base: memref, indices: results(rw, &map, &operands) }.into()
        }
        Op::AffineVectorStore(affine::VectorStore { value, memref, operands, map }) => {
            vector::Store { value, base: memref, indices: results(rw, &map, &operands) }.into()
        }
        _ => return,
    };
    rw.update_op(op, |op| *op = core);
    to_transfer(rw, op);
}

pub fn linearize(rw: &mut Rewriter, op: OpId) {
    let Op::AffineLinearize(affine::Linearize { indices, basis, .. }) = rw.op(op).clone() else {
        return;
    };
    let (mut position, mut stride) = (Mixed::Static(0), Mixed::Static(1));
    let mut sizes = basis.iter().rev();
    for (done, &index) in indices.iter().rev().enumerate() {
        if let Some(&size) = (done > 0).then(|| sizes.next()).flatten() {
            stride = rw.mul(stride, size);
        }
        let term = rw.mul(index, stride);
        position = rw.add(position, term);
    }
    let position = rw.index(position);
    rw.replace(op, &[position]);
}

pub fn delinearize(rw: &mut Rewriter, op: OpId) {
    let Op::AffineDelinearize(affine::Delinearize { index, basis }) = rw.op(op).clone() else {
        return;
    };
    // The outermost size, if it is given, only makes a claim. The index may be negative, so the
    // division rounds down.
    let (mut rest, mut indices) = (index, Values::new());
    for &size in basis.iter().rev().take(rw.results(op).len().saturating_sub(1)) {
        let size = rw.index(size);
        let quotient = rw.arith(ArithOp::FloorDivSI, &[rest, size]);
        let taken = rw.arith(ArithOp::MulI, &[quotient, size]);
        indices.push(rw.arith(ArithOp::SubI, &[rest, taken]));
        rest = quotient;
    }
    indices.push(rest);
    indices.reverse();
    rw.replace(op, &indices);
}

/// A loop's bound: the greatest result of a lower map, or the least of an upper one.
pub fn bound(rw: &mut Rewriter, map: &AffineMap, operands: &[Value], is_lower: bool) -> Value {
    if map.results().len() == 1 {
        return results(rw, map, operands)[0];
    }
    let (map, operands) = (map.clone(), operands[..map.dims() + map.symbols()].into());
    if is_lower {
        rw.value(affine::Max { map, operands }, Type::INDEX)
    } else {
        rw.value(affine::Min { map, operands }, Type::INDEX)
    }
}

fn results(rw: &mut Rewriter, map: &AffineMap, operands: &[Value]) -> Values {
    let result = |expr: &AffineExpr| match *expr {
        AffineExpr::Dim(dim) => operands[dim as usize],
        AffineExpr::Symbol(symbol) => operands[map.dims() + symbol as usize],
        AffineExpr::Constant(constant) => rw.index(constant),
        AffineExpr::Binary(..) => {
            let operands = operands[..map.dims() + map.symbols()].into();
            let map = AffineMap::new(map.dims(), map.symbols(), [expr.clone()]);
            rw.value(affine::Apply { map, operands }, Type::INDEX)
        }
    };
    map.results().iter().map(result).collect()
}
