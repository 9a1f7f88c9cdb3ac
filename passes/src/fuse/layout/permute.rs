//! Gives tensors other orders of dimensions, in one walk down a block.
//!
//! A new tensor gets the order that was chosen, and a view or an update has that of its source.
//! Structured ops read any order through their maps. Any other op gets a copy in the written one.

use rustc_hash::FxHashMap;
use veclift_ir::dialect::{Group, tensor};
use veclift_ir::*;

use super::axes::{has_window, moving_loop};
use super::{Order, asked_dim, is_flexible, is_free, is_identity, sorted_by};
use crate::build::{empty_of, map_into, sizes_of};
use crate::elements::strided_copy;
use crate::fuse::classify::reuses_inputs;
use crate::fuse::edit::{change, substitute_indices};
use crate::fuse::loops::{groups_around, remade};
use crate::fuse::remark;
use crate::numbers::inverse;
use crate::query::*;

pub fn apply(rw: &mut Rewriter, block: Block, chosen: &FxHashMap<Value, Order>) {
    let mut permuter = Permuter { chosen, moved: FxHashMap::default() };
    for op in rw.ops(block).collect::<Vec<_>>() {
        let mut others = rw.nested(op);
        let is_involved = |value| chosen.contains_key(value) || permuter.moved.contains_key(value);
        let has_followed = rw.operands(op).iter().chain(rw.results(op)).any(is_involved)
            && is_flexible(rw, op)
            && permuter.follow(rw.before(op), op).is_some();
        if !has_followed {
            others.push(op);
        }
        for user in others {
            permuter.read_as_written(rw.before(op), user);
        }
    }
}

struct Permuter<'a> {
    chosen: &'a FxHashMap<Value, Order>,
    /// The orders that tensors have by now, unless they are as written.
    moved: FxHashMap<Value, Order>,
}

impl Permuter<'_> {
    fn order(&self, module: &Module, tensor: Value) -> Order {
        self.moved.get(&tensor).cloned().unwrap_or_else(|| (0..module.ty(tensor).rank()).collect())
    }

    fn set_order(&mut self, rw: &mut Rewriter, result: Value, order: Order) {
        if !is_identity(&order) {
            rw.set_type(result, rw.ty(result).with_shape(&pick(rw.ty(result).shape(), &order)));
            self.moved.insert(result, order);
        }
    }

    /// Gives `op` its operand at `position` in the order `wanted`.
    fn convert(&self, rw: &mut Rewriter, op: OpId, position: usize, wanted: &[usize]) {
        let operand = rw.operands(op)[position];
        let order = self.order(rw, operand);
        let relative: Order = wanted.iter().map(|&dim| place(&order, dim)).collect();
        if !is_identity(&relative) {
            let new = transposed(rw, operand, &relative);
            rw.set_operand(op, position, new);
        }
    }

    /// Gives an op's result and its destination, at `position`, one order, and returns that.
    fn update(&mut self, rw: &mut Rewriter, op: OpId, position: usize, result: Value) -> Order {
        let dest = rw.operands(op)[position];
        let chosen = self.chosen.get(&result).filter(|_| is_free(rw, dest));
        let order = chosen.cloned().unwrap_or_else(|| self.order(rw, dest));
        self.convert(rw, op, position, &order);
        self.set_order(rw, result, order.clone());
        order
    }

    fn read_as_written(&self, rw: &mut Rewriter, op: OpId) {
        for position in 0..rw.operands(op).len() {
            let Some(order) = self.moved.get(&rw.operands(op)[position]) else { continue };
            if rw.is::<tensor::Extract>(op) {
                rw.update(op, |it: &mut tensor::Extract| {
                    it.indices = pick(&it.indices, order).into()
                });
            } else if let Some(dim) = asked_dim(rw, op) {
                let index = rw.index(Mixed::Static(place(order, dim) as i64));
                rw.set_operand(op, 1, index);
            } else {
                self.convert(rw, op, position, &(0..order.len()).collect::<Order>());
            }
        }
    }

    /// Adapts a flexible op to its operands' orders. Changes nothing if it cannot.
    fn follow(&mut self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        let (source, result) = (rw.operands(op)[0], rw.results(op)[0]);
        match rw.op(op).clone() {
            Op::Structured(_) => self.follow_structured(rw, op),
            Op::ExtractSlice(tensor::ExtractSlice { slice, .. }) => {
                let kept = slice.kept_dims(rw.ty(result).shape())?;
                let order = self.order(rw, source);
                rw.update(op, |it: &mut tensor::ExtractSlice| permute_slice(&mut it.slice, &order));
                self.set_order(rw, result, restricted(&order, &kept));
            }
            Op::InsertSlice(tensor::InsertSlice { slice, .. }) => {
                let written = match self.moved.get(&source) {
                    Some(order) => pick(rw.ty(source).shape(), &inverse(order)),
                    None => rw.ty(source).shape().to_vec(),
                };
                let kept = slice.kept_dims(&written)?;
                let order = self.update(rw, op, 1, result);
                rw.update(op, |it: &mut tensor::InsertSlice| permute_slice(&mut it.slice, &order));
                self.convert(rw, op, 0, &restricted(&order, &kept));
            }
            Op::TensorCollapseShape(tensor::CollapseShape { groups, .. }) => {
                let parts = self.order(rw, source);
                let written = pick(rw.ty(source).shape(), &inverse(&parts));
                let (order, groups) = regrouped(&groups, &written, &parts)?;
                rw.update(op, |it: &mut tensor::CollapseShape| it.groups = groups);
                self.set_order(rw, result, order);
            }
            Op::TensorExpandShape(tensor::ExpandShape { groups, shape, .. }) => {
                let (whole, written) = (self.order(rw, source), rw.ty(result).shape());
                let rank = |part| whole.iter().position(|&dim| groups[dim].contains(&part));
                let order = sorted_by(written, rank);
                let (_, groups) = regrouped(&groups, written, &order).filter(|it| it.0 == whole)?;
                let shape = pick(&shape, &order);
                rw.update(op, |it: &mut tensor::ExpandShape| {
                    (it.groups, it.shape) = (groups, shape)
                });
                self.set_order(rw, result, order);
            }
            _ => {
                let order = self.order(rw, source);
                self.set_order(rw, result, order);
            }
        }
        Some(())
    }

    fn follow_structured(&mut self, rw: &mut Rewriter, op: OpId) {
        let fields = structured(rw, op).clone();
        let mut orders: Vec<_> = fields.inputs.iter().map(|&input| self.order(rw, input)).collect();
        for (at, result) in Values::from_slice(rw.results(op)).into_iter().enumerate() {
            orders.push(self.update(rw, op, fields.inputs.len() + at, result));
        }
        let has_scalars = fields.inputs.iter().all(|&input| rw.ty(input).is_scalar());
        let is_fill = has_scalars && filled_with(rw, rw.results(op)[0]).is_some();
        if is_fill && fields.output_maps()[0].is_identity() {
            return;
        }
        let permuted = |map: &AffineMap, order: &Order| {
            AffineMap::new(map.dims(), 0, pick(map.results(), order))
        };
        let output = permuted(&fields.output_maps()[0], &orders[fields.inputs.len()]);
        let has_moved = output != fields.output_maps()[0];
        if has_moved && !packs_factors(rw, op) {
            // Filters and tables follow the result. Their other dimensions come first.
            for (at, &input) in fields.inputs.iter().enumerate() {
                if rw.ty(input).is_tensor() && (is_free(rw, input) || has_window(rw, op)) {
                    let shape = pick(rw.ty(input).shape(), &inverse(&orders[at]));
                    let moving = |dim: usize| moving_loop(&fields, &fields.maps[at].results()[dim]);
                    orders[at] = sorted_by(&shape, |dim| output.position_of(moving(dim)?));
                    self.convert(rw, op, at, &orders[at]);
                }
            }
        }
        let maps = fields.maps.iter().zip(&orders).map(|(map, order)| permuted(map, order));
        change(rw, op, |fields| fields.maps = maps.collect());
        if has_moved {
            follow_output(rw, op);
            remark(rw, op, true, || "writes its channels last".into());
        }
    }
}

/// Whether each factor of a product lacks one of its parallel loops, so that the schedule packs one.
pub fn packs_factors(module: &Module, op: OpId) -> bool {
    let fields = structured(module, op);
    let lacks_loop = |map: &AffineMap| {
        (0..fields.loop_count()).any(|dim| !fields.is_reduction(dim) && !map.uses_dim(dim))
    };
    reuses_inputs(module, op) && fields.maps[..fields.inputs.len()].iter().all(lacks_loop)
}

/// Puts the parallel loops in the order of the first output's dimensions.
fn follow_output(rw: &mut Rewriter, op: OpId) {
    let fields = structured(rw, op);
    let count = fields.loop_count();
    let parallel: Group = (0..count).filter(|&dim| !fields.is_reduction(dim)).collect();
    let mut sorted = parallel.clone();
    let output = &fields.output_maps()[0];
    if parallel.iter().any(|&dim| output.position_of(dim).is_none()) {
        return;
    }
    sorted.sort_by_key(|&dim| output.position_of(dim));
    let renamed = |dim| sorted.iter().position(|&old| old == dim).map_or(dim, |at| parallel[at]);
    let renaming = AffineMap::projection(count, (0..count).map(renamed));
    substitute_indices(rw, &index_ops(rw, op), &renaming);
    change(rw, op, |fields| fields.maps.iter_mut().for_each(|map| *map = map.after(&renaming)));
}

/// For `groups` of the dimensions of `shape`, if these lie in the order `parts`: the order of the
/// groups, and where each lies. Nothing if one is torn apart.
fn regrouped(groups: &[Group], shape: &[i64], parts: &[usize]) -> Option<(Order, Vec<Group>)> {
    let is_long = |dim: &&usize| shape[**dim] != 1;
    let start = |group: &Group| place(parts, *group.iter().find(is_long).unwrap_or(&group[0]));
    let mut order: Order = (0..groups.len()).collect();
    order.sort_by_key(|&dim| start(&groups[dim]));
    let starts: Group = order.iter().map(|&dim| start(&groups[dim])).collect();
    let places = groups_around(&starts, parts.len());
    let is_whole = |(&dim, places): (&usize, &Group)| {
        places.iter().map(|&at| &parts[at]).filter(is_long).eq(groups[dim].iter().filter(is_long))
    };
    order.iter().zip(&places).all(is_whole).then_some((order, places))
}

/// The elements of `source` with its dimensions in this order, at compile time if that can be.
fn transposed(rw: &mut Rewriter, source: Value, order: &[usize]) -> Value {
    let shape = pick(rw.ty(source).shape(), order);
    if let Some(dense) = rw.constant_dense(source).filter(|dense| !dense.is_splat()) {
        let strides = pick(&Strided::row_major(dense.ty().shape()).strides, order);
        let dense = strided_copy(dense, 0, &strides, &shape);
        return rw.dense(dense);
    }
    let sizes = pick(&sizes_of(rw, source), order);
    if let Some(new) = remade(rw, source, &shape, |_| sizes.clone()) {
        return new;
    }
    let ty = rw.ty(source).with_shape(&shape);
    let empty = empty_of(rw, &ty, &sizes);
    let map = AffineMap::projection(order.len(), inverse(order));
    map_into(rw, &[(source, map)], empty, |_, elements| elements[0])
}

fn permute_slice(slice: &mut Slice, order: &[usize]) {
    for list in [&mut slice.offsets, &mut slice.sizes, &mut slice.strides] {
        *list = pick(list, order);
    }
}

/// The order of a window that has the dimensions `kept` of a whole in this `order`.
fn restricted(order: &[usize], kept: &[usize]) -> Order {
    order.iter().filter_map(|dim| kept.iter().position(|other| other == dim)).collect()
}

fn pick<T: Clone>(items: &[T], order: &[usize]) -> Vec<T> {
    order.iter().map(|&dim| items[dim].clone()).collect()
}

fn place(order: &[usize], dim: usize) -> usize {
    order.iter().position(|&other| other == dim).expect("a permutation")
}
