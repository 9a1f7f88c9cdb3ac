//! What the elements of a constant are, and copies of them.

use veclift_ir::{Bytes, Dense, Number};

use crate::numbers::advance;

/// Whether there is no infinity and no NaN, so that a product with zero is zero.
pub fn are_finite(elements: &Dense) -> bool {
    fn lacks<const SIZE: usize>(bytes: &[u8], exponent: u64) -> bool {
        let has_all = |element: &[u8; SIZE]| {
            let mut bits = [0; 8];
            bits[..SIZE].copy_from_slice(element);
            u64::from_le_bytes(bits) & exponent == exponent
        };
        !bytes.as_chunks().0.iter().any(has_all)
    }
    if !elements.scalar().is_float() {
        return true;
    }
    let exponent = Number::float(elements.scalar(), f64::INFINITY).bits();
    match elements.scalar().bytes() {
        2 => lacks::<2>(elements.bytes(), exponent),
        4 => lacks::<4>(elements.bytes(), exponent),
        8 => lacks::<8>(elements.bytes(), exponent),
        _ => false,
    }
}

/// This is the one number that changes when a zero is added.
pub fn is_negative_zero(number: Number) -> bool {
    number.to_f64().to_bits() == (-0.0_f64).to_bits()
}

pub fn have_negative_zero(elements: &Dense) -> bool {
    match elements.as_splat() {
        Some(number) => is_negative_zero(number),
        None => elements.iter().any(is_negative_zero),
    }
}

/// A view of stored scalars, as a constant of its own.
pub fn strided_copy(elements: &Dense, offset: i64, strides: &[i64], shape: &[i64]) -> Dense {
    let size = elements.scalar().bytes();
    let bytes = Bytes::build(shape.iter().product::<i64>() as usize * size, |bytes| {
        let mut point = vec![0; shape.len()];
        for slot in bytes.chunks_exact_mut(size) {
            let steps = point.iter().zip(strides).map(|(index, stride)| index * stride);
            let position = (offset + steps.sum::<i64>()) as usize;
            slot.copy_from_slice(&elements.bytes()[position * size..][..size]);
            advance(&mut point, shape);
        }
    });
    Dense::new(elements.ty().with_shape(shape), elements.scalar(), bytes)
}
