//! The ops that are still to be visited.

use std::cell::RefCell;
use std::collections::VecDeque;

use cranelift_entity::EntityRef;
use veclift_ir::dialect::vector;
use veclift_ir::{Def, Listener, Module, OpId, Value};

/// A visit costs as much as the op has operands and results. An op with more than these is visited
/// again only when no other is waiting, and not after each change next to it.
const MAX_NARROW: usize = 64;

/// Queues the ops next to each change that the rewriter makes.
pub struct Worklist {
    root: OpId,
    state: RefCell<State>,
}

#[derive(Default)]
struct State {
    stack: Vec<OpId>,
    /// The ops above this height were pushed since the last pop, and are in reverse order.
    settled: usize,
    wide: VecDeque<OpId>,
    queued: Vec<bool>,
    /// Values that may have lost their last use.
    released: Vec<Value>,
}

impl Worklist {
    pub fn new(module: &Module, root: OpId) -> Self {
        let mut state = State { queued: vec![false; module.op_count()], ..State::default() };
        module.walk_inner_first(root, &mut |op| {
            state.queued[op.index()] = true;
            state.stack.push(op);
        });
        Self { root, state: RefCell::new(state) }
    }

    pub fn len(&self) -> usize {
        self.state.borrow().stack.len()
    }

    pub fn pop(&self, module: &Module) -> Option<OpId> {
        let state = &mut *self.state.borrow_mut();
        while let Some(value) = state.released.pop() {
            // Some folds wait for an op to be the only user of a value.
            let next = if module.is_used(value) {
                module.sole_user(value)
            } else {
                definer(module, value)
            };
            next.into_iter().for_each(|op| _ = state.push(module, op));
        }
        state.stack[state.settled..].reverse();
        loop {
            let op = state.stack.pop().or_else(|| state.wide.pop_front())?;
            state.settled = state.stack.len();
            state.queued[op.index()] = false;
            let Some(parent) = module.parent(op) else { continue };
            if !module.is::<vector::Mask>(parent) && module.contains(self.root, parent) {
                return Some(op);
            }
        }
    }

    /// Remembers the values that a change of `op` in place could leave unused.
    pub fn watch_operands(&self, module: &Module, op: OpId) {
        let released = &mut self.state.borrow_mut().released;
        released.extend_from_slice(module.operands(op));
        for terminator in module.blocks(op).filter_map(|block| module.last_op(block)) {
            released.extend_from_slice(module.operands(terminator));
        }
    }

    pub fn forget_operands(&self) {
        self.state.borrow_mut().released.clear();
    }
}

impl State {
    /// Says whether `op` was not queued yet.
    fn push(&mut self, module: &Module, op: OpId) -> bool {
        if op.index() >= self.queued.len() {
            self.queued.resize(2 * op.index() + 1, false);
        }
        if std::mem::replace(&mut self.queued[op.index()], true) {
            return false;
        }
        if module.operands(op).len() + module.results(op).len() > MAX_NARROW {
            self.wide.push_back(op);
        } else {
            self.stack.push(op);
        }
        true
    }
}

impl Listener for Worklist {
    fn inserted(&self, module: &Module, op: OpId) {
        self.state.borrow_mut().push(module, op);
    }

    fn modified(&self, module: &Module, op: OpId) {
        let state = &mut *self.state.borrow_mut();
        if !state.push(module, op) {
            return;
        }
        let users = module.results(op).iter().flat_map(|&result| module.users(result));
        let holder = module.parent(op).filter(|_| module.op(op).definition().is_terminator());
        for neighbour in users.chain(holder) {
            state.push(module, neighbour);
        }
    }

    fn erasing(&self, module: &Module, op: OpId) {
        let state = &mut *self.state.borrow_mut();
        state.released.extend_from_slice(module.operands(op));
        // A loop or a branch may have lost the last op that did anything.
        if module.results(op).is_empty()
            && let Some(parent) = module.parent(op)
        {
            state.push(module, parent);
        }
    }
}

/// The op whose result, or whose block's argument, `value` is.
fn definer(module: &Module, value: Value) -> Option<OpId> {
    match module.def(value) {
        Def::Result(op, _) => Some(op),
        Def::Argument(block, _) => module.owner(block),
    }
}
