//! veclift's IR: types, ops by dialect, the rewriter, and MLIR's text form.
//!
//! This crate is internal to `veclift` and has no stable interface.

#![forbid(unsafe_code)]

mod affine;
mod attribute;
pub mod cost;
mod diagnostic;
pub mod dialect;
pub mod eval;
pub mod foreign;
pub mod formula;
mod graph;
pub mod limits;
mod op;
mod recent;
mod rewrite;
pub mod shorthands;
mod target;
mod text;
mod types;
mod verify;

pub use affine::*;
pub use attribute::*;
pub use diagnostic::*;
pub use graph::*;
pub use op::*;
pub use rewrite::*;
pub use target::*;
pub use text::{
    AttributeField, List, Parser, parse, parse_attribute, parse_into, parse_type, parse_with,
    print, print_op,
};
pub use types::*;
pub use verify::verify;
