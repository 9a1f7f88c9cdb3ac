//! The front end for statically shaped StableHLO, and for the CHLO that JAX emits.
//!
//! It only translates, and nothing after it knows these names. [`syntax`] reads each op as an opaque
//! one, and the [`translator`] then replaces it by core ops, as its row in [`ops`] says:
//!
//! ```text
//! %b = stablehlo.broadcast_in_dim %x, dims = [1]       %r = linalg.generic ins(%x, %y) {
//! %r = stablehlo.maximum %b, %y : tensor<4x8xui8>  =>    arith.maxui ...
//! ```
//!
//! Inside a function, tensors of rank 0 become scalars and integers lose their signs. Its signature
//! stays as it is written, and ops of other dialects may stand beside StableHLO's.
//!
//! This crate is internal to `veclift` and has no stable interface.

#![forbid(unsafe_code)]

mod attributes;
mod build;
mod hlo;
mod ops;
mod scalar;
mod syntax;
mod translator;
mod view;

use veclift_ir::{Module, Result};

pub use ops::names;
pub use syntax::custom_form;

/// Turns the StableHLO of a module that has just been read into core ops. Custom calls go to host
/// functions.
pub fn translate(module: &mut Module, is_host_function: &dyn Fn(&str) -> bool) -> Result<()> {
    if !module.any_nested(module.root(), &mut |op| hlo::is_hlo(module, op)) {
        return Ok(());
    }
    translator::end_functions_plainly(module);
    veclift_ir::verify(module)?;
    translator::translate(module, is_host_function)
}

/// What the translation of an op usually needs.
mod prelude {
    pub use smallvec::smallvec;
    pub use veclift_ir::dialect::arith::ArithOp;
    pub use veclift_ir::dialect::{FloatPredicate, IntPredicate, tensor};
    pub use veclift_ir::foreign::ensure;
    pub use veclift_ir::*;

    pub use crate::build::*;
    pub use crate::hlo::Hlo;
    pub use crate::scalar::{Kind, signless};
    pub use crate::translator::Translator;
    pub use crate::view::{View, Views};
}
