//! A loop that carries a broadcast only to extract from it again carries the small value instead.
//!
//! ```text
//! %r = scf.for iter_args(%a = %v) {        %first = vector.extract %v[0]
//!   %e = vector.extract %a[0]              %last = scf.for iter_args(%e = %first) {
//!   %u = use %e                      =>      %u = use %e
//!   %b = vector.broadcast %u                 scf.yield %u
//!   scf.yield %b                           }
//! }                                        %r = vector.broadcast %last
//! ```

use veclift_ir::dialect::{require, vector};
use veclift_ir::*;

use super::remarks;
use super::sequential::Sequential;
use super::speculation::runs_anywhere;
use crate::analysis::{Indices, Loop};

pub fn narrow_carried_values(rw: &mut Rewriter, indices: &mut Indices, target: &mut Sequential) {
    for position in (0..rw.results(target.op).len()).rev() {
        let Some((extract, small)) = find_pair(rw, *target, position) else { continue };
        // With no trips the result is the initial vector, which need not be a broadcast.
        if !target.is_guarded && !(Loop { op: target.op, dim: 0 }).always_runs(rw, indices) {
            let runs = target.build_runs(rw.before(target.op));
            target.put_under(rw, runs, false);
            target.is_guarded = true;
        }
        narrow(rw, *target, position, extract, small);
        remarks::moved(rw, extract, target.op);
    }
}

/// The one use of the argument, and the value whose broadcast is yielded.
fn find_pair(module: &Module, target: Sequential, position: usize) -> Option<(OpId, Value)> {
    let small = module.defined_by::<vector::Broadcast>(target.yielded(module)[position])?.source;
    let extract = module.sole_user(target.carried(module)[position])?;
    require(module.is::<vector::Extract>(extract) && runs_anywhere(module, extract))?;
    require(module.ty(module.result(extract)) == module.ty(small))?;
    Some((extract, small))
}

fn narrow(rw: &mut Rewriter, target: Sequential, position: usize, extract: OpId, small: Value) {
    let (first, wide) = (rw.result(extract), rw.results(target.op)[position]);
    let (broadcast, end) = (target.yielded(rw)[position], rw.terminator(rw.body(target.op)));
    let (argument, last) = target.open(rw, rw.ty(small).clone());
    rw.replace_value(first, argument);
    target.connect(rw, &[first], &[if small == first { argument } else { small }]);
    rw.set_operand(extract, 0, target.inits(rw)[position]);
    rw.move_to(extract, Cursor::Before(target.op));
    let ty = rw.ty(wide).clone();
    let result = rw.after(target.op).value(vector::Broadcast { source: last }, ty);
    rw.replace_value(wide, result);
    rw.set_operand(end, position, target.carried(rw)[position]);
    target.drop_unchanged(rw, &[position]);
    if let Some(broadcast) = rw.defining_op(broadcast).filter(|&op| rw.is_dead(op)) {
        rw.erase(broadcast);
    }
}
