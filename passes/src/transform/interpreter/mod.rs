//! The interpreter of schedules.
//!
//! A schedule's values are [handles](handles) to the program's ops and values, or parameters. Its
//! ops run in order, each on the payload that its operands have by then. A listener keeps the
//! handles true while the program changes.
//!
//! A step is first *prepared*: its [settings](settings) are read into an action, which has no
//! other way to them. An attribute that is not read is an error.
//!
//! A failure is *silenceable* if nothing has been harmed and a surrounding op may try something
//! else, and *definite* otherwise. One that reaches the top ends the compilation.

mod backup;
mod control;
mod handles;
mod matching;
mod navigate;
mod passes;
mod regions;
mod step;
mod structured;
mod tracking;

use veclift_ir::dialect::builtin::ModuleOp;
use veclift_ir::dialect::transform::{Kind, NamedSequence, Transform};
use veclift_ir::*;

use super::ops::Rules;
use super::settings;
use control::Interpreter;
use handles::Item;

/// The pass of the remarks that a schedule itself makes, which are meant to be shown at once.
pub const REMARKS: &str = "remark";

/// Applies the module's schedule, if it has one, and removes it.
pub fn apply(rw: &mut Rewriter, rules: Rules) -> Result<()> {
    let mut parts = Vec::new();
    find_parts(rw, rw.root(), &mut parts);
    if parts.is_empty() {
        return Ok(());
    }
    // The schedule is read from a copy, so it cannot change or match itself.
    let schedule = Module::clone(rw);
    parts.iter().rev().for_each(|&part| remove(rw, part));
    let entry = entry_point(&schedule, &parts)?;
    let root = vec![Item::Op(rw.root())];
    if schedule.arguments(schedule.body(entry)).len() != 1 {
        let message = "a schedule's entry takes one argument, the handle to the program";
        return Err(Diagnostic::new(schedule.span(entry), message));
    }
    let run = |rw: &mut Rewriter| {
        if !rules.strict_fp {
            // Patterns would lower them to steps that each round.
            let program = rw.root();
            crate::expand::widen_vector_sums(rw, program);
        }
        let outcome = Interpreter::new(&schedule, &parts, rules).run(rw, entry, root);
        outcome.map_err(Failure::into_diagnostic)?;
        let applied = "after this schedule was applied";
        verify(rw).map_err(|fault| fault.note(schedule.span(entry), applied))
    };
    if rules.guarded { crate::guard::guard_new_arrays(rw, run) } else { run(rw) }
}

#[derive(Clone, Debug)]
enum Failure {
    Silenceable(Diagnostic),
    Definite(Diagnostic),
}

type Outcome<T> = Result<T, Failure>;

impl Failure {
    fn into_diagnostic(self) -> Diagnostic {
        let (Self::Silenceable(diagnostic) | Self::Definite(diagnostic)) = self;
        diagnostic
    }
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Definite(diagnostic)
    }
}

/// Collects the outermost transform ops in a module and its nested ones.
fn find_parts(module: &Module, scope: OpId, parts: &mut Vec<OpId>) {
    for op in module.children(scope) {
        match module.op(op) {
            Op::NamedSequence(_) | Op::Transform(_) => parts.push(op),
            Op::Module(_) => find_parts(module, op, parts),
            _ => {}
        }
    }
}

/// Erases a part of the schedule, and a nested module that held nothing else.
fn remove(rw: &mut Rewriter, part: OpId) {
    let parent = rw.parent(part).filter(|&op| op != rw.root() && rw.is::<ModuleOp>(op));
    if !rw.results(part).iter().any(|&result| rw.is_used(result)) {
        rw.erase(part);
    }
    if let Some(parent) = parent.filter(|&parent| rw.children(parent).next().is_none()) {
        remove(rw, parent);
    }
}

/// The last `@__transform_main`, so that a separate schedule overrides the file's own, or else a
/// `transform.sequence` that stands alone.
fn entry_point(module: &Module, parts: &[OpId]) -> Result<OpId> {
    let is_main = |op| {
        module.get::<NamedSequence>(op).is_some_and(|op| &*op.function.name == NamedSequence::MAIN)
    };
    let is_sequence = |op| module.get::<Transform>(op).is_some_and(|op| op.kind == Kind::Sequence);
    let defined = || parts.iter().copied().filter(|&op| module.entry_block(op, 0).is_some());
    let entry =
        defined().rfind(|&op| is_main(op)).or_else(|| defined().rfind(|&op| is_sequence(op)));
    let message =
        || format!("the schedule has no `transform.named_sequence @{}`", NamedSequence::MAIN);
    entry.ok_or_else(|| Diagnostic::new(module.span(parts[0]), message()))
}
