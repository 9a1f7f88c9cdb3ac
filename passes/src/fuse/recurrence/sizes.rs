//! A dynamic size that a carried tensor has in every step is taken from before the loop.

use veclift_ir::dialect::{scf, tensor};
use veclift_ir::*;

use crate::analysis::Indices;

pub fn hoist(rw: &mut Rewriter, op: OpId) {
    let body = rw.body(op);
    let inits = rw.get::<scf::For>(op).expect("a loop").inits.clone();
    for (position, init) in inits.into_iter().enumerate() {
        let (carried, next) = (rw.arguments(body)[1 + position], rw.yielded(body)[position]);
        for user in rw.users(carried).collect::<Vec<_>>() {
            let asked = rw.get::<tensor::Dim>(user).and_then(|dim| rw.constant_int(dim.index));
            let rank = rw.ty(carried).as_tensor().map_or(0, |_| rw.ty(carried).rank());
            let Some(dim) = asked.map(|dim| dim as usize).filter(|&dim| dim < rank) else {
                continue;
            };
            let mut indices = Indices::default();
            let [first, old, new] = [init, carried, next].map(|value| indices.size(rw, value, dim));
            if new == first || new == old {
                let size = rw.before(op).size(init, dim);
                let size = rw.index(size);
                rw.replace(user, &[size]);
            }
        }
    }
}
