//! Recognises the reductions whose steps may be taken in any order.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use veclift_ir::dialect::CombiningKind;
use veclift_ir::dialect::arith::{Arith, ArithOp};
use veclift_ir::dialect::linalg::Accumulation;
use veclift_ir::{Module, OpId, Value};

use super::Stage;

impl Stage {
    /// How an output gathers its terms, if its new element is the old one combined with values
    /// that do not depend on it, and nothing else sees the running value.
    pub fn combining_kind(&self, module: &Module, output: usize) -> Option<CombiningKind> {
        let element = self.outputs[output].element?;
        Some(Accumulation::of(module, element, self.yields[output])?.kind)
    }

    /// The ops that do not depend on the outputs' old elements, and the values that do.
    pub fn split_by_outputs(&self, module: &Module) -> (SmallVec<[OpId; 8]>, FxHashSet<Value>) {
        let mut running: FxHashSet<_> = self.outputs.iter().filter_map(|o| o.element).collect();
        let mut independent = SmallVec::new();
        for &op in &self.ops {
            let mut uses_running = |op| module.operands(op).iter().any(|v| running.contains(v));
            if uses_running(op) || module.any_nested(op, &mut uses_running) {
                running.extend(module.results(op));
            } else {
                independent.push(op);
            }
        }
        (independent, running)
    }

    /// Whether most steps leave every output as it is, as in a search for a maximum's position,
    /// and trying a step out of turn does nothing that it would not do in turn.
    pub fn is_selecting(&self, module: &Module) -> bool {
        use CombiningKind::{Add, Mul, Xor};
        let selects = |&value: &Value| {
            module.defined_by::<Arith>(value).is_some_and(|arith| {
                let kind = CombiningKind::of(arith.op);
                arith.op == ArithOp::Select
                    || kind.is_some_and(|kind| !matches!(kind, Add | Mul | Xor))
            })
        };
        if !self.yields.iter().all(selects) {
            return false;
        }
        let (independent, _) = self.split_by_outputs(module);
        let may_fail = |&&op: &&OpId| !module.is_speculatable(op);
        self.ops.iter().filter(may_fail).count() == independent.iter().filter(may_fail).count()
    }
}
