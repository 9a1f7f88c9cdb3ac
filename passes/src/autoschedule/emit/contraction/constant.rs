//! Packs a constant right factor at compile time.

use veclift_ir::dialect::memref;
use veclift_ir::*;

use super::pack::Packed;
use super::panels::Panels;
use crate::autoschedule::plan::contraction::{Contraction, Dots, Side, Weights};
use crate::build::define_constant;
use crate::nest::Nest;

/// A constant buffer of shape `[batch.., panel, depth.., tile_columns]`. With narrow integers it
/// holds words, and their sums have that shape without the depth.
pub fn pack(rw: &mut Rewriter, nest: &Nest, plan: &Contraction, weights: &Weights) -> Packed {
    let panels = Panels::new(nest, plan, weights);
    let (shape, panel_level) = (panels.shape(), panels.panel_level);
    let bytes = panels.pack(weights.elements.bytes());
    let name = &weights.packed_name;
    let sums = plan.dots().filter(|dots| dots.needs_sums(Side::Right)).map(|dots| {
        let sums_shape = [&shape[..=panel_level], &[plan.tile_columns]].concat();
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
