//! The front end for what torch-mlir emits beside linalg: `tm_tensor`, `ml_program`'s globals and
//! [crop]s.
//!
//! It only translates, and nothing after it knows these names. [`syntax`] reads each op as an opaque
//! one, which its row in [`OPS`] then checks and replaces by core ops:
//!
//! ```text
//! %r:2 = tm_tensor.scan dimension(1) inclusive(true)    =>    %r = veclift.scan %x from %zero along 1
//!     ins(%x) outs(%sums, %last) { addf }                       { addf }
//! ```
//!
//! Where the ops leave something open, as with a negative index or a NaN in a sort, PyTorch decides.
//!
//! This crate is internal to `veclift` and has no stable interface.

#![forbid(unsafe_code)]

mod attention;
mod crop;
mod globals;
mod operands;
mod scan;
mod scatter;
mod sort;
mod syntax;

use veclift_ir::dialect::builtin::Opaque;

use prelude::*;
pub use syntax::custom_form;

/// Builds an op's results before it.
type Translation = fn(&mut Rewriter, &ForeignOp) -> Result<Values>;

const YIELD: &str = "tm_tensor.yield";

/// Each op, with the number of its regions.
#[rustfmt::skip]
const OPS: &[(&str, usize, Translation)] = &[
    ("ml_program.global",            0, globals::define),
    ("ml_program.global_load",       0, globals::load),
    ("ml_program.global_load_const", 0, globals::load),
    ("ml_program.global_store",      0, globals::store),
    ("tm_tensor.attention",          0, attention::translate),
    ("tm_tensor.scan",               1, scan::translate),
    ("tm_tensor.scatter",            1, scatter::translate),
    ("tm_tensor.sort",               1, sort::sort),
    ("tm_tensor.topk",               1, sort::top_k),
    (YIELD,                          0, |_, op| Err(op.error("must end a `tm_tensor` op's region"))),
];

/// The names of the ops that are supported.
pub fn names() -> impl Iterator<Item = &'static str> {
    OPS.iter().map(|row| row.0)
}

/// Turns these dialects' ops, in a module that has just been read, into core ops.
pub fn translate(module: &mut Module) -> Result<()> {
    let mut ops = Vec::new();
    let mut crops = Vec::new();
    module.walk(module.root(), &mut |op| {
        if is_ours(module, op) {
            ops.push(op);
        } else if crop::is_crop(module, op) {
            crops.push(op);
        }
    });
    if ops.is_empty() && crops.is_empty() {
        return Ok(());
    }
    veclift_ir::verify(module)?;
    let rw = &mut Rewriter::new(module);
    crops.into_iter().for_each(|op| crop::translate(rw.before(op), op));
    globals::drop_unused(rw, &ops);
    for op in ops {
        // A yield goes with the op that it ends.
        if !rw.is_erased(op) {
            translate_op(rw, op)?;
        }
    }
    Ok(())
}

fn is_ours(module: &Module, op: OpId) -> bool {
    module.get::<Opaque>(op).is_some_and(|opaque| names().any(|name| *name == *opaque.name))
}

fn translate_op(rw: &mut Rewriter, id: OpId) -> Result<()> {
    let op = ForeignOp::read(rw, id, YIELD)?;
    let &(_, regions, translation) = OPS.iter().find(|row| *row.0 == *op.name).expect("our op");
    op.expect_count("regions", op.regions.len(), regions)?;
    for &body in &op.regions {
        let end = rw.terminator(body);
        let is_nested = rw.any_nested(id, &mut |it| it != id && it != end && is_ours(rw, it));
        ensure!(op, !is_nested, "`tm_tensor` and `ml_program` ops are not supported in its region");
    }

    let mut results = translation(rw.before(id), &op)?;
    op.expect_count("results", op.outputs.len(), results.len())?;
    for (result, ty) in results.iter_mut().zip(&op.outputs) {
        *result = cast_to(rw, *result, ty);
    }
    rw.replace(id, &results);
    // What a translation has seen through would otherwise be guarded, and so stay.
    for operand in op.operands {
        if let Some(producer) = rw.defining_op(operand) {
            rw.erase_if_dead(producer);
        }
    }
    Ok(())
}

/// What the translation of an op usually needs.
mod prelude {
    pub use smallvec::smallvec;
    pub use veclift_ir::dialect::arith::{Arith, ArithOp};
    pub use veclift_ir::dialect::{FloatPredicate, IntPredicate, cast_to, tensor, veclift};
    pub use veclift_ir::foreign::{ForeignOp, ensure};
    pub use veclift_ir::shorthands::*;
    pub use veclift_ir::*;

    pub use crate::operands::*;
}
