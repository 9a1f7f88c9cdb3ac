//! The order of a region's blocks, and their dominators.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Block, Module};

impl Module {
    /// The blocks that `block` may branch to.
    pub fn successors(&self, block: Block) -> SmallVec<[Block; 2]> {
        self.last_op(block).map(|last| self.op(last).successors()).unwrap_or_default()
    }

    /// The blocks that `entry` reaches, itself first, and each after those that dominate it.
    pub fn reverse_postorder(&self, entry: Block) -> Vec<Block> {
        let (mut order, mut seen) = (Vec::new(), FxHashSet::default());
        let mut path = vec![(entry, self.successors(entry))];
        while let Some((block, unvisited)) = path.last_mut() {
            match unvisited.pop() {
                Some(next) if next != entry && seen.insert(next) => {
                    path.push((next, self.successors(next)));
                }
                Some(_) => {}
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
        order.reverse();
        order
    }

    /// For each block of a [reverse postorder](Self::reverse_postorder), the place in it of its
    /// immediate dominator, by Cooper, Harvey and Kennedy's iteration. The entry is its own.
    pub fn immediate_dominators(&self, order: &[Block]) -> Vec<usize> {
        const UNKNOWN: usize = usize::MAX;
        let places: FxHashMap<Block, usize> = order.iter().copied().zip(0..).collect();
        let mut edges = Vec::new();
        for (from, &block) in order.iter().enumerate() {
            edges.extend(self.successors(block).iter().map(|to| (from, places[to])));
        }
        let mut dominators = vec![UNKNOWN; order.len()];
        dominators[0] = 0;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &(from, to) in &edges {
                let known = dominators[to];
                let (mut a, mut b) = (from, if known == UNKNOWN { from } else { known });
                while a != b {
                    if a > b { a = dominators[a] } else { b = dominators[b] }
                }
                dominators[to] = a;
                changed |= a != known;
            }
        }
        dominators
    }
}
