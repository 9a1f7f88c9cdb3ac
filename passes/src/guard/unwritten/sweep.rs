//! What a loop writes, from what one iteration writes.
//!
//! A region that moves along one dimension, and always reaches to where the next iteration's
//! starts, adds up to one interval. A tile that a minimum cuts short, as in `min(%i + 8, %n)`, ends
//! that interval at `%n`.

use veclift_ir::{Module, OpId, Value};

use super::region::{Interval, Prover, Region};
use crate::analysis::{Indices, Linear, Loop, Range, Symbol};

#[derive(Clone, Copy, PartialEq)]
pub enum Iterations {
    All,
    /// Those before the present one, as seen from inside the loop.
    Earlier,
}

/// A number that grows evenly with the iterations.
struct Counter {
    first: Linear,
    /// Not negative.
    step: Linear,
    /// At most one step beyond the last value, and at most `first` if there is no iteration.
    end: Linear,
}

impl Counter {
    /// The same with its end exactly one step beyond the last value, where that is linear.
    fn in_whole_steps(mut self) -> Self {
        if let Some(step @ 1..) = self.step.as_constant()
            && let Some(later_steps) = (&self.end - &self.first - 1).floor_div(step)
        {
            self.end = (later_steps + 1) * step + &self.first;
        }
        self
    }
}

/// Elements that some `iterations` of a loop write, if each one writes `region`.
pub fn sweep(
    module: &Module,
    indices: &mut Indices,
    around: Loop,
    iterations: Iterations,
    mut region: Region,
) -> Option<Region> {
    if module.is_defined_inside(region.frame, around.op) {
        return None;
    }
    let mut sweep = Sweep { module, indices, around, iterations };
    let mut moving = region.intervals.iter_mut().filter(|interval| sweep.moves(interval));
    match (moving.next(), moving.next()) {
        (None, _) if iterations == Iterations::All && around.always_runs(module, sweep.indices) => {
        }
        (Some(interval), None) if interval.stripes.is_none() => {
            *interval = sweep.interval(interval)?;
        }
        _ => return None,
    }
    Some(region)
}

struct Sweep<'a> {
    module: &'a Module,
    indices: &'a mut Indices,
    around: Loop,
    iterations: Iterations,
}

impl Sweep<'_> {
    fn interval(&mut self, tile: &Interval) -> Option<Interval> {
        let mut moving = tile.start.terms().iter().filter(|term| !self.is_fixed(&term.0.into()));
        let (Some(&(symbol, slope)), None) = (moving.next(), moving.next()) else { return None };
        let mut counter = self.counter(symbol)?;
        if self.iterations == Iterations::Earlier {
            counter.end = symbol.into();
        }
        let advance = &counter.step * slope.abs();
        let first = tile.start.substitute(symbol, &counter.first);
        let beyond = tile.start.substitute(symbol, &counter.end);
        let (start, mut end) =
            if slope > 0 { (first, beyond) } else { (beyond + &advance, first + &advance) };

        let next_start = &tile.start + &advance;
        let inside = self.module.terminator(self.module.body(self.around.op));
        for bound in self.indices.lower_cases(&tile.end, |value| self.is_fixed_value(value)) {
            if self.is_fixed(&bound) {
                end = self.prover(self.around.op).min(end, bound)?;
            } else if !self.prover(inside).is_at_most(&next_start, &bound) {
                return None;
            }
        }
        Some(Interval { start, end, stripes: None })
    }

    /// `symbol` as a counter: the induction variable, or that times a size or divided by the step.
    fn counter(&mut self, symbol: Symbol) -> Option<Counter> {
        let variable = self.indices.of(self.module, self.around.variable(self.module));
        let (first, end) = self.around.bounds(self.module, self.indices)?;
        let own = Counter { first, step: self.around.step(self.module, self.indices), end };
        if variable == symbol.into() {
            return Some(own.in_whole_steps());
        }
        if let Some(factors) = self.indices.factors(symbol) {
            let position = factors.iter().position(|factor| *factor == variable)?;
            return self.multiplied(own, factors[1 - position].clone());
        }
        let (dividend, divisor) = self.indices.division_behind(symbol)?;
        let shift = dividend - &variable;
        if own.step.as_constant() != Some(divisor) || !self.is_fixed(&shift) {
            return None;
        }
        let first = self.quotient(&own.first + &shift, divisor)?;
        let count = self.quotient(own.end - &own.first - 1, divisor)? + 1;
        Some(Counter { end: count + &first, first, step: 1.into() })
    }

    fn multiplied(&mut self, counter: Counter, size: Linear) -> Option<Counter> {
        let is_plain = counter.first == 0.into() && counter.step == 1.into();
        if !is_plain || !self.is_fixed(&size) {
            return None;
        }
        // Without negative factors, a product that wraps is less than the true one.
        for factor in [&size, &counter.end] {
            self.indices.proves(self.module, self.around.op, factor).then_some(())?;
        }
        let end = self.indices.product(counter.end, size.clone())?;
        Some(Counter { first: counter.first, step: size, end })
    }

    fn quotient(&mut self, dividend: Linear, divisor: i64) -> Option<Linear> {
        let fits = self.indices.fits(&dividend, Range::INDEX);
        fits.then(|| self.indices.quotient(dividend, divisor))
    }

    fn moves(&self, interval: &Interval) -> bool {
        !interval.bounds().into_iter().all(|bound| self.is_fixed(bound))
    }

    fn is_fixed(&self, form: &Linear) -> bool {
        self.indices.depends_only_on(form, |value| self.is_fixed_value(value))
    }

    /// The other dimensions of a parallel loop stand still while one is swept.
    fn is_fixed_value(&self, value: Value) -> bool {
        let mut others = Loop::all_of(self.module, self.around.op).filter(|&it| it != self.around);
        !self.module.is_defined_inside(value, self.around.op)
            || others.any(|other| other.variable(self.module) == value)
    }

    fn prover(&mut self, at: OpId) -> Prover<'_> {
        Prover { module: self.module, indices: self.indices, at }
    }
}
