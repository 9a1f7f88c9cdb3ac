//! Tensors that cross an edge of control flow.
//!
//! The general rule is a change of owner. The sender gives up a whole row-major buffer that it
//! owns and no longer reads, or else a copy. The receiver may write it, and frees it at the end of
//! its block unless it gave it away in turn. So sizes may change from one iteration to the next,
//! carried values may swap, and nothing leaks. What crosses a `cf` branch or has no rank gets no
//! `dealloc`: lowering ends such a buffer once the code can no longer reach it.
//!
//! Two cases need no owner, and so work on any window: a loop whose body leaves a carried tensor
//! where it found it, and branches that all yield updates of one outer tensor.

use veclift_ir::*;

use super::{Analysis, Edge, Touch};
use crate::bufferize::copies::Reason;
use crate::bufferize::timeline::runs_once;

impl Analysis<'_> {
    pub(super) fn function(&mut self, function: OpId) {
        let module = self.module;
        for (index, block) in module.blocks(function).enumerate() {
            match index {
                0 => self.define_read_only(module.arguments(block)),
                _ => self.receive_all(module.arguments(block)),
            }
            self.block(block);
        }
        for tensor in std::mem::take(&mut self.received) {
            let Touch::Owned(block) = self.state(self.place(tensor)).access else { continue };
            // A buffer that later blocks may use does not end with this one.
            let is_alone = module
                .owner(block)
                .is_some_and(|owner| module.regions(owner).iter().all(|region| region.len() <= 1));
            if is_alone && (self.edge != Edge::Entry || module.owner(block) != Some(function)) {
                self.plan.released.entry(block).or_default().push(tensor);
            }
        }
    }

    pub(super) fn block(&mut self, block: Block) {
        self.ops(block);
        let Some(terminator) = self.module.last_op(block) else { return };
        let is_returned = matches!(self.module.op(terminator), Op::Return(_));
        if self.module.regions(terminator).is_empty() && !(is_returned && self.edge == Edge::Entry)
        {
            self.hand_over_all(terminator, |_| true);
        }
    }

    fn ops(&mut self, block: Block) {
        self.module.ops(block).for_each(|op| self.op(op));
    }

    pub(super) fn control_flow(&mut self, op: OpId) {
        let module = self.module;
        match module.op(op) {
            Op::For(_) | Op::AffineFor(_) => self.sequential_loop(op),
            Op::Forall(_) => self.forall(op),
            Op::InParallel(_) => self.ops(module.body(op)),
            _ if runs_once(module, op) => self.branches(op),
            _ => {
                self.hand_over_all(op, |_| true);
                for block in module.blocks(op) {
                    self.receive_all(module.arguments(block));
                    self.block(block);
                }
                self.receive_all(module.results(op));
            }
        }
    }

    /// The tensors among a loop's carried values, by their position among the results.
    fn carried(&self, op: OpId) -> Vec<usize> {
        let results = self.module.results(op);
        (0..results.len()).filter(|&at| self.module.ty(results[at]).is_tensor()).collect()
    }

    fn sequential_loop(&mut self, op: OpId) {
        let (module, body) = (self.module, self.module.body(op));
        let (results, arguments) = (module.results(op), &module.arguments(body)[1..]);
        let (carried, first_init) = (self.carried(op), module.operands(op).len() - results.len());
        for &at in &carried {
            self.take_init(op, first_init + at);
            self.define_owned_if_ranked(arguments[at]);
        }
        self.ops(body);
        let (unmoved, moved): (Vec<usize>, Vec<usize>) = carried.iter().partition(|&&at| {
            let place = self.place(arguments[at]);
            self.place(module.yielded(body)[at]) == place
                && self.state(place).access == Touch::Owned(body)
        });
        for at in unmoved {
            self.state(self.place(arguments[at])).access = Touch::Writable;
            self.define_from_init(op, first_init + at, results[at]);
        }
        self.hand_over_all(module.terminator(body), |at| moved.binary_search(&at).is_ok());
        for at in moved {
            if !self.plan.substitutes.contains_key(&(op, first_init + at)) {
                self.give_away_or_copy(op, first_init + at);
            }
            self.received.push(arguments[at]);
            self.receive_all(&results[at..=at]);
        }
    }

    fn forall(&mut self, op: OpId) {
        let (module, body) = (self.module, self.module.body(op));
        let results = module.results(op);
        let first_init = module.operands(op).len() - results.len();
        let shared = &module.arguments(body)[module.arguments(body).len() - results.len()..];
        for (at, &argument) in shared.iter().enumerate() {
            self.take_init(op, first_init + at);
            self.define_in_new_buffer(argument, Touch::Writable);
            self.shared.insert(self.place(argument), argument);
            self.reserve(module.terminator(body), self.place(argument));
        }
        self.ops(body);
        for (at, &result) in results.iter().enumerate() {
            self.define_from_init(op, first_init + at, result);
        }
    }

    /// Gives the body a buffer that nothing else reads from now on.
    fn take_init(&mut self, op: OpId, position: usize) {
        if self.module.ty(self.module.operands(op)[position]).is_ranked()
            && let Some(reason) = self.obstacle(op, position)
        {
            self.copy(op, position, reason);
        }
    }

    fn define_from_init(&mut self, op: OpId, position: usize, result: Value) {
        self.plan.unmoved.insert(result);
        if self.plan.substitutes.contains_key(&(op, position)) {
            self.define_owned(result);
        } else {
            self.define(result, self.tensors[&self.module.operands(op)[position]]);
        }
    }

    fn branches(&mut self, op: OpId) {
        let module = self.module;
        module.blocks(op).for_each(|block| self.ops(block));
        let mut moved = Vec::new();
        for at in self.carried(op) {
            let mut yielded =
                module.blocks(op).map(|block| self.tensors[&module.yielded(block)[at]]);
            let Some(first) = yielded.next() else { continue };
            let is_outer = !module.is_defined_inside(first.origin, op);
            let is_same = yielded.all(|other| other.origin == first.origin);
            if matches!(module.op(op), Op::Mask(_)) || is_outer && is_same {
                self.plan.unmoved.insert(module.results(op)[at]);
                self.define(module.results(op)[at], first);
            } else {
                moved.push(at);
            }
        }
        for block in module.blocks(op).filter(|_| !moved.is_empty()) {
            self.hand_over_all(module.terminator(block), |at| moved.binary_search(&at).is_ok());
        }
        moved.into_iter().for_each(|at| self.receive_all(&module.results(op)[at..=at]));
    }

    /// Hands over the tensors among the `chosen` operands of `op`.
    fn hand_over_all(&mut self, op: OpId, chosen: impl Fn(usize) -> bool) {
        for (position, &operand) in self.module.operands(op).iter().enumerate() {
            if self.module.ty(operand).as_tensor().is_some() && chosen(position) {
                self.hand_over(op, position);
            }
        }
    }

    pub(super) fn hand_over(&mut self, op: OpId, position: usize) {
        match self.obstacle(op, position) {
            None => self.give_away_or_copy(op, position),
            Some(reason) => self.copy(op, position, reason),
        }
    }

    fn give_away_or_copy(&mut self, op: OpId, position: usize) {
        let tensor = self.module.operands(op)[position];
        if self.is_owned_here(self.place(tensor), op) {
            self.state(self.place(tensor)).access = Touch::ReadOnly;
        } else if self.module.ty(tensor).is_ranked() {
            self.copy(op, position, Reason::Borrowed);
        }
    }

    pub(super) fn receive_all(&mut self, values: &[Value]) {
        for &value in values.iter().filter(|&&value| self.module.ty(value).is_tensor()) {
            self.define_owned_if_ranked(value);
            self.received.push(value);
        }
    }

    fn define_owned_if_ranked(&mut self, tensor: Value) {
        if self.module.ty(tensor).is_ranked() {
            self.define_owned(tensor);
        } else {
            self.define_read_only(&[tensor]);
        }
    }
}
