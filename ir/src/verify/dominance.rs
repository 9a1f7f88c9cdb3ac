//! The order in which a region's blocks are checked, so that only dominating values are visible.

use rustc_hash::FxHashMap;

use crate::{Block, Diagnostic, Module, Result};

pub enum Step {
    Enter(Block),
    /// Makes the values of a block that has been checked visible again.
    Show(Block),
    Leave(Block),
}

/// Checks that `block` branches only within its region, and not to the entry.
pub fn check_branches(module: &Module, region: &[Block], block: Block) -> Result<()> {
    let is_foreign = |&to: &Block| to == region[0] || module.owner(to) != module.owner(block);
    if module.successors(block).iter().any(is_foreign) {
        let message = "a branch must lead to a block of its own region, and not to the entry";
        return Err(Diagnostic::new(module.span(module.terminator(block)), message));
    }
    Ok(())
}

/// An order in which each block is entered while exactly its dominators are open.
/// Blocks that nothing reaches come last, in the order of the text, with all earlier ones open.
pub fn tour(module: &Module, region: &[Block]) -> Result<Vec<Step>> {
    region.iter().try_for_each(|&block| check_branches(module, region, block))?;
    let order = module.reverse_postorder(region[0]);
    let dominators = module.immediate_dominators(&order);
    let places: FxHashMap<Block, usize> = order.iter().copied().zip(0..).collect();
    let mut children = vec![Vec::new(); order.len()];
    for &place in region[1..].iter().filter_map(|block| places.get(block)) {
        children[dominators[place]].push(place);
    }
    let (mut steps, mut pending) = (Vec::new(), vec![(0, true)]);
    while let Some((place, enter)) = pending.pop() {
        if enter {
            steps.push(Step::Enter(order[place]));
            pending.push((place, false));
            pending.extend(children[place].iter().rev().map(|&child| (child, true)));
        } else {
            steps.push(Step::Leave(order[place]));
        }
    }
    if !region.iter().all(|block| places.contains_key(block)) {
        steps.extend(region.iter().map(|&block| {
            if places.contains_key(&block) { Step::Show(block) } else { Step::Enter(block) }
        }));
        steps.extend(region.iter().copied().map(Step::Leave));
    }
    Ok(steps)
}
