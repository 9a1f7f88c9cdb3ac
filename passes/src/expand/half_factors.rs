//! Keeps in `f32` the half floats that a product would otherwise widen again and again: the
//! activations of a network, as opposed to its weights.
//!
//! ```text
//! %x = generic -> f16                      %w = generic { extf } ins(%x)
//! %p = tensor.pad %x                 =>    %p = tensor.pad %w
//! %y = conv ins(%p, %weights)              %y = conv ins(%p, %weights)
//! %z = generic ins(%y, %x)                 %z = generic ins(%y, generic { truncf } ins(%w))
//! ```
//!
//! Fusion then leaves only `%w` in memory. It has been rounded as `%x` was, so no result changes.

use rustc_hash::FxHashMap;
use veclift_ir::dialect::arith::Arith;
use veclift_ir::dialect::arith::ArithOp::{self, ExtF, TruncF};
use veclift_ir::dialect::linalg::Structured;
use veclift_ir::dialect::tensor;
use veclift_ir::*;

use crate::build::{empty_of, map_into, sizes_of};
use crate::query::structured;

/// With fewer uses of each element, such as output channels, the wider copy does not pay. Tuned.
const LEAST_USES: i64 = 32;

/// How many ops away from its constant a factor still counts as weights.
const REACH: usize = 12;

/// `loosen` lets a sum of half floats run in `f32`, where that is allowed.
pub fn widen_half_factors(rw: &mut Rewriter, scope: OpId, loosen: impl Fn(&mut Rewriter, OpId)) {
    let mut copies = FxHashMap::default();
    for op in rw.nested_of::<Structured>(scope) {
        for position in 0..structured(rw, op).inputs.len() {
            let input = rw.operands(op)[position];
            let is_half = matches!(rw.ty(input).scalar(), Some(Scalar::F16 | Scalar::BF16));
            if !is_half || !is_best_stored_wide(rw, op, position) {
                continue;
            }
            loosen(rw, op);
            let element = rw.arguments(rw.body(op))[position];
            let users: Vec<_> = rw.users(element).collect();
            if users.is_empty() || !users.iter().all(|&user| extends_to_f32(rw, user)) {
                continue;
            }
            let wide = padded_copy(rw.before(op), &mut copies, input);
            rw.set_operand(op, position, wide);
            rw.set_type(element, Scalar::F32.into());
            users.into_iter().for_each(|extension| rw.replace(extension, &[element]));
            rw.update(op, |fields: &mut Structured| fields.named = None);
            let message = "a factor of half floats is widened once, ahead of its product";
            rw.remark(|| Remark::applied("fuse", rw.span(op), message));
        }
    }
}

/// Whether the input at `position` is an activation that a product meets many times: in windows,
/// or once for each block of constant weights.
pub fn is_best_stored_wide(module: &Module, op: OpId, position: usize) -> bool {
    let fields = structured(module, op);
    let (input, map) = (fields.inputs[position], &fields.maps[position]);
    if fields.is_all_parallel() || module.ty(input).as_tensor().is_none() {
        return false;
    }
    let extents = fields.static_extents(module);
    let repeats = (0..extents.len()).filter(|&dim| !map.uses_dim(dim) && !fields.is_reduction(dim));
    let has_windows = map.results().iter().any(|index| matches!(index, AffineExpr::Binary(..)));
    repeats.map(|dim| extents[dim]).fold(1, static_product) >= LEAST_USES
        && !is_weights(module, input)
        && (has_windows || fields.inputs.iter().any(|&other| is_weights(module, other)))
}

/// Whether a tensor is a constant, or is rearranged or computed from one that gives it its bulk.
fn is_weights(module: &Module, tensor: Value) -> bool {
    let is_constant = |value: Value| module.constant_dense(value).is_some();
    let bulk = |&value: &Value| {
        let op = module.defining_op(value)?;
        let inputs = match module.get::<Structured>(op) {
            Some(fields) => fields.is_all_parallel().then_some(&fields.inputs[..])?,
            None => module.operands(op),
        };
        let tensors = inputs.iter().copied().filter(|&input| module.ty(input).is_tensor());
        let size = |input: Value| module.ty(input).element_count().unwrap_or(i64::MAX);
        tensors.max_by_key(|&input| (size(input), !is_constant(input)))
    };
    std::iter::successors(Some(tensor), bulk).take(REACH).any(is_constant)
}

fn extends_to_f32(module: &Module, op: OpId) -> bool {
    module.get::<Arith>(op).is_some_and(|arith| arith.op == ExtF)
        && module.ty(module.result(op)).as_scalar() == Some(Scalar::F32)
}

/// A wide copy of `narrow`. Padding comes last, so that the copy is written into its interior.
fn padded_copy(rw: &mut Rewriter, copies: &mut FxHashMap<Value, Value>, narrow: Value) -> Value {
    let Some(pad) = rw.defining_op(narrow).filter(|&op| rw.is::<tensor::Pad>(op)) else {
        return copy(rw, copies, narrow);
    };
    let source = copy(rw, copies, rw.operands(pad)[0]);
    let pad = rw.after(pad).clone_op(pad, &mut ValueMap::default());
    rw.set_operand(pad, 0, source);
    rw.set_type(rw.result(pad), rw.ty(narrow).with_scalar(Scalar::F32));
    let end = rw.terminator(rw.body(pad));
    let padding = rw.operands(end)[0];
    // A padding that is the same everywhere must stay recognisable as such.
    let padding = match rw.constant(padding) {
        Some(number) => rw.before(pad).number(Number::float(Scalar::F32, number.to_f64())),
        None if rw.is_defined_inside(padding, pad) => {
            rw.before(end).cast(ExtF, padding, Scalar::F32)
        }
        None => rw.before(pad).cast(ExtF, padding, Scalar::F32),
    };
    rw.set_operand(end, 0, padding);
    rw.result(pad)
}

/// The same without padding. If an elementwise op computes `narrow`, the copy serves all its users.
fn copy(rw: &mut Rewriter, copies: &mut FxHashMap<Value, Value>, narrow: Value) -> Value {
    if let Some(&wide) = copies.get(&narrow) {
        return wide;
    }
    match rw.def(narrow) {
        Def::Result(op, _) => rw.after(op),
        Def::Argument(block, _) => rw.at_start(block),
    };
    let uses = rw.uses(narrow).to_vec();
    let wide = converted(rw, narrow, ExtF, Scalar::F32);
    copies.insert(narrow, wide);
    if rw.defined_by::<Structured>(narrow).is_some_and(Structured::is_all_parallel) {
        let again = converted(rw, wide, TruncF, rw.scalar(narrow));
        copies.insert(again, wide);
        uses.into_iter().for_each(|used| rw.set_operand(used.op, used.position as usize, again));
    }
    wide
}

fn converted(rw: &mut Rewriter, source: Value, cast: ArithOp, to: Scalar) -> Value {
    let (sizes, ty) = (sizes_of(rw, source), rw.ty(source).with_scalar(to));
    let empty = empty_of(rw, &ty, &sizes);
    let inputs = [(source, AffineMap::identity(ty.rank()))];
    map_into(rw, &inputs, empty, |rw, elements| rw.cast(cast, elements[0], to))
}
