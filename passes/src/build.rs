//! Shorthands for building on tensors and memrefs, which several passes share.

use smallvec::SmallVec;
use veclift_ir::dialect::arith::ArithOp;
pub use veclift_ir::dialect::cast_to;
use veclift_ir::dialect::{Group, memref, scf, tensor};
use veclift_ir::shorthands::REACH;
pub use veclift_ir::shorthands::{
    collapse, collapsed_shape, empty_like, empty_of, expand, loop_indices, map_into, reshape,
    sizes_of, spelt_as, written,
};
use veclift_ir::*;

/// Whether a type like `ty` can have these sizes. If not, a guard ends the call before they are used.
pub fn can_spell(ty: &Type, sizes: &[Mixed]) -> bool {
    let shape: Shape = sizes.iter().map(|size| size.in_type()).collect();
    ty.with_shape(&shape).check_limits().is_ok()
}

/// The same for sizes that may be dynamic.
pub fn collapsed_sizes(rw: &mut Rewriter, sizes: &[Mixed], groups: &[Group]) -> Vec<Mixed> {
    groups.iter().map(|group| rw.product(group.iter().map(|&dim| sizes[dim]))).collect()
}

/// The low bits of an integer or an index. A condition stays as it is.
pub fn truncate(rw: &mut Rewriter, value: Value, to: Scalar) -> Value {
    match rw.scalar(value) {
        Scalar::I1 => value,
        Scalar::Index => rw.cast(ArithOp::IndexCast, value, to),
        _ => rw.cast(ArithOp::TruncI, value, to),
    }
}

/// The cast between two types of integers or indices that cuts bits off, or adds zeros.
pub fn unsigned_cast(from: Scalar, to: Scalar) -> ArithOp {
    if from == Scalar::Index || to == Scalar::Index {
        ArithOp::IndexCastUI
    } else if from.bits() < to.bits() {
        ArithOp::ExtUI
    } else {
        ArithOp::TruncI
    }
}

/// Makes `values` usable by `user`, by moving the ops that compute them up within its block.
/// Moves nothing unless all that have to move are `movable`.
pub fn make_available(
    rw: &mut Rewriter,
    values: &[Value],
    user: OpId,
    movable: impl Fn(&Module, OpId) -> bool,
) -> bool {
    let mut late = SmallVec::<[OpId; REACH]>::new();
    let mut wanted = Values::from_slice(values);
    while let Some(value) = wanted.pop() {
        let op = rw.defining_op(value).filter(|&op| rw.block_of(op) == rw.block_of(user));
        let Some(op) = op.filter(|op| !rw.is_before(*op, user) && !late.contains(op)) else {
            continue;
        };
        if op == user || late.len() == REACH || !rw.regions(op).is_empty() || !movable(rw, op) {
            return false;
        }
        late.push(op);
        wanted.extend_from_slice(rw.operands(op));
    }
    late.sort_by(|&a, &b| rw.is_before(b, a).cmp(&rw.is_before(a, b)));
    late.into_iter().for_each(|op| rw.move_to(op, Cursor::Before(user)));
    true
}

/// The windows, of a whole with these `sizes`, that surround a box of `inner` sizes from `starts`
/// to `ends`. Along each dimension, `high` elements follow it.
pub fn frame(
    module: &Module,
    sizes: &[Mixed],
    [starts, inner, ends, high]: [&[Mixed]; 4],
) -> Vec<Slice> {
    let mut windows = Vec::new();
    let mut rest = Slice::corner(sizes.into());
    for dim in 0..sizes.len() {
        for (offset, width) in [(Mixed::Static(0), starts[dim]), (ends[dim], high[dim])] {
            if module.known(width) != Some(0) {
                let mut window = rest.clone();
                (window.offsets[dim], window.sizes[dim]) = (offset, width);
                windows.push(window);
            }
        }
        (rest.offsets[dim], rest.sizes[dim]) = (starts[dim], inner[dim]);
    }
    windows
}

/// What an `scf.for`, an `scf.while` or one of their terminators passes on.
pub fn passed_values(op: &mut Op) -> &mut Values {
    match op {
        Op::For(scf::For { inits: values, .. })
        | Op::While(scf::While { inits: values })
        | Op::Condition(scf::Condition { values, .. })
        | Op::ScfYield(scf::Yield { values }) => values,
        _ => unreachable!("a loop or one of its terminators"),
    }
}

/// A `tensor.pad` of type `ty` that puts `value` after the source's last elements.
pub fn pad_high(
    rw: &mut Rewriter,
    source: Value,
    high: Vec<Mixed>,
    value: Value,
    ty: Type,
    nofold: bool,
) -> OpId {
    let (low, indices) = (vec![Mixed::Static(0); high.len()], vec![Type::INDEX; high.len()]);
    let pad = rw.create(tensor::Pad { source, low, high, nofold }, &[ty]);
    let body = rw.add_region(pad, &indices);
    rw.at(Cursor::End(body), |rw| rw.create(tensor::Yield { value }, &[]));
    pad
}

/// Adds a private constant global, with the elements of a tensor, to the module `holder`.
pub fn define_constant(rw: &mut Rewriter, holder: OpId, name: Name, elements: Dense) {
    let ty = Type::memref(elements.ty().shape(), elements.ty().element());
    let (visibility, initial) = (Some("private".into()), Some(Attribute::Dense(elements)));
    let global = memref::Global { name, ty, visibility, constant: true, initial };
    rw.at(Cursor::End(rw.body(holder)), |rw| rw.create(global, &[]));
}

/// The result of `op`, which is that of a recent equal op if nothing has been written since.
pub fn shared(rw: &mut Rewriter, op: impl Into<Op>, ty: Type) -> Value {
    /// Keeps the cost linear.
    const RECENT_OPS: usize = 96;
    let op = op.into();
    let last = match rw.cursor() {
        Cursor::Before(next) => rw.previous(next),
        Cursor::End(block) => rw.last_op(block),
    };
    let may_write = |earlier: OpId| {
        let writes =
            |effect| matches!(effect, Effect::Write(_) | Effect::Free(_) | Effect::Unknown);
        !rw.regions(earlier).is_empty() || rw.has_effect(earlier, writes)
    };
    let recent = std::iter::successors(last, |&earlier| rw.previous(earlier)).take(RECENT_OPS);
    let twin = recent
        .take_while(|&earlier| !may_write(earlier))
        .find(|&earlier| *rw.op(earlier) == op && *rw.ty(rw.result(earlier)) == ty);
    match twin {
        Some(twin) => rw.result(twin),
        None => rw.value(op, ty),
    }
}
