//! The transform ops that change one structured op or one loop at a time.

use veclift_ir::dialect::Group;
use veclift_ir::dialect::bufferization::AllocTensor;
use veclift_ir::dialect::linalg::Structured;
use veclift_ir::dialect::scf::Forall;
use veclift_ir::dialect::transform::Kind;
use veclift_ir::*;

use super::Outcome;
use super::handles::{Item, Payload};
use super::matching::HIDDEN;
use super::settings::{Read, Settings};
use super::step::{Action, Step, action};
use crate::expand::forall_to_loops;
use crate::expand::{lower_pack, lower_unpack};
use crate::nest::collapse::collapse;
use crate::nest::sums::widen_half_sums;
use crate::nest::to_loops;
use crate::nest::vectorize::{Request, vectorize};
use crate::transform::ops::*;

/// The ops for each result, or why the op that is transformed does not allow it.
type Made = Result<Vec<Vec<OpId>>, Reason>;

/// What the step does, if it is one of these.
pub fn prepare(step: &Step, settings: &mut Settings) -> Read<Option<Action>> {
    Ok(Some(match step.kind {
        Kind::FuseIntoContainingOp => action(fuse_all),
        Kind::Generalize => on_each(|rw, _, op, _| Ok(generalize(rw, op).map(|()| each([op])))),
        Kind::Interchange => {
            let order: Vec<usize> = settings.or_default("iterator_interchange")?;
            on_each(move |rw, step, op, _| {
                Ok(interchange(rw, op, &order, step.rules).map(|()| each([op])))
            })
        }
        Kind::FlattenElementwise => {
            on_each(|rw, _, op, _| Ok(flatten(rw, op).map(|op| each([op]))))
        }
        Kind::Collapse => {
            let groups: Vec<Group> = settings.required("groups")?;
            on_each(move |rw, _, op, _| Ok(collapse(rw, op, &groups).map(|op| each([op]))))
        }
        Kind::TileUsingFor | Kind::TileUsingForall | Kind::Fuse => tile_step(step.kind, settings)?,
        Kind::TileReductionUsingFor => tile_reduction_step(settings)?,
        Kind::SplitReduction => split_reduction_step(settings)?,
        Kind::Pad => pad_step(settings)?,
        Kind::HoistPad => {
            let count = settings.required("num_loops")?;
            let transpose: Vec<usize> = settings.or_default("transpose")?;
            on_each(move |rw, step, op, _| {
                Ok(hoist_pad(rw, op, count, &transpose, step.rules).map(|op| each([op])))
            })
        }
        Kind::Pack => {
            let sizes: Shape = settings.or_default("static_packed_sizes")?;
            on_each(move |rw, step, op, position| {
                let sizes = step.sizes(rw, &sizes, position)?;
                Ok(pack(rw, op, &sizes, step.rules).map(|op| each([op])))
            })
        }
        Kind::LowerPack => {
            settings.moot::<bool>("lowerPadLikeWithInsertSlice")?;
            on_each(|rw, step, op, _| Ok(lower_packing(rw, step.kind, op)))
        }
        Kind::LowerUnpack => {
            settings.moot::<bool>("lowerUnpadLikeWithExtractSlice")?;
            on_each(|rw, step, op, _| Ok(lower_packing(rw, step.kind, op)))
        }
        Kind::Vectorize => vectorize_step(settings)?,
        Kind::ConvertToLoops => on_each(|rw, step, op, _| {
            keep_sums_wide(rw, step, op, |_| true);
            Ok(convert_to_loops(rw, op))
        }),
        Kind::LoopPeel => {
            let end = if settings.or_default("peel_front")? { End::First } else { End::Last };
            let needs_rest = settings.or_default("fail_if_already_divisible")?;
            on_each(move |rw, _, op, _| {
                Ok(match peel(rw, op, end) {
                    Ok(None) if needs_rest => Err("its step divides its length"),
                    peeled => peeled.map(|rest| vec![vec![op], Vec::from_iter(rest)]),
                })
            })
        }
        Kind::LoopUnroll => {
            let factor = settings.required("factor")?;
            on_each(move |rw, _, op, _| Ok(unroll(rw, op, factor).map(|()| Vec::new())))
        }
        Kind::PromoteIfOneIteration => {
            on_each(|rw, _, op, _| Ok(promote_single_iteration(rw, op).map(|()| Vec::new())))
        }
        Kind::ForallToFor => on_each(|rw, _, op, _| Ok(forall_to_for(rw, op))),
        Kind::EmptyTensorToAllocTensor => {
            on_each(|rw, _, op, _| Ok(to_alloc_tensor(rw, op).map(|()| each([op]))))
        }
        _ => return Ok(None),
    }))
}

/// Transforms one op at a time, given its position in the handle.
fn on_each(
    transform: impl Fn(&mut Rewriter, &Step, OpId, usize) -> Outcome<Made> + 'static,
) -> Action {
    action(move |rw, step| step.for_each(rw, |rw, op, position| transform(rw, step, op, position)))
}

/// One result for each op.
fn each(ops: impl IntoIterator<Item = OpId>) -> Vec<Vec<OpId>> {
    ops.into_iter().map(|op| vec![op]).collect()
}

/// A sum of half floats must not round between the parts of a reduction loop that `is_cut`.
fn keep_sums_wide(rw: &mut Rewriter, step: &Step, op: OpId, is_cut: impl Fn(usize) -> bool) {
    let Some(fields) = rw.get::<dialect::linalg::Structured>(op) else { return };
    let cuts_reduction =
        (0..fields.loop_count()).any(|dim| fields.is_reduction(dim) && is_cut(dim));
    if cuts_reduction && !step.rules.strict_fp {
        for conversion in widen_half_sums(rw, op) {
            rw.attributes_mut(conversion.op).set(HIDDEN, Attribute::Unit);
        }
    }
}

fn tile_step(kind: Kind, settings: &mut Settings) -> Read<Action> {
    let (mut loops, mut interchange, mut mapping) = (Loops::Sequential, Vec::<usize>::new(), None);
    let mut sizes: Shape;
    match kind {
        Kind::TileUsingFor => {
            sizes = settings.or_default("static_sizes")?;
            interchange = settings.or_default("interchange")?;
            settings.no_scalable_sizes()?;
        }
        Kind::Fuse => {
            sizes = settings.or_default("static_tile_sizes")?;
            interchange = settings.or_default("static_tile_interchange")?;
            if settings.or_default("use_forall")? {
                loops = Loops::Parallel;
            }
            settings.only("apply_cleanup", false)?;
        }
        _ => {
            (sizes, loops) = (settings.or_default("static_tile_sizes")?, Loops::Parallel);
            let threads: Shape = settings.or_default("static_num_threads")?;
            if !threads.is_empty() && !sizes.is_empty() {
                return Err("expected `num_threads` or `tile_sizes`, not both".into());
            }
            if !threads.is_empty() {
                (sizes, loops) = (threads, Loops::Threads);
            }
            mapping = settings.optional::<Attribute>("mapping")?;
        }
    }
    let transform = if kind == Kind::Fuse { tile_and_fuse } else { tile };
    Ok(on_each(move |rw, step, op, position| {
        let sizes = step.sizes(rw, &sizes, position)?;
        let tiled_loops = sizes.iter().filter(|&&size| size != 0).count();
        step.expect_results(1 + if loops == Loops::Sequential { tiled_loops } else { 1 })?;
        if loops != Loops::Sequential && tiled_loops == 0 {
            return Ok(Err("no loop has a size"));
        }
        keep_sums_wide(rw, step, op, |dim| sizes.get(dim).is_some_and(|&size| size != 0));
        let tiling = TileRequest { sizes: &sizes, interchange: &interchange, loops };
        Ok(transform(rw, op, tiling, step.rules).map(|Tiled { op, loops }| {
            if let Some(mapping) = &mapping {
                rw.attributes_mut(loops[0]).set("mapping", mapping.clone());
            }
            each([op].into_iter().chain(loops))
        }))
    }))
}

fn tile_reduction_step(settings: &mut Settings) -> Read<Action> {
    let sizes: Shape = settings.required("tile_sizes")?;
    let chosen: Vec<usize> = settings.or_default("reduction_dims")?;
    Ok(on_each(move |rw, step, op, _| {
        keep_sums_wide(rw, step, op, |_| true);
        Ok(tile_reduction(rw, op, &sizes, &chosen, step.rules).map(|split| {
            each(split.fills.into_iter().chain([split.partial, split.combining, split.loops[0]]))
        }))
    }))
}

fn split_reduction_step(settings: &mut Settings) -> Read<Action> {
    let factor = settings.required("split_factor")?;
    let position = settings.or_default("insert_split_dimension")?;
    let inner_parallel = settings.or_default("inner_parallel")?;
    let allocates = settings.or_default("use_alloc")?;
    Ok(on_each(move |rw, step, op, _| {
        keep_sums_wide(rw, step, op, |_| true);
        let split = split_reduction(rw, op, factor, position, inner_parallel, step.rules);
        Ok(split.and_then(|SplitReduction { fills, partial, combining, .. }| {
            let empties: Vec<OpId> =
                fills.iter().filter_map(|&fill| rw.defining_op(rw.operands(fill)[1])).collect();
            if allocates {
                empties.iter().try_for_each(|&empty| to_alloc_tensor(rw, empty))?;
            }
            Ok(vec![empties, fills, vec![partial], vec![combining]])
        }))
    }))
}

fn to_alloc_tensor(rw: &mut Rewriter, op: OpId) -> Result<(), Reason> {
    let Op::Empty(empty) = rw.op(op) else { return Err("it is not a `tensor.empty`") };
    let allocation = AllocTensor { sizes: empty.sizes.clone(), copy: None, size_hint: None };
    rw.update_op(op, |op| *op = allocation.into());
    Ok(())
}

fn vectorize_step(settings: &mut Settings) -> Read<Action> {
    let sizes: Shape = settings.or_default("static_vector_sizes")?;
    settings.no_scalable_sizes()?;
    settings.moot::<bool>("vectorize_nd_extract")?;
    settings.moot::<bool>("assume_dynamic_dims_match_vec_sizes")?;
    Ok(on_each(move |rw, step, op, position| {
        let sizes = step.sizes(rw, &sizes, position)?;
        let Rules { guarded, strict_fp } = step.rules;
        let request = Request { sizes: (!sizes.is_empty()).then_some(&sizes), guarded, strict_fp };
        let outcome = match rw.op(op) {
            Op::Pad(_) => vectorize_pad(rw, op, &sizes, step.rules),
            _ => vectorize(rw, op, request),
        };
        Ok(outcome.map(|()| Vec::new()))
    }))
}

fn pad_step(settings: &mut Settings) -> Read<Action> {
    let multiples: Shape = settings.or_default("static_pad_to_multiple_of")?;
    let dims: Vec<usize> = settings.or_default("padding_dimensions")?;
    if !multiples.is_empty() && multiples.len() != dims.len() {
        return Err("expected one multiple for each padding dimension".into());
    }
    let given: Vec<Attribute> = settings.or_default("padding_values")?;
    let nofold: Vec<bool> = settings.or_default("nofold_flags")?;
    let copy_back = match settings.optional::<Name>("copy_back_op")?.as_deref() {
        None | Some("bufferization.materialize_in_destination") => CopyBack::Materialize,
        Some("linalg.copy") => CopyBack::Copy,
        Some("none") => CopyBack::None,
        Some(other) => return Err(format!("`{other}` is not an op to copy back with")),
    };
    settings.only("transpose_paddings", Vec::<Attribute>::new())?;
    Ok(on_each(move |rw, step, op, position| {
        let multiples =
            step.sizes(rw, &multiples, position)?.into_iter().chain(std::iter::repeat(1));
        let dims: Vec<_> = dims.iter().copied().zip(multiples).collect();
        let operands = given.iter().zip(rw.operands(op));
        let values =
            operands.map(|(value, &operand)| padding_value(value, rw.ty(operand).scalar()?));
        let Some(values) = values.collect::<Option<Vec<_>>>() else {
            return Ok(Err("a padding value is not a number"));
        };
        let padded =
            pad(rw, op, &Padding { dims: &dims, values: &values, nofold: &nofold, copy_back });
        Ok(padded.map(|Padded { op, pads, copies }| vec![vec![op], pads, copies]))
    }))
}

/// A number, a string that spells one, or poison, for which zero will do.
fn padding_value(value: &Attribute, ty: Scalar) -> Option<Number> {
    match value {
        Attribute::Number(number) => Some(*number),
        Attribute::String(text) => match parse_attribute(&format!("{text} : {ty}")) {
            Ok(Attribute::Number(number)) => Some(number),
            _ => None,
        },
        Attribute::Opaque(text) if &**text == "ub.poison" => Some(Number::zero(ty)),
        _ => None,
    }
}

/// Fuses the producers in any order in which each has a use in the containing op.
fn fuse_all(rw: &mut Rewriter, step: &Step) -> Outcome<Vec<Payload>> {
    let (mut producers, container) = (step.ops(0)?, step.single_op(1)?);
    let mut fused = Payload::new();
    while !producers.is_empty() {
        let is_used = |&op: &OpId| {
            let mut users = rw.results(op).iter().flat_map(|&result| rw.users(result));
            users.any(|user| rw.contains(container, user))
        };
        let producer = producers.remove(producers.iter().rposition(is_used).unwrap_or(0));
        let copies = fuse_into(rw, producer, container, step.rules)
            .map_err(|reason| step.refusal(rw, producer, reason))?;
        fused.extend(copies.into_iter().map(Item::Op));
    }
    Ok(vec![fused, vec![Item::Op(container)]])
}

fn flatten(rw: &mut Rewriter, op: OpId) -> Result<OpId, Reason> {
    let fields = rw.get::<Structured>(op).filter(|fields| fields.is_all_parallel());
    match fields.ok_or("it is not an elementwise structured op")?.loop_count() {
        0 | 1 => Ok(op),
        count => collapse(rw, op, &[(0..count).collect()]),
    }
}

fn lower_packing(rw: &mut Rewriter, kind: Kind, op: OpId) -> Made {
    let ops = match (kind, rw.op(op)) {
        _ if rw.results(op).is_empty() => return Err("it does not work on tensors"),
        (Kind::LowerPack, Op::Pack(_)) => {
            let lowered = lower_pack(rw, op);
            name_transpose(rw, lowered.transpose);
            vec![Some(lowered.pad), lowered.expand, Some(lowered.transpose)]
        }
        (Kind::LowerUnpack, Op::Unpack(_)) => {
            let lowered = lower_unpack(rw, op);
            name_transpose(rw, lowered.transpose);
            vec![
                Some(lowered.empty),
                Some(lowered.transpose),
                lowered.collapse,
                Some(lowered.extract),
            ]
        }
        _ => return Err("it is not the op that this lowers"),
    };
    Ok(ops.into_iter().map(Vec::from_iter).collect())
}

fn convert_to_loops(rw: &mut Rewriter, op: OpId) -> Made {
    let has_tensors = rw.operands(op).iter().any(|&operand| rw.ty(operand).is_tensor());
    let fields = rw.get::<Structured>(op).filter(|_| !has_tensors);
    let count = fields.ok_or("it is not a structured op on buffers")?.loop_count();
    Ok(vec![lowered_loops(rw, op, count, to_loops)])
}

fn forall_to_for(rw: &mut Rewriter, op: OpId) -> Made {
    let fields = rw.get::<Forall>(op).filter(|fields| fields.outputs.is_empty());
    let count = fields.ok_or("it is not an `scf.forall` on buffers")?.upper.len();
    Ok(each(lowered_loops(rw, op, count, forall_to_loops)))
}

/// The nest of `count` loops that `lower` puts in the place of `op`, outermost first.
fn lowered_loops(
    rw: &mut Rewriter,
    op: OpId,
    count: usize,
    lower: fn(&mut Rewriter, OpId),
) -> Vec<OpId> {
    let next = rw.next(op);
    lower(rw, op);
    let outermost = next.and_then(|next| rw.previous(next));
    let inner = |&op: &OpId| rw.children(op).find(|&inner| matches!(rw.op(inner), Op::For(_)));
    std::iter::successors(outermost, inner).take(count).collect()
}
