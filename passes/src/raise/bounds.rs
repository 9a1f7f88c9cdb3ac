//! Makes sure that operands are in bounds, and finds the checks that this leaves with nothing to do.
//!
//! An operand is accessed in every iteration, and ahead of any check in the loops. So where the
//! guards before the loops do not cover it, it must be shown to be in bounds, or become a lookup.

use veclift_ir::dialect::IntPredicate;
use veclift_ir::dialect::arith::{Arith, ArithOp};
use veclift_ir::dialect::scf;
use veclift_ir::{OpId, Value};

use super::Refusal;
use super::affine::Within;
use super::premises::Verdict;
use super::scan::{Access, Buffer, Source};
use super::space::Space;
use crate::analysis::{Linear, Range};

/// How many parts of one condition are looked at.
const MOST_PARTS: usize = 16;

/// The sum of two naturals below this does not wrap.
const HALF_RANGE: i64 = 1 << 62;

/// When an op in a loop runs, from the most to the least predictable.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum When {
    Always,
    /// Under a condition on loaded values, which is seldom there to keep an index in bounds.
    OnData,
    OnIndices,
}

/// What may keep an access from being valid in every iteration.
pub struct Doubt {
    pub access: usize,
    pub when: When,
    /// That its narrow integers do not wrap.
    pub claims: Vec<Within>,
}

#[derive(Default)]
pub struct Doubts {
    pub accesses: Vec<Doubt>,
    pub checks: Vec<(OpId, When)>,
}

impl Doubts {
    pub fn settle(self, space: &mut Space, source: &mut Source) -> Result<(), Refusal> {
        let mut settled = Vec::new();
        for Doubt { access, when, mut claims } in self.accesses {
            let Access { op, place, writes, .. } = &source.accesses[access];
            let (Buffer::Memref(frame), Some(subscripts)) = (place.buffer, &place.subscripts)
            else {
                continue;
            };
            if when != When::Always || !self.checks.is_empty() {
                for (dim, index) in subscripts.iter().cloned().enumerate() {
                    let size = space.indices.size(space.module, frame, dim);
                    claims.push(Within { index, size });
                }
            }
            let is_writer = |other: &Access| other.writes && other.place.buffer == place.buffer;
            let is_worth_a_test = when != When::OnIndices || source.accesses.iter().any(is_writer);
            if space.ensure(&claims, is_worth_a_test) {
                settled.append(&mut claims);
            } else if *writes {
                return Err((*op, "a store would be out of bounds in some iterations"));
            } else {
                source.accesses[access].place.subscripts = None;
            }
        }
        for (check, when) in self.checks {
            let Some(mut claims) = space.claims_of(check) else { continue };
            claims.retain(|claim| !settled.contains(claim));
            // Where one that always runs would fail, the old loops may as well be the ones to say so.
            if space.ensure(&claims, when == When::Always) {
                source.passed_checks.insert(check);
            }
        }
        Ok(())
    }
}

impl Space<'_> {
    /// Whether all the claims hold, if need be and `may_test` by new premises.
    fn ensure(&mut self, claims: &[Within], may_test: bool) -> bool {
        let mut premises = Vec::new();
        for claim in claims {
            match self.judge(claim) {
                Verdict::Holds => {}
                Verdict::HoldsIf(needed) if may_test => premises.extend(needed),
                _ => return false,
            }
        }
        premises.into_iter().for_each(|premise| self.assume(premise));
        true
    }

    /// Claims under which a check passes, if it compares affine integers.
    fn claims_of(&mut self, check: OpId) -> Option<Vec<Within>> {
        let module = self.module;
        // A loop that is part of a statement is copied as it is.
        let around = module.ancestors(check).skip(1).find(|&op| !module.is::<scf::If>(op));
        self.levels.iter().find(|level| Some(level.op) == around)?;
        let mut claims = Vec::new();
        let mut parts = vec![module.operands(check)[0]];
        for _ in 0..MOST_PARTS {
            let Some(part) = parts.pop() else { return Some(claims) };
            let Arith { op, args, .. } = module.defined_by(part)?;
            match (op, &args[..]) {
                (ArithOp::AndI, both) => parts.extend(both),
                (ArithOp::CmpI(predicate), &[a, b]) => {
                    self.comparison(*predicate, [a, b], &mut claims)?;
                }
                _ => return None,
            }
        }
        None
    }

    fn comparison(
        &mut self,
        predicate: IntPredicate,
        [a, b]: [Value; 2],
        claims: &mut Vec<Within>,
    ) -> Option<()> {
        use IntPredicate::*;
        let (lesser, greater, margin) = match predicate {
            Slt | Ult => (a, b, 1),
            Sle | Ule => (a, b, 0),
            Sge | Uge => (b, a, 0),
            _ => return None,
        };
        let index = self.affine_value(lesser, claims)?;
        let size = self.indices.of(self.module, greater) + (1 - margin);
        if self.is_invariant(&size) && self.indices.fits(&size, Range::new(0, i64::MAX)) {
            claims.push(Within { index, size });
            return Some(());
        }
        let surplus = self.affine_value(greater, claims)?.plus(-1, &index);
        let surplus = surplus.plus(-1, &Linear::from(margin).into());
        claims.extend([index, surplus].map(|index| Within { index, size: HALF_RANGE.into() }));
        Some(())
    }
}
