//! Loops that overwrite a tensor tile by tile. Its first value can be computed tile by tile too.

use veclift_ir::dialect::tensor;
use veclift_ir::*;

use super::bounds::{candidates, is_at_least};
use crate::analysis::{Indices, Linear, Loop};

/// If loops within `container` carry a tensor only to read and overwrite each of its tiles exactly
/// once, the operand that gives it its first value.
pub fn overwritten_init(
    module: &Module,
    read: OpId,
    fields: &tensor::ExtractSlice,
    container: OpId,
) -> Option<(OpId, usize)> {
    let (mut carried, mut reader, mut loops) = (fields.source, read, Vec::new());
    // What the loop must yield for the tensor: in the innermost loop, the updated tensor.
    let mut update = None;
    loop {
        let Def::Argument(body, position) = module.def(carried) else { return None };
        let op = module.owner(body).filter(|&op| module.contains(container, op))?;
        let others: Vec<OpId> = module.users(carried).filter(|&user| user != reader).collect();
        match (update, &others[..]) {
            (None, &[insert]) if is_write_back(module, insert, fields) => {
                update = module.results(insert).first().copied();
            }
            (Some(_), []) => {}
            _ => return None,
        }
        let from_end = module.arguments(body).len() - position;
        let result = module.results(op).len().checked_sub(from_end)?;
        let is_passed_on = match module.op(op) {
            Op::For(_) => Some(module.yielded(body)[result]) == update,
            Op::Forall(_) => update.is_none(),
            _ => false,
        };
        let is_private = update.is_none_or(|update| module.uses(update).len() == 1);
        if !is_passed_on || !is_private || module.block_of(reader) != Some(body) {
            return None;
        }
        loops.extend(Loop::all_of(module, op));
        let operand = module.operands(op).len() - from_end;
        (carried, reader, update) =
            (module.operands(op)[operand], op, Some(module.results(op)[result]));
        if module.defining_op(carried).is_some() {
            return is_partition(module, &loops, &fields.slice, carried).then_some((op, operand));
        }
        if module.uses(carried).len() != 1 {
            return None;
        }
    }
}

fn is_write_back(module: &Module, op: OpId, read: &tensor::ExtractSlice) -> bool {
    match module.op(op) {
        Op::InsertSlice(tensor::InsertSlice { source, dest, slice })
        | Op::ParallelInsertSlice(tensor::ParallelInsertSlice { source, dest, slice }) => {
            *dest == read.source && source != dest && *slice == read.slice
        }
        _ => false,
    }
}

/// Whether the iterations of `loops` take each element of `whole` into exactly one `slice`.
fn is_partition(module: &Module, loops: &[Loop], slice: &Slice, whole: Value) -> bool {
    let (indices, mut walkers) = (&mut Indices::default(), 0);
    let zero = Linear::number(0);
    let is_equal = |a: &Linear, b: &Linear| a.distance_from(b) == Some(0);
    let mut is_covered = |dim: usize| {
        let (offset, size) = (slice.offsets[dim], slice.sizes[dim]);
        let extent = indices.size(module, whole, dim);
        let Some(walker) =
            loops.iter().find(|walker| Mixed::from(walker.variable(module)) == offset)
        else {
            return Some(
                module.known(offset) == Some(0) && is_equal(&indices.of(module, size), &extent),
            );
        };
        let is_repeated = slice.offsets[..dim].contains(&offset);
        walkers += 1;
        let ((lower, upper), step) =
            (walker.bounds(module, indices)?, walker.step(module, indices));
        let rest = &upper - &indices.of(module, offset);
        let sizes = candidates(module, indices, size)?;
        let is_single = is_at_least(&step, &upper);
        let is_full = |size: &Linear| {
            is_equal(size, &step) || is_equal(size, &rest) || (is_single && is_equal(size, &upper))
        };
        let is_bounded = is_single || sizes.iter().any(|size| is_equal(size, &step));
        let spans = is_equal(&lower, &zero) && is_equal(&upper, &extent);
        Some(!is_repeated && spans && is_bounded && sizes.iter().all(is_full))
    };
    (0..slice.sizes.len()).all(|dim| is_covered(dim) == Some(true)) && walkers == loops.len()
}
