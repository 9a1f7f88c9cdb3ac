//! A structured op as plain scalar loops: always right, whatever its body and its operands.

use veclift_ir::dialect::linalg::{Index, Structured};
use veclift_ir::dialect::memref;
use veclift_ir::{AffineMap, Mixed, OpId, Rewriter, ValueMap, Values};

/// Replaces a structured op on buffers with one loop for each dimension, in their written order.
pub fn to_loops(rw: &mut Rewriter, op: OpId) {
    build_loops(rw.before(op), op);
    rw.erase(op);
}

/// Builds the loops of `op` at the cursor, and leaves `op` as it is.
pub fn build_loops(rw: &mut Rewriter, op: OpId) {
    let fields = rw.get::<Structured>(op).expect("a structured op").clone();
    let extents = rw.extents(&fields);
    nest_loops(rw, &extents, &mut Vec::new(), &|rw, point| build_point(rw, op, &fields, point));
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

fn build_point(rw: &mut Rewriter, op: OpId, fields: &Structured, point: &[Mixed]) {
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
