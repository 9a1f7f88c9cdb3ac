//! Constant vectors and tensors, as shared bytes.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use crate::{Number, Scalar, Type};

/// The elements of a constant in row-major order, little-endian, [`Scalar::bytes`] each.
/// A splat stores one element, whatever its shape.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Dense {
    ty: Type,
    scalar: Scalar,
    bytes: Bytes,
}

impl Dense {
    /// `bytes` holds one element of `scalar`, or all those of `ty`.
    pub fn new(ty: Type, scalar: Scalar, bytes: Bytes) -> Self {
        debug_assert_eq!(ty.scalar(), Some(scalar));
        Self { ty, scalar, bytes }
    }

    pub fn splat(ty: Type, value: Number) -> Self {
        Self::from_numbers(ty, &[value])
    }

    /// Becomes a splat if all the numbers are the same.
    pub fn from_numbers(ty: Type, numbers: &[Number]) -> Self {
        let scalar = ty.scalar().expect("a constant holds numbers");
        let uniform = numbers.windows(2).all(|pair| pair[0] == pair[1]);
        let stored = if uniform { &numbers[..numbers.len().min(1)] } else { numbers };
        let size = scalar.bytes();
        let bytes = Bytes::build(stored.len() * size, |bytes| {
            for (slot, number) in bytes.chunks_exact_mut(size).zip(stored) {
                slot.copy_from_slice(&number.bits().to_le_bytes()[..size]);
            }
        });
        Self { ty, scalar, bytes }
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
        Self::new(ty, self.scalar, self.bytes.clone())
    }

    pub fn as_splat(&self) -> Option<Number> {
        (self.bytes.len() == self.scalar.bytes()).then(|| self.stored(0))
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
        let size = self.scalar.bytes();
        let mut bits = [0; 8];
        bits[..size].copy_from_slice(&self.bytes[position * size..][..size]);
        Number::from_bits(self.scalar, u64::from_le_bytes(bits))
    }
}

/// Immutable shared bytes. Large ones start on a cache line, so compiled code reads them in place.
#[derive(Clone)]
pub struct Bytes {
    storage: Arc<Vec<u8>>,
    start: usize,
}

impl Bytes {
    const ALIGNMENT: usize = 64;

    /// Lets `fill` write `len` bytes, which start as zeros.
    pub fn build(len: usize, fill: impl FnOnce(&mut [u8])) -> Self {
        let alignment = len.next_power_of_two().min(Self::ALIGNMENT);
        let mut storage = vec![0; len + alignment - 1];
        let start = storage.as_ptr().addr().wrapping_neg() % alignment;
        storage.truncate(start + len);
        fill(&mut storage[start..]);
        Self { storage: Arc::new(storage), start }
    }
}

impl From<&[u8]> for Bytes {
    fn from(bytes: &[u8]) -> Self {
        Self::build(bytes.len(), |copy| copy.copy_from_slice(bytes))
    }
}

impl Deref for Bytes {
    type Target = [u8];
    fn deref(&self) -> &[u8] {
        &self.storage[self.start..]
    }
}

impl PartialEq for Bytes {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.storage, &other.storage) || **self == **other
    }
}

impl Eq for Bytes {}

impl Hash for Bytes {
    /// Hashes only a prefix, so that looking up a model's weights does not read them.
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.len(), &self[..self.len().min(256)]).hash(state);
    }
}

impl fmt::Debug for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes", self.len())
    }
}
