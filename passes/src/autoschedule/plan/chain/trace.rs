//! Finds the loops along which a row passes through several kernels by itself, in any layout.
//!
//! ```text
//! s[h, j, i] += k[j, h, d] * q[i, h, d]
//! m[i, h] = max over j of s[h, j, i]         h and i count rows, and j does not
//! ```

use rustc_hash::FxHashMap;
use veclift_ir::{Module, Value};

use crate::autoschedule::kernels::Kernel;
use crate::nest::{Nest, Operand};

/// One loop, as all kernels see it.
pub struct RowLoop {
    /// Its number in each kernel.
    pub dims: Vec<usize>,
    /// The dimension of each buffer that it runs over.
    pub positions: FxHashMap<Value, usize>,
}

impl RowLoop {
    /// Follows the first kernel's loop `dim`, if each of its steps has all `buffers` to itself.
    pub fn trace(kernels: &[Kernel], buffers: &[Value], dim: usize) -> Option<Self> {
        let mut row = Self { dims: Vec::new(), positions: FxHashMap::default() };
        for Kernel { nest, .. } in kernels {
            let dim = if row.dims.is_empty() { dim } else { row.loop_in(nest)? };
            if nest.is_reduction(dim) || !nest.is_linear_in(dim) {
                return None;
            }
            for access in nest.operands().filter(|access| buffers.contains(&access.value)) {
                let position = only_position(access, dim)?;
                if *row.positions.entry(access.value).or_insert(position) != position {
                    return None;
                }
            }
            row.dims.push(dim);
        }
        Some(row)
    }

    fn loop_in(&self, nest: &Nest) -> Option<usize> {
        let known = |access: &Operand| {
            access.indexing.map.results()[*self.positions.get(&access.value)?].as_dim()
        };
        nest.operands().find_map(known)
    }

    /// Whether this counts the rows of one factor of the first kernel, and is no batch.
    pub fn is_own(&self, first: &Nest) -> bool {
        first.main.inputs.iter().any(|input| !input.uses(self.dims[0]))
    }

    /// Whether the loop runs over the outermost dimension of each buffer, after `outer` others.
    pub fn is_leading(&self, module: &Module, outer: usize) -> bool {
        self.positions.iter().all(|(&buffer, &position)| {
            module.ty(buffer).shape()[..position].iter().filter(|&&size| size != 1).count() == outer
        })
    }
}

/// The one dimension of an operand that a loop moves in, if it runs over all of that.
fn only_position(access: &Operand, dim: usize) -> Option<usize> {
    let map = &access.indexing.map;
    let is_alone = map.results().iter().filter(|index| index.uses_dim(dim)).count() == 1;
    map.position_of(dim).filter(|_| access.is_whole && is_alone)
}
