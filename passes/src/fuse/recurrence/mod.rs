//! Products in a loop, as in a recurrent network, where each step has few rows for large weights.
//!
//! ```text
//! for %t = 0 to %n (%h) {                       %all = %x[0..%n] * %w
//!   %a = %x[%t] * %w                            for %t = 0 to %n (%h) {
//!   %b = %h * %u[0..256]                  =>      %bc = %h * %u[0..512]
//!   %c = %h * %u[256..512]                        yield f(%all[%t], %bc[0..256], %bc[256..512])
//!   yield f(%a, %b, %c)                         }
//! }
//! ```
//!
//! `gates` joins the products of neighbouring slices. `plan` finds what does not wait for the carried
//! state, and `batch` computes that for many steps at once. `panels` packs the weights of the rest.

mod batch;
mod gates;
mod panels;
mod plan;
mod sizes;

use veclift_ir::dialect::linalg::Structured;
use veclift_ir::dialect::scf;
use veclift_ir::*;

use super::classify::reuses_inputs;
use super::elementwise::absorb_producers;
use super::{erase_dead_ops, nodes};

/// A product with more rows than this in each step gains nothing from more, nor from packing early.
const MOST_ROWS: i64 = 64;

/// Says whether any loop changed.
pub fn run(rw: &mut Rewriter, scope: OpId) -> bool {
    let before = rw.op_count();
    for op in rw.nested_of::<scf::For>(scope).into_iter().rev() {
        let body = rw.body(op);
        let products = products(rw, body);
        if products.is_empty() || rw.enclosing::<Structured>(op).is_some() {
            continue;
        }
        // Weights are often transposed on their way to a product.
        for &product in &products {
            absorb_producers(rw, product, false);
        }
        sizes::hoist(rw, op);
        gates::join(rw, &products);
        if let Some(plan) = plan::Plan::of(rw, op) {
            batch::apply(rw, &plan);
        }
        erase_dead_ops(rw, body);
    }
    rw.op_count() != before
}

/// Comes after fusion, which would take the copies back into their products. Says if it made any.
pub fn pack_weights(rw: &mut Rewriter, scope: OpId) -> bool {
    let before = rw.op_count();
    for op in rw.nested_of::<scf::For>(scope) {
        for product in products(rw, rw.body(op)) {
            panels::pack(rw, product);
        }
    }
    rw.op_count() != before
}

fn products(module: &Module, block: Block) -> Vec<OpId> {
    let mut ops = nodes(module, block);
    ops.retain(|&op| reuses_inputs(module, op) && module.is_pure(op) && has_numbers(module, op));
    ops
}

/// Whether each result is a ranked tensor of numbers.
fn has_numbers(module: &Module, op: OpId) -> bool {
    let types = || module.results(op).iter().map(|&result| module.ty(result));
    types().all(|ty| ty.as_tensor().is_some() && ty.element().is_scalar())
}
