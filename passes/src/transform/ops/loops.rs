//! Peeling and unrolling of `scf.for`.

use veclift_ir::dialect::{affine, scf};
use veclift_ir::limits::MAX_UNROLLED_OPS;
use veclift_ir::*;

use super::Reason;
use super::bounds::{candidates, is_at_least};
use crate::analysis::Indices;
use crate::numbers::div_ceil;

/// Which iteration of a loop to peel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    First,
    /// The last, if it is partial.
    Last,
}

/// Splits a loop in two, and returns the second, unless no iteration is partial.
pub fn peel(rw: &mut Rewriter, op: OpId, end: End) -> Result<Option<OpId>, Reason> {
    let [lower, upper, step] = bounds(rw, op)?;
    rw.before(op);
    if end == End::First {
        // Only a loop that runs is known not to overflow in a step.
        let mut first_step = step;
        if rw.known(lower).zip(rw.known(step)).is_none() {
            let length = length(rw, lower, upper);
            first_step = rw.min(step, length);
        }
        let second = rw.add(lower, first_step);
        let split = rw.min(second, upper);
        let rest = split_off(rw, op);
        set_split(rw, op, rest, [split, second]);
        return Ok(Some(rest));
    }
    let length = length(rw, lower, upper);
    let partial = rw.rem(length, step);
    if partial == Mixed::Static(0) {
        return Ok(None);
    }
    let covered = rw.sub(length, partial);
    let split = rw.add(lower, covered);
    let rest = split_off(rw, op);
    resolve_minimums(rw, op, true);
    resolve_minimums(rw, rest, false);
    set_split(rw, op, rest, [split; 2]);
    Ok(Some(rest))
}

/// Makes each iteration do the work of `factor`. Another loop takes what is left over.
pub fn unroll(rw: &mut Rewriter, op: OpId, factor: i64) -> Result<(), Reason> {
    let [lower, upper, step] = bounds(rw, op)?;
    if factor < 1 {
        return Err("the factor is not positive");
    }
    let factor = static_trips(rw, op).map_or(factor, |trips| factor.min(trips.max(1)));
    if (rw.nested(op).len() + 2).saturating_mul(factor as usize) > MAX_UNROLLED_OPS {
        return Err("the unrolled loop would be past the limit on ops");
    }
    if rw.known(step).is_some_and(|step| step.checked_mul(2 * factor).is_none()) {
        return Err("the unrolled loop's step would overflow");
    }

    let trips = trip_count(rw.before(op), [lower, upper, step]);
    // From a negative start, whole steps may cover more than an index can measure. Those that fit
    // are unrolled, so a stride that overflows belongs to a loop that never runs.
    let mut fitting = trips;
    if trips.as_value().is_some() && rw.known(lower).is_none_or(|lower| lower < 0) {
        let most = rw.div(i64::MAX, step);
        fitting = rw.min(trips, most);
    }
    let left_over = rw.rem(fitting, factor);
    let stride = rw.mul(step, factor);
    let stride = rw.max(stride, 1);
    if left_over != Mixed::Static(0) {
        let unrolled_trips = rw.sub(fitting, left_over);
        let covered = rw.mul(unrolled_trips, step);
        let split = rw.add(lower, covered);
        let rest = split_off(rw, op);
        set_split(rw, op, rest, [split; 2]);
        promote_single_iteration(rw, rest)?;
    }
    let stride = rw.before(op).index(stride);
    rw.update(op, |fields: &mut scf::For| fields.step = stride);
    repeat_body(rw, op, step, factor);
    promote_single_iteration(rw, op)
}

/// Replaces a loop with its body, if that runs exactly once.
pub fn promote_single_iteration(rw: &mut Rewriter, op: OpId) -> Result<(), Reason> {
    let fields = rw.get::<scf::For>(op).ok_or("it is not an `scf.for`")?;
    let arguments = [&[fields.lower], &fields.inits[..]].concat();
    if static_trips(rw, op) == Some(1) {
        let results = rw.inline_block(rw.body(op), &arguments, Cursor::Before(op));
        rw.replace(op, &results);
    }
    Ok(())
}

pub(super) fn trip_count(rw: &mut Rewriter, [lower, upper, step]: [Mixed; 3]) -> Mixed {
    let length = length(rw, lower, upper);
    rw.div_ceil(length, step)
}

/// `upper - lower`, or 0 if that is negative.
fn length(rw: &mut Rewriter, lower: Mixed, upper: Mixed) -> Mixed {
    let end = rw.max(upper, lower);
    rw.sub(end, lower)
}

fn bounds(module: &Module, op: OpId) -> Result<[Mixed; 3], Reason> {
    let fields = module.get::<scf::For>(op).ok_or("it is not an `scf.for`")?;
    if fields.unsigned || *module.ty(fields.lower) != Type::INDEX {
        return Err("it does not count in signed `index`");
    }
    let bounds = [fields.lower, fields.upper, fields.step];
    let [lower, upper, step] = bounds.map(|bound| module.constant_int(bound));
    let is_huge = |bound: i64| bound.unsigned_abs() > 1 << 61;
    if step.is_some_and(|step| step < 1) || [lower, upper, step].into_iter().flatten().any(is_huge)
    {
        return Err("its step is not positive, or a bound is close to overflow");
    }
    Ok(bounds.map(Mixed::from))
}

fn static_trips(module: &Module, op: OpId) -> Option<i64> {
    let [lower, upper, step] = bounds(module, op).ok()?.map(|bound| module.known(bound));
    Some(div_ceil((upper? - lower?).max(0), step?))
}

/// Puts a copy of a loop after it, which goes on from its results.
fn split_off(rw: &mut Rewriter, op: OpId) -> OpId {
    let rest = rw.after(op).clone_op(op, &mut ValueMap::default());
    let results = Values::from_slice(rw.results(op));
    for (position, &result) in results.iter().enumerate() {
        rw.replace_value(result, rw.results(rest)[position]);
    }
    rw.update(rest, |fields: &mut scf::For| fields.inits = results);
    rest
}

fn set_split(rw: &mut Rewriter, first: OpId, second: OpId, [end, start]: [Mixed; 2]) {
    let (end, start) = (rw.before(first).index(end), rw.index(start));
    rw.update(first, |fields: &mut scf::For| fields.upper = end);
    rw.update(second, |fields: &mut scf::For| fields.lower = start);
}

/// Drops the results of each `affine.min` in a loop that cannot be the least, given that a whole
/// step is left in each iteration (if `is_full`), or that at most one is.
fn resolve_minimums(rw: &mut Rewriter, op: OpId, is_full: bool) {
    let (indices, fields) = (&mut Indices::default(), rw.get::<scf::For>(op).expect("a loop"));
    let variable = rw.arguments(rw.body(op))[0];
    let [upper, step, position] =
        [fields.upper, fields.step, variable].map(|value| indices.of(rw, value));
    let surplus = &(&upper - &position) - &step;
    for min in rw.nested_of::<affine::Min>(op) {
        let Some(forms) = candidates(rw, indices, rw.result(min).into()) else { continue };
        let mut kept: Vec<usize> = (0..forms.len()).collect();
        for candidate in 0..forms.len() {
            let beats = |&other: &usize| {
                let slack = forms[other].clone().plus(if is_full { 1 } else { -1 }, &surplus);
                other != candidate && is_at_least(&forms[candidate], &slack)
            };
            if kept.iter().any(beats) {
                kept.retain(|&other| other != candidate);
            }
        }
        if kept.len() < forms.len() {
            keep_results(rw, min, &kept);
        }
    }
}

fn keep_results(rw: &mut Rewriter, min: OpId, kept: &[usize]) {
    let affine::Min { map, operands } = rw.get::<affine::Min>(min).expect("a minimum").clone();
    let map =
        AffineMap::new(map.dims(), map.symbols(), kept.iter().map(|&at| map.results()[at].clone()));
    let value = match map.results() {
        [AffineExpr::Constant(size)] => rw.before(min).index(*size),
        [_] => rw.before(min).value(affine::Apply { map, operands }, Type::INDEX),
        _ => return rw.update(min, |fields: &mut affine::Min| fields.map = map),
    };
    rw.replace(min, &[value]);
}

/// Appends copies of a loop's body to it, each one `step` further.
fn repeat_body(rw: &mut Rewriter, op: OpId, step: Mixed, factor: i64) {
    let (body, mut values) = (rw.body(op), ValueMap::default());
    let (terminator, arguments) = (rw.terminator(body), Values::from_slice(rw.arguments(body)));
    let ops: Vec<OpId> = rw.ops(body).filter(|&inner| inner != terminator).collect();
    rw.before(terminator);
    for copy in 1..factor {
        let shift = rw.mul(step, copy);
        let position = rw.add(arguments[0], shift);
        let carried = values.get_all(rw.yielded(body));
        values.insert(arguments[0], rw.index(position));
        values.insert_all(&arguments[1..], &carried);
        ops.iter().for_each(|&inner| _ = rw.clone_op(inner, &mut values));
    }
    rw.map_operands(terminator, |_, yielded| values.get(yielded));
}
