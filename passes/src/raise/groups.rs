//! Gathers neighbouring statements into groups, each of which becomes one structured op.
//!
//! A group computes all that it needs by itself, from memory, even if the text computes it further
//! up or further out. At each point it reads all its places before it writes any.

use rustc_hash::FxHashSet;
use veclift_ir::dialect::scf;
use veclift_ir::{Module, Op, OpId, Value, cost};

use super::Refusal;
use super::dependence::Relation;
use super::scan::{Access, Buffer, Site, Source, Statement};
use super::space::{Path, Space};
use crate::hoist::runs_anywhere;
use crate::nest::vectorize::check_op;

#[derive(Clone, Default)]
pub struct Group {
    pub loops: Path,
    /// What the body does, by position in the text.
    pub steps: Vec<(usize, Step)>,
    pub accesses: Vec<Access>,
    /// The counters that the steps use.
    pub counters: Vec<Value>,
    known: FxHashSet<Value>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Op(OpId),
    /// An access that no op stands for, by its position in [`Group::accesses`].
    Access(usize),
}

impl Group {
    pub fn stores(&self) -> impl Iterator<Item = &Access> {
        self.accesses.iter().filter(|access| access.writes)
    }

    /// Whether each iteration of a loop writes elements of its own.
    pub fn is_parallel(&self, level: usize) -> bool {
        self.stores().all(|store| store.place.moves_along(level))
    }

    pub fn ops(&self) -> impl Iterator<Item = OpId> {
        self.steps.iter().filter_map(|step| if let Step::Op(op) = step.1 { Some(op) } else { None })
    }
}

pub fn form(space: &mut Space, source: &Source) -> Result<Vec<Group>, Refusal> {
    let mut former = Former { module: space.module, space, source, groups: Vec::new() };
    // Checks wait for the next store, which has all the accesses that they may cover ahead of it.
    let mut waiting: Vec<&Statement> = Vec::new();
    for statement in &source.statements {
        if matches!(statement, Statement::Op(op) if source.passed_checks.contains(op)) {
            continue;
        }
        if let Some(&check) = waiting.last()
            && !former.site(statement).loops.starts_with(&former.site(check).loops)
        {
            former.add_checks(&std::mem::take(&mut waiting))?;
        }
        waiting.push(statement);
        if former.stores(statement) {
            former.add(&std::mem::take(&mut waiting))?;
        }
    }
    former.add_checks(&waiting)?;
    former.check_loads()?;
    Ok(former.groups)
}

/// Whether a branch can be computed on both sides, and its results be selected.
pub fn is_flat(module: &Module, source: &Source, branch: OpId) -> bool {
    let needs_branch = &mut |op| {
        let is_structure = matches!(module.op(op), Op::If(_) | Op::ScfYield(_));
        let is_gone = source.operand(op).is_some() || source.passed_checks.contains(&op);
        !is_structure && !is_gone && !runs_anywhere(module, op)
    };
    module.is::<scf::If>(branch) && !module.any_nested(branch, needs_branch)
}

struct Former<'s, 'a> {
    module: &'a Module,
    space: &'s mut Space<'a>,
    source: &'s Source,
    groups: Vec<Group>,
}

impl<'s> Former<'s, '_> {
    fn site(&self, statement: &Statement) -> &'s Site {
        match statement {
            Statement::Op(op) => &self.source.sites[op],
            Statement::Assignment(access) => &self.source.accesses[*access].site,
        }
    }

    fn stores(&self, statement: &Statement) -> bool {
        let position = self.site(statement).position;
        self.source.accesses.iter().any(|access| access.writes && access.site.position == position)
    }

    /// Adds statements to the last group, or else makes a new one of them.
    fn add(&mut self, statements: &[&Statement]) -> Result<(), Refusal> {
        if self.join(statements) {
            return Ok(());
        }
        let loops = self.site(statements[statements.len() - 1]).loops.clone();
        let group = self.extended(Group { loops, ..Group::default() }, statements)?;
        self.groups.push(group);
        Ok(())
    }

    fn add_checks(&mut self, checks: &[&Statement]) -> Result<(), Refusal> {
        match checks {
            [Statement::Op(check), ..] if !self.join(checks) => {
                Err((*check, "a check stands apart from any store"))
            }
            _ => Ok(()),
        }
    }

    /// Stores share an op only if they stand still along the same loops, since those get no lanes.
    fn join(&mut self, statements: &[&Statement]) -> bool {
        let loops = &self.site(statements[statements.len() - 1]).loops;
        let Some(last) = self.groups.pop_if(|last| last.loops == *loops) else { return false };
        let premises = self.space.premises.len();
        let joined = self.extended(last.clone(), statements).ok().filter(|joined| {
            let is_alike = |store: &Access| {
                loops.iter().all(|&level| store.place.moves_along(level) == last.is_parallel(level))
            };
            joined.stores().all(is_alike) && !self.feeds_later_steps(joined, last.accesses.len())
        });
        let has_joined = joined.is_some();
        if !has_joined {
            self.space.premises.truncate(premises);
        }
        self.groups.push(joined.unwrap_or(last));
        has_joined
    }

    /// Whether the first `count` accesses may meet the others in a later iteration, as in
    /// `a[i] = ..; b[i] = a[i - 1]`. Two ops keep that order, and one would not.
    fn feeds_later_steps(&mut self, group: &Group, count: usize) -> bool {
        let (old, new) = group.accesses.split_at(count);
        for (depth, &level) in group.loops.iter().enumerate() {
            let relation = Relation { same: &group.loops[..depth], carrier: Some(level) };
            for a in old {
                let mut others = new.iter().filter(|b| a.conflicts(b) && a.place != b.place);
                if others.any(|b| self.space.may_meet(&a.place, &b.place, relation)) {
                    return true;
                }
            }
        }
        false
    }

    fn extended(&mut self, mut group: Group, statements: &[&Statement]) -> Result<Group, Refusal> {
        let old = group.accesses.len();
        let mut needed = Vec::new();
        for statement in statements {
            match statement {
                Statement::Op(op) => self.take_op(&mut group, *op, &mut needed)?,
                Statement::Assignment(access) => {
                    needed.push(self.source.accesses[*access].value);
                    take_access(&mut group, self.source.accesses[*access].clone());
                }
            }
        }
        while let Some(value) = needed.pop() {
            self.take_value(&mut group, value, &mut needed)?;
        }
        group.steps.sort_by_key(|step| step.0);

        for (position, access) in group.accesses.iter().enumerate().skip(old) {
            for other in group.accesses[..position].iter().filter(|other| access.conflicts(other)) {
                if self.may_clash(access, other, &group.loops) {
                    return Err((access.op, "it may touch what another step writes"));
                }
            }
        }
        Ok(group)
    }

    /// Whether in one iteration a store may be followed by an access to its element, by another name.
    fn may_clash(&mut self, a: &Access, b: &Access, loops: &[usize]) -> bool {
        let reads_first = |a: &Access, b: &Access| !a.writes && a.site.position < b.site.position;
        if a.place == b.place || reads_first(a, b) || reads_first(b, a) {
            return false;
        }
        self.space.may_meet(&a.place, &b.place, Relation { same: loops, carrier: None })
    }

    fn take_value(
        &self,
        group: &mut Group,
        value: Value,
        needed: &mut Vec<Value>,
    ) -> Result<(), Refusal> {
        if !self.module.is_defined_inside(value, self.space.root) || !group.known.insert(value) {
            return Ok(());
        }
        if self.space.counters.contains_key(&value) {
            group.counters.push(value);
        } else if let Some(&access) = self.source.by_value.get(&value) {
            take_access(group, self.source.accesses[access].clone());
        } else if let Some(load) = self.stored_copy(group, value) {
            // It may have uses above that store, and the group writes nothing before it.
            group.steps.push((0, Step::Access(group.accesses.len())));
            group.accesses.push(load);
        } else {
            let op = self.module.defining_op(value).expect("any other argument is of a branch");
            if self.is_costly(op) && self.source.sites[&op].loops != group.loops {
                return Err((op, "its inner loops would have to repeat a costly op"));
            }
            if self.groups.iter().any(|earlier| earlier.ops().any(|own| own == op))
                && (self.is_costly(op) || self.stores(&Statement::Op(op)))
            {
                return Err((op, "statements that cannot run together share a costly op"));
            }
            self.take_op(group, op, needed)?;
        }
        Ok(())
    }

    fn is_costly(&self, op: OpId) -> bool {
        let is_costly = &mut |op| {
            cost::instructions(self.module, op) > cost::DIVISION
                || matches!(self.module.op(op), Op::For(_) | Op::While(_))
        };
        is_costly(op) || self.module.any_nested(op, is_costly)
    }

    /// A load of a computed `value` from where an earlier group has just stored it.
    fn stored_copy(&self, group: &Group, value: Value) -> Option<Access> {
        let op = self.module.defining_op(value)?;
        if self.source.by_op.contains_key(&op) || self.module.constant(value).is_some() {
            return None;
        }
        let holds_it = |store: &&Access| {
            store.value == value
                && !store.is_conditional
                && matches!(store.place.buffer, Buffer::Memref(_))
                && group.loops.starts_with(&store.site.loops)
                && store.site.loops.iter().all(|&level| store.place.moves_along(level))
        };
        let mut load = self.groups.iter().flat_map(Group::stores).filter(holds_it).last()?.clone();
        load.writes = false;
        load.site.position += 1;
        Some(load)
    }

    fn take_op(&self, group: &mut Group, op: OpId, needed: &mut Vec<Value>) -> Result<(), Refusal> {
        let module = self.module;
        if group.ops().any(|own| own == op) {
            return Ok(());
        }
        group.steps.push((self.source.sites[&op].position, Step::Op(op)));
        group.known.extend(module.results(op));
        for inner in [op].into_iter().chain(module.nested(op)) {
            if self.source.passed_checks.contains(&inner) {
                continue;
            }
            let access = self.source.by_op.get(&inner).map(|&access| &self.source.accesses[access]);
            group.accesses.extend(access.cloned());
            let operands = match self.source.operand(inner) {
                Some(access) if access.writes => std::slice::from_ref(&access.value),
                Some(_) => &[],
                None => {
                    self.check_vector_form(inner)?;
                    module.operands(inner)
                }
            };
            needed.extend(operands.iter().filter(|&&value| !module.is_defined_inside(value, op)));
        }
        Ok(())
    }

    fn check_vector_form(&self, op: OpId) -> Result<(), Refusal> {
        let module = self.module;
        if !module.results(op).iter().all(|&result| module.ty(result).is_scalar()) {
            return Err((op, "it looks up a value in a view that it makes"));
        }
        let is_outside = |&value: &Value| {
            !module.is_defined_inside(value, self.space.root) || module.constant(value).is_some()
        };
        let is_invariant = module.regions(op).is_empty()
            && module.is_pure(op)
            && module.operands(op).iter().all(is_outside);
        if is_invariant || module.is::<scf::Yield>(op) || is_flat(module, self.source, op) {
            return Ok(());
        }
        check_op(module, op).map_err(|reason| (op, reason))
    }

    /// Each group loads when it runs, so no store may come between the load in the text and that.
    fn check_loads(&mut self) -> Result<(), Refusal> {
        for (position, group) in self.groups.iter().enumerate() {
            for load in group.accesses.iter().filter(|access| !access.writes) {
                let depth = load.site.loops.len();
                let inner_loop = group.loops.get(depth);
                for (other, writer) in self.groups.iter().enumerate() {
                    let shares_loop = inner_loop.is_some() && writer.loops.get(depth) == inner_loop;
                    if other >= position && !shares_loop {
                        continue;
                    }
                    let relation = Relation { same: &load.site.loops, carrier: None };
                    for store in writer.stores().filter(|store| store.conflicts(load)) {
                        if store.site.position > load.site.position
                            && self.space.may_meet(&load.place, &store.place, relation)
                        {
                            return Err((store.op, "it overwrites a value that is still needed"));
                        }
                    }
                }
            }
        }
        Ok(())
    }
}

fn take_access(group: &mut Group, access: Access) {
    group.steps.push((access.site.position, Step::Access(group.accesses.len())));
    group.accesses.push(access);
}

impl Access {
    /// Whether the order of the two matters where they meet.
    pub fn conflicts(&self, other: &Self) -> bool {
        self.place.buffer == other.place.buffer && (self.writes || other.writes)
    }
}
