//! The versions of a carried tensor, from the loop's argument to its yield.
//!
//! If one chain of updates leads from the one to the other, and nothing else sees a version whole,
//! then the tensor behaves like a buffer of its own, whose accesses are all known.

use rustc_hash::{FxHashMap, FxHashSet};
use veclift_ir::dialect::{scf, tensor};
use veclift_ir::*;

use super::access::Access;
use super::conflicts::Conflicts;
use super::remarks::Reason;
use super::sequential::Sequential;

/// How many updates lie at most between a version whose size is asked for and the argument.
const MAX_SIZE_DISTANCE: usize = 64;

/// The carried tensors of one loop.
pub struct Tensors {
    /// The accesses of each, or why they are not all known.
    chains: FxHashMap<usize, Result<Conflicts, Reason>>,
    versions: FxHashMap<Value, Version>,
}

#[derive(Clone, Copy)]
pub struct Version {
    /// Among the carried values.
    pub position: usize,
    /// How many updates lie between this and the yield.
    pub age: usize,
}

impl Tensors {
    pub fn of(module: &Module, target: Sequential) -> Self {
        let mut tensors = Self { chains: FxHashMap::default(), versions: FxHashMap::default() };
        for (position, &carried) in target.carried(module).iter().enumerate() {
            if !module.ty(carried).is_tensor() {
                continue;
            }
            tensors.versions.insert(carried, Version { position, age: usize::MAX });
            let conflicts = Chain::of(module, target, position).map(|chain| {
                let versions = chain.versions.into_iter().zip(0..);
                tensors
                    .versions
                    .extend(versions.map(|(value, age)| (value, Version { position, age })));
                Conflicts::of_tensor(module, target.op, carried, &chain.accesses)
            });
            tensors.chains.insert(position, conflicts);
        }
        tensors
    }

    pub fn version(&self, tensor: Value) -> Option<Version> {
        self.versions.get(&tensor).copied()
    }

    pub fn conflicts(&mut self, position: usize) -> Result<&mut Conflicts, Reason> {
        self.chains.get_mut(&position).ok_or(Reason::Varies)?.as_mut().map_err(|reason| *reason)
    }
}

struct Chain {
    /// Those of the loop's own body, the latest first.
    versions: Vec<Value>,
    /// The updates and the reads of all versions, those in inner regions included.
    accesses: Vec<Access>,
}

impl Chain {
    fn of(module: &Module, target: Sequential, position: usize) -> Result<Self, Reason> {
        let mut trace = Trace { module, versions: Vec::new(), links: FxHashSet::default() };
        trace.through_body(target, position)?;
        let mut accesses = Vec::new();
        for &version in &trace.versions {
            for &Use { op, position } in module.uses(version) {
                let is_link = trace.links.contains(&(op, position as usize));
                match Access::of(module, op) {
                    Some(access) if is_link || !access.writes => accesses.push(access),
                    None if is_link || module.is::<tensor::Dim>(op) => {}
                    _ => return Err(Reason::UnknownUse(op)),
                }
            }
        }
        trace.versions.retain(|&version| target.defines(module, version));
        Ok(Self { versions: trace.versions, accesses })
    }
}

struct Trace<'a> {
    module: &'a Module,
    /// The latest first.
    versions: Vec<Value>,
    /// The operands by which one version becomes the next.
    links: FxHashSet<(OpId, usize)>,
}

impl Trace<'_> {
    fn through_body(&mut self, of: Sequential, position: usize) -> Result<(), Reason> {
        let (body, argument) = (self.module.body(of.op), of.carried(self.module)[position]);
        if self.through_block(body, position)? != argument {
            return Err(Reason::BrokenChain(self.module.terminator(body)));
        }
        self.versions.push(argument);
        Ok(())
    }

    /// Follows a yielded value back to the first version that no op of `block` makes.
    fn through_block(&mut self, block: Block, position: usize) -> Result<Value, Reason> {
        let module = self.module;
        let mut version = self.link(module.terminator(block), position);
        while let Def::Result(op, position) = module.def(version)
            && module.block_of(op) == Some(block)
        {
            self.versions.push(version);
            version = if let Some(update) = Access::of(module, op).filter(|access| access.writes) {
                self.link(op, update.base_position())
            } else if let Some(inner) = Sequential::of(module, op) {
                self.through_body(inner, position)?;
                self.link(op, inner.first_init(module) + position)
            } else if module.is::<scf::If>(op) {
                let [then, otherwise] = [0, 1].map(|side| module.regions(op)[side][0]);
                let before = self.through_block(then, position)?;
                if self.through_block(otherwise, position)? != before {
                    return Err(Reason::BrokenChain(op));
                }
                before
            } else {
                return Err(Reason::BrokenChain(op));
            };
        }
        Ok(version)
    }

    fn link(&mut self, op: OpId, position: usize) -> Value {
        self.links.insert((op, position));
        self.module.operands(op)[position]
    }
}

/// Lets a `tensor.dim` of a carried tensor ask the initial one, if the updates keep the shape.
pub fn take_size_from_init(rw: &mut Rewriter, target: Sequential, dim: OpId) {
    let earlier = |&version: &Value| {
        let update = Access::of(rw, rw.defining_op(version)?).filter(|access| access.writes)?;
        Some(update.base(rw))
    };
    let first =
        |version| std::iter::successors(Some(version), earlier).take(MAX_SIZE_DISTANCE).last();
    let Some(argument) = first(rw.operands(dim)[0]) else { return };
    if let Def::Argument(block, position @ 1..) = rw.def(argument)
        && block == rw.body(target.op)
        && first(target.yielded(rw)[position - 1]) == Some(argument)
    {
        rw.set_operand(dim, 0, target.inits(rw)[position - 1]);
    }
}
