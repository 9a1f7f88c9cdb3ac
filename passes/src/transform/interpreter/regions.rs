//! The transform ops that run a region or a sequence: calls, loops, matchers and alternatives.

use veclift_ir::dialect::transform::Kind;
use veclift_ir::*;

use super::backup::Backup;
use super::control::{Control, Interpreter, suppresses};
use super::handles::{Item, Payload};
use super::matching::visible_ops;
use super::settings::{Read, Settings};
use super::step::Step;
use super::{Failure, Outcome};

/// What the step does, if it is one of these.
pub fn prepare(kind: Kind, settings: &mut Settings) -> Read<Option<Control>> {
    Ok(Some(match kind {
        Kind::Sequence => {
            let suppress = suppresses(settings)?;
            Box::new(move |this, rw, step| {
                let mut arguments = step.operands.clone();
                if arguments.is_empty() {
                    arguments.push(vec![Item::Op(rw.root())]);
                }
                this.block(rw, step.schedule.body(step.op), arguments, suppress)
            })
        }
        Kind::Include => {
            let target: Name = settings.required("target")?;
            let suppress = suppresses(settings)?;
            Box::new(move |this, rw, step| {
                this.block(rw, this.callee(step, &target)?, step.operands.clone(), suppress)
            })
        }
        Kind::Foreach => {
            let zips = settings.or_default("with_zip_shortest")?;
            Box::new(move |this, rw, step| this.foreach(rw, step, zips))
        }
        Kind::Alternatives => Box::new(|this, rw, step| this.alternatives(rw, step)),
        Kind::CollectMatching => {
            let matcher: Name = settings.required("matcher")?;
            Box::new(move |this, rw, step| this.collect_matching(rw, step, &matcher))
        }
        Kind::ForeachMatch => {
            let matchers: Vec<Name> = settings.required("matchers")?;
            let actions: Vec<Name> = settings.required("actions")?;
            if matchers.len() != actions.len() {
                return Err("expected as many `actions` as `matchers`".into());
            }
            let cases: Vec<_> = matchers.into_iter().zip(actions).collect();
            let with_root = settings.or_default("restrict_root")?;
            settings.moot::<bool>("flatten_results")?;
            Box::new(move |this, rw, step| this.foreach_match(rw, step, &cases, with_root))
        }
        _ => return Ok(None),
    }))
}

impl Interpreter<'_> {
    fn foreach(&mut self, rw: &mut Rewriter, step: &Step, zips: bool) -> Outcome<Vec<Payload>> {
        let count = step.operands.iter().map(Vec::len).min().unwrap_or(0);
        if !zips && step.operands.iter().any(|payload| payload.len() != count) {
            return Err(step.mismatch("the handles have different numbers of entries"));
        }
        let mut results = vec![Payload::new(); step.result_count()];
        for position in 0..count {
            let arguments =
                step.operands.iter().map(|payload| vec![payload[position].clone()]).collect();
            let yielded = self.block(rw, step.schedule.body(step.op), arguments, false)?;
            results.iter_mut().zip(yielded).for_each(|(all, more)| all.extend(more));
        }
        Ok(results)
    }

    /// Tries each region on the payload, and undoes the changes of one that fails.
    fn alternatives(&mut self, rw: &mut Rewriter, step: &Step) -> Outcome<Vec<Payload>> {
        let scopes = if step.operands.is_empty() { vec![rw.root()] } else { step.ops(0)? };
        if let Some(&op) = scopes.iter().find(|&&op| !rw.op(op).definition().is_isolated()) {
            return Err(step
                .refusal(rw, op, "only a function or a module can be restored")
                .into_diagnostic()
                .into());
        }
        for region in step.schedule.regions(step.op) {
            let saved: Vec<Backup> = scopes.iter().map(|&scope| Backup::of(rw, scope)).collect();
            let arguments = vec![scopes.iter().copied().map(Item::Op).collect()];
            match self.block(rw, region[0], arguments, false) {
                Err(Failure::Silenceable(_)) => {
                    scopes.iter().for_each(|&scope| self.invalidate(rw, scope, step));
                    saved.into_iter().for_each(|backup| backup.restore(rw));
                }
                outcome => {
                    saved.into_iter().for_each(|backup| backup.discard(rw));
                    return outcome;
                }
            }
        }
        Err(step.mismatch("all alternatives failed"))
    }

    /// What a matcher yields for an op, if it matches.
    fn try_match(
        &mut self,
        rw: &mut Rewriter,
        matcher: Block,
        arguments: Vec<Payload>,
    ) -> Outcome<Option<Vec<Payload>>> {
        match self.block(rw, matcher, arguments, false) {
            Err(Failure::Silenceable(_)) => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    fn collect_matching(
        &mut self,
        rw: &mut Rewriter,
        step: &Step,
        matcher: &str,
    ) -> Outcome<Vec<Payload>> {
        let matcher = self.callee(step, matcher)?;
        let mut results = vec![Payload::new(); step.result_count()];
        for root in step.ops(0)? {
            for op in visible_ops(rw, root) {
                let yielded = self.try_match(rw, matcher, vec![vec![Item::Op(op)]])?;
                results
                    .iter_mut()
                    .zip(yielded.unwrap_or_default())
                    .for_each(|(all, more)| all.extend(more));
            }
        }
        Ok(results)
    }

    fn foreach_match(
        &mut self,
        rw: &mut Rewriter,
        step: &Step,
        cases: &[(Name, Name)],
        with_root: bool,
    ) -> Outcome<Vec<Payload>> {
        let mut results = vec![Payload::new(); step.result_count().max(1)];
        results[0] = step.operands[0].clone();
        for root in step.ops(0)? {
            for op in visible_ops(rw, root).into_iter().filter(|&op| op != root || with_root) {
                if rw.is_erased(op) {
                    continue;
                }
                for (matcher, action) in cases {
                    let arguments = [&[vec![Item::Op(op)]], &step.operands[1..]].concat();
                    if let Some(matched) =
                        self.try_match(rw, self.callee(step, matcher)?, arguments)?
                    {
                        let yielded = self.block(rw, self.callee(step, action)?, matched, false)?;
                        results[1..]
                            .iter_mut()
                            .zip(yielded)
                            .for_each(|(all, more)| all.extend(more));
                        break;
                    }
                }
            }
        }
        Ok(results)
    }
}
