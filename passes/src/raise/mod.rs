//! Raises loops of scalar loads and stores into structured ops, for the default schedule to take.
//!
//! ```text
//! scf.for %t = 0 to %m {                     scf.for %t = 0 to %m {
//!   scf.for %k = 0 to %n {                     scf.if (both loops run, and are worth lanes) {
//!     scf.for %j = 0 to %n {                     linalg.generic {(k), (k, j), (j)}
//!       x[t + 1, j] += x[t, k] * a[k, j]  =>       ins(x[t, 0..n], a) outs(x[t + 1, 0..n])
//!     }                                        } else {
//!   }                                            the two loops, as they were
//! }                                            }
//!                                            }
//! ```
//!
//! Loops are tried from the outside in. One that cannot be raised stays, and those in it get their
//! turn. An attempt has these steps, of which only the last changes anything:
//!
//! 1. [`scan`] reads the loop as statements in a box of loops, with [affine] subscripts.
//!    [Triangles](triangles) count as the box around them, and [`bounds`] sees to its corners.
//! 2. [`groups`] gathers neighbouring statements that can be one op.
//! 3. [`plan`] asks the [dependence] test which loops may move into those ops. What cannot be
//!    proved but can be tested becomes a [premise](premises).
//! 4. [`emit`] builds the ops on [views], and keeps the old loops for when a premise fails.
//!
//! Before that, the [fills] of what the loop overwrites shrink. An attempt looks at a bounded
//! number of ops, so the pass is linear.

mod affine;
mod body;
mod bounds;
mod dependence;
mod emit;
mod fills;
mod groups;
mod plan;
mod premises;
mod scan;
mod space;
mod triangles;
mod views;

use veclift_ir::{Module, Op, OpId, Remark, Rewriter};

use crate::analysis::{Indices, Memory, is_scalar_loop};
use crate::nest::Reason;
use plan::Plan;

const PASS: &str = "raise";

/// The op that stands in the way, and why.
type Refusal = (OpId, Reason);

/// Raises the scalar loops in `scope`.
pub fn run(rw: &mut Rewriter, scope: OpId) {
    let mut memory = Memory::default();
    let mut pending = Vec::new();
    push_holders(rw, scope, &mut pending);
    while let Some(op) = pending.pop() {
        if is_scalar_loop(rw, op) {
            fills::trim(rw, &mut memory, op);
            match Plan::of(rw, &mut memory, op) {
                Ok(plan) => {
                    rw.remark(|| plan.remark(rw));
                    emit::emit(rw, &mut memory.indices, &plan);
                    // Some forms speak of the loop's results.
                    memory.indices = Indices::default();
                    continue;
                }
                Err(refusal) => rw.remark(|| refused(rw, op, refusal)),
            }
        }
        push_holders(rw, op, &mut pending);
    }
}

/// Adds the ops in `op` that are or may hold loops, the first one last.
fn push_holders(module: &Module, op: OpId, pending: &mut Vec<OpId>) {
    let may_hold = |&child: &OpId| {
        !module.regions(child).is_empty() && !matches!(module.op(child), Op::Structured(_))
    };
    pending.extend(module.children(op).rev().filter(may_hold));
}

fn refused(module: &Module, op: OpId, (culprit, reason): Refusal) -> Remark {
    let is_outer = module.any_nested(op, &mut |inner| is_scalar_loop(module, inner));
    let fate = if is_outer { "stays an outer loop" } else { "stays a scalar loop" };
    let remark = Remark::missed(PASS, module.span(op), format!("{fate}: {reason}"));
    if culprit == op { remark } else { remark.note(module.span(culprit), "because of this") }
}
