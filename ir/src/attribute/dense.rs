//! Constant vectors and tensors, as shared bytes.

use crate::{Bytes, Number, Scalar, Type};

/// The elements of a constant in row-major order, little-endian, [`Scalar::bytes`] each.
/// A splat stores one element, whatever its shape. Elements that are vectors lie as they do in
/// memory, in [`Rows`](crate::Rows).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Dense {
    ty: Type,
    scalar: Scalar,
    is_splat: bool,
    bytes: Bytes,
}

impl Dense {
    /// `bytes` holds one number, or all those of `ty`, with no packing or padding.
    pub fn new(ty: Type, scalar: Scalar, bytes: Bytes) -> Self {
        debug_assert_eq!(ty.scalar(), Some(scalar));
        let count = bytes.len() / scalar.bytes();
        let is_splat = count == 1;
        let Some(rows) = ty.element_rows() else { return Self { ty, scalar, is_splat, bytes } };
        let lanes = ty.element().element_count().unwrap_or(1) as usize;
        let elements = if is_splat { 1 } else { count / lanes };
        let bytes = Bytes::build(elements * ty.element_bytes(), |memory| {
            for position in 0..elements * lanes {
                rows.write(memory, position, number_at(&bytes, scalar, position % count));
            }
        });
        Self { ty, scalar, is_splat, bytes }
    }

    pub fn splat(ty: Type, value: Number) -> Self {
        Self::from_numbers(ty, &[value])
    }

    /// Becomes a splat if all the numbers are the same.
    pub fn from_numbers(ty: Type, numbers: &[Number]) -> Self {
        Self::from_bits(ty, numbers.len(), |position| numbers[position].bits())
    }

    /// Keeps the low bits of `count` elements. Becomes a splat if they are all the same.
    pub fn from_bits(ty: Type, count: usize, bits: impl Fn(usize) -> u64) -> Self {
        let scalar = ty.scalar().expect("a constant holds numbers");
        let element = |position| Number::from_bits(scalar, bits(position)).bits();
        let uniform = (1..count).all(|position| element(position) == element(0));
        let (stored, size) = (if uniform { count.min(1) } else { count }, scalar.bytes());
        let bytes = Bytes::build(stored * size, |bytes| {
            for (position, slot) in bytes.chunks_exact_mut(size).enumerate() {
                slot.copy_from_slice(&element(position).to_le_bytes()[..size]);
            }
        });
        Self::new(ty, scalar, bytes)
    }

    pub fn ty(&self) -> &Type {
        &self.ty
    }

    pub fn scalar(&self) -> Scalar {
        self.scalar
    }

    /// The stored bytes: of one element only, for a splat.
    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    /// The same elements under another shape.
    pub fn reshaped(&self, ty: Type) -> Self {
        debug_assert_eq!(ty.element(), self.ty.element());
        Self { ty, ..self.clone() }
    }

    pub fn as_splat(&self) -> Option<Number> {
        self.is_splat.then(|| self.stored(0))
    }

    /// The element at a row-major position.
    pub fn get(&self, position: usize) -> Number {
        self.as_splat().unwrap_or_else(|| self.stored(position))
    }

    /// Every element, a splat's repeated.
    pub fn iter(&self) -> impl Iterator<Item = Number> + '_ {
        let count = self.ty.element_count().unwrap_or(0);
        let lanes = self.ty.element().element_count().unwrap_or(0);
        (0..count.saturating_mul(lanes) as usize).map(|position| self.get(position))
    }

    fn stored(&self, position: usize) -> Number {
        match self.ty.element_rows() {
            Some(rows) => rows.read(&self.bytes, position),
            None => number_at(&self.bytes, self.scalar, position),
        }
    }
}

fn number_at(bytes: &[u8], scalar: Scalar, position: usize) -> Number {
    let size = scalar.bytes();
    let mut bits = [0; 8];
    bits[..size].copy_from_slice(&bytes[position * size..][..size]);
    Number::from_bits(scalar, u64::from_le_bytes(bits))
}
