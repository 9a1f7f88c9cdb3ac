//! Packs a constant right factor at compile time.

use veclift_ir::dialect::memref;
use veclift_ir::*;

use crate::autoschedule::plan::contraction::{Contraction, Weights};
use crate::build::define_constant;
use crate::nest::Nest;
use crate::numbers::{advance, div_ceil};

/// A constant buffer of shape `[batch.., panel, depth.., tile_columns]`.
pub fn pack(rw: &mut Rewriter, nest: &Nest, plan: &Contraction, weights: &Weights) -> Value {
    let along = |dim: usize| (nest.extents[dim].in_type(), weights.strides[dim]);
    let ((columns, column_stride), width) = (along(plan.column), plan.tile_columns);
    let mut outer: Vec<_> = weights.batch_loops(plan).map(along).collect();
    let panel_level = outer.len();
    outer.push((div_ceil(columns, width), width.wrapping_mul(column_stride)));
    outer.extend(plan.depth.iter().copied().map(along));
    let shape: Shape = outer.iter().map(|&(extent, _)| extent).chain([width]).collect();

    let size = plan.scalar.bytes();
    let bytes = Bytes::build(shape.iter().product::<i64>() as usize * size, |packed| {
        let mut position = vec![0; outer.len()];
        for row in packed.chunks_exact_mut(width as usize * size) {
            let steps = position
                .iter()
                .zip(&outer)
                .map(|(&step, &(_, stride))| i64::wrapping_mul(step, stride));
            let start = steps.fold(weights.offset, i64::wrapping_add);
            let filled = (columns - position[panel_level] * width).min(width) as usize;
            match size {
                4 => copy_row::<4>(weights, &mut row[..filled * 4], start, column_stride),
                _ => copy_row::<8>(weights, &mut row[..filled * 8], start, column_stride),
            }
            advance(&mut position, &shape);
        }
    });
    let name = weights.packed_name.clone();
    let elements = Dense::new(Type::tensor(&shape, plan.scalar), plan.scalar, bytes);
    define_constant(rw, rw.root(), name.clone(), elements);
    rw.value(memref::GetGlobal { name }, Type::memref(&shape, plan.scalar))
}

/// An element out of bounds stays zero: the program then fails a check before it gets here.
fn copy_row<const SIZE: usize>(weights: &Weights, row: &mut [u8], start: i64, stride: i64) {
    let (stored, _) = weights.elements.bytes().as_chunks::<SIZE>();
    for (slot, lane) in row.as_chunks_mut::<SIZE>().0.iter_mut().zip(0..) {
        if let Some(element) = stored.get(start.wrapping_add(stride.wrapping_mul(lane)) as usize) {
            *slot = *element;
        }
    }
}
