//! Versions of an op for the layouts that dynamic strides usually turn out to have.

use veclift_ir::dialect::linalg::Structured;
use veclift_ir::dialect::{IntPredicate, memref};
use veclift_ir::*;

use super::plan::contraction::is_contraction;
use crate::Options;
use crate::analysis::root_of;
use crate::nest::collapse::{self, LONG_ENOUGH};
use crate::nest::{Nest, has_flat_body};

pub fn specialize(rw: &mut Rewriter, scope: OpId, options: &Options) {
    for op in rw.nested_of::<Structured>(scope).into_iter().rev() {
        let has_dynamic_strides = |&operand: &Value| {
            let layout = rw.ty(operand).as_memref().map(|memref| &memref.layout);
            matches!(layout, Some(Layout::Strided(strided)) if strided.strides.contains(&DYNAMIC))
        };
        if arrays(rw, op).iter().any(has_dynamic_strides) && has_flat_body(rw, op) {
            let op = with_unit_strides(rw, op);
            // A contraction counts several loops as one by itself, and versions would end a chain.
            if options.collapse
                && !rw.operands(op).iter().any(|&view| is_margined(rw, view))
                && !is_contraction(rw, &Nest::typed(rw, op, options.strict_fp))
            {
                collapse_short_loops(rw, op);
            }
        }
    }
}

/// Whether a view is a part of a padded buffer, or leaves out the first columns of any. Its rows will
/// hardly be contiguous, and versions would keep the op out of a pipeline.
fn is_margined(module: &Module, view: Value) -> bool {
    let Some(memref::SubView { source, slice }) = module.defined_by(view) else { return false };
    module.defined_by::<memref::Alloc>(root_of(module, *source)).is_some()
        || slice.offsets.last().is_some_and(|&offset| module.known(offset) > Some(0))
}

/// The operands of `op`, and the tables that its body reads.
fn arrays(module: &Module, op: OpId) -> Values {
    let mut arrays = Values::from_slice(module.operands(op));
    module.walk(op, &mut |inner| {
        let table = module.get::<memref::Load>(inner).map(|load| load.memref);
        arrays.extend(table.filter(|&table| !module.is_defined_inside(table, op)));
    });
    arrays
}

/// Adds a version for when every innermost stride is 1, and returns that.
fn with_unit_strides(rw: &mut Rewriter, op: OpId) -> OpId {
    let mut dynamic = arrays(rw, op);
    dynamic.retain(|operand| {
        rw.ty(*operand).strided().is_some_and(|s| s.strides.last() == Some(&DYNAMIC))
    });
    dynamic.sort_unstable();
    dynamic.dedup();
    let is_unit = |&operand: &Value| {
        let strides = rw.before(op).strides(operand);
        rw.compare_indices(IntPredicate::Eq, strides[strides.len() - 1], 1)
    };
    let tests: Values = dynamic.iter().map(is_unit).collect();
    let Some(all_unit) = rw.all(tests) else {
        return op;
    };
    let mut fast = op;
    rw.if_else(all_unit, |rw, all_unit| {
        let mut casts = ValueMap::default();
        for &source in dynamic.iter().filter(|_| all_unit) {
            casts
                .insert(source, rw.value(memref::Cast { source }, with_unit_stride(rw.ty(source))));
        }
        let copy = rw.clone_op(op, &mut casts);
        fast = if all_unit { copy } else { fast };
        Values::new()
    });
    rw.erase(op);
    fast
}

fn with_unit_stride(ty: &Type) -> Type {
    let (memref, mut strided) = ty.as_memref().zip(ty.strided()).expect("a strided memref");
    strided.strides[ty.rank() - 1] = 1;
    Type::MemRef(MemRefType { layout: Layout::Strided(strided), ..memref.clone() }.into())
}

/// Collapses under a run-time test, unless the innermost loops are known to be long anyway.
fn collapse_short_loops(rw: &mut Rewriter, op: OpId) {
    let fields = rw.get::<Structured>(op).expect("a structured op");
    let extents = fields.static_extents(rw);
    let mut groups = collapse::largest_groups(rw, op);
    groups.retain(|group| group.len() > 1 && extents[group[group.len() - 1]] < LONG_ENOUGH);
    let asks_position = rw.any_nested(op, &mut |op| rw.is::<dialect::linalg::Index>(op));
    if !groups.is_empty() && !asks_position {
        collapse::collapse(rw, op, &groups).expect("the largest groups are legal");
    }
}
