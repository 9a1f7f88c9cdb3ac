//! Whether two footprints share an element.
//!
//! Footprints in one frame are compared index by index. Where a reshape stands between them, they
//! are compared as ranges of addresses. Every answer assumes that the accesses are valid: one that
//! is not never runs.

use veclift_ir::*;

use super::{Extent, Footprint, Memory, Origin, Range, root_of};
use crate::numbers::gcd;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overlap {
    None,
    /// Only if these two buffers, each an argument or a global, share memory.
    IfBuffersDo(Value, Value),
    Possible,
}

impl Memory {
    /// Whether two footprints, on memrefs or on versions of one tensor, may share an element.
    /// The conditions around `at` hold.
    pub fn overlap(&mut self, module: &Module, at: OpId, a: &Footprint, b: &Footprint) -> Overlap {
        if module.ty(a.frame).is_tensor() {
            let apart = self.differ_in_index(module, at, a, b);
            return if apart { Overlap::None } else { Overlap::Possible };
        }
        // A search meets one hull like this at each level, so it should be cheap.
        if a.plainly_meets(b) {
            return Overlap::Possible;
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
        if roots[0] != roots[1] && !named {
            return Overlap::Possible;
        }
        let by_index = |this: &mut Self, a: &Footprint, b: &Footprint| {
            (a.frame == b.frame || [a.frame, b.frame] == roots)
                && this.differ_in_index(module, at, a, b)
                && this.aliases.is_one_to_one(module, a.frame)
        };
        let by_outer_index = |this: &mut Self| {
            let [a, b] = [a, b].map(|footprint| this.before_reshapes(module, footprint.clone()));
            by_index(this, &a, &b)
        };
        let apart = by_index(self, a, b)
            || self.differ_in_address(module, at, a, b)
            || a.frame != b.frame && by_outer_index(self);
        if apart { Overlap::None } else { Overlap::Possible }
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
        let pairs = || a.iter().zip(b);
        pairs().any(|(a, b)| plainly_apart(a, b) == Some(true))
            || pairs().any(|(a, b)| plainly_apart(a, b).is_none() && self.apart(module, at, a, b))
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
        let bytes = ty.element_bytes() as i64;
        let (mut start, reach) = (span.start * bytes, (span.reach + 1) * bytes - 1);
        // Offsets count from the root's start, until a `memref.view` moves that.
        let mut view = footprint.frame;
        while let Some(source) = module.view_source(view) {
            match module.op(module.defining_op(view)?) {
                Op::View(typed)
                    if module.view_source(source).is_none() && view == footprint.frame =>
                {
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

/// Whether two extents share no index, if their distance and their lengths are numbers.
fn plainly_apart(a: &Extent, b: &Extent) -> Option<bool> {
    let distance = i64::try_from(b.start.distance_from(&a.start)?).ok()?;
    let (ahead, behind) = (a.reach.as_constant()?, b.reach.as_constant()?);
    let period = gcd(a.step, b.step).max(1);
    Some(distance > ahead || distance.saturating_neg() > behind || distance % period != 0)
}

impl Footprint {
    fn plainly_meets(&self, other: &Self) -> bool {
        let boxes = self.extents.as_ref().zip(other.extents.as_ref());
        boxes
            .filter(|_| self.frame == other.frame)
            .is_some_and(|(a, b)| a.iter().zip(b).all(|(a, b)| plainly_apart(a, b) == Some(false)))
    }

    /// Whether the root memref's own sizes and strides bound this. Its buffer may be larger.
    fn stays_in_root_view(&self, module: &Module) -> bool {
        let mut view = self.frame;
        while let Some(source) = module.view_source(view) {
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
