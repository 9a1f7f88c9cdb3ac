//! The accesses of one loop, arranged to find those that may touch a given place.
//!
//! Accesses are sorted by buffer and position, so that neighbours lie a fixed distance apart. Each
//! node of a balanced tree over them has their hull, and a search skips the nodes that it misses.
//! A buffer's tree is built only once a search cannot do without it.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use veclift_ir::{Effect, Module, OpId, Value};

use super::access::{Access, sorted_ops};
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

pub struct Conflicts {
    /// The loop.
    holder: OpId,
    /// Buffers that only their own views can reach have a tree each. The rest share one.
    trees: IndexMap<Option<Origin>, Tree, FxBuildHasher>,
    call: Option<OpId>,
    /// The carried tensor, if the accesses are to its versions.
    tensor: Option<Value>,
}

impl Conflicts {
    /// All that the ops in `holder` do to memrefs.
    pub fn of_memrefs(module: &Module, memory: &mut Memory, holder: OpId) -> Self {
        let (mut trees, mut call) = (IndexMap::<_, Tree, _>::default(), None);
        module.walk(holder, &mut |op| {
            let mut touch = |base, writes| {
                if module.ty(base).is_memref() {
                    let tree = trees.entry(private_origin(module, memory, base)).or_default();
                    tree.add(Touch { op, base, writes });
                }
            };
            module.op(op).definition().effects(&mut |effect| match effect {
                Effect::Read(base) => touch(base, false),
                Effect::Write(base) | Effect::Free(base) => touch(base, true),
                Effect::Unknown => call = call.or(Some(op)),
                _ => {}
            });
        });
        Self { holder, trees, call, tensor: None }
    }

    /// `accesses` are all those to the versions of a tensor that `holder` carries.
    pub fn of_tensor(module: &Module, holder: OpId, tensor: Value, accesses: &[Access]) -> Self {
        let mut tree = Tree::default();
        for &access @ Access { op, writes } in accesses {
            tree.add(Touch { op, base: access.base(module), writes });
        }
        Self {
            holder,
            trees: [(None, tree)].into_iter().collect(),
            call: None,
            tensor: Some(tensor),
        }
    }

    /// Compares `own`, which are accesses to one place, with all others. Gives the overlaps that a
    /// run-time test must exclude, or why no test would do.
    pub fn search(
        &mut self,
        module: &Module,
        memory: &mut Memory,
        own: &[Access],
    ) -> Result<Doubts, Reason> {
        let (base, writes) = (own[0].base(module), own.iter().any(|access| access.writes));
        if let Some(call) = self.call.filter(|_| memory.aliases.is_visible_to_calls(module, base)) {
            return Err(Reason::Call(call));
        }
        let origin = private_origin(module, memory, base);
        let mut trees: SmallVec<[usize; 2]> = match origin {
            Some(_) => {
                [origin, None].iter().filter_map(|key| self.trees.get_index_of(key)).collect()
            }
            None if self.trees.len() > MAX_STEPS => return Err(Reason::TooComplex),
            None => (0..self.trees.len()).collect(),
        };
        trees.retain(|&mut at| {
            self.trees.get_index(at).is_some_and(|(&key, tree)| {
                (writes || tree.writes) && (key != origin || tree.touches.len() > own.len())
            })
        });
        if trees.is_empty() {
            return Ok(Doubts::new());
        }
        let footprint =
            Touch { op: own[0].op, base, writes }.footprint(module, memory, self.tensor);
        let steps = MAX_STEPS + own.len() * 2 * usize::BITS as usize;
        let (at, own, doubts) = (self.holder, sorted_ops(own.iter()), Doubts::new());
        let mut search = Search { module, memory, at, footprint, writes, own, steps, doubts };
        for position in trees {
            let tree = &mut self.trees[position];
            tree.build(module, search.memory, self.tensor);
            search.visit(tree, 0, tree.leaves.len())?;
        }
        Ok(search.doubts)
    }
}

fn private_origin(module: &Module, memory: &mut Memory, base: Value) -> Option<Origin> {
    match module.ty(base).is_memref().then(|| memory.aliases.origins(module, base))?[..] {
        [origin @ (Origin::Local(_) | Origin::Exclusive(_))] => Some(origin),
        _ => None,
    }
}

#[derive(Clone, Copy)]
struct Touch {
    op: OpId,
    base: Value,
    writes: bool,
}

impl Touch {
    fn footprint(self, module: &Module, memory: &mut Memory, tensor: Option<Value>) -> Footprint {
        let own = memory.footprint(module, self.op, self.base);
        Footprint { frame: tensor.unwrap_or(own.frame), ..own }
    }
}

#[derive(Default)]
struct Tree {
    touches: Vec<Touch>,
    writes: bool,
    /// Sorted, and empty until the tree is built.
    leaves: Vec<(Footprint, Touch)>,
    /// The node for the leaves `from..to` stands just before their middle.
    nodes: Vec<Node>,
}

#[derive(Clone, Default)]
struct Node {
    hull: Option<Footprint>,
    writes: bool,
}

impl Tree {
    fn add(&mut self, touch: Touch) {
        self.touches.push(touch);
        self.writes |= touch.writes;
    }

    fn build(&mut self, module: &Module, memory: &mut Memory, tensor: Option<Value>) {
        if self.leaves.is_empty() {
            let leaf = |&touch: &Touch| (touch.footprint(module, memory, tensor), touch);
            self.leaves = self.touches.iter().map(leaf).collect();
            self.leaves.sort_by(|a, b| a.0.cmp(&b.0));
            self.nodes.resize(self.leaves.len() - 1, Node::default());
            self.build_node(0, self.leaves.len());
        }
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

    /// The hull of the leaves `from..to`, and whether any of them writes.
    fn summary(&self, from: usize, to: usize) -> (Option<&Footprint>, bool) {
        if let [(footprint, touch)] = &self.leaves[from..to] {
            return (Some(footprint), touch.writes);
        }
        let node = &self.nodes[from.midpoint(to) - 1];
        (node.hull.as_ref(), node.writes)
    }
}

struct Search<'a> {
    module: &'a Module,
    memory: &'a mut Memory,
    /// The conditions around this op hold for all accesses.
    at: OpId,
    footprint: Footprint,
    /// Whether reads conflict too.
    writes: bool,
    /// The sorted ops that make the footprint, and so are no conflict.
    own: Vec<OpId>,
    steps: usize,
    doubts: Doubts,
}

impl Search<'_> {
    fn visit(&mut self, tree: &Tree, from: usize, to: usize) -> Result<(), Reason> {
        self.steps = self.steps.checked_sub(1).ok_or(Reason::TooComplex)?;
        let (hull, writes) = tree.summary(from, to);
        let single = (to - from == 1).then(|| tree.leaves[from].1.op);
        let is_own = single.is_some_and(|op| self.own.binary_search(&op).is_ok());
        if is_own || !(writes || self.writes) {
            return Ok(());
        }
        let at = single.unwrap_or(self.at);
        let buffers =
            match hull.map(|hull| self.memory.overlap(self.module, at, &self.footprint, hull)) {
                Some(Overlap::None) => return Ok(()),
                Some(Overlap::IfBuffersDo(a, b)) => Some([a.min(b), a.max(b)]),
                _ => None,
            };
        let is_at_hand = |buffer: &Value| self.module.dominates(*buffer, self.at);
        match (buffers, single) {
            _ if self.doubts.iter().any(|doubt| Some(doubt.buffers) == buffers) => Ok(()),
            (Some(buffers), Some(access)) if buffers.iter().all(is_at_hand) => {
                self.doubts.push(Doubt { buffers, access });
                Ok(())
            }
            (_, Some(op)) => Err(Reason::Overlap(op)),
            (_, None) => {
                self.visit(tree, from, from.midpoint(to))?;
                self.visit(tree, from.midpoint(to), to)
            }
        }
    }
}
