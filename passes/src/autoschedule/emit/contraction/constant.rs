//! Packs a constant right factor at compile time.

use veclift_ir::dialect::arith::ArithOp;
use veclift_ir::dialect::memref;
use veclift_ir::*;

use super::pack::Packed;
use super::panels::Panels;
use crate::autoschedule::plan::contraction::{Contraction, Dots, Side, Table};
use crate::build::define_constant;

/// A constant buffer of shape `[batch.., panel, depth.., tile_columns]`, which all products that
/// pack the table alike share. For dot products it holds words, and their sums have that shape
/// without the depth.
pub fn pack(rw: &mut Rewriter, plan: &Contraction, table: &Table) -> Packed {
    let panels = Panels::new(plan, table);
    let (mut shape, panel_level) = (panels.shape(), panels.panel_level);
    let (scalar, row) = plan.table_row(table);
    *shape.last_mut().expect("a row") = row;
    let name = format!("{}.{}", table.prefix, panels.key());
    let (buffer, words) = global(rw, &name, &shape, scalar, || panels.pack(table.elements.bytes()));
    let sums = plan.dots().filter(|dots| dots.needs_sums(Side::Right)).map(|dots| {
        let shape = [&shape[..=panel_level], &[plan.tile_columns]].concat();
        let name = format!("{name}.sums{}", rw.op_count());
        global(rw, &name, &shape, plan.scalar, || column_sums(dots, &words, scalar, &shape)).0
    });
    Packed { elements: buffer, words: buffer, sums }
}

/// The global of this name and its bytes. If there is none yet, `make` gives those.
fn global(
    rw: &mut Rewriter,
    name: &str,
    shape: &[i64],
    scalar: Scalar,
    make: impl FnOnce() -> Bytes,
) -> (Value, Bytes) {
    let earlier = rw.symbol(name).and_then(|op| rw.get::<memref::Global>(op)?.initial.clone());
    let bytes = if let Some(Attribute::Dense(elements)) = earlier {
        elements.bytes().clone()
    } else {
        let bytes = make();
        let elements = Dense::new(Type::tensor(shape, scalar), scalar, bytes.clone());
        define_constant(rw, rw.root(), name.into(), elements);
        bytes
    };
    (rw.value(memref::GetGlobal { name: name.into() }, Type::memref(shape, scalar)), bytes)
}

/// For each column of each panel of `words`, the sum of its parts.
fn column_sums(dots: Dots, words: &[u8], scalar: Scalar, shape: &[i64]) -> Bytes {
    let word_bytes = if scalar == Scalar::I8 { 2 } else { 4 };
    let width = shape[shape.len() - 1] as usize;
    let count = shape.iter().product::<i64>() as usize;
    let panel_bytes = words.len() / (count / width);
    let is_signed = dots.right.extension == ArithOp::ExtSI;
    let extend = |byte: u8| if is_signed { byte as i8 as u16 as u32 } else { byte.into() };
    let whole = |bytes: &[u8]| match *bytes {
        [low, high] => extend(low) | extend(high) << 16,
        _ => u32::from_le_bytes(bytes.try_into().expect("a whole word")),
    };
    Bytes::build(4 * count, |sums| {
        for (sums, panel) in sums.chunks_exact_mut(4 * width).zip(words.chunks_exact(panel_bytes)) {
            for row in panel.chunks_exact(width * word_bytes) {
                for (sum, word) in
                    sums.as_chunks_mut().0.iter_mut().zip(row.chunks_exact(word_bytes))
                {
                    let [lhs, rhs] = dots.operands([dots.kind.ones(), whole(word)]);
                    let parts = dots.kind.apply(lhs, rhs) as i32;
                    *sum = i32::from_le_bytes(*sum).wrapping_add(parts).to_le_bytes();
                }
            }
        }
    })
}
