//! The elements that an access touches, and whether two accesses share any.
//!
//! A footprint is a box of indices. Subviews, transposes and casts are folded into it, so that
//! views of one buffer are compared in that buffer's coordinates. Where a reshape stands between
//! two footprints, they are compared as ranges of addresses.
//!
//! Every answer assumes that the accesses are valid: one that is not never runs.

use smallvec::SmallVec;
use veclift_ir::dialect::vector::{TransferRead, TransferWrite};
use veclift_ir::*;

use super::index::gcd;
use super::{Aliases, Indices, Linear, Origin, Range, kept_dims, root_of, viewed};

/// The analyses that questions about memory need.
#[derive(Default)]
pub struct Memory {
    pub indices: Indices,
    pub aliases: Aliases,
}

/// At least the elements that an access touches.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Footprint {
    /// The memref or tensor whose indices these are.
    pub frame: Value,
    /// One for each dimension of the frame. None stands for anywhere in the root buffer.
    pub extents: Option<SmallVec<[Extent; 2]>>,
    /// Whether an extent may run on into the next row, so that only addresses can be compared.
    pub leaves_row: bool,
}

/// The indices `start`, `start + step` and so on, up to `start + reach`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Extent {
    /// Modulo 2^64.
    pub start: Linear,
    pub reach: Linear,
    /// Positive, or 0 for a single index.
    pub step: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overlap {
    None,
    /// Only if these two buffers, each an argument or a global, share memory.
    IfBuffersDo(Value, Value),
    Possible,
}

impl Extent {
    fn run(start: Linear, count: Linear) -> Self {
        Self { start, step: (count.as_constant() != Some(1)).into(), reach: count - 1 }
    }

    /// These indices of a window, as indices of the whole.
    fn within(self, offset: &Linear, stride: i64) -> Self {
        let step = self.step.checked_mul(stride).unwrap_or(1);
        Self { start: self.start * stride + offset, reach: self.reach * stride, step }
    }
}

impl Footprint {
    /// The least footprint that holds both, if they lie a fixed distance apart.
    pub fn hull(&self, other: &Self) -> Option<Self> {
        let hull = |(a, b): (&Extent, &Extent)| {
            if a == b {
                return Some(a.clone());
            }
            let distance = i64::from(i32::try_from(b.start.distance_from(&a.start)?).ok()?);
            let end = a.reach.as_constant()?.max(b.reach.as_constant()?.checked_add(distance)?);
            let (shift, step) = (distance.min(0), gcd(gcd(a.step, b.step), distance));
            Some(Extent { start: &a.start + shift, reach: Linear::from(end) - shift, step })
        };
        let pairs = self.extents.as_ref()?.iter().zip(other.extents.as_ref()?);
        let extents =
            Some(pairs).filter(|_| self.frame == other.frame)?.map(hull).collect::<Option<_>>()?;
        let leaves_row = self.leaves_row || other.leaves_row;
        Some(Self { frame: self.frame, extents: Some(extents), leaves_row })
    }

    /// Whether the root memref's own sizes and strides bound this. Its buffer may be larger.
    fn stays_in_root_view(&self, module: &Module) -> bool {
        let mut view = self.frame;
        while let Some(source) = viewed(module, view) {
            let op = module.defining_op(view).map(|op| module.op(op));
            if let Some(
                Op::ReinterpretCast(_) | Op::ExtractStridedMetadata(_) | Op::MemRefReshape(_),
            ) = op
            {
                return false;
            }
            view = source;
        }
        self.extents.is_some() && module.ty(view).strided().is_some()
    }
}

impl Memory {
    /// What `op` touches of its operand `base`.
    pub fn footprint(&mut self, module: &Module, op: OpId, base: Value) -> Footprint {
        match self.own_extents(module, op, base) {
            Some(extents) => {
                let leaves_row = self.may_leave_row(module, op, base);
                Footprint { leaves_row, ..self.lift(module, base, extents) }
            }
            None => Footprint { frame: root_of(module, base), extents: None, leaves_row: false },
        }
    }

    /// Whether `op` is a vector load or store that may pass the end of its row, as those may.
    pub fn may_leave_row(&mut self, module: &Module, op: OpId, base: Value) -> bool {
        let is_transfer = matches!(module.op(op), Op::TransferRead(_) | Op::TransferWrite(_));
        let vector = moved_vector(module, op).filter(|_| !is_transfer);
        let (Some(&[lanes]), rank @ 2..) =
            (vector.map(|v| module.ty(v).shape()), module.ty(base).rank())
        else {
            return false;
        };
        let row = self.indices.size(module, base, rank - 1);
        !self.start(module, op).is_some_and(|start| {
            self.indices.form_is_within(module, op, &start[rank - 1], &lanes.into(), &row)
        })
    }

    /// All the elements of a view.
    pub fn whole(&mut self, module: &Module, view: Value) -> Footprint {
        match self.all_of(module, view) {
            Some(extents) => self.lift(module, view, extents),
            None => Footprint { frame: root_of(module, view), extents: None, leaves_row: false },
        }
    }

    fn all_of(&mut self, module: &Module, view: Value) -> Option<SmallVec<[Extent; 2]>> {
        let ty = Some(module.ty(view)).filter(|ty| ty.is_ranked())?;
        let all = |dim| Extent::run(0.into(), self.indices.size(module, view, dim));
        Some((0..ty.rank()).map(all).collect())
    }

    /// The footprint in the coordinates of `base` itself.
    pub fn own_extents(
        &mut self,
        module: &Module,
        op: OpId,
        base: Value,
    ) -> Option<SmallVec<[Extent; 2]>> {
        let mut extents: SmallVec<[Extent; 2]> = match module.op(op) {
            Op::ExtractSlice(op) => return self.slice_extents(module, &op.slice),
            Op::InsertSlice(op) if op.source != base => {
                return self.slice_extents(module, &op.slice);
            }
            Op::Structured(_)
            | Op::MemRefCopy(_)
            | Op::Softmax(_)
            | Op::Pack(_)
            | Op::Unpack(_) => {
                return self.all_of(module, base);
            }
            _ => self.start(module, op)?.into_iter().map(|at| Extent::run(at, 1.into())).collect(),
        };
        let Some(vector) = moved_vector(module, op) else { return Some(extents) };
        // The last dimensions of the vector may be those of the elements.
        let shape = module.ty(vector).shape();
        let shape = &shape[..shape.len().checked_sub(module.ty(base).element().rank())?];
        let (map, in_bounds) = match module.op(op) {
            Op::TransferRead(TransferRead { map, in_bounds, .. })
            | Op::TransferWrite(TransferWrite { map, in_bounds, .. }) => {
                (Some(map), &in_bounds[..])
            }
            _ => (None, &[][..]),
        };
        for (position, &lanes) in shape.iter().enumerate() {
            let minor = || (extents.len() + position).checked_sub(shape.len());
            let dim = map.map_or_else(minor, |map| map.results().get(position)?.as_dim());
            let Some(dim) = dim else { continue };
            let (start, mut count) = (extents[dim].start.clone(), Linear::from(lanes));
            if in_bounds.get(position) == Some(&false) && self.indices.fits(&start, Range::INDEX) {
                let left = self.indices.size(module, base, dim) - &start;
                if self.indices.always(&(&count - &left)) {
                    count = left;
                }
            }
            extents[dim] = Extent::run(start, count);
        }
        Some(extents)
    }

    /// The indices at which a scalar access or a contiguous vector access starts, modulo 2^64.
    pub fn start(&mut self, module: &Module, op: OpId) -> Option<SmallVec<[Linear; 2]>> {
        let (operands, map) = match module.op(op) {
            Op::TransferRead(op) => (&op.indices, None),
            Op::TransferWrite(op) => (&op.indices, None),
            Op::MemRefLoad(op) => (&op.indices, None),
            Op::MemRefStore(op) => (&op.indices, None),
            Op::AtomicRmw(op) => (&op.indices, None),
            Op::TensorExtract(op) => (&op.indices, None),
            Op::TensorInsert(op) => (&op.indices, None),
            Op::VectorLoad(op) => (&op.indices, None),
            Op::VectorStore(op) => (&op.indices, None),
            Op::MaskedLoad(op) => (&op.indices, None),
            Op::MaskedStore(op) => (&op.indices, None),
            Op::AffineLoad(op) => (&op.operands, Some(&op.map)),
            Op::AffineStore(op) => (&op.operands, Some(&op.map)),
            Op::AffineVectorLoad(op) => (&op.operands, Some(&op.map)),
            Op::AffineVectorStore(op) => (&op.operands, Some(&op.map)),
            _ => return None,
        };
        let indices = &mut self.indices;
        match map {
            Some(map) => {
                map.results().iter().map(|at| indices.apply(module, map, at, operands)).collect()
            }
            None => Some(operands.iter().map(|&index| indices.wrapped(module, index)).collect()),
        }
    }

    fn slice_extents(&mut self, module: &Module, slice: &Slice) -> Option<SmallVec<[Extent; 2]>> {
        let extent = |dim| {
            let stride = module.known(slice.strides[dim]).filter(|&stride| stride > 0)?;
            let window = Extent::run(0.into(), self.indices.of(module, slice.sizes[dim]));
            Some(window.within(&self.indices.wrapped(module, slice.offsets[dim]), stride))
        };
        (0..slice.sizes.len()).map(extent).collect()
    }

    /// Translates extents of `frame` into those of the memref that it views, as far as possible.
    fn lift(
        &mut self,
        module: &Module,
        mut frame: Value,
        mut extents: SmallVec<[Extent; 2]>,
    ) -> Footprint {
        while let Some(source) = viewed(module, frame).filter(|&view| module.ty(view).is_ranked()) {
            match module.defining_op(frame).map(|op| module.op(op)) {
                Some(Op::MemRefCast(_) | Op::AssumeAlignment(_) | Op::MemorySpaceCast(_)) => {}
                Some(Op::SubView(view)) => {
                    let kept = kept_dims(&view.slice, module.ty(frame).shape());
                    let Some((kept, mut outer)) = kept.zip(self.slice_extents(module, &view.slice))
                    else {
                        break;
                    };
                    for (extent, dim) in extents.into_iter().zip(kept) {
                        let stride = module.known(view.slice.strides[dim]).unwrap_or(1);
                        outer[dim] = extent.within(&outer[dim].start, stride);
                    }
                    extents = outer;
                }
                Some(Op::MemRefTranspose(view)) => {
                    let position = |dim| view.permutation.position_of(dim).unwrap_or(dim);
                    extents =
                        (0..extents.len()).map(|dim| extents[position(dim)].clone()).collect();
                }
                _ => break,
            }
            frame = source;
        }
        Footprint { frame, extents: Some(extents), leaves_row: false }
    }

    /// Whether two footprints, on memrefs or on versions of one tensor, may share an element.
    /// The conditions around `at` hold.
    pub fn overlap(&mut self, module: &Module, at: OpId, a: &Footprint, b: &Footprint) -> Overlap {
        if module.ty(a.frame).is_tensor() {
            let apart = self.differ_in_index(module, at, a, b);
            return if apart { Overlap::None } else { Overlap::Possible };
        }
        if !self.aliases.may_alias(module, a.frame, b.frame) {
            return Overlap::None;
        }
        let roots = [a, b].map(|footprint| root_of(module, footprint.frame));
        let origins = roots.map(|root| self.aliases.origins(module, root));
        let is_named = |side: usize| match origins[side][..] {
            [Origin::Argument(argument)] => argument == roots[side],
            [Origin::Global { .. }] => {
                module.defined_by::<dialect::memref::GetGlobal>(roots[side]).is_some()
            }
            _ => false,
        };
        let named = is_named(0) && is_named(1);
        if named && origins[0] != origins[1] {
            let testable = a.stays_in_root_view(module) && b.stays_in_root_view(module);
            return if testable {
                Overlap::IfBuffersDo(roots[0], roots[1])
            } else {
                Overlap::Possible
            };
        }
        let same_root = roots[0] == roots[1] || named;
        let same_frame = a.frame == b.frame || named && [a.frame, b.frame] == roots;
        let by_index = same_frame
            && self.differ_in_index(module, at, a, b)
            && self.aliases.is_one_to_one(module, a.frame);
        if by_index || same_root && self.differ_in_address(module, at, a, b) {
            Overlap::None
        } else {
            Overlap::Possible
        }
    }

    /// Whether two footprints in the same coordinates have no index in common.
    pub fn differ_in_index(
        &mut self,
        module: &Module,
        at: OpId,
        a: &Footprint,
        b: &Footprint,
    ) -> bool {
        let boxes = a.extents.as_ref().zip(b.extents.as_ref());
        let Some((a, b)) = boxes.filter(|_| !a.leaves_row && !b.leaves_row) else { return false };
        let numbers = |(a, b): (&Extent, &Extent)| {
            let distance = i64::try_from(b.start.distance_from(&a.start)?).ok()?;
            let (ahead, behind) = (a.reach.as_constant()?, b.reach.as_constant()?);
            let period = gcd(a.step, b.step).max(1);
            Some(distance > ahead || distance.saturating_neg() > behind || distance % period != 0)
        };
        let pairs = || a.iter().zip(b);
        pairs().any(|pair| numbers(pair) == Some(true))
            || pairs().any(|(a, b)| numbers((a, b)).is_none() && self.apart(module, at, a, b))
    }

    fn apart(&mut self, module: &Module, at: OpId, a: &Extent, b: &Extent) -> bool {
        let indices = &mut self.indices;
        // Valid indices are less than 2^63 apart, so a distance that fits has not wrapped.
        let distance = &b.start - &a.start;
        let fits = |form| indices.fits(form, Range::INDEX);
        if !(fits(&distance) || fits(&a.start) && fits(&b.start)) {
            return false;
        }
        let period = gcd(gcd(a.step, b.step), distance.common_factor()).max(1);
        distance.constant() % i128::from(period) != 0
            || indices.proves(module, at, &(&distance - &a.reach - 1))
            || indices.proves(module, at, &(-distance - &b.reach - 1))
    }

    fn differ_in_address(
        &mut self,
        module: &Module,
        at: OpId,
        a: &Footprint,
        b: &Footprint,
    ) -> bool {
        let addresses = self.addresses(module, a).zip(self.addresses(module, b));
        addresses.is_some_and(|(a, b)| self.apart(module, at, &a, &b))
    }

    /// The bytes of the root buffer that a footprint spans, if its frame's layout is static.
    fn addresses(&mut self, module: &Module, footprint: &Footprint) -> Option<Extent> {
        let ty = module.ty(footprint.frame);
        let strided = ty.strided().filter(|strided| strided.offset != DYNAMIC)?;
        let mut span = Extent::run(strided.offset.into(), 1.into());
        for (extent, &stride) in footprint.extents.as_ref()?.iter().zip(&strided.strides) {
            (stride >= 0).then_some(())?;
            span.start = span.start.plus(stride, &extent.start);
            span.reach = span.reach.plus(stride, &extent.reach);
        }
        let bytes = ty.scalar()?.bytes() as i64 * ty.element().element_count()?;
        let (mut start, reach) = (span.start * bytes, (span.reach + 1) * bytes - 1);
        // Offsets count from the root's start, until a `memref.view` moves that.
        let mut view = footprint.frame;
        while let Some(source) = viewed(module, view) {
            match module.op(module.defining_op(view)?) {
                Op::View(typed) if viewed(module, source).is_none() && view == footprint.frame => {
                    (module.ty(source).strided()?.offset == 0).then_some(())?;
                    start = start + &self.indices.wrapped(module, typed.byte_shift);
                }
                Op::View(_) | Op::TypeCast(_) | Op::MemRefReshape(_) => return None,
                _ => {}
            }
            view = source;
        }
        Some(Extent { start, reach, step: 1 })
    }
}

/// The vector that a contiguous access loads or stores.
fn moved_vector(module: &Module, op: OpId) -> Option<Value> {
    match module.op(op) {
        Op::TransferRead(_) | Op::VectorLoad(_) | Op::MaskedLoad(_) | Op::AffineVectorLoad(_) => {
            Some(module.result(op))
        }
        Op::TransferWrite(op) => Some(op.vector),
        Op::VectorStore(op) => Some(op.value),
        Op::MaskedStore(op) => Some(op.value),
        Op::AffineVectorStore(op) => Some(op.value),
        _ => None,
    }
}
