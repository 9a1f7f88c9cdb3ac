//! The sizes that a type may have.

use super::{DYNAMIC, Type};
use crate::limits::{MAX_BUFFER_BYTES, MAX_RANK, MAX_VECTOR_LANES};

impl Type {
    /// Says why the type's sizes are invalid or past a limit, if they are.
    pub fn check_limits(&self) -> Result<(), String> {
        let shape = self.shape();
        if shape.is_empty() {
            return Ok(());
        }
        if shape.len() > MAX_RANK {
            return Err(format!("the rank {} is past the limit of {MAX_RANK}", shape.len()));
        }
        // Empty and dynamic dimensions count as 1, so that no partial product can overflow.
        let product =
            |shape: &[i64]| shape.iter().fold(1_i64, |n, &size| n.saturating_mul(size.max(1)));
        if self.is_vector() {
            if shape.iter().any(|&size| size <= 0) {
                return Err(format!("the sizes of `{self}` must be static and positive"));
            }
            if product(shape) > MAX_VECTOR_LANES {
                return Err(format!("`{self}` is past the limit of {MAX_VECTOR_LANES} lanes"));
            }
            return Ok(());
        }
        if shape.iter().any(|&size| size < 0 && size != DYNAMIC) {
            return Err(format!("`{self}` has a negative size"));
        }
        if product(shape).saturating_mul(self.element_bytes() as i64) > MAX_BUFFER_BYTES {
            return Err(format!("`{self}` is past the limit of {MAX_BUFFER_BYTES} bytes"));
        }
        Ok(())
    }
}
