//! The edges of a nest: the few steps at the ends of a loop in which a position is clamped,
//! reflected, wrapped or found to lie outside. In the *interior* between them every such choice goes
//! the same way, so it folds, and a look-up is a plain operand.
//!
//! ```text
//! for j in 0..n: y[j] = x[max(j - 1, 0)] + x[min(j + 2, n - 1)]
//!   =>
//! for j in 0, n - 2, n - 1: y[j] = x[max(j - 1, 0)] + x[min(j + 2, n - 1)]
//! for j in 1..n - 2:        y[j] = x[j - 1] + x[j + 2]
//! ```
//!
//! The cost is linear in the body, and a body without look-ups costs one scan.

mod choices;
mod reach;
mod version;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use veclift_ir::{Mixed, Module, OpId, Rewriter, Value};

use super::Nest;
use crate::analysis::{Indices, Linear, Symbol};
pub use reach::Reach;

/// A set of loops, with one bit for each.
pub type Loops = u64;

/// What holds in the interior of a nest's main stage.
pub struct Edges {
    indices: Indices,
    /// For each loop, the symbol of its position and the dimension by which `linalg.index` asks for it.
    counters: Vec<Option<(Symbol, usize)>>,
    facts: FxHashMap<Value, Fact>,
    /// For each loop, how many steps at its start and at its end are not interior.
    widths: Vec<[Linear; 2]>,
    lookups: Vec<Lookup>,
    /// The loops whose edges are worth splitting off, from the innermost outwards.
    pub split: SmallVec<[usize; 4]>,
}

/// What a value of the body is, wherever the loops that it `needs` are in their interior.
#[derive(Clone)]
struct Fact {
    value: Known,
    needs: Loops,
}

#[derive(Clone)]
enum Known {
    /// The signed value of an integer, from positions and from what is known ahead of the nest.
    Form(Linear),
    Truth(bool),
}

/// A load in the body.
struct Lookup {
    table: Value,
    /// Each index, with a form that equals it on the edges too.
    indices: SmallVec<[(Value, Linear); 4]>,
}

impl Edges {
    /// None if no look-up gets any simpler. The nest is whole, and will be built before `at`.
    pub fn of(module: &Module, nest: &Nest, at: OpId) -> Option<Self> {
        let stage = &nest.main;
        let asks_position = nest.loops().any(|dim| stage.positions.uses(dim));
        if !asks_position || nest.extents.len() > Loops::BITS as usize {
            return None;
        }
        stage.tables(module).next()?;
        let edges = choices::decide(module, nest, at);
        let becomes_operand = |lookup: &Lookup| {
            let indices = lookup.indices.iter().map(|index| index.0);
            edges.plain_access(indices, edges.all_split()).is_some()
        };
        (!edges.split.is_empty() || edges.lookups.iter().any(becomes_operand)).then_some(edges)
    }

    pub fn all_split(&self) -> Loops {
        self.split.iter().fold(0, |loops, dim| loops | 1 << dim)
    }

    /// How many steps at the start and at the end of a loop are not interior. They may be more
    /// than it has.
    pub fn build_widths(&self, rw: &mut Rewriter, dim: usize) -> [Mixed; 2] {
        self.widths[dim].each_ref().map(|width| self.indices.build(rw, width))
    }

    /// The same, where it is a number.
    pub fn fixed_widths(&self, dim: usize) -> [Option<i64>; 2] {
        self.widths[dim].each_ref().map(Linear::as_constant)
    }

    /// What a value is where the loops `inside` are in their interior.
    fn known(&self, value: Value, inside: Loops) -> Option<&Known> {
        let fact = self.facts.get(&value)?;
        (fact.needs & !inside == 0).then_some(&fact.value)
    }

    fn form(&self, value: Value, inside: Loops) -> Option<&Linear> {
        match self.known(value, inside)? {
            Known::Form(form) => Some(form),
            Known::Truth(_) => None,
        }
    }

    fn truth(&self, value: Value, inside: Loops) -> Option<bool> {
        match self.known(value, inside)? {
            Known::Truth(truth) => Some(*truth),
            Known::Form(_) => None,
        }
    }

    /// By how much a form grows in one step of a loop.
    fn step(&self, form: &Linear, dim: usize) -> i64 {
        self.counters[dim].map_or(0, |(symbol, _)| form.coefficient(symbol))
    }

    /// A form's value at the first point.
    fn start(&self, form: &Linear) -> Linear {
        let counters = self.counters.iter().flatten();
        counters.fold(form.clone(), |form, &(symbol, _)| form.substitute(symbol, &0.into()))
    }

    /// The forms of a look-up's indices, if they move as an operand's do that lanes can follow:
    /// each loop moves at most one of them, and forwards.
    fn plain_access(
        &self,
        indices: impl Iterator<Item = Value>,
        inside: Loops,
    ) -> Option<Vec<&Linear>> {
        let forms: Vec<_> = indices.map(|index| self.form(index, inside)).collect::<Option<_>>()?;
        let mut moves = false;
        for dim in 0..self.counters.len() {
            let mut steps = forms.iter().map(|form| self.step(form, dim)).filter(|&step| step != 0);
            match (steps.next(), steps.next()) {
                (None, _) => {}
                (Some(1..), None) => moves = true,
                _ => return None,
            }
        }
        moves.then_some(forms)
    }
}
