//! Whether two accesses may touch the same element.
//!
//! They do not if some pair of subscripts always differs. That is shown by divisibility (the GCD
//! test), or by a bound on their difference at the corners of the iterations (Banerjee's test). The
//! bound is a form in the invariants, so where it cannot be proved it can still be a premise.
//!
//! Every subscript is valid in every iteration, and so below 2^47. A difference of two therefore
//! has the sign that it has modulo 2^64.

use super::affine::Affine;
use super::scan::Place;
use super::space::Space;
use crate::analysis::{Linear, Range};
use crate::numbers::gcd;

/// A smaller slope, as in `2 * i + j`, is more likely that of a sliding window than of a row.
const SHORTEST_ROW: i64 = 8;

/// How the iterations of two accesses are related. They are unrelated in all other loops.
#[derive(Clone, Copy)]
pub struct Relation<'a> {
    /// The loops in which they agree.
    pub same: &'a [usize],
    /// The loop in which the second comes later.
    pub carrier: Option<usize>,
}

/// The values of one subscript minus another.
struct Difference {
    least: Linear,
    most: Linear,
    /// Whether all leave a remainder when divided by some number.
    skips_zero: bool,
}

impl Space<'_> {
    /// Whether `first` and `second`, of one buffer, may be the same element. To say no, it may add
    /// premises.
    pub fn may_meet(&mut self, first: &Place, second: &Place, relation: Relation) -> bool {
        let (Some(first), Some(second)) = (&first.subscripts, &second.subscripts) else {
            return true;
        };
        let pairs = || first.iter().zip(second);
        let mut gaps = Vec::new();
        for (a, b) in pairs() {
            let Some(difference) = self.difference(a, b, relation) else { continue };
            let ends = [difference.least - 1, -difference.most - 1];
            if difference.skips_zero || ends.iter().any(|gap| self.proves_gap(gap)) {
                return false;
            }
            // Accesses a fixed distance apart do meet, unless the loops are tiny.
            if a.slopes != b.slopes || !(&a.start - &b.start).terms().is_empty() {
                gaps.extend(ends);
            }
        }
        if pairs().any(|(a, b)| self.keeps_to_rows(a, b, relation)) {
            return false;
        }
        // Around other loops, a premise that turns out false would cost their vectors too.
        !(self.levels.len() == 1 && self.assume_any(gaps))
    }

    /// `b - a`, unless it changes by an amount that is not a constant.
    fn difference(&mut self, a: &Affine, b: &Affine, relation: Relation) -> Option<Difference> {
        let mut start = &b.start - &a.start;
        let mut period = start.common_factor();
        let mut spread = [Linear::default(), Linear::default()];
        for (level, last) in self.levels.iter().map(|level| &level.last).enumerate() {
            if !a.moves_along(level) && !b.moves_along(level) {
                continue;
            }
            let drift = (b.slope(level) - &a.slope(level)).as_constant()?;
            let mut widen = |slopes: &[i64], reach: &Linear| {
                let (fall, rise) = slopes.iter().fold((0, 0), |(f, r), &s| (s.min(f), s.max(r)));
                spread = [&spread[0] + &(reach * fall), &spread[1] + &(reach * rise)];
                period = slopes.iter().fold(period, |period, &slope| gcd(period, slope));
            };
            if relation.same.contains(&level) {
                widen(&[drift], last);
                continue;
            }
            let slope = b.slope(level).as_constant()?;
            if relation.carrier == Some(level) {
                // From iterations 0 and 1, either both move on or only the second does.
                widen(&[drift, slope], &(last - 1));
                start = start + slope;
            } else {
                widen(&[slope], last);
                widen(&[drift - slope], last);
            }
        }
        let skips_zero = period > 1
            && start.constant() % i128::from(period) != 0
            && self.indices.fits(&start, Range::INDEX);
        let [least, most] = spread.map(|end| end + &start);
        Some(Difference { least, most, skips_zero })
    }

    /// Whether two subscripts such as `i * n + j` stay apart because each step of the carrier has
    /// a row of its own, of a length that is known only at run time.
    fn keeps_to_rows(&mut self, a: &Affine, b: &Affine, relation: Relation) -> bool {
        let Some(carrier) = relation.carrier.filter(|&level| a.moves_along(level)) else {
            return false;
        };
        let premises = self.premises.len();
        let is_apart = if a == b {
            self.determines(a, carrier, relation.same)
        } else {
            self.steps_over(a, b, carrier, relation.same)
        };
        if !is_apart {
            self.premises.truncate(premises);
        }
        is_apart
    }

    /// Whether the value of a subscript tells the iteration of `carrier`, as a number does its
    /// digits: from that slope up, each exceeds all that the smaller ones reach.
    fn determines(&mut self, subscript: &Affine, carrier: usize, same: &[usize]) -> bool {
        let mut slopes: Vec<_> =
            subscript.slopes.iter().filter(|(level, _)| !same.contains(level)).collect();
        slopes.reverse();
        slopes.sort_by_key(|(_, slope)| (self.indices.weight(slope), slope.constant().abs()));
        let mut reach = Linear::default();
        let mut is_reached = false;
        for (&level, slope) in slopes {
            let size = slope.as_constant().map_or(slope.clone(), |slope| slope.abs().into());
            is_reached |= level == carrier;
            let least = if is_reached { &reach + 1 } else { Linear::default() };
            let gap = &size - &least;
            let is_short = size.as_constant().is_some_and(|size| size < SHORTEST_ROW);
            if is_short && !self.proves_gap(&gap) || !self.assume_any(vec![gap]) {
                return false;
            }
            let last = self.levels[level].last.clone();
            let Some(length) = self.times(&size, &last) else { return false };
            reach = reach + &length;
        }
        true
    }

    /// Whether both move by one amount along `carrier`, from one start, and that takes `b` past `a`.
    fn steps_over(&mut self, a: &Affine, b: &Affine, carrier: usize, same: &[usize]) -> bool {
        let row = a.slope(carrier);
        if row != b.slope(carrier) || row.terms().is_empty() || a.start != b.start {
            return false;
        }
        let [a, b] = [a, b].map(|x| x.clone().plus(-1, &Affine::along(carrier, row.clone())));
        let Some(within) = self.difference(&a, &b, Relation { same, carrier: None }) else {
            return false;
        };
        self.assume_any(vec![&row + &within.least - 1]) && self.assume_any(vec![row])
    }
}
