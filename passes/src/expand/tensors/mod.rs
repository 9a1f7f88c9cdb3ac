//! Ops that are shorthand for structured ops, slices and reshapes.
//!
//! Once they are spelt out, fusion and bufferization have few kinds of op to know. One walk.

mod bit_fields;
mod concat;
mod indexed;
mod pack;
mod pad;
mod scan;
mod scatter;
mod softmax;

use veclift_ir::dialect::arith::{Arith, ArithOp};
use veclift_ir::dialect::linalg::Structured;
use veclift_ir::dialect::{IteratorKind, bufferization, memref, tensor};
use veclift_ir::*;

use crate::build::*;
use crate::simplify::canonicalize;
pub use pack::{lower_pack, lower_unpack};
pub use scan::widen_half_scans;

/// Rewrites the ops in `scope` that are shorthand for structured ops, slices and reshapes.
pub fn expand_sugar(rw: &mut Rewriter, scope: OpId) {
    let mut found = Vec::new();
    rw.walk_inner_first(scope, &mut |op| found.extend(is_sugar(rw, op).then_some(op)));
    // Two bitcasts may cancel, which is hard to see once they are structured ops.
    found.retain(|&op| !(rw.is::<tensor::Bitcast>(op) && canonicalize(rw.before(op), op)));
    concat::merge_parts(rw, &found);
    for op in found {
        expand_op(rw.before(op), op);
    }
}

fn is_sugar(module: &Module, op: OpId) -> bool {
    let is_ranked_tensor = |&value: &Value| module.ty(value).as_tensor().is_some();
    match module.op(op) {
        Op::Arith(arith) if arith.op == ArithOp::Select && module.ty(arith.args[0]).is_scalar() => {
            module.ty(arith.args[1]).is_tensor()
        }
        Op::Arith(_) | Op::TensorBitcast(_) | Op::Poison(_) => is_ranked_tensor(&module.result(op)),
        Op::TensorReshape(_) => {
            module.operands(op).iter().chain(module.results(op)).all(is_ranked_tensor)
        }
        Op::ToTensor(fields) => ranked_behind_cast(module, fields.buffer).is_some(),
        Op::MaterializeInDestination(fields) => is_ranked_tensor(&fields.dest),
        Op::TensorSplat(_) | Op::Generate(_) | Op::Pad(_) | Op::Concat(_) => true,
        Op::TensorGather(_) | Op::TensorScatter(_) | Op::AllocTensor(_) => true,
        Op::TensorScan(_) | Op::Scatter(_) => true,
        Op::DeallocTensor(_) | Op::Softmax(_) | Op::Pack(_) | Op::Unpack(_) => true,
        _ => false,
    }
}

fn ranked_behind_cast(module: &Module, unranked: Value) -> Option<Value> {
    let source = module.defined_by::<memref::Cast>(unranked)?.source;
    (module.ty(source).is_ranked() && !module.ty(unranked).is_ranked()).then_some(source)
}

/// Rewrites one op that is shorthand, building at the cursor.
pub fn expand_op(rw: &mut Rewriter, op: OpId) {
    let expanded = match rw.op(op).clone() {
        Op::Arith(arith) => return elementwise(rw, op, arith),
        Op::TensorBitcast(cast) => match recast_constant(rw, cast.source, rw.result(op)) {
            Some(constant) => constant,
            None => return elementwise(rw, op, Arith::new(ArithOp::Bitcast, &[cast.source])),
        },
        Op::Pack(_) => return pack::expand_pack(rw, op),
        Op::Unpack(_) => return pack::expand_unpack(rw, op),
        Op::TensorScan(fields) => return scan::expand(rw, op, &fields),
        Op::Scatter(fields) => return scatter::expand(rw, op, &fields),
        Op::TensorScatter(fields) => return indexed::scatter(rw, op, &fields),
        Op::DeallocTensor(_) => return rw.erase(op),
        Op::Softmax(fields) => softmax::expand(rw, &fields),
        Op::MaterializeInDestination(fields) => materialize(rw, fields.source, fields.dest),
        fields => {
            let ty = rw.ty(rw.result(op)).clone();
            creation(rw, op, fields, ty)
        }
    };
    rw.replace(op, &[expanded][..rw.results(op).len()]);
}

/// A constant with the type of `result` and the same bytes, so that unsigned weights are not copied.
fn recast_constant(rw: &mut Rewriter, source: Value, result: Value) -> Option<Value> {
    let ty = rw.ty(result);
    let dense = rw.constant_dense(source).filter(|dense| dense.ty().shape() == ty.shape())?;
    let recast = Dense::new(ty.clone(), ty.scalar()?, dense.bytes().clone());
    Some(rw.dense(recast))
}

/// Expands an op that makes one new tensor of type `ty`.
fn creation(rw: &mut Rewriter, op: OpId, fields: Op, ty: Type) -> Value {
    match fields {
        Op::Poison(_) => empty_of(rw, &ty, &vec![Mixed::Static(0); ty.rank()]),
        Op::AllocTensor(fields) => {
            fields.copy.unwrap_or_else(|| rw.value(tensor::Empty { sizes: fields.sizes }, ty))
        }
        Op::TensorSplat(splat) => {
            let empty = rw.value(tensor::Empty { sizes: splat.sizes }, ty);
            fill(rw, splat.value, empty)
        }
        Op::Generate(fields) => {
            let empty = rw.value(tensor::Empty { sizes: fields.sizes }, ty);
            generate(rw, rw.body(op), empty)
        }
        Op::TensorReshape(fields) => {
            let sizes = held_sizes(rw, fields.shape, ty.shape());
            let reshaped = reshape(rw, fields.source, &sizes);
            cast_to(rw, reshaped, &ty)
        }
        // Only a memref of known rank can be copied, as the tensor may need.
        Op::ToTensor(fields) => {
            let buffer = ranked_behind_cast(rw, fields.buffer).expect("it is sugar");
            let ranked = Type::tensor(rw.ty(buffer).shape(), ty.element());
            let source = rw.value(bufferization::ToTensor { buffer, ..fields }, ranked);
            let wrapper = rw.defining_op(source).expect("a result");
            *rw.attributes_mut(wrapper) = rw.attributes(op).clone();
            cast_to(rw, source, &ty)
        }
        Op::Pad(fields) => pad::expand_pad(rw, &fields, rw.body(op), &ty),
        Op::Concat(fields) => bit_fields::expand(rw, &fields, &ty)
            .unwrap_or_else(|| pad::expand_concat(rw, &fields, &ty)),
        Op::TensorGather(fields) => indexed::gather(rw, &fields, &ty),
        _ => unreachable!("{} is not sugar", fields.name()),
    }
}

fn elementwise(rw: &mut Rewriter, op: OpId, arith: Arith) {
    if rw.ty(arith.args[0]).is_scalar() {
        let chosen = |_: &mut Rewriter, holds| [arith.args[if holds { 1 } else { 2 }]][..].into();
        let choice = rw.if_else(arith.args[0], chosen);
        return rw.replace_with(op, choice);
    }
    let (types, sizes) = (rw.types(rw.results(op)), sizes_of(rw, arith.args[0]));
    let fields = Structured {
        inputs: arith.args.clone(),
        outputs: types.iter().map(|ty| empty_of(rw, ty, &sizes)).collect(),
        maps: vec![AffineMap::identity(sizes.len()); arith.args.len() + types.len()],
        iterators: vec![IteratorKind::Parallel; sizes.len()],
        named: None,
    };
    let generic = rw.structured(fields, |rw, elements| {
        let (args, outputs) = elements.split_at(arith.args.len());
        let types = rw.types(outputs);
        let scalar = rw.create(Arith { args: args.into(), ..arith }, &types);
        rw.results(scalar).into()
    });
    rw.replace_with(op, generic);
}

fn fill(rw: &mut Rewriter, value: Value, dest: Value) -> Value {
    if rw.ty(value).is_vector() {
        return map_into(rw, &[], dest, |_, _| value);
    }
    let op = rw.fill(value, dest);
    written(rw, op, dest)
}

/// Fills `dest` with what `body` yields for the indices of each element.
fn generate(rw: &mut Rewriter, body: Block, dest: Value) -> Value {
    map_into(rw, &[], dest, |rw, _| {
        let indices = loop_indices(rw, rw.arguments(body).len());
        rw.inline_block(body, &indices, rw.cursor())[0]
    })
}

fn materialize(rw: &mut Rewriter, source: Value, dest: Value) -> Value {
    let origin = vec![Mixed::Static(0); rw.ty(source).rank()];
    insert(rw, source, dest, origin)
}

/// `dest` with all of `source` at `offsets`.
fn insert(rw: &mut Rewriter, source: Value, dest: Value, offsets: Vec<Mixed>) -> Value {
    let slice = Slice::new(offsets, sizes_of(rw, source));
    rw.updated(tensor::InsertSlice { source, dest, slice }, dest)
}

/// The sizes in a `tensor.reshape`'s shape operand, static where the result's `shape` is.
fn held_sizes(rw: &mut Rewriter, holder: Value, shape: &[i64]) -> Vec<Mixed> {
    let size = |(dim, &size): (usize, &i64)| {
        if size != DYNAMIC {
            return Mixed::Static(size);
        }
        let position = rw.indices(&[Mixed::Static(dim as i64)]);
        let held = rw.load(holder, position);
        Mixed::Dynamic(rw.cast(ArithOp::IndexCast, held, Scalar::Index))
    };
    shape.iter().enumerate().map(size).collect()
}
