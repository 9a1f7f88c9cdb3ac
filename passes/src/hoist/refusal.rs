//! Why an access stays in its loop.

use veclift_ir::{Module, OpId, Remark};

use super::PASS;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Varies,
    /// Another access may touch the same elements.
    Overlap(OpId),
    /// An access to the same place is nested in a condition or in an inner loop.
    NotEveryIteration(OpId),
    Call(OpId),
    /// Only a run-time test could exclude an overlap, and the loop does not get one.
    Untested,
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

impl Refusal {
    pub fn remark(self, module: &Module, from: OpId) -> Remark {
        let (why, culprit) = match self.reason {
            Reason::Varies => ("what it accesses changes from one iteration to the next", None),
            Reason::Overlap(op) => {
                ("another access may touch the same elements", Some((op, "this one")))
            }
            Reason::NotEveryIteration(op) => (
                "an access to the same elements does not run once in every iteration",
                Some((op, "this one")),
            ),
            Reason::Call(op) => ("a call may touch the buffer", Some((op, "this one"))),
            Reason::Untested => {
                ("its buffer may overlap another, and this loop gets no run-time test", None)
            }
            Reason::TooComplex => ("the loop has too many unrelated accesses to compare", None),
            Reason::OverlapsItself => ("the strides may put several lanes on one element", None),
            Reason::PaddedVectors => ("it may skip elements that are vectors", None),
            Reason::Behind(op) => {
                ("it may be out of bounds, and another op must run first", Some((op, "this one")))
            }
            Reason::UnknownUse(op) => {
                ("a version of the tensor is used as a whole", Some((op, "by this op")))
            }
            Reason::BrokenChain(op) => (
                "no chain of partial updates leads from the carried tensor to the yield",
                Some((op, "the chain breaks here")),
            ),
        };
        let message = format!("this {} stays in the loop: {why}", module.op(self.op).name());
        let remark = Remark::missed(PASS, module.span(self.op), message);
        let notes = culprit.into_iter().chain([(from, "in this loop")]);
        notes.fold(remark, |remark, (op, text)| remark.note(module.span(op), text))
    }
}
