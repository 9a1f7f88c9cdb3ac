//! Which ops may run where they would not have.

use veclift_ir::dialect::{scf, vector};
use veclift_ir::*;

use super::access::Access;
use crate::analysis::{Linear, Memory, Origin, root_of};

/// Whether `op` is cheap, and valid for any operands.
pub fn runs_anywhere(module: &Module, op: OpId) -> bool {
    let fixed = |position: &[Mixed]| position.iter().all(|at| at.as_value().is_none());
    match module.op(op) {
        Op::Constant(_) => true,
        Op::Arith(arith) if arith.op.is_integer_division() => {
            let divisor = module.constant_splat(arith.args[1]);
            !module.ty(arith.args[0]).is_tensor() && divisor.is_some_and(|by| by.signed() > 0)
        }
        Op::MemRefDim(_) | Op::TensorDim(_) => {
            let rank = module.ty(module.operands(op)[0]).rank() as i64;
            module.constant_int(module.operands(op)[1]).is_some_and(|dim| (0..rank).contains(&dim))
        }
        Op::VectorExtract(vector::Extract { position, .. })
        | Op::VectorInsert(vector::Insert { position, .. }) => fixed(position),
        Op::AffineApply(op) => !op.map.results().iter().any(divides_by_variable),
        Op::AffineMin(op) => !op.map.results().iter().any(divides_by_variable),
        Op::AffineMax(op) => !op.map.results().iter().any(divides_by_variable),
        Op::AffineDelinearize(op) => fixed(&op.basis),
        Op::AffineLinearize(op) => !op.disjoint,
        Op::TypeCast(_) => false,
        _ => {
            module.regions(op).is_empty()
                && !module.results(op).iter().any(|&result| module.ty(result).is_tensor())
                && module.is_speculatable(op)
        }
    }
}

fn divides_by_variable(expr: &AffineExpr) -> bool {
    let AffineExpr::Binary(operator, sides) = expr else { return false };
    let divides = !matches!(operator, AffineOperator::Add | AffineOperator::Mul);
    divides && sides[1].as_constant() <= Some(0) || sides.iter().any(divides_by_variable)
}

/// Whether an access or a window would be in bounds if it ran before `at`.
pub fn is_valid_before(module: &Module, memory: &mut Memory, op: OpId, at: OpId) -> bool {
    let access = Access::of(module, op);
    let (base, slice) = match (module.op(op), access) {
        (Op::SubView(view), _) => (view.source, Some(&view.slice)),
        (_, Some(access)) => (access.base(module), access.slice(module)),
        _ => return false,
    };
    let Some(extents) = memory.own_extents(module, op, base) else { return false };
    let lanes = access.and_then(|access| access.lanes(module));
    let is_clipped = |dim| {
        lanes.is_some_and(|l| {
            l.map.position_of(dim).is_some_and(|at| l.in_bounds.get(at) == Some(&false))
        })
    };
    let indices = &mut memory.indices;
    let has_its_sizes = slice.is_none_or(|slice| {
        slice.sizes.iter().all(|&size| {
            let size = indices.of(module, size);
            indices.proves(module, at, &size)
        })
    });
    has_its_sizes
        && extents.iter().enumerate().all(|(dim, extent)| {
            let (count, size) = if is_clipped(dim) {
                (Linear::from(0), Linear::from(i64::MAX))
            } else {
                (&extent.reach + 1, indices.size(module, base, dim))
            };
            indices.form_is_within(module, at, &extent.start, &count, &size)
        })
}

/// Whether storing back, at `at`, what was just read from `base` can neither fail nor race.
pub fn may_write_back(module: &Module, memory: &mut Memory, base: Value, at: OpId) -> bool {
    if module.ty(base).is_tensor() {
        return true;
    }
    let is_writable = |origin: &Origin| {
        matches!(origin, Origin::Local(_) | Origin::Global { constant: false, .. })
    };
    let is_own = |forall| module.is_defined_inside(root_of(module, base), forall);
    let parallel = |&op: &OpId| {
        module.is::<scf::Forall>(op)
            || matches!(module.op(op), Op::Parallel(_) | Op::AffineParallel(_))
    };
    memory.aliases.origins(module, base).iter().all(is_writable)
        && module.ancestors(at).find(parallel).is_none_or(is_own)
}
