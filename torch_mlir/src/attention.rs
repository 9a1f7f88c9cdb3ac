//! Attention, as the plain ops of `softmax(Q K' * scale + mask) V`.
//!
//! Half floats go through all steps as `f32`. A row that is masked whole gives zeros, as in PyTorch.

use crate::prelude::*;

pub fn translate(rw: &mut Rewriter, op: &ForeignOp) -> Result<Values> {
    let (&[query, key, value, ref mask @ ..], &[output]) = ins_and_outs(op)? else {
        return Err(op.error("expected a query, a key, a value and one output"));
    };
    ensure!(op, mask.len() <= 1, "expected at most one mask, found {}", mask.len());
    let rank = rw.ty(query).rank();
    ensure!(op, rank >= 2, "expected matrices, found `{}`", rw.ty(query));
    for ty in &op.inputs {
        ensure!(op, ty.rank() == rank, "expected rank {rank}, found `{ty}`");
    }
    let element = rw.ty(query).element();
    let Some(stored) = element.as_scalar().filter(|scalar| scalar.is_float()) else {
        return Err(op.error(format!("expected floats, found `{element}`")));
    };
    for operand in [key, value, output] {
        op.expect_type(&rw.ty(operand).element(), &element)?;
    }

    let mut batch = shape_of(rw, query);
    let matrix = batch.split_off(rank - 2);
    let [rows, depth] = [matrix[0], matrix[1]];
    let columns = shape_of(rw, key)[rank - 2];
    let width = shape_of(rw, value)[rank - 1];
    let batched = |sizes: &[Mixed]| [&batch[..], sizes].concat();
    expect_sizes(rw, op, key, &batched(&[columns, depth]))?;
    expect_sizes(rw, op, value, &batched(&[columns, width]))?;
    expect_sizes(rw, op, output, &batched(&[rows, width]))?;

    let scalar = if stored == Scalar::F64 { stored } else { Scalar::F32 };
    let sizes = batched(&[rows, columns]);
    let mask = mask.first().map(|&mask| mask_operand(rw, op, mask, &sizes)).transpose()?;
    let scale = scale(rw, op, depth, scalar)?;
    let products = product(rw, [query, key], [rank - 1, rank], &sizes, scalar);
    let scores = scores(rw, products, scale, mask, op.flag("is_causal")?);
    let shares = softmax(rw, scores, &sizes);
    let sums = product(rw, [shares, value], [rank, rank - 1], &batched(&[rows, width]), scalar);
    if scalar == stored {
        return Ok(smallvec![sums]);
    }
    let inputs = [(sums, AffineMap::identity(rank))];
    Ok(smallvec![map_into(rw, &inputs, output, |rw, x| rw.cast(ArithOp::TruncF, x[0], stored))])
}

/// The mask, with its map from the scores' dimensions. It repeats along those of size 1.
fn mask_operand(
    rw: &mut Rewriter,
    op: &ForeignOp,
    mask: Value,
    scores: &[Mixed],
) -> Result<(Value, AffineMap)> {
    let ty = rw.ty(mask).clone();
    let is_valid = ty.element().as_scalar().is_some_and(|it| it == Scalar::I1 || it.is_float());
    ensure!(op, is_valid, "expected a mask of floats or `i1`s, found `{ty}`");
    let mut sizes = scores.to_vec();
    let mut indices = AffineMap::identity(sizes.len()).results().to_vec();
    for dim in (0..sizes.len()).filter(|&dim| ty.shape()[dim] == 1) {
        sizes[dim] = Mixed::Static(1);
        indices[dim] = AffineExpr::Constant(0);
    }
    expect_sizes(rw, op, mask, &sizes)?;
    Ok((mask, AffineMap::new(sizes.len(), 0, indices)))
}

/// The attribute of that name, or else `1 / sqrt(depth)`.
fn scale(rw: &mut Rewriter, op: &ForeignOp, depth: Mixed, scalar: Scalar) -> Result<Value> {
    let scale = match op.attributes.get("scale") {
        Some(Attribute::Number(number)) if number.ty().is_float() => {
            rw.number(Number::float(Scalar::F64, number.to_f64()))
        }
        Some(_) => return Err(op.error("expected a float as `scale`")),
        None => {
            let depth = rw.index(depth);
            let depth = rw.cast(ArithOp::IndexCast, depth, Scalar::I64);
            let depth = rw.cast(ArithOp::SIToFP, depth, Scalar::F64);
            let root = rw.arith(ArithOp::Sqrt, &[depth]);
            let one = rw.number(Number::float(Scalar::F64, 1.0));
            rw.arith(ArithOp::DivF, &[one, root])
        }
    };
    Ok(rw.cast(ArithOp::TruncF, scale, scalar))
}

/// A batch of matrix products. The loops are those of the result and then that of the sums, and the
/// right factor's matrices run along `right_loops`.
fn product(
    rw: &mut Rewriter,
    [left, right]: [Value; 2],
    right_loops: [usize; 2],
    sizes: &[Mixed],
    scalar: Scalar,
) -> Value {
    let rank = sizes.len();
    let map = |loops: [usize; 2]| AffineMap::projection(rank + 1, (0..rank - 2).chain(loops));
    let inputs = [(left, map([rank - 2, rank])), (right, map(right_loops))];
    let output = (filled(rw, Number::zero(scalar), sizes), map([rank - 2, rank - 1]));
    generic(rw, &inputs, &[output], 1, |rw, x| {
        let factors = [x[0], x[1]].map(|factor| rw.cast(ArithOp::ExtF, factor, scalar));
        let term = rw.arith(ArithOp::MulF, &factors);
        smallvec![rw.arith(ArithOp::AddF, &[x[2], term])]
    })[0]
}

fn scores(
    rw: &mut Rewriter,
    products: Value,
    scale: Value,
    mask: Option<(Value, AffineMap)>,
    is_causal: bool,
) -> Value {
    let rank = rw.ty(products).rank();
    let mut inputs = vec![(products, AffineMap::identity(rank))];
    inputs.extend(mask);
    let output = empty_like(rw, products);
    map_into(rw, &inputs, output, |rw, x| {
        let mut masks = Values::from_slice(&x[1..inputs.len()]);
        if is_causal {
            let [row, column] = [rank - 2, rank - 1].map(|dim| loop_index(rw, dim));
            masks.push(rw.compare(IntPredicate::Sge, row, column));
        }
        let mut score = rw.arith(ArithOp::MulF, &[x[0], scale]);
        for mask in masks {
            let bias = bias(rw, mask, rw.scalar(score));
            score = rw.arith(ArithOp::AddF, &[score, bias]);
        }
        score
    })
}

/// What an element of a mask adds to its score.
fn bias(rw: &mut Rewriter, mask: Value, scalar: Scalar) -> Value {
    if rw.scalar(mask) == Scalar::I1 {
        let [kept, hidden] =
            [0.0, f64::NEG_INFINITY].map(|it| rw.number(Number::float(scalar, it)));
        return rw.select(mask, kept, hidden);
    }
    let is_wider = rw.scalar(mask).bits() > scalar.bits();
    rw.cast(if is_wider { ArithOp::TruncF } else { ArithOp::ExtF }, mask, scalar)
}

/// The maximum starts at the least finite number, so that a masked row's powers are zeros. Any other
/// row has a power of 1, so raising the sums to 1 changes only that of a masked row.
fn softmax(rw: &mut Rewriter, scores: Value, sizes: &[Mixed]) -> Value {
    let rank = sizes.len();
    let scalar = rw.scalar(scores);
    let all = AffineMap::identity(rank);
    let row = AffineMap::projection(rank, 0..rank - 1);
    let reduce = |rw: &mut Rewriter, input, start, op| {
        let output = filled(rw, Number::float(scalar, start), &sizes[..rank - 1]);
        let body = |rw: &mut Rewriter, x: &[Value]| smallvec![rw.arith(op, x)];
        generic(rw, &[(input, all.clone())], &[(output, row.clone())], 1, body)[0]
    };

    let least = if scalar == Scalar::F64 { f64::MIN } else { f32::MIN.into() };
    let maxima = reduce(rw, scores, least, ArithOp::MaximumF);
    let output = rw.empty(sizes, scalar.into());
    let powers = map_into(rw, &[(scores, all.clone()), (maxima, row.clone())], output, |rw, x| {
        let shifted = rw.arith(ArithOp::SubF, &x[..2]);
        rw.arith(ArithOp::Exp, &[shifted])
    });
    let sums = reduce(rw, powers, 0.0, ArithOp::AddF);
    let reciprocals = map_into(rw, &[(sums, AffineMap::identity(rank - 1))], sums, |rw, x| {
        let one = rw.number(Number::float(scalar, 1.0));
        let sum = rw.arith(ArithOp::MaximumF, &[x[0], one]);
        rw.arith(ArithOp::DivF, &[one, sum])
    });
    let inputs = [(powers, all), (reciprocals, row)];
    map_into(rw, &inputs, output, |rw, x| rw.arith(ArithOp::MulF, &x[..2]))
}
