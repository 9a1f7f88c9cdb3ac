//! Where each array is used last, so that it can be updated in place there and freed afterwards.

use smallvec::SmallVec;
use veclift_ir::{Block, Module, Op, OpId, Value, Values};

pub(crate) struct Liveness {
    /// For each op, the values that nothing after it uses.
    dying: Vec<Values>,
    /// For each op, those of its dying values that it uses just once, as an operand, sorted.
    consumed: Vec<Values>,
}

impl Liveness {
    pub fn new(module: &Module) -> Self {
        let none = vec![Values::new(); module.op_count()];
        let mut liveness = Self { dying: none.clone(), consumed: none };
        module.walk(module.root(), &mut |op| {
            let arguments = module.blocks(op).flat_map(|block| module.arguments(block));
            for &value in arguments.chain(module.results(op)) {
                if let Some(block) = module.defining_block(value)
                    && !module.ty(value).is_scalar()
                {
                    let users: SmallVec<[OpId; 4]> = module.users(value).collect();
                    liveness.mark(module, value, block, &users);
                }
            }
        });
        liveness.consumed.iter_mut().for_each(|values| values.sort_unstable());
        liveness
    }

    pub fn dying(&self, op: OpId) -> &[Value] {
        &self.dying[op.as_u32() as usize]
    }

    pub fn consumes(&self, op: OpId, value: Value) -> bool {
        self.consumed[op.as_u32() as usize].binary_search(&value).is_ok()
    }

    /// Finds the last of `users` in `block`, which runs once for each definition of `value`.
    fn mark(&mut self, module: &Module, value: Value, block: Block, users: &[OpId]) {
        let holders: Option<Vec<OpId>> =
            users.iter().map(|&user| module.ancestor_in(block, user)).collect();
        let later = |a, b| if module.is_before(a, b) { b } else { a };
        let Some(last) = holders.and_then(|holders| holders.into_iter().reduce(later)) else {
            return;
        };
        self.dying[last.as_u32() as usize].push(value);
        let within: Vec<OpId> =
            users.iter().copied().filter(|&user| module.contains(last, user)).collect();
        if within == [last] {
            self.consumed[last.as_u32() as usize].push(value);
        } else if matches!(module.op(last), Op::If(_) | Op::AffineIf(_) | Op::Mask(_))
            && !within.contains(&last)
        {
            for branch in module.blocks(last) {
                let is_inside = |&user: &OpId| module.ancestor_in(branch, user).is_some();
                let users: Vec<OpId> = within.iter().copied().filter(is_inside).collect();
                self.mark(module, value, branch, &users);
            }
        }
    }
}
