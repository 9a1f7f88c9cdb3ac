//! The ops that are still to be visited.

use std::cell::RefCell;

use cranelift_entity::EntityRef;
use veclift_ir::dialect::vector;
use veclift_ir::{Def, Listener, Module, OpId, Value};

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
    queued: Vec<bool>,
    /// Values that may have lost their last use.
    released: Vec<Value>,
}

impl Worklist {
    pub fn new(module: &Module, root: OpId) -> Self {
        let mut state = State { queued: vec![false; module.op_count()], ..State::default() };
        module.walk_inner_first(root, &mut |op| {
            state.push(op);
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
            next.into_iter().for_each(|op| _ = state.push(op));
        }
        state.stack[state.settled..].reverse();
        loop {
            let op = state.stack.pop()?;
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
    fn push(&mut self, op: OpId) -> bool {
        if op.index() >= self.queued.len() {
            self.queued.resize(2 * op.index() + 1, false);
        }
        let is_new = !std::mem::replace(&mut self.queued[op.index()], true);
        self.stack.extend(is_new.then_some(op));
        is_new
    }
}

impl Listener for Worklist {
    fn inserted(&self, _: &Module, op: OpId) {
        self.state.borrow_mut().push(op);
    }

    fn modified(&self, module: &Module, op: OpId) {
        let state = &mut *self.state.borrow_mut();
        if !state.push(op) {
            return;
        }
        let users = module.results(op).iter().flat_map(|&result| module.users(result));
        let holder = module.parent(op).filter(|_| module.op(op).definition().is_terminator());
        for neighbour in users.chain(holder) {
            state.push(neighbour);
        }
    }

    fn erasing(&self, module: &Module, op: OpId) {
        let state = &mut *self.state.borrow_mut();
        state.released.extend_from_slice(module.operands(op));
        // A loop or a branch may have lost the last op that did anything.
        if module.results(op).is_empty()
            && let Some(parent) = module.parent(op)
        {
            state.push(parent);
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
