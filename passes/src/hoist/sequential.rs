//! Changes to an `scf.for` or an `affine.for` that keep its identity.

use veclift_ir::dialect::{IntPredicate, scf};
use veclift_ir::*;

use super::speculation::runs_anywhere;
use crate::expand::bound;

/// Marks the copy of a loop that runs when buffers overlap, which must not be versioned again.
const FALLBACK: &str = "veclift.may_overlap";

#[derive(Clone, Copy, Debug)]
pub struct Sequential {
    pub op: OpId,
    /// Whether a test of the trip count was put around it.
    pub is_guarded: bool,
}

impl Sequential {
    pub fn new(op: OpId) -> Self {
        Self { op, is_guarded: false }
    }

    pub fn of(module: &Module, op: OpId) -> Option<Self> {
        matches!(module.op(op), Op::For(_) | Op::AffineFor(_)).then(|| Self::new(op))
    }

    /// Whether the body itself defines `value`. What its own ops use is either that or invariant.
    pub fn defines(self, module: &Module, value: Value) -> bool {
        module.defining_block(value) == Some(module.body(self.op))
    }

    pub fn inits(self, module: &Module) -> &[Value] {
        &module.operands(self.op)[self.first_init(module)..]
    }

    /// Where the initial values start among the operands.
    pub fn first_init(self, module: &Module) -> usize {
        module.operands(self.op).len() - module.results(self.op).len()
    }

    /// The body's arguments for the carried values.
    pub fn carried(self, module: &Module) -> &[Value] {
        &module.arguments(module.body(self.op))[1..]
    }

    pub fn yielded(self, module: &Module) -> &[Value] {
        module.yielded(module.body(self.op))
    }

    pub fn is_fallback(self, module: &Module) -> bool {
        module.attributes(self.op).get(FALLBACK).is_some()
    }

    pub fn has_branch(self, module: &Module) -> bool {
        module.children(self.op).any(|op| module.is::<scf::If>(op))
    }

    /// Adds an argument and a result. [`Self::connect`] must follow.
    pub fn open(self, rw: &mut Rewriter, ty: Type) -> (Value, Value) {
        (rw.add_argument(rw.body(self.op), ty.clone()), rw.add_result(self.op, ty))
    }

    /// Gives the values that were opened their initial values and their successors.
    pub fn connect(self, rw: &mut Rewriter, inits: &[Value], successors: &[Value]) {
        rw.update_op(self.op, |op| list_of(op).extend_from_slice(inits));
        let end = rw.terminator(rw.body(self.op));
        rw.update_op(end, |op| list_of(op).extend_from_slice(successors));
    }

    /// Stops carrying those of the values at `positions` that are yielded as they came.
    pub fn drop_unchanged(self, rw: &mut Rewriter, positions: &[usize]) {
        let mut kept = vec![true; self.carried(rw).len()];
        for &position in positions {
            let (argument, init) = (self.carried(rw)[position], self.inits(rw)[position]);
            if self.yielded(rw)[position] == argument {
                kept[position] = false;
                rw.replace_value(argument, init);
                rw.replace_value(rw.results(self.op)[position], init);
            }
        }
        if !kept.contains(&false) {
            return;
        }
        let body = rw.body(self.op);
        for op in [self.op, rw.terminator(body)] {
            let mut flags = kept.iter();
            rw.update_op(op, |op| list_of(op).retain(|_| flags.next() == Some(&true)));
        }
        rw.retain_arguments(body, |position| position == 0 || kept[position - 1]);
        rw.retain_results(self.op, |position| kept[position]);
    }

    /// Builds the test that the body runs at least once.
    pub fn build_runs(self, rw: &mut Rewriter) -> Value {
        match rw.op(self.op).clone() {
            Op::For(scf::For { lower, upper, unsigned, .. }) => rw.compare(
                if unsigned { IntPredicate::Ult } else { IntPredicate::Slt },
                lower,
                upper,
            ),
            Op::AffineFor(fields) => {
                let lower = bound(rw, &fields.lower, &fields.lower_operands, true);
                let upper = bound(rw, &fields.upper, &fields.upper_operands, false);
                rw.compare(IntPredicate::Slt, lower, upper)
            }
            other => unreachable!("{} is no sequential loop", other.name()),
        }
    }

    /// Puts the loop under `condition`. Otherwise a copy of it runs, or nothing.
    pub fn put_under(self, rw: &mut Rewriter, condition: Value, keep_copy: bool) {
        let branch = rw.before(self.op).create(scf::If { condition }, &[]);
        let results = Values::from_slice(rw.results(self.op));
        let replace = |&old: &Value| (old, rw.add_result(branch, rw.ty(old).clone()));
        let replacements: Vec<_> = results.iter().map(replace).collect();
        replace_all(rw, &replacements);
        let then = rw.add_region(branch, &[]);
        if keep_copy || !results.is_empty() {
            let otherwise = rw.add_region(branch, &[]);
            let mut values = self.inits(rw).into();
            if keep_copy {
                let copy = rw.at_end(otherwise).clone_op(self.op, &mut ValueMap::default());
                rw.attributes_mut(copy).set(FALLBACK, Attribute::Unit);
                values = rw.results(copy).into();
            }
            rw.at_end(otherwise).create(scf::Yield { values }, &[]);
        } else {
            rw.attach_region(branch, &[]);
        }
        rw.move_to(self.op, Cursor::End(then));
        rw.at_end(then).create(scf::Yield { values: results }, &[]);
    }

    /// Moves an invariant condition around the loop, if the body does nothing where it fails.
    pub fn unswitch(self, rw: &mut Rewriter) -> bool {
        let Some((branch, condition)) = self.sole_invariant_branch(rw) else { return false };
        self.put_under(rw, condition, false);
        let results = rw.inline_block(rw.body(branch), &[], Cursor::Before(branch));
        let replacements: Vec<_> = rw.results(branch).iter().copied().zip(results).collect();
        replace_all(rw, &replacements);
        rw.erase(branch);
        true
    }

    fn sole_invariant_branch(self, module: &Module) -> Option<(OpId, Value)> {
        let mut working = module.children(self.op).filter(|&op| !runs_anywhere(module, op));
        let branch = working.next()?;
        let condition = module.get::<scf::If>(branch)?.condition;
        let otherwise = module.entry_block(branch, 1);
        let alone = working.count() == 1 && otherwise.is_none_or(|b| module.ops(b).count() == 1);
        let when_skipped = |&value: &Value| match (module.def(value), otherwise) {
            (Def::Result(op, at), Some(block)) if op == branch => module.yielded(block)[at],
            _ => value,
        };
        let idle =
            self.yielded(module).iter().map(when_skipped).eq(self.carried(module).iter().copied());
        (alone && idle && !self.defines(module, condition)).then_some((branch, condition))
    }
}

/// The initial values of a loop, or the values of a yield.
fn list_of(op: &mut Op) -> &mut Values {
    match op {
        Op::For(op) => &mut op.inits,
        Op::AffineFor(op) => &mut op.inits,
        Op::ScfYield(op) => &mut op.values,
        Op::AffineYield(op) => &mut op.values,
        other => unreachable!("{} carries no values", other.name()),
    }
}

/// Replaces many values, changing each user once: a loop may use thousands of them.
/// A new value may itself be replaced. Returns what stands for each value in the end.
pub fn replace_all(rw: &mut Rewriter, replacements: &[(Value, Value)]) -> ValueMap {
    let (mut map, mut users) = (ValueMap::default(), Vec::new());
    for &(old, new) in replacements {
        map.insert(old, new);
        users.extend(rw.users(old));
    }
    for &(old, new) in replacements {
        let mut path = vec![old];
        let mut last = new;
        while map.get(last) != last {
            path.push(last);
            last = map.get(last);
        }
        path.into_iter().for_each(|value| map.insert(value, last));
    }
    users.sort_unstable();
    users.dedup();
    for user in users {
        rw.map_operands(user, |_, value| map.get(value));
    }
    map
}
