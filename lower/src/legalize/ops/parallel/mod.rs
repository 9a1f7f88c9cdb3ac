//! `scf.forall`: its body becomes a function over a range of flat indices, for `parallel_for`.

mod estimate;

use rustc_hash::FxHashSet;
use veclift_ir::dialect::scf;
use veclift_ir::{self as ir, Op, OpId, Result};
use veclift_runtime::abi::Host;

use crate::legalize::function::Lowering;
use crate::legalize::value::Lowered;
use crate::legalize::vector::Registers;
use crate::lir::{Address, Binary, IntCond, Type, Value, Values};

impl Lowering<'_, '_> {
    pub(super) fn forall(&mut self, id: OpId, op: &scf::Forall) -> Result<()> {
        let (trips, one) = (self.trip_counts(op), self.e.i64(1));
        let count = trips.iter().fold(one, |count, &trips| self.e.mul(count, trips));
        let (run, done) = (self.e.block(&[]), self.e.block(&[]));
        self.e.branch(count, run, &[], done, &[]);
        self.e.enter(run);
        if self.is_parallel || count == one || self.must_run_in_order(id)? {
            let first = self.e.i64(0);
            self.iterations(id, op, first, count)?;
        } else {
            self.outline(id, op, count)?;
        }
        self.e.jump(done, &[]);
        self.enter(done);
        Ok(())
    }

    fn outline(&mut self, id: OpId, op: &scf::Forall, count: Value) -> Result<()> {
        let mut captures = self.module.captures(id).to_vec();
        let mut seen: FxHashSet<_> = captures.iter().copied().collect();
        captures.extend(self.module.operands(id).iter().filter(|&&bound| seen.insert(bound)));
        let outside: Vec<Lowered> =
            captures.iter().map(|&value| self.lowered(value).clone()).collect();

        let (memory, plan) = self.store_captures(&captures);

        let function = self.program.declare(self.module.span(id));
        let name = format!("{}.parallel{}", self.e.function().name, function.as_u32());
        let (mut body, [_, passed, begin, end]) = Lowering::start(self.program, function, name);
        body.is_parallel = true;
        let restore = |(ty, capture)| match capture {
            Capture::Constant(bits) => body.e.constant(ty, bits),
            Capture::At(offset) => body.e.load(ty, Address::new(passed, offset)),
        };
        let flat: Registers = plan.into_iter().map(restore).collect();
        body.unflatten(&captures, &flat);
        body.iterations(id, op, begin, end)?;
        body.succeed();
        body.finish();
        for (&value, lowered) in captures.iter().zip(outside) {
            self.define(value, lowered);
        }

        let (function, cost) = (self.e.func_address(function), self.cost(id, self.module.body(id)));
        let arguments = [function, memory, count, cost, self.allocated_bytes(id)];
        let status = self.ask_host(Host::PARALLEL_FOR, &arguments, Type::I32);
        self.propagate(status);
        Ok(())
    }

    /// Puts all but the constants in the scratch memory, and says where each part is to be found.
    fn store_captures(&mut self, captures: &[ir::Value]) -> (Value, Vec<(Type, Capture)>) {
        let (flat, mut bytes) = (self.flatten(captures), 0);
        let place = |&value: &Value| {
            let ty = self.e.ty(value);
            if let Some(bits) = self.e.function().constant(value) {
                return (ty, Capture::Constant(bits));
            }
            let offset = bytes as i64;
            bytes += ty.bytes().next_multiple_of(8);
            (ty, Capture::At(offset))
        };
        let plan: Vec<(Type, Capture)> = flat.iter().map(place).collect();
        let memory = self.e.scratch(bytes);
        for (&value, (_, capture)) in flat.iter().zip(&plan) {
            if let Capture::At(offset) = *capture {
                self.e.store(Address::new(memory, offset), value);
            }
        }
        (memory, plan)
    }

    /// Runs the iterations `begin..end`, which are not none, the last dimension fastest.
    fn iterations(&mut self, id: OpId, op: &scf::Forall, begin: Value, end: Value) -> Result<()> {
        let (block, trips) = (self.module.body(id), self.trip_counts(op));
        let (head, exit) = (self.e.block(&[Type::I64]), self.e.block(&[]));
        self.e.jump(head, &[begin]);
        let flat = self.enter(head)[0];
        let mut rest = flat;
        for (dim, &index) in self.module.arguments(block).iter().enumerate().rev() {
            let outer = if dim == 0 {
                self.e.i64(0)
            } else {
                self.e.binary(Binary::Udiv, rest, trips[dim])
            };
            let whole = self.e.mul(outer, trips[dim]);
            let (trip, lower, step) =
                (self.e.sub(rest, whole), self.mixed(op.lower[dim]), self.mixed(op.steps[dim]));
            let value = self.e.step(lower, trip, step);
            self.define(index, Lowered::Scalar(value));
            rest = outer;
        }
        self.scoped_block(block)?;
        let next = self.e.binary_imm(Binary::Add, flat, 1);
        let again = self.e.icmp(IntCond::Ult, next, end);
        self.e.branch(again, head, &[next], exit, &[]);
        self.enter(exit);
        Ok(())
    }

    fn trip_counts(&mut self, op: &scf::Forall) -> Values {
        let count = |dim: usize| {
            let [lower, upper, step] =
                [&op.lower, &op.upper, &op.steps].map(|list| self.mixed(list[dim]));
            self.trip_count(lower, upper, step)
        };
        (0..op.upper.len()).map(count).collect()
    }

    fn trip_count(&mut self, lower: Value, upper: Value, step: Value) -> Value {
        let e = &mut self.e;
        let (span, runs, none) =
            (e.sub(upper, lower), e.icmp(IntCond::Slt, lower, upper), e.i64(0));
        let last = e.binary_imm(Binary::Sub, span, 1);
        let steps = e.binary(Binary::Udiv, last, step);
        let count = e.binary_imm(Binary::Add, steps, 1);
        e.select(runs, count, none)
    }

    /// Whether the loop, or a function that it calls, does something whose order shows.
    fn must_run_in_order(&self, forall: OpId) -> Result<bool> {
        let module = self.module;
        let (mut pending, mut seen) = (vec![forall], FxHashSet::default());
        while let Some(scope) = pending.pop() {
            for op in module.nested(scope) {
                match module.op(op) {
                    Op::Print(_) | Op::ResultBuffer(_) => return Ok(true),
                    Op::Call(call) => {
                        let callee = self.program.symbol(&call.callee, op)?;
                        if module.entry_block(callee, 0).is_none() {
                            return Ok(true);
                        }
                        pending.extend(seen.insert(callee).then_some(callee));
                    }
                    _ => {}
                }
            }
        }
        Ok(false)
    }
}

/// How a value reaches an outlined body.
enum Capture {
    Constant(u64),
    /// At this offset in the captures' memory.
    At(i64),
}
