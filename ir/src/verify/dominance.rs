//! The dominator tree of a region's blocks, by Cooper, Harvey and Kennedy's iteration.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Block, Diagnostic, Module, Result};

pub enum Step {
    Enter(Block),
    /// Makes the values of a block that has been checked visible again.
    Show(Block),
    Leave(Block),
}

/// The blocks that `block` branches to, which must be its region's, and not the entry.
pub fn successors(module: &Module, region: &[Block], block: Block) -> Result<SmallVec<[Block; 2]>> {
    let Some(last) = module.last_op(block) else { return Ok(SmallVec::new()) };
    let targets = module.op(last).successors();
    if targets.iter().any(|&to| to == region[0] || module.owner(to) != module.owner(block)) {
        let message = "a branch must lead to a block of its own region, and not to the entry";
        return Err(Diagnostic::new(module.span(last), message));
    }
    Ok(targets)
}

/// An order in which each block is entered while exactly its dominators are open.
/// Blocks that nothing reaches come last, in the order of the text, with all earlier ones open.
pub fn tour(module: &Module, region: &[Block]) -> Result<Vec<Step>> {
    let index: FxHashMap<Block, usize> = region.iter().copied().zip(0..).collect();
    let mut edges = Vec::with_capacity(region.len());
    for &block in region {
        let targets = successors(module, region, block)?;
        edges.push(targets.iter().filter_map(|to| index.get(to).copied()).collect::<Vec<_>>());
    }
    let dominators = immediate_dominators(&edges);
    let mut children = vec![Vec::new(); region.len()];
    for (block, dominator) in dominators.iter().enumerate().skip(1) {
        dominator.inspect(|&dominator| children[dominator].push(block));
    }
    let (mut steps, mut pending) = (Vec::new(), vec![(0, true)]);
    while let Some((block, enter)) = pending.pop() {
        if enter {
            steps.push(Step::Enter(region[block]));
            pending.push((block, false));
            pending.extend(children[block].iter().rev().map(|&child| (child, true)));
        } else {
            steps.push(Step::Leave(region[block]));
        }
    }
    if dominators.contains(&None) {
        steps.extend(region.iter().copied().zip(&dominators).map(|(block, dominator)| {
            match dominator {
                Some(_) => Step::Show(block),
                None => Step::Enter(block),
            }
        }));
        steps.extend(region.iter().copied().map(Step::Leave));
    }
    Ok(steps)
}

/// The entry is its own dominator, and a block that is not reached has none.
fn immediate_dominators(edges: &[Vec<usize>]) -> Vec<Option<usize>> {
    let postorder = postorder(edges);
    let mut rank = vec![0; edges.len()];
    postorder.iter().enumerate().for_each(|(position, &block)| rank[block] = position);
    let mut dominators = vec![None; edges.len()];
    dominators[0] = Some(0);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &from in postorder.iter().rev() {
            for &to in &edges[from] {
                let (mut a, mut b) = (from, dominators[to].unwrap_or(from));
                while a != b {
                    let deeper = if rank[a] < rank[b] { &mut a } else { &mut b };
                    *deeper = dominators[*deeper].unwrap_or(0);
                }
                changed |= dominators[to].replace(a) != Some(a);
            }
        }
    }
    dominators
}

fn postorder(edges: &[Vec<usize>]) -> Vec<usize> {
    let (mut order, mut seen) = (Vec::new(), vec![false; edges.len()]);
    let mut path = vec![(0, edges[0].iter())];
    while let Some((block, targets)) = path.last_mut() {
        match targets.find(|&&to| !std::mem::replace(&mut seen[to], true)) {
            Some(&to) => path.push((to, edges[to].iter())),
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order
}
