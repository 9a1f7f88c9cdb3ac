//! The accesses of one loop, arranged to find those that may touch a given footprint.
//!
//! Accesses are sorted by buffer and position, so that neighbours lie a fixed distance apart. Each
//! node of a balanced tree over them has their hull, and a search skips the nodes that it misses.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use veclift_ir::{Effect, Module, OpId, Value};

use super::remarks::Reason;
use crate::analysis::{Footprint, Memory, Origin, Overlap};

/// How many nodes one search may miss or enter, besides those of the accesses that it ignores.
const MAX_STEPS: usize = 512;

/// Two buffers that must not overlap.
#[derive(Clone, Copy)]
pub struct Doubt {
    /// Sorted.
    pub buffers: [Value; 2],
    /// An access that would conflict if they did.
    pub access: OpId,
}

pub type Doubts = SmallVec<[Doubt; 2]>;

#[derive(Clone)]
pub struct Touch {
    pub op: OpId,
    pub writes: bool,
    pub footprint: Footprint,
}

#[derive(Default)]
pub struct Conflicts {
    /// Buffers that only their own views can reach have a tree each. The rest share one.
    trees: IndexMap<Option<Origin>, Tree, FxBuildHasher>,
    call: Option<OpId>,
}

/// A question about one footprint.
pub struct Search<'a> {
    pub footprint: &'a Footprint,
    /// Whether reads conflict too.
    pub writes: bool,
    /// The sorted ops that make the footprint, and so are no conflict.
    pub own: &'a [OpId],
    /// The conditions around this op hold for all accesses.
    pub at: OpId,
}

impl Conflicts {
    /// All that the ops in `holder` do to memrefs.
    pub fn of_memrefs(module: &Module, memory: &mut Memory, holder: OpId) -> Self {
        let (mut touches, mut call) = (Vec::new(), None);
        module.walk(holder, &mut |op| {
            let mut touch = |base, writes| {
                if module.ty(base).is_memref() {
                    touches.push(Touch {
                        op,
                        writes,
                        footprint: memory.footprint(module, op, base),
                    });
                }
            };
            module.op(op).definition().effects(&mut |effect| match effect {
                Effect::Read(base) => touch(base, false),
                Effect::Write(base) | Effect::Free(base) => touch(base, true),
                Effect::Unknown => {
                    call = call.or(Some(op));
                    module.operands(op).iter().for_each(|&operand| touch(operand, true));
                }
                _ => {}
            });
        });
        Self { call, ..Self::new(module, memory, touches) }
    }

    pub fn new(module: &Module, memory: &mut Memory, touches: Vec<Touch>) -> Self {
        let mut conflicts = Self::default();
        for touch in touches {
            let key = private_origin(module, memory, touch.footprint.frame);
            conflicts.trees.entry(key).or_default().touches.push(touch);
        }
        conflicts.trees.values_mut().for_each(Tree::build);
        conflicts
    }

    /// The overlaps that a run-time test must exclude, or why no test would do.
    pub fn search(
        &self,
        module: &Module,
        memory: &mut Memory,
        search: &Search,
    ) -> Result<Doubts, Reason> {
        let frame = search.footprint.frame;
        if let Some(call) = self.call.filter(|_| memory.aliases.is_visible_to_calls(module, frame))
        {
            return Err(Reason::Call(call));
        }
        let origin = private_origin(module, memory, frame);
        let steps = MAX_STEPS + search.own.len() * 2 * usize::BITS as usize;
        let mut walk = Walk { module, memory, search, steps, doubts: Doubts::new() };
        match origin {
            Some(_) => [origin, None]
                .iter()
                .filter_map(|key| self.trees.get(key))
                .try_for_each(|tree| walk.tree(tree)),
            None => self.trees.values().try_for_each(|tree| walk.tree(tree)),
        }?;
        Ok(walk.doubts)
    }
}

fn private_origin(module: &Module, memory: &mut Memory, frame: Value) -> Option<Origin> {
    match module.ty(frame).is_memref().then(|| memory.aliases.origins(module, frame))?[..] {
        [origin @ (Origin::Local(_) | Origin::Exclusive(_))] => Some(origin),
        _ => None,
    }
}

#[derive(Default)]
struct Tree {
    touches: Vec<Touch>,
    /// The node for `from..to` stands just before its middle. A single touch has none.
    nodes: Vec<Node>,
}

#[derive(Clone, Default)]
struct Node {
    hull: Option<Footprint>,
    writes: bool,
}

impl Tree {
    fn build(&mut self) {
        self.touches.sort_by(|a, b| a.footprint.cmp(&b.footprint));
        self.nodes.resize(self.touches.len() - 1, Node::default());
        self.build_node(0, self.touches.len());
    }

    fn build_node(&mut self, from: usize, to: usize) {
        if to - from > 1 {
            let middle = from.midpoint(to);
            self.build_node(from, middle);
            self.build_node(middle, to);
            let (left, right) = (self.summary(from, middle), self.summary(middle, to));
            let hull = left.0.zip(right.0).and_then(|(left, right)| left.hull(right));
            self.nodes[middle - 1] = Node { hull, writes: left.1 || right.1 };
        }
    }

    /// The hull of `from..to`, and whether any of those writes.
    fn summary(&self, from: usize, to: usize) -> (Option<&Footprint>, bool) {
        if to - from == 1 {
            return (Some(&self.touches[from].footprint), self.touches[from].writes);
        }
        let node = &self.nodes[from.midpoint(to) - 1];
        (node.hull.as_ref(), node.writes)
    }
}

struct Walk<'a> {
    module: &'a Module,
    memory: &'a mut Memory,
    search: &'a Search<'a>,
    steps: usize,
    doubts: Doubts,
}

impl Walk<'_> {
    fn tree(&mut self, tree: &Tree) -> Result<(), Reason> {
        self.node(tree, 0, tree.touches.len())
    }

    fn node(&mut self, tree: &Tree, from: usize, to: usize) -> Result<(), Reason> {
        self.steps = self.steps.checked_sub(1).ok_or(Reason::TooComplex)?;
        let (hull, writes) = tree.summary(from, to);
        let single = (to - from == 1).then(|| tree.touches[from].op);
        let is_own = single.is_some_and(|op| self.search.own.binary_search(&op).is_ok());
        if is_own || !(writes || self.search.writes) {
            return Ok(());
        }
        let at = single.unwrap_or(self.search.at);
        let overlap =
            hull.map(|hull| self.memory.overlap(self.module, at, self.search.footprint, hull));
        let buffers = match overlap {
            Some(Overlap::None) => return Ok(()),
            Some(Overlap::IfBuffersDo(a, b)) => Some([a.min(b), a.max(b)]),
            _ => None,
        };
        let is_at_hand = |buffer: &Value| self.module.dominates(*buffer, self.search.at);
        match (buffers, single) {
            _ if self.doubts.iter().any(|doubt| Some(doubt.buffers) == buffers) => Ok(()),
            (Some(buffers), Some(access)) if buffers.iter().all(is_at_hand) => {
                self.doubts.push(Doubt { buffers, access });
                Ok(())
            }
            (_, Some(op)) => Err(Reason::Overlap(op)),
            (_, None) => {
                self.node(tree, from, from.midpoint(to))?;
                self.node(tree, from.midpoint(to), to)
            }
        }
    }
}
