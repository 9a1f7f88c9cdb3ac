//! Leaves a structured op only the operands and results that it needs.

use rustc_hash::{FxHashMap, FxHashSet};
use veclift_ir::dialect::arith::{Arith, ArithOp};
use veclift_ir::dialect::linalg::{Structured, Yield};
use veclift_ir::dialect::tensor;
use veclift_ir::*;

use super::classify::*;
use super::edit::{change, element, keeps_extents, remove_operand};
use super::{erase_dead_ops, remark};
use crate::build::{cast_to, empty_like};
use crate::query::*;

/// The greatest exponent that becomes multiplications, whose error stays within that of `powf`.
const MAX_EXPANDED_POWER: i64 = 4;

pub fn simplify(rw: &mut Rewriter, op: OpId) -> bool {
    let mut changed = drop_unused_results(rw, op) | detach_outputs(rw, op);
    changed |= simplify_inputs(rw.before(op), op);
    for inner in rw.nested_of::<Arith>(op) {
        changed |=
            expand_power(rw.before(inner), inner).is_some() || narrow_test(rw, inner).is_some();
    }
    changed | forward_copy(rw.before(op), op)
}

/// Drops each output that nothing observes, such as the argmax that comes with a maximum.
fn drop_unused_results(rw: &mut Rewriter, op: OpId) -> bool {
    let (body, before) = (rw.body(op), rw.results(op).len());
    for output in (0..before).rev() {
        let fields = structured(rw, op);
        let position = fields.inputs.len() + output;
        if rw.results(op).len() > 1
            && !rw.is_used(rw.results(op)[output])
            && keeps_extents(fields, position, &[])
            && feeds_only(rw, element(rw, op, position), body, output)
        {
            rw.update(rw.terminator(body), |fields: &mut Yield| _ = fields.values.remove(output));
            erase_dead_ops(rw, body);
            remove_operand(rw, op, position);
            remark(rw, op, true, || format!("dropped result {output}, which is not used"));
        }
    }
    rw.results(op).len() != before
}

/// Whether nothing but the yield for `output` depends on `value`.
fn feeds_only(module: &Module, value: Value, body: Block, output: usize) -> bool {
    let mut tainted = FxHashSet::from_iter([value]);
    module.ops(body).all(|op| {
        let operands = module.operands(op).iter().enumerate();
        let mut inflow =
            operands.filter(|(_, operand)| tainted.contains(operand)).map(|(at, _)| at);
        if op == module.terminator(body) {
            return inflow.all(|at| at == output);
        }
        let is_tainted = inflow.next().is_some();
        tainted.extend(module.results(op).iter().filter(|_| is_tainted));
        module.regions(op).is_empty() && (!is_tainted || module.is_pure(op))
    })
}

/// An output that only lends its shape should not count as a use of what was computed in it.
fn detach_outputs(rw: &mut Rewriter, op: OpId) -> bool {
    let mut changed = false;
    for position in structured(rw, op).inputs.len()..rw.operands(op).len() {
        let output = rw.operands(op)[position];
        if rw.defined_by::<tensor::Empty>(output).is_none()
            && overwrites(rw, op, position)
            && is_detached(rw, op)
        {
            let empty = empty_like(rw, output);
            rw.set_operand(op, position, empty);
            changed = true;
        }
    }
    changed
}

/// For each input, the position of an earlier one that gives the same elements.
fn twins(fields: &Structured) -> Vec<Option<usize>> {
    let mut firsts = FxHashMap::default();
    let twin = |(position, input)| {
        Some(*firsts.entry(input).or_insert(position)).filter(|&first| first != position)
    };
    fields.operands().take(fields.inputs.len()).enumerate().map(twin).collect()
}

/// Puts uniform inputs into the body as scalars, merges those that repeat, and drops those that are
/// not read.
fn simplify_inputs(rw: &mut Rewriter, op: OpId) -> bool {
    if reuses_inputs(rw, op) {
        return false;
    }
    let fields = structured(rw, op).clone();
    // For each loop, how many operands still give its extent.
    let mut sources: Vec<_> =
        (0..fields.loop_count()).map(|dim| fields.extent_sources(dim).count()).collect();
    let mut is_kept = vec![true; fields.maps.len()];
    for (position, twin) in twins(&fields).into_iter().enumerate().rev() {
        let input = fields.inputs[position];
        let gives = |dim: &usize| fields.maps[position].position_of(*dim).is_some();
        let is_needed = (0..sources.len()).filter(gives).any(|dim| sources[dim] == 1);
        if is_needed || !rw.ty(input).is_tensor() {
            continue;
        }
        let replacement = match rw.constant_splat(input) {
            Some(number) if rw.ty(input).element().is_scalar() => Some(rw.number(number)),
            _ => filled_with(rw, input).or(twin.map(|twin| element(rw, op, twin))),
        };
        if let Some(replacement) = replacement {
            rw.replace_value(element(rw, op, position), replacement);
        }
        if !reads(rw, op, position) {
            is_kept[position] = false;
            for dim in (0..fields.loop_count()).filter(gives) {
                sources[dim] -= 1;
            }
        }
    }
    if !is_kept.contains(&false) {
        return false;
    }
    rw.retain_arguments(rw.body(op), |position| is_kept[position]);
    let kept = || (0..is_kept.len()).filter(|&position| is_kept[position]);
    change(rw, op, |new| {
        new.inputs = kept().filter_map(|position| fields.inputs.get(position).copied()).collect();
        new.maps = kept().map(|position| fields.maps[position].clone()).collect();
    });
    true
}

fn expand_power(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let power = rw.get::<Arith>(op)?;
    let is_power = matches!(power.op, ArithOp::FPowI | ArithOp::PowF);
    let exponent = rw.constant(*power.args.get(1).filter(|_| is_power)?)?.to_f64();
    let count = (1..=MAX_EXPANDED_POWER).find(|&count| count as f64 == exponent)?;
    let (base, flags) = (power.args[0], power.flags);
    let mut multiply = |a, b| rw.arith_with(ArithOp::MulF, &[a, b], flags);
    let product = (1..count).fold(base, |product, _| multiply(product, base));
    rw.replace(op, &[product]);
    Some(())
}

/// Compares a float in its own type, and not in a wider one, with a constant that this type holds.
fn narrow_test(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let test = rw.get::<Arith>(op).filter(|test| matches!(test.op, ArithOp::CmpF(_)))?.clone();
    let narrow = rw.defined_by::<Arith>(test.args[0]).filter(|it| it.op == ArithOp::ExtF)?.args[0];
    let bound = rw.constant(test.args[1])?.to_f64();
    let number = Number::float(Scalar::F32, bound);
    if *rw.ty(narrow) != Scalar::F32.into() || number.to_f64() != bound {
        return None;
    }
    let bound = rw.number(number);
    let narrowed = rw.arith_with(test.op, &[narrow, bound], test.flags);
    rw.replace(op, &[narrowed]);
    Some(())
}

/// A copy into a tensor that may lie anywhere is its source.
fn forward_copy(rw: &mut Rewriter, op: OpId) -> bool {
    let Some(position) = rearranged_input(rw, op) else { return false };
    let Structured { inputs, maps, .. } = structured(rw, op);
    if maps.last() != Some(&maps[position]) || !is_detached(rw, op) {
        return false;
    }
    let (source, ty) = (inputs[position], rw.ty(rw.result(op)).clone());
    let source = cast_to(rw, source, &ty);
    rw.replace(op, &[source]);
    true
}
