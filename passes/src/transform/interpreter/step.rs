//! One transform op as it runs: the payloads of its operands, and its failures.

use std::fmt::Display;

use veclift_ir::dialect::transform::Kind;
use veclift_ir::*;

use super::handles::{Item, Payload};
use super::{Failure, Outcome, Rules};
use crate::transform::ops::Reason;

/// What a step does, once its settings are read. It gives the payloads of the results.
pub type Action = Box<dyn Fn(&mut Rewriter, &Step) -> Outcome<Vec<Payload>>>;

pub fn action(run: impl Fn(&mut Rewriter, &Step) -> Outcome<Vec<Payload>> + 'static) -> Action {
    Box::new(run)
}

pub struct Step<'a> {
    pub schedule: &'a Module,
    pub op: OpId,
    pub kind: Kind,
    pub operands: Vec<Payload>,
    pub rules: Rules,
}

impl Step<'_> {
    pub fn span(&self) -> Span {
        self.schedule.span(self.op)
    }

    pub fn result_count(&self) -> usize {
        self.schedule.results(self.op).len()
    }

    /// A fault in the schedule itself.
    pub fn error(&self, message: impl Display) -> Diagnostic {
        Diagnostic::new(self.span(), format!("{}: {message}", self.kind.name()))
    }

    pub fn mismatch(&self, message: impl Display) -> Failure {
        Failure::Silenceable(self.error(message))
    }

    /// A failure that is due to one op of the payload.
    pub fn refusal(&self, module: &Module, op: OpId, reason: impl Display) -> Failure {
        let (name, transform) = (module.op(op).name(), self.kind.name());
        let report = Diagnostic::new(
            self.span(),
            format!("{transform} does not apply to `{name}`: {reason}"),
        );
        Failure::Silenceable(report.note(module.span(op), "this is the op"))
    }

    /// A list of sizes for one of several targets. An operand in it has a parameter or a constant
    /// for each target, or one for all.
    pub fn sizes(&self, module: &Module, sizes: &[i64], target: usize) -> Outcome<Shape> {
        let mut operands = self.operands.iter().skip(1);
        let mut size = |size| {
            if size != DYNAMIC {
                return Some(size);
            }
            let payload = operands.next()?;
            match payload.get(if payload.len() == 1 { 0 } else { target })? {
                Item::Parameter(parameter) => parameter.as_int(),
                Item::Value(value) => module.constant_int(*value),
                Item::Op(op) => module.constant_int(*module.results(*op).first()?),
            }
        };
        let sizes = sizes.iter().copied().map(&mut size).collect::<Option<_>>();
        sizes.ok_or_else(|| {
            self.mismatch("expected an integer parameter or a constant for each size")
        })
    }

    /// The payload of an operand that holds ops.
    pub fn ops(&self, operand: usize) -> Outcome<Vec<OpId>> {
        self.items(operand, "ops", |item| if let Item::Op(op) = item { Some(*op) } else { None })
    }

    pub fn values(&self, operand: usize) -> Outcome<Vec<Value>> {
        self.items(operand, "values", |item| {
            if let Item::Value(value) = item { Some(*value) } else { None }
        })
    }

    pub fn parameters(&self, operand: usize) -> Outcome<Vec<Attribute>> {
        self.items(operand, "parameters", |item| match item {
            Item::Parameter(parameter) => Some(parameter.clone()),
            _ => None,
        })
    }

    fn items<T>(
        &self,
        operand: usize,
        kind: &str,
        get: impl Fn(&Item) -> Option<T>,
    ) -> Outcome<Vec<T>> {
        let items =
            self.operands.get(operand).and_then(|payload| payload.iter().map(get).collect());
        Ok(items.ok_or_else(|| {
            self.error(format!("expected a handle to {kind} as operand {operand}"))
        })?)
    }

    /// The one op of an operand.
    pub fn single_op(&self, operand: usize) -> Outcome<OpId> {
        match self.ops(operand)?[..] {
            [op] => Ok(op),
            ref ops => {
                Err(self.mismatch(format!("expected a handle to one op, found {}", ops.len())))
            }
        }
    }

    /// Applies `transform` to each op of the first operand, with its position among them. It gives
    /// the ops for each result, which are joined.
    pub fn for_each(
        &self,
        rw: &mut Rewriter,
        mut transform: impl FnMut(&mut Rewriter, OpId, usize) -> Outcome<Result<Vec<Vec<OpId>>, Reason>>,
    ) -> Outcome<Vec<Payload>> {
        let mut results = vec![Payload::new(); self.result_count()];
        for (position, op) in self.ops(0)?.into_iter().enumerate() {
            if rw.is_erased(op) {
                let error = self
                    .error("an op of the handle was erased when an earlier one was transformed");
                return Err(error.note(rw.span(op), "this is the op").into());
            }
            let made =
                transform(rw, op, position)?.map_err(|reason| self.refusal(rw, op, reason))?;
            self.expect_results(made.len())?;
            results
                .iter_mut()
                .zip(made)
                .for_each(|(all, ops)| all.extend(ops.into_iter().map(Item::Op)));
            rw.remark(|| {
                Remark::applied("schedule", rw.span(op), format!("applied {}", self.kind.name()))
                    .note(self.span(), "as this step asks")
            });
        }
        Ok(results)
    }

    pub fn expect_results(&self, count: usize) -> Outcome<()> {
        match self.result_count() {
            found if found == count => Ok(()),
            found => Err(self.error(format!("expected {count} results, found {found}")).into()),
        }
    }
}
