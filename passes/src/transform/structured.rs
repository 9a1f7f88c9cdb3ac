//! The transform ops that change one structured op or one loop at a time.

use veclift_ir::dialect::Group;
use veclift_ir::dialect::bufferization::AllocTensor;
use veclift_ir::dialect::linalg::Structured;
use veclift_ir::dialect::scf::Forall;
use veclift_ir::dialect::transform::Kind;
use veclift_ir::*;

use super::Outcome;
use super::handles::{Item, Payload};
use super::step::Step;
use crate::bufferize::{lower_pack, lower_unpack};
use crate::expand::forall_to_loops;
use crate::linalg::collapse::collapse;
use crate::linalg::to_loops;
use crate::linalg::vectorize::{Request, vectorize};
use crate::structured::*;

/// The ops for each result, or why the op that is transformed does not allow it.
type Made = Result<Vec<Vec<OpId>>, Reason>;

/// Transforms one op, which has this position in its handle.
type Action = fn(&mut Rewriter, &Step, OpId, usize) -> Outcome<Made>;

/// Runs the step if it is one of these, and gives its results.
pub fn apply(rw: &mut Rewriter, step: &Step) -> Outcome<Option<Vec<Payload>>> {
    let action: Action = match step.kind() {
        Kind::FuseIntoContainingOp => return fuse_all(rw, step).map(Some),
        Kind::Generalize => |rw, _, op, _| Ok(generalize(rw, op).map(|()| each([op]))),
        Kind::Interchange => |rw, step, op, _| {
            let order: Vec<usize> = step.or_default("iterator_interchange")?;
            Ok(interchange(rw, op, &order, step.rules).map(|()| each([op])))
        },
        Kind::FlattenElementwise => |rw, _, op, _| Ok(flatten(rw, op).map(|op| each([op]))),
        Kind::Collapse => |rw, step, op, _| {
            Ok(collapse(rw, op, &step.required::<Vec<Group>>("groups")?).map(|op| each([op])))
        },
        Kind::TileUsingFor | Kind::TileUsingForall | Kind::Fuse => tile_step,
        Kind::TileReductionUsingFor => tile_reduction_step,
        Kind::SplitReduction => split_reduction_step,
        Kind::Pad => pad_step,
        Kind::HoistPad => |rw, step, op, _| {
            let (count, transpose) =
                (step.required("num_loops")?, step.or_default::<Vec<usize>>("transpose")?);
            Ok(hoist_pad(rw, op, count, &transpose, step.rules).map(|op| each([op])))
        },
        Kind::Pack => |rw, step, op, position| {
            let sizes = step.sizes(rw, "static_packed_sizes", position)?;
            Ok(pack(rw, op, &sizes, step.rules).map(|op| each([op])))
        },
        Kind::LowerPack | Kind::LowerUnpack => {
            |rw, step, op, _| Ok(lower_packing(rw, step.kind(), op))
        }
        Kind::Vectorize => vectorize_step,
        Kind::ConvertToLoops => |rw, _, op, _| Ok(convert_to_loops(rw, op)),
        Kind::LoopPeel => |rw, step, op, _| {
            let end = if step.or_default("peel_front")? { End::First } else { End::Last };
            Ok(match peel(rw, op, end) {
                Ok(None) if step.or_default("fail_if_already_divisible")? => {
                    Err("its step divides its length")
                }
                peeled => peeled.map(|rest| vec![vec![op], Vec::from_iter(rest)]),
            })
        },
        Kind::LoopUnroll => {
            |rw, step, op, _| Ok(unroll(rw, op, step.required("factor")?).map(|()| Vec::new()))
        }
        Kind::PromoteIfOneIteration => {
            |rw, _, op, _| Ok(promote_single_iteration(rw, op).map(|()| Vec::new()))
        }
        Kind::ForallToFor => |rw, _, op, _| Ok(forall_to_for(rw, op)),
        Kind::EmptyTensorToAllocTensor => |rw, _, op, _| {
            let Op::Empty(empty) = rw.op(op) else { return Ok(Err("it is not a `tensor.empty`")) };
            let allocation =
                AllocTensor { sizes: empty.sizes.clone(), copy: None, size_hint: None };
            rw.update_op(op, |op| *op = allocation.into());
            Ok(Ok(each([op])))
        },
        _ => return Ok(None),
    };
    step.for_each(rw, |rw, op, position| action(rw, step, op, position)).map(Some)
}

/// One result for each op.
fn each(ops: impl IntoIterator<Item = OpId>) -> Vec<Vec<OpId>> {
    ops.into_iter().map(|op| vec![op]).collect()
}

fn tile_step(rw: &mut Rewriter, step: &Step, op: OpId, position: usize) -> Outcome<Made> {
    let has_threads = !step.or_default::<Shape>("static_num_threads")?.is_empty();
    let (sizes, interchange, loops) = match step.kind() {
        Kind::TileUsingFor => ("static_sizes", "interchange", Loops::Sequential),
        Kind::Fuse if step.or_default("use_forall")? => {
            ("static_tile_sizes", "static_tile_interchange", Loops::Parallel)
        }
        Kind::Fuse => ("static_tile_sizes", "static_tile_interchange", Loops::Sequential),
        _ if has_threads => ("static_num_threads", "", Loops::Threads),
        _ => ("static_tile_sizes", "", Loops::Parallel),
    };
    let (sizes, interchange) =
        (step.sizes(rw, sizes, position)?, step.or_default::<Vec<usize>>(interchange)?);
    let tiled_loops = sizes.iter().filter(|&&size| size != 0).count();
    step.expect_results(1 + if loops == Loops::Sequential { tiled_loops } else { 1 })?;
    if loops != Loops::Sequential && tiled_loops == 0 {
        return Ok(Err("no loop has a size"));
    }
    let transform = if step.kind() == Kind::Fuse { tile_and_fuse } else { tile };
    let tiled =
        transform(rw, op, Tiling { sizes: &sizes, interchange: &interchange, loops }, step.rules);
    Ok(tiled.map(|Tiled { op, loops }| each([op].into_iter().chain(loops))))
}

fn tile_reduction_step(rw: &mut Rewriter, step: &Step, op: OpId, _: usize) -> Outcome<Made> {
    let split = tile_reduction(rw, op, &step.required::<Shape>("tile_sizes")?, step.rules);
    Ok(split.map(|split| {
        each(split.fills.into_iter().chain([split.partial, split.combining, split.loops[0]]))
    }))
}

fn split_reduction_step(rw: &mut Rewriter, step: &Step, op: OpId, _: usize) -> Outcome<Made> {
    let (factor, position) =
        (step.required("split_factor")?, step.or_default("insert_split_dimension")?);
    let split =
        split_reduction(rw, op, factor, position, step.or_default("inner_parallel")?, step.rules);
    Ok(split.map(|SplitReduction { fills, partial, combining, .. }| {
        let empties =
            fills.iter().filter_map(|&fill| rw.defining_op(rw.operands(fill)[1])).collect();
        vec![empties, fills, vec![partial], vec![combining]]
    }))
}

fn vectorize_step(rw: &mut Rewriter, step: &Step, op: OpId, position: usize) -> Outcome<Made> {
    let sizes = step.sizes(rw, "static_vector_sizes", position)?;
    let Rules { guarded, strict_fp } = step.rules;
    let request = Request { sizes: (!sizes.is_empty()).then_some(&sizes), guarded, strict_fp };
    let outcome = match rw.op(op) {
        Op::Pad(_) => vectorize_pad(rw, op, &sizes, step.rules),
        _ => vectorize(rw, op, request),
    };
    Ok(outcome.map(|()| Vec::new()))
}

fn pad_step(rw: &mut Rewriter, step: &Step, op: OpId, position: usize) -> Outcome<Made> {
    let multiples = step.sizes(rw, "static_pad_to_multiple_of", position)?;
    let dims: Vec<usize> = step.or_default("padding_dimensions")?;
    if !multiples.is_empty() && multiples.len() != dims.len() {
        return Err(step.error("expected one multiple for each padding dimension").into());
    }
    let dims: Vec<_> =
        dims.into_iter().zip(multiples.into_iter().chain(std::iter::repeat(1))).collect();
    let given: Vec<Attribute> = step.or_default("padding_values")?;
    let values = given
        .iter()
        .zip(rw.operands(op))
        .map(|(value, &operand)| padding_value(value, rw.ty(operand).scalar()?));
    let Some(values) = values.collect::<Option<Vec<_>>>() else {
        return Ok(Err("a padding value is not a number"));
    };
    let copy_back = match step.option::<Name>("copy_back_op")?.as_deref() {
        None | Some("bufferization.materialize_in_destination") => CopyBack::Materialize,
        Some("linalg.copy") => CopyBack::Copy,
        Some("none") => CopyBack::None,
        Some(other) => {
            return Err(step.error(format!("`{other}` is not an op to copy back with")).into());
        }
    };
    let nofold: Vec<bool> = step.or_default("nofold_flags")?;
    let padded = pad(rw, op, &Padding { dims: &dims, values: &values, nofold: &nofold, copy_back });
    Ok(padded.map(|Padded { op, pads, copies }| vec![vec![op], pads, copies]))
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
