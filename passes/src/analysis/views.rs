//! The memrefs that views were taken from.

use veclift_ir::{Module, Value};

/// The memref behind all views: a buffer, an argument, or a choice between several.
pub fn root_of(module: &Module, mut view: Value) -> Value {
    while let Some(source) = module.view_source(view) {
        view = source;
    }
    view
}
