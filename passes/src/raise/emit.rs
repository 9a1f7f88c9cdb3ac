//! Builds what a plan says, in place of the loop.

use std::ops::Range;

use veclift_ir::dialect::arith::ArithOp;
use veclift_ir::dialect::linalg::{Accumulation, Structured};
use veclift_ir::dialect::{IntPredicate, IteratorKind, memref, scf};
use veclift_ir::*;

use super::body::Body;
use super::groups::Group;
use super::plan::{Plan, is_free_of_order};
use super::scan::{Access, Buffer, Place};
use super::triangles::{BLOCK_ROWS, Edge, Part, Triangle};
use super::views::{Motion, Views};
use crate::analysis::{DISJOINT, Indices};
use crate::nest::vectorize::stack_buffer;

pub fn emit(rw: &mut Rewriter, indices: &mut Indices, plan: &Plan) {
    let root = plan.root;
    rw.before(root);
    let tests: Values = plan.premises.iter().map(|premise| premise.build(rw, indices)).collect();
    let Some(all_hold) = rw.all(tests) else {
        let results = Emitter::raised(rw, indices, plan);
        return rw.replace(root, &results);
    };
    let old_results = Values::from_slice(rw.results(root));
    let branch = rw.if_else(all_hold, |rw, all_hold| {
        if all_hold { Emitter::raised(rw, indices, plan) } else { old_results.clone() }
    });
    let fallback_end = rw.terminator(rw.regions(branch)[1][0]);
    for (position, &old) in old_results.iter().enumerate() {
        rw.replace_value(old, rw.results(branch)[position]);
    }
    rw.update(fallback_end, |end: &mut scf::Yield| end.values = old_results);
    rw.move_to(root, Cursor::Before(fallback_end));
}

struct Emitter<'a> {
    plan: &'a Plan,
    views: Views<'a>,
}

impl<'a> Emitter<'a> {
    /// Returns what stands for the results of the loop.
    fn raised(rw: &mut Rewriter, indices: &'a mut Indices, plan: &'a Plan) -> Values {
        let mut views = Views::new(rw, indices, &plan.levels);
        for cell in &plan.source.cells {
            let scalar = rw.scalar(cell.model);
            let sizes: Vec<_> = cell.loops.iter().map(|&level| views.counts[level]).collect();
            views.cells.push(match sizes[..] {
                [] => stack_buffer(rw, &[], scalar),
                _ => rw.alloc(&sizes, scalar.into()),
            });
        }
        let mut emitter = Self { plan, views };
        emitter.groups(rw, 0..plan.groups.len(), 0);
        let results = Values::from_slice(rw.results(plan.root));
        results.into_iter().map(|result| emitter.result(rw, result)).collect()
    }

    fn result(&self, rw: &mut Rewriter, result: Value) -> Value {
        let source = &self.plan.source;
        if let Some(&access) = source.by_value.get(&result) {
            let cell = self.views.memref(source.accesses[access].place.buffer);
            return rw.load(cell, Values::new());
        }
        let end = self.views.motion(rw, &self.plan.counters[&result].form, &[]).start;
        let end = rw.index(end);
        rw.cast(ArithOp::IndexCast, end, rw.scalar(result))
    }

    /// Builds some groups, inside the first `depth` of their kept loops.
    fn groups(&mut self, rw: &mut Rewriter, mut groups: Range<usize>, depth: usize) {
        let plan = self.plan;
        let next_kept = |group: usize| {
            plan.groups[group].loops.iter().copied().filter(|&level| plan.is_kept[level]).nth(depth)
        };
        while !groups.is_empty() {
            let first = groups.start;
            let Some(level) = next_kept(first) else {
                self.group(rw, &plan.groups[first]);
                groups.start += 1;
                continue;
            };
            groups.start += groups.clone().take_while(|&it| next_kept(it) == Some(level)).count();
            rw.for_loop([0.into(), self.views.counts[level], 1.into()], &[], |rw, iteration, _| {
                self.views.take_part(level, [iteration.into(), 1.into()]);
                self.views.open_scope();
                self.groups(rw, first..groups.start, depth + 1);
                self.views.close_scope();
                Values::new()
            });
        }
    }

    /// Starts the cells of the outermost loop, which is all that happens outside it.
    fn first_values(&self, rw: &mut Rewriter, group: &Group) {
        for store in group.stores() {
            let memref = self.views.memref(store.place.buffer);
            rw.create(memref::Store { value: store.value, memref, indices: Values::new() }, &[]);
        }
    }

    fn group(&mut self, rw: &mut Rewriter, group: &Group) {
        let plan = self.plan;
        let mut raised = group.loops.to_vec();
        raised.retain(|&level| !plan.is_kept[level]);
        let Some(&innermost) = raised.last() else { return self.first_values(rw, group) };
        rw.set_span(rw.span(plan.levels[innermost].op));
        let first_store = group.stores().next().expect("a group stores");
        for &level in &raised {
            let is_backwards = group.is_parallel(level) && runs_backwards(first_store, level);
            self.views.take_all(rw, level, is_backwards);
        }
        match raised.iter().find(|&&level| plan.levels[level].edge.is_some()) {
            Some(&level) => self.triangle(rw, group, level),
            None => self.structured(rw, group, &raised),
        }
    }

    /// The pieces of a group whose loop at `level` has an edge.
    fn triangle(&mut self, rw: &mut Rewriter, group: &Group, level: usize) {
        let first_length = match &self.plan.levels[level].edge {
            Some(Edge::Upper(length)) => Some(self.views.invariant(rw, length)),
            _ => None,
        };
        let [rows, columns] = [0, level].map(|level| self.views.counts[level]);
        let triangle = Triangle { first_length, rows, columns };
        let has_blocks = group.loops.iter().any(|&level| !group.is_parallel(level));
        if has_blocks {
            let [first, end] = triangle.blocked_rows(rw);
            rw.for_loop([first, end, BLOCK_ROWS.into()], &[], |rw, row, _| {
                let columns = triangle.block(rw, row.into());
                self.views.take_part(0, [row.into(), BLOCK_ROWS.into()]);
                self.piece(rw, group, &group.loops, level, columns);
                Values::new()
            });
        }
        rw.for_loop([0.into(), rows, 1.into()], &[], |rw, row, _| {
            let part = if has_blocks { Triangle::remainder } else { Triangle::row };
            let columns = part(&triangle, rw, row.into());
            self.views.take_part(0, [row.into(), 1.into()]);
            self.piece(rw, group, &group.loops[1..], level, columns);
            Values::new()
        });
    }

    fn piece(
        &mut self,
        rw: &mut Rewriter,
        group: &Group,
        loops: &[usize],
        level: usize,
        part: Part,
    ) {
        let has_points = rw.compare_indices(IntPredicate::Sgt, part[1], 0);
        rw.if_then(has_points, |rw| {
            self.views.take_part(level, part);
            self.views.open_scope();
            self.structured(rw, group, loops);
            self.views.close_scope();
        });
    }

    fn structured(&mut self, rw: &mut Rewriter, group: &Group, raised: &[usize]) {
        let plan = self.plan;
        let outputs = distinct_places(group.stores(), &[]);
        let inputs = distinct_places(group.accesses.iter(), &outputs);
        let places = [&inputs[..], &outputs].concat();
        let counters: Vec<(Value, Motion)> = (group.counters.iter())
            .map(|&value| (value, self.views.motion(rw, &plan.counters[&value].form, raised)))
            .collect();
        let body = |rw: &mut Rewriter, elements: &[Value]| {
            let elements = &elements[elements.len() - places.len()..];
            let body = Body::new(&plan.source, group, &places, elements);
            Values::from_slice(&body.build(rw, &counters)[inputs.len()..])
        };
        let mut operands: Vec<_> =
            places.iter().map(|place| self.views.operand(rw, place, raised)).collect();
        if !(0..raised.len()).all(|dim| operands.iter().any(|(_, map)| map.uses_dim(dim))) {
            let carrier = self.views.extents(rw, operands[operands.len() - 1].0, raised);
            operands.insert(0, (carrier, AffineMap::identity(raised.len())));
        }
        let (mut values, maps): (Values, Vec<_>) = operands.into_iter().unzip();
        let fields = Structured {
            outputs: values.drain(values.len() - outputs.len()..).collect(),
            inputs: values,
            maps,
            // A loop that is not called a reduction keeps its order.
            iterators: vec![IteratorKind::Parallel; raised.len()],
            named: None,
        };
        let op = rw.structured(fields, body);
        rw.attributes_mut(op).set(DISJOINT, Attribute::Unit);
        erase_dead_ops(rw, op);
        declare_reductions(rw, op);
    }
}

/// The places of those accesses that are no lookups, each once, and none of those in `except`.
fn distinct_places<'a>(
    accesses: impl Iterator<Item = &'a Access>,
    except: &[&Place],
) -> Vec<&'a Place> {
    let mut places = Vec::new();
    for place in accesses.map(|access| &access.place) {
        if place.subscripts.is_some() && !places.contains(&place) && !except.contains(&place) {
            places.push(place);
        }
    }
    places
}

fn runs_backwards(store: &Access, level: usize) -> bool {
    let mut slopes = store.place.subscripts.iter().flatten().map(|index| index.slope(level));
    matches!(store.place.buffer, Buffer::Memref(_))
        && slopes.any(|slope| slope.as_constant().is_some_and(|slope| slope < 0))
}

/// Most of these computed the subscripts.
fn erase_dead_ops(rw: &mut Rewriter, op: OpId) {
    for inner in rw.nested(op).into_iter().rev() {
        if rw.is_dead(inner) {
            rw.erase(inner);
        }
    }
}

/// Lets the op reorder its sums of floats, if all of them say that it may.
fn declare_reductions(rw: &mut Rewriter, op: OpId) {
    let fields = rw.get::<Structured>(op).expect("a structured op");
    let body = rw.body(op);
    let elements = &rw.arguments(body)[fields.inputs.len()..];
    let mut iterators = fields.iterators.clone();
    for (output, map) in fields.output_maps().iter().enumerate() {
        for dim in (0..iterators.len()).filter(|&dim| !map.uses_dim(dim)) {
            let accumulation = Accumulation::of(rw, elements[output], rw.yielded(body)[output]);
            if !accumulation.is_some_and(|accumulation| is_free_of_order(rw, &accumulation)) {
                return;
            }
            iterators[dim] = IteratorKind::Reduction;
        }
    }
    rw.update(op, |fields: &mut Structured| fields.iterators = iterators);
}
