//! The transform ops that run a pass or patterns on all that an op holds.

use veclift_ir::dialect::linalg::Structured;
use veclift_ir::dialect::transform::{Kind, Transform};
use veclift_ir::*;

use super::settings::{Read, Settings};
use super::step::{Action, Step, action};
use super::{Outcome, Rules};
use crate::nest::vectorize::{Request, vectorize};
use crate::simplify::{merge_duplicates, remove_dead_code, simplify};
use crate::transform::patterns::{PatternSet, Patterns};
use crate::{bufferize, hoist};

/// What the step does, if it is one of these.
pub fn prepare(step: &Step, settings: &mut Settings) -> Read<Option<Action>> {
    Ok(Some(match step.kind {
        Kind::ApplyPatterns => apply_patterns(step, settings)?,
        Kind::VectorizeChildren => vectorize_children(settings)?,
        Kind::OneShotBufferize => one_shot_bufferize(settings)?,
        Kind::ApplyRegisteredPass => registered_pass(settings)?,
        Kind::ApplyCse => infallible(merge_duplicates),
        Kind::ApplyDce => infallible(remove_dead_code),
        Kind::ApplyLicm => infallible(hoist::hoist_invariants),
        Kind::HoistTransfers => {
            settings.moot::<bool>("verify_non_zero_trip")?;
            infallible(hoist::hoist)
        }
        Kind::HoistSubsets => infallible(hoist::hoist),
        Kind::HoistBroadcasts => infallible(hoist::hoist_broadcasts),
        // Bufferization and memory planning do these in any case.
        Kind::EliminateEmptyTensors | Kind::BufferLoopHoisting => infallible(|_, _| ()),
        _ => return Ok(None),
    }))
}

/// Runs a pass on each op of the handle. A result is the handle to the same ops again.
fn on_each(pass: impl Fn(&mut Rewriter, &Step, OpId) -> Outcome<()> + 'static) -> Action {
    action(move |rw, step| {
        step.for_each(rw, |rw, op, _| {
            pass(rw, step, op)?;
            Ok(Ok(vec![vec![op]; step.result_count()]))
        })
    })
}

fn infallible<T>(pass: impl Fn(&mut Rewriter, OpId) -> T + 'static) -> Action {
    on_each(move |rw, _, op| {
        pass(rw, op);
        Ok(())
    })
}

fn apply_patterns(step: &Step, settings: &mut Settings) -> Read<Action> {
    let ops = step.schedule.children(step.op).filter_map(|op| step.schedule.get::<Transform>(op));
    let name = |op: &Transform| op.kind.name().trim_start_matches("transform.apply_patterns.");
    let sets: Vec<_> = ops.map(|op| PatternSet { name: name(op), options: &op.options }).collect();
    let patterns = Patterns::of(&sets)?;
    let merges = settings.or_default("apply_cse")?;
    settings.only("max_iterations", -1_i64)?;
    settings.only("max_num_rewrites", -1_i64)?;
    Ok(infallible(move |rw, root| {
        patterns.apply(rw, root);
        if merges && merge_duplicates(rw, root) {
            patterns.apply(rw, root);
        }
    }))
}

/// Vectorizes each structured op of static size that can be, and tidies up.
fn vectorize_children(settings: &mut Settings) -> Read<Action> {
    let mut names = Vec::new();
    if !settings.or_default::<bool>("disable_transfer_permutation_map_lowering_patterns")? {
        names.push("vector.transfer_permutation_patterns");
    }
    if !settings.or_default::<bool>("disable_multi_reduction_to_contract_patterns")? {
        names.push("vector.reduction_to_contract");
    }
    if settings.or_default("fold_type_extensions_into_contract")? {
        names.push("vector.fold_arith_extension");
    }
    if settings.or_default("vectorize_padding")? {
        names.push("linalg.pad_vectorization");
    }
    settings.moot::<bool>("vectorize_nd_extract")?;
    names.extend([
        "vector.sink_ops",
        "tensor.fold_tensor_subset_ops_into_vector_transfers",
        "canonicalization",
    ]);
    let options = &Attributes::default();
    let sets: Vec<_> = names.into_iter().map(|name| PatternSet { name, options }).collect();
    let patterns = Patterns::of(&sets)?;
    Ok(on_each(move |rw, step, root| {
        expect_isolated(rw, step, root)?;
        let Rules { guarded, strict_fp } = step.rules;
        for op in rw.nested_of::<Structured>(root).into_iter().rev() {
            if let Err(reason) = vectorize(rw, op, Request { sizes: None, guarded, strict_fp }) {
                rw.remark(|| {
                    Remark::missed("schedule", rw.span(op), format!("not vectorized: {reason}"))
                });
            }
        }
        patterns.apply(rw, root);
        Ok(())
    }))
}

fn one_shot_bufferize(settings: &mut Settings) -> Read<Action> {
    for key in ["allow_return_allocs_from_loops", "allow_unknown_ops", "check_parallel_regions"] {
        settings.moot::<bool>(key)?;
    }
    settings.choice("function_boundary_type_conversion", "layout")?;
    settings.moot::<Name>("memcpy_op")?;
    for key in ["test_analysis_only", "print_conflicts", "dump_alias_sets"] {
        settings.only(key, false)?;
    }
    Ok(bufferization(settings.or_default("bufferize_function_boundaries")?))
}

/// Functions that are to be compiled keep their tensors at the boundary, where the caller meets them.
fn bufferization(with_boundaries: bool) -> Action {
    on_each(move |rw, step, root| {
        expect_isolated(rw, step, root)?;
        if with_boundaries && root == rw.root() && !step.rules.guarded {
            return Ok(bufferize::run(rw, root, None)?);
        }
        let mut functions = rw.nested_of::<dialect::func::Func>(root);
        functions.extend(rw.is::<dialect::func::Func>(root).then_some(root));
        functions.retain(|&function| rw.entry_block(function, 0).is_some());
        Ok(functions.into_iter().try_for_each(|function| bufferize::run(rw, function, None))?)
    })
}

fn registered_pass(settings: &mut Settings) -> Read<Action> {
    let name: Name = settings.required("pass_name")?;
    let options: Attributes = settings.or_default("options")?;
    let pass = Settings::read(&options, |options| {
        Ok(match &*name {
            "canonicalize" => {
                options.moot::<bool>("top-down")?;
                infallible(simplify)
            }
            "cse" => infallible(merge_duplicates),
            "loop-invariant-code-motion" => infallible(hoist::hoist_invariants),
            "loop-invariant-subset-hoisting" => infallible(hoist::hoist),
            "one-shot-bufferize" => {
                for key in [
                    "allow-return-allocs-from-loops",
                    "allow-unknown-ops",
                    "check-parallel-regions",
                ] {
                    options.moot::<bool>(key)?;
                }
                for key in [
                    "function-boundary-type-conversion",
                    "unknown-type-conversion",
                    "analysis-heuristic",
                ] {
                    options.moot::<Name>(key)?;
                }
                bufferization(options.or_default("bufferize-function-boundaries")?)
            }
            _ => return Err("it is not supported".into()),
        })
    });
    pass.map_err(|message| format!("the pass `{name}`: {message}"))
}

fn expect_isolated(module: &Module, step: &Step, op: OpId) -> Outcome<()> {
    match module.op(op).definition().is_isolated() {
        true => Ok(()),
        false => Err(step.refusal(module, op, "it is not a function or a module")),
    }
}
