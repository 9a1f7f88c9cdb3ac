//! Writes into the IR what a sum of floats may do beyond what its ops say: fuse with its own
//! product, and run in `f32` if it is of half floats.
//!
//! ```text
//! %c = linalg.matmul ins(%a, %b : bf16) outs(%z : bf16)
//!   =>
//! %w = generic { extf } ins(%z)
//! %s = linalg.matmul ins(%a, %b : bf16) outs(%w : f32)      mulf and addf are fastmath<contract>
//! %c = generic { truncf } ins(%s) outs(%z)
//! ```
//!
//! This comes before fusion, which would make another op's product look like the sum's own. That
//! product is rounded wherever else it is used, so it must be rounded here too.

use veclift_ir::dialect::arith::{Arith, ArithOp, Flags};
use veclift_ir::dialect::linalg::{Accumulation, Structured};
use veclift_ir::*;

use super::Nest;
use super::overlap::{self, MayAlias};
use super::{build_loops, has_flat_body};
use crate::analysis::{Aliases, build_disjointness_test};
use crate::build::{map_into, sizes_of};
use crate::query::{has_side_effect, structured};

/// Treats the sums of every structured op in `scope`.
pub fn loosen_all(rw: &mut Rewriter, scope: OpId) {
    for op in rw.nested_of::<Structured>(scope).into_iter().rev() {
        loosen(rw, op);
    }
}

/// Treats the sums of one structured op, which keeps its identity. Returns the conversions that
/// now surround it.
pub fn loosen(rw: &mut Rewriter, op: OpId) -> Vec<Conversion> {
    for (_, sum) in structured(rw, op).float_sums(rw, op) {
        for step in sum.steps {
            let Some(product) = step.product else { continue };
            for fusing in [product, step.op] {
                rw.update(fusing, |arith: &mut Arith| arith.flags = arith.flags | Flags::CONTRACT);
            }
        }
    }
    widen_half_sums(rw, op)
}

/// A structured op that converts a whole output to its wider type, or back.
pub struct Conversion {
    pub op: OpId,
    pub output: usize,
}

/// Lets the sums of `op` that are of half floats run in `f32`, and round once. Where its buffers
/// rule that out, it will run as plain loops, which see to it themselves.
pub fn widen_half_sums(rw: &mut Rewriter, op: OpId) -> Vec<Conversion> {
    let wide = Scalar::F32;
    let fields = structured(rw, op);
    let mut sums = fields.float_sums(rw, op);
    sums.retain(|&(output, _)| {
        let output = rw.ty(fields.outputs[output]);
        output.is_ranked()
            && output.scalar().is_some_and(|scalar| matches!(scalar, Scalar::F16 | Scalar::BF16))
    });
    let mut conversions = Vec::new();
    if sums.is_empty() {
        return conversions;
    }
    let Some(may_alias) = buffers_to_test(rw, op) else { return conversions };
    require_disjoint(rw, op, &may_alias);
    for (output, sum) in sums {
        let ops = widen_output(rw, op, output, wide);
        conversions.extend(ops.map(|op| Conversion { op, output }));
        widen_steps(rw, &sum, wide);
    }
    conversions
}

/// The buffers that must not overlap for a sum to be kept elsewhere until it is complete, or none
/// if the op may look at its partial sums.
fn buffers_to_test(module: &Module, op: OpId) -> Option<MayAlias> {
    let fields = structured(module, op);
    if fields.outputs.iter().all(|&output| module.ty(output).is_tensor()) {
        return Some(MayAlias::new());
    }
    let touches_memory = |inner| {
        let is_nested = module.parent(inner) != Some(op);
        has_side_effect(module, inner) || is_nested && module.is::<dialect::memref::Load>(inner)
    };
    if module.children(op).any(|child| module.any_nested(child, &mut { touches_memory })) {
        return None;
    }
    let may_alias =
        overlap::may_alias(module, &mut Aliases::default(), &Nest::typed(module, op, false))
            .ok()?;
    let is_strided = |buffer| module.ty(buffer).strided().is_some();
    let can_test =
        has_flat_body(module, op) && may_alias.iter().all(|&(a, b)| is_strided(a) && is_strided(b));
    (may_alias.is_empty() || can_test).then_some(may_alias)
}

/// Moves `op` into a branch, and leaves its plain loops for buffers that overlap.
fn require_disjoint(rw: &mut Rewriter, op: OpId, may_alias: &MayAlias) {
    rw.before(op);
    let tests: Values = may_alias.iter().map(|&(a, b)| build_disjointness_test(rw, a, b)).collect();
    let Some(disjoint) = rw.all(tests) else { return };
    let branch = rw.if_else(disjoint, |rw, disjoint| {
        if !disjoint {
            build_loops(rw, op, true);
        }
        Values::new()
    });
    rw.move_to(op, Cursor::Before(rw.terminator(rw.body(branch))));
}

/// Gives `op` a wide copy of one output. Returns the ops that convert to it and from it.
fn widen_output(rw: &mut Rewriter, op: OpId, output: usize, wide: Scalar) -> [OpId; 2] {
    let fields = structured(rw, op);
    let (dest, position) = (fields.outputs[output], fields.inputs.len() + output);
    let narrow = rw.scalar(dest);
    // A named op converts its inputs to the output's type, which changes nothing only for these.
    let keeps_name = fields.inputs.iter().all(|&input| rw.ty(input).scalar() == Some(narrow));
    let earlier_results =
        fields.outputs[..output].iter().filter(|&&other| rw.ty(other).is_tensor());
    let result = rw.ty(dest).is_tensor().then(|| rw.results(op)[earlier_results.count()]);

    let sizes = sizes_of(rw.before(op), dest);
    let fresh = match result {
        Some(_) => rw.empty(&sizes, wide.into()),
        None => rw.alloc(&sizes, wide.into()),
    };
    let (start, extension) = convert(rw, dest, fresh, ArithOp::ExtF);
    rw.set_operand(op, position, start);
    rw.set_type(rw.arguments(rw.body(op))[position], wide.into());
    if !keeps_name {
        rw.update(op, |fields: &mut Structured| fields.named = None);
    }

    let Some(result) = result else {
        let (_, rounding) = convert(rw.after(op), start, dest, ArithOp::TruncF);
        return [extension, rounding];
    };
    rw.set_type(result, rw.ty(start).clone());
    let uses = rw.uses(result).to_vec();
    let (rounded, rounding) = convert(rw.after(op), result, dest, ArithOp::TruncF);
    for used in uses {
        rw.set_operand(used.op, used.position as usize, rounded);
    }
    [extension, rounding]
}

fn convert(rw: &mut Rewriter, source: Value, dest: Value, cast: ArithOp) -> (Value, OpId) {
    let inputs = [(source, AffineMap::identity(rw.ty(dest).rank()))];
    let scalar = rw.scalar(dest);
    let converted = map_into(rw, &inputs, dest, |rw, elements| rw.cast(cast, elements[0], scalar));
    let Cursor::Before(next) = rw.cursor() else { unreachable!("a block ends in a terminator") };
    (converted, rw.previous(next).expect("the op that was just built"))
}

fn widen_steps(rw: &mut Rewriter, sum: &Accumulation, wide: Scalar) {
    for op in sum.ops() {
        for position in 0..rw.operands(op).len() {
            let operand = rw.operands(op)[position];
            if rw.scalar(operand).is_float() {
                let extended = rw.before(op).cast(ArithOp::ExtF, operand, wide);
                rw.set_operand(op, position, extended);
            }
        }
        rw.set_type(rw.result(op), wide.into());
    }
}
