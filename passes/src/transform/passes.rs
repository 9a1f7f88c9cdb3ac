//! The transform ops that run a pass or patterns on all that an op holds.

use veclift_ir::dialect::linalg::Structured;
use veclift_ir::dialect::transform::{Kind, Transform};
use veclift_ir::*;

use super::handles::Payload;
use super::step::Step;
use super::{Outcome, Rules};
use crate::linalg::vectorize::{Request, vectorize};
use crate::simplify::{PatternSet, apply_sets, merge_duplicates, remove_dead_code, simplify};
use crate::{bufferize, hoist};

type Pass = fn(&mut Rewriter, &Step, OpId) -> Outcome<()>;

/// Runs the step if it is one of these. A result is the handle to the same ops again.
pub fn apply(rw: &mut Rewriter, step: &Step) -> Outcome<Option<Vec<Payload>>> {
    let pass: Pass = match step.kind() {
        Kind::ApplyPatterns => apply_patterns,
        Kind::VectorizeChildren => vectorize_children,
        Kind::OneShotBufferize => one_shot_bufferize,
        Kind::ApplyRegisteredPass => registered_pass,
        Kind::ApplyCse => return infallible(rw, step, |rw, op| _ = merge_duplicates(rw, op)),
        Kind::ApplyDce => return infallible(rw, step, |rw, op| _ = remove_dead_code(rw, op)),
        Kind::ApplyLicm => return infallible(rw, step, hoist::hoist_invariants),
        Kind::HoistTransfers | Kind::HoistSubsets => return infallible(rw, step, hoist::hoist),
        Kind::HoistBroadcasts => return infallible(rw, step, hoist::hoist_broadcasts),
        // Bufferization and memory planning do these in any case.
        Kind::EliminateEmptyTensors | Kind::BufferLoopHoisting => |_, _, _| Ok(()),
        _ => return Ok(None),
    };
    let run = |rw: &mut Rewriter, op, _| {
        pass(rw, step, op).map(|()| Ok(vec![vec![op]; step.result_count()]))
    };
    step.for_each(rw, run).map(Some)
}

fn infallible(
    rw: &mut Rewriter,
    step: &Step,
    pass: fn(&mut Rewriter, OpId),
) -> Outcome<Option<Vec<Payload>>> {
    let run = |rw: &mut Rewriter, op, _| {
        pass(rw, op);
        Ok(Ok(vec![vec![op]; step.result_count()]))
    };
    step.for_each(rw, run).map(Some)
}

fn apply_patterns(rw: &mut Rewriter, step: &Step, root: OpId) -> Outcome<()> {
    let ops = step.schedule.children(step.op).filter_map(|op| step.schedule.get::<Transform>(op));
    let name = |op: &Transform| op.kind.name().trim_start_matches("transform.apply_patterns.");
    let sets: Vec<_> = ops.map(|op| PatternSet { name: name(op), options: &op.options }).collect();
    apply_sets(rw, root, &sets).map_err(|message| step.error(message))?;
    if step.or_default("apply_cse")? && merge_duplicates(rw, root) {
        apply_sets(rw, root, &sets).map_err(|message| step.error(message))?;
    }
    Ok(())
}

/// Vectorizes each structured op of static size that can be, and tidies up.
fn vectorize_children(rw: &mut Rewriter, step: &Step, root: OpId) -> Outcome<()> {
    expect_isolated(rw, step, root)?;
    let Rules { guarded, strict_fp } = step.rules;
    for op in rw.nested_of::<Structured>(root).into_iter().rev() {
        if let Err(reason) = vectorize(rw, op, Request { sizes: None, guarded, strict_fp }) {
            rw.remark(|| {
                Remark::missed("schedule", rw.span(op), format!("not vectorized: {reason}"))
            });
        }
    }
    let optional = [
        (
            "vector.transfer_permutation_patterns",
            !step.or_default::<bool>("disable_transfer_permutation_map_lowering_patterns")?,
        ),
        (
            "vector.reduction_to_contract",
            !step.or_default::<bool>("disable_multi_reduction_to_contract_patterns")?,
        ),
        ("vector.fold_arith_extension", step.or_default("fold_type_extensions_into_contract")?),
        ("linalg.pad_vectorization", step.or_default("vectorize_padding")?),
    ];
    let always = [
        "vector.sink_ops",
        "tensor.fold_tensor_subset_ops_into_vector_transfers",
        "canonicalization",
    ];
    let names =
        optional.into_iter().filter_map(|(name, is_on)| is_on.then_some(name)).chain(always);
    let options = &Attributes::default();
    let sets: Vec<_> = names.map(|name| PatternSet { name, options }).collect();
    apply_sets(rw, root, &sets).map_err(|message| step.error(message))?;
    Ok(())
}

/// Functions keep their tensors at the boundary, where the caller meets them.
fn one_shot_bufferize(rw: &mut Rewriter, step: &Step, root: OpId) -> Outcome<()> {
    expect_isolated(rw, step, root)?;
    let mut functions = rw.nested_of::<dialect::func::Func>(root);
    functions.extend(rw.is::<dialect::func::Func>(root).then_some(root));
    functions.retain(|&function| rw.entry_block(function, 0).is_some());
    if step.or_default("bufferize_function_boundaries")? && root == rw.root() && !step.rules.guarded
    {
        return Ok(bufferize::run(rw, root, None)?);
    }
    Ok(functions.into_iter().try_for_each(|function| bufferize::run(rw, function, None))?)
}

fn registered_pass(rw: &mut Rewriter, step: &Step, root: OpId) -> Outcome<()> {
    match &*step.required::<Name>("pass_name")? {
        "canonicalize" => _ = simplify(rw, root),
        "cse" => _ = merge_duplicates(rw, root),
        "loop-invariant-code-motion" => hoist::hoist_invariants(rw, root),
        "loop-invariant-subset-hoisting" => hoist::hoist(rw, root),
        "one-shot-bufferize" => one_shot_bufferize(rw, step, root)?,
        other => return Err(step.error(format!("the pass `{other}` is not supported")).into()),
    }
    Ok(())
}

fn expect_isolated(module: &Module, step: &Step, op: OpId) -> Outcome<()> {
    match module.op(op).definition().is_isolated() {
        true => Ok(()),
        false => Err(step.refusal(module, op, "it is not a function or a module")),
    }
}
