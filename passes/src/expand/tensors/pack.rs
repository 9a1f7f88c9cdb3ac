//! Packing is padding, splitting each tiled dimension, and transposing. Unpacking is the reverse.

use veclift_ir::dialect::bufferization::{MaterializeInDestination, ToTensor};
use veclift_ir::dialect::linalg::{Pack, Unpack};
use veclift_ir::dialect::{Group, tensor};
use veclift_ir::*;

use super::expand_op;
use crate::build::*;

/// The ops that stand for a `linalg.pack`.
pub struct LoweredPack {
    pub pad: OpId,
    /// None if no dimension is tiled.
    pub expand: Option<OpId>,
    pub transpose: OpId,
}

/// The ops that stand for a `linalg.unpack`.
pub struct LoweredUnpack {
    pub empty: OpId,
    pub transpose: OpId,
    /// None if no dimension is tiled.
    pub collapse: Option<OpId>,
    pub extract: OpId,
}

/// Replaces a `linalg.pack` on tensors.
pub fn lower_pack(rw: &mut Rewriter, op: OpId) -> LoweredPack {
    let pack = rw.before(op).get::<Pack>(op).expect("a linalg.pack").clone();
    let tiling = PackedLayout::new(rw, pack.dest, &pack.inner_dims, &pack.outer_permutation);
    let pad = pad_to_tiles(rw, &pack, &tiling);
    let padded = rw.result(pad);
    let split = expand(rw, padded, tiling.groups, &tiling.split_sizes);
    let map = AffineMap::projection(tiling.packed_dims.len(), tiling.packed_dims);
    let packed = map_into(rw, &[(split, map)], pack.dest, |_, elements| elements[0]);
    let transpose = rw.defining_op(packed).expect("a result");
    rw.replace_with(op, transpose);
    LoweredPack { pad, expand: rw.defining_op(split).filter(|_| split != padded), transpose }
}

/// Replaces a `linalg.unpack` on tensors.
pub fn lower_unpack(rw: &mut Rewriter, op: OpId) -> LoweredUnpack {
    let unpack = rw.before(op).get::<Unpack>(op).expect("a linalg.unpack").clone();
    let tiling =
        PackedLayout::new(rw, unpack.source, &unpack.inner_dims, &unpack.outer_permutation);
    let ty = rw.ty(unpack.dest).clone();
    let empty = rw.empty(&tiling.split_sizes, ty.element());
    let map = AffineMap::projection(tiling.packed_dims.len(), tiling.packed_dims);
    let map = map.inverse().expect("a permutation");
    let split = map_into(rw, &[(unpack.source, map)], empty, |_, elements| elements[0]);
    let source = collapse(rw, split, tiling.groups);
    let slice = Slice::corner(sizes_of(rw, unpack.dest));
    let extract = rw.create(tensor::ExtractSlice { source, slice }, &[ty]);
    rw.replace_with(op, extract);
    let [empty, transpose] = [empty, split].map(|value| rw.defining_op(value).expect("a result"));
    let collapse = rw.defining_op(source).filter(|_| source != split);
    LoweredUnpack { empty, transpose, collapse, extract }
}

pub(super) fn expand_pack(rw: &mut Rewriter, op: OpId) {
    move_to_tensors(rw, op);
    let pad = lower_pack(rw, op).pad;
    let fields = rw.get::<tensor::Pad>(pad).expect("a tensor.pad");
    if fields.high.iter().any(|&high| rw.known(high) != Some(0)) {
        return expand_op(rw.before(pad), pad);
    }
    let (source, ty) = (fields.source, rw.ty(rw.result(pad)).clone());
    let unpadded = cast_to(rw.before(pad), source, &ty);
    rw.replace(pad, &[unpadded]);
}

pub(super) fn expand_unpack(rw: &mut Rewriter, op: OpId) {
    move_to_tensors(rw, op);
    lower_unpack(rw, op);
}

/// Lets an op from a source buffer to a destination buffer work on tensors.
fn move_to_tensors(rw: &mut Rewriter, op: OpId) {
    let (buffer, dest) = (rw.operands(op)[0], rw.operands(op)[1]);
    if rw.ty(dest).is_tensor() {
        return;
    }
    let [from, to] = [buffer, dest].map(|v| Type::tensor(rw.ty(v).shape(), rw.ty(v).element()));
    let source = rw.value(ToTensor { buffer, restrict: false, writable: false }, from);
    let sizes = rw.sizes(dest);
    let empty = empty_of(rw, &to, &sizes);
    rw.set_operand(op, 0, source);
    rw.set_operand(op, 1, empty);
    let source = rw.add_result(op, to);
    let store = MaterializeInDestination { source, dest, restrict: false, writable: true };
    rw.after(op).create(store, &[]);
}

fn pad_to_tiles(rw: &mut Rewriter, pack: &Pack, tiling: &PackedLayout) -> OpId {
    let (sizes, scalar) = (sizes_of(rw, pack.source), rw.scalar(pack.source));
    let mut high = vec![Mixed::Static(0); sizes.len()];
    for (dim, group) in tiling.groups.iter().enumerate() {
        if let (Some(_), &[outer, inner]) = (pack.padding, &group[..]) {
            let covered = rw.mul(tiling.split_sizes[outer], tiling.split_sizes[inner]);
            high[dim] = rw.sub(covered, sizes[dim]);
        }
    }
    let padded =
        sizes.iter().zip(&high).map(|(size, high)| static_sum(size.in_type(), high.in_type()));
    let mut ty = rw.ty(pack.source).with_shape(&padded.collect::<Shape>());
    // Then a guard ends the call before this.
    if ty.check_limits().is_err() || high.iter().any(|high| matches!(high, Mixed::Static(..0))) {
        ty = ty.with_shape(&Shape::from_elem(DYNAMIC, sizes.len()));
        high = spelt_as(rw, ty.shape(), &high);
    }
    let value = pack.padding.unwrap_or_else(|| rw.splat(&ty.element(), Number::zero(scalar)));
    pad_high(rw, pack.source, high, value, ty, false)
}

/// The layout between plain and packed, in which each tile's dimension follows its outer one.
struct PackedLayout {
    /// The split dimensions of each plain one.
    groups: Vec<Group>,
    /// The packed dimension of each split one.
    packed_dims: Vec<usize>,
    split_sizes: Vec<Mixed>,
}

impl PackedLayout {
    fn new(rw: &mut Rewriter, packed: Value, inner_dims: &[i64], permutation: &[i64]) -> Self {
        let mut packed_sizes = sizes_of(rw, packed);
        if !can_spell(rw.ty(packed), &packed_sizes) {
            let shape = Shape::from_slice(rw.ty(packed).shape());
            packed_sizes = spelt_as(rw, &shape, &packed_sizes);
        }
        let rank = packed_sizes.len() - inner_dims.len();
        let (mut groups, mut packed_dims) = (Vec::new(), Vec::new());
        for dim in 0..rank {
            let find = |list: &[i64]| list.iter().position(|&listed| listed == dim as i64);
            let first = packed_dims.len();
            packed_dims.push(find(permutation).unwrap_or(dim));
            packed_dims.extend(find(inner_dims).map(|tile| rank + tile));
            groups.push((first..packed_dims.len()).collect());
        }
        let split_sizes = packed_dims.iter().map(|&dim| packed_sizes[dim]).collect();
        Self { groups, packed_dims, split_sizes }
    }
}
