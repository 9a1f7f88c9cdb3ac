//! What `explain` says: what moved out of which loop, and why the rest did not.

use veclift_ir::{Op, OpId, Remark, Rewriter, Scalar};

use super::access::Access;
use super::conflicts::Doubts;
use super::plan::Slot;
use crate::analysis::Loop;

pub const PASS: &str = "hoist";

/// Why an access stays in its loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Varies,
    /// Another access may touch the same elements.
    Overlap(OpId),
    /// An access to the same place is nested in a condition or in an inner loop.
    NotEveryIteration(OpId),
    Call(OpId),
    /// Only a run-time test could exclude an overlap with this, and the loop does not get one.
    Untested(OpId),
    /// The loop has too many accesses that are not a fixed distance apart.
    TooComplex,
    /// Different lanes may be one element.
    OverlapsItself,
    /// The elements are vectors, and some may be skipped.
    PaddedVectors,
    /// It may be invalid, and this must get to report or to print first.
    Behind(OpId),
    /// A version of the carried tensor goes where it cannot be followed.
    UnknownUse(OpId),
    /// The yielded tensor is no updated version of the carried one.
    BrokenChain(OpId),
}

#[derive(Clone, Copy, Debug)]
pub struct Refusal {
    pub op: OpId,
    pub reason: Reason,
}

impl Reason {
    /// The reason in words, and the op that stands in the way.
    fn words(self) -> (&'static str, Option<OpId>) {
        match self {
            Self::Varies => ("its address changes from one iteration to the next", None),
            Self::Overlap(op) => ("another access may touch the same elements", Some(op)),
            Self::NotEveryIteration(op) => {
                ("an access to the same elements does not run once in every iteration", Some(op))
            }
            Self::Call(op) => ("a call may touch the buffer", Some(op)),
            Self::Untested(op) => {
                ("its buffer may overlap another, and this loop gets no run-time test", Some(op))
            }
            Self::TooComplex => ("the loop has too many unrelated accesses to compare", None),
            Self::OverlapsItself => ("the strides may put several lanes on one element", None),
            Self::PaddedVectors => ("it may skip elements that are vectors", None),
            Self::Behind(op) => {
                ("it may be out of bounds, so it cannot pass a print or an assertion", Some(op))
            }
            Self::UnknownUse(op) => ("a version of the tensor is used as a whole", Some(op)),
            Self::BrokenChain(op) => {
                ("no chain of partial updates leads from the carried tensor to the yield", Some(op))
            }
        }
    }
}

pub fn refused(rw: &Rewriter, refusals: &[Refusal], from: OpId) {
    let is_loop = &mut |op| Loop::all_of(rw, op).next().is_some();
    let is_innermost = refusals.is_empty() || !rw.any_nested(from, is_loop);
    for refusal in
        refusals.iter().filter(|refusal| is_innermost || refusal.reason != Reason::Varies)
    {
        rw.remark(|| {
            let (why, culprit) = refusal.reason.words();
            // The same words on tensors and on buffers, so that the two runs give one remark.
            let writes = Access::of(rw, refusal.op).is_some_and(|access| access.writes);
            let kind = if writes { "write" } else { "read" };
            let remark = Remark::missed(
                PASS,
                rw.span(refusal.op),
                format!("this {kind} stays in the loop: {why}"),
            );
            let notes = culprit
                .map(|op| (op, "because of this"))
                .into_iter()
                .chain([(from, "in this loop")]);
            notes.fold(remark, |remark, (op, text)| remark.note(rw.span(op), text))
        });
    }
}

pub fn moved(rw: &Rewriter, op: OpId, from: OpId) {
    // Generated ops have the span of their loop, and checks bring index arithmetic with them.
    let is_bookkeeping = match rw.op(op) {
        Op::Constant(_) | Op::Check(_) => true,
        _ => rw
            .results(op)
            .iter()
            .all(|&result| matches!(rw.ty(result).scalar(), Some(Scalar::Index | Scalar::I1))),
    };
    if Access::of(rw, op).is_some() || !is_bookkeeping && rw.span(op) != rw.span(from) {
        left(rw, op, from, |name| format!("moved this {name} before the loop"));
    }
}

pub fn kept(rw: &Rewriter, slot: &Slot, from: OpId) {
    for (position, &access) in slot.accesses.iter().enumerate() {
        left(rw, access.op, from, |name| match (access.writes, position) {
            (false, 0) => format!("moved this {name} before the loop, which now carries its value"),
            (false, _) => format!("replaced this {name} by the value that the loop holds"),
            _ if access == slot.last_write => format!("moved this {name} after the loop"),
            _ => format!("removed this {name}: only the last one is needed"),
        });
    }
}

fn left(rw: &Rewriter, op: OpId, from: OpId, message: impl Fn(&str) -> String) {
    rw.remark(|| {
        Remark::applied(PASS, rw.span(op), message(rw.op(op).name()))
            .note(rw.span(from), "out of this loop")
    });
}

pub fn guarded(rw: &Rewriter, target: OpId, doubts: &Doubts) {
    rw.remark(|| {
        let message = match doubts[..] {
            [] => "this loop may not run, so what left it is under a test of the trip count",
            _ => "kept two versions of this loop: the hoisted one runs unless its buffers overlap",
        };
        doubts.iter().fold(Remark::applied(PASS, rw.span(target), message), |remark, doubt| {
            remark.note(rw.span(doubt.access), "this buffer is tested at run time")
        })
    });
}
