//! Fuses elementwise producers into their consumers.
//!
//! ```text
//! %t = generic (i, j) -> exp(%x[j, i])
//! %s = generic (i, j) -> sum over j of %t[i, j]
//!   =>
//! %s = generic (i, j) -> sum over j of exp(%x[j, i])
//! ```
//!
//! The walk goes up the block, and each consumer takes in all the producers that it can. So an op
//! of a long chain is copied once, and the cost is linear. A second walk repeats single additions,
//! masks and the like in each of a few consumers, where that saves a trip through memory.

use smallvec::SmallVec;
use veclift_ir::dialect::linalg::{Index, Structured};
use veclift_ir::*;

use super::classify::*;
use super::constants::is_narrow_weights;
use super::edit::*;
use super::quantized::is_widened_factor;
use super::scores::is_large_mask;
use super::{erase_dead_ops, is_on_tensors, nodes};
use crate::expand::is_best_stored_wide;
use crate::query::*;

/// Past these, a body would no longer fit the registers.
const MAX_INPUTS: usize = 12;
pub const MAX_BODY_OPS: usize = 192;

/// The most consumers that repeat a cheap producer.
const MAX_REPEATS: usize = 2;

/// The same for one that reads next to nothing.
const MAX_EXPANSIONS: usize = 8;

pub fn run(rw: &mut Rewriter, block: Block) {
    for is_last in [false, true] {
        for op in nodes(rw, block).into_iter().rev() {
            if !rw.is_erased(op) && only_loops_and_computes(rw, op) {
                absorb_producers(rw, op, is_last);
            }
        }
        erase_dead_ops(rw, block);
    }
}

pub fn absorb_producers(rw: &mut Rewriter, op: OpId, may_repeat: bool) {
    let mut size = rw.children(op).count();
    let mut position = 0;
    while let Some(&input) = structured(rw, op).inputs.get(position) {
        let producer = rw.defining_op(input).filter(|&producer| is_on_tensors(rw, producer));
        let Some(producer) = producer.filter(|&producer| is_elementwise_in_all(rw, producer))
        else {
            position += 1;
            continue;
        };
        let grown = size + rw.children(producer).count() - 1;
        let plan = if grown > MAX_BODY_OPS.max(size) {
            Err("the body would be too long")
        } else {
            plan(rw, op, position, producer, may_repeat)
        };
        let (from, to) = (rw.span(producer), rw.span(op));
        match plan {
            Ok(loops) => {
                rw.remark(|| {
                    Remark::applied("fuse", from, "fused into its user").note(to, "the user")
                });
                absorb(rw, op, position, producer, &loops);
                (size, position) = (grown, 0);
            }
            Err(reason) => {
                if may_repeat {
                    let message = || format!("not fused into its user: {reason}");
                    rw.remark(|| Remark::missed("fuse", from, message()).note(to, "the user"));
                }
                position += 1;
            }
        }
    }
}

/// The map from the consumer's loops to the producer's, or why they stay apart.
fn plan(
    module: &Module,
    consumer: OpId,
    position: usize,
    producer: OpId,
    may_repeat: bool,
) -> Result<AffineMap, &'static str> {
    let (ours, theirs) = (structured(module, consumer), structured(module, producer));
    let loops =
        theirs.output_maps()[0].inverse().expect("a permutation").after(&ours.maps[position]);
    let added: Vec<_> = needed(module, producer).map(|at| theirs.maps[at].after(&loops)).collect();
    if !keeps_extents(ours, position, &added) {
        return Err("it alone gives the extent of a loop");
    }
    let extents = ours.static_extents(module);
    let is_too_large = |(at, map): (usize, &AffineMap)| {
        let shape = module.ty(module.operands(producer)[at]).shape();
        misleads(&theirs.maps[at], map, shape, &extents)
    };
    if needed(module, producer).zip(&added).any(is_too_large) {
        return Err("it reads only a part of an input");
    }
    let streams = ours.inputs.iter().filter(|&&input| module.ty(input).is_tensor()).count();
    if streams + added.len() > MAX_INPUTS.max(streams) + 1 {
        return Err("there would be too many inputs");
    }

    if rearranged_input(module, producer).is_some() {
        let is_scattered = reuses_inputs(module, consumer)
            && is_computed(module, theirs)
            && separates_reductions(ours, &ours.maps[position], &added[0]);
        return if is_scattered {
            Err("it would scatter the summed dimensions")
        } else {
            Ok(loops)
        };
    }
    let map = &ours.maps[position];
    let is_per_pair =
        |dims: SmallVec<_>| dims.len() + 1 == map.dims() && writes_pairs(module, consumer);
    let is_read_once = map.is_permutation()
        || map.projected_permutation().is_some_and(is_per_pair)
        || is_reversal(map) && ours.is_all_parallel() && module.is_pure(producer);
    let has_one_result = module.results(producer).len() == 1;
    // An argmax takes in its iota, but a matrix product is better off with a factor that is stored.
    let is_streaming = ours.maps.iter().any(AffineMap::is_permutation);
    let is_free = added.is_empty()
        && (is_read_once
            || !reuses_inputs(module, consumer)
            || is_streaming && body_cost(module, producer) <= 1);
    if is_free && is_expansion(module, producer)
        || has_one_result && is_widening(module, producer, consumer, position)
        || has_one_result && is_large_mask(module, producer, consumer)
        || has_one_result && is_widened_factor(module, producer, consumer)
        || has_one_result && is_dequantizing(module, producer, consumer, position)
    {
        return Ok(loops);
    }
    if !is_read_once {
        return Err("each element would be computed many times");
    }
    if holds_loop(module, producer) {
        return Err("its loop runs best in a tile of its own");
    }
    if added.is_empty() && !ours.is_all_parallel() && looks_up(module, producer) {
        return Err("a reduction would have to gather what it looks up");
    }
    if module.block_of(producer) != module.block_of(consumer) {
        return Err("it is in another block");
    }
    let is_in_step = |used: &Use| {
        let position = used.position as usize;
        used.op == consumer && position < ours.inputs.len() && ours.maps[position] == *map
    };
    let is_private =
        module.results(producer).iter().flat_map(|&it| module.uses(it)).all(is_in_step);
    if is_private || may_repeat && has_one_result && is_worth_repeating(module, producer) {
        return Ok(loops);
    }
    Err("it has other users")
}

/// Whether `map` is a permutation in which some loops run backwards.
fn is_reversal(map: &AffineMap) -> bool {
    let own_loop = |index: &AffineExpr| {
        let steps = index.linear(map.dims())?.coefficients;
        let dim = steps.iter().position(|step| matches!(step, 1 | -1))?;
        (steps.iter().filter(|&&step| step != 0).count() == 1).then_some(dim)
    };
    let loops: Option<Vec<_>> = map.results().iter().map(own_loop).collect();
    loops.is_some_and(|loops| AffineMap::projection(map.dims(), loops).is_permutation())
}

fn looks_up(module: &Module, op: OpId) -> bool {
    module.children(op).any(|inner| matches!(module.op(inner), Op::TensorExtract(_)))
}

/// The positions of the operands whose elements the op reads.
fn needed(module: &Module, op: OpId) -> impl Iterator<Item = usize> + '_ {
    (0..module.operands(op).len())
        .filter(move |&at| reads(module, op, at) && module.ty(module.operands(op)[at]).is_tensor())
}

/// Whether a structured op could write the op's input in whichever order.
fn is_computed(module: &Module, fields: &Structured) -> bool {
    fields.inputs.iter().all(|&input| module.defined_by::<Structured>(input).is_some())
}

/// Whether two reduction loops that are neighbours in `old` are not in `new`.
fn separates_reductions(fields: &Structured, old: &AffineMap, new: &AffineMap) -> bool {
    let is_summed = |expr: &AffineExpr| expr.as_dim().is_some_and(|dim| fields.is_reduction(dim));
    (old.results().windows(2))
        .any(|pair| pair.iter().all(is_summed) && !new.results().windows(2).any(|now| now == pair))
}

/// Whether the op only extends an input of a contraction, which then reads less memory.
fn is_widening(module: &Module, producer: OpId, consumer: OpId, position: usize) -> bool {
    use veclift_ir::dialect::arith::ArithOp::{ExtF, ExtSI, ExtUI};
    let body = module.body(producer);
    let is_extension =
        |op| matches!(module.op(op), Op::Arith(a) if matches!(a.op, ExtF | ExtSI | ExtUI));
    reuses_inputs(module, consumer)
        && module.ops(body).count() == 2
        && module.first_op(body).is_some_and(is_extension)
        && needed(module, producer).count() == 1
        && only_user(module, module.result(producer)) == Some(consumer)
        && !is_wide_activation(module, consumer, position)
}

fn is_wide_activation(module: &Module, op: OpId, position: usize) -> bool {
    module.ty(module.operands(op)[position]).scalar() == Some(Scalar::F32)
        && is_best_stored_wide(module, op, position)
}

/// Whether the op makes wider numbers of narrow ones, for the input of a product at `position`.
/// With a few rows, to store them would cost more than the whole product. Constants stay narrow
/// for any number of rows, and of users, since the compiler packs them.
fn is_dequantizing(module: &Module, producer: OpId, consumer: OpId, position: usize) -> bool {
    const MOST_USES: i64 = 24;
    let (fields, result) = (structured(module, consumer), module.result(producer));
    let map = &fields.maps[position];
    if !reuses_inputs(module, consumer) || !map.results().iter().all(|it| it.as_dim().is_some()) {
        return false;
    }
    if is_narrow_weights(module, producer) && is_packable(module, consumer, position) {
        return true;
    }
    let bits = |value: Value| module.ty(value).scalar().map(Scalar::bits);
    // A condition chooses among numbers, and holds none.
    let is_narrower =
        |at: usize| (Some(2)..bits(result)).contains(&bits(module.operands(producer)[at]));
    let extents = fields.static_extents(module);
    let repeats = (0..extents.len()).filter(|&dim| map.position_of(dim).is_none());
    let uses = repeats.map(|dim| extents[dim]).fold(1, static_product);
    (1..=MOST_USES).contains(&uses)
        && needed(module, producer).any(is_narrower)
        && !module.children(producer).any(|op| is_costly(module, op))
        && only_user(module, result) == Some(consumer)
        && !is_wide_activation(module, consumer, position)
}

/// Whether the op sums floats, and has a loop that only the input at `position` and other constants
/// move with: the columns of their panels.
fn is_packable(module: &Module, consumer: OpId, position: usize) -> bool {
    let fields = structured(module, consumer);
    let others = || (0..fields.inputs.len()).filter(|&at| at != position);
    let is_constant = |at: usize| module.constant_dense(fields.inputs[at]).is_some();
    let is_own = |dim: usize| {
        !fields.is_reduction(dim)
            && fields.maps[position].uses_dim(dim)
            && others().all(|at| is_constant(at) || !fields.maps[at].uses_dim(dim))
    };
    (0..fields.loop_count()).any(is_own) && !fields.float_sums(module, consumer).is_empty()
}

/// Whether every user can take in a producer that costs less than storing its result.
fn is_worth_repeating(module: &Module, producer: OpId) -> bool {
    let (fields, uses) = (structured(module, producer), module.uses(module.result(producer)));
    let mut streamed = needed(module, producer).filter(|&at| fields.maps[at].is_permutation());
    let is_epilogue = |at| {
        let source = module.defining_op(module.operands(producer)[at]);
        source.is_some_and(|source| reuses_inputs(module, source))
    };
    let can_take = |&Use { op, position }: &Use| {
        let position = position as usize;
        module.block_of(op) == module.block_of(producer)
            && is_on_tensors(module, op)
            && position < structured(module, op).inputs.len()
            && structured(module, op).maps[position].is_permutation()
    };
    let is_cheap = uses.len() <= MAX_REPEATS
        && body_cost(module, producer) <= 2
        && !streamed.next().is_some_and(is_epilogue)
        && streamed.next().is_none();
    (is_cheap || uses.len() <= MAX_EXPANSIONS && is_expansion(module, producer))
        && uses.iter().all(can_take)
}

/// Computes the consumer's input at `position` in its own body, and the producer's other results
/// that it reads at the same place.
fn absorb(rw: &mut Rewriter, consumer: OpId, position: usize, producer: OpId, loops: &AffineMap) {
    let (theirs, body) = (structured(rw, producer).clone(), rw.body(consumer));
    let (ours, results) = (structured(rw, consumer), rw.results(producer));
    let in_step = (0..ours.inputs.len()).filter(|&at| ours.maps[at] == ours.maps[position]);
    let with_result = |at: usize| {
        let result = results.iter().position(|&result| result == ours.inputs[at])?;
        Some((element(rw, consumer, at), result))
    };
    let replaced: SmallVec<[_; 2]> = in_step.filter_map(with_result).collect();
    let mut map = ValueMap::default();
    for (at, (operand, indices)) in
        theirs.operands().enumerate().collect::<Vec<_>>().into_iter().rev()
    {
        if reads(rw, producer, at) {
            let ours = insert_input(rw, consumer, position, operand, indices.after(loops));
            map.insert(element(rw, producer, at), ours);
        }
    }
    let has_indices = rw.any_nested(producer, &mut |op| rw.is::<Index>(op));
    let own_indices = has_indices.then(|| index_ops(rw, consumer));
    let source = rw.body(producer);
    let computed = rw.at_start(body).clone_body(source, &mut map);
    // First, since a result may be one of the indices that are replaced.
    for &(element, result) in &replaced {
        rw.replace_value(element, computed[result]);
    }
    if let Some(own_indices) = own_indices {
        let mut copied = index_ops(rw, consumer);
        copied.retain(|op| !own_indices.contains(op));
        substitute_indices(rw, &copied, loops);
    }
    for (element, _) in replaced {
        let Def::Argument(_, position) = rw.def(element) else { unreachable!("an element") };
        remove_operand(rw, consumer, position);
    }
    if !rw.results(producer).iter().any(|&result| rw.is_used(result)) {
        rw.erase(producer);
    }
}
