//! The memrefs that views were taken from.

use veclift_ir::dialect::memref::SubView;
use veclift_ir::{Module, Op, OpId, Slice, Value};

/// The memref behind all views: a buffer, an argument, or a choice between several.
pub fn root_of(module: &Module, mut view: Value) -> Value {
    while let Some(source) = module.view_source(view) {
        view = source;
    }
    view
}

/// The memref of which `a` and `b` lie in windows that share no index, such as two ranges of channels.
pub fn parted_whole(module: &Module, a: Value, b: Value) -> Option<Value> {
    let ends_before = |first: &Slice, second: &Slice, dim: usize| {
        let [start, size, stride] =
            [&first.offsets, &first.sizes, &first.strides].map(|it| it[dim]);
        let end = module.known(start)?.checked_add(module.known(size)?)?;
        let are_dense = module.known(stride)? == 1 && module.known(second.strides[dim])? == 1;
        Some(are_dense && end <= module.known(second.offsets[dim])?)
    };
    for ours in windows(module, a) {
        for theirs in windows(module, b).filter(|theirs| theirs.source == ours.source) {
            let is_apart = |dim| {
                ends_before(&ours.slice, &theirs.slice, dim) == Some(true)
                    || ends_before(&theirs.slice, &ours.slice, dim) == Some(true)
            };
            if (0..ours.slice.sizes.len()).any(is_apart) {
                return Some(ours.source);
            }
        }
    }
    None
}

/// The nearest subviews that `view` lies within.
fn windows(module: &Module, view: Value) -> impl Iterator<Item = &SubView> {
    const REACH: usize = 8;
    let stays_within = |&op: &OpId| {
        matches!(
            module.op(op),
            Op::SubView(_)
                | Op::MemRefCast(_)
                | Op::MemRefCollapseShape(_)
                | Op::MemRefExpandShape(_)
        )
    };
    let step = move |view| module.defining_op(view).filter(stays_within);
    let ops = std::iter::successors(step(view), move |&op| step(module.operands(op)[0]));
    ops.take(REACH).filter_map(|op| module.get(op))
}
