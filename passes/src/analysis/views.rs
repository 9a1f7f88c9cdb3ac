//! The memrefs that views were taken from.

use veclift_ir::{Def, Module, Op, Value};

/// The memref of which `view` is a view.
pub fn viewed(module: &Module, view: Value) -> Option<Value> {
    let Def::Result(op, 0) = module.def(view) else { return None };
    matches!(
        module.op(op),
        Op::SubView(_)
            | Op::MemRefCast(_)
            | Op::MemRefCollapseShape(_)
            | Op::MemRefExpandShape(_)
            | Op::MemRefReshape(_)
            | Op::MemRefTranspose(_)
            | Op::ReinterpretCast(_)
            | Op::View(_)
            | Op::TypeCast(_)
            | Op::AssumeAlignment(_)
            | Op::MemorySpaceCast(_)
            | Op::ExtractStridedMetadata(_)
    )
    .then(|| module.operands(op)[0])
}

/// The memref behind all views: a buffer, an argument, or a choice between several.
pub fn root_of(module: &Module, mut view: Value) -> Value {
    while let Some(source) = viewed(module, view) {
        view = source;
    }
    view
}
