//! Recognises an argmax and its kin, however the body spells them.
//!
//! One accumulator keeps the best *key* so far. Each other one keeps a *payload*, such as the
//! position, from the step that gave it. Comparisons see only how two keys are ordered, so a few
//! sample pairs tell what the body does with any.

use rustc_hash::FxHashMap;
use veclift_ir::dialect::CombiningKind;
use veclift_ir::dialect::arith::{Arith, ArithOp};
use veclift_ir::{Module, Number, Scalar, Value, eval};

use super::{Nest, Stage};

/// A reduction in which a better key replaces every accumulator, and a worse one none. Without
/// NaNs, then, only the steps with the best key of all have any effect on the result.
#[derive(Clone, Copy)]
pub struct Extremum {
    pub key: Value,
    /// The position of the accumulator that keeps the key.
    pub best: usize,
    /// Gives the better of two keys.
    pub kind: CombiningKind,
    pub ties: Ties,
    /// Whether the sign of a best key of zero may come from another step than the payloads.
    pub zeros_differ: bool,
    /// Whether an ordinary key replaces some accumulators and not others while the best is a NaN.
    pub nan_start_differs: bool,
}

/// Which of the steps with the best key decide the result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ties {
    First,
    Last,
    All,
}

impl Nest {
    /// Whether the steps along `dim` can be searched: all outputs are accumulators that most steps
    /// leave alone, and the loop is the innermost of the reduction.
    pub fn is_search(&self, module: &Module, dim: usize) -> bool {
        self.reduction_loops().next_back() == Some(dim)
            && self.accumulators().count() == self.main.outputs.len()
            && self.main.is_selecting(module)
    }
}

impl Extremum {
    /// For the main stage of a [search](Nest::is_search).
    pub fn of(module: &Module, stage: &Stage) -> Option<Self> {
        let body = Body::of(module, stage)?;
        for (best, update) in body.updates.iter().enumerate() {
            let scalar = module.scalar(update.candidate);
            let found = kinds(scalar).iter().find_map(|&kind| body.extremum(best, kind));
            if found.is_some() {
                return found;
            }
        }
        None
    }
}

fn kinds(scalar: Scalar) -> &'static [CombiningKind] {
    use CombiningKind::*;
    match scalar {
        _ if scalar.is_float() => &[MaximumF, MinimumF],
        _ if scalar.has_spare_bits() => &[],
        _ => &[MaxSI, MinSI, MaxUI, MinUI],
    }
}

/// How a step makes an accumulator's next value: it keeps `held`, or takes `candidate`, which
/// depends on no accumulator.
struct Update<'a> {
    op: &'a Arith,
    held: Value,
    candidate: Value,
}

struct Body<'a> {
    module: &'a Module,
    stage: &'a Stage,
    updates: Vec<Update<'a>>,
}

/// For each accumulator whether it takes its candidate, where that can be told.
type Outcome = Vec<Option<bool>>;

impl<'a> Body<'a> {
    fn of(module: &'a Module, stage: &'a Stage) -> Option<Self> {
        let (_, running) = stage.split_by_outputs(module);
        let mut updates = Vec::new();
        for (output, &next) in stage.outputs.iter().zip(&stage.yields) {
            let held = output.element?;
            let op = module.defined_by::<Arith>(next)?;
            let candidate = match op.args[..] {
                [.., own, other] | [.., other, own] if own == held => other,
                _ => return None,
            };
            if running.contains(&candidate) {
                return None;
            }
            updates.push(Update { op, held, candidate });
        }
        Some(Self { module, stage, updates })
    }

    fn extremum(&self, best: usize, kind: CombiningKind) -> Option<Extremum> {
        let key = self.updates[best].candidate;
        let scalar = self.module.scalar(key);
        let [minus_one, zero, one] = [-1, 0, 1].map(|value| Number::int(scalar, value));
        let all_are = |outcome: &[_], takes| outcome.iter().all(|&it| it == Some(takes));
        // The signed and the unsigned order agree on one pair, and differ on the other.
        for other in [one, minus_one] {
            let better = eval::combine(kind, zero, other);
            let worse = if better == zero { other } else { zero };
            if !all_are(&self.outcome(best, better, worse), true)
                || !all_are(&self.outcome(best, worse, better), false)
            {
                return None;
            }
        }

        let mut on_tie = self.outcome(best, one, one);
        let own_tie = on_tie.remove(best);
        let (ties, payload_tie) = if all_are(&on_tie, false) {
            (Ties::First, Some(false))
        } else if all_are(&on_tie, true) {
            (Ties::Last, Some(true))
        } else {
            (Ties::All, own_tie)
        };
        let mut extremum =
            Extremum { key, best, kind, ties, zeros_differ: false, nan_start_differs: false };
        if scalar.is_float() {
            let after_nan = self.outcome(best, one, Number::float(scalar, f64::NAN));
            extremum.nan_start_differs = !all_are(&after_nan, true) && !all_are(&after_nan, false);
            extremum.zeros_differ = own_tie != payload_tie;
        }
        Some(extremum)
    }

    /// What a step does if the accumulator at `best` holds `held` and meets `key`.
    fn outcome(&self, best: usize, key: Number, held: Number) -> Outcome {
        let conditions = self.conditions(&self.updates[best], key, held);
        let mut outcome = Outcome::new();
        for (position, update) in self.updates.iter().enumerate() {
            let Arith { op, args, .. } = update.op;
            outcome.push(match CombiningKind::of(*op) {
                _ if *op == ArithOp::Select => {
                    conditions.get(&args[0]).map(|&holds| holds == (args[1] == update.candidate))
                }
                Some(kind) if position == best && key != held && is_min_or_max(kind) => {
                    Some(eval::combine(kind, key, held) == key)
                }
                _ => None,
            });
        }
        outcome
    }

    /// The conditions that follow from how the two keys are ordered.
    fn conditions(&self, best: &Update, key: Number, held: Number) -> FxHashMap<Value, bool> {
        let module = self.module;
        let sample = |value| match value {
            _ if value == best.candidate => Some(key),
            _ if value == best.held => Some(held),
            _ => None,
        };
        let mut known = FxHashMap::default();
        for &op in &self.stage.ops {
            let Some(Arith { op: kind, args, .. }) = module.get::<Arith>(op) else { continue };
            let truth = |position: usize| {
                let constant = module.constant(args[position]).map(|number| number.bits() != 0);
                constant.or_else(|| known.get(&args[position]).copied())
            };
            let result = module.results(op)[0];
            let holds = match kind {
                _ if module.scalar(result) != Scalar::I1 => None,
                ArithOp::CmpI(_) | ArithOp::CmpF(_) | ArithOp::IsNan => {
                    let samples: Option<Vec<_>> = args.iter().map(|&arg| sample(arg)).collect();
                    let value = samples.and_then(|args| eval::apply(*kind, &args, Scalar::I1));
                    value.map(|number| number.bits() != 0)
                }
                ArithOp::AndI => dominated_by(false, truth(0), truth(1)),
                ArithOp::OrI => dominated_by(true, truth(0), truth(1)),
                ArithOp::XorI => truth(0).zip(truth(1)).map(|(a, b)| a != b),
                ArithOp::Select => truth(0).and_then(|holds| truth(if holds { 1 } else { 2 })),
                _ => None,
            };
            known.extend(holds.map(|holds| (result, holds)));
        }
        known
    }
}

fn is_min_or_max(kind: CombiningKind) -> bool {
    use CombiningKind::*;
    !matches!(kind, Add | Mul | And | Or | Xor)
}

/// A conjunction or a disjunction of conditions that may be unknown.
fn dominated_by(dominant: bool, a: Option<bool>, b: Option<bool>) -> Option<bool> {
    if a == Some(dominant) || b == Some(dominant) { Some(dominant) } else { a.and(b) }
}
