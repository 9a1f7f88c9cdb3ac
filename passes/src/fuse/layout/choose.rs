//! Decides which tensors get their channels last.
//!
//! Tensors that any op but a dense convolution connects form a group, which moves as a whole or not
//! at all. It gains by each image that a convolution or a pooling reads or writes, and loses by each
//! that must be transposed on its way from an argument, or to a result.

use rustc_hash::{FxHashMap, FxHashSet};
use veclift_ir::dialect::tensor;
use veclift_ir::*;

use super::axes::{Axes, Product, Sets, has_window, usual_count};
use super::{Order, asked_dim, holder, is_flexible, is_free};
use crate::query::structured;

/// This many channels fill the widest vector of floats. Fewer must outnumber the pixels of a row.
const ENOUGH_CHANNELS: i64 = 16;

/// A transposition reads and writes each element, where a convolution gains on one side.
const TRANSPOSITION_COST: i64 = 2;

pub fn orders(module: &Module, block: Block, axes: Axes) -> FxHashMap<Value, Order> {
    let mut graph = Graph {
        module,
        axes,
        movable: FxHashSet::default(),
        groups: Sets::new(),
        gains: Vec::new(),
    };
    let ops: Vec<_> = module.ops(block).filter(|&op| graph.is_flexible(op)).collect();
    for &op in &ops {
        graph.add(op);
    }
    let tensors: Vec<_> = ops.iter().flat_map(|&op| module.results(op)).copied().collect();
    let mut staying = FxHashSet::default();
    for &tensor in tensors.iter().rev() {
        graph.visit_uses(tensor, block, &mut staying);
    }
    let mut totals = FxHashMap::<Value, i64>::default();
    for (tensor, gain) in graph.gains {
        let total = totals.entry(graph.groups.find(tensor)).or_default();
        *total = total.saturating_add(gain);
    }
    let mut orders = FxHashMap::default();
    for tensor in tensors {
        let gains = totals.get(&graph.groups.find(tensor)).is_some_and(|&total| total > 0);
        if gains && graph.movable.contains(&tensor) && !staying.contains(&tensor) {
            orders
                .extend(graph.axes.channels_last(module, tensor).map(|(order, _)| (tensor, order)));
        }
    }
    orders
}

struct Graph<'a> {
    module: &'a Module,
    axes: Axes,
    /// The tensors that lie in memory of the block's own.
    movable: FxHashSet<Value>,
    groups: Sets<Value>,
    /// What the group of each of these tensors gains by moving, in elements.
    gains: Vec<(Value, i64)>,
}

impl Graph<'_> {
    fn is_flexible(&self, op: OpId) -> bool {
        is_flexible(self.module, op)
            && !self.axes.flattenings.contains(&op)
            && !matches!(self.axes.products.get(&op), Some(Product::Other))
    }

    fn add(&mut self, op: OpId) {
        let module = self.module;
        for &result in module.results(op) {
            let holder = holder(module, op, result);
            let is_new = module.destination(result).is_some() && is_free(module, holder);
            if (is_new || self.movable.contains(&holder)) && !is_free(module, result) {
                self.movable.insert(result);
            }
        }
        let result = module.results(op)[0];
        match self.axes.products.get(&op) {
            Some(&Product::Dense { image }) => {
                self.count_gain(image);
                self.count_gain(result);
                return self.connect(result, holder(module, op, result));
            }
            Some(&Product::Depthwise { image }) => self.count_gain(image),
            _ if has_window(module, op) => self.count_gain(module.operands(op)[0]),
            _ => {}
        }
        let looked_up = module.nested_of::<tensor::Extract>(op);
        let looked_up = looked_up.iter().map(|&extract| &module.operands(extract)[0]);
        for &tensor in module.operands(op).iter().chain(module.results(op)).chain(looked_up) {
            self.connect(result, tensor);
        }
    }

    fn connect(&mut self, result: Value, tensor: Value) {
        if self.movable.contains(&tensor) {
            self.groups.join(result, tensor);
        } else if self.module.ty(tensor).is_ranked() && !is_free(self.module, tensor) {
            self.count_transposition(result, tensor);
        }
    }

    fn count_gain(&mut self, image: Value) {
        let Some((_, channels)) = self.axes.channels_last(self.module, image) else { return };
        let shape = self.module.ty(image).shape();
        let channels = usual_count(channels.iter().map(|&dim| shape[dim]));
        let row = usual_count(shape.iter().copied().rfind(|&size| size != 1));
        let sign = if channels >= ENOUGH_CHANNELS.min(row) { 1 } else { -1 };
        self.gains.push((image, sign * usual_count(shape.iter().copied())));
    }

    fn count_transposition(&mut self, member: Value, image: Value) {
        if self.axes.channels_last(self.module, image).is_some() {
            let elements = usual_count(self.module.ty(image).shape().iter().copied());
            self.gains.push((member, elements.saturating_mul(-TRANSPOSITION_COST)));
        }
    }

    /// A tensor stays if all its uses need it as written. The op that computes it then transposes.
    fn visit_uses(&mut self, tensor: Value, block: Block, staying: &mut FxHashSet<Value>) {
        let module = self.module;
        let (mut is_needed, mut may_move) = (false, false);
        for &Use { op, position } in module.uses(tensor) {
            if asked_dim(module, op).is_some() {
                continue;
            }
            if module.is::<tensor::Extract>(op) {
                may_move = true;
            } else if module.block_of(op) != Some(block) || !self.is_flexible(op) {
                is_needed = true;
            } else if matches!(module.op(op), Op::Structured(_))
                && (position as usize) < structured(module, op).inputs.len()
            {
                may_move = true;
            } else {
                may_move |= !staying.contains(&module.results(op)[0]);
            }
        }
        if is_needed {
            self.count_transposition(tensor, tensor);
        }
        if !may_move {
            staying.insert(tensor);
        }
    }
}
