//! Loops, read off the order of the blocks.
//!
//! In reverse postorder every backward edge closes a loop, which is taken to be the whole range of
//! blocks that the edge spans. Overlapping ranges are widened until they nest, so irreducible
//! control flow needs no special case.

use cranelift_entity::SecondaryMap;

use super::{Block, Function};

pub struct Loop {
    /// The positions in the layout of the header and of the last block.
    pub first: usize,
    pub last: usize,
    pub parent: Option<usize>,
    /// How many levels of loops it holds.
    pub height: usize,
    /// The position of the one block that enters the loop, if that is in no deeper loop.
    pub preheader: Option<usize>,
}

impl Loop {
    pub fn is_innermost(&self) -> bool {
        self.height == 0
    }
}

pub struct Loops {
    /// Ordered by their headers, so each comes after those around it.
    pub all: Vec<Loop>,
    pub position: SecondaryMap<Block, usize>,
    /// The innermost loop around each position.
    pub around: Vec<Option<usize>>,
}

impl Loops {
    /// The layout must be in reverse postorder.
    pub fn new(func: &Function) -> Loops {
        let count = func.layout.len();
        let mut position = SecondaryMap::with_capacity(func.blocks.len());
        func.layout.iter().enumerate().for_each(|(at, &block)| position[block] = at);
        let mut arrivals = vec![Arrivals::default(); count];
        for (from, &block) in func.layout.iter().enumerate() {
            for edge in func.blocks[block].exit.edges() {
                arrivals[position[edge.to]].add(from, position[edge.to]);
            }
        }
        let mut loops = Loops { all: Vec::new(), position, around: Vec::with_capacity(count) };
        for (at, arrivals) in arrivals.iter().enumerate() {
            loops.place(at, arrivals);
        }
        loops
    }

    /// The innermost loop around a position.
    pub fn at(&self, position: usize) -> Option<&Loop> {
        self.around[position].map(|index| &self.all[index])
    }

    /// The loops around a position, from the inside out.
    pub fn nest(&self, position: usize) -> impl Iterator<Item = &Loop> {
        std::iter::successors(self.at(position), |inner| inner.parent.map(|outer| &self.all[outer]))
    }

    fn place(&mut self, at: usize, arrivals: &Arrivals) {
        let mut current = self.around.last().copied().flatten();
        while let Some(ended) = current.filter(|&index| self.all[index].last < at) {
            current = self.all[ended].parent;
        }
        let (mut outer, mut levels) = (current, 1);
        while let Some(index) = outer {
            let outer_loop = &mut self.all[index];
            if arrivals.earliest < outer_loop.first {
                outer_loop.preheader = None;
            }
            if let Some(latch) = arrivals.latch {
                outer_loop.last = outer_loop.last.max(latch);
                outer_loop.height = outer_loop.height.max(levels);
            }
            (outer, levels) = (outer_loop.parent, levels + 1);
        }
        if let Some(last) = arrivals.latch {
            let preheader = Some(arrivals.earliest)
                .filter(|&from| arrivals.forward == 1 && self.around[from] == current);
            self.all.push(Loop { first: at, last, parent: current, height: 0, preheader });
            current = Some(self.all.len() - 1);
        }
        self.around.push(current);
    }
}

/// The edges into one block, by the positions that they come from.
#[derive(Clone, Default)]
struct Arrivals {
    forward: usize,
    earliest: usize,
    latch: Option<usize>,
}

impl Arrivals {
    /// Edges are added in the order of their sources.
    fn add(&mut self, from: usize, to: usize) {
        if from >= to {
            self.latch = Some(from);
        } else {
            self.earliest = if self.forward == 0 { from } else { self.earliest };
            self.forward += 1;
        }
    }
}
