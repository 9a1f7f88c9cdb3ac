//! Recognises a concatenation of the bit fields of one tensor, as when 4-bit weights are unpacked.
//!
//! ```text
//! %low = %w & 15                             %f = generic (n, h, k) -> (%w[n, k] >> [0, 4][h]) & 15
//! %high = %w >> 4                      =>    %r = collapse_shape %f
//! %r = concat dim(1) %low, %high
//! ```
//!
//! That is one elementwise op, which a product can take in.

use veclift_ir::dialect::arith::Arith;
use veclift_ir::dialect::arith::ArithOp::{self, AndI, ShLI, ShRSI, ShRUI};
use veclift_ir::dialect::linalg::Structured;
use veclift_ir::dialect::tensor;
use veclift_ir::*;

use crate::build::{empty_of, map_into, reshape};
use crate::query::{covers, filled_with, structured};

/// How many steps the search for a field's source takes.
const REACH: usize = 16;

/// Some bits of each element of `source`, extended to its type.
#[derive(Clone, Copy)]
struct Field {
    source: Value,
    start: u32,
    width: u32,
    /// How far they have then been shifted to the left.
    zeros: u32,
    is_signed: bool,
}

pub fn expand(rw: &mut Rewriter, concat: &tensor::Concat, ty: &Type) -> Option<Value> {
    let part = rw.ty(concat.inputs[0]).clone();
    let scalar = part.element().as_scalar().filter(|scalar| matches!(scalar, Scalar::Int(..)))?;
    ty.element_count().and(part.element_count()).filter(|&count| count > 0)?;
    let fields: Vec<_> = concat.inputs.iter().map(|&input| field(rw, input, REACH)).collect();
    let Field { source, width, is_signed, .. } = fields[0];
    let is_alike =
        |it: &Field| (it.source, it.width, it.zeros, it.is_signed) == (source, width, 0, is_signed);
    if width == scalar.bits()
        || !fields.iter().all(is_alike)
        || concat.inputs.iter().any(|&input| *rw.ty(input) != part)
    {
        return None;
    }

    let number = |value: u32| Number::from_bits(scalar, value.into());
    let spare = scalar.bits() - width;
    let shift = |field: &Field| number(if is_signed { spare - field.start } else { field.start });
    let shifts: Vec<_> = fields.iter().map(shift).collect();
    let shifts = rw.dense(Dense::from_numbers(part.with_shape(&[fields.len() as i64]), &shifts));
    let sizes = |shape: &[i64]| Vec::from_iter(shape.iter().map(|&size| Mixed::Static(size)));
    let source = reshape(rw, source, &sizes(part.shape()));
    let mut shape = Shape::from_slice(part.shape());
    shape.insert(concat.dim, fields.len() as i64);
    let others = (0..shape.len()).filter(|&dim| dim != concat.dim);
    let inputs = [
        (source, AffineMap::projection(shape.len(), others)),
        (shifts, AffineMap::projection(shape.len(), [concat.dim])),
    ];
    let empty = empty_of(rw, &part.with_shape(&shape), &sizes(&shape));
    let unpacked = map_into(rw, &inputs, empty, |rw, elements| {
        let (first, second, operand) = match is_signed {
            true => (ShLI, ShRSI, number(spare)),
            false => (ShRUI, AndI, Number::from_bits(scalar, (1 << width) - 1)),
        };
        let (shifted, operand) = (rw.arith(first, &elements[..2]), rw.number(operand));
        rw.arith(second, &[shifted, operand])
    });
    Some(reshape(rw, unpacked, &sizes(ty.shape())))
}

/// What the elements of a static tensor are, in their order: at worst, all their own bits.
fn field(module: &Module, tensor: Value, reach: usize) -> Field {
    let inner = || {
        let (op, reach) = (module.defining_op(tensor)?, reach.checked_sub(1)?);
        match module.op(op) {
            Op::TensorExpandShape(_) | Op::TensorCollapseShape(_) => {
                let source = module.operands(op)[0];
                module.ty(source).element_count().map(|_| field(module, source, reach))
            }
            _ if matches!(module.get::<Structured>(op)?.output_maps(), [map] if map.is_identity()) => {
                element_field(module, op, module.yielded(module.body(op))[0], reach)
            }
            _ => None,
        }
    };
    let width = module.scalar(tensor).bits();
    inner().unwrap_or(Field { source: tensor, start: 0, width, zeros: 0, is_signed: false })
}

/// The same for a value in the body of the elementwise `op`.
fn element_field(module: &Module, op: OpId, value: Value, reach: usize) -> Option<Field> {
    let reach = reach.checked_sub(1)?;
    if let Some((input, map)) = input_of(module, op, value) {
        let ty = module.ty(input);
        let is_in_order = ty.is_tensor()
            && Some(ty.element_count()?) == module.ty(module.result(op)).element_count()
            && covers(map, ty.shape())
            && map.plain_dims().is_sorted();
        return is_in_order.then(|| field(module, input, reach));
    }
    if let Some(chosen) = chosen(module, value) {
        return element_field(module, op, chosen, reach);
    }
    let (step, operand, number) = with_number(module, op, value)?;
    let inner = element_field(module, op, operand, reach)?;
    let bits = module.scalar(value).bits();
    if step == AndI {
        let width = number.count_ones();
        let is_mask = width == number.trailing_ones() && (1..=inner.width).contains(&width);
        return (is_mask && inner.zeros == 0).then_some(Field { width, is_signed: false, ..inner });
    }
    let shift = u32::try_from(number).ok().filter(|&shift| shift < bits)?;
    let width = bits - shift;
    match step {
        ShLI if inner.width == bits => Some(Field { width, zeros: shift, ..inner }),
        ShRUI | ShRSI if inner.width + inner.zeros == bits => {
            let start = shift.checked_sub(inner.zeros)?;
            Some(Field { start, width, zeros: 0, is_signed: step == ShRSI, ..inner })
        }
        _ => None,
    }
}

/// What a `select` on a comparison of constants gives, as around each shift from StableHLO.
fn chosen(module: &Module, value: Value) -> Option<Value> {
    let choice = module.defined_by::<Arith>(value).filter(|it| it.op == ArithOp::Select)?;
    let test = module.defined_by::<Arith>(choice.args[0])?;
    let numbers: Option<Vec<_>> = test.args.iter().map(|&arg| module.constant(arg)).collect();
    let holds = eval::apply(test.op, &numbers?, Scalar::I1)?.bits() != 0;
    Some(choice.args[if holds { 1 } else { 2 }])
}

/// The op that makes `value` of an operand and a number, with those two.
fn with_number(module: &Module, op: OpId, value: Value) -> Option<(ArithOp, Value, u64)> {
    let arith = module.defined_by::<Arith>(value)?;
    let &[operand, number] = &arith.args[..] else { return None };
    let number = input_of(module, op, number).map_or(number, |(input, _)| input);
    let number = module.constant_splat(filled_with(module, number).unwrap_or(number))?;
    Some((arith.op, operand, number.bits()))
}

fn input_of(module: &Module, op: OpId, element: Value) -> Option<(Value, &AffineMap)> {
    let fields = structured(module, op);
    let elements = &module.arguments(module.body(op))[..fields.inputs.len()];
    fields.operands().nth(elements.iter().position(|&it| it == element)?)
}
