//! Recognises the reductions whose steps may be taken in any order.

use veclift_ir::dialect::CombiningKind;
use veclift_ir::dialect::arith::{Arith, ArithOp};
use veclift_ir::dialect::linalg::Accumulation;
use veclift_ir::{Module, Value};

use super::Stage;

impl Stage {
    /// How an output gathers its terms, if its new element is the old one combined with values
    /// that do not depend on it, and nothing else sees the running value.
    pub fn combining_kind(&self, module: &Module, output: usize) -> Option<CombiningKind> {
        let element = self.outputs[output].element?;
        Some(Accumulation::of(module, element, self.yields[output])?.kind)
    }

    /// Whether most steps leave every output as it is, as in a search for a maximum's position,
    /// and trying a step has no effect.
    pub fn is_selecting(&self, module: &Module) -> bool {
        use CombiningKind::{Add, Mul, Xor};
        let selects = |&value: &Value| {
            module.defined_by::<Arith>(value).is_some_and(|arith| {
                let kind = CombiningKind::of(arith.op);
                arith.op == ArithOp::Select
                    || kind.is_some_and(|kind| !matches!(kind, Add | Mul | Xor))
            })
        };
        let is_harmless =
            |&op| module.is_speculatable(op) || module.is::<veclift_ir::dialect::linalg::Index>(op);
        self.yields.iter().all(selects) && self.ops.iter().all(is_harmless)
    }
}
