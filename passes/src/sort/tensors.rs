//! What is done to a sort while it is on tensors.
//!
//! ```text
//! %i = the position along dimension 1
//! %v, %p = sort keys(%x, %i) ins(%x, %i) : 8x1000    =>    %p = sort keys(%x) : 8x5
//! %best = %p[:, :5]
//! ```

use veclift_ir::dialect::arith::{Arith, ArithOp};
use veclift_ir::dialect::linalg::{Index, Structured};
use veclift_ir::dialect::tensor::ExtractSlice;
use veclift_ir::dialect::veclift::Sort;
use veclift_ir::*;

use super::keys::elements;
use super::short;
use crate::analysis::Indices;
use crate::build::{empty_of, map_into, sizes_of};
use crate::simplify::simplify;

/// Trims each sort on tensors in `scope`, and then expands it or makes its rows contiguous.
pub fn prepare(rw: &mut Rewriter, scope: OpId) {
    let mut has_expanded = false;
    // Later sorts go first, since what they drop may be a result of an earlier one.
    for op in rw.nested_of::<Sort>(scope).into_iter().rev() {
        if !rw.results(op).iter().any(|&result| rw.is_used(result)) {
            continue;
        }
        let op = trim(rw.before(op), op);
        let fields = fields_of(rw, op);
        if short::expand(rw.before(op), op, &fields).is_some() {
            has_expanded = true;
        } else if rw.ty(fields.keys[0]).shape()[fields.dim + 1..].iter().any(|&size| size != 1) {
            sort_last_dimension(rw, op, fields);
        }
    }
    if has_expanded {
        simplify(rw, scope);
    }
}

fn fields_of(module: &Module, op: OpId) -> Sort {
    module.get::<Sort>(op).expect("a sort").clone()
}

/// Leaves out the keys, the results and the ends of rows that nothing uses, and asks for positions
/// instead of permuting them.
fn trim(rw: &mut Rewriter, op: OpId) -> OpId {
    let old = fields_of(rw, op);
    let body = rw.body(op);
    let (first, second) = elements(rw, body);
    let is_compared = |(&a, &b)| rw.is_used(a) || rw.is_used(b);
    let mut compared: Vec<bool> = first.iter().zip(second).map(is_compared).collect();
    compared[0] |= !compared.contains(&true);
    rw.retain_arguments(body, |at| compared[at % compared.len()]);
    let keys = old.keys.iter().zip(&compared).filter(|pair| *pair.1).map(|pair| *pair.0).collect();

    let results = Values::from_slice(rw.results(op));
    let mut used: Vec<usize> = (0..results.len()).filter(|&at| rw.is_used(results[at])).collect();
    let counts = |&at: &usize| old.inputs.get(at).is_none_or(|&it| counts_along(rw, it, old.dim));
    let positions = used.iter().rposition(counts).map(|at| used.remove(at));
    let inputs = used.iter().map(|&at| old.inputs[at]).collect();
    used.extend(positions);

    let mut outputs: Values = used.iter().map(|&at| old.outputs[at]).collect();
    if let Some(length) = used_length(rw, &results, old.dim) {
        let length = match rw.ty(results[0]).shape()[old.dim] {
            // The slices' checks may come only after the sort.
            DYNAMIC => {
                let whole = rw.size(old.outputs[0], old.dim);
                let least = rw.min(whole, length);
                Mixed::Dynamic(rw.index(least))
            }
            _ => Mixed::Static(length),
        };
        for output in &mut outputs {
            let mut sizes = rw.sizes(*output);
            sizes[old.dim] = length;
            *output = empty_for(rw, *output, &sizes, old.dim);
        }
    }
    let new = with_comparator_of(rw, op, Sort { keys, inputs, outputs, dim: old.dim });
    for (position, &at) in used.iter().enumerate() {
        rw.replace_value(results[at], rw.results(new)[position]);
    }
    rw.erase(op);
    new
}

/// An empty tensor like `model`, but for its size along `dim`.
fn empty_for(rw: &mut Rewriter, model: Value, sizes: &[Mixed], dim: usize) -> Value {
    let mut shape = Shape::from_slice(rw.ty(model).shape());
    shape[dim] = sizes[dim].in_type();
    let ty = rw.ty(model).with_shape(&shape);
    empty_of(rw, &ty, sizes)
}

fn with_comparator_of(rw: &mut Rewriter, old: OpId, fields: Sort) -> OpId {
    let types = rw.types(&fields.outputs);
    let new = rw.create(fields, &types);
    let comparator = rw.detach_region(old, 0);
    rw.attach_region(new, &comparator);
    new
}

/// Whether each element of `tensor` is its own position along `dim`.
fn counts_along(module: &Module, tensor: Value, dim: usize) -> bool {
    let (source, dim) = broadcast_line(module, tensor, dim).unwrap_or((tensor, dim));
    let Some((op, mut element)) = only_element(module, source) else { return false };
    if let Some(cast) = module.defined_by::<Arith>(element)
        && matches!(cast.op, ArithOp::IndexCast | ArithOp::IndexCastUI)
    {
        element = cast.args[0];
    }
    module.is_defined_inside(element, op) && module.defined_by(element) == Some(&Index { dim })
}

/// The tensor that `tensor` only repeats, and its dimension that runs along `dim`.
fn broadcast_line(module: &Module, tensor: Value, dim: usize) -> Option<(Value, usize)> {
    let (op, element) = only_element(module, tensor)?;
    let fields = module.get::<Structured>(op)?;
    let input = module.arguments(module.body(op)).iter().position(|&it| it == element)?;
    Some((*fields.inputs.get(input)?, fields.maps[input].position_of(dim)?))
}

/// The elementwise op that makes `tensor` and nothing else, and what its body yields.
fn only_element(module: &Module, tensor: Value) -> Option<(OpId, Value)> {
    let op = module.defining_op(tensor)?;
    let [map] = module.get::<Structured>(op)?.output_maps() else { return None };
    map.is_identity().then(|| (op, module.yielded(module.body(op))[0]))
}

/// The length of the start of the rows, if the only users of `results` are slices of that.
fn used_length(module: &Module, results: &[Value], dim: usize) -> Option<i64> {
    let mut indices = Indices::default();
    let mut length = 0;
    for user in results.iter().flat_map(|&result| module.users(result)) {
        let Slice { offsets, sizes, strides } = &module.get::<ExtractSlice>(user)?.slice;
        let offset = indices.of(module, offsets[dim]);
        let offset = i64::try_from(indices.range(&offset).max).ok()?;
        let steps = module.known(sizes[dim])?.checked_sub(1)?;
        let reach = module.known(strides[dim])?.checked_mul(steps)?;
        length = length.max(offset.checked_add(reach.max(0))?.checked_add(1)?);
    }
    let whole = module.ty(results[0]).shape()[dim];
    let longest = if whole == DYNAMIC { limits::MAX_SORTED } else { whole };
    (1..longest).contains(&length).then_some(length)
}

/// Puts transpositions around a sort, which may then fuse with its neighbours.
fn sort_last_dimension(rw: &mut Rewriter, op: OpId, old: Sort) {
    let rank = rw.ty(old.keys[0]).rank();
    let order: Vec<usize> = (0..rank).filter(|&dim| dim != old.dim).chain([old.dim]).collect();
    let forward = AffineMap::projection(rank, order.iter().copied());
    let backward = forward.inverse().expect("a permutation");
    let empty_transposed = |rw: &mut Rewriter, tensor: Value| {
        let sizes = sizes_of(rw, tensor);
        let sizes: Vec<Mixed> = order.iter().map(|&dim| sizes[dim]).collect();
        let shape: Shape = order.iter().map(|&dim| rw.ty(tensor).shape()[dim]).collect();
        let ty = rw.ty(tensor).with_shape(&shape);
        empty_of(rw, &ty, &sizes)
    };

    let mut transposed = ValueMap::default();
    for source in old.sources() {
        if transposed.get(source) == source {
            let empty = empty_transposed(rw, source);
            let copy = map_into(rw, &[(source, backward.clone())], empty, |_, it| it[0]);
            transposed.insert(source, copy);
        }
    }
    let fields = Sort {
        keys: transposed.get_all(&old.keys),
        inputs: transposed.get_all(&old.inputs),
        outputs: old.outputs.iter().map(|&output| empty_transposed(rw, output)).collect(),
        dim: rank - 1,
    };
    let new = with_comparator_of(rw, op, fields);
    let mut results = Values::from_slice(rw.results(new));
    for (result, &output) in results.iter_mut().zip(&old.outputs) {
        *result = map_into(rw, &[(*result, forward.clone())], output, |_, it| it[0]);
    }
    rw.replace(op, &results);
}
