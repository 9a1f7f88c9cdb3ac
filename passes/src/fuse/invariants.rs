//! Takes costly work that does not depend on every loop out into a smaller op.
//!
//! ```text
//! %y = generic (i, j) -> %x[i, j] * rsqrt(%v[i])     =>   %r = generic (i) -> rsqrt(%v[i])
//!                                                         %y = generic (i, j) -> %x[i, j] * %r[i]
//! ```
//!
//! Where the flags allow, a division by such a value becomes a product with its reciprocal first.

use rustc_hash::{FxHashMap, FxHashSet};
use veclift_ir::dialect::arith::{Arith, ArithOp, Flags};
use veclift_ir::*;

use super::classify::*;
use super::edit::{element, keeps_extents, read_input, remove_operand, restriction};
use super::{erase_dead_ops, remark};
use crate::build::{map_into, sizes_of};
use crate::query::*;

/// The most values that leave one op. Each takes along all that it is computed from.
const MAX_PARTS: usize = 8;

/// What a value of the body depends on, if it comes from inputs by arithmetic that cannot fail.
#[derive(Clone, Copy, Default)]
struct Dependence {
    loops: Loops,
    is_costly: bool,
}

pub fn extract(rw: &mut Rewriter, op: OpId) -> bool {
    let count = structured(rw, op).loop_count();
    if count == 0
        || count >= Loops::BITS as usize
        || !rw.children(op).any(|inner| is_costly(rw, inner))
        || reuses_inputs(rw, op)
    {
        return false;
    }
    let (all, body) = ((1 << count) - 1, rw.body(op));
    let known = dependences(rw, op, all);
    let each_pair = if writes_pairs(rw, op) { all >> 1 } else { all };
    let mut invariant = Vec::new();
    for value in rw.ops(body).flat_map(|inner| rw.results(inner)).copied() {
        let Some(own) = known
            .get(&value)
            .filter(|own| own.is_costly && own.loops != all && own.loops != each_pair)
        else {
            continue;
        };
        let is_last = |user| {
            let result = rw.results(user).first().and_then(|result| known.get(result));
            result.is_none_or(|result| result.loops != own.loops)
        };
        invariant
            .extend((own.loops != 0 && rw.users(value).any(is_last)).then_some((value, own.loops)));
    }
    // No table is larger than an operand, whose size the guards have checked.
    let maps = &structured(rw, op).maps;
    invariant.retain(|&(_, loops)| {
        let kept = || (0..count).filter(move |dim| loops >> dim & 1 == 1);
        maps.iter().any(|map| kept().all(|dim| map.position_of(dim).is_some()))
    });
    invariant.truncate(MAX_PARTS);
    for &(value, loops) in invariant.iter().rev() {
        compute_apart(rw.before(op), op, value, loops);
        remark(rw, op, true, || "computes its invariant part once, in an op of its own".into());
    }
    erase_dead_ops(rw, body);
    for position in (0..structured(rw, op).inputs.len()).rev().filter(|_| !invariant.is_empty()) {
        if !reads(rw, op, position) && keeps_extents(structured(rw, op), position, &[]) {
            remove_operand(rw, op, position);
        }
    }
    !invariant.is_empty()
}

fn dependences(rw: &mut Rewriter, op: OpId, all: Loops) -> FxHashMap<Value, Dependence> {
    let (fields, body) = (structured(rw, op), rw.body(op));
    let mut known = FxHashMap::default();
    for (position, map) in fields.maps[..fields.inputs.len()].iter().enumerate() {
        if let Some(dims) = map.projected_permutation() {
            let loops = dims.iter().fold(0, |loops, dim| loops | 1 << dim);
            known.insert(element(rw, op, position), Dependence { loops, is_costly: false });
        }
    }
    let mut next = rw.first_op(body);
    while let Some(inner) = next {
        let of = |module: &Module, value| match known.get(&value) {
            None if module.defining_block(value) != Some(body) => Some(Dependence::default()),
            found => found.copied(),
        };
        let is_invariant =
            |module: &Module, value| of(module, value).is_some_and(|d| d.loops != all);
        if let Some(reciprocal) = split_division(rw, inner, is_invariant) {
            next = Some(reciprocal);
            continue;
        }
        let start = Dependence { loops: 0, is_costly: is_costly(rw, inner) };
        let joined = rw.operands(inner).iter().try_fold(start, |sum, &operand| {
            let Dependence { loops, is_costly } = of(rw, operand)?;
            Some(Dependence { loops: sum.loops | loops, is_costly: sum.is_costly || is_costly })
        });
        if let (Some(joined), &[result]) = (joined, rw.results(inner))
            && matches!(rw.op(inner), Op::Arith(_) | Op::Constant(_))
            && rw.is_speculatable(inner)
        {
            known.insert(result, joined);
        }
        next = rw.next(inner);
    }
    known
}

/// Turns `a / b` into `a * (1 / b)` if only `b` is invariant. Returns the first new op.
fn split_division(
    rw: &mut Rewriter,
    op: OpId,
    is_invariant: impl Fn(&Module, Value) -> bool,
) -> Option<OpId> {
    let division =
        rw.get::<Arith>(op).filter(|a| a.op == ArithOp::DivF && a.flags.contains(Flags::ARCP))?;
    let (dividend, divisor, flags) = (division.args[0], division.args[1], division.flags);
    if is_invariant(rw, dividend) || !is_invariant(rw, divisor) {
        return None;
    }
    let (ty, one) = (rw.ty(divisor).clone(), Number::int(rw.scalar(divisor), 1));
    let one = rw.before(op).splat(&ty, one);
    let reciprocal = rw.arith_with(ArithOp::DivF, &[one, divisor], flags);
    let product = rw.arith_with(ArithOp::MulF, &[dividend, reciprocal], flags);
    rw.replace(op, &[product]);
    rw.defining_op(one)
}

/// Computes `value` in a new op over `loops`, at the cursor, and lets `op` read it from there.
fn compute_apart(rw: &mut Rewriter, op: OpId, value: Value, loops: Loops) {
    let (fields, body) = (structured(rw, op).clone(), rw.body(op));
    let kept: Vec<_> = (0..fields.loop_count()).filter(|dim| loops >> dim & 1 == 1).collect();
    let renaming = restriction(fields.loop_count(), &kept);

    let mut wanted = FxHashSet::from_iter([value]);
    let mut steps = Vec::new();
    for inner in rw.ops(body).rev() {
        if rw.results(inner).iter().any(|result| wanted.contains(result)) {
            wanted.extend(rw.operands(inner));
            steps.push(inner);
        }
    }
    let (elements, inputs): (Vec<_>, Vec<_>) = (rw.arguments(body).iter().zip(fields.operands()))
        .filter(|(element, _)| wanted.contains(element))
        .map(|(&element, (input, map))| (element, (input, map.after(&renaming))))
        .unzip();
    let extent = |dim| {
        let source = inputs.iter().find_map(|(input, map)| Some((*input, map.position_of(dim)?)));
        let (input, at) = source.expect("a loop that an input depends on");
        sizes_of(rw, input)[at]
    };
    let sizes: Vec<_> = (0..kept.len()).map(extent).collect();
    let empty = rw.empty(&sizes, rw.ty(value).clone());
    let table = map_into(rw, &inputs, empty, |rw, new_elements| {
        let mut map = ValueMap::default();
        map.insert_all(&elements, new_elements);
        steps.into_iter().rev().for_each(|step| _ = rw.clone_op(step, &mut map));
        map.get(value)
    });
    let read = read_input(rw, op, table, AffineMap::projection(fields.loop_count(), kept));
    rw.replace_value(value, read);
}
