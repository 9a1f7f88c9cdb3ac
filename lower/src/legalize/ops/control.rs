//! Structured control flow. Loops test at the bottom.

use veclift_ir::dialect::scf;
use veclift_ir::{self as ir, OpId, Result};

use crate::legalize::function::Lowering;
use crate::legalize::number::Element;
use crate::legalize::value::Lowered;
use crate::legalize::vector::{Registers, Vector};
use crate::lir::{Block, IntCond, Type, Value};

impl Lowering<'_, '_> {
    pub(super) fn for_loop(&mut self, id: OpId, op: &scf::For) -> Result<()> {
        let body = self.module.body(id);
        let (&index, carried) =
            self.module.arguments(body).split_first().expect("a loop has an index");
        // The guards ensure that a step past the last index does not overflow.
        let element = self.element(index);
        let [lower, upper, step] =
            [op.lower, op.upper, op.step].map(|bound| self.word(bound, !op.unsigned));
        let below = if op.unsigned { IntCond::Ult } else { IntCond::Slt };

        let mut initial = self.pass(&op.inits, &[]);
        initial.insert(0, lower);
        let types = self.e.types_of(&initial);
        let (head, exit) = (self.e.block(&types), self.e.block(&types[1..]));
        self.e.locate_loop(head, self.module.span(id));
        let runs = self.e.icmp(below, lower, upper);
        self.e.branch(runs, head, &initial, exit, &initial[1..]);

        let params = self.enter(head);
        let counter = Vector::scalar(&self.e, Element::INDEX, params[0]);
        let narrowed = self.e.resize_int(&counter, false, element);
        self.define(index, Lowered::Scalar(narrowed.registers[0]));
        let mut next = self.block_receiving(body, carried, &params[1..])?;
        next.insert(0, self.e.add(params[0], step));
        let again = self.e.icmp(below, next[0], upper);
        self.e.branch(again, head, &next, exit, &next[1..]);
        self.enter_with(exit, self.module.results(id));
        Ok(())
    }

    pub(super) fn while_loop(&mut self, id: OpId, op: &scf::While) -> Result<()> {
        let [before, after] = [0, 1].map(|region| self.module.regions(id)[region][0]);
        let initial = self.pass(&op.inits, &[]);
        let (head, body, exit) = (self.block_for(&op.inits), self.e.block(&[]), self.e.block(&[]));
        self.e.locate_loop(head, self.module.span(id));
        self.e.jump(head, &initial);
        let params = self.enter(head);
        let condition_and_values =
            self.block_receiving(before, self.module.arguments(before), &params)?;
        let (&condition, passed) = condition_and_values.split_first().expect("a condition");
        self.e.branch(condition, body, &[], exit, &[]);

        self.e.enter(body);
        let next = self.block_receiving(after, self.module.arguments(after), passed)?;
        self.e.jump(head, &next);
        self.enter(exit);
        self.receive(self.module.results(id), passed);
        Ok(())
    }

    pub(super) fn conditional(&mut self, id: OpId, op: &scf::If) -> Result<()> {
        let join = self.block_for(self.module.results(id));
        self.case(self.scalar(op.condition), self.module.body(id), join)?;
        self.last_case(id, 1, join)
    }

    pub(super) fn index_switch(&mut self, id: OpId, op: &scf::IndexSwitch) -> Result<()> {
        let join = self.block_for(self.module.results(id));
        let index = self.scalar(op.index);
        for (&case, region) in op.cases.iter().zip(&self.module.regions(id)[1..]) {
            let matches = self.e.icmp_imm(IntCond::Eq, index, case);
            self.case(matches, region[0], join)?;
        }
        self.last_case(id, 0, join)
    }

    /// Runs `body` and goes to `join` if `condition` holds, and otherwise carries on.
    fn case(&mut self, condition: Value, body: ir::Block, join: Block) -> Result<()> {
        let (then, otherwise) = (self.e.block(&[]), self.e.block(&[]));
        self.e.branch(condition, then, &[], otherwise, &[]);
        self.e.enter(then);
        let results = self.scoped_block(body)?;
        self.e.jump(join, &results);
        self.e.enter(otherwise);
        Ok(())
    }

    fn last_case(&mut self, id: OpId, region: usize, join: Block) -> Result<()> {
        let results = match self.module.entry_block(id, region) {
            Some(body) => self.scoped_block(body)?,
            None => Registers::new(),
        };
        self.e.jump(join, &results);
        self.enter_with(join, self.module.results(id));
        Ok(())
    }

    pub(super) fn inline_region(&mut self, id: OpId) -> Result<()> {
        let module = self.module;
        let join = self.block_for(module.results(id));
        self.region(&module.regions(id)[0], &mut |this, terminator, ended| {
            let results = this.pass(module.operands(terminator), ended);
            this.e.jump(join, &results);
        })?;
        self.enter_with(join, module.results(id));
        Ok(())
    }

    /// Translates the only block of a region, and gives what its terminator passes.
    pub(super) fn scoped_block(&mut self, block: ir::Block) -> Result<Registers> {
        self.block_receiving(block, &[], &[])
    }

    /// Like [`Lowering::scoped_block`], for a block whose `arguments` an edge has `passed`.
    fn block_receiving(
        &mut self,
        block: ir::Block,
        arguments: &[ir::Value],
        passed: &[Value],
    ) -> Result<Registers> {
        let outer = self.holdings.len();
        self.receive(arguments, passed);
        let terminator = self.block(block)?;
        let ended = self.holdings.split_off(outer);
        Ok(self.pass(self.module.operands(terminator), &ended))
    }

    /// A new block with parameters for values of the types of `values`.
    pub(super) fn block_for(&mut self, values: &[ir::Value]) -> Block {
        let types: Vec<Type> = self.passed_types(values);
        self.e.block(&types)
    }

    /// Continues in `block`, and gives its parameters.
    pub(super) fn enter(&mut self, block: Block) -> Registers {
        self.e.enter(block);
        self.e.memory_may_change();
        Registers::from_slice(self.e.params(block))
    }

    /// Continues in `block`, whose parameters become `values`.
    fn enter_with(&mut self, block: Block, values: &[ir::Value]) {
        let params = self.enter(block);
        self.receive(values, &params);
    }
}
