//! The box of iterations that an attempt is about, and what is known and assumed of it.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use veclift_ir::{Module, OpId, Value};

use super::Refusal;
use super::affine::Affine;
use super::premises::Premise;
use super::triangles::Edge;
use crate::analysis::{Indices, Linear, Loop, Range};

pub const CHANGING_BOUNDS: &str = "the bounds of an inner loop change from one step to the next";

/// The loops around something, outermost first, by their positions in [`Space::levels`].
pub type Path = SmallVec<[usize; 4]>;

/// One loop. Its iterations are numbered from 0, whatever its bounds and its step.
pub struct Level {
    pub op: OpId,
    /// The number of its last iteration.
    pub last: Linear,
    /// If it has one, the numbers are those of all rows together.
    pub edge: Option<Edge>,
}

/// An integer that grows evenly with the iterations.
pub struct Counter {
    pub form: Affine,
    /// Whether the value equals the form only modulo its width.
    pub may_wrap: bool,
}

pub struct Space<'a> {
    pub module: &'a Module,
    pub indices: &'a mut Indices,
    /// The outermost loop. An *invariant* is a form that can be built before it.
    pub root: OpId,
    /// In the order of the text, so a loop comes before those that it holds.
    pub levels: Vec<Level>,
    pub counters: FxHashMap<Value, Counter>,
    pub premises: Vec<Premise>,
}

impl<'a> Space<'a> {
    pub fn new(module: &'a Module, indices: &'a mut Indices, root: OpId) -> Self {
        let counters = FxHashMap::default();
        Self { module, indices, root, levels: Vec::new(), counters, premises: Vec::new() }
    }

    pub fn is_invariant(&self, form: &Linear) -> bool {
        self.indices.is_available(self.module, self.root, form)
    }

    /// Whether an invariant is never negative, given that the outermost loop runs.
    pub fn proves(&mut self, form: &Linear) -> bool {
        let inside = self.module.terminator(self.module.body(self.root));
        self.indices.proves(self.module, inside, form)
    }

    /// Adds a loop, and returns its level.
    pub fn add_level(&mut self, of: Loop) -> Result<usize, Refusal> {
        let bounds = of.bounds(self.module, self.indices);
        let (lower, upper) = bounds.ok_or((of.op, "a loop compares without a sign"))?;
        let (lower, upper, edge) = self.widest(lower, upper).ok_or((of.op, CHANGING_BOUNDS))?;
        let step = of.step(self.module, self.indices).as_constant().filter(|&step| step > 0);
        let step = step.ok_or((of.op, "a loop's step is not a constant"))?;
        if edge.is_some() && (step != 1 || !self.module.results(of.op).is_empty()) {
            return Err((of.op, CHANGING_BOUNDS));
        }
        let last = self.last_iteration(&lower, &upper, step);
        let last = last.ok_or((of.op, "a loop's number of steps may overflow"))?;
        if self.proves(&(&lower - &upper)) {
            return Err((of.op, "a loop never runs"));
        }

        let level = self.levels.len();
        let form = Affine::from(lower.clone()).plus(1, &Affine::along(level, step.into()));
        self.counters.insert(of.variable(self.module), Counter { form, may_wrap: false });
        // What `proves` takes for granted cannot show this.
        if !self.indices.proves(self.module, self.root, &(&upper - &lower - 1)) {
            self.assume(Premise::Less(lower, upper));
        }
        self.levels.push(Level { op: of.op, last, edge });
        Ok(level)
    }

    /// Invariant bounds around these, of which one may grow by one with the outermost loop.
    fn widest(&mut self, lower: Linear, upper: Linear) -> Option<(Linear, Linear, Option<Edge>)> {
        let moving = match [&lower, &upper].map(|bound| self.is_invariant(bound)) {
            [true, true] => return Some((lower, upper, None)),
            [true, false] => &upper,
            [false, true] => &lower,
            [false, false] => return None,
        };
        let mut claims = Vec::new();
        let Affine { start, slopes } = self.affine(moving, &mut claims)?;
        if !claims.is_empty() || slopes != Affine::along(0, 1.into()).slopes {
            return None;
        }
        if *moving == lower {
            return Some((start, upper, Some(Edge::Lower)));
        }
        let edge = Edge::Upper(&start - &lower);
        Some((lower, start + &self.levels[0].last, Some(edge)))
    }

    fn last_iteration(&mut self, lower: &Linear, upper: &Linear, step: i64) -> Option<Linear> {
        let span = upper - lower - 1;
        if let Some(exact) = span.floor_div(step) {
            return self.is_invariant(&exact).then_some(exact);
        }
        let span = self.indices.max(vec![lower.clone(), upper.clone()]) - lower - 1;
        self.indices.fits(&span, Range::INDEX).then(|| self.indices.quotient(span, step))
    }

    /// The product of two invariants, modulo 2^64.
    pub fn times(&mut self, a: &Linear, b: &Linear) -> Option<Linear> {
        let mut product = b * i64::try_from(a.constant()).ok()?;
        for &(left, left_factor) in a.terms() {
            let mut row = Linear::from(left) * i64::try_from(b.constant()).ok()?;
            for &(right, right_factor) in b.terms() {
                row = row.plus(right_factor, &self.indices.product(left.into(), right.into())?);
            }
            product = product.plus(left_factor, &row);
        }
        self.is_invariant(&product).then_some(product)
    }
}
