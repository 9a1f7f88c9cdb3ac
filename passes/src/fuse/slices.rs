//! Computes only the part of an elementwise op that is used.
//!
//! ```text
//! %t = generic (i) -> exp(%x[i])        %s = %x[1..9]
//! %u = %t[1..9]                   =>    %u = generic (i) -> exp(%s[i])
//! ```
//!
//! The op can then fuse into the user of the slice. The walk goes up the block, so a slice passes
//! through a whole graph. An op that is cheaper to repeat than to store is cut for each slice.

use veclift_ir::dialect::tensor::ExtractSlice;
use veclift_ir::*;

use super::classify::*;
use super::edit::substitute_indices;
use super::loops::groups_around;
use super::{nodes, remark};
use crate::build::collapse;
use crate::query::*;

/// The most slices for which a cheap op is repeated.
const MAX_SLICES: usize = 16;

pub fn push_up(rw: &mut Rewriter, block: Block) {
    for op in nodes(rw, block).into_iter().rev() {
        let Some(users) = slices_of(rw, op) else { continue };
        let window = |module: &Module, user| {
            module.get::<ExtractSlice>(user).expect("a slice").slice.clone()
        };
        let first = window(rw, users[0]);
        if users.iter().all(|&user| window(rw, user) == first) {
            let part = compute_part(rw.before(op), op, &first);
            users.into_iter().for_each(|user| replace_slice(rw, user, part));
        } else if users.len() <= MAX_SLICES && is_expansion(rw, op) {
            for user in users {
                let window = window(rw, user);
                let part = compute_part(rw.before(op), op, &window);
                replace_slice(rw, user, part);
            }
        } else {
            continue;
        }
        remark(rw, op, true, || "computes only the slices that are used".into());
        rw.erase(op);
    }
}

/// The users of an elementwise op, if all are static slices without gaps.
fn slices_of(module: &Module, op: OpId) -> Option<Vec<OpId>> {
    let &[result] = module.results(op) else { return None };
    let is_plain = |user| {
        module.get::<ExtractSlice>(user).is_some_and(|extract| {
            has_fixed_window(module, user)
                && extract.slice.strides.iter().all(|&stride| stride == Mixed::Static(1))
        })
    };
    if !module.is_used(result) || !module.users(result).all(is_plain) {
        return None;
    }
    let fields = structured(module, op);
    let is_cut = |(operand, map): (Value, &AffineMap)| {
        map.projected_permutation().is_some() && !module.ty(operand).shape().contains(&DYNAMIC)
    };
    // A check must still fail in the part that is not used.
    let is_fit = fields.operands().all(is_cut)
        && is_elementwise(module, op)
        && module.is_pure(op)
        && is_detached(module, op);
    is_fit.then(|| module.users(result).collect())
}

/// `part` still has the dimensions that the slice drops.
pub fn replace_slice(rw: &mut Rewriter, op: OpId, part: Value) {
    let slice = &rw.get::<ExtractSlice>(op).expect("a slice").slice;
    let kept = slice.kept_dims(rw.ty(rw.result(op)).shape()).expect("a verified window");
    let groups = groups_around(&kept, slice.sizes.len());
    let part = collapse(rw.before(op), part, groups);
    rw.replace(op, &[part]);
}

/// Builds a copy of `op` that computes one window of its result, at the cursor.
pub fn compute_part(rw: &mut Rewriter, op: OpId, window: &Slice) -> Value {
    let fields = structured(rw, op).clone();
    let place = |dim| fields.output_maps()[0].position_of(dim).expect("a permutation");
    let part = rw.clone_op(op, &mut ValueMap::default());
    for (position, (operand, map)) in fields.operands().enumerate() {
        let pick = |list: &[Mixed]| map.plain_dims().map(|dim| list[place(dim)]).collect();
        let slice = Slice::new(pick(&window.offsets), pick(&window.sizes));
        let shape: Shape = slice.sizes.iter().map(|size| size.in_type()).collect();
        if shape[..] != *rw.ty(operand).shape() {
            let element = rw.ty(operand).element();
            let cut = match overwrites(rw, op, position) {
                true => rw.before(part).empty(&slice.sizes, element),
                false => rw.before(part).window(operand, slice),
            };
            rw.set_operand(part, position, cut);
        }
    }
    let output = structured(rw, part).outputs[0];
    rw.set_type(rw.result(part), rw.ty(output).clone());
    let shifted = |dim| AffineExpr::dim(dim) + window.offsets[place(dim)].in_type();
    let loops = AffineMap::new(fields.loop_count(), 0, (0..fields.loop_count()).map(shifted));
    substitute_indices(rw, &index_ops(rw, part), &loops);
    rw.result(part)
}
