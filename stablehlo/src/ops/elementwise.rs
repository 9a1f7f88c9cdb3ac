//! Ops that compute each element from those at the same position.

use crate::prelude::*;
use crate::scalar::arithmetic::{Function, MAXIMUM, MINIMUM};
use crate::scalar::compare::Direction;
use crate::scalar::convert::convert;

/// Builds the op's one result, of `element`s, from its operands. Those of rank 0 count everywhere.
pub fn each(
    t: &mut Translator,
    op: &Hlo,
    element: Type,
    body: impl FnOnce(&mut Rewriter, &[Value]) -> Value,
) -> Result<Views> {
    let shape = op.outputs[0].shape();
    let mut inputs = t.views(&op.operands);
    for input in inputs.iter_mut().filter(|input| input.shape.len() < shape.len()) {
        *input = input.spread(&[], shape);
    }
    Ok(smallvec![elementwise(&mut t.rw, &inputs, shape, element, body)])
}

pub fn apply(t: &mut Translator, op: &Hlo, function: &Function) -> Result<Views> {
    let ty = &op.outputs[0];
    op.inputs.iter().try_for_each(|input| op.expect_type(input, ty))?;
    let kind = Kind::of(ty);
    ensure!(op, function.accepts(kind), "this op does not take `{}`", ty.element());
    each(t, op, signless(ty), |rw, args| function.apply(rw, kind, args))
}

pub fn conversion(t: &mut Translator, op: &Hlo) -> Result<Views> {
    let (from, to) = (&op.inputs[0], &op.outputs[0]);
    op.expect_result_shape(0, from.shape())?;
    if signless(from) == signless(to) {
        return Ok(smallvec![t.view(op.operands[0])]);
    }
    each(t, op, signless(to), |rw, args| convert(rw, args[0], from, to))
}

pub fn compare(t: &mut Translator, op: &Hlo) -> Result<Views> {
    op.expect_type(&op.inputs[1], &op.inputs[0])?;
    op.expect_result_shape(0, op.shape(0))?;
    let name = op.keyword("comparison_direction")?;
    let direction =
        Direction::named(name).ok_or_else(|| op.error(format!("`{name}` is unknown")))?;
    let kind = Kind::of(&op.inputs[0]);
    let order = op.keyword("compare_type").unwrap_or("NOTYPE");
    let is_total = kind == Kind::Float && order == "TOTALORDER";
    let usual = match kind {
        Kind::Signed => "SIGNED",
        Kind::Unsigned | Kind::Bool => "UNSIGNED",
        _ => "FLOAT",
    };
    let is_valid = is_total || order == usual || order == "NOTYPE";
    ensure!(op, is_valid, "expected `{usual}` for `{}`, found `{order}`", op.inputs[0]);
    each(t, op, Type::I1, |rw, args| {
        if !is_total {
            return direction.apply(rw, kind, args[0], args[1]);
        }
        let [lhs, rhs] = [args[0], args[1]].map(|x| total_order_key(rw, x));
        direction.apply(rw, Kind::Signed, lhs, rhs)
    })
}

pub fn is_finite(t: &mut Translator, op: &Hlo) -> Result<Views> {
    ensure!(
        op,
        Kind::of(&op.inputs[0]) == Kind::Float,
        "expected floats, found `{}`",
        op.inputs[0]
    );
    op.expect_result_shape(0, op.shape(0))?;
    each(t, op, Type::I1, |rw, args| rw.arith(ArithOp::IsFinite, args))
}

pub fn select(t: &mut Translator, op: &Hlo) -> Result<Views> {
    let ty = &op.outputs[0];
    expect_whole_or_one(op, 0, Type::I1)?;
    op.inputs[1..].iter().try_for_each(|input| op.expect_type(input, ty))?;
    each(t, op, signless(ty), |rw, args| rw.select(args[0], args[1], args[2]))
}

pub fn clamp(t: &mut Translator, op: &Hlo) -> Result<Views> {
    let ty = &op.outputs[0];
    op.expect_type(&op.inputs[1], ty)?;
    expect_whole_or_one(op, 0, ty.element())?;
    expect_whole_or_one(op, 2, ty.element())?;
    each(t, op, signless(ty), |rw, args| {
        let raised = MAXIMUM.apply(rw, Kind::of(ty), &[args[1], args[0]]);
        MINIMUM.apply(rw, Kind::of(ty), &[raised, args[2]])
    })
}

/// Checks that an operand has the result's shape, or rank 0.
fn expect_whole_or_one(op: &Hlo, operand: usize, element: Type) -> Result<()> {
    let shape = if op.shape(operand).is_empty() { &[] } else { op.outputs[0].shape() };
    op.expect_type(&op.inputs[operand], &Type::tensor(shape, element))
}

pub fn map_region(t: &mut Translator, op: &Hlo) -> Result<Views> {
    op.expect_count("results", op.outputs.len(), 1)?;
    let ty = &op.outputs[0];
    op.inputs.iter().try_for_each(|input| op.expect_result_shape(0, input.shape()))?;
    let scalars: Vec<_> = op.inputs.iter().map(|input| input.with_shape(&[])).collect();
    op.expect_region(&t.rw, 0, &scalars, &[ty.with_shape(&[])])?;
    let inputs: Vec<_> = op.operands.iter().map(|&operand| t.permuted(operand)).collect();
    let output = (empty(&mut t.rw, ty.shape(), signless(ty)), AffineMap::identity(ty.rank()));
    let generic = open_generic(&mut t.rw, &inputs, &[output], 0);
    let body = t.rw.body(generic);
    let elements = Values::from_slice(&t.rw.arguments(body)[..inputs.len()]);
    let mapped = t.at_end(body, |t| t.inline(op.regions[0], &elements))?;
    let results = close_generic(&mut t.rw, generic, mapped);
    t.results(&results)
}

/// An element that is wider than the other type's is a last dimension of those, the lowest first.
pub fn bitcast(t: &mut Translator, op: &Hlo) -> Result<Views> {
    let (from, to) = (&op.inputs[0], &op.outputs[0]);
    if signless(from) == signless(to) {
        return Ok(smallvec![t.view(op.operands[0])]);
    }
    let Some((source, target)) = signless(from).as_scalar().zip(signless(to).as_scalar()) else {
        return Err(op.error(format!("expected real elements in `{from}` and `{to}`")));
    };
    if source.bits() == target.bits() {
        op.expect_result_shape(0, from.shape())?;
        return each(t, op, target.into(), |rw, args| rw.cast(ArithOp::Bitcast, args[0], target));
    }
    let is_split = source.bits() > target.bits();
    let (wide, narrow) = if is_split { (source, target) } else { (target, source) };
    let (words, parts) = if is_split { (from, to) } else { (to, from) };
    let count = i64::from(wide.bits() / narrow.bits());
    let fits =
        wide.bits() % narrow.bits() == 0 && parts.shape() == [words.shape(), &[count]].concat();
    ensure!(op, fits, "`{from}` and `{to}` do not have the same bits");
    let (word, part) = (Scalar::int(wide.bits() as u8), Scalar::int(narrow.bits() as u8));
    let leading: Vec<_> = (0..words.rank()).map(Some).collect();
    if is_split {
        let spread = t.view(op.operands[0]).spread(&leading, to.shape());
        let split = map(&mut t.rw, &[spread], to.shape(), target.into(), |rw, args| {
            let position = loop_index(rw, words.rank());
            let amount = rw.mul(position, i64::from(part.bits()));
            let amount = rw.index(amount);
            let amount = rw.cast(ArithOp::IndexCast, amount, word);
            let bits = rw.cast(ArithOp::Bitcast, args[0], word);
            let shifted = rw.arith(ArithOp::ShRUI, &[bits, amount]);
            let low = rw.cast(ArithOp::TruncI, shifted, part);
            rw.cast(ArithOp::Bitcast, low, target)
        });
        return t.results(&[split]);
    }
    let (whole, rank) = (t.tensor(op.operands[0]), words.rank());
    let column = |position: i64| {
        let indices = (0..rank).map(AffineExpr::dim).chain([position.into()]);
        (whole, AffineMap::new(rank, 0, indices))
    };
    let columns: Vec<_> = (0..count).map(column).collect();
    let output = (empty(&mut t.rw, to.shape(), target.into()), AffineMap::identity(rank));
    let joined = generic(&mut t.rw, &columns, &[output], 0, |rw, args| {
        let mut bits = rw.number(Number::zero(word));
        for (position, &element) in (0..count).zip(args) {
            let element = rw.cast(ArithOp::Bitcast, element, part);
            let element = rw.cast(ArithOp::ExtUI, element, word);
            let amount = rw.number(Number::int(word, position * i64::from(part.bits())));
            let placed = rw.arith(ArithOp::ShLI, &[element, amount]);
            bits = rw.arith(ArithOp::OrI, &[bits, placed]);
        }
        smallvec![rw.cast(ArithOp::Bitcast, bits, target)]
    });
    t.results(&joined)
}
