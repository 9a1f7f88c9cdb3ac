//! Sorting, and the selection of the greatest elements.

use veclift_ir::dialect::func::Call;
use veclift_ir::dialect::linalg::Yield;
use veclift_ir::dialect::veclift::Sort;

use crate::prelude::*;
use crate::scalar::compare::Direction;

/// The sort is stable whether it is asked to be or not.
pub fn sort(t: &mut Translator, op: &Hlo) -> Result<Views> {
    ensure!(op, !op.inputs.is_empty(), "expected an operand");
    op.expect_types("results", &op.outputs, &op.inputs)?;
    let rank = op.shape(0).len() as i64;
    let dim = op.int_or("dimension", -1)?;
    ensure!(op, (-rank..rank).contains(&dim), "`{}` has no dimension {dim}", op.inputs[0]);
    op.expect_region(&t.rw, 0, &pairs_of(&op.inputs), &[Type::tensor(&[], Type::I1)])?;
    let fields = all_operands(t, op, dim.rem_euclid(rank) as usize)?;
    build(t, fields, |t, a, b| Ok(t.inline(op.regions[0], &interleaved(a, b))?[0]))
}

/// Floats go by their total order, and of equal elements the earlier one comes first.
pub fn top_k(t: &mut Translator, op: &Hlo) -> Result<Views> {
    op.expect_count("operands", op.operands.len(), 1)?;
    let ty = &op.inputs[0];
    ensure!(op, ty.rank() > 0 && !ty.holds_complex(), "expected rows of reals, found `{ty}`");
    let dim = ty.rank() - 1;
    let shape = shortened(op, dim, op.int("k")?)?;
    let results = [ty.with_shape(&shape), Type::tensor(&shape, Scalar::I32)];
    op.expect_types("results", &op.outputs, &results)?;
    let keys: Values = smallvec![t.tensor(op.operands[0])];
    let fields = Sort { inputs: keys.clone(), keys, outputs: empty_results(t, op), dim };
    let greater = Direction::named("GT").expect("a direction");
    build(t, fields, |t, a, b| {
        if Kind::of(ty) != Kind::Float {
            return Ok(greater.apply(&mut t.rw, Kind::of(ty), a[0], b[0]));
        }
        let [a, b] = [a[0], b[0]].map(|float| total_order_key(&mut t.rw, float));
        Ok(greater.apply(&mut t.rw, Kind::Signed, a, b))
    })
}

/// The custom call of `approx_max_k`, whose result is exact here. The second half of its operands
/// is padding, which an exact result has no use for.
pub fn approximate_top_k(t: &mut Translator, op: &Hlo) -> Result<Views> {
    let count = op.outputs.len();
    ensure!(op, count > 0, "expected a result");
    op.expect_count("operands", op.operands.len(), 2 * count)?;
    let (Some(Attribute::Array(callees)), Some(Attribute::Dictionary(settings))) =
        (op.attributes.get("called_computations"), op.attributes.get("mhlo.backend_config"))
    else {
        return Err(op.error("expected `called_computations` and `mhlo.backend_config`"));
    };
    let [Attribute::Symbol(callee)] = &callees[..] else {
        return Err(op.error("expected one comparator in `called_computations`"));
    };
    let rank = op.shape(0).len().min(op.outputs[0].rank()) as i64;
    let dim = settings.get("reduction_dim").and_then(Attribute::as_int);
    let Some(dim) = dim.filter(|dim| (0..rank).contains(dim)) else {
        return Err(op.error(format!("expected a `reduction_dim` below {rank}")));
    };
    let shape = shortened(op, dim as usize, op.outputs[0].shape()[dim as usize])?;
    let results: Vec<_> = op.inputs[..count].iter().map(|ty| ty.with_shape(&shape)).collect();
    op.expect_types("results", &op.outputs, &results)?;
    let fields = all_operands(t, op, dim as usize)?;
    build(t, fields, |t, a, b| {
        let mut arguments = Values::new();
        for (element, ty) in interleaved(a, b).into_iter().zip(pairs_of(&results)) {
            let source = filled(&mut t.rw, element, &[]);
            arguments.push(reinterpret(&mut t.rw, source, ty));
        }
        let call = Call { callee: callee.clone(), arguments };
        let answer = t.rw.value(call, Type::tensor(&[], Type::I1));
        Ok(t.rw.load(answer, Values::new()))
    })
}

/// The first operand's shape, with only `kept` elements along `dim`.
fn shortened(op: &Hlo, dim: usize, kept: i64) -> Result<Shape> {
    let mut shape = Shape::from_slice(op.shape(0));
    let length = std::mem::replace(&mut shape[dim], kept);
    ensure!(op, (0..=length).contains(&kept), "cannot keep {kept} of {length} elements");
    Ok(shape)
}

/// A sort of one operand for each result, all of which the comparator sees.
fn all_operands(t: &mut Translator, op: &Hlo, dim: usize) -> Result<Sort> {
    let mut keys = Values::new();
    for (&operand, ty) in op.operands.iter().zip(&op.inputs).take(op.outputs.len()) {
        op.expect_type(ty, &ty.with_shape(op.shape(0)))?;
        keys.push(t.tensor(operand));
    }
    Ok(Sort { inputs: keys.clone(), keys, outputs: empty_results(t, op), dim })
}

fn empty_results(t: &mut Translator, op: &Hlo) -> Values {
    op.outputs.iter().map(|ty| empty(&mut t.rw, ty.shape(), signless(ty))).collect()
}

/// What a comparator takes: two elements of each operand.
fn pairs_of(operands: &[Type]) -> Vec<Type> {
    operands.iter().flat_map(|ty| [ty.with_shape(&[]), ty.with_shape(&[])]).collect()
}

fn interleaved(a: &[Value], b: &[Value]) -> Values {
    a.iter().zip(b).flat_map(|(&a, &b)| [a, b]).collect()
}

fn build(
    t: &mut Translator,
    fields: Sort,
    precedes: impl FnOnce(&mut Translator, &[Value], &[Value]) -> Result<Value>,
) -> Result<Views> {
    let elements = fields.argument_types(&t.rw);
    let results = t.rw.types(&fields.outputs);
    let sort = t.rw.create(fields, &results);
    let body = t.rw.add_region(sort, &elements);
    let arguments = Values::from_slice(t.rw.arguments(body));
    let (a, b) = arguments.split_at(arguments.len() / 2);
    let answer = t.at_end(body, |t| precedes(t, a, b))?;
    t.rw.at(Cursor::End(body), |rw| rw.create(Yield { values: smallvec![answer] }, &[]));
    t.results(&Values::from_slice(t.rw.results(sort)))
}
