//! Arithmetic on sizes and positions that are known at compile time.

use veclift_ir::dialect::Group;

pub fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

/// The quotient, rounded up, of a number that is not negative by a positive one.
pub fn div_ceil(a: i64, b: i64) -> i64 {
    (a as u64).div_ceil(b as u64) as i64
}

/// Steps to the next point of `shape` in row-major order, or from the last to the first.
pub fn advance(point: &mut [i64], shape: &[i64]) {
    for (index, &size) in point.iter_mut().zip(shape).rev() {
        *index += 1;
        if *index < size {
            return;
        }
        *index = 0;
    }
}

/// The permutation that undoes `order`.
pub fn inverse(order: &[usize]) -> Group {
    let mut places: Group = (0..order.len()).collect();
    places.sort_by_key(|&place| order[place]);
    places
}
