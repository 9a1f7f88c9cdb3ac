//! Prepares attention for the schedule, which runs it on blocks of rows, so that nothing of the size
//! of its scores is ever stored.
//!
//! ```text
//! %mask = generic (i, j) -> j <= i            %v = product of %x and %wv
//! %s = product of %q and %k                   %s = product of %q and %k
//! %t = generic -> select %mask, %s, -inf  =>  %t = generic (i, j) -> select j <= i, %s, -inf
//! %p = softmax of %t                          %p = softmax of %t
//! %v = product of %x and %wv                  %o = product of %p and %v
//! %o = product of %p and %v
//! ```

use smallvec::SmallVec;
use veclift_ir::dialect::linalg::Structured;
use veclift_ir::*;

use super::classify::*;
use super::{is_on_tensors, nodes, remark};
use crate::query::*;

/// A mask of up to this many elements stays in the cache, and is read faster than it is computed.
const MOST_STORED: i64 = 1 << 18;

/// About a quarter of what a product with a depth of 64 takes for each score.
const MOST_INSTRUCTIONS: i64 = 32;

/// From this many elements on, memory counts for more than the time that a look-up takes.
const LEAST_HUGE: i64 = 1 << 24;

/// Keeps the search linear.
const MOST_STEPS: usize = 24;

/// Whether `producer` makes a large mask or bias from little, for scores or for another such mask.
/// Each user then computes it again, however many layers and heads share it.
pub fn is_large_mask(module: &Module, producer: OpId, consumer: OpId) -> bool {
    let shape = module.ty(module.result(producer)).shape();
    let dynamic = shape.iter().filter(|&&size| size == DYNAMIC).count();
    let fixed = shape.iter().filter(|&&size| size != DYNAMIC).copied().fold(1, i64::saturating_mul);
    let user = structured(module, consumer);
    if dynamic < 2 && fixed <= MOST_STORED || !user.is_all_parallel() {
        return false;
    }
    let is_score = |(input, map): (Value, &AffineMap)| {
        map.is_permutation() && module.defining_op(input).is_some_and(|op| is_product(module, op))
    };
    if !user.operands().any(is_score) {
        return is_expansion(module, producer) && !streams(module, consumer, Some(producer));
    }
    let is_cheap = !module.children(producer).any(|inner| is_costly(module, inner))
        && body_cost(module, producer) <= MOST_INSTRUCTIONS;
    let is_huge = fixed >= LEAST_HUGE && !holds_loop(module, producer);
    (is_cheap || is_huge) && !streams(module, producer, None)
}

/// Whether the op reads another element at each point of some operand, other than a result of
/// `except` or a mask of bits that the program was given.
fn streams(module: &Module, op: OpId, except: Option<OpId>) -> bool {
    structured(module, op).operands().enumerate().any(|(position, (operand, map))| {
        let source = module.defining_op(operand).filter(|&it| module.is::<Structured>(it));
        let is_exempt = match source {
            Some(_) => source == except,
            None => module.ty(operand).scalar() == Some(Scalar::I1),
        };
        map.is_permutation() && reads(module, op, position) && !is_exempt
    })
}

/// Whether the op reduces and meets the elements of each operand more than once.
fn is_product(module: &Module, op: OpId) -> bool {
    reuses_inputs(module, op) && !structured(module, op).maps.iter().any(AffineMap::is_permutation)
}

/// Moves each product that is normalized for another product, and the steps between them, down to
/// that one. Nothing else stands between them then.
pub fn join_products(rw: &mut Rewriter, block: Block) {
    for op in nodes(rw, block) {
        let Some((steps, last)) = steps_to_a_product(rw, block, op) else { continue };
        let is_reduction = |&step: &OpId| {
            rw.get::<Structured>(step).is_some_and(|fields| !fields.is_all_parallel())
        };
        if steps[1..].iter().any(is_reduction) {
            steps.into_iter().for_each(|step| rw.move_to(step, Cursor::Before(last)));
            remark(rw, op, true, || "stands directly before the product that it leads to".into());
        }
    }
}

/// The next product that depends on the product `first`, and all before it that do, in order.
/// Their results have no other use.
fn steps_to_a_product(
    module: &Module,
    block: Block,
    first: OpId,
) -> Option<(SmallVec<[OpId; 8]>, OpId)> {
    if !is_product(module, first) {
        return None;
    }
    let mut steps = SmallVec::<[OpId; 8]>::new();
    let mut pending = vec![first];
    while steps.len() + pending.len() <= MOST_STEPS {
        let op =
            pending.iter().copied().reduce(|a, b| if module.is_before(a, b) { a } else { b })?;
        pending.retain(|&other| other != op);
        if op != first && is_product(module, op) {
            // A residual lives on. The scores of attention do not, though their sums may.
            let is_needed_later = |&step: &OpId| {
                let is_large = |&result: &Value| {
                    module.ty(result).rank() >= module.ty(module.results(first)[0]).rank()
                };
                let results = module.results(step).iter().filter(|result| is_large(result));
                results.flat_map(|&result| module.users(result)).any(|it| pending.contains(&it))
            };
            return (!steps.iter().any(is_needed_later)).then_some((steps, op));
        }
        let can_move = if is_on_tensors(module, op) {
            only_computes(module, op) && is_detached(module, op)
        } else {
            module.is_pure(op)
        };
        if !can_move {
            return None;
        }
        steps.push(op);
        for user in module.results(op).iter().flat_map(|&result| module.users(result)) {
            let user = module.ancestor_in(block, user).filter(|_| pending.len() <= MOST_STEPS)?;
            if !pending.contains(&user) {
                pending.push(user);
            }
        }
    }
    None
}
