//! Finds which dimensions of a block's tensors count pixels, and which count channels.
//!
//! Dimensions that a loop, a slice, a reshape or a look-up runs along together are one axis. An axis
//! counts pixels if a window slides along it anywhere, and channels if a filter has it too. So a
//! product is known for a 1x1 convolution by its neighbours, and a batch is neither.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use veclift_ir::dialect::linalg::Structured;
use veclift_ir::dialect::{Group, tensor};
use veclift_ir::*;

use super::{Order, is_flexible, is_free, sorted_by};
use crate::fuse::classify::{loops_of_values, reuses_inputs};
use crate::query::*;

/// A factor with this many pixels of its own is no filter. Fewer are the phases of a stride.
const LEAST_PIXELS: i64 = 32;

/// What a dynamic size counts as.
const USUAL_SIZE: i64 = 32;

/// Disjoint sets.
pub struct Sets<T>(FxHashMap<T, T>);

impl<T: Copy + Eq + std::hash::Hash> Sets<T> {
    pub fn new() -> Self {
        Self(FxHashMap::default())
    }

    pub fn find(&mut self, mut member: T) -> T {
        while let Some(&parent) = self.0.get(&member) {
            let Some(&grandparent) = self.0.get(&parent) else { return parent };
            self.0.insert(member, grandparent);
            member = grandparent;
        }
        member
    }

    pub fn join(&mut self, a: T, b: T) {
        let (a, b) = (self.find(a), self.find(b));
        if a != b {
            self.0.insert(b, a);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Axis {
    Dim(Value, usize),
    Loop(OpId, usize),
    /// Its set has all that count pixels.
    Pixels,
}

/// What an op that sums products of two tensors does with pixels.
#[derive(Clone, Copy)]
pub enum Product {
    /// Sums over the image's channels, so it may write another layout than it reads.
    Dense {
        image: Value,
    },
    Depthwise {
        image: Value,
    },
    /// Sums over pixels, or pairs them with others, as attention does.
    Other,
}

pub struct Axes {
    sets: Sets<Axis>,
    channels: FxHashSet<Axis>,
    pub products: FxHashMap<OpId, Product>,
    /// The reshapes between pixels and something else.
    pub flattenings: FxHashSet<OpId>,
}

impl Axes {
    /// Nothing, if no window slides in the block.
    pub fn find(module: &Module, block: Block) -> Option<Self> {
        if !module.ops(block).any(|op| has_window(module, op)) {
            return None;
        }
        let mut axes = Self {
            sets: Sets::new(),
            channels: FxHashSet::default(),
            products: FxHashMap::default(),
            flattenings: FxHashSet::default(),
        };
        let ops: Vec<_> = module.ops(block).filter(|&op| is_flexible(module, op)).collect();
        let mut merges = Vec::new();
        for &op in &ops {
            let (source, result) = (module.operands(op)[0], module.results(op)[0]);
            match module.op(op) {
                Op::Structured(fields) => axes.join_loops(module, op, fields),
                Op::ExtractSlice(cut) => axes.join_window(module, source, result, &cut.slice),
                Op::InsertSlice(insert) => {
                    axes.join_window(module, result, source, &insert.slice);
                    axes.join_all(module, insert.dest, result);
                }
                Op::TensorCollapseShape(it) => merges.push((op, source, result, &it.groups)),
                Op::TensorExpandShape(it) => merges.push((op, result, source, &it.groups)),
                _ => axes.join_all(module, source, result),
            }
        }
        // Only once pixels are known can a merger of them with channels be told from any other.
        for are_merged in [false, true] {
            for &(op, parts, whole, groups) in &merges {
                if !axes.join_groups(module, parts, whole, groups, are_merged) {
                    axes.flattenings.insert(op);
                }
            }
        }
        for &op in &ops {
            let product = axes.find_channels(module, op);
            axes.products.extend(product.map(|product| (op, product)));
        }
        Some(axes)
    }

    /// The order that puts a tensor's channels last, unless one is last or it has no pixels.
    pub fn channels_last(&mut self, module: &Module, tensor: Value) -> Option<(Order, Group)> {
        let shape = module.ty(tensor).shape();
        let last = shape.iter().rposition(|&size| size != 1)?;
        let is_image = (0..shape.len()).any(|dim| self.counts_pixels(Axis::Dim(tensor, dim)));
        let is_channel =
            |&dim: &usize| self.channels.contains(&self.sets.find(Axis::Dim(tensor, dim)));
        let channels: Group = (0..shape.len()).filter(is_channel).collect();
        if !is_image || channels.is_empty() || channels.contains(&last) {
            return None;
        }
        Some((sorted_by(shape, |dim| channels.contains(&dim)), channels))
    }

    fn counts_pixels(&mut self, axis: Axis) -> bool {
        self.sets.find(axis) == self.sets.find(Axis::Pixels)
    }

    /// What is free may be shared by ops that have nothing else in common.
    fn join(&mut self, module: &Module, tensor: Value, dim: usize, other: Axis) {
        if module.ty(tensor).shape()[dim] != 1 && !is_free(module, tensor) {
            self.sets.join(Axis::Dim(tensor, dim), other);
        }
    }

    fn join_all(&mut self, module: &Module, old: Value, new: Value) {
        for dim in 0..module.ty(old).rank() {
            self.join(module, old, dim, Axis::Dim(new, dim));
        }
    }

    fn join_window(&mut self, module: &Module, whole: Value, window: Value, slice: &Slice) {
        let kept = slice.kept_dims(module.ty(window).shape()).unwrap_or_default();
        for (at, dim) in kept.into_iter().enumerate() {
            self.join(module, window, at, Axis::Dim(whole, dim));
        }
    }

    /// Joins either the groups of several long dimensions, or the others. Says whether all fit.
    fn join_groups(
        &mut self,
        module: &Module,
        parts: Value,
        whole: Value,
        groups: &[Group],
        are_merged: bool,
    ) -> bool {
        let mut all_fit = true;
        for (dim, group) in groups.iter().enumerate() {
            let mut long = group.clone();
            long.retain(|part| module.ty(parts).shape()[*part] != 1);
            if (long.len() > 1) != are_merged {
                continue;
            }
            let pixels =
                long.iter().filter(|&&at| self.counts_pixels(Axis::Dim(parts, at))).count();
            if (1..long.len()).contains(&pixels) && !self.counts_pixels(Axis::Dim(whole, dim)) {
                all_fit = false;
                continue;
            }
            for part in long {
                self.join(module, parts, part, Axis::Dim(whole, dim));
            }
        }
        all_fit
    }

    fn join_loops(&mut self, module: &Module, op: OpId, fields: &Structured) {
        let results = module.results(op).iter().copied().zip(fields.output_maps());
        for (operand, map) in fields.operands().chain(results) {
            for (at, index) in map.results().iter().enumerate() {
                let Some(dim) = index.as_dim().or_else(|| moving_loop(fields, index)) else {
                    continue;
                };
                self.join(module, operand, at, Axis::Loop(op, dim));
                if is_window(fields, index) {
                    self.sets.join(Axis::Pixels, Axis::Loop(op, dim));
                }
            }
        }
        if module.children(op).any(|inner| module.is::<tensor::Extract>(inner)) {
            self.join_look_ups(module, op);
        }
    }

    /// A position that depends on a single loop runs along it, as in a resizing.
    fn join_look_ups(&mut self, module: &Module, op: OpId) {
        let Some(loops) = loops_of_values(module, op) else { return };
        let look_ups = module.children(op).filter_map(|inner| module.get(inner));
        for tensor::Extract { source, indices } in look_ups {
            for (at, index) in indices.iter().enumerate() {
                if let Some(only) = loops.get(index).filter(|loops| loops.is_power_of_two()) {
                    self.join(module, *source, at, Axis::Loop(op, only.ilog2() as usize));
                }
            }
        }
    }

    /// Takes the loops of a convolution's filter for channels, but for those that count pixels.
    fn find_channels(&mut self, module: &Module, op: OpId) -> Option<Product> {
        let mut factors = factors(module, op)?;
        let fields = structured(module, op);
        let extents = fields.static_extents(module);
        let (pixels, others): (Group, Group) =
            (0..extents.len()).partition(|&dim| self.counts_pixels(Axis::Loop(op, dim)));
        let own_pixels = |position: usize| {
            let own = pixels.iter().filter(|&&dim| fields.maps[position].uses_dim(dim));
            usual_count(own.map(|&dim| extents[dim]))
        };
        factors.sort_by_key(|&position| own_pixels(position));
        let [filter, image] = factors;
        if own_pixels(image) == 1 {
            return None;
        }
        if own_pixels(filter) >= LEAST_PIXELS || pixels.iter().any(|&dim| fields.is_reduction(dim))
        {
            return Some(Product::Other);
        }
        let mut is_dense = false;
        for dim in others.into_iter().filter(|&dim| fields.maps[filter].uses_dim(dim)) {
            self.channels.insert(self.sets.find(Axis::Loop(op, dim)));
            is_dense |= !fields.maps[image].uses_dim(dim);
        }
        let image = fields.inputs[image];
        Some(if is_dense { Product::Dense { image } } else { Product::Depthwise { image } })
    }
}

/// The product of sizes, of which some may be dynamic.
pub fn usual_count(sizes: impl IntoIterator<Item = i64>) -> i64 {
    let usual = |size| if size == DYNAMIC { USUAL_SIZE } else { size };
    sizes.into_iter().map(usual).fold(1, i64::saturating_mul)
}

/// The positions of the two inputs that a contraction reads along its reductions.
fn factors(module: &Module, op: OpId) -> Option<[usize; 2]> {
    let fields = module.get::<Structured>(op).filter(|_| reuses_inputs(module, op))?;
    let is_factor = |&position: &usize| {
        let is_summed = |dim| fields.is_reduction(dim) && fields.maps[position].uses_dim(dim);
        reads(module, op, position) && (0..fields.loop_count()).any(is_summed)
    };
    let factors: SmallVec<[usize; 2]> = (0..fields.inputs.len()).filter(is_factor).collect();
    let is_reused = factors.iter().any(|&position| !fields.maps[position].is_permutation());
    factors.into_inner().ok().filter(|_| is_reused)
}

pub fn has_window(module: &Module, op: OpId) -> bool {
    module.get::<Structured>(op).is_some_and(|fields| {
        fields.maps.iter().flat_map(AffineMap::results).any(|index| is_window(fields, index))
    })
}

/// Whether the index adds taps to a position that the filter does not have. One that it has counts
/// groups of channels.
fn is_window(fields: &Structured, index: &AffineExpr) -> bool {
    if index.as_dim().is_some() {
        return false;
    }
    let Some(position) = moving_loop(fields, index) else { return false };
    let is_tap = |dim: usize| {
        let is_filter = |map: &AffineMap| map.position_of(dim).is_some() && map.uses_dim(position);
        fields.is_reduction(dim) && index.uses_dim(dim) && !fields.maps.iter().any(is_filter)
    };
    (0..fields.loop_count()).any(is_tap)
}

/// The first parallel loop that an index depends on.
pub fn moving_loop(fields: &Structured, index: &AffineExpr) -> Option<usize> {
    (0..fields.loop_count()).find(|&dim| !fields.is_reduction(dim) && index.uses_dim(dim))
}
