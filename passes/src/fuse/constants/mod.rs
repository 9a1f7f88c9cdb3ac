//! Computes at compile time the elementwise ops whose inputs are all constant: a batch norm's
//! reciprocal deviations, transposed or scaled weights, tables of positions. Narrow weights stay narrow.

mod lookups;
mod program;

use veclift_ir::dialect::func::Func;
use veclift_ir::dialect::tensor;
use veclift_ir::*;

use super::classify::*;
use super::layout::{has_window, packs_factors};
use super::{remark, sweep};
use crate::numbers::advance;
use crate::query::*;
pub use lookups::dequantize_parts;
use program::Program;

/// The most scalar operations spent on one block.
const BUDGET: usize = 1 << 24;

/// A larger iota or mask is written at run time about as fast as it would be read.
const MAX_CHEAP_TABLE: i64 = 1 << 12;

/// A matrix of up to this many elements stays in L1, however wide they are.
const MAX_SMALL_MATRIX: i64 = 1 << 10;

/// A result may have more elements than the inputs only up to `max_table`.
pub fn fold(rw: &mut Rewriter, block: Block, max_table: i64) {
    let function = rw.enclosing::<Func>(rw.terminator(block)).and_then(|op| rw.get::<Func>(op));
    // A function without arguments has nothing to gain from a second call.
    if function.is_none_or(|function| function.ty.inputs.is_empty()) {
        return;
    }
    let mut budget = BUDGET;
    sweep(rw, block, |rw, op| {
        let Some(dense) = evaluate(rw, op, max_table, &mut budget) else { return false };
        remark(rw, op, true, || "computed at compile time".into());
        let (constant, inputs) = (rw.dense(dense), structured(rw, op).inputs.clone());
        rw.replace(op, &[constant]);
        for input in inputs {
            rw.defining_op(input).into_iter().for_each(|input| rw.erase_if_dead(input));
        }
        true
    });
}

fn evaluate(module: &Module, op: OpId, max_table: i64, budget: &mut usize) -> Option<Dense> {
    let (fields, ty) = (structured(module, op), module.ty(module.result(op)));
    let constants = fields.inputs.iter().map(|&input| module.constant_dense(input));
    let constants: Vec<&Dense> = constants.collect::<Option<_>>()?;
    let (count, scalar) = (ty.element_count()?, ty.element().as_scalar()?);
    let is_no_larger =
        |dense: &&Dense| dense.as_splat().is_none() && dense.ty().element_count() >= Some(count);
    let is_worth_storing = count <= MAX_CHEAP_TABLE || !is_expansion(module, op);
    let is_table =
        (1..=max_table).contains(&count) && body_cost(module, op) > 0 && is_worth_storing;
    let is_fit = (is_table
        || max_table > 0 && resizes_constant(module, op, count)
        || constants.iter().any(is_no_larger))
        && is_elementwise(module, op)
        && !reads(module, op, constants.len())
        && is_detached(module, op);
    // A contraction reads its constants in any order, without a second copy.
    let is_read_in_place =
        || module.users(module.result(op)).all(|user| leads_to_reuse(module, user));
    let is_second_copy = || {
        inflates_weights(module, op) || rearranged_input(module, op).is_some() && is_read_in_place()
    };
    if !is_fit || is_second_copy() && !arranges_depthwise_filter(module, op) {
        return None;
    }
    let program = Program::new(module, module.body(op))?;
    *budget = budget.checked_sub((count as usize).checked_mul(program.steps.len() + 1)?)?;
    let loops = fields.output_maps()[0].inverse()?;
    let positions = loops.projected_permutation()?;
    let addresses = (constants.iter().zip(&fields.maps))
        .map(|(dense, map)| address(&map.after(&loops), dense.ty(), ty.shape()))
        .collect::<Option<Vec<_>>>()?;

    let (mut registers, mut point) = (program.registers.clone(), vec![0; ty.rank()]);
    let mut is_defined = true;
    let bytes = Bytes::build(count as usize * scalar.bytes(), |bytes| {
        for slot in bytes.chunks_exact_mut(scalar.bytes()) {
            for ((register, dense), strides) in registers.iter_mut().zip(&constants).zip(&addresses)
            {
                *register =
                    dense.get(strides.iter().zip(&point).map(|(s, i)| s * i).sum::<i64>() as usize);
            }
            for &(register, dim) in &program.indices {
                registers[register] = Number::index(point[positions[dim]]);
            }
            is_defined &= program.run(&mut registers).is_some();
            slot.copy_from_slice(&registers[program.result].bits().to_le_bytes()[..slot.len()]);
            advance(&mut point, ty.shape());
        }
    });
    is_defined.then(|| Dense::new(ty.clone(), scalar, bytes))
}

/// Whether the op makes weights of constants by plain arithmetic, and is too wide to be folded.
pub fn is_narrow_weights(module: &Module, op: OpId) -> bool {
    let inputs = &structured(module, op).inputs;
    let is_plain = |op| match module.op(op) {
        Op::Arith(_) => module.is_speculatable(op),
        other => matches!(other, Op::Constant(_) | Op::LinalgYield(_)),
    };
    let is_constant = |&input: &Value| {
        let slice = module.defined_by::<tensor::ExtractSlice>(input);
        module.constant_dense(slice.map_or(input, |slice| slice.source)).is_some()
    };
    inputs.iter().all(is_constant)
        && is_elementwise(module, op)
        && module.ty(module.result(op)).element_count().is_some()
        && !reads(module, op, inputs.len())
        && module.children(op).all(is_plain)
        && inflates_weights(module, op)
}

/// Whether the op's result would take more memory than the large matrix that it is made of. Masks
/// and vectors, such as biases and scales, do not count.
fn inflates_weights(module: &Module, op: OpId) -> bool {
    let bits = |value: Value| {
        let ty = module.ty(value);
        let count = ty.element_count().unwrap_or(0);
        count.saturating_mul(ty.scalar().map_or(0, Scalar::bits).into())
    };
    let is_large_matrix = |&input: &Value| {
        let ty = module.ty(input);
        module.constant_splat(input).is_none()
            && ty.scalar().is_some_and(|scalar| scalar.bits() > 1)
            && ty.element_count() > Some(MAX_SMALL_MATRIX)
            && ty.shape().iter().filter(|&&size| size > 1).count() > 1
    };
    let matrices = structured(module, op).inputs.iter().copied().filter(is_large_matrix);
    let Some(weights) = matrices.max_by_key(|&input| bits(input)) else { return false };
    // Each half of a byte may be taken by an op of its own, and a transposition becomes a map.
    let is_copied = only_user(module, weights).is_none() || rearranged_input(module, op).is_some();
    is_copied && module.scalar(weights).bits() < 32 || bits(module.result(op)) > bits(weights)
}

/// Such a filter is never packed, so it should lie as it is read.
fn arranges_depthwise_filter(module: &Module, op: OpId) -> bool {
    let is_depthwise = |user| has_window(module, user) && !packs_factors(module, user);
    rearranged_input(module, op).is_some() && module.users(module.result(op)).all(is_depthwise)
}

/// Whether the op looks up a constant that is not much smaller than its `count` results.
fn resizes_constant(module: &Module, op: OpId, count: i64) -> bool {
    const MOST_GROWTH: i64 = 16;
    let sources = module.children(op).filter_map(|inner| module.get::<tensor::Extract>(inner));
    let mut sizes = sources.filter_map(|extract| module.ty(extract.source).element_count());
    count > 0 && sizes.any(|size| size >= count / MOST_GROWTH)
}

fn leads_to_reuse(module: &Module, op: OpId) -> bool {
    let is_passed_on = || module.users(module.result(op)).all(|user| reuses_inputs(module, user));
    reuses_inputs(module, op) || rearranged_input(module, op).is_some() && is_passed_on()
}

/// The distance in a constant of type `ty` for one step along each of the `extents`.
fn address(map: &AffineMap, ty: &Type, extents: &[i64]) -> Option<Shape> {
    let mut strides = Shape::from_elem(0, extents.len());
    let layout = Strided::row_major(ty.shape()).strides;
    for ((dim, stride), &size) in
        map.projected_permutation()?.into_iter().zip(layout).zip(ty.shape())
    {
        strides[dim] = (size == extents[dim]).then_some(stride)?;
    }
    ty.element().is_scalar().then_some(strides)
}
