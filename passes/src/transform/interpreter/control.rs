//! The order in which a schedule's ops run, and the binding of their handles.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};
use veclift_ir::dialect::transform::{Access, HandleType, NamedSequence, Transform};
use veclift_ir::limits::{MAX_NESTING, MAX_UNROLLED_OPS};
use veclift_ir::*;

use super::handles::{Handle, Handles, Item, Payload};
use super::settings::{Read, Settings};
use super::step::{Action, Step};
use super::tracking::Tracker;
use super::{Failure, Outcome, Rules, navigate, passes, regions, structured};

/// Like an [`Action`], for a step that may run others.
pub type Control = Box<dyn Fn(&mut Interpreter, &mut Rewriter, &Step) -> Outcome<Vec<Payload>>>;

pub struct Interpreter<'a> {
    schedule: &'a Module,
    sequences: FxHashMap<&'a str, OpId>,
    rules: Rules,
    handles: RefCell<Handles>,
    /// The blocks that are running.
    active: Vec<Block>,
    steps: usize,
}

impl<'a> Interpreter<'a> {
    pub fn new(schedule: &'a Module, parts: &[OpId], rules: Rules) -> Self {
        let defined = parts.iter().filter(|&&op| schedule.entry_block(op, 0).is_some());
        let named = |&op: &OpId| Some((&*schedule.get::<NamedSequence>(op)?.function.name, op));
        let sequences = defined.filter_map(named).collect();
        Self {
            schedule,
            sequences,
            rules,
            handles: RefCell::default(),
            active: Vec::new(),
            steps: 0,
        }
    }

    pub fn run(&mut self, rw: &mut Rewriter, entry: OpId, root: Payload) -> Outcome<()> {
        let suppress = match self.schedule.get::<Transform>(entry) {
            Some(sequence) => self.read_settings(entry, &sequence.options, suppresses)?,
            None => false,
        };
        self.block(rw, self.schedule.body(entry), vec![root], suppress).map(drop)
    }

    fn read_settings<T>(
        &self,
        op: OpId,
        attributes: &Attributes,
        reader: impl FnOnce(&mut Settings) -> Read<T>,
    ) -> Result<T> {
        Settings::read(attributes, reader).map_err(|message| {
            let name = self.schedule.op(op).name();
            Diagnostic::new(self.schedule.span(op), format!("{name}: {message}"))
        })
    }

    /// Runs a block, and gives what it yields.
    pub fn block(
        &mut self,
        rw: &mut Rewriter,
        block: Block,
        arguments: Vec<Payload>,
        suppress: bool,
    ) -> Outcome<Vec<Payload>> {
        let schedule = self.schedule;
        let (last, owner) =
            (schedule.terminator(block), schedule.owner(block).expect("an attached block"));
        if self.active.contains(&block) || self.active.len() >= MAX_NESTING {
            let message =
                format!("a schedule cannot recurse, nor nest past the limit of {MAX_NESTING}");
            return Err(Diagnostic::new(schedule.span(owner), message).into());
        }
        self.read_settings(last, schedule.attributes(last), |_| Ok(()))?;
        self.active.push(block);
        let outcome = self.bind(rw, owner, schedule.arguments(block), arguments).and_then(|()| {
            for op in schedule.ops(block).take_while(|&op| op != last) {
                match self.step(rw, op) {
                    Err(Failure::Silenceable(_)) if suppress => {
                        let results = schedule.results(op);
                        self.bind(rw, op, results, vec![Payload::new(); results.len()])?;
                    }
                    outcome => outcome?,
                }
            }
            self.operands(last)
        });
        self.active.pop();
        let results = schedule.ops(block).flat_map(|op| schedule.results(op));
        schedule
            .arguments(block)
            .iter()
            .chain(results)
            .for_each(|&handle| self.handles.get_mut().release(handle));
        outcome
    }

    fn step(&mut self, rw: &mut Rewriter, op: OpId) -> Outcome<()> {
        let schedule = self.schedule;
        let Some(fields) = schedule.get::<Transform>(op) else {
            let message = format!("`{}` is not supported in a schedule", schedule.op(op).name());
            return Err(Diagnostic::new(schedule.span(op), message).into());
        };
        let (kind, operands) = (fields.kind, self.operands(op)?);
        let step = Step { schedule, op, kind, operands, rules: self.rules };
        let control =
            self.read_settings(op, &fields.options, |settings| prepare(&step, settings))?;
        self.steps += 1;
        if self.steps.max(rw.op_count().saturating_sub(schedule.op_count())) > MAX_UNROLLED_OPS {
            return Err(step
                .error(format!("past the limit of {MAX_UNROLLED_OPS} steps or new ops"))
                .into());
        }
        if kind.access() == Access::Consumes && !step.operands.is_empty() {
            self.consume(rw, &step)?;
        }
        let results = control(self, rw, &step)?;
        self.bind(rw, op, schedule.results(op), results)
    }

    fn track(&self, rw: &mut Rewriter, step: &Step, action: &Action) -> Outcome<Vec<Payload>> {
        let tracker = Tracker { handles: &self.handles, transform: step.span() };
        action(&mut rw.with_listener(&tracker), step)
    }

    fn operands(&self, op: OpId) -> Outcome<Vec<Payload>> {
        let (handles, span) = (self.handles.borrow(), self.schedule.span(op));
        self.schedule
            .operands(op)
            .iter()
            .map(|&handle| Ok(handles.payload(handle, span)?))
            .collect()
    }

    /// Gives handles their payloads, which must be as their types say.
    fn bind(
        &mut self,
        module: &Module,
        op: OpId,
        handles: &[Handle],
        payloads: Vec<Payload>,
    ) -> Outcome<()> {
        let error = |message: String| Diagnostic::new(self.schedule.span(op), message);
        if handles.len() != payloads.len() {
            return Err(error(format!(
                "expected {} handles, found {}",
                payloads.len(),
                handles.len()
            ))
            .into());
        }
        for (&handle, mut payload) in handles.iter().zip(payloads) {
            payload.retain(|item| !matches!(item, Item::Op(op) if module.is_erased(*op)));
            if payload.len() > MAX_UNROLLED_OPS {
                return Err(error(format!(
                    "a handle is past the limit of {MAX_UNROLLED_OPS} entries"
                ))
                .into());
            }
            let ty = self.schedule.ty(handle);
            for item in &payload {
                match (HandleType::of(ty), item) {
                    (Some(HandleType::Ops(Some(name))), &Item::Op(op))
                        if module.op(op).name() != name =>
                    {
                        let report =
                            error(format!("expected `{name}`, found `{}`", module.op(op).name()));
                        return Err(Failure::Silenceable(
                            report.note(module.span(op), "this is the op"),
                        ));
                    }
                    (Some(HandleType::Ops(_)), Item::Op(_))
                    | (Some(HandleType::Values), Item::Value(_))
                    | (Some(HandleType::Parameters), Item::Parameter(_)) => {}
                    _ => {
                        return Err(
                            error(format!("`{ty}` is the wrong kind of handle here")).into()
                        );
                    }
                }
            }
            self.handles.get_mut().bind(handle, payload);
        }
        Ok(())
    }

    fn consume(&mut self, module: &Module, step: &Step) -> Outcome<()> {
        let mut seen = FxHashSet::default();
        for op in step.ops(0)? {
            if !seen.insert(op) {
                let error = step.error("the handle that it consumes holds an op twice");
                return Err(error.note(module.span(op), "this is the op").into());
            }
            self.invalidate(module, op, step);
        }
        Ok(())
    }

    /// Invalidates the handles to `op` and to all that it holds.
    pub fn invalidate(&mut self, module: &Module, op: OpId, step: &Step) {
        self.handles.get_mut().consume(module, op, step.span());
    }

    pub fn callee(&self, step: &Step, name: &str) -> Outcome<Block> {
        let callee = self.sequences.get(name);
        Ok(self
            .schedule
            .body(*callee.ok_or_else(|| step.error(format!("there is no sequence `@{name}`")))?))
    }
}

/// Reads a step's settings into what it does.
fn prepare(step: &Step, settings: &mut Settings) -> Read<Control> {
    if let Some(control) = regions::prepare(step.kind, settings)? {
        return Ok(control);
    }
    for prepare in [navigate::prepare, structured::prepare, passes::prepare] {
        if let Some(action) = prepare(step, settings)? {
            return Ok(Box::new(move |interpreter, rw, step| interpreter.track(rw, step, &action)));
        }
    }
    Err("this transform is not supported".into())
}

pub fn suppresses(settings: &mut Settings) -> Read<bool> {
    Ok(settings.choice("failure_propagation_mode", "mode")? == Some("suppress"))
}
