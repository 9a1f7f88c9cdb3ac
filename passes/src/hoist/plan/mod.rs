//! Decides what may leave one loop, and under which conditions. Nothing changes here.
//!
//! One walk over the body finds the ops that [move](moves) as they are, and groups the other
//! accesses with an invariant address by their place. Each group then becomes a [slot](slots), or
//! stays. Both ask for the [conditions] under which that is right.

mod conditions;
mod moves;
mod slots;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use veclift_ir::{Module, Op, OpId, Value};

use super::Context;
use super::access::{Access, Location};
use super::chain::Tensors;
use super::conflicts::{Conflicts, Doubts};
use super::remarks::{Reason, Refusal};
use super::sequential::Sequential;
use super::speculation::runs_anywhere;
use conditions::Obstacles;

pub fn plan(module: &Module, context: &mut Context, target: Sequential, scope: Scope) -> Hoisting {
    let mut planner = Planner {
        module,
        context,
        target,
        scope,
        plan: Hoisting::default(),
        seen: Seen::default(),
    };
    module.children(target.op).for_each(|op| planner.visit(op));
    for group in std::mem::take(&mut planner.seen.groups).into_values() {
        if let Err(reason) = planner.try_slot(&group) {
            let refusals = group.accesses.iter().map(|access| Refusal { op: access.op, reason });
            planner.plan.refusals.extend(refusals);
        }
    }
    let mut plan = planner.plan;
    if !plan.guarded.is_worth_a_test(module) {
        plan.guarded = Stage::default();
    }
    plan
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    PureOps,
    Everything,
}

#[derive(Default)]
pub struct Hoisting {
    /// What may run even if the loop does not.
    pub free: Stage,
    /// What may run only if the loop does, and if no buffers in `doubts` overlap.
    pub guarded: Stage,
    pub doubts: Doubts,
    pub refusals: Vec<Refusal>,
}

#[derive(Default)]
pub struct Stage {
    /// In the order of the body.
    pub moves: Vec<Move>,
    pub slots: Vec<Slot>,
}

/// An op that goes before the loop as it is.
#[derive(Clone, Copy)]
pub struct Move {
    pub op: OpId,
    /// It reads the carried tensor at this position, and will read the initial one.
    pub tensor: Option<usize>,
    /// It passes a check that may be what made it valid, and so needs checks of its own.
    pub needs_checks: bool,
}

/// A place whose contents the loop keeps in a value.
pub struct Slot {
    /// In the order in which they take effect.
    pub accesses: Vec<Access>,
    /// The first access, if that reads.
    pub first_read: Option<Move>,
    pub last_write: Access,
    /// The position of the carried tensor that the place is in.
    pub tensor: Option<usize>,
    /// The reads whose padding must be put back, sorted.
    pub padded: Vec<OpId>,
}

impl Hoisting {
    pub fn is_empty(&self) -> bool {
        self.free.is_empty() && self.guarded.is_empty()
    }

    pub fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.free.slots.iter().chain(&self.guarded.slots)
    }

    fn stage(&mut self, condition: Condition) -> &mut Stage {
        match condition {
            Condition::Free => &mut self.free,
            Condition::Guarded => &mut self.guarded,
        }
    }
}

impl Stage {
    pub fn is_empty(&self) -> bool {
        self.moves.is_empty() && self.slots.is_empty()
    }

    /// Views and index arithmetic cost nothing where they are.
    fn is_worth_a_test(&self, module: &Module) -> bool {
        let is_view = |op| module.results(op).iter().any(|&result| module.ty(result).is_memref());
        let is_cheap = |planned: &Move| is_view(planned.op) || runs_anywhere(module, planned.op);
        !self.slots.is_empty() || !self.moves.iter().all(is_cheap)
    }
}

/// The stage in which something may run before the loop. What needs both takes the later.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Condition {
    Free,
    Guarded,
}

/// The accesses to one invariant place, in the order of the body.
struct Group {
    accesses: Vec<Access>,
    tensor: Option<usize>,
}

struct Planner<'a> {
    module: &'a Module,
    context: &'a mut Context,
    target: Sequential,
    scope: Scope,
    plan: Hoisting,
    seen: Seen,
}

/// What the walk has found so far, and the answers that it needed on the way.
#[derive(Default)]
struct Seen {
    /// The results of the ops that move.
    invariant: FxHashMap<Value, Condition>,
    groups: IndexMap<Location, Group, FxBuildHasher>,
    obstacles: Obstacles,
    /// The ops that stay, and that nobody has searched for obstacles yet.
    possible_obstacles: Vec<OpId>,
    always_runs: Option<bool>,
    may_version: Option<bool>,
    memrefs: Option<Conflicts>,
    tensors: Option<Tensors>,
}

impl Planner<'_> {
    fn visit(&mut self, op: OpId) {
        let module = self.module;
        let planned = match Access::of(module, op) {
            Some(access) => self.visit_access(access).unwrap_or_else(|reason| {
                self.refuse(access, reason);
                None
            }),
            None => self.try_move(op),
        };
        if let Some((planned, condition)) = planned {
            self.seen
                .invariant
                .extend(module.results(op).iter().map(|&result| (result, condition)));
            return self.plan.stage(condition).moves.push(planned);
        }
        let is_one = matches!(module.op(op), Op::Check(_) | Op::Assert(_) | Op::Print(_));
        self.seen
            .possible_obstacles
            .extend((is_one || !module.regions(op).is_empty()).then_some(op));
    }

    fn refuse(&mut self, access: Access, reason: Reason) {
        // That an address varies is news only for a transfer which the user wrote.
        let module = self.module;
        let is_news = reason != Reason::Varies
            || access.lanes(module).is_some()
                && module.span(access.op) != module.span(self.target.op);
        if is_news && self.scope == Scope::Everything {
            self.plan.refusals.push(Refusal { op: access.op, reason });
        }
    }
}
