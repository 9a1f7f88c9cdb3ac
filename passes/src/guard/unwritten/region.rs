//! Boxes of indices with symbolic bounds, and what is left of one when others are taken away.
//!
//! A bound may equal the program's index only modulo 2^64. That is enough: what holds between the
//! sets of integers also holds between their remainders.

use smallvec::SmallVec;
use veclift_ir::{Module, OpId, Value};

use crate::analysis::{Extent, Footprint, Indices, Linear, Range};

/// With more separate regions than this, written or in doubt, a buffer is simply filled. So the cost
/// of an access is bounded.
pub const MAX_REGIONS: usize = 24;

/// Into how many pieces a difference may fall before the rest is left in it.
const MAX_PIECES: usize = 16;

/// Elements of the memref `frame`.
#[derive(Clone, PartialEq)]
pub struct Region {
    pub frame: Value,
    pub intervals: SmallVec<[Interval; 2]>,
}

/// The indices from `start` to before `end`. There are none if `end` is not the greater.
#[derive(Clone, PartialEq)]
pub struct Interval {
    pub start: Linear,
    pub end: Linear,
    pub stripes: Option<Stripes>,
}

/// Only the first `width` of every `period` indices. The interval ends with a whole stripe.
#[derive(Clone, Copy, PartialEq)]
pub struct Stripes {
    period: i64,
    width: i64,
}

impl Region {
    pub fn of(footprint: Footprint) -> Option<Self> {
        let interval = |Extent { start, reach, step }| Interval {
            end: &start + &reach + 1,
            start,
            stripes: (step > 1).then_some(Stripes { period: step, width: 1 }),
        };
        let intervals = footprint.extents?.into_iter().map(interval).collect();
        let region = Self { frame: footprint.frame, intervals };
        region.is_representable().then_some(region)
    }

    pub fn is_representable(&self) -> bool {
        !self.intervals.iter().flat_map(Interval::bounds).any(Linear::has_overflowed)
    }

    pub fn is_dense(&self) -> bool {
        self.intervals.iter().all(|interval| interval.stripes.is_none())
    }
}

impl Interval {
    pub fn bounds(&self) -> [&Linear; 2] {
        [&self.start, &self.end]
    }
}

/// Compares regions by what is known when the op `at` runs.
pub struct Prover<'a> {
    pub module: &'a Module,
    pub indices: &'a mut Indices,
    pub at: OpId,
}

impl Prover<'_> {
    pub fn is_at_most(&mut self, a: &Linear, b: &Linear) -> bool {
        match b.distance_from(a) {
            Some(distance) => distance >= 0,
            None => self.indices.proves_le(self.module, self.at, a, b),
        }
    }

    pub fn min(&mut self, a: Linear, b: Linear) -> Option<Linear> {
        if self.is_at_most(&a, &b) {
            return Some(a);
        }
        if self.is_at_most(&b, &a) {
            return Some(b);
        }
        let fits = self.indices.fits(&a, Range::INDEX) && self.indices.fits(&b, Range::INDEX);
        fits.then(|| self.indices.min(vec![a, b]))
    }

    fn max(&mut self, a: &Linear, b: &Linear) -> Option<Linear> {
        Some(-self.min(-a, -b)?)
    }

    pub fn is_empty(&mut self, region: &Region) -> bool {
        region.intervals.iter().any(|interval| self.is_at_most(&interval.end, &interval.start))
    }

    /// Both regions as one, if `second` carries on from `first` along one dimension.
    pub fn union(&mut self, first: &Region, second: &Region) -> Option<Region> {
        if first.frame != second.frame {
            return None;
        }
        let differs = |&dim: &usize| first.intervals[dim] != second.intervals[dim];
        let mut dims = (0..first.intervals.len()).filter(differs);
        let (Some(dim), None) = (dims.next(), dims.next()) else { return None };
        let joined = self.join(&first.intervals[dim], &second.intervals[dim])?;
        let mut union = first.clone();
        union.intervals[dim] = joined;
        Some(union)
    }

    fn join(&mut self, first: &Interval, second: &Interval) -> Option<Interval> {
        let stripes = match (first.stripes, second.stripes) {
            (None, None) if first.end == second.start || self.extends(first, second) => None,
            (Some(left), Some(right))
                if left.period == right.period
                    && second.start.distance_from(&first.start) == Some(left.width.into())
                    && second.end.distance_from(&first.end) == Some(right.width.into()) =>
            {
                let width = left.width.saturating_add(right.width);
                (width < left.period).then_some(Stripes { width, ..left })
            }
            _ => return None,
        };
        Some(Interval { start: first.start.clone(), end: second.end.clone(), stripes })
    }

    /// Whether `second` starts and ends later, with no gap. One limit may cut both short.
    fn extends(&mut self, first: &Interval, second: &Interval) -> bool {
        let ends = self.indices.lower_cases(&first.end, |_| false);
        ends.iter().all(|end| second.bounds().iter().any(|bound| self.is_at_most(bound, end)))
            && self.is_at_most(&first.start, &second.start)
            && self.is_at_most(&first.end, &second.end)
    }

    /// Whether `condition` holds whenever `region` has an element of `whole`.
    pub fn needs(&mut self, region: &Region, whole: &Region, condition: Value) -> bool {
        let mut premises = Vec::new();
        for (Interval { start, end, .. }, all) in region.intervals.iter().zip(&whole.intervals) {
            premises.push(end - start - 1);
            // An index that wraps could be inside after all.
            if self.indices.fits(start, Range::INDEX) && self.indices.fits(end, Range::INDEX) {
                premises.push(&all.end - start - 1);
            }
        }
        self.indices.proves_true(self.module, self.at, &premises, condition)
    }

    /// Elements that are in both lists.
    pub fn intersections(&mut self, left: &[Region], right: &[Region]) -> Vec<Region> {
        let pairs = left.iter().flat_map(|a| right.iter().map(move |b| (a, b)));
        pairs.filter_map(|(a, b)| self.intersection(a, b)).take(MAX_REGIONS).collect()
    }

    fn intersection(&mut self, a: &Region, b: &Region) -> Option<Region> {
        if a == b {
            return Some(a.clone());
        }
        if a.frame != b.frame || !a.is_dense() || !b.is_dense() {
            return None;
        }
        let mut common = a.clone();
        for (interval, other) in common.intervals.iter_mut().zip(&b.intervals) {
            interval.start = self.max(&interval.start, &other.start)?;
            interval.end = self.min(interval.end.clone(), other.end.clone())?;
        }
        (!self.is_empty(&common)).then_some(common)
    }

    /// Regions that hold at least the elements of `region` that are in none of `taken`. `whole` is
    /// all of its frame, which no valid access leaves.
    pub fn difference(&mut self, region: &Region, taken: &[Region], whole: &Region) -> Vec<Region> {
        if taken.contains(region) || taken.contains(whole) || self.is_empty(region) {
            return Vec::new();
        }
        let mut hull = region.clone();
        hull.intervals.iter_mut().for_each(|interval| interval.stripes = None);
        let mut pieces = vec![hull];
        for part in taken.iter().filter(|part| part.frame == region.frame && part.is_dense()) {
            let mut rest = Vec::new();
            for piece in &pieces {
                self.cut(piece.clone(), part, whole, &mut rest);
            }
            if rest.len() > MAX_PIECES {
                break;
            }
            pieces = rest;
        }
        pieces
    }

    /// Adds to `rest` the slabs of `piece` that may stick out of `part`.
    fn cut(&mut self, mut piece: Region, part: &Region, whole: &Region, rest: &mut Vec<Region>) {
        let is_bounded = |&dim: &usize| part.intervals[dim] != whole.intervals[dim];
        let dims = (0..part.intervals.len()).filter(is_bounded);
        for dim in dims.clone() {
            let (own, other) = (&piece.intervals[dim], &part.intervals[dim]);
            if self.is_at_most(&own.end, &other.start) || self.is_at_most(&other.end, &own.start) {
                return rest.push(piece);
            }
        }
        for dim in dims {
            let Interval { start, end, .. } = &part.intervals[dim];
            if !self.is_at_most(start, &piece.intervals[dim].start) {
                rest.push_mut(piece.clone()).intervals[dim].end = start.clone();
                piece.intervals[dim].start = start.clone();
            }
            if !self.is_at_most(&piece.intervals[dim].end, end) {
                rest.push_mut(piece.clone()).intervals[dim].start = end.clone();
                piece.intervals[dim].end = end.clone();
            }
        }
    }
}
