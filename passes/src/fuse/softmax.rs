//! Lets the maximum of a softmax ignore NaN and the sign of zero, which makes it one instruction.
//!
//! ```text
//! %m = generic (i, j) -> maximumf over j of %x[i, j]    =>   maximumf fastmath<nnan, nsz>
//! %e = generic (i, j) -> exp(%x[i, j] - %m[i])
//! %s = generic (i, j) -> sum over j of %e[i, j]
//! %p = generic (i, j) -> f(%e[i, j] / %s[i])
//! ```
//!
//! No result changes. A NaN spoils its whole row through the sum, whatever the maximum makes of it,
//! and both zeros have the same exponential.

use veclift_ir::dialect::arith::{Arith, ArithOp, Flags};
use veclift_ir::*;

use super::classify::only_user;
use super::edit::element;
use super::{is_on_tensors, remark};
use crate::query::*;

pub fn relax_maximum(rw: &mut Rewriter, op: OpId) -> bool {
    let Some(maximum) = maximum_of_softmax(rw, op) else { return false };
    rw.update(maximum, |arith: &mut Arith| arith.flags = arith.flags | Flags::NNAN | Flags::NSZ);
    remark(rw, op, true, || "leaves NaN to the sum of its softmax".into());
    false
}

/// The scalar op with which `op` finds a maximum that serves nothing but a softmax.
fn maximum_of_softmax(module: &Module, op: OpId) -> Option<OpId> {
    let maxima = Rows::reduced_by(module, op, &[ArithOp::MaximumF, ArithOp::MaxNumF])?;
    let start = module.constant(filled_with(module, structured(module, op).outputs[0])?)?;
    let shift = only_user(module, maxima.totals).filter(|_| !start.to_f64().is_nan())?;
    let [largest, difference] = maxima.combined_in(module, shift, ArithOp::SubF)?;
    let &[power] = module.yielded(module.body(shift)) else { return None };
    let exp = module.defined_by::<Arith>(power).filter(|exp| exp.op == ArithOp::Exp)?;
    let is_hidden = module.sole_user(largest).is_some() && module.sole_user(difference).is_some();
    if !is_hidden || exp.args[0] != difference || module.uses(maxima.totals).len() != 1 {
        return None;
    }

    let powers = module.result(shift);
    let &[first, second] = module.uses(powers) else { return None };
    let [sum, division] =
        if module.is_before(first.op, second.op) { [first, second] } else { [second, first] };
    let sums = Rows::reduced_by(module, sum.op, &[ArithOp::AddF])?;
    sums.combined_in(module, division.op, ArithOp::DivF)?;
    let has_same_rows = rows_in(module, shift, powers, maxima.totals)? == sums.map;
    let is_softmax = sums.terms == powers && has_same_rows;
    module.defining_op(module.yielded(module.body(op))[0]).filter(|_| is_softmax)
}

/// A tensor, and one with a number for each of its rows.
struct Rows {
    terms: Value,
    totals: Value,
    /// From an element of the first to its row in the second.
    map: AffineMap,
}

impl Rows {
    /// What `op` reads and makes, if it only accumulates its input with one of the `kinds`.
    fn reduced_by(module: &Module, op: OpId, kinds: &[ArithOp]) -> Option<Self> {
        let fields = is_on_tensors(module, op).then(|| structured(module, op))?;
        let (&[terms], &[totals]) = (&fields.inputs[..], module.results(op)) else { return None };
        let step = module.defined_by::<Arith>(module.yielded(module.body(op))[0])?;
        let takes = |position| step.args.contains(&element(module, op, position));
        let is_plain = kinds.contains(&step.op) && takes(0) && takes(1);
        let map = rows_in(module, op, terms, totals).filter(|_| is_plain)?;
        Some(Self { terms, totals, map })
    }

    /// The total and the result, if all that `op` does with a term is to apply `kind` to it and its
    /// row's total.
    fn combined_in(&self, module: &Module, op: OpId, kind: ArithOp) -> Option<[Value; 2]> {
        let fields = is_on_tensors(module, op).then(|| structured(module, op))?;
        let read = |tensor: Value| {
            Some(element(module, op, fields.inputs.iter().position(|&input| input == tensor)?))
        };
        let (term, total) = (read(self.terms)?, read(self.totals)?);
        let step = module.sole_user(term)?;
        let arith = module.get::<Arith>(step).filter(|_| fields.is_all_parallel())?;
        let is_in_step = rows_in(module, op, self.terms, self.totals)? == self.map;
        (is_in_step && arith.op == kind && arith.args[..] == [term, total])
            .then(|| [total, module.result(step)])
    }
}

/// From an element of `whole` to that of `rows` which `op` takes with it. Each is an input or a result.
fn rows_in(module: &Module, op: OpId, whole: Value, rows: Value) -> Option<AffineMap> {
    let fields = structured(module, op);
    let map_of = |tensor: Value| {
        let mut tensors = fields.inputs.iter().chain(module.results(op));
        fields.maps.get(tensors.position(|&other| other == tensor)?)
    };
    let whole = map_of(whole).filter(|map| map.is_permutation())?;
    Some(map_of(rows)?.after(&whole.inverse()?))
}
