//! Follows the accesses to one buffer in the order of the text.
//!
//! Only the uses of the buffer and of its views are visited, and only until all of it is written.
//! For most buffers that is one op.

use veclift_ir::{Block, Module, Op, OpId, Use, Value};

use super::access::{Access, is_reshape, view_made_by};
use super::analysis::Analysis;
use super::region::{Interval, MAX_REGIONS, Region};
use super::sweep::{Iterations, sweep};
use crate::analysis::Loop;

type IndexMap<K, V> = indexmap::IndexMap<K, V, rustc_hash::FxBuildHasher>;

/// The error is an op that may read an element before it is written.
type Outcome<T = ()> = Result<T, OpId>;

/// Follows the accesses to `root`, and says whether all of it gets written. `is_all_memory` says
/// that no view can reach more than its elements.
pub fn follow(analysis: &mut Analysis, root: Value, is_all_memory: bool) -> Outcome<bool> {
    let module = analysis.module;
    let block = module.defining_block(root).expect("a value in a block");
    let (inside, elsewhere): (Vec<Use>, _) = uses_with_views(module, root)
        .into_iter()
        .partition(|used| module.ancestor_in(block, used.op).is_some());
    let (written, unproved) = Default::default();
    let mut walk = Walk { analysis, module, root, is_all_memory, written, scope: 0, unproved };
    let whole = walk.whole(root);
    for (op, uses) in in_order(module, block, &inside) {
        walk.op(op, &uses)?;
        if let Some(&(read, _)) = walk.unproved.first() {
            return Err(read);
        }
        if is_all_memory && whole.as_ref().is_some_and(|whole| walk.written.contains(whole)) {
            return Ok(true);
        }
    }
    // Blocks that branches lead to run in any order, so their writes count for nothing.
    for used in elsewhere {
        walk.in_scope(|walk| walk.op(used.op, &[used]))?;
    }
    match walk.unproved.first() {
        Some(&(read, _)) => Err(read),
        None => Ok(walk.is_written(module.terminator(block), root)),
    }
}

struct Walk<'a, 'm> {
    analysis: &'a mut Analysis<'m>,
    module: &'m Module,
    root: Value,
    is_all_memory: bool,
    written: Vec<Region>,
    /// Where the regions of the innermost block start in `written`.
    scope: usize,
    /// What reads need beyond `written`. Earlier iterations of a loop may yet account for it.
    unproved: Vec<(OpId, Region)>,
}

impl Walk<'_, '_> {
    /// `uses` are those by `op` and by the ops that it holds.
    fn op(&mut self, op: OpId, uses: &[Use]) -> Outcome {
        let module = self.module;
        let mut writes = Vec::new();
        let mut nested = IndexMap::<Block, Vec<Use>>::default();
        for &used in uses {
            if used.op != op {
                nested.entry(block_under(module, op, used.op)).or_default().push(used);
                continue;
            }
            let memref = module.operands(op)[used.position as usize];
            let access = match module.op(op) {
                Op::Call(call) => self.analysis.call(&call.callee, used.position as usize),
                _ => Access::of(module, &mut self.analysis.memory, used),
            };
            match access {
                Access::None => {}
                Access::Read(region) => self.read(op, memref, region)?,
                Access::Write(region) => writes.push(region),
                Access::Overwrite => writes.extend(self.whole(memref)),
                Access::Escape if self.is_memory_written(op) => {}
                Access::Escape => return Err(op),
            }
        }
        let unproved_before = self.unproved.len();
        let mut by_block = IndexMap::default();
        for (block, uses) in nested {
            let written = self.in_scope(|walk| {
                let mut ops = in_order(module, block, &uses).into_iter();
                ops.try_for_each(|(op, uses)| walk.op(op, &uses))
            })?;
            by_block.insert(block, written);
        }
        if let (Op::For(_), Some((_, body))) = (module.op(op), by_block.first()) {
            self.credit_earlier_iterations(op, body, unproved_before);
        }
        writes.extend(self.summary(op, by_block));
        writes.into_iter().for_each(|region| self.write(op, region));
        if self.written.len() + self.unproved.len() > MAX_REGIONS { Err(op) } else { Ok(()) }
    }

    /// Gives what `visit` writes, and forgets it.
    fn in_scope(&mut self, visit: impl FnOnce(&mut Self) -> Outcome) -> Outcome<Vec<Region>> {
        let outer = std::mem::replace(&mut self.scope, self.written.len());
        visit(self)?;
        let own = std::mem::replace(&mut self.scope, outer);
        Ok(self.written.split_off(own))
    }

    /// What `op` surely writes, from what those of its blocks that use the buffer write.
    fn summary(&mut self, op: OpId, mut by_block: IndexMap<Block, Vec<Region>>) -> Vec<Region> {
        let module = self.module;
        if by_block.is_empty() {
            return Vec::new();
        }
        match module.op(op) {
            Op::For(_) | Op::Forall(_) => {
                let indices = &mut self.analysis.memory.indices;
                let mut regions = std::mem::take(&mut by_block[0]);
                for around in Loop::all_of(module, op) {
                    let swept = |region| sweep(module, indices, around, Iterations::All, region);
                    regions = regions.into_iter().filter_map(swept).collect();
                }
                regions
            }
            // One of the blocks runs, from start to end.
            Op::If(_) | Op::IndexSwitch(_) | Op::AllocaScope(_) => {
                let mut sides = Vec::new();
                for region in module.regions(op) {
                    let written = region.first().and_then(|block| by_block.swap_remove(block));
                    sides.push(self.seen_from_outside(op, written.unwrap_or_default()));
                }
                let mut regions = Vec::new();
                if let Op::If(fields) = module.op(op) {
                    regions = self.guarded_by(op, fields.condition, &sides[0]);
                }
                let mut prover = self.analysis.prover(op);
                let common = sides.into_iter().reduce(|a, b| prover.intersections(&a, &b));
                regions.extend(common.into_iter().flatten());
                regions
            }
            _ => Vec::new(),
        }
    }

    /// The `regions` that mention nothing which `op` holds.
    fn seen_from_outside(&self, op: OpId, mut regions: Vec<Region>) -> Vec<Region> {
        let is_outside = |value| !self.module.is_defined_inside(value, op);
        let indices = &self.analysis.memory.indices;
        regions.retain(|region| {
            let mut bounds = region.intervals.iter().flat_map(Interval::bounds);
            is_outside(region.frame) && bounds.all(|it| indices.depends_only_on(it, is_outside))
        });
        regions
    }

    /// The `regions` that have no elements unless `condition` holds, as under `if %i < %n`.
    fn guarded_by(&mut self, at: OpId, condition: Value, regions: &[Region]) -> Vec<Region> {
        let is_guarded = |region: &&Region| {
            let whole = self.whole(region.frame);
            whole.is_some_and(|whole| self.analysis.prover(at).needs(region, &whole, condition))
        };
        regions.iter().filter(is_guarded).cloned().collect()
    }

    /// Takes what earlier iterations have written from the needs of the reads from `first` on.
    fn credit_earlier_iterations(&mut self, op: OpId, body: &[Region], first: usize) {
        if self.unproved.len() == first {
            return;
        }
        let (module, indices) = (self.module, &mut self.analysis.memory.indices);
        let around = Loop { op, dim: 0 };
        let swept =
            |region: &Region| sweep(module, indices, around, Iterations::Earlier, region.clone());
        let earlier: Vec<Region> = body.iter().filter_map(swept).collect();
        for (read, region) in self.unproved.split_off(first) {
            let rest = difference(self.analysis, read, &region, &earlier);
            self.unproved.extend(rest.into_iter().map(|region| (read, region)));
        }
    }

    fn read(&mut self, op: OpId, memref: Value, region: Option<Region>) -> Outcome {
        let region = region.or_else(|| self.whole(memref));
        let rest = region.map(|region| difference(self.analysis, op, &region, &self.written));
        if rest.as_ref().is_some_and(Vec::is_empty) || self.lies_in_written_view(op, memref) {
            return Ok(());
        }
        self.unproved.extend(rest.ok_or(op)?.into_iter().map(|region| (op, region)));
        Ok(())
    }

    /// Whether all of `view` is written, or all of a memref that it was taken from.
    fn lies_in_written_view(&mut self, at: OpId, mut view: Value) -> bool {
        while !self.is_written(at, view) {
            let Some(source) = self.module.view_source(view) else { return false };
            if leaves_source(self.module, view) {
                return self.is_memory_written(at);
            }
            view = source;
        }
        true
    }

    fn is_memory_written(&mut self, at: OpId) -> bool {
        self.is_all_memory && self.is_written(at, self.root)
    }

    fn is_written(&mut self, at: OpId, view: Value) -> bool {
        let Some(whole) = self.whole(view) else { return false };
        difference(self.analysis, at, &whole, &self.written).is_empty()
    }

    fn write(&mut self, at: OpId, mut region: Region) {
        let frame = region.frame;
        if !region.is_representable() || self.written.contains(&region) {
            return;
        }
        let mut prover = self.analysis.prover(at);
        let mut next = self.scope;
        while let Some(other) = self.written.get(next) {
            match prover.union(other, &region).or_else(|| prover.union(&region, other)) {
                Some(union) => {
                    self.written.remove(next);
                    region = union;
                    next = self.scope;
                }
                None => next += 1,
            }
        }
        self.written.push(region);
        if self.is_written(at, frame) {
            self.complete(at, frame);
        }
    }

    /// Notes that all of `frame` is written, and so all of a memref that it is a reshape of.
    fn complete(&mut self, at: OpId, frame: Value) {
        let own = self.written.split_off(self.scope);
        self.written.extend(own.into_iter().filter(|region| region.frame != frame));
        let whole = self.whole(frame);
        self.written.extend(whole);
        let mut view = frame;
        while is_reshape(self.module, view)
            && let Some(source) = self.module.view_source(view)
        {
            // An unranked memref has no regions.
            if let Some(region) = self.whole(source) {
                return self.write(at, region);
            }
            view = source;
        }
    }

    fn whole(&mut self, view: Value) -> Option<Region> {
        Region::of(self.analysis.memory.whole(self.module, view))
    }
}

/// At least the part of `region` that is in none of `taken`.
fn difference(analysis: &mut Analysis, at: OpId, region: &Region, taken: &[Region]) -> Vec<Region> {
    match Region::of(analysis.memory.whole(analysis.module, region.frame)) {
        Some(whole) => analysis.prover(at).difference(region, taken, &whole),
        None => vec![region.clone()],
    }
}

/// The uses of a memref and of its views, but for those that make the views.
fn uses_with_views(module: &Module, root: Value) -> Vec<Use> {
    let (mut uses, mut views) = (Vec::new(), vec![root]);
    while let Some(view) = views.pop() {
        for &used in module.uses(view) {
            match view_made_by(module, used) {
                Some(view) => views.push(view),
                None => uses.push(used),
            }
        }
    }
    uses
}

/// The ops of `block` that are or hold one of `uses`, in order, each with its own.
fn in_order(module: &Module, block: Block, uses: &[Use]) -> Vec<(OpId, Vec<Use>)> {
    let mut groups = IndexMap::<OpId, Vec<Use>>::default();
    for &used in uses {
        let op = module.ancestor_in(block, used.op).expect("a use in the block");
        groups.entry(op).or_default().push(used);
    }
    let mut ops = Vec::from_iter(groups);
    ops.sort_by(|&(a, _), &(b, _)| module.is_before(b, a).cmp(&module.is_before(a, b)));
    ops
}

/// The block of `outer` that holds `inner`, at any depth.
fn block_under(module: &Module, outer: OpId, inner: OpId) -> Block {
    let child = module.ancestors(inner).find(|&op| module.parent(op) == Some(outer));
    child.and_then(|child| module.block_of(child)).expect("a nested op")
}

/// Whether a view may reach parts of the root buffer that its source does not.
fn leaves_source(module: &Module, view: Value) -> bool {
    let op = module.defining_op(view).map(|op| module.op(op));
    matches!(op, Some(Op::ReinterpretCast(_) | Op::ExtractStridedMetadata(_)))
}
