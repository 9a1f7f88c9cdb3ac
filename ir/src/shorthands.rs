//! Shorthands for building on tensors and memrefs, which the front ends and the passes share.

use crate::dialect::arith::ArithOp;
use crate::dialect::linalg::{Index, Structured, Yield};
use crate::dialect::{Group, IteratorKind, build_sizes, cast_to, memref, tensor};
use crate::*;

/// How far a search follows operands, which keeps its cost constant.
pub const REACH: usize = 16;

/// The sizes of a ranked value, taken from where it was made so that it gains no use.
pub fn sizes_of(rw: &mut Rewriter, value: Value) -> Vec<Mixed> {
    let origins = std::iter::successors(Some(value), |&value| rw.destination(value));
    let origin = origins.take(REACH).last().unwrap_or(value);
    match rw.stated_sizes(origin) {
        Some(Sizes::Requested(_)) => build_sizes(rw, origin).expect("a value for each size"),
        _ => rw.sizes(origin),
    }
}

/// The same sizes, static exactly where `shape` is.
pub fn spelt_as(rw: &mut Rewriter, shape: &[i64], sizes: &[Mixed]) -> Vec<Mixed> {
    let spell = |(&spelling, &size)| match spelling {
        DYNAMIC => Mixed::Dynamic(rw.index(size)),
        _ => Mixed::Static(spelling),
    };
    shape.iter().zip(sizes).map(spell).collect()
}

/// A `tensor.empty` of exactly the type `ty`.
pub fn empty_of(rw: &mut Rewriter, ty: &Type, sizes: &[Mixed]) -> Value {
    let sizes = spelt_as(rw, ty.shape(), sizes).iter().filter_map(|size| size.as_value()).collect();
    rw.value(tensor::Empty { sizes }, ty.clone())
}

pub fn empty_like(rw: &mut Rewriter, tensor: Value) -> Value {
    let (ty, sizes) = (rw.ty(tensor).clone(), sizes_of(rw, tensor));
    empty_of(rw, &ty, &sizes)
}

/// The shape that merging each group of dimensions gives.
pub fn collapsed_shape(shape: &[i64], groups: &[Group]) -> Shape {
    let product = |group: &Group| group.iter().map(|&dim| shape[dim]).fold(1, static_product);
    groups.iter().map(product).collect()
}

/// Merges dimensions of a tensor or a row-major memref.
pub fn collapse(rw: &mut Rewriter, source: Value, groups: Vec<Group>) -> Value {
    let ty = rw.ty(source).with_shape(&collapsed_shape(rw.ty(source).shape(), &groups));
    match ty {
        _ if groups.len() == rw.ty(source).rank() => source,
        Type::Tensor(_) => rw.value(tensor::CollapseShape { source, groups }, ty),
        _ => rw.value(memref::CollapseShape { source, groups }, ty),
    }
}

/// Splits the dimensions of a tensor or a row-major memref.
pub fn expand(rw: &mut Rewriter, source: Value, groups: Vec<Group>, sizes: &[Mixed]) -> Value {
    let shape: Shape = sizes.iter().map(|size| size.in_type()).collect();
    let merged = rw.ty(source).with_shape(&collapsed_shape(&shape, &groups));
    let (source, ty) = (cast_to(rw, source, &merged), merged.with_shape(&shape));
    match ty {
        _ if groups.len() == shape.len() => source,
        Type::Tensor(_) => {
            rw.value(tensor::ExpandShape { source, shape: sizes.into(), groups }, ty)
        }
        _ => rw.value(memref::ExpandShape { source, shape: sizes.into(), groups }, ty),
    }
}

/// The elements of a tensor or a row-major memref under any other sizes. If all are static, only
/// the dimensions that must are merged and split.
pub fn reshape(rw: &mut Rewriter, source: Value, sizes: &[Mixed]) -> Value {
    let shape: Shape = sizes.iter().map(|size| size.in_type()).collect();
    let count = rw.ty(source).element_count().filter(|&count| count > 0);
    if count.is_some() && count == rw.ty(source).with_shape(&shape).element_count() {
        let [merged, split] = matching_runs(rw.ty(source).shape(), &shape);
        let common = collapse(rw, source, merged);
        return expand(rw, common, split, sizes);
    }
    let all = |rank| vec![(0..rank).collect::<Group>()];
    let flat = match rw.ty(source).rank() {
        0 => expand(rw, source, Vec::new(), &[Mixed::Static(1)]),
        rank => collapse(rw, source, all(rank)),
    };
    if !sizes.is_empty() {
        return expand(rw, flat, all(sizes.len()), sizes);
    }
    let single = rw.ty(flat).with_shape(&[1]);
    let flat = cast_to(rw, flat, &single);
    collapse(rw, flat, Vec::new())
}

/// Cuts two shapes of one size into as many runs of dimensions as possible, of equal sizes in both.
fn matching_runs(from: &[i64], to: &[i64]) -> [Vec<Group>; 2] {
    let shapes = [from, to];
    let mut runs = [Vec::new(), Vec::new()];
    let mut next = [0, 0];
    while next[0] < from.len() && next[1] < to.len() {
        let mut sizes = [0, 1].map(|side| shapes[side][next[side]]);
        let mut ends = next.map(|start| start + 1);
        while sizes[0] != sizes[1] {
            let side = usize::from(sizes[1] < sizes[0]);
            sizes[side] *= shapes[side][ends[side]];
            ends[side] += 1;
        }
        for side in 0..2 {
            runs[side].push((next[side]..ends[side]).collect::<Group>());
        }
        next = ends;
    }
    // What is left has size 1.
    for side in 0..2 {
        if let Some(last) = runs[side].last_mut() {
            last.extend(next[side]..shapes[side].len());
        }
    }
    runs
}

/// A generic op that writes each element of `output` once. Returns the new tensor, or `output` if
/// it is a memref.
pub fn map_into(
    rw: &mut Rewriter,
    inputs: &[(Value, AffineMap)],
    output: Value,
    body: impl FnOnce(&mut Rewriter, &[Value]) -> Value,
) -> Value {
    let outputs = [(output, AffineMap::identity(rw.ty(output).rank()))];
    let element = |rw: &mut Rewriter, elements: &[Value]| Values::from_slice(&[body(rw, elements)]);
    generic(rw, inputs, &outputs, 0, element).first().copied().unwrap_or(output)
}

/// The result of an op with one output, or that output if it is a memref.
pub fn written(module: &Module, op: OpId, output: Value) -> Value {
    module.results(op).first().copied().unwrap_or(output)
}

/// The position along each loop, inside the body of a structured op.
pub fn loop_indices(rw: &mut Rewriter, count: usize) -> Values {
    (0..count).map(|dim| loop_index(rw, dim)).collect()
}

/// The position along a loop, inside the body of a generic op.
pub fn loop_index(rw: &mut Rewriter, dim: usize) -> Value {
    rw.value(Index { dim }, Type::INDEX)
}

/// A generic op on operands with their maps. The last `reductions` of its loops are reductions.
pub fn generic(
    rw: &mut Rewriter,
    inputs: &[(Value, AffineMap)],
    outputs: &[(Value, AffineMap)],
    reductions: usize,
    body: impl FnOnce(&mut Rewriter, &[Value]) -> Values,
) -> Values {
    let op = open_generic(rw, inputs, outputs, reductions);
    let block = rw.body(op);
    let arguments = Values::from_slice(rw.arguments(block));
    let values = rw.at(Cursor::End(block), |rw| body(rw, &arguments));
    close_generic(rw, op, values)
}

/// A generic op whose body is empty so far.
pub fn open_generic(
    rw: &mut Rewriter,
    inputs: &[(Value, AffineMap)],
    outputs: &[(Value, AffineMap)],
    reductions: usize,
) -> OpId {
    let loops = outputs[0].1.dims();
    let mut iterators = vec![IteratorKind::Parallel; loops - reductions];
    iterators.resize(loops, IteratorKind::Reduction);
    let fields = Structured {
        inputs: inputs.iter().map(|operand| operand.0).collect(),
        outputs: outputs.iter().map(|operand| operand.0).collect(),
        maps: inputs.iter().chain(outputs).map(|operand| operand.1.clone()).collect(),
        iterators,
        named: None,
    };
    let elements = fields.element_types(rw);
    let mut results = rw.types(&fields.outputs);
    results.retain(Type::is_tensor);
    let op = rw.create(fields, &results);
    rw.add_region(op, &elements);
    op
}

/// Ends the body of a generic op, and returns its results.
pub fn close_generic(rw: &mut Rewriter, op: OpId, values: Values) -> Values {
    let end = Cursor::End(rw.body(op));
    rw.at(end, |rw| rw.create(Yield { values }, &[]));
    rw.results(op).into()
}

/// The signed integer that orders floats as -NaN < -inf < ... < -0 < +0 < ... < inf < NaN.
pub fn total_order_key(rw: &mut Rewriter, x: Value) -> Value {
    let width = rw.scalar(x).bits();
    let integer = Scalar::int(width as u8);
    let bits = rw.cast(ArithOp::Bitcast, x, integer);
    let [top, one] = [width - 1, 1].map(|shift| rw.number(Number::int(integer, shift.into())));
    let sign = rw.arith(ArithOp::ShRSI, &[bits, top]);
    let flipped = rw.arith(ArithOp::ShRUI, &[sign, one]);
    rw.arith(ArithOp::XorI, &[bits, flipped])
}
