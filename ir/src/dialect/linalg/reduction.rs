//! How the body of a structured op accumulates.

use smallvec::SmallVec;

use super::Structured;
use crate::dialect::arith::{Arith, ArithOp};
use crate::dialect::prelude::*;

/// The ops that combine an output's old element with terms that do not depend on it. Nothing else
/// sees the running value, so the terms may be gathered in any order. A `select` may skip a term.
pub struct Accumulation {
    pub kind: CombiningKind,
    pub steps: SmallVec<[Step; 2]>,
}

#[derive(Clone, Copy)]
pub struct Step {
    pub op: OpId,
    /// The float product that gives the term, if nothing else uses it.
    pub product: Option<OpId>,
}

impl Accumulation {
    /// The accumulation that leads from `element`, an argument of a body, to `yielded`.
    pub fn of(module: &Module, element: Value, yielded: Value) -> Option<Self> {
        let mut running = element;
        let mut kind = None;
        let mut steps = SmallVec::new();
        while running != yielded {
            let skip = skipping_select(module, running);
            let op = match skip {
                Some((step, _)) => step,
                None => module.sole_user(running)?,
            };
            let arith: &Arith = module.get(op)?;
            let position = arith.args.iter().position(|&arg| arg == running)?;
            let own_kind = step_kind(arith, position)?;
            if *kind.get_or_insert(own_kind) != own_kind {
                return None;
            }
            steps.push(Step { op, product: own_product(module, op, position) });
            steps.extend(skip.map(|(_, select)| Step { op: select, product: None }));
            running = module.result(skip.map_or(op, |(_, select)| select));
        }
        module.sole_user(running)?;
        Some(Self { kind: kind?, steps })
    }

    /// All its ops, each after those that it uses.
    pub fn ops(&self) -> impl Iterator<Item = OpId> + '_ {
        self.steps.iter().flat_map(|step| step.product.into_iter().chain([step.op]))
    }
}

/// The step and the `select` in `select(condition, step(running), running)`, or its mirror image.
fn skipping_select(module: &Module, running: Value) -> Option<(OpId, OpId)> {
    let [first, second] = module.uses(running) else { return None };
    [(first.op, second.op), (second.op, first.op)].into_iter().find(|&(step, select)| {
        let (&[stepped], Some(choice)) = (module.results(step), module.get::<Arith>(select)) else {
            return false;
        };
        choice.op == ArithOp::Select
            && module.sole_user(stepped) == Some(select)
            && choice.args[1..].contains(&stepped)
            && choice.args[1..].contains(&running)
    })
}

fn step_kind(step: &Arith, running: usize) -> Option<CombiningKind> {
    match (step.op, running) {
        (ArithOp::SubF | ArithOp::SubI, 0) | (ArithOp::Fma, 2) => Some(CombiningKind::Add),
        (op, _) => Some(CombiningKind::of(op)?.under(step.flags)),
    }
}

fn own_product(module: &Module, step: OpId, running: usize) -> Option<OpId> {
    let &[lhs, rhs] = module.operands(step) else { return None };
    let term = if running == 0 { rhs } else { lhs };
    let op = module.defining_op(term)?;
    let is_own = module.sole_user(term).is_some() && module.block_of(op) == module.block_of(step);
    (is_own && module.get::<Arith>(op)?.op == ArithOp::MulF).then_some(op)
}

impl Structured {
    /// The outputs of `op` that are sums of floats along a reduction loop, by their position.
    pub fn float_sums(&self, module: &Module, op: OpId) -> Vec<(usize, Accumulation)> {
        let mut sums = Vec::new();
        if self.is_all_parallel() {
            return sums;
        }
        let body = module.body(op);
        let elements = &module.arguments(body)[self.inputs.len()..];
        for (output, map) in self.output_maps().iter().enumerate() {
            let is_summed = |dim| self.is_reduction(dim) && map.position_of(dim).is_none();
            let is_float = module.ty(elements[output]).as_scalar().is_some_and(Scalar::is_float);
            if is_float
                && (0..self.loop_count()).any(is_summed)
                && let Some(sum) =
                    Accumulation::of(module, elements[output], module.yielded(body)[output])
                && sum.kind == CombiningKind::Add
            {
                sums.push((output, sum));
            }
        }
        sums
    }
}
