//! Shows a contraction the narrow integers that an exporter has widened for it.
//!
//! ```text
//! %a = generic (i, k) -> extui %x[i, k] - %zero : i32
//! %b = generic (k, j) -> extsi %w[k, j] : i32
//! %s = generic (i, j) -> %start[i, j] + sum over k of extsi %a[i, k] * extsi %b[k, j] : i64
//!   =>
//! %t = generic (i, j) -> sum over k of (extui %x[i, k] - %zero) * extsi %w[k, j] : i32
//! %s = generic (i, j) -> %start[i, j] + extsi %t[i, j] : i64
//! ```
//!
//! The schedule multiplies such factors as bytes, and makes up for their zero points. So every
//! contraction takes in the widening, however many share it, and before constants are folded.

use rustc_hash::FxHashMap;
use veclift_ir::dialect::arith::Arith;
use veclift_ir::dialect::arith::ArithOp::{AddI, ExtSI, ExtUI, MulI, SubI, TruncI};
use veclift_ir::dialect::linalg::Structured;
use veclift_ir::dialect::tensor;
use veclift_ir::*;

use super::classify::*;
use super::edit::element;
use super::elementwise::absorb_producers;
use super::{is_on_tensors, remark};
use crate::build::{map_into, sizes_of, truncate};
use crate::query::*;

/// The most ops between a narrow tensor and its contraction.
const REACH: usize = 6;

/// The type in which instructions sum products of narrow integers.
const WORD: Scalar = Scalar::I32;

pub fn narrow(rw: &mut Rewriter, op: OpId) -> bool {
    if term(rw, op).is_none() {
        return false;
    }
    let is_widened = structured(rw, op).inputs.iter().any(|&input| is_widened(rw, input));
    if is_widened {
        absorb_producers(rw, op, false);
    }
    sum_in_words(rw.before(op), op).is_some() || is_widened
}

/// Whether `consumer` sums integers, and `producer` gives it narrow ones, widened and offset.
pub fn is_widened_factor(module: &Module, producer: OpId, consumer: OpId) -> bool {
    term(module, consumer).is_some() && is_widened(module, module.result(producer))
}

fn is_widened(module: &Module, tensor: Value) -> bool {
    let chain = std::iter::successors(Some(tensor), |&tensor| offset_of(module, tensor));
    let bits = |tensor| module.ty(tensor).scalar().map(Scalar::bits);
    chain.take(REACH).any(|source| bits(source) < bits(tensor))
}

/// What each step adds, if the op sums integers and reuses its inputs.
fn term(module: &Module, op: OpId) -> Option<Value> {
    let &[sum] = module.yielded(module.body(op)) else { return None };
    let add = module.defined_by::<Arith>(sum).filter(|add| add.op == AddI)?;
    let running = element(module, op, module.operands(op).len() - 1);
    let is_sum = module.ty(sum).is_scalar()
        && [running, sum].iter().all(|&value| module.uses(value).len() == 1)
        && add.args.contains(&running)
        && reuses_inputs(module, op);
    add.args.iter().copied().find(|&arg| is_sum && arg != running)
}

/// The tensor of integers that `value` only rearranges, extends or offsets by something smaller.
fn offset_of(module: &Module, value: Value) -> Option<Value> {
    let is_fit = |&op: &OpId| is_on_tensors(module, op) && is_elementwise(module, op);
    let op = module.defining_op(value).filter(is_fit)?;
    let fields = structured(module, op);
    if let Some(position) = rearranged_input(module, op) {
        return Some(fields.inputs[position]);
    }
    let is_offset = |inner| match module.op(inner) {
        Op::Arith(arith) => matches!(arith.op, ExtSI | ExtUI | AddI | SubI),
        other => matches!(other, Op::Constant(_) | Op::LinalgYield(_)),
    };
    let is_broadcast = |input| {
        let source = module.defining_op(input).filter(is_fit);
        source.is_some_and(|source| is_expansion(module, source))
    };
    let inputs = fields.operands().take(fields.inputs.len());
    let mut streams = inputs.filter(|&(input, map)| map.is_permutation() && !is_broadcast(input));
    let (source, _) = streams.next()?;
    (streams.next().is_none() && module.children(op).all(is_offset)).then_some(source)
}

/// Sums in 32 bits instead of 64, if the total fits or its upper half is never used.
fn sum_in_words(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let (fields, result) = (structured(rw, op).clone(), rw.result(op));
    let is_plain = |inner| rw.regions(inner).is_empty();
    if rw.scalar(result) != Scalar::I64 || !rw.children(op).all(is_plain) || !rw.is_pure(op) {
        return None;
    }
    let extents = fields.static_extents(rw);
    let depth =
        (0..extents.len()).filter(|&dim| fields.output_maps()[0].position_of(dim).is_none());
    let steps = depth.map(|dim| extents[dim]).fold(1, static_product);
    let most = magnitude(rw, op, term(rw, op)?).saturating_mul(steps as u64);
    let fits = steps >= 0 && most <= i32::MAX as u64;
    if !fits && !is_truncated(rw, result) {
        return None;
    }
    remark(rw, op, true, || "sums in 32 bits, which hold all that is used".into());

    let start = fields.outputs[0];
    let sizes = sizes_of(rw, start);
    let empty = rw.empty(&sizes, WORD.into());
    let zero = rw.number(Number::zero(WORD));
    let fill = rw.fill(zero, empty);
    let outputs = Values::from_slice(&[rw.result(fill)]);
    let narrow = rw.structured(Structured { outputs, named: None, ..fields }, |rw, elements| {
        Values::from_slice(&[low_words(rw, op, elements)])
    });
    let sums = (rw.result(narrow), AffineMap::identity(sizes.len()));
    let wide = map_into(rw, &[sums], start, |rw, elements| {
        let sum = rw.cast(ExtSI, elements[0], Scalar::I64);
        rw.arith(AddI, &[elements[1], sum])
    });
    rw.replace(op, &[wide]);
    Some(())
}

/// A bound on the absolute value of an integer in the body of `op`.
fn magnitude(module: &Module, op: OpId, value: Value) -> u64 {
    let mut known = FxHashMap::default();
    let any = |value| 1u64 << (module.scalar(value).bits() - 1);
    let bound = |known: &FxHashMap<_, _>, value| match module.constant_int(value) {
        Some(number) => number.unsigned_abs(),
        None => known.get(&value).copied().unwrap_or(any(value)),
    };
    for inner in module.children(op) {
        let Some(arith) = module.get::<Arith>(inner) else { continue };
        let most = match (arith.op, &arith.args[..]) {
            (ExtSI, &[x]) => bound(&known, x),
            (ExtUI, &[x]) => any(x).saturating_mul(2),
            (AddI | SubI, &[x, y]) => bound(&known, x).saturating_add(bound(&known, y)),
            (MulI, &[x, y]) => bound(&known, x).saturating_mul(bound(&known, y)),
            _ => continue,
        };
        known.insert(module.result(inner), most.min(any(module.result(inner))));
    }
    bound(&known, value)
}

/// Whether each user of a tensor cuts its elements down to a word, or to less.
fn is_truncated(module: &Module, tensor: Value) -> bool {
    let truncates = |user| {
        module.get::<Arith>(user).is_some_and(|arith| arith.op == TruncI)
            && module.scalar(module.result(user)).bits() <= WORD.bits()
    };
    module.uses(tensor).iter().all(|&Use { op, position }| {
        let position = position as usize;
        module.is::<tensor::Dim>(op)
            || module.get::<Structured>(op).is_some_and(|user| position < user.inputs.len())
                && module.users(element(module, op, position)).all(truncates)
    })
}

/// Copies the body of `op` for new `elements`, and computes only the low half of its sum.
fn low_words(rw: &mut Rewriter, op: OpId, elements: &[Value]) -> Value {
    let (body, last) = (rw.body(op), elements.len() - 1);
    let mut whole = ValueMap::default();
    whole.insert_all(rw.arguments(body), elements);
    let mut halves = FxHashMap::from_iter([(element(rw, op, last), elements[last])]);
    let sum = rw.yielded(body)[0];
    let ops: Vec<_> = rw.ops(body).filter(|&inner| inner != rw.terminator(body)).collect();
    for inner in ops {
        let arith =
            rw.get::<Arith>(inner).filter(|_| rw.scalar(rw.results(inner)[0]) == Scalar::I64);
        let half = match arith.map(|arith| (arith.op, arith.args.clone())) {
            Some((op @ (AddI | SubI | MulI), args)) => {
                let half = |arg: &Value| match halves.get(arg) {
                    Some(&half) => half,
                    None => truncate(rw, whole.get(*arg), WORD),
                };
                let args: Values = args.iter().map(half).collect();
                Some(rw.arith(op, &args))
            }
            _ => None,
        };
        halves.extend(half.map(|half| (rw.result(inner), half)));
        if rw.results(inner) != [sum] {
            rw.clone_op(inner, &mut whole);
        }
    }
    halves[&sum]
}
