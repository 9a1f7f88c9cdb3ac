//! How far a check can move out of the loops around it.
//!
//! A check leaves a loop if it runs in every iteration and is the same in each, or is about a
//! position that moves by the same distance in each. The test of such a [`Sweep`] is exact in
//! wrapping arithmetic, whatever the loop's bounds are.

use smallvec::{SmallVec, smallvec};
use veclift_ir::dialect::arith::ArithOp;
use veclift_ir::dialect::{IntPredicate, linalg};
use veclift_ir::limits::MAX_BUFFER_BYTES;
use veclift_ir::*;

use super::Guard;
use crate::analysis::{Indices, Linear, Loop, Symbol};

/// Holds if the first form is less than the second.
pub(super) type Premise = [Linear; 2];

/// Where a check goes, and when it applies there.
pub(super) struct Site {
    pub before: OpId,
    pub premises: Vec<Premise>,
    /// Whether the op itself may run although the check does not apply.
    pub is_conditional: bool,
}

/// The positions that a start and some ramps reach together.
#[derive(Clone, Default)]
pub(super) struct Sweep {
    /// The start is the sum of these products, each a scale and a form.
    start: SmallVec<[[Linear; 2]; 1]>,
    ramps: Vec<Ramp>,
}

/// `slope * (i - lower)` for each `i` of a loop.
#[derive(Clone)]
struct Ramp {
    slope: Linear,
    bounds: [Linear; 2],
    step: Linear,
}

/// One dimension of a loop, and the values that count along it.
struct Counter {
    variables: Values,
    bounds: [Linear; 2],
    step: Linear,
}

impl From<Linear> for Sweep {
    fn from(position: Linear) -> Self {
        Self { start: smallvec![[1.into(), position]], ramps: Vec::new() }
    }
}

impl Sweep {
    /// Moves the start by `scale * form`.
    pub fn shift(&mut self, scale: Linear, form: Linear) {
        match (scale.as_constant(), self.start.first_mut()) {
            (Some(scale), Some([unit, sum])) if unit.as_constant() == Some(1) => {
                *sum = std::mem::take(sum).plus(scale, &form);
            }
            _ => self.start.push([scale, form]),
        }
    }

    /// Takes `count` steps of `slope` from each position. The count must be positive.
    pub fn repeat(&mut self, slope: Linear, count: Linear) {
        if slope.as_constant() != Some(0) && count.as_constant() != Some(1) {
            self.ramps.push(Ramp { slope, bounds: [0.into(), count], step: 1.into() });
        }
    }

    fn linear_start(&self) -> Option<&Linear> {
        let [[scale, start]] = &self.start[..] else { return None };
        (scale.as_constant() == Some(1)).then_some(start)
    }

    /// The position, if there is just one.
    pub fn single(&self) -> Option<&Linear> {
        self.linear_start().filter(|_| self.ramps.is_empty())
    }

    /// A lower and an upper bound, if they are linear.
    pub fn bounds(&self) -> Option<[Linear; 2]> {
        let mut ends = [self.linear_start()?.clone(), self.linear_start()?.clone()];
        for Ramp { slope, bounds: [lower, upper], step } in &self.ramps {
            let (slope, mut last) = (slope.as_constant()?, upper - lower - 1);
            if let (Some(span), Some(step @ 1..)) = (last.as_constant(), step.as_constant()) {
                last = (span - span % step).into();
            }
            let end = &mut ends[usize::from(slope > 0)];
            *end = std::mem::take(end).plus(slope, &last);
        }
        Some(ends)
    }

    fn forms(&self) -> impl Iterator<Item = &Linear> {
        let ramps = self.ramps.iter().flat_map(|r| [&r.slope, &r.bounds[0], &r.bounds[1], &r.step]);
        self.start.iter().flatten().chain(ramps)
    }

    pub fn has_overflowed(&self) -> bool {
        self.forms().any(Linear::has_overflowed)
    }

    /// Opens up each product of which only one factor changes in the loop `op`.
    fn split_products(&mut self, module: &Module, indices: &Indices, op: OpId) {
        let Some([_, start]) = self.start.first().filter(|part| part[0].as_constant() == Some(1))
        else {
            return;
        };
        for (symbol, factor) in start.terms().to_vec() {
            let Some([a, b]) = indices.factors(symbol) else { continue };
            let (fixed, moving) = match [a, b].map(|form| indices.is_available(module, op, form)) {
                [true, false] => (a, b),
                [false, true] => (b, a),
                _ => continue,
            };
            self.shift((-factor).into(), symbol.into());
            self.start.push([fixed * factor, moving.clone()]);
        }
    }

    /// Puts a counter at `first`, and gives the distance that one more of it makes.
    fn fix(&mut self, counter: Symbol, first: &Linear) -> Linear {
        let mut slope = Linear::default();
        for [scale, form] in &mut self.start {
            slope = slope.plus(form.coefficient(counter), scale);
            *form = form.substitute(counter, first);
        }
        slope
    }

    /// Whether all positions leave room for `extent` below `size`, and the first one that may not.
    pub fn build_test(
        &self,
        rw: &mut Rewriter,
        indices: &Indices,
        extent: Mixed,
        size: Mixed,
    ) -> (Value, Mixed) {
        let (mut least, mut length, mut conditions) =
            (Mixed::Static(0), Mixed::Static(0), Values::new());
        for product in &self.start {
            let [scale, form] = product.each_ref().map(|form| indices.build(rw, form));
            let term = rw.mul(scale, form);
            least = rw.add(least, term);
        }
        if self.ramps.is_empty() && extent == Mixed::Static(1) {
            return (rw.compare_indices(IntPredicate::Ult, least, size), least);
        }
        for ramp in &self.ramps {
            let (descent, distance) = ramp.build(rw, indices, &mut conditions);
            (least, length) = (rw.sub(least, descent), rw.add(length, distance));
        }
        let room = rw.sub(size, extent);
        let room = rw.sub(room, length);
        let starts_inside = rw.compare_indices(IntPredicate::Sge, least, 0);
        conditions.push(rw.compare_indices(IntPredicate::Sle, least, room));
        let all =
            conditions.into_iter().fold(starts_inside, |a, b| rw.arith(ArithOp::AndI, &[a, b]));
        if self.ramps.is_empty() {
            return (all, least);
        }
        let most = rw.add(least, length);
        let ends = rw.indices(&[most, least]);
        (all, rw.select(starts_inside, ends[0], ends[1]).into())
    }
}

impl Ramp {
    /// How far the ramp leads down, and how far it leads at all. Adds that neither has wrapped.
    fn build(
        &self,
        rw: &mut Rewriter,
        indices: &Indices,
        conditions: &mut Values,
    ) -> (Mixed, Mixed) {
        let span = indices.build(rw, &(&self.bounds[1] - &self.bounds[0] - 1));
        let [slope, step] = [&self.slope, &self.step].map(|form| indices.build(rw, form));
        let step = rw.max(step, 1);
        let beyond = rw.rem(span, step);
        let last = rw.sub(span, beyond);
        let opposite = rw.sub(0, slope);
        let (steepness, fall) = (rw.max(slope, opposite), rw.max(opposite, 0));
        // The least integer is its own opposite. As an unsigned divisor it leaves no room at all.
        let longest = match steepness {
            Mixed::Static(steepness) => {
                (MAX_BUFFER_BYTES as u64 / (steepness as u64).max(1)) as i64
            }
            Mixed::Dynamic(steepness) => {
                let one = rw.index(1);
                let divisor = rw.arith(ArithOp::MaxUI, &[steepness, one]);
                let longest = rw.div(MAX_BUFFER_BYTES, divisor);
                conditions.push(rw.compare_indices(IntPredicate::Ule, last, longest));
                return (rw.mul(fall, last), rw.mul(steepness, last));
            }
        };
        if !rw.known(last).is_some_and(|last| (0..=longest).contains(&last)) {
            conditions.push(rw.compare_indices(IntPredicate::Ule, last, longest));
        }
        (rw.mul(fall, last), rw.mul(steepness, last))
    }
}

impl Guard<'_, '_> {
    /// The outermost place at which `fixed` are known and `sweep` can cover the loops in between.
    pub(super) fn place(&mut self, mut sweep: Sweep, fixed: &[&Linear]) -> (Site, Sweep) {
        let mut premises = self.premises.clone();
        premises.retain(|[a, b]| !self.indices.proves_le(self.rw, self.at, &(a + 1), b));
        let mut site = Site { before: self.at, is_conditional: !premises.is_empty(), premises };
        while let Some(around) = self.rw.parent(site.before)
            && let Some(counters) = self.counters(around)
        {
            let (mut wider, mut premises) = (sweep.clone(), site.premises.clone());
            wider.split_products(self.rw, &self.indices, around);
            for counter in counters {
                self.absorb(&mut wider, &mut premises, counter, around);
            }
            let is_known = |form| self.indices.is_available(self.rw, around, form);
            let forms = fixed.iter().copied();
            if !wider.forms().chain(forms).chain(premises.iter().flatten()).all(is_known) {
                break;
            }
            (sweep, site.before, site.premises) = (wider, around, premises);
        }
        (site, sweep)
    }

    fn absorb(
        &mut self,
        sweep: &mut Sweep,
        premises: &mut Vec<Premise>,
        counter: Counter,
        op: OpId,
    ) {
        let Counter { variables, bounds: [lower, upper], step } = counter;
        let mut slope = Linear::default();
        for variable in variables {
            if let &[(symbol, 1)] = self.of(variable).terms() {
                slope = slope + &sweep.fix(symbol, &lower);
            }
        }
        // A constant length does not vary in outer loops, even where both bounds do.
        let length = (&upper - &lower).as_constant();
        let bounds = length.map_or([lower, upper], |length| [0.into(), length.into()]);
        if !self.indices.proves_le(self.rw, op, &(&bounds[0] + 1), &bounds[1])
            && !premises.contains(&bounds)
        {
            premises.push(bounds.clone());
        }
        if slope.as_constant() != Some(0) {
            sweep.ramps.push(Ramp { slope, bounds, step });
        }
    }

    /// The dimensions of an op that runs its whole body at every point of a box.
    fn counters(&mut self, op: OpId) -> Option<Vec<Counter>> {
        let from_zero =
            |variables, extent| Counter { variables, bounds: [0.into(), extent], step: 1.into() };
        match self.rw.op(op) {
            Op::Structured(fields) => {
                let sources = (0..fields.loop_count()).map(|dim| fields.extent_sources(dim).next());
                let sources: Vec<_> = sources.collect::<Option<_>>()?;
                let extent = |(operand, dim)| from_zero(Values::new(), self.size(operand, dim));
                let mut counters: Vec<_> = sources.into_iter().map(extent).collect();
                for child in self.rw.children(op) {
                    if let Some(index) = self.rw.get::<linalg::Index>(child) {
                        counters[index.dim].variables.push(self.rw.result(child));
                    }
                }
                Some(counters)
            }
            Op::Generate(_) => {
                let sizes = self.sizes(self.rw.result(op));
                let variables = self.rw.arguments(self.rw.body(op)).iter();
                Some(
                    variables
                        .zip(sizes)
                        .map(|(&at, size)| from_zero(smallvec![at], size))
                        .collect(),
                )
            }
            _ => {
                let counter = |around: Loop| {
                    let (lower, upper) = around.bounds(self.rw, &mut self.indices)?;
                    let step = around.step(self.rw, &mut self.indices);
                    let is_signed = !matches!(self.rw.op(op), Op::For(fields) if fields.unsigned);
                    (is_signed || self.indices.always(&step)).then_some(())?;
                    Some(Counter {
                        variables: smallvec![around.variable(self.rw)],
                        bounds: [lower, upper],
                        step,
                    })
                };
                let loops: SmallVec<[Loop; 2]> = Loop::all_of(self.rw, op).collect();
                let counters: Vec<_> = loops.into_iter().map(counter).collect::<Option<_>>()?;
                (!counters.is_empty()).then_some(counters)
            }
        }
    }
}
