//! Where the elements of a constant lie once it is packed, and the copies there and back.

use std::ops::Range;

use veclift_ir::dialect::arith::ArithOp;
use veclift_ir::{Bytes, Shape};

use super::dots::half_range;
use crate::autoschedule::plan::contraction::{Contraction, Table};
use crate::numbers::{advance, div_ceil};

/// How many steps of a column are copied together: a cache line of `f32`. Columns often lie a power
/// of two apart, and L1 would not keep a line of each until the next step.
const RUN: usize = 16;

/// The layout `[batch.., panel, depth.., tile_columns]`, in words of one or several `parts`.
pub struct Panels {
    /// The batch loops, the columns and the depth.
    loops: Vec<Loop>,
    pub panel_level: usize,
    offset: i64,
    width: i64,
    /// The steps of the innermost loop of the depth that share a word.
    parts: i64,
    element_bytes: usize,
    /// The bit of an element that is extended to fill its part, if any. It may lie within a byte.
    sign: u16,
    /// The bits of a part that are inverted.
    flip: u16,
}

/// A loop over the stored elements.
#[derive(Clone, Copy)]
struct Loop {
    extent: i64,
    stride: i64,
}

impl Panels {
    pub fn new(plan: &Contraction, table: &Table) -> Self {
        let mut dims: Vec<_> = plan.outer_table_loops().collect();
        let section = table.section.map(|it| Loop { extent: it.count, stride: it.stride });
        let panel_level = section.iter().count() + dims.len();
        dims.push(plan.column);
        dims.extend(&plan.depth);
        let along = |dim: usize| Loop { extent: table.extents[dim], stride: table.strides[dim] };
        let flipped = plan.dots().filter(|dots| dots.right.is_flipped);
        let signed = plan.dots().filter(|dots| dots.right.extension == ArithOp::ExtSI);
        let stored = table.elements.scalar();
        Self {
            loops: section.into_iter().chain(dims.into_iter().map(along)).collect(),
            panel_level,
            offset: table.offset,
            width: plan.tile_columns,
            parts: plan.steps_per_word(),
            element_bytes: stored.bytes(),
            sign: signed.map_or(0, |_| 1 << (stored.bits() - 1)),
            flip: flipped.map_or(0, |dots| half_range(dots.kind) as u16),
        }
    }

    pub fn shape(&self) -> Shape {
        let mut shape: Shape = self.loops.iter().map(|it| it.extent).collect();
        shape[self.panel_level] = div_ceil(shape[self.panel_level], self.width);
        shape[self.loops.len() - 1] = div_ceil(shape[self.loops.len() - 1], self.parts);
        shape.push(self.width);
        shape
    }

    /// Spells the layout, so that only equal ones have the same key.
    pub fn key(&self) -> String {
        let Self { panel_level, offset, width, parts, sign, flip, .. } = self;
        let loops: String =
            self.loops.iter().map(|it| format!("{}by{}.", it.extent, it.stride as u64)).collect();
        let (offset, sign) = (*offset as u64, if *sign == 0 { 'u' } else { 's' });
        format!("{loops}{offset}.{panel_level}.{width}x{parts}{sign}{flip}")
    }

    /// The packed bytes, which know the way back.
    pub fn pack(self, stored: &Bytes) -> Bytes {
        let count = self.shape().iter().product::<i64>() * self.parts;
        let part = |element: u16| (element ^ self.sign).wrapping_sub(self.sign) ^ self.flip;
        let packed =
            Bytes::build(count as usize * self.element_bytes, |packed| match self.element_bytes {
                1 => self.copy_in(stored, packed, |[byte]| [part(byte.into()) as u8]),
                2 => self
                    .copy_in(stored, packed, |short| part(u16::from_le_bytes(short)).to_le_bytes()),
                4 => self.copy_in::<4>(stored, packed, |bytes| bytes),
                _ => self.copy_in::<8>(stored, packed, |bytes| bytes),
            });
        match self.dense_part().filter(|part| part.end <= stored.len()) {
            Some(part) => {
                packed.holding(stored, part, move |packed, stored| self.copy_back(packed, stored))
            }
            None => packed,
        }
    }

    /// An element out of bounds stays zero: the program then fails a check before it gets here.
    fn copy_in<const SIZE: usize>(
        &self,
        stored: &[u8],
        packed: &mut [u8],
        convert: impl Fn([u8; SIZE]) -> [u8; SIZE],
    ) {
        let (stored, _) = stored.as_chunks();
        let (packed, _) = packed.as_chunks_mut();
        self.for_each(|place, slot| {
            if let Some(&element) = stored.get(place) {
                packed[slot] = convert(element);
            }
        });
    }

    fn copy_back(&self, packed: &[u8], stored: &mut [u8]) {
        let flip = u64::from(self.flip).to_le_bytes();
        let own_bits = (u64::from(self.sign) << 1).wrapping_sub(1).to_le_bytes();
        self.for_each(|place, slot| {
            for byte in 0..self.element_bytes {
                stored[place * self.element_bytes + byte] =
                    (packed[slot * self.element_bytes + byte] ^ flip[byte]) & own_bits[byte];
            }
        });
    }

    /// Visits each element's place in the constant, with its slot in the panels.
    fn for_each(&self, mut visit: impl FnMut(usize, usize)) {
        let shape = self.shape();
        let (outer, inner) = shape.split_at(self.panel_level + 1);
        let panel_slots = inner.iter().product::<i64>() * self.parts;
        let (columns, steps) = (self.loops[self.panel_level], self.steps(inner));
        let mut position = vec![0; outer.len()];
        for panel in 0..outer.iter().product() {
            let mut first = position.clone();
            first[self.panel_level] *= self.width;
            let start = place(&self.loops, &first).wrapping_add(self.offset);
            let lanes = self.width.min(columns.extent - first[self.panel_level]);
            let mut visit = |lane: i64, (place, slot): (i64, i64)| {
                let place =
                    start.wrapping_add(columns.stride.wrapping_mul(lane)).wrapping_add(place);
                visit(place as usize, (panel * panel_slots + lane * self.parts + slot) as usize);
            };
            if columns.stride == 1 {
                for &step in &steps {
                    (0..lanes).for_each(|lane| visit(lane, step));
                }
            } else {
                for run in steps.chunks(RUN) {
                    for lane in 0..lanes {
                        run.iter().for_each(|&step| visit(lane, step));
                    }
                }
            }
            advance(&mut position, outer);
        }
    }

    /// The place and the slot of each step of the depth in a panel's first column, in the order of
    /// their places. A panel has this `shape`.
    fn steps(&self, shape: &[i64]) -> Vec<(i64, i64)> {
        let depth = &self.loops[self.panel_level + 1..];
        let extents: Shape = depth.iter().map(|it| it.extent).collect();
        let last = depth.len() - 1;
        let mut position = vec![0; depth.len()];
        let mut steps = Vec::new();
        for step in 0..extents.iter().product::<i64>() {
            let word = step / extents[last] * shape[last] + position[last] / self.parts;
            let slot = word * self.width * self.parts + position[last] % self.parts;
            steps.push((place(depth, &position), slot));
            advance(&mut position, &extents);
        }
        steps.sort_unstable();
        steps
    }

    /// The stored bytes that the loops run through, if they leave no gap.
    fn dense_part(&self) -> Option<Range<usize>> {
        let mut loops: Vec<_> = self.loops.iter().filter(|it| it.extent > 1).collect();
        loops.sort_by_key(|it| it.stride.unsigned_abs());
        let mut first = self.offset;
        let mut count = 1;
        for &Loop { extent, stride } in loops {
            if stride.checked_abs() != Some(count) {
                return None;
            }
            first = first.checked_add(stride.min(0) * (extent - 1))?;
            count *= extent;
        }
        let start = usize::try_from(first).ok()?.checked_mul(self.element_bytes)?;
        Some(start..start.checked_add(count as usize * self.element_bytes)?)
    }
}

/// How far from their first element the `loops` are at `position`.
fn place(loops: &[Loop], position: &[i64]) -> i64 {
    let distances = loops.iter().zip(position).map(|(it, &step)| it.stride.wrapping_mul(step));
    distances.fold(0, i64::wrapping_add)
}
