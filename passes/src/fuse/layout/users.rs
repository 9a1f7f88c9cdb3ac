//! Lets a contraction write its result in the order in which its users read it.
//!
//! ```text
//! %g = generic (n, m, k) -> sum of %dy[k, n] * %x[k, m]      %g = generic (m, n, k) -> the same
//! %a = generic (m, n) -> %mean[m, n] + %g[n, m]         =>   %a = ... %g[m, n]
//! %b = generic (m, n) -> %g[n, m] * %g[n, m]                 %b = ... %g[m, n] * %g[m, n]
//! ```
//!
//! The schedule then only exchanges the roles of its factors, and nothing is transposed.

use veclift_ir::dialect::Group;
use veclift_ir::*;

use crate::build::sizes_of;
use crate::fuse::classify::*;
use crate::fuse::edit::change;
use crate::fuse::{is_on_tensors, remark};
use crate::query::*;

pub fn follow_users(rw: &mut Rewriter, op: OpId) -> bool {
    let &[init] = &structured(rw, op).outputs[..] else { return false };
    let Some(order) = better_order(rw, op) else { return false };
    let Some(start) = filled_with(rw, init) else { return false };
    let permutation = AffineMap::projection(order.len(), order.iter().copied());

    let sizes = sizes_of(rw, init);
    let sizes: Vec<_> = order.iter().map(|&dim| sizes[dim]).collect();
    let empty = rw.empty(&sizes, rw.ty(init).element());
    let fill = rw.fill(start, empty);
    let (result, position) = (rw.result(op), rw.operands(op).len() - 1);
    rw.set_operand(op, position, rw.result(fill));
    rw.set_type(result, rw.ty(empty).clone());
    let own = Use { op, position: position as u32 };
    for Use { op, position } in [rw.uses(result), &[own]].concat() {
        let position = position as usize;
        change(rw, op, |fields| fields.maps[position] = permutation.after(&fields.maps[position]));
    }
    remark(rw, op, true, || "writes its result in the order in which that is read".into());
    true
}

/// The order of a contraction's dimensions that all its users have, if that has another row or
/// column innermost. Tiles along a batch would be scattered.
fn better_order(module: &Module, op: OpId) -> Option<Group> {
    if !reuses_inputs(module, op) || !is_detached(module, op) {
        return None;
    }
    let fields = structured(module, op);
    let mut orders = module.uses(module.result(op)).iter().map(|&used| order_in(module, used));
    let order = orders.next()??;
    let innermost = *order.last().filter(|&&dim| dim + 1 != order.len())?;
    let lanes = fields.output_maps()[0].projected_permutation()?[innermost];
    let is_batch = fields.maps.iter().all(|map| map.uses_dim(lanes));
    (!is_batch && orders.all(|other| other.as_ref() == Some(&order))).then_some(order)
}

/// For each dimension of an elementwise user's result, that of the input which it runs along.
fn order_in(module: &Module, Use { op, position }: Use) -> Option<Group> {
    let fields = is_on_tensors(module, op).then(|| structured(module, op))?;
    let input = fields.maps[..fields.inputs.len()].get(position as usize)?;
    let output = &fields.output_maps()[0];
    if !input.is_permutation() || !output.is_permutation() {
        return None;
    }
    output.plain_dims().map(|dim| input.position_of(dim)).collect()
}
