//! Regions of several blocks, joined by `cf` branches.
//!
//! The reachable blocks are translated in reverse postorder, so definitions come before their uses.

use rustc_hash::FxHashMap;
use veclift_ir::{self as ir, Op, OpId, Result, Successor};

use super::Holding;
use crate::legalize::function::Lowering;
use crate::legalize::vector::Registers;
use crate::lir::{Block, IntCond, Value};

/// Where a branch may lead.
struct Target {
    block: Block,
    /// The place of its immediate dominator in the order of the blocks.
    dominator: usize,
}

/// A block that has been translated.
struct Scope {
    end: Block,
    holdings: Vec<Holding>,
    /// The place of the nearest block that dominates this one and holds anything.
    above: Option<usize>,
}

/// A region, as far as it has been translated.
#[derive(Default)]
struct Flow {
    targets: FxHashMap<ir::Block, Target>,
    scopes: Vec<Scope>,
}

impl Flow {
    /// What the latest block and its dominators hold, without those before the place `first`.
    fn held_from(&self, first: usize) -> Vec<Holding> {
        let latest = self.scopes.len() - 1;
        let dominators = std::iter::successors(Some(latest), |&place| self.scopes[place].above);
        let left = dominators.take_while(|&place| place >= first);
        left.flat_map(|place| &self.scopes[place].holdings).copied().collect()
    }

    /// The block that an edge from the latest one leads to, and the holdings that it ends.
    fn edge(&self, successor: &Successor) -> (Block, Vec<Holding>) {
        let target = &self.targets[&successor.block];
        (target.block, self.held_from(target.dominator + 1))
    }

    fn nearest_holder(&self, place: usize) -> Option<usize> {
        let scope = self.scopes.get(place)?;
        if scope.holdings.is_empty() { scope.above } else { Some(place) }
    }
}

/// Ends a block whose terminator is no branch, and with it all that its region holds.
type Leave<'a, 'p, 'm> = &'a mut dyn FnMut(&mut Lowering<'p, 'm>, OpId, &[Holding]);

impl<'p, 'm> Lowering<'p, 'm> {
    /// Translates a region from the current block on.
    pub fn region(&mut self, blocks: &[ir::Block], leave: Leave<'_, 'p, 'm>) -> Result<()> {
        let module = self.module;
        let order = module.reverse_postorder(blocks[0]);
        let dominators = module.immediate_dominators(&order);
        let mut flow = Flow::default();
        for (&block, &dominator) in order.iter().zip(&dominators).skip(1) {
            self.check_types(module.terminator(block), module.arguments(block))?;
            let target = Target { block: self.block_for(module.arguments(block)), dominator };
            flow.targets.insert(block, target);
        }
        let outer = self.holdings.len();
        for (&block, &dominator) in order.iter().zip(&dominators) {
            if let Some(target) = flow.targets.get(&block) {
                self.e.enter_below(target.block, flow.scopes[dominator].end);
                let params = Registers::from_slice(self.e.params(target.block));
                self.receive(module.arguments(block), &params);
            }
            let terminator = self.block(block)?;
            flow.scopes.push(Scope {
                end: self.e.current(),
                holdings: self.holdings.split_off(outer),
                above: flow.nearest_holder(dominator),
            });
            match module.op(terminator) {
                Op::Branch(op) => self.go_to(&op.target, &flow),
                Op::CondBranch(op) => {
                    self.go_to_if(self.scalar(op.condition), &op.then, &flow);
                    self.go_to(&op.otherwise, &flow);
                }
                Op::Switch(op) => {
                    let (flag, ones) = (self.scalar(op.flag), self.element(op.flag).ones() as i64);
                    for (&case, target) in op.cases.iter().zip(&op.targets) {
                        let matches = self.e.icmp_imm(IntCond::Eq, flag, case & ones);
                        self.go_to_if(matches, target, &flow);
                    }
                    self.go_to(&op.default, &flow);
                }
                op @ Op::Opaque(_) => {
                    return Err(
                        self.fault(terminator, format!("`{}` cannot be compiled", op.name()))
                    );
                }
                _ => leave(self, terminator, &flow.held_from(0)),
            }
        }
        Ok(())
    }

    fn go_to(&mut self, successor: &Successor, flow: &Flow) {
        let (target, ended) = flow.edge(successor);
        let arguments = self.pass(&successor.arguments, &ended);
        self.e.jump(target, &arguments);
    }

    fn go_to_if(&mut self, condition: Value, successor: &Successor, flow: &Flow) {
        let (target, ended) = flow.edge(successor);
        let otherwise = self.e.block(&[]);
        if ended.is_empty() {
            let arguments = self.pass(&successor.arguments, &[]);
            self.e.branch(condition, target, &arguments, otherwise, &[]);
        } else {
            let edge = self.e.block(&[]);
            self.e.branch(condition, edge, &[], otherwise, &[]);
            self.e.enter(edge);
            self.go_to(successor, flow);
        }
        self.e.enter(otherwise);
    }
}
