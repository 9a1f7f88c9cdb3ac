//! Regions of several blocks, joined by `cf` branches.
//!
//! The reachable blocks are translated in reverse postorder, so definitions come before their uses.

use rustc_hash::FxHashMap;
use veclift_ir::{self as ir, Op, OpId, Result, Successor};

use crate::legalize::function::Lowering;
use crate::legalize::vector::Registers;
use crate::lir::{Block, IntCond, Value};

type Targets = FxHashMap<ir::Block, Block>;

impl Lowering<'_, '_> {
    /// Translates a region from the current block on. `leave` ends a block whose terminator is no
    /// branch.
    pub fn region(
        &mut self,
        blocks: &[ir::Block],
        leave: &mut dyn FnMut(&mut Self, OpId),
    ) -> Result<()> {
        let module = self.module;
        let order = module.reverse_postorder(blocks[0]);
        let mut targets = Targets::default();
        for &block in &order[1..] {
            self.check_types(module.terminator(block), module.arguments(block))?;
            targets.insert(block, self.block_for(module.arguments(block)));
        }
        let mut ends = Vec::with_capacity(order.len());
        for (&block, dominator) in order.iter().zip(module.immediate_dominators(&order)) {
            if let Some(&target) = targets.get(&block) {
                self.e.enter_below(target, ends[dominator]);
                self.unflatten(
                    module.arguments(block),
                    &Registers::from_slice(self.e.params(target)),
                );
            }
            let terminator = self.block(block)?;
            ends.push(self.e.current());
            match module.op(terminator) {
                Op::Branch(op) => self.go_to(&op.target, &targets),
                Op::CondBranch(op) => {
                    self.go_to_if(self.scalar(op.condition), &op.then, &targets);
                    self.go_to(&op.otherwise, &targets);
                }
                Op::Switch(op) => {
                    let (flag, ones) = (self.scalar(op.flag), self.element(op.flag).ones() as i64);
                    for (&case, target) in op.cases.iter().zip(&op.targets) {
                        let matches = self.e.icmp_imm(IntCond::Eq, flag, case & ones);
                        self.go_to_if(matches, target, &targets);
                    }
                    self.go_to(&op.default, &targets);
                }
                op @ Op::Opaque(_) => {
                    return Err(
                        self.fault(terminator, format!("`{}` cannot be compiled", op.name()))
                    );
                }
                _ => leave(self, terminator),
            }
        }
        Ok(())
    }

    fn go_to(&mut self, successor: &Successor, targets: &Targets) {
        let arguments = self.flatten(&successor.arguments);
        self.e.jump(targets[&successor.block], &arguments);
    }

    fn go_to_if(&mut self, condition: Value, successor: &Successor, targets: &Targets) {
        let (arguments, otherwise) = (self.flatten(&successor.arguments), self.e.block(&[]));
        self.e.branch(condition, targets[&successor.block], &arguments, otherwise, &[]);
        self.e.enter(otherwise);
    }
}
