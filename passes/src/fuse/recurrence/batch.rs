//! Builds ops of a loop's body before the loop, with one more dimension for its steps.
//!
//! A loop that may be long or empty is cut into batches first, each of which has at least one step.
//! Rows keep the order that they have in memory, so a loop that walks backwards starts at the last.

use std::iter::once;

use veclift_ir::dialect::arith::ArithOp;
use veclift_ir::dialect::linalg::Index;
use veclift_ir::dialect::tensor::{Empty, ExtractSlice};
use veclift_ir::dialect::{Group, IteratorKind, scf};
use veclift_ir::*;

use super::plan::{Kind, Plan, Walk};
use crate::build::{cast_to, collapse, expand, map_into, sizes_of};
use crate::fuse::edit::change;
use crate::fuse::{is_on_tensors, remark};
use crate::nest::slices::map_indices;
use crate::nest::vectorize::block_extent;
use crate::query::*;

pub fn apply(rw: &mut Rewriter, plan: &Plan) {
    let inner = plan.op;
    let scf::For { lower, upper, inits, .. } = rw.get::<scf::For>(inner).expect("a loop").clone();
    let counter = rw.scalar(lower);
    let (lower, upper) = (as_index(rw.before(inner), lower), as_index(rw, upper));
    let end = rw.max(upper, lower);
    let trips = rw.sub(end, lower);
    let batch = |first, count| Batch { plan, first, count, upper, values: ValueMap::default() };
    if plan.sizes.is_empty() && (1..=plan.steps).contains(&trips.in_type()) {
        return batch(lower, trips).build(rw);
    }
    let mut steps = plan.steps.into();
    for &size in &plan.sizes {
        let size = rw.max(size, 1);
        steps = rw.div_ceil(steps, size);
    }
    let outer = rw.for_loop([0.into(), trips, steps], &inits, |rw, done, carried| {
        let first = rw.add(lower, done);
        let count = block_extent(rw, done.into(), trips, steps);
        let end = rw.add(first, count);
        let [lower, upper] = [first, end].map(|bound| {
            let bound = rw.index(bound);
            rw.cast(ArithOp::IndexCast, bound, counter)
        });
        rw.move_to(inner, rw.cursor());
        rw.update(inner, |fields: &mut scf::For| {
            (fields.lower, fields.upper) = (lower, upper);
            fields.inits = carried.into();
        });
        rw.at(Cursor::Before(inner), |rw| batch(first, count).build(rw));
        rw.results(inner).into()
    });
    for position in 0..inits.len() {
        let (old, new) = (rw.results(inner)[position], rw.results(outer)[position]);
        rw.replace_uses_if(old, new, |module, user| module.parent(user) != Some(outer));
    }
}

fn as_index(rw: &mut Rewriter, value: Value) -> Mixed {
    match rw.constant_int(value) {
        Some(number) => number.into(),
        None => rw.cast(ArithOp::IndexCast, value, Scalar::Index).into(),
    }
}

/// The `count` steps from the counter `first` on, of a loop that went up to `upper`.
struct Batch<'a> {
    plan: &'a Plan,
    first: Mixed,
    count: Mixed,
    upper: Mixed,
    /// What stands for each value of the body outside it.
    values: ValueMap,
}

impl Batch<'_> {
    fn build(mut self, rw: &mut Rewriter) {
        let plan = self.plan;
        for &op in &plan.ops {
            rw.set_span(rw.span(op));
            match plan.kinds[&op] {
                Kind::Invariant => _ = rw.clone_op(op, &mut self.values),
                Kind::Derived { .. } if is_on_tensors(rw, op) => self.structured(rw, op),
                Kind::Derived { .. } => {
                    let view = self.view(rw, op);
                    self.values.insert(rw.result(op), view);
                }
                Kind::Row(walk) => {
                    let rows = self.rows(rw, op, walk);
                    self.values.insert(rw.result(op), rows);
                }
            }
        }
        for &op in &plan.ops {
            // A fill stays, since the loop's other ops may write into it.
            if is_on_tensors(rw, op) && filled_with(rw, rw.results(op)[0]).is_none() {
                self.replace(rw, op);
            }
        }
    }

    /// The sizes of all steps, given those of each.
    fn sizes(&self, each: impl IntoIterator<Item = Mixed>) -> Vec<Mixed> {
        once(self.count).chain(each).collect()
    }

    fn outside(&self, entry: Mixed) -> Mixed {
        entry.as_value().map_or(entry, |value| self.values.get(value).into())
    }

    /// All that a slice takes in these steps, with the steps first.
    fn rows(&self, rw: &mut Rewriter, op: OpId, walk: Walk) -> Value {
        let result = rw.result(op);
        let ExtractSlice { source, mut slice } = rw.get(op).cloned().expect("a slice");
        let kept = slice.kept_dims(rw.ty(result).shape()).expect("a verified window");
        for offset in &mut slice.offsets {
            *offset = self.outside(*offset);
        }
        let sizes = self.sizes(kept.iter().map(|&dim| slice.sizes[dim]));
        slice.offsets[walk.dim] = if walk.is_backward {
            let base = rw.add(if walk.is_from_end { self.upper } else { 0.into() }, walk.shift);
            let end = rw.add(self.first, self.count);
            let last = rw.sub(end, 1);
            rw.sub(base, last)
        } else {
            rw.add(self.first, walk.shift)
        };
        (slice.sizes[walk.dim], slice.strides[walk.dim]) = (self.count, 1.into());

        let index = |dim| match kept.iter().position(|&own| own == dim) {
            _ if dim == walk.dim => AffineExpr::dim(0),
            Some(position) => AffineExpr::dim(position + 1),
            None => 0.into(),
        };
        let map = AffineMap::new(kept.len() + 1, 0, (0..slice.sizes.len()).map(index));
        let window = rw.window(self.values.get(source), slice);
        let empty = rw.empty(&sizes, rw.ty(result).element());
        map_into(rw, &[(window, map)], empty, |_, elements| elements[0])
    }

    /// A reshape or a static slice of each step.
    fn view(&self, rw: &mut Rewriter, op: OpId) -> Value {
        let source = self.values.get(rw.operands(op)[0]);
        let shifted = |groups: &[Group]| {
            let rest = groups.iter().map(|group| group.iter().map(|dim| dim + 1).collect());
            once(Group::from_slice(&[0])).chain(rest).collect()
        };

        match rw.op(op).clone() {
            Op::TensorCollapseShape(reshape) => collapse(rw, source, shifted(&reshape.groups)),
            Op::TensorExpandShape(reshape) => {
                let sizes = self.sizes(reshape.shape.iter().map(|&size| self.outside(size)));
                expand(rw, source, shifted(&reshape.groups), &sizes)
            }
            Op::ExtractSlice(ExtractSlice { mut slice, .. }) => {
                slice.offsets.insert(0, 0.into());
                slice.sizes.insert(0, self.count);
                slice.strides.insert(0, 1.into());
                let shape = [&[self.count.in_type()], rw.ty(rw.result(op)).shape()].concat();
                let ty = rw.ty(source).with_shape(&shape);
                rw.value(ExtractSlice { source, slice }, ty)
            }
            _ => unreachable!("a view"),
        }
    }

    fn structured(&mut self, rw: &mut Rewriter, op: OpId) {
        let old = structured(rw, op).clone();
        let outputs: Values = old.outputs.iter().map(|&output| self.start(rw, output)).collect();
        let count = old.loop_count() + 1;
        let mut maps = old.maps.clone();
        for (position, map) in maps.iter_mut().enumerate() {
            let input = old.inputs.get(position);
            let moves = input.is_none_or(|&input| !self.plan.is_invariant(rw, input));
            let own = map.after(&AffineMap::projection(count, 1..count));
            let step = moves.then(|| AffineExpr::dim(0));
            *map = AffineMap::new(count, 0, step.into_iter().chain(own.results().iter().cloned()));
        }
        let new = rw.clone_op(op, &mut self.values);
        for (position, &output) in outputs.iter().enumerate() {
            rw.set_type(rw.results(new)[position], rw.ty(output).clone());
        }
        change(rw, new, |fields| {
            (fields.outputs, fields.maps) = (outputs, maps);
            fields.iterators.insert(0, IteratorKind::Parallel);
        });
        map_indices(rw, new, |rw, dim| rw.value(Index { dim: dim + 1 }, Type::INDEX).into());
    }

    /// What an output starts as, for each step.
    fn start(&self, rw: &mut Rewriter, output: Value) -> Value {
        let outside = self.values.get(output);
        if !self.plan.is_invariant(rw, output) {
            return outside;
        }
        let sizes = self.sizes(rw.sizes(outside));
        let empty = rw.empty(&sizes, rw.ty(output).element());
        if rw.defined_by::<Empty>(outside).is_some() {
            return empty;
        }
        if let Some(value) = filled_with(rw, outside) {
            let fill = rw.fill(value, empty);
            return rw.result(fill);
        }
        let each = AffineMap::projection(sizes.len(), 1..sizes.len());
        map_into(rw, &[(outside, each)], empty, |_, elements| elements[0])
    }

    /// Lets the loop take the op's results from outside.
    fn replace(&self, rw: &mut Rewriter, op: OpId) {
        let mut results = self.values.get_all(rw.results(op));
        let Some(is_backward) = self.plan.kinds[&op].is_backward() else {
            remark(rw, op, true, || "is computed before the loop".into());
            return rw.replace(op, &results);
        };
        remark(rw, op, true, || "is computed before the loop, for many steps at once".into());
        let counter = rw.arguments(rw.body(self.plan.op))[0];
        let counter = as_index(rw.before(op), counter);
        let mut row = rw.sub(counter, self.first);
        if is_backward {
            let last = rw.sub(self.count, 1);
            row = rw.sub(last, row);
        }
        for (position, result) in results.iter_mut().enumerate() {
            let old = rw.results(op)[position];
            let mut slice = Slice::corner(sizes_of(rw, *result));
            (slice.offsets[0], slice.sizes[0]) = (row, 1.into());
            let shape: Shape = slice.sizes[1..].iter().map(|size| size.in_type()).collect();
            let ty = rw.ty(old).clone();
            let row = rw.value(ExtractSlice { source: *result, slice }, ty.with_shape(&shape));
            *result = cast_to(rw, row, &ty);
        }
        rw.replace(op, &results);
    }
}
