//! Ops that move lanes without computing.

use crate::dialect::prelude::*;

impl Machine<'_> {
    pub(super) fn box_mask(&self, op: OpId, bounds: &[i64]) -> Outcome<Datum> {
        // A 0-d mask has one bound.
        let is_below = |lane: &[i64], dim: usize| lane.get(dim).copied().unwrap_or(0) < bounds[dim];
        self.vector(op, |lane| Ok(Number::bool((0..bounds.len()).all(|dim| is_below(lane, dim)))))
    }

    /// A position that is out of bounds gives poison.
    pub(super) fn extract(&self, op: OpId, fields: &vector::Extract) -> Outcome<Datum> {
        let (source, position) = (self.array(fields.source)?, self.indices(&fields.position)?);
        match (source.locate(&position), self.result_type(op)) {
            (Err(_), ty) => self.poison(ty),
            (Ok(at), Type::Scalar(_)) => Ok(source.number(at).into()),
            (Ok(_), ty) => {
                Ok(self.memory.contiguous(&source.inner(&position))?.reshaped(ty.shape()).into())
            }
        }
    }

    pub(super) fn insert(&mut self, op: OpId, fields: &vector::Insert) -> Outcome<Datum> {
        let (dest, position) =
            (self.destination(op, fields.dest)?, self.indices(&fields.position)?);
        match (dest.locate(&position), self.get(fields.value)?) {
            (Err(_), _) => {}
            (Ok(at), Datum::Number(number)) => dest.set_number(at, *number),
            (Ok(_), Datum::Array(part)) => dest.inner(&position).reshaped(&part.shape).assign(part),
        }
        Ok(dest.into())
    }

    pub(super) fn extract_window(
        &self,
        op: OpId,
        fields: &vector::ExtractStridedSlice,
    ) -> Outcome<Datum> {
        Ok(self.array(fields.source)?.window(&fields.offsets, self.result_type(op).shape()).into())
    }

    pub(super) fn insert_window(
        &mut self,
        op: OpId,
        fields: &vector::InsertStridedSlice,
    ) -> Outcome<Datum> {
        let (part, dest) = (self.array(fields.value)?, self.destination(op, fields.dest)?);
        let (leading, trailing) = fields.offsets.split_at(dest.shape.len() - part.shape.len());
        dest.inner(leading).window(trailing, &part.shape).assign(&part);
        Ok(dest.into())
    }

    pub(super) fn broadcast(&self, op: OpId, source: Value) -> Outcome<Datum> {
        let shape = self.result_type(op).shape();
        let source = match self.get(source)? {
            Datum::Array(source) => source,
            Datum::Number(number) => return self.vector(op, |_| Ok(*number)),
        };
        let mut strides = Shape::from_elem(0, shape.len() - source.shape.len());
        let kept = source.shape.iter().zip(&source.strides);
        strides.extend(kept.map(|(&size, &stride)| if size == 1 { 0 } else { stride }));
        Ok(source.with_layout(source.offset, shape.into(), strides).into())
    }

    /// A vector, with one dimension if it has none.
    fn at_least_1d(&self, vector: Value) -> Outcome<View> {
        let view = self.array(vector)?;
        Ok(if view.shape.is_empty() { view.reshaped(&[1]) } else { (*view).clone() })
    }

    pub(super) fn shuffle(&self, op: OpId, fields: &vector::Shuffle) -> Outcome<Datum> {
        let (first, second) = (self.at_least_1d(fields.first)?, self.at_least_1d(fields.second)?);
        let result = self.memory.zeros(self.result_type(op).shape(), first.element.clone())?;
        for (at, &pick) in (0..).zip(&fields.picks).filter(|(_, pick)| **pick >= 0) {
            let rest = pick - first.shape[0];
            let row = if rest < 0 { first.inner(&[pick]) } else { second.inner(&[rest]) };
            result.inner(&[at]).assign(&row);
        }
        Ok(result.into())
    }

    pub(super) fn interleave(&self, op: OpId, fields: &vector::Interleave) -> Outcome<Datum> {
        let (even, odd) = (self.at_least_1d(fields.even)?, self.at_least_1d(fields.odd)?);
        let result = self.memory.zeros(self.result_type(op).shape(), even.element.clone())?;
        every_other(&result, 0).assign(&even);
        every_other(&result, 1).assign(&odd);
        Ok(result.into())
    }

    pub(in crate::dialect) fn deinterleave(&self, source: Value) -> Outcome<Datums> {
        let source = self.array(source)?;
        Ok([0, 1].map(|first| every_other(&source, first).into()).into())
    }

    pub(super) fn transpose(&self, fields: &vector::Transpose) -> Outcome<Datum> {
        let dims = fields.permutation.iter().map(|&dim| dim as usize);
        Ok(self.array(fields.source)?.select_dims(dims).into())
    }

    pub(super) fn shape_cast(&self, op: OpId, source: Value) -> Outcome<Datum> {
        let source = self.memory.contiguous(&*self.array(source)?)?;
        Ok(source.reshaped(self.result_type(op).shape()).into())
    }

    /// The lanes form one little-endian string of bits.
    pub(super) fn bitcast_lanes(&self, op: OpId, source: Value) -> Outcome<Datum> {
        let (lanes, to) =
            (self.array(source)?.numbers(), self.module.scalar(self.module.result(op)));
        let mut bits =
            lanes.iter().flat_map(|x| (0..x.ty().bits()).map(move |at| x.bits() >> at & 1));
        self.vector(op, |_| {
            Ok(Number::from_bits(
                to,
                (0..to.bits()).zip(&mut bits).map(|(at, bit)| bit << at).sum(),
            ))
        })
    }
}

/// The even or the odd lanes of the last dimension.
fn every_other(view: &View, first: i64) -> View {
    let (mut half, last) = (view.clone(), view.shape.len() - 1);
    half.offset += first * view.strides[last];
    half.shape[last] /= 2;
    half.strides[last] *= 2;
    half
}
