//! When a use may happen, as a position in the text of its function.

use rustc_hash::{FxHashMap, FxHashSet};
use veclift_ir::*;

/// For each op, its own position and that of the last op that it holds.
pub struct Timeline<'m> {
    module: &'m Module,
    ranges: FxHashMap<OpId, (u32, u32)>,
}

/// Until when an operand is needed.
#[derive(Clone, Copy)]
pub struct Deadline {
    pub position: u32,
    /// Whether the use may happen many times for one definition.
    pub repeats: bool,
}

impl<'m> Timeline<'m> {
    pub fn new(module: &'m Module, function: OpId) -> Self {
        let mut timeline = Self { module, ranges: FxHashMap::default() };
        timeline.number(function, 0);
        timeline
    }

    fn number(&mut self, op: OpId, start: u32) -> u32 {
        let end = self.module.children(op).fold(start, |last, child| self.number(child, last + 1));
        self.ranges.insert(op, (start, end));
        end
    }

    pub fn start(&self, op: OpId) -> u32 {
        self.ranges[&op].0
    }

    fn end(&self, op: OpId) -> u32 {
        self.ranges[&op].1
    }

    /// A value is needed until the end of every loop that holds its user but not its definition.
    /// Branches between blocks are taken to form a loop.
    pub fn deadline(&self, value: Value, user: OpId) -> Deadline {
        let (module, home) = (self.module, self.module.defining_block(value));
        let mut deadline = Deadline { position: self.start(user), repeats: false };
        let mut inner = user;
        while module.block_of(inner) != home {
            let parent = module.parent(inner).expect("a definition encloses its uses");
            if !runs_once(module, parent) {
                deadline = Deadline { position: self.end(parent), repeats: true };
            }
            if home.and_then(|home| module.owner(home)) == Some(parent) {
                break;
            }
            inner = parent;
        }
        deadline
    }

    /// Whether a later `user`, whose need ends at `deadline`, runs only when `op` does not.
    pub fn excludes(&self, op: OpId, user: OpId, deadline: Deadline) -> bool {
        let (module, position) = (self.module, self.start(user));
        let holds_both =
            |&inner: &OpId| module.parent(inner).is_some_and(|parent| position <= self.end(parent));
        let Some(inner) = module.ancestors(op).find(holds_both) else { return false };
        let (Some(block), Some(parent)) = (module.block_of(inner), module.parent(inner)) else {
            return false;
        };
        matches!(module.op(parent), Op::If(_) | Op::IndexSwitch(_) | Op::AffineIf(_))
            && position > self.end(module.terminator(block))
            && deadline.position <= self.end(parent)
    }
}

/// Whether the op runs at most one of its blocks, at most once.
pub fn runs_once(module: &Module, op: OpId) -> bool {
    match module.op(op) {
        Op::If(_) | Op::IndexSwitch(_) | Op::AffineIf(_) => true,
        Op::Mask(_) | Op::InParallel(_) | Op::AllocaScope(_) => true,
        Op::ExecuteRegion(_) => module.regions(op)[0].len() == 1,
        _ => false,
    }
}

/// Orders the blocks of every region so that definitions come before their uses, and erases those
/// that cannot be reached.
pub fn sort_blocks(rw: &mut Rewriter, function: OpId) {
    let branches = |module: &Module, op| module.regions(op).iter().any(|region| region.len() > 1);
    let mut owners = Vec::new();
    rw.walk_inner_first(function, &mut |op| owners.extend(branches(rw, op).then_some(op)));
    owners.extend(branches(rw, function).then_some(function));
    for owner in owners {
        for region in 0..rw.regions(owner).len() {
            let blocks = rw.detach_region(owner, region);
            let Some(&entry) = blocks.first() else { continue };
            let order = rw.reverse_postorder(entry);
            order.iter().for_each(|&block| rw.append_block(owner, region, block));
            let reached: FxHashSet<Block> = order.into_iter().collect();
            for block in blocks.into_iter().filter(|block| !reached.contains(block)) {
                rw.clear_block(block);
            }
        }
    }
}
