//! Where a vector's lanes came from. Taking a few of them from there again is often cheaper than
//! moving them within registers: a broadcast or a widening load is one instruction.

use smallvec::SmallVec;

use super::{Column, Registers, Vector};
use crate::legalize::emitter::Emitter;
use crate::lir::{Address, Value};

pub(super) enum Origin {
    /// Good only while memory stays in this epoch.
    Memory { epoch: u32, rows: SmallVec<[Address; 8]>, stride: Value },
    /// One for each element.
    Scalars(Registers),
    /// The same numbers in wider lanes.
    Truncated(Vector),
}

impl Emitter {
    /// Like [`Emitter::run`], if one instruction gets that from the vector's origin.
    pub(super) fn reread(&mut self, vector: &Vector, cell: Column, stride: usize) -> Option<Value> {
        let is_one_lane = stride == 0 || cell.count == 1;
        let (rows, lane_stride) = match vector.origin.as_deref()? {
            Origin::Memory { epoch, rows, stride } if *epoch == self.epoch() => (rows, *stride),
            Origin::Scalars(scalars) if is_one_lane => {
                let scalar = scalars[cell.start];
                return Some(if cell.ty.is_vector() {
                    self.splat(cell.ty, scalar)
                } else {
                    scalar
                });
            }
            _ => return None,
        };
        let (width, bytes) = (vector.grid.width, vector.element.bytes());
        let (row, place) = (cell.start / width, cell.start % width);
        let is_dense = self.as_int(lane_stride) == Some(bytes as i64);
        let is_contiguous = is_dense && stride == 1 && place + cell.count <= width;
        // AArch64 multiplies by a lane directly, so a vector of one full register is worth keeping.
        let is_kept = self.isa().aarch64
            && is_dense
            && vector.grid.elements() * bytes == self.isa().vector_bytes
            && vector.grid.rows == 1;
        if !is_contiguous && !is_one_lane || is_one_lane && is_kept {
            return None;
        }
        let start = self.advance(rows[row], lane_stride, place);
        Some(match cell.ty.is_vector() && is_one_lane {
            true => self.load_splat(cell.ty, start),
            false => self.load_bytes(cell.ty, start, cell.count * bytes),
        })
    }
}
