//! How views of memrefs and slices of tensors relate to what they were taken from.

use veclift_ir::dialect::Group;
use veclift_ir::{DYNAMIC, Def, Module, Op, Slice, Value};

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

/// For each dimension of a slice's result, which has `shape`, the dimension of the whole.
/// The others have size 1. Of several such that could be the one kept, this takes the first.
pub fn kept_dims(slice: &Slice, shape: &[i64]) -> Option<Group> {
    if slice.sizes.len() == shape.len() {
        return Some((0..shape.len()).collect());
    }
    let mut kept = Group::new();
    for (dim, size) in slice.sizes.iter().map(|size| size.in_type()).enumerate() {
        match shape.get(kept.len()) {
            Some(&next) if next == size || (size != 1 && (next == DYNAMIC || size == DYNAMIC)) => {
                kept.push(dim);
            }
            _ if size == 1 => {}
            _ => return None,
        }
    }
    (kept.len() == shape.len()).then_some(kept)
}
