//! Dequantizes only the parts of narrow weights that are read, such as the rows of an embedding.
//!
//! ```text
//! %w = generic (i, j) -> sitofp(%q[i, j]) * %s[i]
//! %e = tensor.extract %w[%token, %j]         =>    %e = sitofp(%q[%token, %j]) * %s[%token]
//! ```

use veclift_ir::dialect::tensor;
use veclift_ir::*;

use super::is_narrow_weights;
use crate::fuse::remark;
use crate::fuse::slices::{compute_part, replace_slice};
use crate::query::*;

/// Each look-up or slice gets its own copy of the op.
const MAX_PARTS: usize = 8;

pub fn dequantize_parts(rw: &mut Rewriter, op: OpId) -> bool {
    if !is_narrow_weights(rw, op) {
        return false;
    }
    let users: Vec<_> = rw.users(rw.result(op)).collect();
    let is_part = |&user: &OpId| rw.is::<tensor::Extract>(user) || window(rw, user).is_some();
    let is_plain = structured(rw, op).maps.iter().all(|map| map.projected_permutation().is_some());
    if !(1..=MAX_PARTS).contains(&users.len()) || !is_plain || !users.iter().all(is_part) {
        return false;
    }
    for user in users {
        if let Some(window) = window(rw, user) {
            let part = compute_part(rw.before(user), op, &window);
            replace_slice(rw, user, part);
        } else {
            let point = Values::from_slice(&rw.operands(user)[1..]);
            let element = compute_element(rw.before(user), op, &point);
            rw.replace(user, &[element]);
        }
    }
    remark(rw, op, true, || "computes only the parts that are used".into());
    true
}

/// The window of a slice that has static sizes and no gaps.
fn window(module: &Module, op: OpId) -> Option<Slice> {
    let slice = &module.get::<tensor::ExtractSlice>(op)?.slice;
    let is_plain = slice.sizes.iter().all(|size| size.as_value().is_none())
        && slice.strides.iter().all(|&stride| stride == Mixed::Static(1));
    let is_guarded = slice.offsets.iter().any(|offset| offset.as_value().is_some());
    (is_plain && (is_guarded || has_fixed_window(module, op))).then(|| slice.clone())
}

fn compute_element(rw: &mut Rewriter, op: OpId, point: &[Value]) -> Value {
    let (fields, body) = (structured(rw, op).clone(), rw.body(op));
    let index = |dim| point[fields.output_maps()[0].position_of(dim).expect("a permutation")];
    let mut elements = ValueMap::default();
    for (position, &source) in fields.inputs.iter().enumerate() {
        let indices = fields.maps[position].plain_dims().map(index).collect();
        let element = rw.value(tensor::Extract { source, indices }, rw.ty(source).element());
        elements.insert(rw.arguments(body)[position], element);
    }
    rw.clone_body(body, &mut elements)[0]
}
