//! Packs the right factor over several of its own loops at once.
//!
//! Panels follow one loop, which fails a permuted contraction or a convolution in two ways: that
//! loop may be too short to fill the registers, and the factor may lie along another one, so that
//! each element comes from a cache line of its own. A *slab* is a row-major buffer
//! `[layer, depth.., column]` that mends both:
//!
//! - Its columns count several loops as one, where the output does. For a convolution whose lanes
//!   run along the image, that is im2col, one block at a time.
//! - Its layers are steps of the loop along which the factor lies. Packing transposes them with the
//!   columns in registers, and the micro-kernel then takes one layer after the other.

use veclift_ir::{AffineMap, Layout, Module, Type, static_product};

use super::Contraction;
use super::roles::stride;
use crate::autoschedule::plan::Size;
use crate::nest::Nest;
use crate::numbers::div_ceil;

/// Packing rounds a block of columns out to whole runs, so those must be short.
const LONGEST_RUN: i64 = 256;

/// A slab spans the inner loops of the depth, and is too wide to stay in L2 if they are longer.
const MOST_INNER_STEPS: i64 = 1024;

#[derive(Clone)]
pub struct Slab {
    /// The loops that the columns count, outermost first. The last is the contraction's column.
    pub columns: Vec<usize>,
    /// The extents of all but the first. One step of the first is a *run* of columns.
    pub run: Vec<i64>,
    /// One of the contraction's batch loops.
    pub layers: Option<usize>,
    /// The spare columns before a block's first, for the part of a run that comes before it.
    pub margin: i64,
}

impl Slab {
    /// The slabs that may serve a contraction better than panels do.
    pub fn candidates(module: &Module, nest: &Nest, contraction: &Contraction) -> Vec<Self> {
        let Contraction { right, left, batch, column, depth, .. } = contraction;
        let inner =
            depth[1..].iter().map(|&dim| nest.extents[dim].in_type()).fold(1, static_product);
        let is_bounded = (1..=MOST_INNER_STEPS).contains(&inner);
        if batch.is_empty() || !is_bounded || contraction.dots().is_some() {
            return Vec::new();
        }
        let layers = batch.iter().copied().find(|&dim| stride(module, right, dim) == 1);
        let layers = layers.filter(|_| stride(module, right, *column) > 1);
        let mut slab = Self { columns: vec![*column], run: Vec::new(), layers, margin: 0 };
        let mut slabs = Vec::new();
        if layers.is_some() {
            slabs.push(slab.clone());
        }
        let outputs = without_factors(nest);
        loop {
            let extent = nest.extents[slab.columns[0]].in_type();
            if extent < 1 || extent.saturating_mul(slab.run_length()) > LONGEST_RUN {
                return slabs;
            }
            let continues = |&dim: &usize| {
                let is_free = !left.uses(dim) && Some(dim) != layers;
                let is_short = (1..i64::MAX / LONGEST_RUN).contains(&nest.extents[dim].in_type());
                let group = [&[dim], &slab.columns[..]].concat();
                is_free && is_short && outputs.runs_as_one(module, &group)
            };
            let Some(outer) = batch.iter().copied().find(continues) else { return slabs };
            slab.columns.insert(0, outer);
            slab.run.insert(0, extent);
            slabs.push(slab.clone());
        }
    }

    pub fn run_length(&self) -> i64 {
        self.run.iter().product()
    }

    /// The nest in which the last of the columns' loops takes the steps of all.
    pub fn flattened(&self, nest: &Nest) -> Nest {
        let mut flat = nest.clone();
        if let [outer @ .., column] = &self.columns[..]
            && !outer.is_empty()
        {
            flat.extents[*column] = nest.points(self.columns.iter().copied()).into();
            outer.iter().for_each(|&dim| flat.extents[dim] = 1.into());
        }
        flat
    }

    /// Gives the columns' loops of a copy their own extents back, but for the first.
    pub fn unflatten(&self, copy: &mut Nest) {
        for (&dim, &extent) in self.columns[1..].iter().zip(&self.run) {
            copy.extents[dim] = extent.into();
        }
    }

    /// From the loops of a copy to `[layer, depth.., columns..]`.
    pub fn map(&self, contraction: &Contraction, loops: usize) -> AffineMap {
        let dims = self.layers.iter().chain(&contraction.depth).chain(&self.columns);
        AffineMap::projection(loops, dims.copied())
    }

    /// The type of a view of the `buffer` that has a dimension for each of the columns' loops.
    pub fn in_runs(&self, buffer: &Type, runs: i64) -> Type {
        let mut ty = buffer.as_memref().expect("a buffer").clone();
        let mut layout = buffer.strided().expect("a buffer with strides");
        ty.shape.pop();
        layout.strides.pop();
        let mut stride = self.run_length();
        ty.shape.push(runs);
        layout.strides.push(stride);
        for &extent in &self.run {
            stride /= extent;
            ty.shape.push(extent);
            layout.strides.push(stride);
        }
        ty.layout = Layout::Strided(layout);
        Type::MemRef(ty.into())
    }

    /// Makes room for the runs that blocks of `size` cut, out of `all` columns.
    pub fn fit(&mut self, all: &Size, size: &Size, line: i64) {
        let run = self.run_length();
        let keeps_runs =
            run == 1 || size == all || size.fixed().is_some_and(|size| size % run == 0);
        if !keeps_runs {
            self.margin = div_ceil(run, line) * line;
        }
    }

    /// The columns of the buffer for a `block` of them: an odd number of cache lines, so that the
    /// steps of the depth spread over all sets of the caches.
    pub fn width(&self, block: &Size, line: i64) -> Size {
        let lines = (block + 2 * self.margin).div_ceil(line);
        &(&(&(&lines / 2) * 2) + 1) * line
    }
}

/// The nest without the operands of its factors, of which the left one ignores the columns and the
/// right one is packed.
pub fn without_factors(nest: &Nest) -> Nest {
    let mut rest = nest.clone();
    rest.main.inputs.clear();
    rest
}
