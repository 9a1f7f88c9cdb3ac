//! Hoisting of an extract and a broadcast between which a loop works on a part of a vector.
//!
//! ```text
//! %r = scf.for iter_args(%v = %init) {      %last = scf.for iter_args(%x = extract %init[0]) {
//!   %x = vector.extract %v[0]          =>     scf.yield f(%x)
//!   scf.yield vector.broadcast f(%x)        }
//! }                                         %r = vector.broadcast %last
//! ```

use veclift_ir::dialect::{scf, vector};
use veclift_ir::*;

use crate::analysis::{Indices, Loop};

/// Hoists every such pair out of the loops in `root`, from the inside out.
pub fn hoist_broadcasts(rw: &mut Rewriter, root: OpId) {
    for op in rw.nested_of::<scf::For>(root).into_iter().rev() {
        for carried in 0..rw.results(op).len() {
            if let Some(pair) = Pair::of(rw, op, carried) {
                pair.hoist(rw, op, carried);
            }
        }
    }
}

struct Pair {
    extract: OpId,
    broadcast: OpId,
    /// What the broadcast takes.
    part: Value,
}

impl Pair {
    fn of(module: &Module, op: OpId, carried: usize) -> Option<Self> {
        let body = module.body(op);
        let (argument, yielded) =
            (module.arguments(body)[1 + carried], module.yielded(body)[carried]);
        let (extract, broadcast) = (module.sole_user(argument)?, module.defining_op(yielded)?);
        let part = module.get::<vector::Broadcast>(broadcast)?.source;
        let position = &module.get::<vector::Extract>(extract)?.position;
        let is_fixed = position.iter().all(|index| index.as_value().is_none());
        // Without an iteration the result is the first value, which may differ from lane to lane.
        let keeps_all = module.ty(part).element_count() == module.ty(argument).element_count();
        let runs =
            || Loop::all_of(module, op).all(|it| it.always_runs(module, &mut Indices::default()));
        let is_inverse = module.ty(module.result(extract)) == module.ty(part);
        (is_fixed && is_inverse && (keeps_all || runs())).then_some(Self {
            extract,
            broadcast,
            part,
        })
    }

    fn hoist(&self, rw: &mut Rewriter, op: OpId, carried: usize) {
        let body = rw.body(op);
        let (argument, result) = (rw.arguments(body)[1 + carried], rw.results(op)[carried]);
        let (whole, part) = (rw.ty(result).clone(), rw.ty(self.part).clone());
        let (first, init) =
            (rw.result(self.extract), rw.get::<scf::For>(op).expect("a loop").inits[carried]);
        rw.set_operand(rw.terminator(body), carried, self.part);
        rw.replace_value(first, argument);
        rw.set_operand(self.extract, 0, init);
        rw.move_to(self.extract, Cursor::Before(op));
        rw.update(op, |fields: &mut scf::For| fields.inits[carried] = first);
        rw.set_type(argument, part.clone());
        rw.set_type(result, part);
        let last = rw.after(op).value(vector::Broadcast { source: result }, whole);
        rw.replace_uses_if(result, last, |module, user| module.defining_op(last) != Some(user));
        rw.erase_if_dead(self.broadcast);
    }
}
