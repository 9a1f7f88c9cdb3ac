//! Spares a pad the copy of its source. The interior of each reader reads the source in place, so
//! only a frame of it is copied, for the edges.

use veclift_ir::limits::MAX_BUFFER_BYTES;
use veclift_ir::{AffineExpr, AffineMap, Mixed, Module};

use super::borders::writes_alone;
use super::windows::reach_of;
use super::{Buffers, Kernel};
use crate::analysis::{Indices, root_of};
use crate::nest::edges::Reach;
use crate::nest::{Indexing, Nest, Operand, estimate};
use crate::numbers::div_ceil;

/// A loop has this many steps for each that its window spans, or the frame is most of the source.
const STEPS_PER_SPAN: i64 = 6;

/// A column of an edge is scalar code. Each of its loads costs as much as copying so many bytes,
/// and its part of the frame and of the border as so many loads. Tuned.
const BYTES_PER_LOAD: i64 = 32;
const FRAME_LOADS: i64 = 4;

/// The steps of a loop are whole vectors if they have this many bytes.
const VECTOR_BYTES: i64 = 32;

/// The guessed length of a row of an image, or of a signal, whose size is dynamic.
const IMAGE_WIDTH: i64 = 512;

/// How a kernel is split around the source of a pad.
pub struct Bypass {
    /// Innermost first.
    pub cuts: Vec<Cut>,
    /// What runs between the edges: nothing, for the copy.
    pub interior: Option<Nest>,
}

/// The interior of a loop has the steps from `start` up to `(size + slack) / step`.
pub struct Cut {
    pub dim: usize,
    pub start: i64,
    pub size: Mixed,
    pub slack: i64,
    pub step: i64,
}

/// A dimension in which the source is smaller than the padded buffer.
struct Margin {
    position: usize,
    /// The copy's loop along it.
    dim: usize,
    low: i64,
    /// The widest window of any reader, less one.
    span: i64,
}

/// For each kernel, its bypass if it has one.
pub fn plan(module: &Module, kernels: &[Kernel], buffers: &Buffers) -> Vec<Option<Bypass>> {
    let mut bypasses: Vec<_> = kernels.iter().map(|_| None).collect();
    for copy in 0..kernels.len() {
        let found = around_copy(module, buffers, copy).unwrap_or_default();
        let is_free = |index: usize| bypasses[index].is_none() && kernels[index].edges.is_none();
        if found.iter().all(|&(index, _)| is_free(index)) {
            for (index, bypass) in found {
                bypasses[index] = Some(bypass);
            }
        }
    }
    bypasses
}

/// Those of the kernel at `index` and of its readers, if it copies into a padded temporary.
fn around_copy(module: &Module, buffers: &Buffers, index: usize) -> Option<Vec<(usize, Bypass)>> {
    let copy = &buffers.nests[index];
    let ([source], [padded]) = (&copy.main.inputs[..], &copy.main.outputs[..]) else { return None };
    let is_copy = copy.main.ops.is_empty() && source.element == Some(copy.main.yields[0]);
    // A copy that also transposes, or closes gaps, makes the reads cheaper.
    let is_plain = source.is_whole
        && source.indexing.map.plain_dims().eq(padded.indexing.map.plain_dims())
        && module.ty(source.value).strided()?.strides.last() == Some(&1);
    if !is_copy || !is_plain || copy.has_reduction() || !buffers.temporaries.contains(&padded.value)
    {
        return None;
    }
    let mut written = buffers.nests.iter().flat_map(Nest::stages).flat_map(|stage| &stage.outputs);
    let root = root_of(module, source.value);
    if written.any(|output| root_of(module, output.value) == root)
        || !writes_alone(module, buffers, index)
    {
        return None;
    }

    let mut margins = margins(module, copy, padded)?;
    let mut bypasses = Vec::new();
    for (reader, nest) in buffers.nests.iter().enumerate() {
        let reads = |operand: &&Operand| operand.value == padded.value && operand.element.is_some();
        let mut tables = nest.stages().flat_map(|stage| stage.tables(module));
        let count = nest.operands().filter(reads).count();
        if tables.any(|table| table == padded.value)
            || count != nest.main.inputs.iter().filter(reads).count()
        {
            return None;
        }
        if count == 0 {
            continue;
        }
        let mut cuts = Vec::new();
        for margin in &mut margins {
            let (dim, reach) = window_along(module, nest, padded, margin.position)?;
            let span = reach.last - reach.first;
            if !pays(module, nest, padded, dim, span) {
                return None;
            }
            margin.span = margin.span.max(span);
            let start = div_ceil((margin.low - reach.first).max(0), reach.step);
            let slack = margin.low + reach.step - 1 - reach.last;
            cuts.push(Cut { dim, start, size: copy.extents[margin.dim], slack, step: reach.step });
        }
        let mut interior = nest.clone();
        for input in interior.main.inputs.iter_mut().filter(|input| input.value == padded.value) {
            input.indexing = in_source(&input.indexing, padded, source)?;
            input.value = source.value;
            input.is_whole = false;
        }
        bypasses.push((reader, Bypass { cuts, interior: Some(interior) }));
    }
    let frame = |&Margin { dim, span, .. }: &Margin| Cut {
        dim,
        start: span,
        size: copy.extents[dim],
        slack: -span,
        step: 1,
    };
    bypasses.push((index, Bypass { cuts: margins.iter().map(frame).collect(), interior: None }));
    Some(bypasses)
}

/// Innermost first.
fn margins(module: &Module, copy: &Nest, padded: &Operand) -> Option<Vec<Margin>> {
    let mut indices = Indices::default();
    let mut margins = Vec::new();
    for (position, index) in padded.indexing.map.results().iter().enumerate().rev() {
        let low = module.known(padded.indexing.origin[position])?;
        if !(0..=MAX_BUFFER_BYTES).contains(&low) {
            return None;
        }
        let extent = index.as_dim().map_or(1.into(), |dim| copy.extents[dim]);
        if low != 0 || indices.of(module, extent) != indices.size(module, padded.value, position) {
            margins.push(Margin { position, dim: index.as_dim()?, low, span: 0 });
        }
    }
    Some(margins)
}

/// The loop that moves all of a nest's reads along one dimension of the buffer, and their reach.
fn window_along(
    module: &Module,
    nest: &Nest,
    padded: &Operand,
    position: usize,
) -> Option<(usize, Reach)> {
    let mut window: Option<(usize, Reach)> = None;
    for input in nest.main.inputs.iter().filter(|input| input.value == padded.value) {
        let index = input.indexing.map.results()[position].linear(nest.extents.len())?;
        let dim = nest.parallel_loops().find(|&dim| index.coefficients[dim] != 0)?;
        let (_, reach) = reach_of(module, nest, input, dim)?;
        let (shared, hull) = window.get_or_insert((dim, reach));
        *hull = hull.hull(reach)?;
        // A view of the source starts at the origin, so that must be the least index.
        let starts_at_origin = index.constant == 0 && index.coefficients.iter().all(|&c| c >= 0);
        if *shared != dim || !starts_at_origin || !nest.can_start_anywhere(dim) {
            return None;
        }
    }
    window
}

/// Whether the edges of a loop cost less than the copy.
fn pays(module: &Module, nest: &Nest, padded: &Operand, dim: usize, span: i64) -> bool {
    let stride = |dim| nest.main.outputs[0].stride(module, dim);
    let inner = nest.parallel_loops().filter(|&other| stride(other) < stride(dim));
    let step_bytes = nest.points(inner).saturating_mul(module.scalar(padded.value).bytes() as i64);
    if step_bytes >= VECTOR_BYTES {
        return estimate(nest.extents[dim]) >= STEPS_PER_SPAN * span;
    }
    let steps = match module.known(nest.extents[dim]) {
        Some(extent) => extent,
        None if nest.parallel_loops().count() <= 2 => IMAGE_WIDTH,
        // The planes of a network are often tiny.
        None => return false,
    };
    let loads = nest.points(nest.reduction_loops()).saturating_mul(nest.main.inputs.len() as i64);
    let column_bytes = loads.saturating_add(FRAME_LOADS).saturating_mul(BYTES_PER_LOAD);
    column_bytes.saturating_mul(span) <= steps.saturating_mul(step_bytes)
}

/// Where a read of the padded buffer finds its elements in the source.
fn in_source(read: &Indexing, padded: &Operand, source: &Operand) -> Option<Indexing> {
    let mut indices = Vec::new();
    let mut origin = Vec::new();
    for index in source.indexing.map.results() {
        let Some(dim) = index.as_dim() else {
            indices.push(AffineExpr::from(index.as_constant()?));
            origin.push(0.into());
            continue;
        };
        let position = padded.indexing.map.position_of(dim)?;
        indices.push(read.map.results()[position].clone());
        origin.push(match (read.origin[position], padded.indexing.origin[position]) {
            (own, Mixed::Static(0)) => own,
            (Mixed::Static(own), Mixed::Static(low)) => own.checked_sub(low)?.into(),
            _ => return None,
        });
    }
    Some(Indexing { map: AffineMap::new(read.map.dims(), 0, indices), origin })
}
