//! Shorthands for building core ops on tensors of static shape.

pub use veclift_ir::shorthands::{
    close_generic, generic, loop_index, open_generic, total_order_key,
};

use crate::prelude::*;

pub fn statics(numbers: &[i64]) -> Vec<Mixed> {
    numbers.iter().map(|&number| Mixed::Static(number)).collect()
}

pub fn empty(rw: &mut Rewriter, shape: &[i64], element: Type) -> Value {
    rw.empty(&statics(shape), element)
}

/// A tensor with one scalar everywhere.
pub fn filled(rw: &mut Rewriter, scalar: Value, shape: &[i64]) -> Value {
    let element = rw.ty(scalar).clone();
    if shape.is_empty() {
        let elements = smallvec![scalar];
        return rw.value(tensor::FromElements { elements }, Type::tensor(&[], element));
    }
    let dest = empty(rw, shape, element);
    let fill = rw.fill(scalar, dest);
    rw.result(fill)
}

/// A tensor of `shape`, each of whose elements `body` computes from those of `inputs`.
pub fn map(
    rw: &mut Rewriter,
    inputs: &[View],
    shape: &[i64],
    element: Type,
    body: impl FnOnce(&mut Rewriter, &[Value]) -> Value,
) -> Value {
    let tensors = inputs.iter().filter(|input| input.as_splat().is_none());
    let tensors: Vec<_> = tensors.map(|input| (input.source, input.map.clone())).collect();
    let output = empty(rw, shape, element);
    shorthands::map_into(rw, &tensors, output, |rw, arguments| {
        let mut arguments = arguments.iter().copied();
        let element = |input: &View| input.as_splat().or_else(|| arguments.next());
        let elements: Values = inputs.iter().filter_map(element).collect();
        body(rw, &elements)
    })
}

/// Like [`map`], for a body that does not ask for its position. Scalars give a scalar.
pub fn elementwise(
    rw: &mut Rewriter,
    inputs: &[View],
    shape: &[i64],
    element: Type,
    body: impl FnOnce(&mut Rewriter, &[Value]) -> Value,
) -> View {
    if let Some(scalars) = inputs.iter().map(View::as_splat).collect::<Option<Values>>() {
        return View::splat(body(rw, &scalars), shape);
    }
    let result = map(rw, inputs, shape, element, body);
    View::of(rw, result)
}

/// The same elements under another shape.
pub fn reshape(rw: &mut Rewriter, source: Value, shape: &[i64]) -> Value {
    if shape.contains(&0) {
        return empty(rw, shape, rw.ty(source).element());
    }
    shorthands::reshape(rw, source, &statics(shape))
}

/// Pads with a scalar: before, after and between the elements. A negative amount cuts elements off.
/// The caller has checked the result's shape.
pub fn pad(
    rw: &mut Rewriter,
    source: Value,
    value: Value,
    [low, high, interior]: [&[i64]; 3],
) -> Value {
    let ty = rw.ty(source).clone();
    let (mut shape, mut kept, mut placed) = (Shape::new(), Slice::default(), Slice::default());
    for (dim, &size) in ty.shape().iter().enumerate() {
        let stride = if size > 1 { interior[dim] + 1 } else { 1 };
        let cut = |amount: i64| ((-amount).max(0) + stride - 1) / stride;
        let count = (size - cut(low[dim]) - cut(high[dim])).max(0);
        shape.push(low[dim] + size + (size - 1).max(0) * (stride - 1) + high[dim]);
        for (slice, offset, stride) in [
            (&mut kept, cut(low[dim]), 1),
            (&mut placed, low[dim] + cut(low[dim]) * stride, stride),
        ] {
            slice.offsets.push(offset.into());
            slice.sizes.push(count.into());
            slice.strides.push(if count > 1 { stride } else { 1 }.into());
        }
    }
    if kept.sizes.contains(&Mixed::Static(0)) {
        return filled(rw, value, &shape);
    }
    let source = if kept.sizes == statics(ty.shape()) { source } else { rw.window(source, kept) };
    if placed.strides.iter().any(|&stride| stride != Mixed::Static(1)) {
        let dest = filled(rw, value, &shape);
        return rw.updated(tensor::InsertSlice { source, dest, slice: placed }, dest);
    }
    if rw.ty(source).shape() == &shape[..] {
        return source;
    }
    let after =
        |dim: usize| shape[dim] - placed.offsets[dim].in_type() - placed.sizes[dim].in_type();
    let high = (0..shape.len()).map(|dim| after(dim).into()).collect();
    let fields = tensor::Pad { source, low: placed.offsets, high, nofold: false };
    let padded = rw.create(fields, &[ty.with_shape(&shape)]);
    let body = rw.add_region(padded, &vec![Type::INDEX; shape.len()]);
    rw.at(Cursor::End(body), |rw| rw.create(tensor::Yield { value }, &[]));
    rw.result(padded)
}

/// An integer of the StableHLO type `ty` as an index from 0 to `last`.
pub fn clamped_index(rw: &mut Rewriter, value: Value, ty: &Type, last: i64) -> Value {
    if last == 0 {
        return rw.index(0);
    }
    // Twice as many of these fit a vector.
    if rw.scalar(value) == Scalar::I32 && rw.constant(value).is_none() && last <= i32::MAX.into() {
        let [first, last] = [0, last].map(|bound| rw.number(Number::int(Scalar::I32, bound)));
        let clamped = if Kind::of(ty) == Kind::Signed {
            let positive = rw.arith(ArithOp::MaxSI, &[value, first]);
            rw.arith(ArithOp::MinSI, &[positive, last])
        } else {
            rw.arith(ArithOp::MinUI, &[value, last])
        };
        return rw.cast(ArithOp::IndexCast, clamped, Scalar::Index);
    }
    if Kind::of(ty) != Kind::Signed {
        let (index, last) = (rw.cast(ArithOp::IndexCastUI, value, Scalar::Index), rw.index(last));
        return rw.arith(ArithOp::MinUI, &[index, last]);
    }
    let index = rw.cast(ArithOp::IndexCast, value, Scalar::Index);
    let positive = rw.max(index, 0);
    let clamped = rw.min(positive, last);
    rw.index(clamped)
}

/// A tensor under a type that differs at most in the sign of its integers.
pub fn reinterpret(rw: &mut Rewriter, source: Value, ty: Type) -> Value {
    if *rw.ty(source) == ty { source } else { rw.value(tensor::Bitcast { source }, ty) }
}
