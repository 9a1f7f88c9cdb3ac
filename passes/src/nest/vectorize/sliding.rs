//! A window that slides down the rows of a tile reads each row of its input once.
//!
//! ```text
//! for k in 0..3: acc += w[k] * read x[i + k] : vector<8x16>
//!   =>
//! tall = read x[i] : vector<10x16>
//! for k in 0..3: acc += w[k] * tall[k..k + 8]
//! ```

use smallvec::{SmallVec, smallvec};
use veclift_ir::dialect::vector;
use veclift_ir::{Rewriter, Value};

use super::tile::{Axis, Tile};
use crate::nest::{Motion, Nest, Operand};
use crate::numbers::gcd;

/// After `period` steps of a window's loop, a row reads what the one `rows` below it did.
#[derive(Clone, Copy)]
pub struct Slide {
    pub period: i64,
    pub rows: i64,
}

impl Nest {
    /// How an input slides along `rows` with the steps of `window`, if some row is read twice.
    pub fn slide(&self, input: &Operand, rows: usize, window: usize) -> Option<Slide> {
        let along = |dim| match input.indexing.motion(dim) {
            Motion::Along { position, step } => Some((position, step)),
            _ => None,
        };
        let (position, stride) = along(rows)?;
        let (_, dilation) = along(window).filter(|&(other, _)| other == position)?;
        let common = gcd(stride, dilation);
        let slide = Slide { period: stride / common, rows: dilation / common };
        (slide.period < self.extents[window].in_type()).then_some(slide)
    }
}

/// The rows of the sliding inputs, for all steps of an unrolled loop.
pub struct SharedRows(Vec<Shared>);

struct Shared {
    element: Value,
    slide: Slide,
    /// One for each step of the first period.
    tall: SmallVec<[Value; 2]>,
}

impl SharedRows {
    /// `tile` is at the first step of `window`.
    pub fn read(rw: &mut Rewriter, nest: &Nest, tile: &Tile, window: usize) -> Self {
        let [rows @ Axis { active: None, .. }, lanes] = tile.axes[..] else {
            unreachable!("a tile that slides has whole rows");
        };
        let mut shared = Vec::new();
        let steps = nest.extents[window].in_type();
        for input in nest.main.inputs.iter().filter(|input| input.uses(lanes.dim)) {
            let slide = nest.slide(input, rows.dim, window).filter(|slide| slide.rows < rows.lanes);
            let Some((slide, element)) = slide.zip(input.element) else { continue };
            let mut tall = SmallVec::new();
            for first in 0..slide.period {
                let mut tile = tile.clone();
                tile.point[window] = first.into();
                tile.axes[0].lanes += (steps - 1 - first) / slide.period * slide.rows;
                tall.push(tile.read(rw, input.value, &input.indexing));
            }
            shared.push(Shared { element, slide, tall });
        }
        Self(shared)
    }

    /// Each sliding input's element, with its value for `tile` in one step.
    pub fn at(&self, rw: &mut Rewriter, tile: &Tile, step: i64) -> Vec<(Value, Value)> {
        let mut given = Vec::new();
        for Shared { element, slide, tall } in &self.0 {
            let source = tall[(step % slide.period) as usize];
            let window = vector::ExtractStridedSlice {
                source,
                offsets: smallvec![step / slide.period * slide.rows],
                sizes: smallvec![tile.axes[0].lanes],
                strides: smallvec![1],
            };
            given.push((*element, rw.value(window, tile.ty(rw.scalar(source)))));
        }
        given
    }
}
