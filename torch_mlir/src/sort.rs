//! Sorting, and the selection of the first few.
//!
//! torch-mlir sorts with `<=`, and selects with `<`. Either gives the strict order that the core op
//! needs, in which elements that tie stay as they are. A plain comparison of floats takes a NaN as
//! the greatest of all, as PyTorch does.

use crate::prelude::*;

pub fn sort(rw: &mut Rewriter, op: &ForeignOp) -> Result<Values> {
    let (&[], operands @ &[first, ..]) = ins_and_outs(op)? else {
        return Err(op.error("expected outputs, and no inputs"));
    };
    let ty = rw.ty(first).clone();
    let dim = op.dim("dimension", ty.rank())?;
    op.inputs.iter().try_for_each(|other| op.expect_type(other, &other.with_shape(ty.shape())))?;
    let pairs: Vec<_> = op.inputs.iter().flat_map(|ty| [ty.element(), ty.element()]).collect();
    op.expect_region(rw, 0, &pairs, &[Type::I1])?;

    let outputs = operands.iter().map(|&operand| empty_like(rw, operand)).collect();
    Ok(build(rw, operands, outputs, dim, |rw, a, b| compare(rw, op, a, b).precedes))
}

/// The outputs' old elements take part, and of two that tie the one with the lower index comes first.
pub fn top_k(rw: &mut Rewriter, op: &ForeignOp) -> Result<Values> {
    let (&[values, ref given @ ..], &[best, best_indices]) = ins_and_outs(op)? else {
        return Err(op.error("expected an input and two outputs"));
    };
    ensure!(op, given.len() <= 1, "expected one or two inputs, found {}", 1 + given.len());
    let element = rw.ty(values).element();
    let dim = op.dim("dimension", rw.ty(values).rank())?;
    expect_indices(op, &op.outputs[1])?;
    let index = op.outputs[1].element();
    op.expect_type(&op.outputs[0].element(), &element)?;
    op.expect_region(rw, 0, &[element.clone(), element], &[Type::I1])?;
    let sizes = shape_of(rw, values);
    let mut kept = sizes.clone();
    kept[dim] = shape_of(rw, best).get(dim).copied().unwrap_or(sizes[dim]);
    expect_sizes(rw, op, best, &kept)?;
    expect_sizes(rw, op, best_indices, &kept)?;

    let indices = if let &[indices] = given {
        op.expect_type(&rw.ty(indices).element(), &index)?;
        expect_sizes(rw, op, indices, &sizes)?;
        indices
    } else {
        let output = rw.empty(&sizes, index);
        map_into(rw, &[], output, |rw, _| {
            let position = loop_index(rw, dim);
            rw.cast(ArithOp::IndexCast, position, rw.scalar(output))
        })
    };
    let mut shape: Shape = sizes.iter().map(|size| size.in_type()).collect();
    shape[dim] = static_sum(shape[dim], kept[dim].in_type());
    let candidates = [[values, best], [indices, best_indices]].map(|parts| {
        let ty = rw.ty(parts[0]).with_shape(&shape);
        rw.value(tensor::Concat { inputs: parts[..].into(), dim }, ty)
    });
    let outputs = op.outputs.iter().map(|ty| rw.empty(&kept, ty.element())).collect();
    Ok(build(rw, &candidates, outputs, dim, |rw, a, b| {
        let order = compare(rw, op, &a[..1], &b[..1]);
        let has_lower_index = rw.compare(IntPredicate::Slt, a[1], b[1]);
        rw.select(order.ties, has_lower_index, order.precedes)
    }))
}

fn build(
    rw: &mut Rewriter,
    operands: &[Value],
    outputs: Values,
    dim: usize,
    precedes: impl FnOnce(&mut Rewriter, &[Value], &[Value]) -> Value,
) -> Values {
    let results = rw.types(&outputs);
    let fields = veclift::Sort { keys: operands.into(), inputs: operands.into(), outputs, dim };
    let arguments = fields.argument_types(rw);
    with_body(rw, fields, &results, &arguments, |rw, arguments| {
        let (a, b) = arguments.split_at(operands.len());
        smallvec![precedes(rw, a, b)]
    })
}

/// How one element stands to another.
struct Order {
    precedes: Value,
    ties: Value,
}

fn compare(rw: &mut Rewriter, op: &ForeignOp, a: &[Value], b: &[Value]) -> Order {
    if let Some((predicate, arguments)) = plain_comparison(rw, op.regions[0]) {
        let [lhs, rhs] = arguments.map(|at| key(rw, [a, b][at % 2][at / 2]));
        let precedes = rw.compare(predicate, lhs, rhs);
        return Order { precedes, ties: rw.compare(IntPredicate::Eq, lhs, rhs) };
    }
    let [forward, backward] = [(a, b), (b, a)].map(|(a, b)| {
        let pairs: Values = a.iter().zip(b).flat_map(|(&a, &b)| [a, b]).collect();
        apply_region(rw, op, &pairs)
    });
    let precedes = rw.compare(IntPredicate::Ugt, forward, backward);
    Order { precedes, ties: rw.compare(IntPredicate::Eq, forward, backward) }
}

/// If a region only compares the two elements of one operand: the strict test of their [`key`]s,
/// and which of its arguments they are.
fn plain_comparison(module: &Module, body: Block) -> Option<(IntPredicate, [usize; 2])> {
    use {FloatPredicate as F, IntPredicate as I};
    let test = only_op(module, body)?;
    let strict = match test.op {
        ArithOp::CmpI(I::Slt | I::Sle) | ArithOp::CmpF(F::Olt | F::Ole | F::Ult | F::Ule) => I::Slt,
        ArithOp::CmpI(I::Sgt | I::Sge) | ArithOp::CmpF(F::Ogt | F::Oge | F::Ugt | F::Uge) => I::Sgt,
        ArithOp::CmpI(I::Ult | I::Ule) => I::Ult,
        ArithOp::CmpI(I::Ugt | I::Uge) => I::Ugt,
        _ => return None,
    };
    let position = |value| module.arguments(body).iter().position(|&it| it == value);
    let arguments = [position(test.args[0])?, position(test.args[1])?];
    (arguments[0] / 2 == arguments[1] / 2).then_some((strict, arguments))
}

/// An integer in the order of the elements. The two zeros tie, and so do all NaNs.
fn key(rw: &mut Rewriter, element: Value) -> Value {
    let scalar = rw.scalar(element);
    if !scalar.is_float() {
        return element;
    }
    let [zero, nan] = [0.0, f64::NAN].map(|float| rw.number(Number::float(scalar, float)));
    let is_zero = rw.arith(ArithOp::CmpF(FloatPredicate::Oeq), &[element, zero]);
    let is_nan = rw.arith(ArithOp::CmpF(FloatPredicate::Une), &[element, element]);
    let float = rw.select(is_zero, zero, element);
    let float = rw.select(is_nan, nan, float);
    total_order_key(rw, float)
}
