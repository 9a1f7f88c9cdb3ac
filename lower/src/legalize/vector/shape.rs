//! Index arithmetic on static shapes.

use smallvec::SmallVec;

/// A number for each dimension: its size, or its stride in elements.
pub type Dims = SmallVec<[usize; 4]>;

/// The dimension that runs along the lanes of registers; none for a single element.
pub fn lane_dimension(shape: &[usize]) -> Option<usize> {
    shape.iter().rposition(|&size| size != 1)
}

pub fn row_major(shape: &[usize]) -> Dims {
    let mut strides = Dims::from_elem(1, shape.len());
    for dim in (1..shape.len()).rev() {
        strides[dim - 1] = strides[dim] * shape[dim];
    }
    strides
}

/// Visits the indices of `shape` in row-major order, with their offset under each set of strides.
pub fn for_each_offset<const N: usize>(
    shape: &[usize],
    strides: [&[usize]; N],
    mut visit: impl FnMut([usize; N]),
) {
    let mut index = Dims::from_elem(0, shape.len());
    let mut offsets = [0; N];
    loop {
        visit(offsets);
        let Some(dim) = (0..shape.len()).rfind(|&dim| index[dim] + 1 < shape[dim]) else { return };
        for (offset, strides) in offsets.iter_mut().zip(strides) {
            *offset += strides[dim];
            *offset -= (dim + 1..shape.len()).map(|d| index[d] * strides[d]).sum::<usize>();
        }
        index[dim] += 1;
        index[dim + 1..].fill(0);
    }
}
