//! Branches and loops on lanes.
//!
//! Control that all lanes agree on stays what it is, around vector code. Other control runs under a
//! mask of the *live* lanes, and only while there is one. So whatever is the same in all lanes, be
//! it a load or a check, may stay scalar: some lane would have done it.
//!
//! ```text
//! %r = scf.while (%x = %start) {        %r = scf.while (%x = %start, %live = true, %r = 0) {
//!   %go = cmpf olt, %x, %limit            %go = andi %live, (cmpf olt, %x, %limit)
//!   scf.condition(%go) %x        =>       scf.condition(any %go) %x, %go, (select %live, %x, %r)
//! } do {                                } do {
//!   scf.yield (mulf %x, %x)               scf.yield (mulf %x, %x), %live, %r
//! }                                     }
//! ```
//!
//! A dead lane goes on computing, which keeps selects out of the chains that a loop carries. Its
//! results were put aside when it left.

use smallvec::SmallVec;
use veclift_ir::dialect::arith::ArithOp;
use veclift_ir::dialect::{CombiningKind, IntPredicate, scf};
use veclift_ir::*;

use super::widen::{Lanes, Widener};

impl Widener<'_> {
    pub(super) fn branch(&mut self, rw: &mut Rewriter, op: OpId, condition: Value) {
        let condition = self.lanes(condition);
        if let Lanes::Uniform(condition) = condition {
            return self.uniform_branch(rw, op, scf::If { condition }.into());
        }
        let condition = self.vector(rw, condition);
        let results = self.case(rw, op, 0, condition, None);
        let results = match rw.entry_block(op, 1) {
            Some(_) => {
                let otherwise = self.not(rw, condition);
                self.case(rw, op, 1, otherwise, Some(results))
            }
            None => results,
        };
        self.define_results(rw, op, &results);
    }

    pub(super) fn switch(&mut self, rw: &mut Rewriter, op: OpId, fields: scf::IndexSwitch) {
        let index = self.lanes(fields.index);
        if let Lanes::Uniform(index) = index {
            return self.uniform_branch(rw, op, scf::IndexSwitch { index, ..fields }.into());
        }
        let index = self.vector(rw, index);
        let mut matched = self.constant(rw, Number::bool(false));
        let mut results = None;
        for (position, &case) in fields.cases.iter().enumerate() {
            let case = self.constant(rw, Number::index(case));
            let matches = rw.compare(IntPredicate::Eq, index, case);
            results = Some(self.case(rw, op, position + 1, matches, results));
            matched = rw.arith(ArithOp::OrI, &[matched, matches]);
        }
        let unmatched = self.not(rw, matched);
        let results = self.case(rw, op, 0, unmatched, results);
        self.define_results(rw, op, &results);
    }

    fn uniform_branch(&mut self, rw: &mut Rewriter, op: OpId, fields: Op) {
        let results = Values::from_slice(rw.results(op));
        let wide = rw.create(fields, &self.types_like(rw, &results));
        for region in 0..rw.regions(op).len() {
            let Some(block) = rw.entry_block(op, region) else {
                rw.attach_region(wide, &[]);
                continue;
            };
            rw.yielding_region(wide, &[], |rw, _| self.run(rw, block, &results));
        }
        self.define(rw, &results, rw.results(wide));
    }

    /// Runs a region for the live lanes among `takers`, unless there are none. The other lanes keep
    /// their results of the `earlier` cases.
    fn case(
        &mut self,
        rw: &mut Rewriter,
        op: OpId,
        region: usize,
        takers: Value,
        earlier: Option<Values>,
    ) -> Values {
        let block = rw.regions(op)[region][0];
        let results = Values::from_slice(rw.results(op));
        let live = self.live_among(rw, takers);
        let is_taken = self.reduce_mask(rw, CombiningKind::Or, live);
        let branch = rw.if_else(is_taken, |rw, is_taken| {
            if !is_taken {
                return earlier.clone().unwrap_or_else(|| self.zeros(rw, &results));
            }
            let mut values = self.under(live, |this| this.run(rw, block, &results));
            for (value, &earlier) in values.iter_mut().zip(earlier.iter().flatten()) {
                *value = rw.select(takers, *value, earlier);
            }
            values
        });
        rw.results(branch).into()
    }

    pub(super) fn for_loop(&mut self, rw: &mut Rewriter, op: OpId, fields: scf::For) {
        let bounds = [fields.lower, fields.upper, fields.step];
        if bounds.iter().any(|&bound| self.divergence.varies(bound)) {
            return self.divergent_for(rw, op, &fields);
        }
        let [lower, upper, step] = bounds.map(|bound| self.compact(rw, self.lanes(bound)));
        let body = rw.body(op);
        let arguments = Values::from_slice(rw.arguments(body));
        let inits = self.values_like(rw, &fields.inits, &arguments[1..]);
        let types = self.types_like(rw, &arguments);
        let wide = rw.create(scf::For { lower, upper, step, inits, ..fields }, &types[1..]);
        rw.yielding_region(wide, &types, |rw, received| {
            self.define(rw, &arguments, received);
            self.run(rw, body, &arguments[1..])
        });
        self.define_results(rw, op, rw.results(wide));
    }

    /// Carries the distance from the lower bound, so that a counter that starts as a ramp stays one.
    fn divergent_for(&mut self, rw: &mut Rewriter, op: OpId, fields: &scf::For) {
        let [lower, upper, step] = [fields.lower, fields.upper, fields.step].map(|v| self.lanes(v));
        let body = rw.body(op);
        let counter = rw.arguments(body)[0];
        let carried = Values::from_slice(&rw.arguments(body)[1..]);
        let step = self.compact(rw, step);
        let mut inits = self.values_like(rw, &fields.inits, &carried);
        inits.push(rw.splat(&rw.ty(step).clone(), Number::zero(rw.scalar(step))));
        let below = if fields.unsigned { IntPredicate::Ult } else { IntPredicate::Slt };
        let position = |this: &Self, rw: &mut Rewriter, state: &[Value]| {
            let distance = Lanes::of(rw, state[carried.len()]);
            this.integer(rw, ArithOp::AddI, [lower, distance], rw.scalar(counter))
        };
        let test = |this: &mut Self, rw: &mut Rewriter, state: &[Value]| {
            let position = position(this, rw, state);
            let [position, upper] = [position, upper].map(|lanes| this.vector(rw, lanes));
            (rw.compare(below, position, upper), state.into())
        };
        let advance = |this: &mut Self, rw: &mut Rewriter, state: &[Value]| {
            let position = position(this, rw, state);
            this.known.insert(counter, position);
            this.define(rw, &carried, state);
            let mut next = this.run(rw, body, &carried);
            next.push(rw.arith(ArithOp::AddI, &[state[carried.len()], step]));
            next
        };
        self.divergent_loop(rw, op, inits, test, advance);
    }

    pub(super) fn while_loop(&mut self, rw: &mut Rewriter, op: OpId, fields: scf::While) {
        let [before, after] = [0, 1].map(|region| rw.regions(op)[region][0]);
        let [carried, passed] = [before, after].map(|b| Values::from_slice(rw.arguments(b)));
        let condition = rw.yielded(before)[0];
        let inits = self.values_like(rw, &fields.inits, &carried);
        let test = |this: &mut Self, rw: &mut Rewriter, state: &[Value]| {
            this.define(rw, &carried, state);
            let mut values = this.run(rw, before, &[&[condition], &passed[..]].concat());
            (values.remove(0), values)
        };
        let advance = |this: &mut Self, rw: &mut Rewriter, state: &[Value]| {
            this.define(rw, &passed, state);
            this.run(rw, after, &carried)
        };
        if self.divergence.varies(condition) {
            return self.divergent_loop(rw, op, inits, test, advance);
        }
        let wide = rw.while_loop(&inits, |rw, state| test(self, rw, state));
        let types = rw.types(rw.results(wide));
        rw.yielding_region(wide, &types, |rw, state| advance(self, rw, state));
        self.define_results(rw, op, rw.results(wide));
    }

    /// Repeats `test` and `advance` until no lane is left. The results of `op` are the first of the
    /// values that `test` passed on when a lane failed it.
    fn divergent_loop(
        &mut self,
        rw: &mut Rewriter,
        op: OpId,
        mut inits: Values,
        test: impl FnOnce(&mut Self, &mut Rewriter, &[Value]) -> (Value, Values),
        advance: impl FnOnce(&mut Self, &mut Rewriter, &[Value]) -> Values,
    ) {
        let is_used = |&position: &usize| rw.is_used(rw.results(op)[position]);
        let used: SmallVec<[usize; 4]> = (0..rw.results(op).len()).filter(is_used).collect();
        let results: Values = used.iter().map(|&position| rw.results(op)[position]).collect();
        // Both regions receive their own values, then the live lanes, and then the results so far.
        let added = 1 + results.len();
        inits.push(self.live_or_all(rw));
        inits.extend(self.zeros(rw, &results));
        let wide = rw.while_loop(&inits, |rw, state| {
            let (state, added) = state.split_at(state.len() - added);
            let live = added[0];
            let (goes_on, mut passed) = self.under(live, |this| test(this, rw, state));
            let still_live = rw.arith(ArithOp::AndI, &[goes_on, live]);
            passed.push(still_live);
            for (&position, &earlier) in used.iter().zip(&added[1..]) {
                let latest = self.tile.spread(rw, passed[position]);
                passed.push(rw.select(live, latest, earlier));
            }
            (self.reduce_mask(rw, CombiningKind::Or, still_live), passed)
        });
        let types = rw.types(rw.results(wide));
        rw.yielding_region(wide, &types, |rw, state| {
            let (state, added) = state.split_at(state.len() - added);
            let mut next = self.under(added[0], |this| advance(this, rw, state));
            next.extend_from_slice(added);
            next
        });
        self.define(rw, &results, &rw.results(wide)[types.len() - results.len()..]);
    }

    /// Widens a block. Returns what it yields, in the forms that `receivers` take.
    fn run(&mut self, rw: &mut Rewriter, block: Block, receivers: &[Value]) -> Values {
        let mut ops: SmallVec<[OpId; 16]> = rw.ops(block).collect();
        ops.pop();
        self.widen_all(rw, &ops);
        let yielded = Values::from_slice(rw.yielded(block));
        self.values_like(rw, &yielded, receivers)
    }

    fn under<T>(&mut self, live: Value, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.mask.replace(live);
        let built = build(self);
        self.mask = outer;
        built
    }

    fn live_among(&self, rw: &mut Rewriter, lanes: Value) -> Value {
        self.live(rw).map_or(lanes, |live| rw.arith(ArithOp::AndI, &[lanes, live]))
    }

    fn not(&self, rw: &mut Rewriter, mask: Value) -> Value {
        let all = self.constant(rw, Number::bool(true));
        rw.arith(ArithOp::XorI, &[mask, all])
    }

    fn zeros(&self, rw: &mut Rewriter, models: &[Value]) -> Values {
        models.iter().map(|&model| self.constant(rw, Number::zero(rw.scalar(model)))).collect()
    }

    /// A vector for each receiver that may vary, and a scalar for each other.
    fn values_like(&self, rw: &mut Rewriter, values: &[Value], receivers: &[Value]) -> Values {
        let widen = |(&value, &receiver)| match self.divergence.varies(receiver) {
            true => self.vector(rw, self.lanes(value)),
            false => self.compact(rw, self.lanes(value)),
        };
        values.iter().zip(receivers).map(widen).collect()
    }

    fn types_like(&self, module: &Module, receivers: &[Value]) -> Vec<Type> {
        let ty = |&receiver: &Value| match self.divergence.varies(receiver) {
            true => self.tile.ty(module.scalar(receiver)),
            false => module.ty(receiver).clone(),
        };
        receivers.iter().map(ty).collect()
    }
}
