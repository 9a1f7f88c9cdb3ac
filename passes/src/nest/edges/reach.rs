//! How far from its own position a step of a loop reads.

use veclift_ir::Value;

use super::{Edges, Loops};
use crate::analysis::{Linear, Range};

/// Step `i` of a loop touches the indices from `step * i + first` to `step * i + last`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reach {
    pub step: i64,
    pub first: i64,
    pub last: i64,
}

impl Reach {
    /// Each step touches its own index.
    pub const OWN: Self = Self { step: 1, first: 0, last: 0 };

    /// Keeps the products of a reach with another, or with a size, from wrapping.
    const MOST_STEP: i64 = 1 << 8;
    const MOST_OFFSET: i64 = 1 << 24;

    pub fn new(step: i64, offsets: Range) -> Option<Self> {
        let is_modest = (1..=Self::MOST_STEP).contains(&step)
            && Range::new(-Self::MOST_OFFSET, Self::MOST_OFFSET).contains(offsets);
        is_modest.then_some(Self { step, first: offsets.min as i64, last: offsets.max as i64 })
    }

    /// What is touched by all the steps that `steps` reaches.
    pub fn after(self, steps: Self) -> Option<Self> {
        let first = self.step * steps.first + self.first;
        Self::new(self.step * steps.step, Range::new(first, self.step * steps.last + self.last))
    }

    pub fn hull(self, other: Self) -> Option<Self> {
        let hull =
            Self { first: self.first.min(other.first), last: self.last.max(other.last), ..self };
        (self.step == other.step).then_some(hull)
    }

    /// How many indices two neighbouring steps have in common, or minus those between them.
    pub fn overlap(self) -> i64 {
        self.last - self.first + 1 - self.step
    }
}

impl Edges {
    /// The dimension of a table that the look-ups follow along a loop, and their reach in it, edges
    /// included. A position that is clamped or reflected stays near, and one that wraps does not.
    pub fn reach(&self, table: Value, dim: usize) -> Option<(usize, Reach)> {
        let (counter, _) = self.counters[dim]?;
        let lookups = || self.lookups.iter().filter(|lookup| lookup.table == table);
        let interior = |index: Value| self.form(index, Loops::MAX);
        let moves = |(index, _): &(Value, Linear)| {
            interior(*index).is_some_and(|form| form.coefficient(counter) != 0)
        };
        let position = lookups().find_map(|lookup| lookup.indices.iter().position(moves))?;

        let mut usual: Option<Reach> = None;
        for form in lookups().filter_map(|lookup| interior(lookup.indices[position].0)) {
            let offsets = self.indices.range(&form.substitute(counter, &0.into()));
            let own = Reach::new(form.coefficient(counter), offsets)?;
            usual = Some(usual.unwrap_or(own).hull(own)?);
        }
        let usual = usual?;
        let radius = usual.last.max(-usual.first);
        let holds = |reach: &Reach| {
            lookups().all(|lookup| {
                let offset = lookup.indices[position].1.clone().plus(-reach.step, &counter.into());
                self.indices.fits(&offset, Range::new(reach.first, reach.last))
            })
        };
        let mirrored = Reach { first: -radius, last: radius, ..usual };
        [usual, mirrored].into_iter().find(holds).map(|reach| (position, reach))
    }
}
