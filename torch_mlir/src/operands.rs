//! The operands and the regions of `tm_tensor` ops.

use veclift_ir::dialect::linalg::Yield;

use crate::prelude::*;

/// The attribute that counts the inputs and the outputs.
pub const SEGMENTS: &str = "operandSegmentSizes";

/// The inputs and the outputs, which are ranked tensors of numbers. Each output has a result.
pub fn ins_and_outs(op: &ForeignOp) -> Result<(&[Value], &[Value])> {
    let counts = op.ints_of(SEGMENTS, 2)?;
    let total = op.operands.len();
    let fits = counts[0] >= 0 && counts[1] >= 0 && counts[0] + counts[1] == total as i64;
    ensure!(op, fits, "`{SEGMENTS}` does not count its {total} operands");
    op.inputs.iter().try_for_each(|ty| expect_numbers(op, ty))?;
    op.expect_types("results", &op.outputs, &op.inputs[counts[0] as usize..])?;
    Ok(op.operands.split_at(counts[0] as usize))
}

pub fn expect_numbers(op: &ForeignOp, ty: &Type) -> Result<()> {
    let is_plain = ty.as_tensor().is_some_and(|tensor| tensor.encoding.is_none());
    let holds_numbers = is_plain
        && match ty.element() {
            Type::Scalar(Scalar::Int(_, sign)) => sign == Signedness::Signless,
            element => element.is_scalar() || element.is_complex(),
        };
    ensure!(op, holds_numbers, "expected a ranked tensor of signless numbers, found `{ty}`");
    Ok(())
}

/// Indices and positions are integers that may be cast to and from `index`.
pub fn expect_indices(op: &ForeignOp, ty: &Type) -> Result<()> {
    let is_index = matches!(ty.element(), Type::Scalar(Scalar::Int(2.., _) | Scalar::Index));
    ensure!(op, is_index, "expected integers as indices, found `{ty}`");
    Ok(())
}

/// The sizes of a tensor, static exactly where its type is.
pub fn shape_of(rw: &mut Rewriter, tensor: Value) -> Vec<Mixed> {
    let ty = rw.ty(tensor).clone();
    let sizes = sizes_of(rw, tensor);
    spelt_as(rw, ty.shape(), &sizes)
}

pub fn expect_sizes(
    rw: &mut Rewriter,
    op: &ForeignOp,
    tensor: Value,
    sizes: &[Mixed],
) -> Result<()> {
    let ty = rw.ty(tensor).clone();
    ensure!(op, ty.rank() == sizes.len(), "expected rank {}, found `{ty}`", sizes.len());
    for (dim, (found, &expected)) in shape_of(rw, tensor).into_iter().zip(sizes).enumerate() {
        let message = format!("expected size {{1}} along dimension {dim} of `{ty}`, found {{0}}");
        compare_sizes(rw, op, IntPredicate::Eq, [found, expected], &message)?;
    }
    Ok(())
}

/// Requires `==` or `<=` of two sizes: now if both are static, and otherwise at run time. In the
/// message, `{0}` and `{1}` stand for them.
pub fn compare_sizes(
    rw: &mut Rewriter,
    op: &ForeignOp,
    predicate: IntPredicate,
    sizes: [Mixed; 2],
    message: &str,
) -> Result<()> {
    match sizes {
        [a, b] if a == b => {}
        [Mixed::Static(a), Mixed::Static(b)] if predicate == IntPredicate::Sle && a < b => {}
        [Mixed::Static(a), Mixed::Static(b)] => {
            let message = message.replace("{0}", &a.to_string()).replace("{1}", &b.to_string());
            return Err(op.error(message));
        }
        _ => {
            let values = rw.indices(&sizes);
            let condition = rw.compare(predicate, values[0], values[1]);
            rw.create(veclift::Check { condition, values, message: message.into() }, &[]);
        }
    }
    Ok(())
}

/// A tensor with one number everywhere.
pub fn filled(rw: &mut Rewriter, number: Number, sizes: &[Mixed]) -> Value {
    let value = rw.number(number);
    let dest = rw.empty(sizes, number.ty().into());
    let fill = rw.fill(value, dest);
    rw.result(fill)
}

/// Copies the op's region to the cursor, and returns what it yields for these arguments.
pub fn apply_region(rw: &mut Rewriter, op: &ForeignOp, arguments: &[Value]) -> Value {
    let mut map = ValueMap::default();
    map.insert_all(rw.arguments(op.regions[0]), arguments);
    rw.clone_body(op.regions[0], &mut map)[0]
}

/// The op that a region applies to two of its arguments, if it does nothing else.
pub fn only_op(module: &Module, body: Block) -> Option<&Arith> {
    let arith: &Arith = module.defined_by(module.yielded(body)[0])?;
    let &[a, b] = &arith.args[..] else { return None };
    let takes_arguments = a != b && [a, b].iter().all(|it| module.arguments(body).contains(it));
    (takes_arguments && module.ops(body).count() == 2).then_some(arith)
}

/// Creates a core op, whose region yields what `body` returns for its arguments.
pub fn with_body(
    rw: &mut Rewriter,
    fields: impl Into<Op>,
    results: &[Type],
    arguments: &[Type],
    body: impl FnOnce(&mut Rewriter, &[Value]) -> Values,
) -> Values {
    let op = rw.create(fields, results);
    let block = rw.add_region(op, arguments);
    let arguments = Values::from_slice(rw.arguments(block));
    rw.at(Cursor::End(block), |rw| {
        let values = body(rw, &arguments);
        rw.create(Yield { values }, &[]);
    });
    rw.results(op).into()
}
