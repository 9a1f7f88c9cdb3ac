//! Decides what may leave one loop, and under which conditions. Nothing changes here.

use std::cmp::Reverse;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use veclift_ir::*;

use super::access::{Access, Place};
use super::chain::{Tensors, Version};
use super::conflicts::{Conflicts, Doubts, Search};
use super::refusal::{Reason, Refusal};
use super::sequential::Sequential;
use super::speculation::{is_valid_before, may_write_back, runs_anywhere};
use super::{Context, padding};
use crate::analysis::{Footprint, Loop};

/// The most pairs of buffers that a loop is versioned on.
const MAX_DOUBTS: usize = 16;

/// The most ops of a loop that is kept in two versions.
const MAX_VERSIONED_OPS: usize = 2000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    PureOps,
    Everything,
}

#[derive(Default)]
pub struct Plan {
    /// What may run even if the loop does not.
    pub free: Stage,
    /// What may run only if the loop does, and if no pair of `doubts` overlaps.
    pub guarded: Stage,
    pub doubts: Doubts,
}

#[derive(Default)]
pub struct Stage {
    /// In the order of the body.
    pub moves: Vec<Move>,
    pub slots: Vec<Slot>,
}

/// An op that goes before the loop as it is.
pub struct Move {
    pub op: OpId,
    /// It reads this carried tensor, where no iteration changes it.
    pub tensor: Option<usize>,
    /// It passes a check that may be what made it valid, and so needs checks of its own.
    pub needs_checks: bool,
}

/// A place whose contents the loop keeps in a value.
pub struct Slot {
    /// In the order in which they take effect. At least one writes.
    pub accesses: Vec<Access>,
    pub tensor: Option<usize>,
    /// As for a [`Move`], of the first access if that reads.
    pub needs_checks: bool,
    /// The reads whose padding must be put back.
    pub padded: Vec<OpId>,
}

impl Stage {
    pub fn is_empty(&self) -> bool {
        self.moves.is_empty() && self.slots.is_empty()
    }
}

impl Plan {
    pub fn is_empty(&self) -> bool {
        self.free.is_empty() && self.guarded.is_empty()
    }

    pub fn moves_slices(&self, module: &Module) -> bool {
        let mut slots = self.free.slots.iter().chain(&self.guarded.slots);
        slots.any(|slot| slot.accesses[0].slice(module).is_some())
    }
}

pub fn plan(
    module: &Module,
    context: &mut Context,
    target: Sequential,
    scope: Scope,
) -> (Plan, Vec<Refusal>) {
    let mut planner = Planner::new(module, context, target, scope);
    for op in module.children(target.op) {
        planner.visit(op);
    }
    for (_, candidate) in std::mem::take(&mut planner.candidates) {
        if let Err(reason) = planner.try_slot(&candidate) {
            planner
                .refusals
                .extend(candidate.accesses.iter().map(|access| Refusal { op: access.op, reason }));
        }
    }
    planner.finish()
}

/// Under which conditions something may run before the loop. Later ones include earlier ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Condition {
    Always,
    IfGuarded,
}

/// The accesses to one invariant place.
struct Candidate {
    accesses: Vec<Access>,
    tensor: Option<usize>,
}

struct Planner<'a> {
    module: &'a Module,
    context: &'a mut Context,
    target: Sequential,
    scope: Scope,
    plan: Plan,
    refusals: Vec<Refusal>,
    /// The results of the ops that move.
    invariant: FxHashMap<Value, Condition>,
    candidates: IndexMap<Place, Candidate, FxBuildHasher>,
    /// The first op that stays and holds a check.
    check: Option<OpId>,
    /// The first op that stays and prints or asserts.
    barrier: Option<OpId>,
    always_runs: Option<bool>,
    may_version: Option<bool>,
    memrefs: Option<Conflicts>,
    tensors: Option<Tensors>,
}

impl<'a> Planner<'a> {
    fn new(module: &'a Module, context: &'a mut Context, target: Sequential, scope: Scope) -> Self {
        let (plan, refusals, invariant, candidates) = Default::default();
        let (check, barrier, may_version, memrefs, tensors) = Default::default();
        let always_runs = target.is_guarded.then_some(true);
        Self {
            module,
            context,
            target,
            scope,
            plan,
            refusals,
            invariant,
            candidates,
            check,
            barrier,
            always_runs,
            may_version,
            memrefs,
            tensors,
        }
    }

    fn visit(&mut self, op: OpId) {
        let module = self.module;
        let moved = match Access::of(module, op) {
            Some(access) => self.visit_access(access).unwrap_or_else(|reason| {
                let is_written = module.span(op) != module.span(self.target.op);
                if self.scope == Scope::Everything
                    && (reason != Reason::Varies || is_written && access.lanes(module).is_some())
                {
                    self.refusals.push(Refusal { op, reason });
                }
                false
            }),
            None => self.visit_other(op).is_some(),
        };
        if !moved {
            let mut note = |nested| match module.op(nested) {
                Op::Check(_) => self.check = self.check.or(Some(op)),
                Op::Assert(_) | Op::Print(_) => self.barrier = self.barrier.or(Some(op)),
                _ => {}
            };
            note(op);
            module.walk(op, &mut note);
        }
    }

    /// When all of `values` are available before the loop, unless one varies.
    fn availability(&self, values: &[Value]) -> Option<Condition> {
        values.iter().try_fold(Condition::Always, |so_far, &value| {
            let inside = self.target.defines(self.module, value);
            Some(if inside { so_far.max(*self.invariant.get(&value)?) } else { so_far })
        })
    }

    fn visit_other(&mut self, op: OpId) -> Option<()> {
        let module = self.module;
        let mut condition = self.availability(module.operands(op))?;
        let mut needs_checks = false;
        if let Op::Check(_) = module.op(op) {
            (self.barrier.is_none()).then_some(())?;
            condition = condition.max(self.if_loop_runs());
        } else if !runs_anywhere(module, op) {
            let holds_ops = !module.regions(op).is_empty();
            (!is_destination(module, op) && !(holds_ops && self.check.is_some())).then_some(())?;
            let varies = &mut |nested| {
                self.availability(module.operands(nested))
                    .map(|c| condition = condition.max(c))
                    .is_none()
            };
            (!module.any_nested(op, varies) && module.is_pure(op)).then_some(())?;
            (condition, needs_checks) = self.validity(op, condition).ok()?;
        }
        self.add_move(Move { op, tensor: None, needs_checks }, condition);
        Some(())
    }

    /// Says whether the access moves as it is. If not, it may still become part of a slot.
    fn visit_access(&mut self, access: Access) -> Result<bool, Reason> {
        let module = self.module;
        let base = access.base(module);
        let condition = self.availability(access.parameters(module)).ok_or(Reason::Varies)?;
        let (condition, tensor) = match self.availability(&[base]) {
            Some(_) if module.ty(base).is_tensor() && access.writes => return Ok(false),
            Some(of_base) => (condition.max(of_base), None),
            None if module.ty(base).is_memref() || self.scope == Scope::PureOps => {
                return Err(Reason::Varies);
            }
            None => (condition, Some(self.version(base)?.position)),
        };
        let is_constant = module.ty(base).is_tensor() && tensor.is_none();
        if self.scope == Scope::PureOps && !is_constant {
            return Ok(false);
        }
        if !access.writes {
            let doubts =
                if is_constant { Ok(Doubts::new()) } else { self.search(&[access], tensor) };
            if let Ok(doubts) = doubts {
                return self.try_lone_read(access, tensor, condition, &doubts);
            }
        }
        let name = tensor.map_or(base, |position| self.target.carried(module)[position]);
        let place = self.context.place(module, access, name).ok_or(Reason::Varies)?;
        let candidate =
            self.candidates.entry(place).or_insert(Candidate { accesses: Vec::new(), tensor });
        candidate.accesses.push(access);
        Ok(false)
    }

    fn try_lone_read(
        &mut self,
        read: Access,
        tensor: Option<usize>,
        condition: Condition,
        doubts: &Doubts,
    ) -> Result<bool, Reason> {
        let module = self.module;
        // A window of a carried tensor that lived on into the loop would have to be a copy.
        let leaves_too = |user| {
            Access::of(module, user).is_some_and(|access| {
                !access.writes && self.availability(access.parameters(module)).is_some()
            })
        };
        if tensor.is_some()
            && read.slice(module).is_some()
            && !module.users(module.result(read.op)).all(leaves_too)
        {
            return Ok(false);
        }
        let (condition, needs_checks) = self.validity(read.op, condition)?;
        let condition = condition.max(self.accept(doubts)?);
        self.add_move(Move { op: read.op, tensor, needs_checks }, condition);
        Ok(true)
    }

    fn try_slot(&mut self, candidate: &Candidate) -> Result<(), Reason> {
        let (module, tensor) = (self.module, candidate.tensor);
        let mut accesses = candidate.accesses.clone();
        if let Some(tensors) = self.tensors.as_ref().filter(|_| tensor.is_some()) {
            // A read may take an older version than the latest, so the text does not give the order.
            let age =
                |access: &Access| tensors.version(access.base(module)).map(|version| version.age);
            accesses.sort_by_key(|access| (Reverse(age(access)), access.writes));
        }
        let doubts =
            self.search(&accesses, tensor).map_err(|reason| self.refine(reason, accesses[0]))?;
        let first = accesses[0];
        let Some(&last) = accesses.iter().rfind(|access| access.writes) else {
            return Err(Reason::TooComplex);
        };
        let base =
            tensor.map_or(first.base(module), |position| self.target.inits(module)[position]);
        if module.ty(first.value(module)).is_vector()
            && !self.context.memory.aliases.is_one_to_one(module, base)
        {
            return Err(Reason::OverlapsItself);
        }
        if !accesses.iter().all(|&access| padding::can_repad(module, access)) {
            return Err(Reason::PaddedVectors);
        }
        if first.writes
            && last.slice(module).is_some()
            && self.availability(&[last.value(module)]).is_none()
        {
            return Err(Reason::Varies);
        }
        let (condition, needs_checks) = self.slot_condition(first, last, base, tensor)?;
        let condition = condition.max(self.accept(&doubts)?);
        let padded = self.padded_reads(&accesses, base);
        self.stage(condition).slots.push(Slot { accesses, tensor, needs_checks, padded });
        Ok(())
    }

    /// When the first access may go before the loop, if it reads, and the last write after it.
    fn slot_condition(
        &mut self,
        first: Access,
        last: Access,
        base: Value,
        tensor: Option<usize>,
    ) -> Result<(Condition, bool), Reason> {
        let (module, at) = (self.module, self.target.op);
        let available = |access: Access| {
            let from = access.base_position() + usize::from(tensor.is_some());
            self.availability(&module.operands(access.op)[from..]).unwrap_or(Condition::IfGuarded)
        };
        let condition = available(first).max(available(last));
        if first.writes {
            let value = self.availability(&[last.value(module)]).unwrap_or(Condition::Always);
            return Ok((condition.max(value).max(self.if_loop_runs()), false));
        }
        let (mut condition, needs_checks) = self.validity(first.op, condition)?;
        if condition == Condition::Always && self.if_loop_runs() != Condition::Always {
            let memory = &mut self.context.memory;
            let changes_nothing = may_write_back(module, memory, base, at)
                && is_valid_before(module, memory, last.op, at);
            condition = if changes_nothing { Condition::Always } else { Condition::IfGuarded };
        }
        Ok((condition, needs_checks))
    }

    fn padded_reads(&mut self, accesses: &[Access], base: Value) -> Vec<OpId> {
        let (module, indices) = (self.module, &mut self.context.memory.indices);
        let writes = sorted_ops(accesses.iter().filter(|access| access.writes));
        let is_own_write = |op| writes.binary_search(&op).is_ok();
        let needs_padding = |read: &&Access| {
            !read.writes
                && padding::may_pad(module, indices, **read, base)
                && padding::lanes_are_observed(module, read.value(module), is_own_write)
        };
        sorted_ops(accesses.iter().filter(needs_padding))
    }

    /// When an op that may be invalid can run before the loop, and whether it needs checks there.
    fn validity(&mut self, op: OpId, condition: Condition) -> Result<(Condition, bool), Reason> {
        let module = self.module;
        let passes =
            |staying: Option<OpId>| staying.filter(|&staying| module.is_before(staying, op));
        let (check, barrier, if_loop_runs) =
            (passes(self.check), passes(self.barrier), self.if_loop_runs());
        let needs_no_proof = check.or(barrier).is_none() && condition >= if_loop_runs;
        if needs_no_proof || is_valid_before(module, &mut self.context.memory, op, self.target.op) {
            return Ok((condition, false));
        }
        barrier.map_or(Ok((condition.max(if_loop_runs), check.is_some())), |op| {
            Err(Reason::Behind(op))
        })
    }

    /// The condition of whatever may run only if the body does.
    fn if_loop_runs(&mut self) -> Condition {
        let (module, indices) = (self.module, &mut self.context.memory.indices);
        let runs = *self.always_runs.get_or_insert_with(|| {
            Loop { op: self.target.op, dim: 0 }.always_runs(module, indices)
        });
        // What follows a guarded check must stay behind it.
        if runs && self.plan.guarded.moves.is_empty() {
            Condition::Always
        } else {
            Condition::IfGuarded
        }
    }

    /// Takes on the run-time tests that a move needs.
    fn accept(&mut self, doubts: &Doubts) -> Result<Condition, Reason> {
        if doubts.is_empty() {
            return Ok(Condition::Always);
        }
        let (module, target) = (self.module, self.target);
        let may_version = *self.may_version.get_or_insert_with(|| {
            let mut size = 0;
            let mut is_too_much = |op| {
                size += 1;
                size > MAX_VERSIONED_OPS || Loop::all_of(module, op).next().is_some()
            };
            !target.is_fallback(module) && !module.any_nested(target.op, &mut is_too_much)
        });
        let new: Doubts =
            doubts.iter().copied().filter(|pair| !self.plan.doubts.contains(pair)).collect();
        if !may_version || self.plan.doubts.len() + new.len() > MAX_DOUBTS {
            return Err(Reason::Untested);
        }
        self.plan.doubts.extend(new);
        Ok(Condition::IfGuarded)
    }

    /// Looks for what else in the loop may touch the place of `accesses`.
    fn search(&mut self, accesses: &[Access], tensor: Option<usize>) -> Result<Doubts, Reason> {
        let (module, at) = (self.module, self.target.op);
        let footprint = self.footprint(accesses[0], tensor);
        let (own, writes) =
            (sorted_ops(accesses.iter()), accesses.iter().any(|access| access.writes));
        let search = Search { footprint: &footprint, writes, own: &own, at };
        let memory = &mut self.context.memory;
        let conflicts = match tensor.zip(self.tensors.as_ref()) {
            Some((position, tensors)) => tensors.conflicts(position)?,
            None => self
                .memrefs
                .get_or_insert_with(|| Conflicts::of_memrefs(module, memory, module.children(at))),
        };
        conflicts.search(module, memory, &search)
    }

    fn footprint(&mut self, access: Access, tensor: Option<usize>) -> Footprint {
        let (module, memory) = (self.module, &mut self.context.memory);
        let footprint = memory.footprint(module, access.op, access.base(module));
        let frame =
            tensor.map_or(footprint.frame, |position| self.target.carried(module)[position]);
        Footprint { frame, ..footprint }
    }

    /// Tells an overlap with a nested access to the very same place from any other.
    fn refine(&mut self, reason: Reason, access: Access) -> Reason {
        let (module, base) = (self.module, access.base(self.module));
        let Reason::Overlap(op) = reason else { return reason };
        if module.has_effect(op, |effect| effect == Effect::Unknown) {
            return Reason::Call(op);
        }
        let nested = Access::of(module, op).filter(|_| module.parent(op) != Some(self.target.op));
        let same = nested.is_some_and(|other| {
            let name = if module.ty(base).is_tensor() { base } else { other.base(module) };
            self.context.place(module, other, name) == self.context.place(module, access, base)
        });
        if same { Reason::NotEveryIteration(op) } else { reason }
    }

    /// Which carried tensor this is a version of.
    fn version(&mut self, tensor: Value) -> Result<Version, Reason> {
        let (module, memory) = (self.module, &mut self.context.memory);
        let tensors = self.tensors.get_or_insert_with(|| Tensors::of(module, memory, self.target));
        let version = tensors.version(tensor).ok_or(Reason::Varies)?;
        tensors.conflicts(version.position).map(|_| version)
    }

    fn add_move(&mut self, planned: Move, condition: Condition) {
        self.invariant
            .extend(self.module.results(planned.op).iter().map(|&result| (result, condition)));
        self.stage(condition).moves.push(planned);
    }

    fn stage(&mut self, condition: Condition) -> &mut Stage {
        if condition == Condition::Always { &mut self.plan.free } else { &mut self.plan.guarded }
    }

    fn finish(mut self) -> (Plan, Vec<Refusal>) {
        // Views cost nothing where they are, so they alone are not worth a test.
        let is_view = |planned: &Move| {
            let results = self.module.results(planned.op);
            runs_anywhere(self.module, planned.op)
                || results.iter().any(|&result| self.module.ty(result).is_memref())
        };
        if self.plan.guarded.slots.is_empty() && self.plan.guarded.moves.iter().all(is_view) {
            self.plan.guarded.moves.clear();
        }
        (self.plan, self.refusals)
    }
}

fn sorted_ops<'a>(accesses: impl Iterator<Item = &'a Access>) -> Vec<OpId> {
    let mut ops: Vec<OpId> = accesses.map(|access| access.op).collect();
    ops.sort_unstable();
    ops
}

/// Whether `op` makes a tensor only for something to overwrite. Outside the loop it would have to
/// be copied in each iteration, which costs as much as making it.
fn is_destination(module: &Module, op: OpId) -> bool {
    match module.op(op) {
        Op::Empty(_) | Op::TensorSplat(_) => true,
        Op::Structured(fields) => fields.inputs.iter().all(|&input| module.ty(input).is_scalar()),
        _ => false,
    }
}
