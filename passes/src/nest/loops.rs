//! A structured op as plain scalar loops: always right, whatever its body and its operands.

use veclift_ir::dialect::arith::{Arith, ArithOp};
use veclift_ir::dialect::linalg::{Accumulation, Index, Structured};
use veclift_ir::dialect::{IntPredicate, memref};
use veclift_ir::*;

use super::vectorize::summation::BLOCK_STEPS;

/// Replaces a structured op on buffers with one loop for each dimension, in their written order.
pub fn to_loops(rw: &mut Rewriter, op: OpId) {
    build_loops(rw.before(op), op, false);
    rw.erase(op);
}

/// Builds the loops of `op` at the cursor, and leaves `op` as it is. With `widens_sums`, a sum of
/// half floats or a long one runs in a wider type.
pub fn build_loops(rw: &mut Rewriter, op: OpId, widens_sums: bool) {
    let fields = rw.get::<Structured>(op).expect("a structured op").clone();
    let extents = rw.extents(&fields);
    let shadows = if widens_sums { Shadow::all(rw, op, &fields) } else { Vec::new() };
    let body = |rw: &mut Rewriter, point: &[Mixed]| build_point(rw, op, &fields, &shadows, point);
    nest_loops(rw, &extents, &mut Vec::new(), &body);
}

/// A wider copy of an output that is a sum.
///
/// The output still takes each rounded partial sum, for whatever else looks at it. If something
/// else writes it, the two no longer agree, and the sum goes on from the output.
struct Shadow {
    output: usize,
    sum: Accumulation,
    buffer: Value,
}

impl Shadow {
    fn all(rw: &mut Rewriter, op: OpId, fields: &Structured) -> Vec<Self> {
        let extents = fields.static_extents(rw);
        let reductions = (0..extents.len()).filter(|&dim| fields.is_reduction(dim));
        let terms = reductions.map(|dim| extents[dim]).fold(1, static_product);
        let is_short = (0..=BLOCK_STEPS).contains(&terms);
        let mut shadows = Vec::new();
        for (output, sum) in fields.float_sums(rw, op) {
            let wide = match rw.scalar(fields.outputs[output]) {
                Scalar::F64 => continue,
                Scalar::F32 if is_short => continue,
                _ if is_short => Scalar::F32,
                _ => Scalar::F64,
            };
            let sizes = rw.sizes(fields.outputs[output]);
            let buffer = rw.alloc(&sizes, wide.into());
            nest_loops(rw, &sizes, &mut Vec::new(), &|rw, point| {
                let value = rw.number(Number::zero(wide));
                let indices = rw.indices(point);
                rw.create(memref::Store { value, memref: buffer, indices }, &[]);
            });
            shadows.push(Self { output, sum, buffer });
        }
        shadows
    }

    /// Repeats the sum's steps on the copy, and returns the output's new element. `element` is the
    /// body's argument for the old one, and `values` has the body's values at this point.
    fn step(&self, rw: &mut Rewriter, element: Value, values: &ValueMap, indices: Values) -> Value {
        let narrow = rw.scalar(element);
        let wide = rw.scalar(self.buffer);
        let kept = rw.load(self.buffer, indices.clone());
        let rounded = rw.cast(ArithOp::TruncF, kept, narrow);
        let integer = Scalar::int(narrow.bits() as u8);
        let [expected, found] =
            [rounded, values.get(element)].map(|x| rw.cast(ArithOp::Bitcast, x, integer));
        let agree = rw.compare(IntPredicate::Eq, expected, found);
        let restart = rw.cast(ArithOp::ExtF, values.get(element), wide);
        let mut total = rw.select(agree, kept, restart);

        let mut widened = vec![(element, total)];
        for op in self.sum.ops() {
            let mut arith = rw.get::<Arith>(op).expect("a sum is arithmetic").clone();
            for arg in &mut arith.args {
                *arg = match widened.iter().find(|(old, _)| old == arg) {
                    Some(&(_, new)) => new,
                    None if rw.scalar(*arg).is_float() => {
                        rw.cast(ArithOp::ExtF, values.get(*arg), wide)
                    }
                    None => values.get(*arg),
                };
            }
            total = rw.value(arith, wide.into());
            widened.push((rw.result(op), total));
        }
        rw.create(memref::Store { value: total, memref: self.buffer, indices }, &[]);
        rw.cast(ArithOp::TruncF, total, narrow)
    }
}

fn nest_loops(
    rw: &mut Rewriter,
    extents: &[Mixed],
    point: &mut Vec<Mixed>,
    body: &dyn Fn(&mut Rewriter, &[Mixed]),
) {
    let Some((&extent, inner)) = extents.split_first() else { return body(rw, point) };
    rw.for_loop([0.into(), extent, 1.into()], &[], |rw, position, _| {
        point.push(position.into());
        nest_loops(rw, inner, point, body);
        Values::new()
    });
}

fn build_point(
    rw: &mut Rewriter,
    op: OpId,
    fields: &Structured,
    shadows: &[Shadow],
    point: &[Mixed],
) {
    let body = rw.body(op);
    let mut values = ValueMap::default();
    for (position, (operand, map)) in fields.operands().enumerate() {
        let element = rw.arguments(body)[position];
        if !rw.ty(operand).is_memref() {
            values.insert(element, operand);
        } else if rw.is_used(element) {
            let indices = indices_at(rw, map, point);
            values.insert(element, rw.load(operand, indices));
        }
    }
    let mut own_indices = rw.nested_of::<Index>(op);
    own_indices.retain(|&index| rw.enclosing::<Structured>(index) == Some(op));
    let mut yielded = rw.clone_body(body, &mut values);
    for shadow in shadows {
        let position = fields.inputs.len() + shadow.output;
        let indices = indices_at(rw, &fields.maps[position], point);
        yielded[shadow.output] = shadow.step(rw, rw.arguments(body)[position], &values, indices);
    }
    for index in own_indices {
        let copy = values.get(rw.result(index));
        let position = rw.index(point[rw.get::<Index>(index).expect("an index op").dim]);
        yielded.iter_mut().filter(|value| **value == copy).for_each(|value| *value = position);
        rw.replace(rw.defining_op(copy).expect("a copied op"), &[position]);
    }
    for ((&memref, map), value) in fields.outputs.iter().zip(fields.output_maps()).zip(yielded) {
        let indices = indices_at(rw, map, point);
        rw.create(memref::Store { value, memref, indices }, &[]);
    }
}

fn indices_at(rw: &mut Rewriter, map: &AffineMap, point: &[Mixed]) -> Values {
    let indices: Vec<_> = map.results().iter().map(|index| rw.apply(index, point)).collect();
    rw.indices(&indices)
}
