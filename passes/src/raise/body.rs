//! The body of a group's op: its steps, with elements in place of loads and stores.
//!
//! A store under a condition yields the old element where it is skipped.

use veclift_ir::dialect::arith::ArithOp;
use veclift_ir::dialect::{linalg, scf};
use veclift_ir::{Mixed, OpId, Rewriter, Type, Value, ValueMap, Values};

use super::groups::{Group, Step, is_flat};
use super::scan::{Access, Place, Source};
use super::views::Motion;

pub struct Body<'a> {
    source: &'a Source,
    group: &'a Group,
    places: &'a [&'a Place],
    /// What each place holds so far.
    elements: Values,
    values: ValueMap,
}

impl<'a> Body<'a> {
    pub fn new(
        source: &'a Source,
        group: &'a Group,
        places: &'a [&'a Place],
        elements: &[Value],
    ) -> Self {
        Self { source, group, places, elements: elements.into(), values: ValueMap::default() }
    }

    /// Returns what each place holds in the end.
    pub fn build(mut self, rw: &mut Rewriter, counters: &[(Value, Motion)]) -> Values {
        for (counter, motion) in counters {
            let value = count(rw, motion);
            self.values.insert(*counter, rw.cast(ArithOp::IndexCast, value, rw.scalar(*counter)));
        }
        for &(_, step) in &self.group.steps {
            match step {
                Step::Op(op) => self.op(rw, op),
                Step::Access(access) => self.access(&self.group.accesses[access]),
            }
        }
        self.elements
    }

    fn op(&mut self, rw: &mut Rewriter, op: OpId) {
        if let Some(access) = self.source.operand(op) {
            self.access(access);
        } else if rw.is::<scf::If>(op) {
            self.branch(rw, op);
        } else if !self.source.passed_checks.contains(&op) {
            rw.clone_op(op, &mut self.values);
        }
    }

    fn access(&mut self, access: &Access) {
        let position = self.places.iter().position(|&place| *place == access.place);
        let element = &mut self.elements[position.expect("each place is an operand")];
        if access.writes {
            *element = self.values.get(access.value);
        } else {
            self.values.insert(access.value, *element);
        }
    }

    fn branch(&mut self, rw: &mut Rewriter, op: OpId) {
        let condition = self.values.get(rw.operands(op)[0]);
        let stores = rw.nested(op).into_iter().filter_map(|inner| self.source.operand(inner));
        let stored: Vec<_> = stores.filter(|it| it.writes).map(|store| &store.place).collect();
        let mut changed: Vec<_> = (0..self.places.len()).collect();
        changed.retain(|&position| stored.contains(&self.places[position]));

        let outcome: Values = if is_flat(rw, self.source, op) {
            let [then, otherwise] = [0, 1].map(|side| self.side(rw, op, side, &changed));
            let choose = |(a, b)| if a == b { a } else { rw.select(condition, a, b) };
            then.into_iter().zip(otherwise).map(choose).collect()
        } else {
            let side = |rw: &mut Rewriter, is_then: bool| {
                self.side(rw, op, usize::from(!is_then), &changed)
            };
            let copy = rw.if_else(condition, side);
            rw.results(copy).into()
        };
        let (results, elements) = outcome.split_at(rw.results(op).len());
        self.values.insert_all(rw.results(op), results);
        for (&position, &element) in changed.iter().zip(elements) {
            self.elements[position] = element;
        }
    }

    /// Builds one side of a branch. Returns its results, and then the elements that may be `changed`.
    fn side(&mut self, rw: &mut Rewriter, op: OpId, side: usize, changed: &[usize]) -> Values {
        let before = self.elements.clone();
        let mut outcome = Values::new();
        if let Some(block) = rw.entry_block(op, side) {
            let mut ops: Vec<_> = rw.ops(block).collect();
            ops.pop();
            ops.into_iter().for_each(|inner| self.op(rw, inner));
            outcome = self.values.get_all(rw.yielded(block));
        }
        outcome.extend(changed.iter().map(|&position| self.elements[position]));
        self.elements = before;
        outcome
    }
}

/// The value of a counter at the present point.
fn count(rw: &mut Rewriter, motion: &Motion) -> Value {
    let mut sum = motion.start;
    for (dim, &step) in motion.steps.iter().enumerate() {
        if step != Mixed::Static(0) {
            let position = rw.value(linalg::Index { dim }, Type::INDEX);
            let distance = rw.mul(position, step);
            sum = rw.add(sum, distance);
        }
    }
    rw.index(sum)
}
