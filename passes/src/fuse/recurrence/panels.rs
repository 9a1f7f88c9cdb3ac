//! Packs weights that are not constant once, before the loop whose products read them.
//!
//! ```text
//! for %t {                                    %p[b, k, n] = %w[k, 64 * b + n]
//!   %y[m, n] = sum of %h[m, k] * %w[k, n] =>  for %t {
//! }                                             %y[m, b, n] = sum of %h[m, k] * %p[b, k, n]
//!                                             }
//! ```
//!
//! The schedule then reads each panel in place, from front to back.

use veclift_ir::dialect::{Group, require, scf};
use veclift_ir::*;

use super::MOST_ROWS;
use crate::build::{expand, map_into};
use crate::fuse::edit::change;
use crate::fuse::loops::{Split, groups_of};
use crate::fuse::remark;
use crate::query::structured;

/// A row of a panel: four of the widest vectors, as in the widest register tile.
const PANEL_BYTES: i64 = 256;

/// Smaller weights stay in L1 as they lie, and larger ones are not worth a second copy.
const WEIGHT_BYTES: std::ops::RangeInclusive<i64> = 64 << 10..=32 << 20;

/// Tuned: the copy takes as long as a few steps gain.
const LEAST_STEPS: i64 = 16;

pub fn pack(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let (position, outermost) = (0..2).find_map(|at| Some((at, repeating_loop(rw, op, at)?)))?;
    let weights = structured(rw, op).inputs[position];
    let &[depth, columns] = rw.ty(weights).shape() else { return None };
    let width = PANEL_BYTES / rw.scalar(weights).bytes() as i64;
    require(columns > width && columns % width == 0)?;
    let groups: Vec<Group> = groups_of([1, 2].into_iter());
    let sizes = [depth, columns / width, width].map(Mixed::Static);
    Split::new(rw, op, position, &groups, &sizes)?.apply(rw.before(op), op);

    let split = expand(rw.before(outermost), weights, groups, &sizes);
    let empty = rw.empty(&[sizes[1], sizes[0], sizes[2]], rw.ty(weights).element());
    let exchange = AffineMap::projection(3, [1, 0, 2]);
    let panels = map_into(rw, &[(split, exchange.clone())], empty, |_, elements| elements[0]);
    change(rw, op, |fields| {
        fields.inputs[position] = panels;
        fields.maps[position] = exchange.after(&fields.maps[position]);
    });
    remark(rw, op, true, || "reads weights that are packed before the loop".into());
    Some(())
}

/// The outermost loop that repeats the product of a few rows with the matrix at `position`, if that
/// pays for packing it.
fn repeating_loop(module: &Module, op: OpId, position: usize) -> Option<OpId> {
    let fields = structured(module, op);
    require(fields.inputs.len() == 2 && fields.outputs.len() == 1)?;
    let (weights, map) = (fields.inputs[position], &fields.maps[position]);
    let &[depth, column] = &map.projected_permutation()?[..] else { return None };
    require(fields.is_reduction(depth) && !fields.is_reduction(column))?;
    require(fields.maps[2].results().last()?.as_dim() == Some(column))?;
    require(!fields.maps[1 - position].uses_dim(column))?;
    let scalar = module.ty(weights).element().as_scalar()?;
    require(scalar.is_float() && scalar == module.scalar(module.result(op)))?;
    let count = module.ty(weights).element_count()?;
    require(WEIGHT_BYTES.contains(&count.saturating_mul(scalar.bytes() as i64)))?;
    let points = fields.static_extents(module).into_iter().fold(1, static_product);
    require((1..=MOST_ROWS).contains(&(points / count)) && !is_constant(module, weights))?;

    let repeats =
        |&outer: &OpId| module.is::<scf::For>(outer) && !module.is_defined_inside(weights, outer);
    let outermost = module.ancestors(op).skip(1).take_while(repeats).last()?;
    let bounds: &scf::For = module.get(outermost)?;
    let steps =
        module.constant_int(bounds.upper)?.checked_sub(module.constant_int(bounds.lower)?)?;
    (steps >= LEAST_STEPS).then_some(outermost)
}

/// Whether the tensor is a view of a constant, which the schedule packs itself.
fn is_constant(module: &Module, tensor: Value) -> bool {
    let source = |&view: &Value| match module.op(module.defining_op(view)?) {
        Op::ExtractSlice(slice) => Some(slice.source),
        Op::TensorCollapseShape(reshape) => Some(reshape.source),
        Op::TensorExpandShape(reshape) => Some(reshape.source),
        _ => None,
    };
    std::iter::successors(Some(tensor), source).any(|view| module.constant_dense(view).is_some())
}
