//! Lowering of ops that work row by row to ops of one dimension.

use veclift_ir::dialect::require;
use veclift_ir::dialect::vector::*;
use veclift_ir::*;

use super::{replace, result_type, stack};

pub fn bitcast_to_rows(rw: &mut Rewriter, op: OpId) -> Option<()> {
    require(rw.is::<BitCast>(op))?;
    by_rows(rw, op)
}

pub fn interleave_to_rows(rw: &mut Rewriter, op: OpId) -> Option<()> {
    require(rw.is::<Interleave>(op) || rw.is::<Deinterleave>(op))?;
    by_rows(rw, op)
}

pub fn gather_to_rows(rw: &mut Rewriter, op: OpId) -> Option<()> {
    require(rw.is::<Gather>(op))?;
    by_rows(rw, op)
}

/// Repeats an op for each step along the first dimension of its vector operands and results.
fn by_rows(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let types = rw.types(rw.results(op));
    let (&rows, row_shape) = types[0].shape().split_first().filter(|(_, row)| !row.is_empty())?;
    let row_types = vec![types[0].with_shape(row_shape); types.len()];
    let mut results: Values = types.iter().map(|ty| build::poison(rw, ty)).collect();
    for index in 0..rows {
        let mut fields = rw.op(op).clone();
        fields.for_each_operand(&mut |operand| {
            if rw.ty(*operand).is_vector() {
                *operand = build::extract(rw, *operand, &[index]);
            }
        });
        let row = rw.create(fields, &row_types);
        for (position, result) in results.iter_mut().enumerate() {
            *result = build::insert(rw, rw.results(row)[position], *result, &[index]);
        }
    }
    rw.replace(op, &results);
    Some(())
}

pub fn from_elements_to_rows(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let elements = rw.get::<FromElements>(op)?.elements.clone();
    let ty = Some(result_type(rw, op)).filter(|ty| ty.rank() > 1)?;
    let (row_type, length) =
        (ty.with_shape(&ty.shape()[1..]), elements.len() / ty.shape()[0] as usize);
    let value = stack(rw, &ty, |rw, index| {
        let elements = elements[index as usize * length..][..length].into();
        rw.value(FromElements { elements }, row_type.clone())
    });
    replace(rw, op, value)
}

pub fn to_elements_to_rows(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let source = rw.get::<ToElements>(op)?.source;
    let &[rows, _, ..] = rw.ty(source).shape() else { return None };
    let row_types = rw.types(&rw.results(op)[..rw.results(op).len() / rows as usize]);
    let mut lanes = Vec::new();
    for index in 0..rows {
        let source = build::extract(rw, source, &[index]);
        let row = rw.create(ToElements { source }, &row_types);
        lanes.extend_from_slice(rw.results(row));
    }
    rw.replace(op, &lanes);
    Some(())
}
