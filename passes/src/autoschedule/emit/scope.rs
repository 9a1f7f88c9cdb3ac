//! What the nodes around one node of a plan have set up for it.

use veclift_ir::{Cursor, Mixed, Rewriter, Value};

use super::contraction::Factors;
use super::sizes::Sizes;
use crate::autoschedule::plan::{Axis, LoopPlan, Temporary};
use crate::nest::Nest;

#[derive(Clone)]
pub struct Scope<'a> {
    pub nests: &'a [Nest],
    pub sizes: &'a Sizes,
    /// The blocks that the cursor is in, outermost first.
    pub blocks: Vec<(Axis, Range)>,
    shrunk: Vec<Shrunk>,
    pub factors: Option<Factors<'a>>,
    pub row_block: Option<RowBlock>,
}

/// A block of a chain's rows.
#[derive(Clone, Copy)]
pub struct RowBlock {
    /// A place before the loop over the blocks of this task.
    pub ahead: Cursor,
    /// Whether the task has had no other block of this batch.
    pub is_first: Value,
}

/// Some steps of an axis.
#[derive(Clone, Copy)]
pub struct Range {
    pub start: Mixed,
    /// The same, counted in the enclosing block of this axis.
    pub offset: Mixed,
    pub extent: Mixed,
}

/// A buffer for one block, in place of one for all.
#[derive(Clone)]
struct Shrunk {
    whole: Value,
    part: Value,
    /// The dimensions along which `part` starts where the block does.
    positions: Vec<usize>,
}

impl<'a> Scope<'a> {
    pub fn new(nests: &'a [Nest], sizes: &'a Sizes) -> Self {
        Self {
            nests,
            sizes,
            blocks: Vec::new(),
            shrunk: Vec::new(),
            factors: None,
            row_block: None,
        }
    }

    /// Builds `plan` on all of another nest.
    pub fn emit_alone(&self, rw: &mut Rewriter, nest: Nest, plan: &LoopPlan) {
        Scope::new(&[nest], self.sizes).emit(rw, plan);
    }

    /// The blocks of an axis that the cursor is in, outermost first.
    pub fn blocks_of(&self, axis: &[usize]) -> impl DoubleEndedIterator<Item = Range> {
        self.blocks.iter().filter(move |(own, _)| own[..] == *axis).map(|&(_, range)| range)
    }

    pub fn range(&self, rw: &mut Rewriter, axis: &[usize]) -> Range {
        if let Some(range) = self.blocks_of(axis).next_back() {
            return range;
        }
        let extent = rw.product(axis.iter().map(|&dim| self.nests[0].extents[dim]));
        Range { start: 0.into(), offset: 0.into(), extent }
    }

    /// Keeps `extent` steps of the present range of an axis, from `offset`.
    pub fn narrow(&mut self, rw: &mut Rewriter, axis: &Axis, offset: Mixed, extent: Mixed) {
        let outer_start = self.blocks_of(axis).next_back().map_or(0.into(), |range| range.start);
        let start = rw.add(outer_start, offset);
        self.blocks.push((axis.clone(), Range { start, offset, extent }));
    }

    /// The part of a nest that the cursor is in. Every axis is one loop.
    pub fn window(&self, rw: &mut Rewriter, index: usize) -> Nest {
        let mut nest = self.nests[index].clone();
        for dim in nest.loops() {
            if let Some(range) = self.blocks_of(&[dim]).next_back() {
                nest.narrow(rw, dim, range.start, range.extent);
            }
        }
        for access in nest.operands_mut() {
            if let Some(shrunk) = self.shrunk.iter().find(|shrunk| shrunk.whole == access.value) {
                access.value = shrunk.part;
                for &position in &shrunk.positions {
                    access.indexing.origin[position] = 0.into();
                }
            }
        }
        nest
    }

    pub fn shrunk_buffers(&self) -> impl Iterator<Item = Value> {
        self.shrunk.iter().map(|shrunk| shrunk.part)
    }

    pub fn with_temporaries(&self, rw: &mut Rewriter, temporaries: &[Temporary]) -> Self {
        let mut scope = self.clone();
        for temporary in temporaries {
            if let Temporary::Shrunk { whole, rows } = temporary {
                let mut sizes = rw.sizes(*whole);
                for (position, size) in rows {
                    sizes[*position] = self.sizes.get(size);
                }
                let positions = rows.iter().map(|&(position, _)| position).collect();
                let part = rw.alloc(&sizes, rw.ty(*whole).element());
                scope.shrunk.push(Shrunk { whole: *whole, part, positions });
            } else {
                let factors = scope.factors.as_mut().expect("the others serve a contraction");
                factors.allocate(rw, temporary, self.sizes);
            }
        }
        scope
    }
}
