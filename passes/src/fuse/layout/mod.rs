//! Chooses the order of each intermediate's dimensions, so that convolutions have their channels on
//! the lanes.
//!
//! ```text
//! %a[f, y, x] = sum of %in[c, y, x] * %w[f, c]         %a[y, x, f] = sum of %in[c, y, x] * %w[f, c]
//! %p = pad %a by [0, 1, 1]                        =>   %p = pad %a by [1, 1, 0]
//! %b[f, y, x] = sum of %p[f, y+i, x+j] * %k[f, i, j]   %b[y, x, f] = sum of %p[y+i, x+j, f] * %t[i, j, f]
//! ```
//!
//! `axes` finds the pixels and the channels, `choose` prices the move for each group of tensors, and
//! `permute` makes it. The last is right for any choice, since it copies where orders do not meet.

mod axes;
mod choose;
mod permute;
mod users;

pub use axes::has_window;
pub use permute::packs_factors;

use veclift_ir::dialect::Group;
use veclift_ir::*;

use super::{erase_dead_ops, is_on_tensors, operands, sweep};
use crate::query::*;

pub fn run(rw: &mut Rewriter, block: Block) {
    if let Some(axes) = axes::Axes::find(rw, block) {
        let orders = choose::orders(rw, block, axes);
        if !orders.is_empty() {
            permute::apply(rw, block, &orders);
            erase_dead_ops(rw, block);
            // A transposition may have become a plain copy.
            sweep(rw, block, operands::simplify);
        }
    }
    sweep(rw, block, users::follow_users);
}

/// For each dimension of a tensor in memory, which of the written ones it is.
type Order = Group;

fn is_identity(order: &[usize]) -> bool {
    order.is_sorted()
}

/// Sorts the dimensions by `key`, but leaves those of size 1 where they are.
fn sorted_by<K: Ord>(shape: &[i64], key: impl Fn(usize) -> K) -> Order {
    let mut long: Order = (0..shape.len()).filter(|&dim| shape[dim] != 1).collect();
    long.sort_by_key(|&dim| key(dim));
    let mut long = long.into_iter();
    (0..shape.len())
        .filter_map(|dim| if shape[dim] == 1 { Some(dim) } else { long.next() })
        .collect()
}

/// Whether the op works on its tensors in any order of their dimensions.
fn is_flexible(module: &Module, op: OpId) -> bool {
    let is_plain = |&value: &Value| {
        let ty = module.ty(value);
        ty.element().is_scalar() && (ty.is_ranked() || !ty.is_tensor())
    };
    let is_known = match module.op(op) {
        Op::Structured(_) => is_on_tensors(module, op) && only_computes(module, op),
        Op::ExtractSlice(_) | Op::InsertSlice(_) | Op::TensorCast(_) => true,
        Op::TensorCollapseShape(_) | Op::TensorExpandShape(_) => true,
        _ => false,
    };
    is_known && module.operands(op).iter().chain(module.results(op)).all(is_plain)
}

/// Whether the tensor is undefined, uniform or constant, and so can be had in any order for nothing.
fn is_free(module: &Module, tensor: Value) -> bool {
    let fill = filled_with(module, tensor).and_then(|_| module.destination(tensor));
    let origin = module.defining_op(fill.unwrap_or(tensor));
    origin.is_some_and(|op| matches!(module.op(op), Op::Empty(_) | Op::Constant(_)))
}

/// The operand in whose memory a result of a flexible op lies.
fn holder(module: &Module, op: OpId, result: Value) -> Value {
    module.destination(result).unwrap_or(module.operands(op)[0])
}

/// The dimension that a `tensor.dim` asks for, if that is known and exists.
fn asked_dim(module: &Module, op: OpId) -> Option<usize> {
    let Op::TensorDim(dim) = module.op(op) else { return None };
    let asked = usize::try_from(module.constant_int(dim.index)?).ok()?;
    (asked < module.ty(dim.source).rank()).then_some(asked)
}
