//! Lets a `vector.contract`, `multi_reduction` or `reduction` that adds half floats run in `f32`.

use veclift_ir::dialect::CombiningKind;
use veclift_ir::dialect::arith::ArithOp;
use veclift_ir::dialect::vector::Mask;
use veclift_ir::{Module, Op, OpId, Rewriter, Scalar};

use super::unmask;

pub fn widen_vector_sums(rw: &mut Rewriter, scope: OpId) {
    let mut sums = half_sums(rw, scope);
    let mut masks: Vec<_> = sums.iter().filter_map(|&op| rw.parent(op)).collect();
    masks.retain(|&parent| rw.is::<Mask>(parent));
    if !masks.is_empty() {
        for mask in masks {
            unmask(rw.before(mask), mask);
        }
        sums = half_sums(rw, scope);
    }
    for op in sums {
        widen(rw.before(op), op);
    }
}

fn half_sums(module: &Module, scope: OpId) -> Vec<OpId> {
    let mut sums = Vec::new();
    module.walk(scope, &mut |op| {
        let kind = match module.op(op) {
            Op::Contract(fields) => fields.kind,
            Op::MultiReduction(fields) => fields.kind,
            Op::Reduction(fields) => fields.kind,
            _ => return,
        };
        if kind == CombiningKind::Add && is_half(module.scalar(module.result(op))) {
            sums.push(op);
        }
    });
    sums
}

fn widen(rw: &mut Rewriter, op: OpId) {
    let mut fields = rw.op(op).clone();
    fields.for_each_operand(&mut |operand| {
        if is_half(rw.scalar(*operand)) {
            *operand = rw.cast(ArithOp::ExtF, *operand, Scalar::F32);
        }
    });
    let result = rw.result(op);
    let sum = rw.value(fields, rw.ty(result).with_scalar(Scalar::F32));
    let rounded = rw.cast(ArithOp::TruncF, sum, rw.scalar(result));
    rw.replace(op, &[rounded]);
}

fn is_half(scalar: Scalar) -> bool {
    matches!(scalar, Scalar::F16 | Scalar::BF16)
}
