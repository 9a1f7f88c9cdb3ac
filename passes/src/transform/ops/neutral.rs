//! Whether a structured op gives the same result when a loop runs on into padding.

use rustc_hash::FxHashMap;
use veclift_ir::dialect::CombiningKind;
use veclift_ir::dialect::arith::{Arith, Flags};
use veclift_ir::dialect::linalg::Structured;
use veclift_ir::*;

use super::Reason;
use crate::analysis::revisits;

/// Checks that loop `dim` may take more steps, at which each operand that it indexes holds its
/// entry of `padding`. What those steps write beyond an output is thrown away.
pub fn check_padding(
    module: &Module,
    op: OpId,
    fields: &Structured,
    dim: usize,
    padding: &[Number],
) -> Result<(), Reason> {
    if fields.maps.iter().any(|map| map.is_compound_in(dim)) {
        return Err("a padded loop is part of a compound index");
    }
    let is_harmless = |op| {
        module.is_speculatable(op)
            || matches!(module.op(op), Op::LinalgIndex(_) | Op::LinalgYield(_))
    };
    if !module.children(op).all(is_harmless) {
        return Err("its body might fail on the padding");
    }
    if !revisits(fields, dim) {
        return Ok(());
    }
    let body = module.body(op);
    let (inputs, outputs) = module.arguments(body).split_at(fields.inputs.len());
    let padded =
        inputs.iter().zip(&fields.maps).zip(padding).filter(|((_, map), _)| map.uses_dim(dim));
    let known =
        evaluate(module, body, padded.map(|((&input, _), &value)| (input, value)).collect());
    let mut outputs = outputs.iter().zip(module.yielded(body)).zip(fields.output_maps());
    if outputs
        .all(|((&old, &new), map)| map.uses_dim(dim) || is_unchanged(module, &known, old, new))
    {
        return Ok(());
    }
    Err("the padding would change the result of a reduction")
}

/// Adds all the values of `body` that follow from the known ones.
fn evaluate(
    module: &Module,
    body: Block,
    mut known: FxHashMap<Value, Number>,
) -> FxHashMap<Value, Number> {
    for op in module.ops(body) {
        let Op::Arith(arith) = module.op(op) else { continue };
        let number = |&arg: &Value| known.get(&arg).copied().or_else(|| module.constant(arg));
        let args: Option<Vec<Number>> = arith.args.iter().map(number).collect();
        let is_nan = |number: &Number| number.ty().is_float() && number.to_f64().is_nan();
        let args =
            args.filter(|args| !arith.flags.contains(Flags::NNAN) || !args.iter().any(is_nan));
        let result = module.result(op);
        let value =
            args.and_then(|args| eval::apply(arith.op, &args, module.ty(result).as_scalar()?));
        known.extend(value.map(|value| (result, value)));
    }
    known
}

/// Whether `new` is `old` combined with a neutral number.
fn is_unchanged(module: &Module, known: &FxHashMap<Value, Number>, old: Value, new: Value) -> bool {
    let neutral = || {
        let arith = module.defined_by::<Arith>(new)?;
        let kind = CombiningKind::of(arith.op)?.under(arith.flags);
        let [term, running] = arith.args[..] else { return None };
        let term = if running == old { term } else { Some(running).filter(|_| term == old)? };
        let term = known.get(&term).copied().or_else(|| module.constant(term))?;
        // Padding with +0 is the custom, though it turns a sum of nothing but -0 into +0.
        Some(term == kind.neutral(term.ty()) || (kind == CombiningKind::Add && term.bits() == 0))
    };
    old == new || neutral() == Some(true)
}
