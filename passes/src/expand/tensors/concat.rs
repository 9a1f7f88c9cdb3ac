//! Gives concatenations fewer and larger parts, so that less is copied.
//!
//! ```text
//! %c = concat %a, %b                       %c = concat %a, %b
//! %d = concat %a, %b, %n             =>    %d = concat %c, %n
//! %e = concat %x[0:8], %x[8:16], %m        %e = concat %x[0:16], %m
//! ```

use rustc_hash::FxHashMap;
use veclift_ir::dialect::tensor::{Concat, ExtractSlice};
use veclift_ir::*;

pub fn merge_parts(rw: &mut Rewriter, ops: &[OpId]) {
    // For each first part, the latest concatenation that has it, with all its parts as written.
    let mut latest = FxHashMap::<(Value, usize, Option<Block>), (Values, Value)>::default();
    for &op in ops {
        let Some(Concat { inputs: written, dim }) = rw.get(op).cloned() else { continue };
        let key = (written[0], dim, rw.block_of(op));
        let mut rest = written.clone();
        if let Some((start, whole)) = latest.insert(key, (written, rw.result(op)))
            && rest.starts_with(&start)
        {
            rest.drain(1..start.len());
            rest[0] = whole;
        }
        let mut inputs = Values::new();
        for part in rest {
            let joined = inputs.last().and_then(|&last| joined(rw.before(op), last, part, dim));
            if joined.is_some() {
                inputs.pop();
            }
            inputs.push(joined.unwrap_or(part));
        }
        rw.update(op, |concat: &mut Concat| concat.inputs = inputs);
    }
}

/// One window for two of the same tensor, if the second follows the first along `dim`.
fn joined(rw: &mut Rewriter, first: Value, second: Value, dim: usize) -> Option<Value> {
    let ExtractSlice { source, mut slice } = rw.defined_by::<ExtractSlice>(first)?.clone();
    let next = rw.defined_by::<ExtractSlice>(second).filter(|next| next.source == source)?;
    if rw.ty(first).rank() != slice.sizes.len() || rw.known(slice.strides[dim]) != Some(1) {
        return None;
    }
    let (length, more) = (rw.known(slice.sizes[dim])?, rw.known(next.slice.sizes[dim])?);
    let end = rw.known(slice.offsets[dim])?.checked_add(length)?;
    let mut expected = slice.clone();
    (expected.offsets[dim], expected.sizes[dim]) = (next.slice.offsets[dim], next.slice.sizes[dim]);
    let is_inside = length > 0 && more > 0 && end.checked_add(more)? <= rw.ty(source).shape()[dim];
    if next.slice != expected || rw.known(expected.offsets[dim]) != Some(end) || !is_inside {
        return None;
    }
    slice.sizes[dim] = Mixed::Static(length + more);
    Some(rw.window(source, slice))
}
