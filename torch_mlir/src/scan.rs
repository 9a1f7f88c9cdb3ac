//! Running values. A row starts with its first element or, if the scan is exclusive, with the
//! accumulator's.

use veclift_ir::dialect::CombiningKind;

use crate::prelude::*;

pub fn translate(rw: &mut Rewriter, op: &ForeignOp) -> Result<Values> {
    let (&[input], &[output, accumulator]) = ins_and_outs(op)? else {
        return Err(op.error("expected one input and two outputs"));
    };
    let element = rw.ty(input).element();
    let dim = op.dim("dimension", rw.ty(input).rank())?;
    let is_inclusive = op.int("inclusive")? != 0;
    op.outputs.iter().try_for_each(|ty| op.expect_type(&ty.element(), &element))?;
    op.expect_region(rw, 0, &[element.clone(), element.clone()], &[element])?;
    let mut sizes = shape_of(rw, input);
    expect_sizes(rw, op, output, &sizes)?;
    let length = sizes.remove(dim);
    expect_sizes(rw, op, accumulator, &sizes)?;

    let terms = if is_inclusive { input } else { delayed(rw, input, accumulator, dim) };
    let running = scan(rw, op, terms, dim);
    if !rw.is_used(op.results[1]) {
        return Ok(smallvec![running, accumulator]);
    }
    Ok(smallvec![running, last_combined(rw, running, accumulator, dim, length)])
}

/// Each row one place later, behind its element of `first`.
fn delayed(rw: &mut Rewriter, rows: Value, first: Value, dim: usize) -> Value {
    let rank = rw.ty(rows).rank();
    let across = AffineMap::projection(rank, (0..rank).filter(|&other| other != dim));
    let output = empty_like(rw, rows);
    map_into(rw, &[(first, across)], output, |rw, first| {
        let mut indices = loop_indices(rw, rank);
        let is_first = rw.compare_indices(IntPredicate::Eq, indices[dim], 0);
        let previous = rw.sub(indices[dim], 1);
        let previous = rw.max(previous, 0);
        indices[dim] = rw.index(previous);
        let earlier = rw.load(rows, indices);
        rw.select(is_first, first[0], earlier)
    })
}

/// The core op starts from a value: the region's neutral one, or else a flag that it has none yet.
fn scan(rw: &mut Rewriter, op: &ForeignOp, terms: Value, dim: usize) -> Value {
    let ty = rw.ty(terms).clone();
    let element = ty.element();
    let scalar = ty.scalar().expect("numbers");
    let fields = |inits| veclift::Scan { inputs: smallvec![terms], inits, dim, reverse: false };
    let kind = only_op(rw, op.regions[0])
        .and_then(|arith| Some(CombiningKind::of(arith.op)?.under(arith.flags)));
    if let Some(kind) = kind {
        let fields = fields(smallvec![rw.number(kind.neutral(scalar))]);
        return with_body(rw, fields, &[ty], &[element.clone(), element], |rw, arguments| {
            smallvec![apply_region(rw, op, arguments)]
        })[0];
    }

    let anything = rw.splat(&element, Number::zero(scalar));
    let [no, yes] = [false, true].map(|flag| rw.number(Number::bool(flag)));
    let results = [ty.clone(), Type::tensor(ty.shape(), Type::I1)];
    let arguments = [element.clone(), Type::I1, element];
    with_body(rw, fields(smallvec![anything, no]), &results, &arguments, |rw, arguments| {
        let &[running, has_begun, term] = arguments else { unreachable!("three arguments") };
        let next = rw.if_else(has_begun, |rw, has_begun| {
            smallvec![if has_begun { apply_region(rw, op, &[running, term]) } else { term }]
        });
        smallvec![rw.result(next), yes]
    })[0]
}

/// The accumulator takes each value that the region yields, so a row of one element leaves it as it is.
fn last_combined(
    rw: &mut Rewriter,
    running: Value,
    accumulator: Value,
    dim: usize,
    length: Mixed,
) -> Value {
    let rank = rw.ty(accumulator).rank();
    let has_combined = rw.compare_indices(IntPredicate::Sgt, length, 1);
    let last = rw.sub(length, 1);
    let last = rw.index(last);
    let choice = rw.if_else(has_combined, |rw, has_combined| {
        if !has_combined {
            return smallvec![accumulator];
        }
        smallvec![map_into(rw, &[], accumulator, |rw, _| {
            let mut indices = loop_indices(rw, rank);
            indices.insert(dim, last);
            rw.load(running, indices)
        })]
    });
    rw.result(choice)
}
