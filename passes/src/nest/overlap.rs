//! Whether a nest on buffers writes what it also reads elsewhere. If so, only the written order of
//! its points gives the result that the plain loops would.

use veclift_ir::{Module, OpId, Rewriter, Value, Values};

use super::Reason;
use super::loops::build_loops;
use crate::analysis::{Aliases, build_disjointness_test};
use crate::nest::{Nest, Operand};

/// Pairs of memrefs that must not overlap, and of which only a run-time test can tell.
pub type MayAlias = Vec<(Value, Value)>;

/// Each takes a test, and their number grows with the square of the operands.
const MAX_PAIRS: usize = 64;

pub fn may_alias(module: &Module, aliases: &mut Aliases, nest: &Nest) -> Result<MayAlias, Reason> {
    const OVERLAP: Reason = "it reads or writes an output's buffer at other places too";
    let mut may_alias = MayAlias::new();
    let outputs =
        || nest.main.outputs.iter().chain(nest.epilogue.iter().flat_map(|stage| &stage.outputs));
    for written in outputs().filter(|output| module.ty(output.value).is_memref()) {
        if !aliases.is_one_to_one(module, written.value) {
            return Err("an output's layout may map several indices to one element");
        }
        let others = nest.operands().filter(|&other| !std::ptr::eq(other, written));
        let others =
            others.filter(|&other| !is_in_step(nest, written, other)).map(|other| other.value);
        for other in others.chain(nest.stages().flat_map(|stage| stage.tables(module))) {
            if other == written.value {
                return Err(OVERLAP);
            }
            if module.ty(other).is_memref() && aliases.may_alias(module, written.value, other) {
                may_alias.push((written.value, other));
            }
            if may_alias.len() > MAX_PAIRS {
                return Err("too many of its buffers may overlap");
            }
        }
    }
    if !may_alias.is_empty() && outputs().any(|output| module.ty(output.value).is_tensor()) {
        return Err("its buffers may overlap, and it has a tensor among its outputs");
    }
    Ok(may_alias)
}

/// Whether `other` touches only the element being written, and not while that is accumulating.
fn is_in_step(nest: &Nest, written: &Operand, other: &Operand) -> bool {
    if !written.is_same_place(other) {
        return false;
    }
    let among =
        |access: &Operand, list: &[Operand]| list.as_ptr_range().contains(&(access as *const _));
    let is_main_output = among(written, &nest.main.outputs);
    let accumulates = is_main_output && nest.loops().any(|dim| !written.uses(dim));
    let sees_partial_sums = accumulates && among(other, &nest.main.inputs);
    let is_twin = is_main_output && among(other, &nest.main.outputs);
    !sees_partial_sums && !is_twin
}

/// Builds `fast`, and the plain loops of `op` for when the memrefs that may alias turn out to overlap.
pub fn unless_overlapping(
    rw: &mut Rewriter,
    may_alias: &MayAlias,
    op: OpId,
    mut fast: impl FnMut(&mut Rewriter) -> Values,
) -> Values {
    let tests: Values = may_alias.iter().map(|&(a, b)| build_disjointness_test(rw, a, b)).collect();
    let Some(disjoint) = rw.all(tests) else {
        return fast(rw);
    };
    rw.if_else(disjoint, |rw, disjoint| {
        if disjoint {
            drop(fast(rw))
        } else {
            build_loops(rw, op)
        }
        Values::new()
    });
    Values::new()
}
