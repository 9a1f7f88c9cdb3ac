//! Packs a constant right factor at compile time.

use veclift_ir::dialect::arith::ArithOp;
use veclift_ir::dialect::memref;
use veclift_ir::*;

use super::dots::half_range;
use super::pack::Packed;
use crate::autoschedule::plan::contraction::{Contraction, Dots, Side, Weights};
use crate::build::define_constant;
use crate::nest::Nest;
use crate::numbers::{advance, div_ceil};

/// A constant buffer of shape `[batch.., panel, depth.., tile_columns]`. With narrow integers it
/// holds words, and their sums have that shape without the depth.
pub fn pack(rw: &mut Rewriter, nest: &Nest, plan: &Contraction, weights: &Weights) -> Packed {
    let along = |dim: usize| (nest.extents[dim].in_type(), weights.strides[dim]);
    let ((columns, column_stride), width) = (along(plan.column), plan.tile_columns);
    let mut outer: Vec<_> = weights.batch_loops(plan).map(along).collect();
    let panel_level = outer.len();
    outer.push((div_ceil(columns, width), width.wrapping_mul(column_stride)));
    outer.extend(plan.depth.iter().copied().map(along));
    let (steps, step_stride) = outer.pop().expect("a loop over the depth");
    let parts = plan.steps_per_word();
    outer.push((div_ceil(steps, parts), step_stride.wrapping_mul(parts)));
    let shape: Shape = outer.iter().map(|&(extent, _)| extent).chain([width]).collect();

    let size = plan.scalar.bytes();
    let bytes = Bytes::build(shape.iter().product::<i64>() as usize * size, |packed| {
        let mut position = vec![0; outer.len()];
        for row in packed.chunks_exact_mut(width as usize * size) {
            let offsets = position
                .iter()
                .zip(&outer)
                .map(|(&step, &(_, stride))| i64::wrapping_mul(step, stride));
            let start = offsets.fold(weights.offset, i64::wrapping_add);
            let filled = (columns - position[panel_level] * width).min(width) as usize;
            let row = &mut row[..filled * size];
            match plan.dots() {
                Some(dots) => {
                    for part in 0..parts.min(steps - position[outer.len() - 1] * parts) {
                        let start = start.wrapping_add(step_stride.wrapping_mul(part));
                        copy_parts(weights, dots, row, part as usize, start, column_stride);
                    }
                }
                None if size == 4 => copy_row::<4>(weights, row, start, column_stride),
                None => copy_row::<8>(weights, row, start, column_stride),
            }
            advance(&mut position, &shape);
        }
    });
    let name = &weights.packed_name;
    let sums = plan.dots().filter(|dots| dots.needs_sums(Side::Right)).map(|dots| {
        let sums_shape = [&shape[..=panel_level], &[width]].concat();
        let sums = column_sums(dots, &bytes, &sums_shape);
        define(rw, format!("{name}{}", Weights::SUMS).into(), &sums_shape, plan.scalar, sums)
    });
    let buffer = define(rw, name.clone(), &shape, plan.scalar, bytes);
    Packed { elements: buffer, words: buffer, sums }
}

fn define(rw: &mut Rewriter, name: Name, shape: &[i64], scalar: Scalar, bytes: Bytes) -> Value {
    let elements = Dense::new(Type::tensor(shape, scalar), scalar, bytes);
    define_constant(rw, rw.root(), name.clone(), elements);
    rw.value(memref::GetGlobal { name }, Type::memref(shape, scalar))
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

/// The same into one `part` of each word, from bytes or from `i16`s.
fn copy_parts(weights: &Weights, dots: Dots, row: &mut [u8], part: usize, start: i64, stride: i64) {
    let stored = weights.elements.bytes();
    let is_short = weights.elements.ty().scalar().is_some_and(|scalar| scalar.bytes() == 2);
    let element = |at: usize| match dots.right.extension {
        _ if is_short => stored.as_chunks().0.get(at).map(|&short| u16::from_le_bytes(short)),
        ArithOp::ExtSI => stored.get(at).map(|&byte| byte as i8 as u16),
        _ => stored.get(at).map(|&byte| byte.into()),
    };
    let flip = if dots.right.is_flipped { half_range(dots.kind) as u16 } else { 0 };
    let has_bytes = dots.kind.part() == Scalar::I8;
    for (word, lane) in row.as_chunks_mut::<4>().0.iter_mut().zip(0..) {
        let bits =
            element(start.wrapping_add(stride.wrapping_mul(lane)) as usize).unwrap_or(0) ^ flip;
        if has_bytes {
            word[part] = bits as u8;
        } else {
            word.as_chunks_mut().0[part] = bits.to_le_bytes();
        }
    }
}

/// For each column of each panel of `words`, the sum of its parts.
fn column_sums(dots: Dots, words: &[u8], shape: &[i64]) -> Bytes {
    let row_bytes = 4 * shape[shape.len() - 1] as usize;
    let all_bytes = 4 * shape.iter().product::<i64>() as usize;
    let panel_bytes = words.len() / (all_bytes / row_bytes);
    let ones = dots.kind.ones();
    Bytes::build(all_bytes, |sums| {
        for (sums, panel) in sums.chunks_exact_mut(row_bytes).zip(words.chunks_exact(panel_bytes)) {
            for row in panel.chunks_exact(row_bytes) {
                for (sum, &word) in sums.as_chunks_mut().0.iter_mut().zip(row.as_chunks().0) {
                    let [lhs, rhs] = dots.operands([ones, u32::from_le_bytes(word)]);
                    let parts = dots.kind.apply(lhs, rhs) as i32;
                    *sum = i32::from_le_bytes(*sum).wrapping_add(parts).to_le_bytes();
                }
            }
        }
    })
}
