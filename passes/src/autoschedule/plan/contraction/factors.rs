//! Recognises a contraction from its structure: `sum += left * right`, whatever the op is called.

use veclift_ir::dialect::CombiningKind;
use veclift_ir::dialect::arith::{Arith, ArithOp, Constant, Flags};
use veclift_ir::{Feature, Module, Scalar};

use crate::autoschedule::plan::Context;
use crate::nest::{Nest, Operand, Stage};

/// The two factors of a contraction, each with the elementwise ops that make it.
pub fn factors(module: &Module, nest: &Nest) -> Option<[Stage; 2]> {
    let stage = &nest.main;
    let [sum] = &stage.outputs[..] else { return None };
    let is_native =
        matches!(module.scalar(sum.value), Scalar::F32 | Scalar::F64 | Scalar::Int(32 | 64, _));
    let is_plain =
        |&op: &_| module.is::<Constant>(op) || module.is::<Arith>(op) && module.is_speculatable(op);
    if !is_native
        || !stage.ops.iter().all(is_plain)
        || stage.combining_kind(module, 0) != Some(CombiningKind::Add)
        || !nest.loops().all(|dim| nest.is_linear_in(dim))
    {
        return None;
    }
    let (running, step) = (sum.element?, module.defined_by::<Arith>(stage.yields[0])?);
    let product = match (step.op, &step.args[..]) {
        (ArithOp::AddF | ArithOp::AddI, &[own, term] | &[term, own]) if own == running => module
            .defined_by::<Arith>(term)
            .filter(|term| matches!(term.op, ArithOp::MulF | ArithOp::MulI))?,
        (ArithOp::Fma, &[_, _, own]) if own == running => step,
        _ => return None,
    };
    let factors = [0, 1].map(|side| stage.computing(module, product.args[side]));
    let has_own_loop = |side: usize| own_loops(nest, &factors, side).next().is_some();
    (nest.has_reduction() && has_own_loop(0) && has_own_loop(1)).then_some(factors)
}

/// Whether a contraction multiplies and adds with one rounding: because it says so, or because it
/// may and the target can.
pub fn fuses(module: &Module, nest: &Nest, context: Context) -> bool {
    let step = module.defined_by::<Arith>(nest.main.yields[0]).expect("a contraction's sum");
    let may_fuse = |arith: &Arith| arith.flags.contains(Flags::CONTRACT);
    let mut products = step.args.iter().filter_map(|&arg| module.defined_by::<Arith>(arg));
    let is_allowed = !context.options.strict_fp && may_fuse(step) && products.any(may_fuse);
    step.op == ArithOp::Fma || is_allowed && context.target.has(Feature::Fma)
}

/// The parallel loops that only one factor moves along: the rows or the columns.
pub fn own_loops<'a>(
    nest: &'a Nest,
    factors: &'a [Stage; 2],
    side: usize,
) -> impl Iterator<Item = usize> + 'a {
    nest.parallel_loops()
        .filter(move |&dim| factors[side].uses(dim) && !factors[1 - side].uses(dim))
}

/// The operand, if the factor is just its element.
pub fn plain_operand(factor: &Stage) -> Option<&Operand> {
    match &factor.inputs[..] {
        [operand] if factor.ops.is_empty() => Some(operand),
        _ => None,
    }
}
