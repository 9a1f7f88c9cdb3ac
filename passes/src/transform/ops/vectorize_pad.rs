//! A `tensor.pad` as one transfer, which pads by itself where it leaves its source.

use veclift_ir::dialect::{InBounds, IntPredicate, tensor, veclift, vector};
use veclift_ir::*;

use super::{Reason, Rules};
use crate::build::empty_of;

/// `sizes` is at least the result's shape. If it is empty, that shape must be static.
pub fn vectorize_pad(
    rw: &mut Rewriter,
    op: OpId,
    sizes: &[i64],
    rules: Rules,
) -> Result<(), Reason> {
    let pad = rw.get::<tensor::Pad>(op).ok_or("it is not a `tensor.pad`")?.clone();
    let (ty, padding) = (rw.ty(rw.result(op)).clone(), rw.yielded(rw.body(op))[0]);
    let shape = if sizes.is_empty() { ty.shape() } else { sizes };
    let vector =
        Type::vector(shape, ty.element().as_scalar().ok_or("its elements are not scalars")?);
    if shape.len() != ty.rank()
        || vector.check_limits().is_err()
        || shape.iter().zip(ty.shape()).any(|(a, b)| a < b)
    {
        return Err("it needs a vector size for each dimension, no less than the result's");
    }
    if pad.low.iter().any(|&low| rw.known(low) != Some(0)) {
        return Err("it pads before its source");
    }
    let constant = rw.constant(padding);
    if constant.is_none() && rw.is_defined_inside(padding, op) {
        return Err("its padding is computed for each element");
    }

    rw.before(op);
    let padded_size = |dim: usize| {
        let size = rw.size(pad.source, dim);
        rw.add(size, pad.high[dim])
    };
    let padded: Vec<Mixed> = (0..ty.rank()).map(padded_size).collect();
    for dim in (0..ty.rank()).filter(|&dim| rules.guarded && ty.shape()[dim] == DYNAMIC) {
        let condition = rw.compare_indices(IntPredicate::Sle, padded[dim], shape[dim]);
        let message =
            format!("a size is {{0}}, but the schedule's vector size for it is {}", shape[dim]);
        let values = rw.indices(&padded[dim..=dim]);
        rw.create(veclift::Check { condition, values, message: message.into() }, &[]);
    }
    let padding = constant.map_or(padding, |number| rw.number(number));
    let (indices, map) =
        (Values::from_elem(rw.index(0), ty.rank()), AffineMap::identity(ty.rank()));
    let in_bounds = InBounds::from_elem(false, ty.rank());
    let read = vector::TransferRead {
        source: pad.source,
        indices: indices.clone(),
        padding,
        mask: None,
        map: map.clone(),
        in_bounds: in_bounds.clone(),
    };
    let (vector, dest) = (rw.value(read, vector), empty_of(rw, &ty, &padded));
    let result = rw
        .updated(vector::TransferWrite { vector, dest, indices, mask: None, map, in_bounds }, dest);
    rw.replace(op, &[result]);
    Ok(())
}
