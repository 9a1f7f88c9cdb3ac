//! The arrays that cross a call: borrowed ([`View`], [`Operand`]) and owned ([`Tensor`]).

mod argument;
mod copy;
mod element;
mod operand;
mod tensor;
mod view;

use std::fmt;

use smallvec::{SmallVec, smallvec};

pub use argument::{Argument, Arguments};
pub(crate) use element::extended;
pub use element::{Element, ElementType};
pub use operand::Operand;
pub use tensor::{Tensor, with_sign_of};
pub use view::View;

/// One number for each dimension. Arrays of the usual ranks need no allocation.
pub(crate) type Dims<T> = SmallVec<[T; 8]>;

/// An array was described wrongly, has another type than was asked for, or is too large.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ArrayError(pub(crate) String);

/// Displays sizes and an element type as MLIR does: `4x8xf32`.
pub struct Shape<'a>(pub &'a [usize], pub ElementType);

impl fmt::Display for Shape<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for &size in self.0 {
            if size == crate::DYNAMIC { f.write_str("?x")? } else { write!(f, "{size}x")? }
        }
        self.1.fmt(f)
    }
}

/// The most bytes in one array, with a size of 0 counted as 1. Compiled code counts on it.
pub const MAX_ARRAY_BYTES: usize = 1 << 47;

/// The most dimensions of an array that enters or leaves a call.
pub const MAX_RANK: usize = 32;

/// The bytes in a dense array, unless it is past the limit.
pub(crate) fn byte_len(shape: &[usize], element: ElementType) -> Option<usize> {
    let mut sizes = shape.iter().map(|&size| size.max(1));
    let bytes = sizes.try_fold(element.size(), usize::checked_mul)?;
    (bytes <= MAX_ARRAY_BYTES).then_some(if shape.contains(&0) { 0 } else { bytes })
}

pub(crate) fn row_major_strides(shape: &[usize]) -> Dims<isize> {
    let mut strides: Dims<isize> = smallvec![1; shape.len()];
    for dim in (1..shape.len()).rev() {
        strides[dim - 1] = strides[dim].wrapping_mul(shape[dim] as isize);
    }
    strides
}

/// The lowest and the highest element offset in an array that is not empty.
pub(crate) fn reach(shape: &[usize], strides: &[isize]) -> Option<(isize, isize)> {
    let (mut low, mut high) = (0isize, 0isize);
    for (&size, &stride) in shape.iter().zip(strides) {
        let span = isize::try_from(size.checked_sub(1)?).ok()?.checked_mul(stride)?;
        let end = if span < 0 { &mut low } else { &mut high };
        *end = end.checked_add(span)?;
    }
    Some((low, high))
}

/// Whether each dimension steps over all the finer ones, so that no two elements coincide.
pub(crate) fn is_disjoint(shape: &[usize], strides: &[isize]) -> bool {
    let dims = strides.iter().map(|stride| stride.unsigned_abs()).zip(shape.iter().copied());
    let mut dims: Dims<(usize, usize)> = dims.filter(|&(_, size)| size > 1).collect();
    dims.sort_unstable();
    let span = dims.iter().try_fold(0usize, |span, &(stride, size)| {
        if stride > span { span.checked_add(stride.checked_mul(size - 1)?) } else { None }
    });
    span.is_some() || shape.contains(&0)
}

/// What to say of an array that has no [`byte_len`].
pub(crate) fn past_the_limit(array: impl fmt::Display) -> String {
    format!("{array} is past the limit of {MAX_ARRAY_BYTES} bytes")
}

fn too_large(shape: &[usize], element: ElementType) -> ArrayError {
    ArrayError(format!("there is not enough memory for an array of {}", Shape(shape, element)))
}
